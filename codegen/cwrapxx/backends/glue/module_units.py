"""The glue for what a declaration file puts directly in its module."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

from cwrapxx.backends.annotations import Annotations
from cwrapxx.backends.cpp.text import (
    attributed,
    doc_literal,
    expression,
    guarded,
    identifier,
    literal,
    position_of,
    statements,
)
from cwrapxx.backends.glue.units import Phase, Unit, add_aliases, call_with_doc
from cwrapxx.model import Class, Constant, Enum, ExceptionClass, Extension, Function, Module, Source

_FUNCTIONS_PER_FILE = 128


def module_units(module: Module, source: Source, extension: Extension, annotations: Annotations) -> Iterator[Unit]:
    unit = Unit(f"modules/{source.stem}.cpp", source, extension, annotations)
    for enum in (each for each in module.enums if each.source == source):
        unit.add_step(Phase.TYPES, f"add_{identifier(enum.name)}", [guarded(_enum(enum, unit), enum.defined_if)])
    imported = [_import(each, unit) for each in module.imported if each.source == source]
    unit.add_step(Phase.IMPORTED_TYPES, f"imports_{source.stem}", imported)
    for exception in (each for each in module.exceptions if each.source == source):
        name = f"add_{exception.name}" if exception.bases else f"map_{exception.name}_{source.stem}"
        unit.add_step(Phase.TYPES, name, _exception(exception, unit), len(extension.lineage(exception.name)))
    constants = [_constant(each, unit) for each in module.constants if each.source == source]
    unit.add_step(Phase.CONSTANTS, f"constants_{source.stem}", constants)
    if source.on_import:
        code = attributed(statements(source.on_import), position_of(source.on_import, module.position))
        named = f"[[maybe_unused]] PyObject* module = {unit.module}.object();"
        unit.add_step(Phase.ON_IMPORT, f"on_import_{source.stem}", [named, code])

    for number, functions in _parts([each for each in module.functions if each.source == source]):
        part = Unit(f"modules/{source.stem}.{number}.cpp", source, extension, annotations) if number else unit
        added = [f"const auto py_module = {unit.module};", *(_function(each, module, part) for each in functions)]
        part.add_step(Phase.FUNCTIONS, f"functions{number or ''}_{source.stem}", added)
        if number:
            yield part
    yield unit


def _parts(functions: Sequence[Function]) -> list[tuple[int, list[Function]]]:
    """Splits many functions by a hash of their names, so that a new one changes one file and not all that follow."""
    count = 1
    while count * _FUNCTIONS_PER_FILE < len(functions):
        count *= 2
    parts = defaultdict(list)
    for function in functions:
        parts[zlib.crc32(function.name.encode()) % count].append(function)
    return sorted(parts.items())


def _function(function: Function, module: Module, unit: Unit) -> str:
    unit.includes += function.includes
    symbol = unit.dispatchers.add(function, f"{module.public_name}.{function.name}")
    added = call_with_doc("py_module.add_function", [literal(function.name), symbol], unit.dispatchers.doc(function))
    added = attributed(added, function.position) if function.wrapper else added
    return guarded("\n".join([added, *add_aliases("py_module", function.name, function.aliases)]), function.condition)


def _enum(enum: Enum, unit: Unit) -> str:
    converter = unit.converters.declared(enum.name)
    members = [
        attributed(
            f"    {converter}::member({literal(each.name)}, {converter}::Value::{each.cpp}, {doc_literal(each.doc)}),",
            each.position,
        )
        for each in enum.values
    ]
    arguments = [
        unit.module,
        literal(enum.name),
        literal(enum.base),
        "\n".join(["{", *members, "}"]),
    ]
    return call_with_doc(f"{converter}::declare", arguments, enum.doc)


def _import(declared: Class | Enum, unit: Unit) -> str:
    converter = unit.converters.declared(declared.name)
    found = f"cwrapxx::import_type({literal(declared.origin)}, {literal(declared.name)})"
    if isinstance(declared, Enum):
        return attributed(f"{converter}::info = cwrapxx::import_enum({found});", declared.position)
    return attributed(f"cwrapxx::Class::adopt<{converter}>({found});", declared.position)


def _exception(exception: ExceptionClass, unit: Unit) -> Iterator[str]:
    if exception.bases:
        arguments = [literal(exception.name), f"{{{', '.join(map(literal, exception.bases))}}}"]
        yield call_with_doc(
            f"[[maybe_unused]] PyObject* py_type = {unit.module}.add_exception", arguments, exception.doc
        )
    else:
        yield f"PyObject* py_type = PyExc_{exception.name};"
    for cpp in exception.cpp:
        describe = f"[]([[maybe_unused]] const {cpp}& error) {{ return std::string({expression(exception.message)}); }}"
        yield attributed(f"cwrapxx::translate<{cpp}>(py_type, {describe});", exception.position)


def _constant(constant: Constant, unit: Unit) -> str:
    value = f"{unit.converters.of(constant.type)}::wrap({expression(constant.cpp)}, nullptr)"
    added = attributed(f"{unit.module}.add({literal(constant.name)}, {value});", constant.position)
    return guarded("\n".join([added, *add_aliases(unit.module, constant.name, constant.aliases)]), constant.defined_if)
