"""What objects of a class refer to: for Python's collector, for copies, and for callbacks."""

from __future__ import annotations

from collections.abc import Iterator

from cwrapxx.backends.cpp.calls import member_name
from cwrapxx.model import Builtin, CallKind, Class, Extension, Form, FunctionKind, Overload, Property, Type

_ONLY_REFER = (Form.CALLABLE, Form.SHARED)
_GIVE_NEW_OBJECTS = ("__neg__", "__pos__", "__invert__", "__abs__", "__copy__", "__deepcopy__")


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


def is_referred_to(type_: Type, extension: Extension) -> bool:
    """Whether an argument of this type is an object that Python keeps and C++ uses in place."""
    return bool(extension.class_of(type_.core)) and (type_.optional_of or type_).form is not Form.UNIQUE


def is_lent_objects(type_: Type, extension: Extension) -> bool:
    """Whether it is a callback or a visitor to which C++ passes objects."""
    if type_.core.form is Form.CALLABLE:
        return any(map(extension.has_class, type_.core.items[:-1]))
    overloads = (each for method in extension.virtual_methods(type_.core.name) for each in method.overloads)
    return any(extension.has_class(each.type) for overload in overloads for each in overload.parameters)


def may_keep_others(name: str, extension: Extension) -> bool:
    """Whether an object of this class may point into Python objects, which it then keeps alive."""

    def may_point(part: Type) -> bool:
        is_text = extension.builtin_of(part) in (Builtin.TEXT, Builtin.BYTES)
        return is_text or part.form is Form.ARRAY or bool(extension.class_of(part))

    for owner in extension.ancestry(name):
        settable = (each.getter.result.type for each in owner.properties if each.setter)
        if any(may_point(part) for type_ in settable for part in extension.parts_of(type_)):
            return True
        if any(each.keep_alive or each.stores for each in owner.overloads()):
            return True
    return False


def copy_condition(declared: Class, converter: str, extension: Extension) -> str:
    """C++ for whether to believe a class that says it can be copied.

    One that lends objects says so too, although its copy may not compile, or may point into the original.
    """
    questions = []
    for owner in extension.ancestry(declared.name):
        if owner.holds or owner.release_gil_in_destructor:
            return "false"
        for overload in _possible_lenders(owner):
            if any(part.form is Form.UNIQUE for each in overload.parameters for part in extension.parts_of(each.type)):
                return "false"
            result = overload.result
            if result.same_as or result.ownership in ("copy", "take") or not extension.has_class(overload.return_type):
                continue
            given = overload.return_type
            item = given.items[0] if given.form is Form.LIST else given
            if overload.call.kind is not CallKind.METHOD or not extension.class_of(item.core):
                return "false"
            questions.append(f"CWRAPXX_GIVES_VALUE({converter}::Type, {member_name(overload.call)})")
    return " && ".join(dict.fromkeys(questions)) or "true"


def _possible_lenders(owner: Class) -> Iterator[Overload]:
    for method in owner.methods:
        is_arithmetic = method.kind is FunctionKind.OPERATOR or method.name in _GIVE_NEW_OBJECTS
        if method.kind is not FunctionKind.STATIC and not is_arithmetic:
            yield from method.overloads
    yield from (each.getter for each in owner.properties if not each.is_field or _is_fixed_container(each))


def _own_fields(declared: Class) -> list[Property]:
    return [each for each in declared.properties if each.is_field and not each.is_static and not declared.destructor]


def _is_fixed_container(field: Property) -> bool:
    return not field.setter and field.getter.result.type.core.form is not Form.NAMED
