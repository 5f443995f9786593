"""The statements that turn what C++ gave into the Python result, tied to whatever it points into."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from cwrapxx.backends.cpp.arrays import Sizes
from cwrapxx.backends.cpp.text import attributed, literal
from cwrapxx.backends.glue.converters import Converters, Ownership, instantiate
from cwrapxx.backends.glue.invocations import python_object, storage
from cwrapxx.backends.glue.references import is_referred_to, may_keep_others
from cwrapxx.model import CallKind, Extension, Form, Overload, Record, Role, Type

_CHANGEABLE = (Form.LIST, Form.SET, Form.DICT, Form.ARRAY)


class Results:
    def __init__(self, overload: Overload, extension: Extension, converters: Converters, sizes: Sizes) -> None:
        self._overload = overload
        self._result = overload.result
        self._type = overload.return_type
        self._extension = extension
        self._converters = converters
        self._sizes = sizes

    def statements(self, values: list[str], at_call: Callable[[str], str]) -> Iterator[str]:
        """`at_call` marks the statement that holds the values as the user's."""
        result = self._result
        if result.same_as:
            yield f"return Py_NewRef({python_object(result.same_as, self._overload)});"
        elif not values:
            yield "Py_RETURN_NONE;"
        elif ties := list(self._ties_of_object()):
            yield at_call(f"cwrapxx::Ref py_wrapped({self._wrapped(values, self._owner())});")
            if result.ends_iteration:
                yield "if (!py_wrapped) return nullptr;"
            yield from ties
            yield "return py_wrapped.release();"
        else:
            owner = "py_owner.get()" if result.keep_alive else self._owner()
            yield at_call(f"return {self._wrapped(values, owner)};")

    def preparation(self) -> Iterator[str]:
        """Before the call, while the GIL is held: an array needs its owner as it is made."""
        if self._result.keep_alive and not self._extension.class_of(self._type.core):
            yield "const cwrapxx::Ref py_owner = cwrapxx::new_keeper();"
            yield from self._dependencies("py_owner")
            for each in self._overload.parameters:
                if each.name in self._result.keep_alive and self._extension.array_of(each.type.core):
                    converter = self._converters.of_parameter(each, self._overload)
                    reason = literal(f"'{each.name}' is copied into its cpp_type, so the result can't be a view of it")
                    yield attributed(f"static_assert(cwrapxx::Views<{converter}>, {reason});", each.position)

    def _ties_of_object(self) -> Iterator[str]:
        """Undeclared, a reference may point into any object that a function was given, and a value may be a copy."""
        overload, extension = self._overload, self._extension
        declared = extension.class_of(self._type.core)
        if not declared:
            return
        if self._result.keep_alive:
            yield from self._dependencies("py_wrapped")
            return
        given = {each.name: each.type.core.name for each in overload.parameters if is_referred_to(each.type, extension)}
        if overload.receiver:
            given["self"] = overload.receiver
        else:
            for name in list(given)[1:]:
                yield f"cwrapxx::depend_if_borrowed(py_wrapped.get(), {python_object(name, overload)});"
        for name, source in given.items():
            if declared.name in extension.lineage(source) and may_keep_others(source, extension):
                yield f"cwrapxx::inherit_if_new(py_wrapped.get(), {python_object(name, overload)});"

    def _dependencies(self, view: str) -> Iterator[str]:
        if "self" in self._result.keep_alive:
            yield f"cwrapxx::depend_on({view}.get(), py_self);"
        for each in self._overload.parameters:
            if each.name in self._result.keep_alive:
                given = python_object(each.name, self._overload)
                yield f"cwrapxx::depend_on_argument({view}.get(), {given}, {storage(each)});"

    def _wrapped(self, values: list[str], owner: str) -> str:
        result = self._result
        converter = self._converters.of(self._type, ownership=Ownership(result.ownership, self._array_ownership()))
        if result.is_duplicate and not result.ownership and self._extension.class_of(self._type):
            converter = instantiate("Duplicate", converter)
        if result.ends_iteration:
            converter = instantiate("Next", converter)
        if len(values) > 1:
            return f"{converter}::pack({', '.join([owner, *values])})"
        arguments = [values[0], owner]
        if (array := self._extension.array_of(self._type)) and not result.ends_iteration:
            if result.read_only:
                arguments[0] = f"std::as_const({values[0]})"
            if self._sizes.constrains(array):
                arguments.append(self._sizes.shape(array))
        wrapped = f"{converter}::wrap({', '.join(arguments)})"
        is_changeable = any(map(self._is_changeable, self._extension.parts_of(self._type)))
        return f"cwrapxx::frozen({wrapped})" if result.frozen and is_changeable else wrapped

    def _is_changeable(self, type_: Type) -> bool:
        record = self._extension.types.get(type_.name)
        return type_.form in _CHANGEABLE or (isinstance(record, Record) and not record.builtin)

    def _array_ownership(self) -> str:
        result = self._result
        if result.ownership:
            return result.ownership
        if result.keep_alive or (self._overload.call.kind is CallKind.FIELD and self._extension.array_of(self._type)):
            return "borrow"
        # A view could be of an argument, and nothing would keep that alive.
        inputs = self._overload.with_role(Role.INPUT)
        return "copy" if any(self._extension.has_array(each.type) for each in inputs) else ""

    def _owner(self) -> str:
        """What a borrowed result is taken to belong to."""
        if self._overload.receiver:
            return "py_self"
        for each in self._overload.parameters:
            if self._extension.class_of(each.type.core):
                given = python_object(each.name, self._overload)
                return f"cwrapxx::unless_none({given})" if each.type.optional_of else given
        return "nullptr"
