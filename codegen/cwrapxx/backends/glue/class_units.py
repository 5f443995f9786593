"""The glue for one class."""

from __future__ import annotations

from collections.abc import Iterator

from cwrapxx.backends.annotations import Annotations
from cwrapxx.backends.docstrings import docstring
from cwrapxx.backends.glue.bodies import virtual_methods
from cwrapxx.backends.glue.cpp_text import attributed, doc_literal, expression, guarded, indented, literal
from cwrapxx.backends.glue.dispatchers import text_signature
from cwrapxx.backends.glue.units import Phase, Unit, add_aliases, call_with_doc
from cwrapxx.model import BufferExport, Class, Extension, Function, FunctionKind, Module, Overload, Property


def class_unit(declared: Class, module: Module, extension: Extension, annotations: Annotations) -> Unit:
    unit = Unit(f"classes/{declared.name}.cpp", declared.source, extension, annotations)
    unit.condition = declared.defined_if
    public_name = f"{module.public_name}.{declared.name}"
    lines = [_declaration(declared, unit), *add_aliases(unit.module, declared.name, declared.aliases)]
    lines += [_method(each, public_name, unit) for each in declared.methods]
    lines += [_property(each, public_name, unit) for each in declared.properties]
    lines += ["py_class.forbid_hashing();"] * declared.unhashable
    lines += ["py_class.enable_pickling();"] * (declared.picklable and not declared.method("__reduce__"))
    body = guarded("\n".join(lines), declared.defined_if)
    unit.add_step(Phase.TYPES, f"add_{declared.name}", [body], len(extension.lineage(declared.name)))
    return unit


def _declaration(declared: Class, unit: Unit) -> str:
    converter = unit.converters.declared(declared.name)
    options = "".join(f"{indented(option, 4)},\n" for option in _options(declared, converter, unit))
    creation = f"cwrapxx::Class::declare<{converter}>({unit.module}, {literal(declared.name)}, {{\n{options}}})"
    return attributed(f"[[maybe_unused]] const auto py_class = {creation};", declared.position)


def _options(declared: Class, converter: str, unit: Unit) -> Iterator[str]:
    initializer = declared.method("__init__")
    signature = text_signature(declared.name, initializer, with_self=False) if initializer else ""
    yield f".doc = {doc_literal(signature + docstring(declared))}"
    if declared.bases:
        bases = (f"cwrapxx::base_class<{converter}, {unit.converters.declared(base)}>()" for base in declared.bases)
        yield f".bases = {{{', '.join(bases)}}}"
    if declared.final:
        yield ".final = true"
    if declared.release_gil_in_destructor:
        yield ".release_gil_in_destructor = true"
    if declared.destructor:
        yield f".destroy = [](void* py_value) {{ {declared.destructor}(static_cast<{converter}::Type*>(py_value)); }}"
    if declared.buffer:
        unit.helpers.append(_exporter(declared.buffer, converter))
        yield ".get_buffer = cwrapxx::get_view<py_export>"
    if initializer and virtual_methods(declared.name, unit.extension):
        unit.helpers.append(_trampoline(declared, converter, unit))
        yield ".trampoline = &typeid(py_Trampoline)"


def _exporter(buffer: BufferExport, converter: str) -> str:
    def extents(expressions: tuple[str, ...]) -> str:
        return f"cwrapxx::extents({', '.join(map(expression, expressions))})"

    lines = [f"auto py_view = cwrapxx::export_of({expression(buffer.data)}, {extents(buffer.shape)});"]
    lines += [f"py_view.strides = {extents(buffer.strides)};"] * bool(buffer.strides)
    body = [f"auto&& self = {converter}::self(py_self);", *(attributed(line, buffer.position) for line in lines)]
    body += ["py_view.readonly = true;"] * buffer.readonly + ["py_view.copy = true;"] * buffer.copy
    return "\n".join(
        [
            "cwrapxx::Export py_export(PyObject* py_self) {",
            *(indented(line, 2) for line in body),
            "  return py_view;",
            "}",
        ]
    )


def _trampoline(declared: Class, converter: str, unit: Unit) -> str:
    """A subclass of the C++ class, made of one layer for each virtual method."""
    layers = []
    base = f"{converter}::Type"
    for method in virtual_methods(declared.name, unit.extension):
        overload = method.overloads[0]
        types = (overload.return_type, *(parameter.type for parameter in overload.parameters))
        # A pure method has a body after all where a class below the one that declares it owns the member.
        unimplemented = f"(std::is_base_of_v<Owner, {unit.converters.declared(overload.receiver)}::Type>)"
        is_pure = unimplemented if method.virtual == "pure" else "false"
        arguments = [f"py_Overrides_{method.name}", overload.call.target, literal(method.name), is_pure]
        layer = f"CWRAPXX_OVERRIDE({', '.join([*arguments, *map(unit.converters.of, types)])})"
        layers.append(attributed(layer, method.position))
        base = f"py_Overrides_{method.name}<{converter}, {base}, decltype(&{converter}::Type::{overload.call.target})>"
    return "\n".join([*layers, attributed(f"using py_Trampoline = {base};", declared.position)])


def _method(method: Function, owner: str, unit: Unit) -> str:
    unit.includes += method.includes
    symbol = unit.dispatchers.add(method, owner if method.name == "__init__" else f"{owner}.{method.name}")
    adder = "py_class.add_method" if method.takes_self else "py_class.add_static_method"
    arguments = [literal(method.name), symbol]
    if method.name == "__init__":
        adder, arguments = f"py_class.add_initializer<{symbol}>", arguments[:1]
    added = call_with_doc(adder, arguments, unit.dispatchers.doc(method))
    return guarded("\n".join([added, *add_aliases("py_class", method.name, method.aliases)]), method.condition)


def _property(member: Property, owner: str, unit: Unit) -> str:
    def accessor(overload: Overload | None, verb: str) -> str:
        if overload is None:
            return "nullptr"
        method = Function(name=member.name, kind=FunctionKind.METHOD, overloads=(overload,))
        return unit.dispatchers.add(method, f"{owner}.{member.name}", verb)

    arguments = [literal(member.name), accessor(member.getter, "get"), accessor(member.setter, "set")]
    added = call_with_doc("py_class.add_property", arguments, member.doc)
    return "\n".join([added, *add_aliases("py_class", member.name, member.aliases)])
