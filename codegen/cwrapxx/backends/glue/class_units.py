"""The glue for one class."""

from __future__ import annotations

from collections.abc import Iterator

from cwrapxx.backends.annotations import Annotations
from cwrapxx.backends.cpp.text import (
    attributed,
    doc_literal,
    expression,
    guarded,
    identifier,
    indented,
    literal,
    position_of,
    statements,
)
from cwrapxx.backends.docstrings import docstring
from cwrapxx.backends.glue.dispatchers import text_signature
from cwrapxx.backends.glue.references import copy_condition, linked_fields, visited_fields
from cwrapxx.backends.glue.trampolines import Trampolines
from cwrapxx.backends.glue.units import Phase, Unit, add_aliases, call_with_doc, function_definition
from cwrapxx.model import BufferExport, Class, Extension, Function, FunctionKind, Module, Overload, Property


def class_unit(declared: Class, module: Module, extension: Extension, annotations: Annotations) -> Unit:
    unit = Unit(f"classes/{declared.name}.cpp", declared.source, extension, annotations)
    unit.condition = declared.defined_if
    public_name = f"{module.public_name}.{declared.name}"
    lines = [_declaration(declared, unit), *add_aliases(unit.module, declared.name, declared.aliases)]
    if extension.gains_copy_methods(declared.name):
        lines.append("cwrapxx::add_copy_methods(py_class);")
    lines += [_method(each, declared, public_name, unit) for each in declared.methods]
    lines += [_property(each, public_name, unit) for each in declared.properties]
    if declared.unhashable:
        lines.append("py_class.forbid_hashing();")
    if declared.picklable and not declared.method("__reduce__"):
        lines.append("py_class.enable_pickling();")
    body = guarded("\n".join(lines), declared.defined_if)
    unit.add_step(Phase.TYPES, f"add_{identifier(declared.name)}", [body], len(extension.lineage(declared.name)))
    return unit


def _declaration(declared: Class, unit: Unit) -> str:
    converter = unit.converters.declared(declared.name)
    options = "".join(f"{indented(option, 4)}\n" for option in _options(declared, converter, unit))
    creation = f"cwrapxx::Class::declare<{converter}>({unit.module}, {literal(declared.name)}, {{\n{options}}})"
    return attributed(f"[[maybe_unused]] const auto py_class = {creation};", declared.position)


def _options(declared: Class, converter: str, unit: Unit) -> Iterator[str]:
    initializer = declared.method("__init__")
    signature = text_signature(declared.short_name, initializer, with_self=False) if initializer else ""
    yield f".doc = {doc_literal(signature + docstring(declared))},"
    if declared.bases:
        bases = (f"cwrapxx::base_class<{converter}, {unit.converters.declared(base)}>()" for base in declared.bases)
        yield f".bases = {{{', '.join(bases)}}},"
    if declared.final:
        yield ".final = true,"
    if any(each.is_static for each in declared.properties):
        yield ".has_static_attributes = true,"
    if declared.release_gil_in_destructor:
        yield ".release_gil_in_destructor = true,"
    if declared.destructor:
        yield f".destroy = [](void* py_value) {{ {declared.destructor}(static_cast<{converter}::Type*>(py_value)); }},"
    if visitor := _visitor(declared, converter, unit.extension):
        unit.helpers.append(visitor)
        yield ".visit = py_visit,"
    if declared.buffer:
        unit.helpers.append(_exporter(declared.buffer, converter))
        yield ".get_buffer = cwrapxx::get_view<py_export>,"
    trampolines = Trampolines(declared, unit.extension, unit.converters)
    unit.helpers += trampolines.definitions()
    if trampolines.has_trampoline:
        yield ".trampoline = &typeid(py_Trampoline),"
    yield from _copying(declared, converter, unit, has_trampoline=trampolines.has_trampoline)


