"""Functions, methods and constructors."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace

from cwrapxx import limits
from cwrapxx.faults import DeclarationError, Position, Text, fault, suggest
from cwrapxx.model import (
    NONE,
    Argument,
    Call,
    CallKind,
    Class,
    Effect,
    Form,
    Function,
    FunctionKind,
    Overload,
    Passing,
    Result,
    Role,
    Stateless,
    Type,
    Virtual,
)
from cwrapxx.reading.entries import FunctionEntry, MethodEntry, ResultEntry, SignatureEntry, ValueEntry
from cwrapxx.resolving import names, special_methods
from cwrapxx.resolving.arguments import resolve_arguments
from cwrapxx.resolving.context import Context
from cwrapxx.resolving.recording import with_record

_INHERITED = [field.name for field in fields(SignatureEntry) if field.metadata and field.name != "doc"]


@dataclass(frozen=True)
class Target:
    """What is being declared."""

    name: Text
    kind: FunctionKind
    owner: Class | None = None

    @property
    def receiver(self) -> str:
        return self.owner.name if self.owner and self.kind is not FunctionKind.STATIC else ""

    @property
    def full_name(self) -> str:
        if self.owner is None:
            return names.python_name(self.name)
        if self.kind is FunctionKind.INITIALIZER:
            return self.owner.name
        return f"{self.owner.name}.{names.python_name(self.name)}"

    @property
    def is_special(self) -> bool:
        return self.kind in (FunctionKind.METHOD, FunctionKind.OPERATOR) and special_methods.is_special(self.name)


def resolve_function(key: Text, entry: FunctionEntry, context: Context) -> Function:
    if isinstance(record := context.source.record, Text) and not entry.record and not entry.wrapper:
        entry = replace(entry, record=record, given=entry.given | {"record": entry.position})
    return _function(Target(key, FunctionKind.FUNCTION), entry, context)


def resolve_initializer(entry: FunctionEntry, owner: Class, context: Context) -> Function:
    entry.forbid("is not for a constructor", "aliases")
    return _function(Target(Text("__init__", entry.position), FunctionKind.INITIALIZER, owner), entry, context)


def resolve_method(key: Text, entry: MethodEntry, owner: Class, context: Context) -> Function:
    if key in ("__init__", "__new__", "__del__"):
        raise fault(key.position, f"'{key}' is not declared as a method; a constructor goes under the class's 'init'")
    if entry.static:
        entry.forbid("is not for a static method", "virtual", "stateless")
    if entry.virtual == "false":
        entry.forbid("is for a virtual method", "noexcept")
    if not entry.stateless:
        entry.forbid("needs 'stateless'", "stateless_doc")
    if entry.virtual != "false":
        reason = "is not for a virtual method, which must be one plain C++ member"
        entry.forbid(reason, "expr", "wrapper", "defined_if", "stateless", "record")
    kind = FunctionKind.OPERATOR if key in special_methods.OPERATORS else FunctionKind.METHOD
    return replace(
        _function(Target(key, FunctionKind.STATIC if entry.static else kind, owner), entry, context),
        virtual={"true": Virtual.IMPLEMENTED, "pure": Virtual.PURE}.get(entry.virtual),
        noexcept=entry.noexcept,
        stateless=Stateless(entry.stateless) if entry.stateless else None,
        stateless_doc=names.prose(entry.stateless_doc),
    )


def _function(target: Target, entry: FunctionEntry, context: Context) -> Function:
    if entry.wrapper:
        unused = ("cpp", "expr", "before", "after", "release_gil", "stateless", "record")
        entry.forbid("has no effect beside 'wrapper'", *unused)
    common = names.common(target.name, entry, context.source)
    signatures = [_inherit(overload, entry) for overload in entry.overloads] or [replace(entry, doc=None)]
    if sum(math.prod(map(len, each.for_each.values())) for each in signatures) > limits.OVERLOADS:
        raise fault(entry.position, f"a function has at most {limits.OVERLOADS} overloads")
    calls = ((target, each, chosen) for each in signatures for chosen in _choices(each, context))
    overloads = context.faults.every(_overload, calls)
    return Function(**common, kind=target.kind, overloads=overloads, wrapper=entry.wrapper or "")


def _inherit(overload: SignatureEntry, function: FunctionEntry) -> SignatureEntry:
    # Either of `cpp` and `expr` in an overload overrides both.
    own = {*overload.given, *(("cpp", "expr") if overload.cpp or overload.expr else ())}
    inherited = [name for name in _INHERITED if name in function.given and name not in own]
    given = overload.given | {name: function.given[name] for name in inherited}
    return replace(overload, given=given, **{name: getattr(function, name) for name in inherited})


def _choices(entry: SignatureEntry, context: Context) -> Iterator[Context]:
    for variable, texts in entry.for_each.items():
        if not texts or any(context.type(text).form is not Form.NAMED for text in texts):
            raise fault(variable.position, "'for_each' takes a list of named types, such as [int32, float]")
    for texts in itertools.product(*entry.for_each.values()):
        variables = dict(zip(map(str, entry.for_each), map(context.type, texts), strict=True))
        yield replace(context, variables={**context.variables, **variables}) if variables else context


def _overload(target: Target, entry: SignatureEntry, context: Context) -> Overload:
    if target.kind is FunctionKind.INITIALIZER:
        entry.forbid("is not for a constructor", "returns", "const", "invalidates")
    if not target.receiver:
        entry.forbid("needs a self", "const", "invalidates")
    if entry.invalidates:
        entry.forbid("doesn't go with 'invalidates'", "const")
    if entry.returns and entry.returns.type and entry.returns.type not in ("self", *context.statuses):
        context.faults.attempt(context.type, entry.returns.type)  # Reported even if the arguments are faulty too.
    arguments = resolve_arguments(entry.args, context)
    if not target.receiver and not _begins_with_object(arguments, context):
        entry.forbid("needs a self, or a first argument of a class; for a result, put it under 'returns'", "keep_alive")
    result = _result(target, entry.returns, arguments, context)
    call, arguments = _call(target, entry, arguments, result, context)
    overload = Overload(
        position=entry.position,
        call=call,
        arguments=arguments,
        result=result,
        receiver=target.receiver,
        doc=names.prose(entry.doc),
        before=context.code(entry.before),
        after=context.code(entry.after),
        release_gil=entry.release_gil,
        keep_alive=_objects(entry.keep_alive, arguments, ""),
        defined_if=names.condition(entry.defined_if),
        effect=Effect.WRITES if entry.invalidates else names.effect(entry.const),
        invalidates=entry.invalidates,
        where=tuple((str(name), context.code(code)) for name, code in entry.where.items()),
        languages=names.languages(entry.c),
        c_name=names.c_name(entry.c_name),
    )
    if target.is_special:
        overload = special_methods.adapted(target.name, overload)
    return with_record(overload, context.code(entry.record), target.full_name)


def _begins_with_object(arguments: tuple[Argument, ...], context: Context) -> bool:
    first = next((each for each in arguments if each.role is Role.INPUT), None)
    return first is not None and isinstance(context.types.get(first.type.core.name), Class)


def _call(
    target: Target, entry: SignatureEntry, arguments: tuple[Argument, ...], result: Result, context: Context
) -> tuple[Call, tuple[Argument, ...]]:
    owner, cpp = target.owner, context.code(entry.cpp)
    if entry.expr:
        entry.forbid("doesn't go with 'expr'", "cpp")
        return Call(CallKind.EXPRESSION, context.code(entry.expr)), arguments
    if owner is None or (cpp and target.kind is FunctionKind.INITIALIZER):
        return Call(CallKind.FUNCTION, cpp or target.name), arguments
    if target.kind is FunctionKind.INITIALIZER:
        if owner.destructor:
            raise fault(entry.position, "a handle's constructor needs 'cpp' or 'expr': what creates it")
        return Call(CallKind.CONSTRUCTOR, owner.cpp), arguments
    if target.is_special and not cpp:
        return special_methods.implied_call(target.name, arguments, result, entry.position), arguments
    if target.kind is FunctionKind.STATIC:
        return Call(CallKind.FUNCTION, static_member(cpp or target.name, owner)), arguments
    return member_call(cpp or target.name, owner, arguments, entry.position)


def member_call(
    member: str, owner: Class, arguments: tuple[Argument, ...], position: Position
) -> tuple[Call, tuple[Argument, ...]]:
    """A call of a member function, or of a free function that takes the object first."""
    if not _is_free(member, owner):
        return Call(CallKind.METHOD, member), arguments
    first = Argument(name="self", variable="self", position=position, role=Role.CONSTANT, value="self")
    return Call(CallKind.FUNCTION, member), (first, *arguments)


def static_member(member: str, owner: Class) -> str:
    return member if _is_free(member, owner) else f"{owner.cpp}::{member}"


def _is_free(function: str, owner: Class) -> bool:
    return bool(owner.destructor) or "::" in function.partition("<")[0]


def _result(target: Target, entry: ResultEntry | None, arguments: tuple[Argument, ...], context: Context) -> Result:
    if entry is None:
        return special_methods.implied_result(target.name, target.receiver) if target.is_special else Result()
    returned = entry.argument or (entry.type if entry.type == "self" else None)
    if returned is None:
        return value_result(entry, arguments, target.receiver, context)
    entry.forbid("is not for a result that Python already has", "ownership", "keep_alive")
    if entry.argument:
        entry.forbid("doesn't go with 'argument'", "type")
    (name,) = _objects([returned], arguments, target.receiver)
    type_ = next((argument.type for argument in arguments if argument.name == name), Type(target.receiver))
    return Result(type=type_, same_as=name, doc=names.prose(entry.doc))


def value_result(entry: ValueEntry, arguments: tuple[Argument, ...], receiver: str, context: Context) -> Result:
    status = context.statuses.get(entry.type or "")
    if entry.type in context.statuses and status is None:
        raise DeclarationError
    if status:
        type_ = status.type
    elif not entry.type and any(argument.role is Role.RESULT for argument in arguments):
        type_ = NONE  # The other keys are about the out-parameters.
    else:
        type_ = context.type(entry.need("type"))
    return Result(
        type=type_,
        status=status,
        doc=names.prose(entry.doc),
        ownership=entry.ownership or "",
        keep_alive=_objects(entry.keep_alive, arguments, receiver),
    )


def _objects(typed: Iterable[Text], arguments: tuple[Argument, ...], receiver: str) -> tuple[str, ...]:
    """The Python names of arguments that a key refers to."""
    known = [
        argument.name
        for argument in arguments
        if argument.role is Role.INPUT and argument.passing is not Passing.VARIADIC
    ]
    known += ["self"] if receiver else []
    for text in typed:
        if names.python_name(text) not in known:
            raise fault(text.position, f"there is no argument '{text}' here{suggest(text, known, listing=True)}")
    return tuple(map(names.python_name, typed))
