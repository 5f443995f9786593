"""The C++ converter between each type and its layout, and what the source must declare for them."""

from __future__ import annotations

import re
from dataclasses import dataclass

from cwrapxx.backends.c.layouts import Layouts
from cwrapxx.backends.cpp import arrays
from cwrapxx.backends.cpp.text import attributed, expression, identifier, position_of, qualified
from cwrapxx.faults import Position
from cwrapxx.model import Alias, Builtin, Class, Enum, Extension, Form, NamedType, Record, Type

_TEMPLATES = {Builtin.TEXT: "Text", Builtin.PATH: "Text", Builtin.BYTES: "Bytes"}
_WITHOUT_CPP_TYPE = {Builtin.NONE: "None", Builtin.BUFFER: "Buffer"}


@dataclass
class Declared:
    """The converter of a declared type."""

    type: NamedType
    name: str
    own: list[str]
    """Declarations that hold the user's C++, and so go in the user's namespace."""
    base: str
    target: str = ""


def runtime(template: str, *arguments: str) -> str:
    listed = ", ".join(filter(None, arguments))
    return f"cwrapxx::c::{template}<{listed}>" if listed else f"cwrapxx::c::{template}"


class Converters:
    def __init__(self, extension: Extension, layouts: Layouts) -> None:
        self._extension = extension
        self._layouts = layouts
        self.declared: dict[str, Declared] = {}
        self.tuple_lengths: set[int] = set()

    def of(self, type_: Type, position: Position, cpp_type: str = "", struct: str = "") -> str:
        """`struct` is the C type, where an alias has named it."""
        if type_.form is Form.NAMED:
            return self._named(self._extension.types[type_.name], position, cpp_type)
        if type_.array:
            return runtime("NDArray", arrays.spec(type_.array), cpp_type or arrays.default_type(type_.array))
        if inner := type_.optional_of:
            if whole := re.fullmatch(r"std::optional<(.*)>", cpp_type):
                return runtime("Optional", self.of(inner, position, whole[1]), cpp_type)
            return runtime("Optional", self.of(inner, position, cpp_type))
        if type_.form in (Form.SHARED, Form.UNIQUE):
            return runtime(type_.form.value, self.of(type_.items[0], position))
        if type_.form in (Form.TUPLE, Form.UNION):
            return self._struct(type_, position, cpp_type, struct or self._layouts.of(type_, position).spelling)
        item = self.of(self._layouts.entry(type_) if type_.form is Form.DICT else type_.items[0], position)
        template = type_.form.value.title() if type_.form in (Form.SET, Form.DICT) and not cpp_type else "List"
        return runtime(template, item, cpp_type)

    def _struct(self, type_: Type, position: Position, cpp_type: str, struct: str) -> str:
        fields = [
            runtime("Field", self.of(item, position), f"&{struct}::{field}" if field else "")
            for field, item in self._layouts.fields(type_)
        ]
        if type_.form is Form.TUPLE:
            self.tuple_lengths.add(len(fields))
        template = "Union" if type_.form is Form.UNION else (type_.name or "tuple").title()
        return runtime(f"{template}As", cpp_type, *fields) if cpp_type else runtime(template, *fields)

    def _named(self, declared: NamedType, position: Position, cpp_type: str) -> str:
        if isinstance(declared, Record) and declared.builtin:
            if declared.builtin in _WITHOUT_CPP_TYPE:
                return runtime(_WITHOUT_CPP_TYPE[declared.builtin])
            return runtime(_TEMPLATES.get(declared.builtin, "Scalar"), cpp_type or declared.cpp)
        if declared.name not in self.declared:
            self.declared[declared.name] = made = _declare(declared)
            if isinstance(declared, Alias) and declared.target.array:
                made.base = self.of(declared.target, position, _cpp_name(declared))
            elif isinstance(declared, Alias):
                whole = declared.cpp if declared.target.optional_of else _cpp_name(declared)
                struct = self._layouts.of(Type(declared.name), position).spelling
                made.target = self.of(declared.target, position, whole, struct)
            elif isinstance(declared, Record) and (stand_in := self._layouts.stand_in(declared)):
                made.target = self.of(stand_in, position)
        converter = f"declared::{identifier(declared.name)}"
        return (
            runtime("Pointer", converter, cpp_type)
            if isinstance(declared, Class) and cpp_type.endswith("*")
            else converter
        )


def _cpp_name(declared: NamedType, part: str = "") -> str:
    return qualified(f"cwrapxx_{part}{identifier(declared.name)}", declared.source.namespace)


def _declare(declared: NamedType) -> Declared:
    name, cpp = identifier(declared.name), _cpp_name(declared)
    own = [(f"using cwrapxx_{name} = {declared.cpp};", declared.cpp)]
    if isinstance(declared, Enum):
        base = runtime("Flags" if declared.flags else "Enum", cpp, *(f"{cpp}::{each.cpp}" for each in declared.values))
    elif isinstance(declared, Class) and declared.destructor:
        pointee = f"std::remove_pointer_t<{cpp}>"
        code = f"inline void cwrapxx_free_{name}({pointee}* object) {{ {declared.destructor}(object); }}"
        own.append((code, declared.destructor))
        base = runtime("Class", pointee, _cpp_name(declared, "free_"))
    elif isinstance(declared, Class):
        base = runtime("Class", cpp)
    elif isinstance(declared, Alias):
        base = runtime("Alias", name, cpp)
    else:
        for verb, code, result in (("unpack", declared.c_unpack, f" -> {cpp}"), ("wrap", declared.c_wrap, "")):
            body = f"return {expression(code) or 'std::forward<decltype(value)>(value)'};"
            own.append((f"constexpr auto cwrapxx_{verb}_{name} = [](auto&& value){result} {{ {body} }};", code))
        base = runtime("Record", name, cpp, _cpp_name(declared, "unpack_"), _cpp_name(declared, "wrap_"))
    if not declared.source.module:
        return Declared(declared, name, [code for code, _ in own], base)
    return Declared(
        declared, name, [attributed(code, position_of(typed, declared.position)) for code, typed in own], base
    )
