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
    Effect,
    Function,
    FunctionKind,
    Overload,
    Result,
    Type,
)
from cwrapxx.reading.entries import BufferEntry, ClassEntry, PickleEntry
from cwrapxx.resolving import names
from cwrapxx.resolving.attributes import resolve_field, resolve_property
from cwrapxx.resolving.containers import container_methods
from cwrapxx.resolving.context import Context
from cwrapxx.resolving.functions import resolve_initializer, resolve_method


def with_members(owner: Class, entry: ClassEntry, context: Context) -> Class:
    faults = context.faults
    context = replace(context, variables=_short_names(owner, context))
    methods = faults.each(resolve_initializer, [(entry.init, owner, context)] if entry.init else [])
    methods += faults.each(resolve_method, ((*item, owner, context) for item in entry.methods.items()))
    if entry.container:
        implied = faults.attempt(container_methods, entry.container, owner, context) or ()
        methods += tuple(each for each in implied if all(each.name != own.name for own in methods))
    if entry.pickle:
        methods += faults.attempt(_pickling, entry.pickle, owner, context) or ()
    if entry.repr:
        methods += faults.each(_repr, [(entry.repr, owner)])
    return replace(
        owner,
        methods=methods,
        properties=(
            *faults.each(resolve_field, ((*item, owner, context) for item in entry.fields.items())),
            *faults.each(resolve_property, ((*item, owner, context) for item in entry.properties.items())),
        ),
        buffer=faults.attempt(_buffer, entry.buffer) if entry.buffer else None,
        picklable=entry.pickle is not None,
        shown=tuple(faults.each(names.python_name, zip(entry.repr))),
    )


def _short_names(owner: Class, context: Context) -> dict[str, Type]:
    """As in C++, a class sees the types that are nested in it and in the classes around it."""
    visible = [each for each in context.types.values() if each.outer and f"{owner.name}.".startswith(f"{each.outer}.")]
    return {each.short_name: Type(each.name) for each in sorted(visible, key=lambda each: len(each.outer))}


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
    return Overload(position=position, call=Call(CallKind.EXPRESSION, code), receiver=owner.name, effect=Effect.READS)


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
