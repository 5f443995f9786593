"""The sizes that arrays share, and the arrays that a call allocates."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from cwrapxx.backends.cpp import text
from cwrapxx.model import Argument, Array, Extension, Overload, Role


def spec(array: Array) -> str:
    """The template arguments that describe it, after its C++ type."""
    rank = "cwrapxx::kAny" if array.shape is None else str(len(array.shape))
    sizes = [str(size) if isinstance(size, int) else "cwrapxx::kAny" for size in array.shape or ()]
    return f"cwrapxx::ArraySpec<{', '.join([_element(array), _order(array), rank, *sizes])}>"


def default_type(array: Array) -> str:
    return f"cwrapxx::Array<{_element(array)}, {_order(array)}>"


def _element(array: Array) -> str:
    return array.element if array.writable else f"const {array.element}"


def _order(array: Array) -> str:
    return f"cwrapxx::Order::k{array.order.value.title()}"


def storage(output: Argument) -> str:
    return f"py_array_{output.variable}"


def returned_variable(filled: Argument, extension: Extension) -> str:
    """An array that the call has allocated is returned, and not the view that C++ was given."""
    return storage(filled) if filled.is_allocated and extension.array_of(filled.type) else filled.variable


class Sizes:
    def __init__(self, overload: Overload, extension: Extension, value_of: Callable[[Argument], str]) -> None:
        """`value_of` gives the expression of an argument's C++ value."""
        self._overload = overload
        self._extension = extension
        self._value_of = value_of
        self._known = extension.size_names(overload)

    def statements(self, mentioned: set[str]) -> Iterator[str]:
        """Each size gets its value from the first thing that has one, and the others must agree."""
        overload = self._overload
        given = overload.with_role(Role.INPUT, Role.OUTPUT)
        for name in self._known:
            size = f"py_size_{name}"
            yield f"cwrapxx::Size {size}({text.literal(name)});"
            for code in (code for each, code in overload.where if each == name):
                position = text.position_of(code, overload.position)
                yield text.attributed(f"{size}.set({text.expression(code)});", position)
            yield from (f"{size}.set({self._value_of(each)});" for each in given if each.name == name)
            for each in given:
                label = text.literal(f"{'the output' if each.role is Role.OUTPUT else 'argument'} '{each.name}'")
                shape = self._declared_shape(each)
                for axis in (axis for axis, each_size in enumerate(shape) if each_size == name):
                    yield f"{size}.match({self._value_of(each)}, {axis}, {len(shape)}, {label});"
            if name in mentioned and all(each.variable != name for each in overload.arguments):
                yield f"[[maybe_unused]] const std::size_t {name} = {size}.value();"

    def shape(self, array: Array) -> str:
        return f"cwrapxx::Shape{{{', '.join(map(self._size, array.shape or ()))}}}"

    def constrains(self, array: Array) -> bool:
        return any(size in self._known for size in array.shape or ())

    def allocate(self, output: Argument, array: Array, value_type: str) -> Iterator[str]:
        shape = f"cwrapxx::shape_of({text.expression(output.like)})" if output.like else self.shape(array)
        made = f"cwrapxx::allocate_for<{value_type}, {spec(array)}>({shape})"
        yield text.attributed(f"auto {storage(output)} = {made};", output.position)
        yield text.attributed(
            f"auto {output.variable} = cwrapxx::view_as<{value_type}>({storage(output)});", output.position
        )

    def _size(self, size: int | str | None) -> str:
        if isinstance(size, int):
            return str(size)
        return f"py_size_{size}.extent()" if size in self._known else "cwrapxx::kAny"

    def _declared_shape(self, argument: Argument) -> tuple[int | str | None, ...]:
        array = self._extension.array_of(argument.type.core)
        return (array.shape or ()) if array else ()


def same_shape(output: Argument) -> str:
    return f"cwrapxx::shape_of({output.variable}) == cwrapxx::shape_of({text.expression(output.like)})"