def _copying(declared: Class, converter: str, unit: Unit, *, has_trampoline: bool) -> Iterator[str]:
    if declared.copyable is False or declared.destructor:
        yield ".refuses_copies = true,"
        return
    if declared.copyable:
        when = "cwrapxx::Copying::kAlways"
    else:
        # The copy module follows a class's own way to be pickled, so its copy constructor is then not compiled.
        is_pickled = unit.extension.is_pickled(declared.name)
        condition = "false" if is_pickled else copy_condition(declared, converter, unit.extension)
        unit.helpers.append(f"constexpr bool py_lends_nothing = {condition};")
        when = "py_lends_nothing ? cwrapxx::Copying::kIfPossible : cwrapxx::Copying::kIfTrivial"
    arguments = [converter, when]
    if has_trampoline:
        arguments.append("py_Trampoline")
    yield attributed(f".copy = cwrapxx::copier_unless_copy_is_false<{', '.join(arguments)}>(),", declared.position)
    if linked := linked_fields(declared, unit.extension):
        yield f".linked_fields = {{{', '.join(map(literal, linked))}}},"


def _visitor(declared: Class, converter: str, extension: Extension) -> str:
    lines = [attributed(f"visit({field});", declared.position) for field in visited_fields(declared, extension)]
    if declared.holds:
        lines.append(attributed(statements(declared.holds), position_of(declared.holds, declared.position)))
    if not lines:
        return ""
    pointer = f"static_cast<{converter}::Type*>(py_value)"
    named = f"[[maybe_unused]] auto&& self = {pointer if declared.destructor else f'*{pointer}'};"
    return function_definition("void py_visit(void* py_value, cwrapxx::Visitor& visit)", [named, *lines])


def _exporter(buffer: BufferExport, converter: str) -> str:
    def extents(expressions: tuple[str, ...]) -> str:
        return f"cwrapxx::extents({', '.join(map(expression, expressions))})"

    lines = [f"auto py_view = cwrapxx::export_of({expression(buffer.data)}, {extents(buffer.shape)});"]
    if buffer.strides:
        lines.append(f"py_view.strides = {extents(buffer.strides)};")
    body = [f"auto&& self = {converter}::self(py_self);", *(attributed(line, buffer.position) for line in lines)]
    if buffer.readonly:
        body.append("py_view.readonly = true;")
    if buffer.copy:
        body.append("py_view.copy = true;")
    return function_definition("cwrapxx::Export py_export(PyObject* py_self)", [*body, "return py_view;"])


def _method(method: Function, declared: Class, owner: str, unit: Unit) -> str:
    unit.includes += method.includes
    symbol = unit.dispatchers.add(method, owner if method.name == "__init__" else f"{owner}.{method.name}")
    adder = "py_class.add_method" if method.takes_self else "py_class.add_static_method"
    arguments = [literal(method.name), symbol]
    if method.name == "__init__":
        adder = f"py_class.add_initializer<{unit.converters.declared(declared.name)}, {symbol}>"
        arguments = arguments[:1]
    added = call_with_doc(adder, arguments, unit.dispatchers.doc(method))
    return guarded("\n".join([added, *add_aliases("py_class", method.name, method.aliases)]), method.condition)


def _property(member: Property, owner: str, unit: Unit) -> str:
    def accessor(overload: Overload | None, verb: str) -> str:
        if overload is None:
            return "nullptr"
        kind = FunctionKind.STATIC if member.is_static else FunctionKind.METHOD
        method = Function(name=member.name, kind=kind, overloads=(overload,))
        return unit.dispatchers.add(method, f"{owner}.{member.name}", verb)

    arguments = [literal(member.name), accessor(member.getter, "get"), accessor(member.setter, "set")]
    adder = "py_class.add_static_property" if member.is_static else "py_class.add_property"
    return "\n".join(
        [call_with_doc(adder, arguments, member.doc), *add_aliases("py_class", member.name, member.aliases)]
    )
