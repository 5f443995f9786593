"""A pointer and a size become one argument, so that Python can't give a size that is wrong."""

from __future__ import annotations

import re
from collections.abc import Sequence

from cwrapxx.scanning.declaring import sizes, wording
from cwrapxx.scanning.declaring.catalog import Catalog
from cwrapxx.scanning.declaring.tree import Map, TypeName, Unsupported
from cwrapxx.scanning.declaring.types import Types
from cwrapxx.scanning.facts import CppType, Function, Kind, Parameter


def is_memory(type_: CppType) -> bool:
    return type_.kind is Kind.POINTER and (type_.target.is_byte or type_.target.kind is Kind.VOID)


def size_as(type_: CppType, name: str) -> str:
    is_wide = type_.spelling == "unsigned long"
    return f"{name}.size()" if is_wide else f"cwrapxx::size_as<{type_.spelling}>({name})"


def data_as(pointer: CppType, name: str) -> str:
    return f"{name}.data()" if pointer.spelling == "void*" else f"static_cast<{pointer.spelling}>({name}.data())"


class Sequences:
    def __init__(self, function: Function, named: Sequence[Parameter], catalog: Catalog, types: Types) -> None:
        """`named` are the function's parameters, with the names that Python sees."""
        self.arguments: dict[str, Map] = {}
        """An empty one is passed together with the one before it."""
        self.statements: list[str] = []
        self.notes: list[str] = []
        self.includes: list[str] = []
        self._function = function
        self._parameters = named
        self._catalog = catalog
        self._types = types
        self._sizes = [place for place, each in enumerate(function.parameters) if sizes.is_size(each)]
        pointers = [place for place, each in enumerate(named) if self._may_be_sequence(each)]
        for place in pointers:
            self._pair_with_next(place)
        loose = [place for place in pointers if named[place].name not in self.arguments]
        memory = [place for place in loose if is_memory(named[place].type) and not named[place].type.is_c_string]
        is_pair = len(self._sizes) == len(memory) == 1 and named[memory[0]].type.target.is_byte
        if is_pair and not self._is_size_of_another(named[self._sizes[0]], named[memory[0]]):
            self._pair(memory[0], self._sizes[0])
        elif len(self._sizes) == 1 and self._sizes[0] + 1 in loose and self._is_counted(self._sizes[0] + 1):
            self._pair(self._sizes[0] + 1, self._sizes[0])
        has_list = any(each.get("type", "").startswith("list") for each in self.arguments.values())
        self.has_loose_size = has_list or any(sizes.is_count(named[place].name) for place in self._sizes)
        """Whether a pointer that has no size of its own may be an array all the same."""
        for place in pointers:
            if named[place].name not in self.arguments:
                self._check_unpaired(place)

    def _check_unpaired(self, place: int) -> None:
        pointer = self._parameters[place]
        later = [self._parameters[each] for each in self._sizes if each > place]
        if pointer.type.is_c_string and not (pointer.default and pointer.default.is_empty):
            for size in later:
                is_free = size.name not in self.arguments and not size.default
                if is_free and sizes.may_be_text_length(size.name) and not self._is_size_of_another(size, pointer):
                    self._limit(size, pointer)
        elif record := self._catalog.record(pointer.type.target):
            is_plural = sizes.is_array_name(pointer.name) and not record.name.endswith("s")
            if pointer.type.written.endswith("]") or (is_plural and (self._sizes or self.has_loose_size)):
                raise Unsupported(f"'{pointer.name}' may be an array of objects")
            if place + 1 in self._sizes and sizes.is_count(later[0].name):
                self.notes.append(f"{pointer.name} is taken to be one object")

    def _limit(self, size: Parameter, text: Parameter) -> None:
        """Python gives both, and C++ can't read past the text if the integer is its length after all."""
        is_beyond = f"std::cmp_greater({size.name}, std::string_view({text.name}).size())"
        message = f"{size.name} is more than the length of {text.name}"
        self.statements.append(f'if ({is_beyond}) throw std::invalid_argument("{message}")')
        self.includes.append("stdexcept")
        self.notes.append(f"remove the limit in 'before' if {size.name} is not a length of {text.name}")

    def _may_be_sequence(self, parameter: Parameter) -> bool:
        type_ = parameter.type
        if type_.kind is not Kind.POINTER or type_.target.kind is Kind.FUNCTION:
            return False
        is_container = type_.target.spelling.startswith("std::") and not type_.target.is_byte
        return not self._catalog.is_handle(type_.target.spelling) and (type_.target.const or not is_container)

    def _is_counted(self, place: int) -> bool:
        """For a size that comes first, as in `argc, argv`."""
        type_ = self._parameters[place].type
        is_input = type_.target.const or type_.target.is_c_string
        return is_input and not is_memory(type_) and sizes.is_count(self._parameters[place - 1].name)

    def _pair_with_next(self, place: int) -> None:
        parameters = self._parameters
        if place + 1 == len(parameters):
            return
        pointer, size = parameters[place : place + 2]
        if pointer.name in self.arguments:
            return
        if pointer.type.target.is_byte and size.type.spelling == pointer.type.spelling and wording.is_end(size.name):
            self._pair_with_end(pointer, size)
        elif is_memory(pointer.type) and size.type.points_to(Kind.INTEGER) and sizes.is_length(size.name):
            if not pointer.type.is_c_string and not size.type.target.const:
                self._pair_with_filled_size(pointer, size)
        elif place + 1 not in self._sizes:
            return
        elif pointer.type.is_c_string and size.default:
            if size.type.size == 8 and place + 2 == len(parameters):  # Its default stands for the whole text.
                self.arguments[size.name] = Map()
        elif pointer.type.is_c_string and not sizes.is_text_length(size.name, pointer.name):
            return
        elif place and self._shares_size(parameters[place - 1], pointer):
            if not (pointer.type.is_c_string and parameters[place - 1].type.is_c_string):
                raise Unsupported(f"'{size.name}' may be the size of several arrays")
        elif self._catalog.record(pointer.type.target) and not (place or pointer.type.target.const):
            return  # The object that a C function works on.
        elif not self._catalog.record(pointer.type.target) or sizes.is_count(size.name):
            self._pair(place, place + 1)

    def _shares_size(self, previous: Parameter, pointer: Parameter) -> bool:
        if previous.type.kind is not Kind.POINTER or previous.name in self.arguments:
            return False
        if previous.type.is_c_string:
            return pointer.type.is_c_string
        if is_memory(previous.type):
            is_context = wording.has_word(previous.name, "ctx|context|user|userdata|opaque|handle|self|cookie")
            return not is_context
        return previous.type.target.spelling == pointer.type.target.spelling

    def _require_plain_size(self, place: int, size_place: int) -> None:
        """Refuses a size that C++ may multiply by something."""
        pointer, size = self._parameters[place], self._parameters[size_place]
        if pointer.type.is_c_string or not pointer.type.points_to(Kind.INTEGER, Kind.REAL, Kind.VOID):
            return
        first, last = sorted((place, size_place))
        is_apart = any(each.type.kind is Kind.INTEGER for each in self._parameters[first + 1 : last])
        is_in_bytes = is_memory(pointer.type) and sizes.is_length(size.name)
        has_shape = sizes.holds_tuples(pointer.name) or any(map(sizes.is_shape, self._parameters))
        counts_others = sizes.is_count(size.name) and not sizes.measures(size.name, pointer.name)
        if (is_apart and not sizes.names_pointer(size.name, pointer.name)) or counts_others:
            raise Unsupported(f"'{size.name}' may not be the length of '{pointer.name}'")
        if has_shape and not is_in_bytes:
            raise Unsupported(f"the length of '{pointer.name}' may be a multiple of '{size.name}'")
        following = self._parameters[size_place + 1] if size_place + 1 in self._sizes else None
        if following and is_memory(pointer.type) and not self._is_like_fread(size_place):
            names = [size.name.lower(), following.name.lower()]
            is_product = any(map(sizes.is_count, names)) and any(each.endswith(("size", "sz")) for each in names)
            if is_product and not sizes.names_pointer(size.name, pointer.name):
                raise Unsupported(f"the length of '{pointer.name}' may be '{size.name}' times '{following.name}'")

    def _is_like_fread(self, size_place: int) -> bool:
        if size_place + 1 not in self._sizes or not is_memory(self._parameters[size_place - 1].type):
            return False
        return self._parameters[size_place].name == "size" and sizes.is_count(self._parameters[size_place + 1].name)

    def _is_size_of_another(self, size: Parameter, pointer: Parameter) -> bool:
        subject = wording.snake_case(size.name).rpartition("_")[0]
        named = [
            each for each in self._parameters if each is not size and subject in f"{each.name} {each.type.written}"
        ]
        return len(subject) > 2 and bool(named) and pointer not in named

    def _pair(self, place: int, size_place: int) -> None:
        pointer, size = self._parameters[place], self._parameters[size_place]
        self._require_plain_size(place, size_place)
        self._sizes.remove(size_place)
        if is_memory(pointer.type):
            entry = _buffer(pointer)
        elif pointer.type.target.const or pointer.type.target.is_c_string:
            entry = self._list(pointer, pointer.type.target).with_keys(pass_=f"{pointer.name}.data()")
        elif pointer.type.target.kind in (Kind.INTEGER, Kind.REAL):
            passed = f"{pointer.name}.data()"
            entry = self._list(pointer, pointer.type.target).with_keys(inout=True, pass_=passed)
        elif pointer.type.target.kind is Kind.VIEW:
            self._fill(pointer, size)
            return
        else:
            raise Unsupported(f"C++ changes the array '{pointer.name}'")
        self.arguments[pointer.name] = entry
        passed = size_as(size.type, pointer.name)
        if size_place != place + 1:
            self.arguments[size.name] = Map(value=passed)
            return
        self.arguments[size.name] = Map()
        if self._is_like_fread(size_place):
            following = self._parameters[size_place + 1]
            self._sizes.remove(size_place + 1)
            self.arguments[following.name] = Map()
            passed = f"1, {size_as(following.type, pointer.name)}"
        entry["pass"] += f", {passed}"

    def _pair_with_end(self, pointer: Parameter, end: Parameter) -> None:
        entry = _buffer(pointer)
        entry["pass"] += f", {entry['pass']} + {pointer.name}.size()"
        self.arguments |= {pointer.name: entry, end.name: Map()}

    def _pair_with_filled_size(self, pointer: Parameter, size: Parameter) -> None:
        self.arguments[pointer.name] = _buffer(pointer)
        self.arguments[size.name] = self._types.given(size.type.target).with_keys(result=True)
        self.statements.append(f"{size.name} = {size_as(size.type.target, pointer.name)}")
        self.notes.append(f"C++ is taken to read {size.name} as the length of {pointer.name}")

    def _fill(self, pointer: Parameter, size: Parameter) -> None:
        """Python says how many items it wants."""
        entry = self._list(pointer, pointer.type.target)
        self.arguments[pointer.name] = entry.with_keys(result=True, pass_=f"{pointer.name}.data()")
        self.arguments[size.name] = self._types.given(size.type)
        self.statements.append(f"{pointer.name}.resize({size.name})")

    def _list(self, pointer: Parameter, item: CppType) -> Map:
        if item.kind is Kind.BOOL:
            raise Unsupported(f"'{pointer.name}' is an array of bool")
        entry = self._types.given(item)
        cpp_type = entry.get("cpp_type") and f"std::vector<{entry['cpp_type']}>"
        return Map(type=TypeName(f"list[{entry['type']}]")).with_keys(cpp_type=cpp_type)


def pin(arguments: dict[str, Map], parameter: Parameter) -> None:
    """A list is copied for one call. Numbers that C++ keeps pointing to come from a buffer, which can be kept."""
    name, item = parameter.name, parameter.type.referent.items[0]
    if not item.const or item.kind not in (Kind.INTEGER, Kind.REAL):
        raise Unsupported(f"C++ may go on pointing to the list '{name}', which is copied for the call")
    span = f"{name}.span<const {item.spelling}>()"
    arguments[name] = Map(type="Buffer").with_keys(pass_=arguments[name].get("pass", name))
    for entry in arguments.values():
        for key in entry.keys() & {"pass", "value"}:
            entry[key] = re.sub(rf"(?<![\w.:]){name}\b(?=\.|\)|$)", span, entry[key])


def _buffer(pointer: Parameter) -> Map:
    entry = Map(type="Buffer" if pointer.type.target.const else "WritableBuffer")
    return entry.with_keys(pass_=data_as(pointer.type, pointer.name))
