"""What objects of a class refer to: for Python's collector, and for copies."""

from __future__ import annotations

from cwrapxx.model import Builtin, Class, Extension, Form, Property, Type

_ONLY_REFER = (Form.CALLABLE, Form.SHARED)


def holds_references(name: str, extension: Extension, seen: frozenset[str] = frozenset()) -> bool:
    """Whether the collector has anything to see in an object of this class."""
    if name in seen:
        return False
    return any(each.holds or visited_fields(each, extension, seen | {name}) for each in extension.ancestry(name))


def visited_fields(declared: Class, extension: Extension, seen: frozenset[str] = frozenset()) -> list[str]:
    """The C++ members that may hold Python objects."""

    def may_hold(part: Type) -> bool:
        if part.form in _ONLY_REFER or extension.builtin_of(part) is Builtin.OBJECT:
            return True
        return bool(extension.class_of(part)) and holds_references(part.name, extension, seen)

    fields = (each for each in _own_fields(declared) if any(map(may_hold, extension.parts_of(each.getter.result.type))))
    return list(dict.fromkeys(each.getter.call.target for each in fields))


def linked_fields(declared: Class, extension: Extension) -> list[str]:
    """The attributes whose objects a C++ copy may share with its source, and that `deepcopy` therefore copies."""

    def is_link(type_: Type) -> bool:
        parts = extension.parts_of(type_)
        is_pointer = type_.optional_of and extension.class_of(type_.optional_of)
        return bool(is_pointer) or any(
            part.form is Form.SHARED or extension.builtin_of(part) is Builtin.OBJECT for part in parts
        )

    return [each.name for each in _own_fields(declared) if each.setter and is_link(each.getter.result.type)]


def seems_to_own_objects(declared: Class, extension: Extension) -> bool:
    """C++ says of such a class that it can be copied even where that won't compile, or would leave pointers behind."""
    for owner in extension.ancestry(declared.name):
        if owner.holds or owner.release_gil_in_destructor:
            return True
        lending = [each for method in owner.methods for each in method.overloads]
        lending += [each.getter for each in owner.properties if not each.is_field or _is_fixed_container(each)]
        for overload in lending:
            taken = (part for each in overload.parameters for part in extension.parts_of(each.type))
            given = (
                () if overload.result.same_as or overload.result.ownership in ("copy", "take") else overload.returned
            )
            others = (part for type_ in given for part in extension.parts_of(type_) if part.name != declared.name)
            if any(part.form is Form.UNIQUE for part in taken) or any(map(extension.class_of, others)):
                return True
    return False


def _own_fields(declared: Class) -> list[Property]:
    return [each for each in declared.properties if each.is_field and not each.is_static and not declared.destructor]


def _is_fixed_container(field: Property) -> bool:
    return not field.setter and field.getter.result.type.core.form is not Form.NAMED
