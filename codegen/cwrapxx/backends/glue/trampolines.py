"""Virtual methods: pointers to their C++ members, and the C++ subclass that calls Python's overrides."""

from __future__ import annotations

from collections.abc import Iterator

from cwrapxx.backends.cpp.text import attributed, literal
from cwrapxx.backends.glue.converters import Converters, instantiate
from cwrapxx.model import Argument, Builtin, Class, Effect, Extension, Form, Function, Overload, Role, Virtual


def member_pointer(method: Function, index: int) -> str:
    return f"py_member_{method.name}_{index}"


class Trampolines:
    def __init__(self, declared: Class, extension: Extension, converters: Converters) -> None:
        self._declared = declared
        self._extension = extension
        self._converters = converters
        self._class = converters.declared(declared.name)
        self._methods = extension.virtual_methods(declared.name)
        self.has_trampoline = bool(self._methods and declared.method("__init__"))

    def definitions(self) -> Iterator[str]:
        for method in self._methods:
            if self.has_trampoline or method in self._declared.methods:
                yield from (self._pointer(method, *each) for each in enumerate(method.overloads))
        if self.has_trampoline:
            yield self._trampoline()

    def _pointer(self, method: Function, index: int, overload: Overload) -> str:
        finder = f"py_Member_{method.name}_{index}"
        prefers_const = "true" if overload.effect is Effect.CONST else "false"
        found = instantiate("find_member", finder, prefers_const, *map(self._parameter_types, overload.arguments))
        lines = [
            f"CWRAPXX_MEMBER({finder}, {self._class}, {overload.call.target})",
            f"constexpr auto {member_pointer(method, index)} = {found}();",
        ]
        return "\n".join(attributed(line, overload.position) for line in lines)

    def _parameter_types(self, argument: Argument) -> str:
        """What it may be in C++, for a member that is overloaded."""
        type_ = argument.type
        value = f"cwrapxx::ValueOf<{self._converters.of(type_, argument.cpp_type)}>"
        if argument.role is Role.RESULT or argument.inout:
            return instantiate("FilledParameter", value)
        if argument.cpp_type:
            return instantiate("ValueParameter", value)
        if self._extension.class_of(type_.core):
            inner = type_.optional_of or type_
            kinds = {
                Form.SHARED: "Shared",
                Form.UNIQUE: "Unique",
                Form.NAMED: "Object" if inner is type_ else "Pointer",
            }
            return instantiate(f"{kinds[inner.form]}Parameter", f"{self._converters.declared(type_.core.name)}::Type")
        if self._extension.builtin_of(type_) in (Builtin.TEXT, Builtin.BYTES):
            return "cwrapxx::TextParameter"
        return instantiate("ValueParameter", value)

    def _trampoline(self) -> str:
        """A subclass of the C++ class, made of one layer for each overload of each virtual method."""
        layers = []
        base = f"{self._class}::Type"
        for method in self._methods:
            for index, overload in enumerate(method.overloads):
                layer = f"py_Overrides_{method.name}_{index}"
                layers.append(attributed(self._layer(layer, method, overload), overload.position))
                member = f"std::remove_const_t<decltype({member_pointer(method, index)})>"
                base = f"{layer}<{self._class}, {base}, {member}>"
        return "\n".join([*layers, attributed(f"using py_Trampoline = {base};", self._declared.position)])

    def _layer(self, name: str, method: Function, overload: Overload) -> str:
        # A pure method has a body after all where a class below the one that declares it owns the member.
        unimplemented = f"(std::is_base_of_v<Owner, {self._converters.declared(overload.receiver)}::Type>)"
        is_pure = unimplemented if method.virtual is Virtual.PURE else "false"
        is_quiet = "true" if method.noexcept else "false"
        converters = [self._converters.of(overload.result.type), *map(self._converter, overload.arguments)]
        arguments = [name, overload.call.target, literal(method.name), is_pure, is_quiet, *converters]
        return f"CWRAPXX_OVERRIDE({', '.join(arguments)})"

    def _converter(self, argument: Argument) -> str:
        converter = self._converters.of(argument.type)
        if argument.role is Role.RESULT or argument.inout:
            return instantiate("Filled", converter, "true" if argument.inout else "false")
        return converter
