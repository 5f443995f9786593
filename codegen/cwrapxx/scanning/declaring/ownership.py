"""Who frees what, and what points into what. Where the headers don't say, a leak is chosen over a crash."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from cwrapxx.scanning.declaring import promises, wording
from cwrapxx.scanning.declaring.catalog import Catalog, pointers_given
from cwrapxx.scanning.facts import CppType, Function, Kind, Record

_TEXT = "const char"
NUMBERS = (Kind.INTEGER, Kind.REAL, Kind.BOOL, Kind.ENUM)


class Ownership:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def points_elsewhere(self, record: Record) -> bool:
        """An interface hides its members, so it may."""
        return bool(record.contents.pointees) or record.is_abstract or not record.is_complete

    def is_handed_over(self, function: Function, record: Record) -> bool:
        """Whether the caller frees the object that a function gives a pointer to."""
        if self._catalog.is_handle(record.qualified):
            is_new = wording.creates(function) and not promises.library_frees(function)
            return (is_new or promises.caller_frees(function)) and record.qualified in self._catalog.destructors
        return record.is_destructible and promises.caller_deletes(function)

    def is_adopted(self, function: Function, owner: Record | None, place: int) -> bool:
        """Whether the callee frees the object that a parameter points to."""
        parameter = function.parameters[place]
        type_ = parameter.type
        record = self._catalog.record(type_.target) if type_.kind is Kind.POINTER else None
        if record is None or type_.target.const:
            return False
        if self._catalog.is_handle(record.qualified):
            return record.qualified in self._catalog.destructors and self._takes_handle(function, place)
        if not record.is_destructible:
            return False
        if promises.callee_frees(function, parameter):
            return True
        if place + 1 == len(function.parameters) and wording.destroys(function, parameter):
            return True
        if owner is None or not owner.destructor_may_delete or record.is_abstract:
            return False
        has_place = any(self._catalog.are_related(record, each) for each in owner.contents.pointees)
        return has_place and wording.attaches(function)

    @staticmethod
    def _takes_handle(function: Function, place: int) -> bool:
        types = [each.type.spelling for each in function.parameters]
        if wording.frees(function):
            # As in `free(allocator, object)` or `close(object, flags)`, but not in `delete(table, index)`.
            later = function.parameters[place + 1 :]
            is_about_an_item = bool(later) and (
                "delete" in function.name.lower() or any(map(wording.names_item, later))
            )
            return not is_about_an_item and all(
                each.type.kind in (Kind.INTEGER, Kind.BOOL, Kind.ENUM) for each in later
            )
        # The node of a tree that is put into another is freed with that one.
        is_last_of_several = types[place] in types[:place] and types[place] not in types[place + 1 :]
        return is_last_of_several and wording.attaches(function)

    def is_stored(self, function: Function, keeper: Record, type_: CppType) -> bool:
        """Whether `keeper` may go on pointing to an argument, or into it, after the call."""
        pointees = keeper.contents.pointees
        if type_.is_c_string or type_.referent.kind is Kind.VIEW:
            return _TEXT in pointees or (self.points_elsewhere(keeper) and wording.keeps_text(function))
        if type_.kind is Kind.REFERENCE and type_.target.spelling in pointees:
            return type_.target.kind not in NUMBERS
        if type_.referent.template == "std::span":
            is_pointed_to = type_.referent.items[0].core.spelling in pointees
            if is_pointed_to or (wording.sets_up(function) and self.points_elsewhere(keeper)):
                return True
        if type_.kind is Kind.POINTER and type_.target.kind in (Kind.VOID, Kind.INTEGER, Kind.REAL):
            is_viewed = is_view(keeper) and type_.target.spelling in pointees and not type_.target.is_byte
            return is_viewed or (wording.sets_up(function) and self.points_elsewhere(keeper))
        if type_.core.template:
            items = [each for each in type_.core.items if each.template != "std::allocator"]
            return any(each.kind is not Kind.FUNCTION and self.is_stored(function, keeper, each) for each in items)
        record = self._catalog.record(type_.core)
        if record is None or not self.points_elsewhere(keeper):
            return False
        if type_.kind is Kind.POINTER or (type_.kind is Kind.REFERENCE and function.is_constructor):
            return True
        is_copied_in = function.is_constructor or record.qualified in keeper.contents.values
        if is_copied_in and record.contents.pointees:
            return True
        is_pointed_to = any(self._catalog.are_related(record, each) for each in pointees)
        return type_.kind is Kind.REFERENCE and (is_pointed_to or (record.is_abstract and not type_.target.const))

    def would_dangle(self, keeper: Record, type_: CppType) -> bool:
        """Whether `keeper` may point to a value that is converted for the call, and ends with it."""
        value, pointees = type_.core, keeper.contents.pointees
        if type_.kind not in (Kind.REFERENCE, Kind.POINTER):
            return False
        if value.kind in NUMBERS and not type_.is_c_string:
            # A container's `push_back(const int&)` copies.
            return value.spelling in pointees and (is_view(keeper) or not type_.target.const)
        if value.kind is Kind.VIEW or not value.spelling.startswith("std::"):
            return False
        viewed = {_TEXT} if value.spelling == "std::string" else {each.spelling for each in value.items[:1]}
        return value.spelling in pointees or (is_view(keeper) and bool(viewed & pointees))

    def lends(self, record: Record) -> bool:
        return bool(self._lent.get(record.qualified))

    def invalidates(self, function: Function, owner: Record) -> bool:
        """Whether a call that may change `owner` may free or move what that has lent."""
        lent = self._lent.get(owner.qualified)
        if not lent:
            return False
        if owner.is_abstract and not owner.contents.pointees:
            # An interface's `Delete(key)` is about its data, and not about the objects that it gave.
            given = [each.type for each in function.parameters]
            names_object = any(each.kind is Kind.POINTER and each.core.spelling in lent for each in given)
            return wording.removes(function) and (names_object or not given)
        result = function.result.core.spelling
        is_accessor = result in lent and not wording.grows(function)
        if self._catalog.are_related(owner, result):  # It returns `*this`, unless this is a tree that gives a child.
            is_fluent = function.name.startswith(("with", "operator")) and not function.name.endswith(("[]", "()"))
            is_accessor = is_accessor and result in owner.contents.movable and not is_fluent
        return wording.removes(function) or (bool(lent & owner.contents.movable) and not is_accessor)

    @cached_property
    def _lent(self) -> dict[str, set[str]]:
        """The classes of the objects that each class may lend."""
        lent: dict[str, set[str]] = {}
        for record in self._catalog.records():
            members = (each for owner in self._catalog.lineage(record) for each in owner.functions)
            given = [type_ for each in members for type_ in (each.result, *pointers_given(each))]
            for function in self._catalog.library.functions:
                if function.parameters and function.parameters[0].type.core.spelling == record.qualified:
                    given += pointers_given(function)
            given += [record.item] if record.item else []
            lent[record.qualified] = {name for each in given for name in self._borrowed_in(each)}
        return lent

    def _borrowed_in(self, type_: CppType) -> Iterator[str]:
        if record := self._catalog.record(type_.core):
            if type_.kind is not Kind.RECORD or is_view(record):
                yield record.qualified
        else:
            yield from (name for each in type_.core.items for name in self._borrowed_in(each))

    def is_unique(self, record: Record) -> bool:
        return record.qualified in self._unique

    @cached_property
    def _unique(self) -> set[str]:
        """Python can give up only an object that it doesn't share. A whole family of classes must agree on that."""
        catalog = self._catalog
        taken, shared = set(), set()
        owned = [(record, each) for record in catalog.records() for each in record.functions if each.is_public]
        for owner, function in [*owned, *((None, each) for each in catalog.library.functions)]:
            shared |= set(_shared_in(function.result))
            for place, parameter in enumerate(function.parameters):
                type_ = parameter.type.core
                shared |= set(_shared_in(type_))
                if type_.template == "std::unique_ptr":
                    taken.add(type_.items[0].spelling)
                elif self.is_adopted(function, owner, place):
                    taken.add(type_.spelling)
        return self._with_relatives(taken) - self._with_relatives(shared)

    def _with_relatives(self, names: set[str]) -> set[str]:
        lineages = [{each.qualified for each in self._catalog.lineage(one)} for one in self._catalog.records()]
        while (grown := names.union(*(each for each in lineages if each & names))) != names:
            names = grown
        return names


def is_view(record: Record) -> bool:
    """It points to something, and frees nothing."""
    return bool(record.contents.pointees) and record.has_trivial_destructor


def _shared_in(type_: CppType) -> Iterator[str]:
    if type_.template == "std::shared_ptr":
        yield type_.items[0].spelling
    yield from (name for each in type_.items for name in _shared_in(each))
