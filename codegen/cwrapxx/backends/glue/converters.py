"""The C++ converter for each type, and the headers that it needs."""

from __future__ import annotations

import re
from typing import NamedTuple

from cwrapxx.backends.cpp import arrays
from cwrapxx.backends.cpp.text import identifier
from cwrapxx.model import Argument, Array, Builtin, CallKind, Class, Extension, Form, Overload, Record, Role, Type
from cwrapxx.model.specificity import Specificity, ordered

_CONTAINERS = {
    Form.LIST: "List",
    Form.OPEN_TUPLE: "OpenTuple",
    Form.SET: "Set",
    Form.DICT: "Dict",
    Form.ITERATOR: "Iterator",
}
_BUILTINS = {
    Builtin.BOOL: "Bool",
    Builtin.INTEGER: "Int",
    Builtin.ADDRESS: "Pointer",
    Builtin.REAL: "Float",
    Builtin.COMPLEX: "Complex",
    Builtin.TEXT: "Str",
    Builtin.BYTES: "Bytes",
    Builtin.PATH: "Path",
    Builtin.DURATION: "Duration",
    Builtin.TIME: "Time",
    Builtin.OBJECT: "Object",
}
_OWNERSHIP = {"take": "Taken", "borrow": "Borrowed", "copy": "Copied"}


class Ownership(NamedTuple):
    """What Python does with the objects and the arrays that a result refers to."""

    of_classes: str = ""
    of_arrays: str = ""


_IMPLIED = Ownership()


class Converters:
    """Each glue file has its own, which notes the declared types that the file uses."""

    def __init__(self, extension: Extension) -> None:
        self._extension = extension
        self._specificity = Specificity(extension.types)
        self.used: set[str] = set()

    def declared(self, name: str) -> str:
        self.used.add(name)
        return f"declared::{identifier(name)}"

    def of_parameter(self, parameter: Argument, overload: Overload) -> str:
        """As `of`, except that C++ is given Python's own object of a class and not a copy."""
        if parameter.holds_outputs:
            outputs = [self.of_parameter(each, overload) for each in overload.with_role(Role.OUTPUT)]
            return instantiate("Tuple", *outputs) if len(outputs) > 1 else outputs[0]
        if parameter.cpp_type:
            return self.of(parameter.type, parameter.cpp_type)
        if overload.call.kind is CallKind.ASSIGNMENT:
            return instantiate("As", self.of(parameter.type), f"decltype({self._field(overload)})")
        return self._lent(parameter.type) or self.of(parameter.type)

    def is_lent(self, parameter: Argument, overload: Overload) -> bool:
        """Whether its converter leaves it to the dispatcher to check if C++ may write to the object."""
        is_plain = not parameter.cpp_type and overload.call.kind is not CallKind.ASSIGNMENT
        return is_plain and bool(self._lent(parameter.type))

    def of(self, type_: Type, cpp_type: str = "", ownership: Ownership = _IMPLIED) -> str:
        if type_.form is Form.NAMED:
            return self._named(type_, cpp_type, ownership)
        if type_.array:
            return _with_ownership(array_converter(type_.array, cpp_type), ownership.of_arrays)
        if inner := type_.optional_of:
            whole = re.fullmatch(r"std::optional<(.*)>", cpp_type)
            converter = self.of(inner, whole[1] if whole else cpp_type, ownership)
            return instantiate("Optional", converter, cpp_type if whole else "")
        items = [self.of(item, ownership=ownership) for item in type_.items]
        if type_.form is Form.UNION:
            return self._union(type_, items, cpp_type)
        if type_.form in (Form.SHARED, Form.UNIQUE):
            return _retargeted(instantiate(type_.form.value, *items), cpp_type)
        if type_.form is Form.CALLABLE:
            items = [items[-1], *items[:-1]]
        if type_.form in (Form.TUPLE, Form.CALLABLE):
            template = type_.form.value.title()
            return instantiate(f"{template}As", cpp_type, *items) if cpp_type else instantiate(template, *items)
        return instantiate(_CONTAINERS[type_.form], *items, cpp_type)

    def _field(self, setter: Overload) -> str:
        if not setter.receiver:
            return setter.call.target
        return f"{self.declared(setter.receiver)}::self(py_self){setter.call.target.removeprefix('self')}"

    def _lent(self, type_: Type) -> str:
        inner = type_.optional_of or type_
        declared = self._extension.class_of(inner.core)
        if declared is None or inner.form is Form.UNIQUE:
            return ""
        converter = self.declared(declared.name)
        if inner is type_ and inner.form is Form.NAMED and not declared.destructor:
            return instantiate("Reference", converter)
        pointer = instantiate("Unchecked", instantiate("Shared" if inner.form is Form.SHARED else "Address", converter))
        return pointer if inner is type_ else instantiate("Optional", pointer)

    def _named(self, type_: Type, cpp_type: str, ownership: Ownership) -> str:
        declared = self._extension.types[type_.name]
        if isinstance(declared, Record) and declared.builtin:
            return _builtin(declared, declared.builtin, cpp_type)
        converter = _retargeted(self.declared(declared.name), cpp_type)
        if isinstance(declared, Class) and ownership.of_classes:
            return instantiate(_OWNERSHIP[ownership.of_classes], converter)
        return _with_ownership(converter, ownership.of_arrays) if self._extension.array_of(type_) else converter

    def _union(self, union: Type, converters: list[str], cpp_type: str) -> str:
        variant = cpp_type or f"std::variant<{', '.join(f'cwrapxx::ValueOf<{each}>' for each in converters)}>"
        places = ordered(
            range(len(converters)), lambda a, b: self._specificity.is_narrower(union.items[a], union.items[b])
        )
        return instantiate("Union", variant, *(f"cwrapxx::Member<{place}, {converters[place]}>" for place in places))


def instantiate(template: str, *arguments: str) -> str:
    return f"cwrapxx::{template}<{', '.join(filter(None, arguments))}>"


def array_converter(array: Array, cpp_type: str) -> str:
    return instantiate("NDArray", arrays.spec(array), cpp_type or arrays.default_type(array))


def _builtin(record: Record, kind: Builtin, cpp_type: str) -> str:
    if kind is Builtin.NONE:
        return "cwrapxx::None"
    if kind is not Builtin.BUFFER:
        return instantiate(_BUILTINS[kind], cpp_type or record.cpp)
    if record.strided:
        return "cwrapxx::StridedBuffer"
    return "cwrapxx::WritableBuffer" if record.writable else "cwrapxx::ReadableBuffer"


def _retargeted(converter: str, cpp_type: str) -> str:
    return instantiate("As", converter, cpp_type) if cpp_type else converter


def _with_ownership(array: str, ownership: str) -> str:
    return instantiate(f"{_OWNERSHIP[ownership]}Array", array) if ownership else array
