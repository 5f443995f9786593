"""Classes, handles, enums, exceptions and statuses."""

from __future__ import annotations

from collections.abc import Iterator

from cwrapxx.scanning.declaring import wording
from cwrapxx.scanning.declaring.catalog import Catalog, is_exception
from cwrapxx.scanning.declaring.context import Context
from cwrapxx.scanning.declaring.methods import Methods
from cwrapxx.scanning.declaring.signatures import status_name
from cwrapxx.scanning.declaring.tree import Map, TypeName, one_or_list
from cwrapxx.scanning.declaring.variables import write_fields
from cwrapxx.scanning.facts import Enumeration, Function, NamedType, Record

_STANDARD_EXCEPTIONS = {
    "std::invalid_argument": "ValueError",
    "std::domain_error": "ValueError",
    "std::length_error": "ValueError",
    "std::range_error": "ValueError",
    "std::out_of_range": "IndexError",
    "std::overflow_error": "OverflowError",
    "std::runtime_error": "RuntimeError",
}


def write_enum(enum: Enumeration, context: Context) -> None:
    members = context.types.members(enum)
    is_renamed = any(name != cpp for name, cpp in members.items())
    numbers = set(enum.values.values())
    bits = {each for each in numbers if each > 0 and each.bit_count() == 1}
    is_flags = len(bits) > 2 and min(numbers) >= 0 and all(each & ~sum(bits) == 0 for each in numbers)
    entry = _head(enum, context.catalog).with_keys(
        flags=is_flags and len(numbers) < max(numbers),
        integer=not enum.is_scoped,
        values=Map(members) if is_renamed else list(members),
    )
    context.plan.add(
        _path(enum, "enums", context.catalog), entry, f"enum {enum.qualified} {{{', '.join(enum.values)}}}"
    )


def write_exception(record: Record, context: Context) -> None:
    catalog = context.catalog
    name = catalog.exception_name(record.qualified)
    bases = (
        catalog.exception_name(each) if each in catalog.types else _STANDARD_EXCEPTIONS.get(each)
        for each in record.ancestors
    )
    cpp = catalog.cpp(record.qualified)
    entry = Map().with_keys(
        doc=wording.summary(record.doc), cpp=cpp != name and cpp, base=next(filter(None, bases), "")
    )
    entry.sources = (record.qualified,)
    context.plan.add(("exceptions", name), entry, f"class {record.qualified}")


def write_status(record: Record, context: Context) -> None:
    error, source = f"{record.name}Error", f"class {record.qualified}"
    message = f"status.{context.catalog.statuses[record.qualified]}()"
    entry = Map(ok="status.ok()", message=message, raises=error)
    context.plan.add(("exceptions", error), Map(cpp=[]), source)
    if any(each.name == "IsNotFound" for each in record.functions):
        context.plan.add(("exceptions", "NotFoundError"), Map(cpp=[], base=[error, "KeyError"]), source)
        entry["cases"] = Map(NotFoundError="status.IsNotFound()")
    context.plan.add(("statuses", status_name(record)), entry, source)


def write_class(record: Record, free_operators: list[Function], context: Context) -> None:
    catalog, plan = context.catalog, context.plan
    path = _path(record, "classes", catalog)
    head = _head(record, catalog)
    options = Map().with_keys(cpp=head.pop("cpp", "")) | _options(record, context)
    plan.add(path, head, f"class {record.qualified}")
    for key, value in options.items():
        plan.add((*path, key), value, record.qualified)
    for each in catalog.types.values():
        if isinstance(each, Enumeration) and each.outer == record.qualified:
            write_enum(each, context)
    if not catalog.is_handle(record.qualified):
        Methods(record, context).write(path, free_operators)
    write_fields(record, path, context)


def _options(record: Record, context: Context) -> Map:
    catalog = context.catalog
    aliases = one_or_list(_aliases(record, catalog))
    if catalog.is_handle(record.qualified):
        destructor = catalog.destructors.get(record.qualified)
        return Map().with_keys(aliases=aliases, destructor=catalog.cpp(destructor.qualified) if destructor else "void")
    is_unsafe_to_copy = record.contents.has_unique_items or record.qualified in catalog.refusals
    options = Map().with_keys(
        aliases=aliases,
        bases=one_or_list(_bases(record, catalog)),
        holder=context.ownership.is_unique(record) and "unique",
        abstract=record.is_abstract and not any(each.is_pure for each in record.functions),
    )
    if record.is_copyable and is_unsafe_to_copy:
        options["copy"] = False
    return options


def _bases(record: Record, catalog: Catalog) -> Iterator[TypeName]:
    """The nearest ancestors that are declared."""
    declared = [each for each in catalog.lineage(record)[1:] if not is_exception(each)]
    for each in declared:
        if not any(each.qualified in other.ancestors for other in declared):
            yield catalog.name(each.qualified)


def _aliases(record: Record, catalog: Catalog) -> Iterator[str]:
    taken = {each.name for each in catalog.types.values()} | {catalog.name(record.qualified)}
    for name, type_ in catalog.library.typedefs.items():
        short = catalog.cpp(name)
        if type_.spelling == record.qualified and "::" not in short and short not in taken and not record.outer:
            yield short


def _head(declared: NamedType, catalog: Catalog) -> Map:
    name = catalog.name(declared.qualified).rpartition(".")[2]
    cpp = catalog.cpp(declared.qualified)
    is_implied = declared.qualified == f"{declared.outer}::{name}" if declared.outer else cpp == name
    if declared.outer and not is_implied and "::" not in cpp.partition("<")[0]:
        cpp = declared.name  # A nested typedef of an instance.
    entry = Map().with_keys(doc=wording.summary(declared.doc), cpp=not is_implied and cpp)
    entry.sources = (declared.qualified,)
    return entry


def _path(declared: NamedType, section: str, catalog: Catalog) -> tuple[str, ...]:
    *outers, name = catalog.name(declared.qualified).split(".")
    return (*(step for outer in outers for step in ("classes", outer)), section, name)
