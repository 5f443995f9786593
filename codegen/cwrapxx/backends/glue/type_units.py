"""A header for each declared type, and one file for the conversions of a declaration file's records."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from cwrapxx.backends.annotations import Annotations
from cwrapxx.backends.cpp.text import attributed, expression, identifier, position_of, qualified, statements
from cwrapxx.backends.glue.converters import array_converter
from cwrapxx.backends.glue.units import Phase, Unit, function_definition, with_includes
from cwrapxx.backends.templates import lay_out
from cwrapxx.model import Alias, Class, Direction, Enum, Extension, NamedType, Record, Type

Uses = Collection[tuple[Type, Direction]]


def type_header(declared: NamedType) -> tuple[str, str]:
    """Its path and text. Only glue that uses the type includes it, and so the headers that declare the type."""
    name = identifier(declared.name)
    cpp = qualified(f"cwrapxx_{name}", declared.source.namespace)
    declarations = [_typed(declared, f"using cwrapxx_{name} = {declared.cpp};", declared.cpp)]
    if isinstance(declared, Enum):
        converter = f"cwrapxx::Enum<{cpp}>"
    elif isinstance(declared, Class) and declared.destructor:
        declarations.append(f"struct cwrapxx_{name}_tag {{}};")
        converter = f"cwrapxx::Handle<{cpp}, {cpp}_tag>"
    elif isinstance(declared, Class):
        converter = f"cwrapxx::Instance<{cpp}, cwrapxx::Holder::{'kUnique' if declared.unique else 'kShared'}>"
    elif isinstance(declared, Alias) and declared.target.array:
        converter = array_converter(declared.target.array, cpp)
    else:
        declarations += [f"{_load_head(name)};", f"{_wrap_head(name)};", *_output_snippets(declared, name)]
        functions = (qualified(f"cwrapxx_{verb}_{name}", declared.source.namespace) for verb in ("load", "wrap"))
        converter = f"cwrapxx::Record<{', '.join([cpp, *functions])}>"
    code = lay_out(
        "glue/type.h", namespace=declared.source.namespace, declarations=declarations, name=name, converter=converter
    )
    path = f"types/{name}.h"
    return path, with_includes(path, code, declared.includes or declared.source.includes, (), declared.defined_if)


def records_unit(records: Sequence[Record | Alias], uses: Uses, extension: Extension, annotations: Annotations) -> Unit:
    source = records[0].source
    unit = Unit(f"types/{source.stem}.cpp", source, extension, annotations)
    for record in records:
        unit.converters.declared(record.name)
        name = identifier(record.name)
        # A caster or a snippet may exist for one direction only.
        if (Type(record.name), Direction.IN) in uses:
            unit.definitions.append(function_definition(_load_head(name), _load(record, unit)))
        if (Type(record.name), Direction.OUT) in uses:
            unit.definitions.append(function_definition(_wrap_head(name), _wrap(record, unit)))
        if isinstance(record, Record):
            unit.includes += record.converter_includes
            if record.on_import:
                code = _typed(record, statements(record.on_import), record.on_import)
                unit.add_step(Phase.TYPES, f"prepare_{name}", [code])
    return unit


def _load_head(name: str) -> str:
    return f"std::optional<cwrapxx_{name}> cwrapxx_load_{name}(PyObject* object, cwrapxx::Loading& loading)"


def _wrap_head(name: str) -> str:
    return f"PyObject* cwrapxx_wrap_{name}(cwrapxx_{name}&& value, [[maybe_unused]] PyObject* owner)"


def _load(record: Record | Alias, unit: Unit) -> Iterator[str]:
    cpp = f"cwrapxx_{identifier(record.name)}"
    if isinstance(record, Alias):
        yield from _recursion_guard(record)
        yield _typed(record, f"return {unit.converters.of(record.target, _whole(record, cpp))}::load(object, loading);")
        return
    yield "[[maybe_unused]] const bool convert = loading.convert;"
    if record.check:
        yield _typed(record, f"if (!({expression(record.check)})) return std::nullopt;", record.check)
    if record.unpack:
        yield _typed(record, f"return std::optional<{cpp}>(std::in_place, {expression(record.unpack)});", record.unpack)
    else:
        yield _typed(record, f"return cwrapxx::load_with_caster<{cpp}>(py::handle(object), loading);")


def _recursion_guard(alias: Alias) -> Iterator[str]:
    if alias.recursive:
        yield "const cwrapxx::Recursion recursion;"


def _whole(alias: Alias, cpp: str) -> str:
    """`cpp_type` for `T | None` is that of the T, unless it is spelled as an optional."""
    return alias.cpp if alias.target.optional_of else cpp


def _wrap(record: Record | Alias, unit: Unit) -> Iterator[str]:
    if isinstance(record, Alias):
        yield from _recursion_guard(record)
        yield _typed(record, f"return {unit.converters.of(record.target)}::wrap(std::move(value), owner);")
    elif record.wrap:
        yield _typed(record, f"return cwrapxx::new_reference({expression(record.wrap)});", record.wrap)
    else:
        yield _typed(record, "return cwrapxx::wrap_with_caster(std::move(value));")


def _output_snippets(record: Record | Alias, name: str) -> Iterator[str]:
    like = "[[maybe_unused]] const auto& like"
    if isinstance(record, Record) and record.allocate:
        body = _typed(record, f"return {expression(record.allocate)};", record.allocate)
        yield function_definition(f"cwrapxx_{name} cwrapxx_allocate_{name}({like})", [body])
    if isinstance(record, Record) and record.fits:
        body = _typed(record, f"return {expression(record.fits)};", record.fits)
        yield function_definition(f"bool cwrapxx_fits_{name}(const cwrapxx_{name}& value, {like})", [body])


def _typed(declared: NamedType, code: str, snippet: str = "") -> str:
    """Code that holds something typed in a declaration file, where the type comes from one."""
    return attributed(code, position_of(snippet, declared.position)) if declared.source.module else code
