"""The arguments of one signature."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from cwrapxx import limits
from cwrapxx.faults import Text, fault
from cwrapxx.model import Alias, Argument, Class, Form, Passing, Role, Type
from cwrapxx.reading.entries import ArgumentEntry
from cwrapxx.resolving import names
from cwrapxx.resolving.context import Context
from cwrapxx.resolving.defaults import Defaults

_PYTHON_KEYS = ("default", "aliases", "keyword_only", "positional_only", "variadic", "sizes", "record")


def resolve_arguments(entries: Mapping[Text, ArgumentEntry], context: Context) -> tuple[Argument, ...]:
    listed = list(entries.values())
    if len(listed) > limits.ARGUMENTS:
        raise fault(listed[limits.ARGUMENTS].position, f"a signature has at most {limits.ARGUMENTS} arguments")
    calls = (
        (key, entry, passing, context) for (key, entry), passing in zip(entries.items(), _passings(listed), strict=True)
    )
    arguments = context.faults.every(_argument, calls)
    _check_order(arguments)
    return _with_module_aliases(arguments, context)


def _passings(entries: list[ArgumentEntry]) -> list[Passing]:
    last_positional_only = max((place for place, entry in enumerate(entries) if entry.positional_only), default=-1)
    passings = []
    keywords_began = False
    for place, entry in enumerate(entries):
        if keywords_began or entry.keyword_only:
            entry.forbid(
                "can't be, or follow, a keyword-only or variadic argument", "positional_only", "variadic", "sizes"
            )
            passings.append(Passing.KEYWORD_ONLY)
        elif entry.variadic:
            passings.append(Passing.VARIADIC)
        else:
            passings.append(Passing.POSITIONAL_ONLY if place <= last_positional_only else Passing.EITHER)
        keywords_began = passings[-1] >= Passing.VARIADIC
    return passings


def _role(entry: ArgumentEntry) -> Role:
    if not entry.out:
        entry.forbid("is for an argument with 'out: true'", "allocate", "fits", "like")
    if entry.value:
        entry.forbid("doesn't go with 'value'", *_PYTHON_KEYS, "type", "cpp_type", "pass_", "result", "out", "inout")
        return Role.CONSTANT
    if entry.result:
        entry.forbid("doesn't go with 'result'", *_PYTHON_KEYS, "out", "inout", "const")
        return Role.RESULT
    if entry.out:
        entry.forbid("doesn't go with 'out'", *_PYTHON_KEYS, "inout", "const")
        return Role.OUTPUT
    return Role.INPUT


def _argument(key: Text, entry: ArgumentEntry, passing: Passing, context: Context) -> Argument:
    name, role = names.python_name(key, "self"), _role(entry)
    if role is Role.CONSTANT:
        value = context.code(entry.value)
        return Argument(name=name, variable=names.cpp_name(key), position=key.position, role=role, value=value)
    type_ = context.type(entry.need("type"))
    if role is Role.OUTPUT:
        type_ = _output_type(type_, entry, context)
    if entry.inout and isinstance(context.types.get(type_.core.name), Class):
        entry.forbid("is not for an object of a class, which C++ changes in place", "inout")
    if role is not Role.INPUT or not isinstance(context.types.get(type_.core.name), Class):
        entry.forbid("is for an object of a class that Python gives", "invalidates")
    if entry.variadic:
        entry.forbid("doesn't go with 'variadic'", "default", "aliases", "sizes", "positional_only", "inout")
        if type_.form is not Form.LIST:
            entry.forbid("needs the type list[T]", "variadic")
    return Argument(
        name=name,
        variable=names.cpp_name(str(key)),
        position=key.position,
        type=type_,
        role=role,
        passing=passing,
        default=None
        if entry.default is None
        else Defaults(context.types, context.variables).source(entry.default, type_),
        doc=names.prose(entry.doc),
        aliases=tuple(map(names.python_name, entry.aliases)),
        cpp_type=context.code(entry.cpp_type),
        passed_as=context.code(entry.pass_),
        recorded=entry.record,
        effect=names.effect(entry.const),
        inout=entry.inout,
        invalidates=entry.invalidates,
        sizes=entry.sizes,
        allocate=context.code(entry.allocate),
        fits=context.code(entry.fits),
        like=context.code(entry.like),
    )


def _output_type(type_: Type, entry: ArgumentEntry, context: Context) -> Type:
    if type_.array:
        entry.forbid("is not for an array, which is allocated by its shape", "allocate")
        return replace(type_, array=replace(type_.array, writable=True))
    alias = context.types.get(type_.name)
    if isinstance(alias, Alias) and alias.target.array and not alias.target.array.writable:
        raise fault(entry.position, f"'{alias.name}' is not writable, so it can't be an output")
    entry.forbid("is for an output only where that is an array", "cpp_type")
    return type_


def _check_order(arguments: tuple[Argument, ...]) -> None:
    defaulted = None
    for argument in arguments:
        if argument.role is not Role.INPUT or argument.passing >= Passing.VARIADIC:
            continue
        if defaulted and argument.required:
            advice = "give it one, or make it 'keyword_only'"
            raise fault(argument.position, f"'{argument.name}' has no default but follows '{defaulted}'; {advice}")
        defaulted = None if argument.required else argument.name


def _with_module_aliases(arguments: tuple[Argument, ...], context: Context) -> tuple[Argument, ...]:
    """An alias of the whole module gives way to a signature's own names."""
    taken = {name for argument in arguments for name in (argument.name, *argument.aliases)}

    def extended(argument: Argument) -> Argument:
        aliases = [alias for alias in context.keyword_aliases.get(argument.name, ()) if alias not in taken]
        taken.update(aliases)
        return replace(argument, aliases=(*argument.aliases, *aliases)) if aliases else argument

    return tuple(map(extended, arguments))
