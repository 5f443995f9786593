"""The members of a class."""

from __future__ import annotations

from dataclasses import replace

from cwrapxx.faults import Position, Text, fault
from cwrapxx.model import (
    Argument,
    BufferExport,
    Call,
    CallKind,
    Class,
    Function,
    FunctionKind,
    Overload,
    Property,
    Result,
    Type,
)
from cwrapxx.reading.entries import AttributeEntry, BufferEntry, ClassEntry, FieldEntry, PickleEntry, PropertyEntry
from cwrapxx.resolving import names
from cwrapxx.resolving.context import Context
from cwrapxx.resolving.functions import member_call, resolve_initializer, resolve_method, value_result


def with_members(owner: Class, entry: ClassEntry, context: Context) -> Class:
    faults = context.faults
    methods = faults.each(resolve_initializer, [(entry.init, owner, context)] if entry.init else [])
    methods += faults.each(resolve_method, ((*item, owner, context) for item in entry.methods.items()))
    if entry.pickle:
        methods += faults.attempt(_pickling, entry.pickle, owner, context) or ()
    if entry.repr:
        methods += faults.each(_repr, [(entry.repr, owner)])
    return replace(
        owner,
        methods=methods,
        properties=(
            *faults.each(_field, ((*item, owner, context) for item in entry.fields.items())),
            *faults.each(_property, ((*item, owner, context) for item in entry.properties.items())),
        ),
        buffer=faults.attempt(_buffer, entry.buffer) if entry.buffer else None,
        picklable=entry.pickle is not None,
        shown=tuple(faults.each(names.python_name, zip(entry.repr))),
    )


def _field(key: Text, entry: FieldEntry, owner: Class, context: Context) -> Property:
    member = f"self{'->' if owner.destructor else '.'}{entry.cpp or key}"
    getter = _getter(entry, owner, Call(CallKind.EXPRESSION, member), (), context)
    is_pythons_own = isinstance(context.types.get(getter.result.type.name), Class)
    assignment = Call(CallKind.EXPRESSION, f"{member} = {'value' if is_pythons_own else 'std::move(value)'}")
    setter = None if entry.readonly else _setter(getter, assignment, (_new_value(getter, entry),))
    return Property(**names.common(key, entry, context.source), getter=getter, setter=setter)


def _property(key: Text, entry: PropertyEntry, owner: Class, context: Context) -> Property:
    if entry.expr:
        entry.forbid("doesn't go with 'expr'", "cpp")
        getter = _getter(entry, owner, Call(CallKind.EXPRESSION, entry.expr), (), context)
    else:
        getter = _getter(entry, owner, *member_call(entry.cpp or key, owner, (), key.position), context)
    getter = replace(getter, release_gil=entry.release_gil)
    setter = None
    if entry.set_expr:
        entry.forbid("doesn't go with 'set_expr'", "setter")
        setter = _setter(getter, Call(CallKind.EXPRESSION, entry.set_expr), (_new_value(getter, entry),))
    elif entry.setter:
        setter = _setter(
            getter, *member_call(names.cpp_member(entry.setter), owner, (_new_value(getter, entry),), key.position)
        )
    return Property(**names.common(key, entry, context.source), getter=getter, setter=setter)


def _getter(
    entry: AttributeEntry, owner: Class, call: Call, arguments: tuple[Argument, ...], context: Context
) -> Overload:
    result = value_result(entry, (), owner.name, context)
    return Overload(position=entry.position, call=call, arguments=arguments, result=result, receiver=owner.name)


def _setter(getter: Overload, call: Call, arguments: tuple[Argument, ...]) -> Overload:
    return replace(getter, call=call, arguments=arguments, result=Result())


def _new_value(getter: Overload, entry: AttributeEntry) -> Argument:
    type_, cpp_type = getter.result.type, entry.cpp_type or ""
    return Argument(name="value", variable="value", position=getter.position, type=type_, cpp_type=cpp_type)


def _pickling(entry: PickleEntry, owner: Class, context: Context) -> tuple[Function, ...]:
    state = Argument(name="state", variable="state", position=entry.position, type=context.type(entry.need("state")))
    get = _expression(entry.need("get"), owner, entry.position)
    restore = _expression(entry.need("set"), owner, entry.position)
    return (
        _method("__getstate__", FunctionKind.METHOD, owner, replace(get, result=Result(type=state.type))),
        _method("__setstate__", FunctionKind.INITIALIZER, owner, replace(restore, arguments=(state,))),
    )


def _repr(attributes: tuple[Text, ...], owner: Class) -> Function:
    listed = ", ".join(f'"{names.python_name(attribute)}"' for attribute in attributes)
    overload = _expression(f"cwrapxx::repr_of(py_self, {{{listed}}})", owner, attributes[0].position)
    return _method("__repr__", FunctionKind.METHOD, owner, replace(overload, result=Result(type=Type("str"))))


def _expression(code: str, owner: Class, position: Position) -> Overload:
    return Overload(position=position, call=Call(CallKind.EXPRESSION, code), receiver=owner.name)


def _method(name: str, kind: FunctionKind, owner: Class, overload: Overload) -> Function:
    return Function(name=name, position=overload.position, source=owner.source, kind=kind, overloads=(overload,))


def _buffer(entry: BufferEntry) -> BufferExport:
    if "shape" not in entry.given:
        entry.need("shape")
    if entry.strides and len(entry.strides) != len(entry.shape):
        raise fault(entry.given["strides"], "'strides' and 'shape' must have the same length")
    return BufferExport(
        position=entry.position,
        data=entry.need("data"),
        shape=entry.shape,
        strides=entry.strides,
        readonly=entry.readonly,
        copy=entry.copy,
    )
