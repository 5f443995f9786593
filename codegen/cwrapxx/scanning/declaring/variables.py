"""Fields and constants."""

from __future__ import annotations

import re
from dataclasses import replace

from cwrapxx.scanning.declaring import sizes, wording
from cwrapxx.scanning.declaring.arguments import optional
from cwrapxx.scanning.declaring.context import Context
from cwrapxx.scanning.declaring.sequences import data_as, is_memory, size_as
from cwrapxx.scanning.declaring.tree import Map, TypeName, Unsupported, shortest
from cwrapxx.scanning.facts import CppType, Kind, Record, Variable


def write_constants(context: Context) -> None:
    catalog = context.catalog
    for each in catalog.library.constants:
        source = _source(each)
        with context.leaving_out(source):
            catalog.require_accepted(source)
            if not each.type.const:
                raise Unsupported("it is a variable, and a module's attribute could not follow it")
            name, cpp = catalog.constant_name(each.name), catalog.cpp(each.qualified)
            entry = Map(type="str" if each.type.is_c_string else _shown(each.type, context)).with_keys(
                cpp=cpp != name and cpp
            )
            _add(context, ("constants", name), entry.with_keys(doc=wording.summary(each.doc)), source)


def write_fields(record: Record, path: tuple[str, ...], context: Context) -> None:
    is_handle = context.catalog.is_handle(record.qualified)
    has_array = any(_is_array(each.type) and not each.is_static for each in record.variables)
    for place, each in enumerate(record.variables):
        with context.leaving_out(_source(each)):
            context.catalog.require_accepted(_source(each))
            following = record.variables[place + 1 : place + 2]
            if is_memory(each.type) and following and sizes.is_size_field(following[0]) and not is_handle:
                _write_memory_setter(each, following[0], path, context)
                continue
            if each.type.kind is Kind.ARRAY and each.type.target.spelling == "char" and not each.is_static:
                _write_text(each, "self->" if is_handle else "self.", path, context)
                continue
            # A size that Python could set would let C++ run past the end of the memory.
            counts_previous = (
                place > 0 and record.variables[place - 1].type.kind is Kind.POINTER and sizes.is_count(each.name)
            )
            _write_field(
                each,
                path,
                context,
                is_fixed=is_handle or (sizes.is_size_field(each) and (has_array or counts_previous)),
            )


def _is_array(type_: CppType) -> bool:
    return type_.points_to(Kind.VOID, Kind.INTEGER, Kind.REAL, Kind.POINTER)


def _write_field(field: Variable, path: tuple[str, ...], context: Context, *, is_fixed: bool) -> None:
    catalog, type_ = context.catalog, field.type
    record = catalog.record(type_.core)
    is_unassignable = type_.kind is Kind.RECORD and record is not None and not record.is_copyable
    is_fixed = is_fixed or is_unassignable or type_.const or type_.kind in (Kind.REFERENCE, Kind.ARRAY)
    is_fixed = is_fixed or type_.spelling == "char*" or type_.template in ("std::unique_ptr", "std::array")
    if type_.spelling == "void*":
        is_fixed = True  # C++ would follow any number that Python stored.
    declared = _shown(type_, context) if is_fixed or type_.kind is Kind.POINTER else _settable(type_, context)
    name = catalog.constant_name(field.name) if field.is_static and type_.const else catalog.member_name(field.name)
    entry = Map(type=declared).with_keys(
        cpp=name != field.name and field.name,
        static=field.is_static,
        readonly=is_fixed,
        doc=wording.summary(field.doc),
    )
    _add(context, (*path, "fields", name), entry, _source(field))


def _settable(type_: CppType, context: Context) -> TypeName:
    if type_.spelling == "char":
        return TypeName("int")
    if type_.kind in (Kind.INTEGER, Kind.REAL):  # A bit-field, or any other number, is checked against its own type.
        return context.types.name(type_, is_result=type_.spelling not in ("unsigned long", "unsigned long long"))
    name = context.types.name(type_, is_result=False)
    return optional(name) if type_.template in ("std::function", "std::shared_ptr") else name


def _shown(type_: CppType, context: Context) -> TypeName:
    if type_.kind is Kind.ARRAY and type_.target.spelling == "char" and type_.const:
        return TypeName("str")
    if type_.kind is Kind.ARRAY and type_.size and type_.target.spelling != "char":
        return TypeName(f"list[{context.types.name(type_.target, is_result=True)}]")
    if type_.spelling == "char*":
        return optional("str")
    if type_.kind is Kind.POINTER and context.catalog.record(type_.target):
        return optional(context.catalog.name(type_.target.spelling))
    return context.types.name(replace(type_, spelling="") if type_.is_byte else type_, is_result=True)


def _write_memory_setter(pointer: Variable, size: Variable, path: tuple[str, ...], context: Context) -> None:
    """A pointer and its size are set together, from a buffer."""
    is_read = pointer.type.target.const or re.search(r"(^|_)(in|input|src|source)($|_)", pointer.name)
    assignments = [
        f"self.{pointer.name} = {data_as(pointer.type, 'buffer')}",
        f"self.{size.name} = {size_as(size.type, 'buffer')}",
    ]
    entry = Map(
        doc=f"Points {pointer.name} to a buffer, and sets {size.name} to its size.",
        args=Map(buffer="Buffer" if is_read else "WritableBuffer"),
        expr=", ".join(reversed(assignments)),
        keep_alive="buffer",
    )
    entry.note = "buffer stays alive as long as the object"
    _add(context, (*path, "methods", f"set_{context.catalog.member_name(pointer.name)}"), entry, _source(pointer))


def _write_text(field: Variable, owner: str, path: tuple[str, ...], context: Context) -> None:
    """An array of characters may be full, and then has no NUL."""
    member = owner + field.name
    entry = Map(type="str", expr=f"std::string_view({member}, strnlen({member}, sizeof {member}))")
    entry.with_keys(doc=wording.summary(field.doc))
    _add(context, (*path, "properties", context.catalog.member_name(field.name)), entry, _source(field))


def _source(variable: Variable) -> str:
    return f"{variable.type.written} {variable.qualified}"


def _add(context: Context, path: tuple[str, ...], entry: Map, source: str) -> None:
    entry.sources = (source,)
    context.plan.add(path, shortest(entry), source)
