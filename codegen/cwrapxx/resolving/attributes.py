"""Fields and properties."""

from __future__ import annotations

from dataclasses import replace

from cwrapxx.faults import Text
from cwrapxx.model import (
    Alias,
    Argument,
    Call,
    CallKind,
    Class,
    Direction,
    Effect,
    Form,
    Overload,
    Property,
    Result,
    Type,
)
from cwrapxx.reading.entries import AttributeEntry, FieldEntry, PropertyEntry
from cwrapxx.resolving import names
from cwrapxx.resolving.context import Context
from cwrapxx.resolving.functions import member_call, static_member, value_result


def resolve_field(key: Text, entry: FieldEntry, owner: Class, context: Context) -> Property:
    name = entry.cpp or key
    member = static_member(name, owner) if entry.static else f"self{'->' if owner.destructor else '.'}{name}"
    getter = _getter(entry, owner, Call(CallKind.FIELD, member), (), context)
    result = replace(getter.result, frozen=True, read_only=entry.readonly)
    if isinstance(handle := context.types.get(result.type.core.name), Class) and handle.destructor:
        result = replace(result, ownership=result.ownership or "borrow")  # Taking it would free it twice.
    getter = replace(getter, effect=Effect.READS, result=result)
    setter = None
    if not entry.readonly:
        setter = _setter(getter, Call(CallKind.ASSIGNMENT, member), (_new_value(getter, entry),))
        setter = replace(setter, invalidates=not entry.static and _contains_objects(getter.result.type, context))
    return Property(**names.common(key, entry, context.source), getter=getter, setter=setter)


def resolve_property(key: Text, entry: PropertyEntry, owner: Class, context: Context) -> Property:
    def accessor(member: str, arguments: tuple[Argument, ...]) -> tuple[Call, tuple[Argument, ...]]:
        if entry.static:
            return Call(CallKind.FUNCTION, static_member(member, owner)), arguments
        return member_call(member, owner, arguments, key.position)

    if entry.static:
        entry.forbid("needs a self", "const", "invalidates")
    if entry.expr:
        entry.forbid("doesn't go with 'expr'", "cpp")
        getter = _getter(entry, owner, Call(CallKind.EXPRESSION, entry.expr), (), context)
    else:
        getter = _getter(entry, owner, *accessor(entry.cpp or key, ()), context)
    getter = replace(getter, release_gil=entry.release_gil, effect=names.effect(entry.const))
    setter = None
    if entry.set_expr:
        entry.forbid("doesn't go with 'set_expr'", "setter")
        setter = _setter(getter, Call(CallKind.EXPRESSION, entry.set_expr), (_new_value(getter, entry),))
    elif entry.setter:
        setter = _setter(getter, *accessor(names.cpp_member(entry.setter), (_new_value(getter, entry),)))
    if setter:
        setter = replace(setter, invalidates=entry.invalidates, sets_property=str(key))
        getter = replace(getter, result=replace(getter.result, frozen=True))
    else:
        entry.forbid("is for a property that can be set", "invalidates")
    return Property(**names.common(key, entry, context.source), getter=getter, setter=setter)


def _getter(
    entry: AttributeEntry, owner: Class, call: Call, arguments: tuple[Argument, ...], context: Context
) -> Overload:
    receiver = "" if entry.static else owner.name
    result = value_result(entry, (), receiver, context)
    return Overload(position=entry.position, call=call, arguments=arguments, result=result, receiver=receiver)


def _setter(getter: Overload, call: Call, arguments: tuple[Argument, ...]) -> Overload:
    return replace(getter, call=call, arguments=arguments, result=Result(), effect=Effect.WRITES)


def _new_value(getter: Overload, entry: AttributeEntry) -> Argument:
    type_, cpp_type = getter.result.type, entry.cpp_type or ""
    return Argument(name="value", variable="value", position=getter.position, type=type_, cpp_type=cpp_type)


def _contains_objects(type_: Type, context: Context) -> bool:
    """Whether assigning it frees objects that may have been lent out."""
    if (type_.optional_of or type_).form is Form.UNIQUE:
        return True
    if isinstance(alias := context.types.get(type_.name), Alias):
        type_ = alias.target
    if isinstance(context.types.get(type_.core.name), Class) or type_.core.form is Form.CALLABLE:
        return False
    return any(isinstance(context.types.get(part.name), Class) for part, _ in type_.walk(Direction.IN))
