"""What each type is in C."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from cwrapxx import limits
from cwrapxx.backends.c.names import Names, comment, flat, unused
from cwrapxx.faults import DeclarationError, Position, fault
from cwrapxx.model import NONE, Alias, Array, Builtin, Class, Enum, Extension, Form, Order, Record, Type

_SCALARS = (Builtin.BOOL, Builtin.INTEGER, Builtin.ADDRESS, Builtin.REAL)
_MOST_FLAGS = 31


def inexpressible(position: Position, what: str, advice: str = "") -> DeclarationError:
    return fault(position, f"C can't express {what}; {advice}leave this out with 'c: false'")


@dataclass(frozen=True)
class Layout:
    name: str
    """Its part in longer names."""
    spelling: str
    free: str = ""
    """The function that frees one, where it owns memory."""
    nullable: bool = False
    """A pointer whose NULL has no meaning yet."""


@dataclass(kw_only=True)
class Definition:
    """A type that the header declares."""

    layout: Layout
    doc: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)
    """The C type of each."""
    constants: list[tuple[str, int, list[str]]] = field(default_factory=list)
    freeing: list[str] = field(default_factory=list)
    """The body of its free function, whose parameter is `value`."""


class Layouts:
    def __init__(self, extension: Extension, names: Names) -> None:
        self._extension = extension
        self._names = names
        self._known: dict[Type, Layout] = {}
        self._unfinished: set[Type] = set()
        self._lists: list[tuple[Definition, Type, Position]] = []
        self.enums: list[Definition] = []
        self.handles: list[Definition] = []
        self.structs: dict[str, Definition] = {}
        """Each comes after those that it holds by value."""
        self.text: Definition | None = None

    def of(self, type_: Type, position: Position) -> Layout:
        layout = self._layout(type_, position)
        # A list only points to its items, so they are laid out afterwards. That is what lets an alias hold itself.
        while self._lists:
            self._finish_list(*self._lists.pop())
        return layout

    def entry(self, mapping: Type) -> Type:
        """An item of a dict. The name sets it apart from a tuple."""
        return Type("entry", Form.TUPLE, mapping.items)

    def stand_in(self, record: Record) -> Type | None:
        classes = (each for module in self._extension.modules for each in module.classes)
        return record.c_type or next((Type(each.name) for each in classes if each.cpp == record.cpp), None)

    def fields(self, type_: Type) -> Iterator[tuple[str, Type]]:
        """The items of a tuple or a union, each with its field. None has no field."""
        taken: list[str] = []
        for place, item in enumerate(type_.items):
            name = f"as_{self.name(item)}" if type_.form is Form.UNION else f"item{place}"
            taken.append(unused(("key", "value")[place] if type_.name == "entry" else name, taken))
            yield "" if item == NONE else taken[-1], item

    def name(self, type_: Type) -> str:
        declared = self._extension.types.get(type_.name) if type_.form is Form.NAMED else None
        if (
            isinstance(declared, Record)
            and (stand_in := self.stand_in(declared))
            and self._extension.class_of(stand_in)
        ):
            return flat(stand_in.name)
        if type_.form is Form.NAMED:
            return flat(type_.name)
        if array := type_.array:
            kind = "fortran_array" if array.order is Order.F else "array"
            return f"writable_{kind}_{array.dtype}" if array.writable else f"{kind}_{array.dtype}"
        if type_.form in (Form.SHARED, Form.UNIQUE):
            return self.name(type_.items[0])
        if inner := type_.optional_of:
            return f"optional_{self.name(inner)}"
        items = [self.name(item) for item in type_.items]
        if type_.form is Form.UNION:
            return "_or_".join(items)
        return "_".join([type_.name or ("list" if type_.form is Form.OPEN_TUPLE else type_.form.value), *items])

    def _layout(self, type_: Type, position: Position) -> Layout:
        if type_ in self._unfinished:
            raise inexpressible(position, f"'{self.name(type_)}', which holds itself outside a list or a dict")
        if type_ not in self._known:
            self._unfinished.add(type_)
            try:
                self._known[type_] = self._new(type_, self.name(type_), position)
            finally:
                self._unfinished.remove(type_)
        return self._known[type_]

    def _new(self, type_: Type, name: str, position: Position, doc: str = "") -> Layout:
        if type_.form is Form.NAMED:
            return self._named(type_.name, position)
        if type_.array:
            return self._array(type_.array, self.name(type_), position)
        if type_.form in (Form.CALLABLE, Form.ITERATOR):
            raise inexpressible(position, f"the type {type_.form.value}")
        if type_.form in (Form.SHARED, Form.UNIQUE):
            return self._layout(type_.items[0], position)
        if inner := type_.optional_of:
            layout = self._layout(inner, position)
            if layout.nullable:
                return replace(layout, nullable=False)
            return self._struct(name, [("has_value", Type("bool")), ("value", inner)], position, doc)
        if type_.form is Form.UNION:
            return self._union(type_, name, position, doc)
        if type_.form is Form.TUPLE:
            return self._struct(name, list(self.fields(type_)), position, doc)
        item = self.entry(type_) if type_.form is Form.DICT else type_.items[0]
        made = self._define(name, f"a list of {self.name(item)}", position, doc, owns=True)
        self._lists.append((self.structs.setdefault(name, made), item, position))
        return made.layout

    def _named(self, name: str, position: Position) -> Layout:
        declared = self._extension.types.get(name)
        if declared is None:
            raise inexpressible(position, f"'{name}', which has 'c: false'")
        if isinstance(declared, Class):
            return self._handle(declared)
        if isinstance(declared, Enum):
            return self._enum(declared)
        if isinstance(declared, Alias):
            return self._new(declared.target, name, position, declared.doc)
        if declared.builtin in _SCALARS:
            return Layout(name, declared.cpp.removeprefix("std::"), nullable=declared.builtin is Builtin.ADDRESS)
        if declared.builtin in (Builtin.TEXT, Builtin.PATH):
            self.text = self._define("str", "strings", position, spelling="const char*", owns=True)
            self.text.freeing = ["cwrapxx::c::deallocate(value);"]
            return self.text.layout
        if declared.builtin in (Builtin.BYTES, Builtin.BUFFER) and not declared.strided:
            return self._bytes(position, writable=declared.writable)
        if stand_in := self.stand_in(declared):
            return self._layout(stand_in, position)
        if declared.builtin:
            raise inexpressible(position, f"the type {name}")
        raise inexpressible(position, f"'{name}'", f"give it a 'c_type', declare a class for {declared.cpp}, or ")

    def _define(
        self, name: str, meaning: str, position: Position, doc: str = "", *, spelling: str = "", owns: bool = False
    ) -> Definition:
        full = self._names.claim(f"{self._names.prefix}_{name}", meaning, position)
        free = self._names.claim(f"{full}_free", f"the function that frees {meaning}", position) if owns else ""
        return Definition(layout=Layout(name, spelling or full, free, spelling.endswith("*")), doc=comment(doc))

    def _handle(self, declared: Class) -> Layout:
        name, spelling = flat(declared.name), f"{self._names.prefix}_{flat(declared.name)}*"
        made = self._define(
            name, f"the class {declared.name}", declared.position, declared.doc, spelling=spelling, owns=True
        )
        made.freeing = ["delete value;"]
        self.handles.append(made)
        return made.layout

    def _enum(self, declared: Enum) -> Layout:
        if declared.origin:
            raise inexpressible(declared.position, "an enum of another extension")
        if declared.flags and len(declared.values) > _MOST_FLAGS:
            raise inexpressible(declared.position, f"more than {_MOST_FLAGS} flags")
        made = self._define(flat(declared.name), f"the enum {declared.name}", declared.position, declared.doc)
        for place, value in enumerate(declared.values):
            name = self._names.claim(f"{made.layout.spelling}_{value.name}", "an enum's value", value.position)
            made.constants.append((name, 1 << place if declared.flags else place, comment(value.doc)))
        self.enums.append(made)
        return made.layout

    def _bytes(self, position: Position, *, writable: bool) -> Layout:
        name = "writable_bytes" if writable else "bytes"
        made = self.structs.setdefault(name, self._define(name, name.replace("_", " "), position, owns=not writable))
        made.fields = {"data": "uint8_t*" if writable else "const uint8_t*", "length": "size_t"}
        made.freeing = ["cwrapxx::c::deallocate(value.data);"]
        return made.layout

    def _array(self, array: Array, name: str, position: Position) -> Layout:
        if "complex" in array.dtype:
            raise inexpressible(position, "an array of complex numbers")
        doc = f"Contiguous, in {'Fortran' if array.order is Order.F else 'C'} order. The first `ndim` sizes count."
        made = self.structs.setdefault(name, self._define(name, name.replace("_", " "), position, doc, owns=True))
        element = array.element.removeprefix("std::")
        pointer = f"{element}*" if array.writable else f"const {element}*"
        made.fields = {"data": pointer, "ndim": "size_t", f"shape[{limits.ARRAY_RANK}]": "size_t"}
        made.freeing = ["cwrapxx::c::deallocate(value.data);"]
        return made.layout

    def _struct(self, name: str, members: Sequence[tuple[str, Type]], position: Position, doc: str) -> Layout:
        layouts = {field: self._layout(type_, position) for field, type_ in members if field}
        if not layouts:
            raise inexpressible(position, "a tuple that holds nothing")
        freeing = [f"{layout.free}(value.{field});" for field, layout in layouts.items() if layout.free]
        fields = {field: layout.spelling for field, layout in layouts.items()}
        made = self._define(name, f"a struct of {', '.join(fields.values())}", position, doc, owns=bool(freeing))
        return self.structs.setdefault(name, replace(made, fields=fields, freeing=freeing)).layout

    def _union(self, union: Type, name: str, position: Position, doc: str) -> Layout:
        members = list(self.fields(union))
        layout = self._struct(name, [("kind", Type("int32")), *members], position, doc)
        kinds = (f"{layout.spelling}_is_{field.removeprefix('as_') or 'None'}" for field, _ in members)
        claimed = (self._names.claim(kind, f"a kind of {name}", position) for kind in kinds)
        self.structs[name].constants = [(kind, place, []) for place, kind in enumerate(claimed)]
        return layout

    def _finish_list(self, made: Definition, item_type: Type, position: Position) -> None:
        try:
            item = self._layout(item_type, position)
        except DeclarationError:
            # Forgotten, so that each other use of the list is reported too.
            self._known = {key: layout for key, layout in self._known.items() if not key.items}
            raise
        pointer = f"{item.spelling} const*" if item.spelling.endswith("*") else f"const {item.spelling}*"
        made.fields = {"items": pointer, "length": "size_t"}
        if item.free:
            made.freeing.append(f"for (size_t i = 0; i < value.length; ++i) {item.free}(value.items[i]);")
        made.freeing.append("cwrapxx::c::deallocate(value.items);")
