"""The C++ converter for each type, and the headers that it needs."""

from __future__ import annotations

import re

from cwrapxx.model import Argument, Class, Extension, Form, Record, Type
from cwrapxx.model.specificity import Specificity, ordered

_TEMPLATES = {
    Form.LIST: "List",
    Form.OPEN_TUPLE: "OpenTuple",
    Form.SET: "Set",
    Form.DICT: "Dict",
    Form.ITERATOR: "Iterator",
}
_OWNERSHIP = {"take": "Taken", "borrow": "Borrowed", "copy": "Copied"}


class Converters:
    """Each glue file has its own, which notes the declared types that the file uses."""

    def __init__(self, extension: Extension) -> None:
        self._extension = extension
        self._specificity = Specificity(extension.types)
        self.used: set[str] = set()

    def declared(self, name: str) -> str:
        self.used.add(name)
        return f"declared::{identifier(name)}"

    def of_parameter(self, parameter: Argument) -> str:
        """As `of`, except that C++ is given Python's own object of a class and not a copy."""
        type_ = parameter.type
        if parameter.holds_outputs and type_.form is Form.TUPLE:
            return _instantiate("Tuple", *(self._lent(item, "Reference") or self.of(item) for item in type_.items))
        if not parameter.cpp_type and type_.optional_of and (lent := self._lent(type_.optional_of, "Address")):
            return _instantiate("Optional", lent)
        return self._lent(type_, "Reference") or self.of(type_, parameter.cpp_type)

    def of(self, type_: Type, cpp_type: str = "", ownership: str = "") -> str:
        if type_.form is Form.NAMED:
            return self._named(type_.name, cpp_type, ownership)
        if inner := type_.optional_of:
            whole = re.fullmatch(r"std::optional<(.*)>", cpp_type)
            converter = self.of(inner, whole[1] if whole else cpp_type, ownership)
            return _instantiate("Optional", converter, cpp_type if whole else "")
        items = [self.of(item, ownership=ownership) for item in type_.items]
        if type_.form is Form.UNION:
            return self._union(type_, items, cpp_type)
        if type_.form in (Form.SHARED, Form.UNIQUE):
            return _instantiate(type_.form.value, *items)
        if type_.form is Form.CALLABLE:
            items = [items[-1], *items[:-1]]
        if type_.form in (Form.TUPLE, Form.CALLABLE):
            return _instantiate(type_.form.value.title() + "As" * bool(cpp_type), cpp_type, *items)
        return _instantiate(_TEMPLATES[type_.form], *items, cpp_type)

    def _lent(self, type_: Type, template: str) -> str:
        declared = self._extension.class_of(type_)
        return _instantiate(template, self.declared(declared.name)) if declared and not declared.destructor else ""

    def _named(self, name: str, cpp_type: str, ownership: str) -> str:
        declared = self._extension.types[name]
        if isinstance(declared, Record) and declared.converter:
            return "cwrapxx::" + declared.converter.format(cpp_type or declared.cpp)
        if isinstance(declared, Class) and ownership:
            return _instantiate(_OWNERSHIP[ownership], self.declared(name))
        return self.declared(name)

    def _union(self, union: Type, converters: list[str], cpp_type: str) -> str:
        variant = cpp_type or f"std::variant<{', '.join(f'cwrapxx::ValueOf<{each}>' for each in converters)}>"
        places = ordered(
            range(len(converters)), lambda a, b: self._specificity.is_narrower(union.items[a], union.items[b])
        )
        return _instantiate("Union", variant, *(f"cwrapxx::Member<{place}, {converters[place]}>" for place in places))


def identifier(type_name: str) -> str:
    """A declared type's name in C++ and in file names. The suffix keeps it clear of keywords and macros."""
    return f"{type_name.replace('.', '_')}_t"


def _instantiate(template: str, *arguments: str) -> str:
    return f"cwrapxx::{template}<{', '.join(filter(None, arguments))}>"
