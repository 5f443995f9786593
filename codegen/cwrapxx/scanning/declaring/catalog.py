"""The library's types: which kind of declaration each becomes, and under what name."""

from __future__ import annotations

import keyword
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property

from cwrapxx.model.builtin_types import BUILTIN_TYPES
from cwrapxx.resolving.exceptions import BUILT_IN_EXCEPTIONS
from cwrapxx.resolving.type_parser import GENERICS
from cwrapxx.scanning.declaring import wording
from cwrapxx.scanning.declaring.tree import TypeName, Unsupported
from cwrapxx.scanning.facts import CppType, Enumeration, Function, Kind, Library, NamedType, Record
from cwrapxx.scanning.options import ScanOptions

_BUILT_IN = {*(record.name for record in BUILTIN_TYPES), *GENERICS, *BUILT_IN_EXCEPTIONS, "self"}
_MESSAGES = ("ToString", "to_string", "message")

Refusals = Mapping[str, list[str]]
"""The compiler's messages so far, by what they blame."""


class Catalog:
    def __init__(self, library: Library, options: ScanOptions, refusals: Refusals, namespace: str = "") -> None:
        """`namespace` is the one that the file is already written in."""
        self.library = library
        self.refusals = refusals
        self.namespace = options.namespace or _main_namespace(library, namespace)
        self._pep8 = options.pep8
        self.types: dict[str, NamedType] = {}
        self._names: dict[str, str] = {}
        for each in (*library.records.values(), *library.enums.values()):
            # A class that the compiler refuses once gets a second chance, without copies.
            chances = 2 if isinstance(each, Record) else 1
            is_refused = len(refusals.get(each.qualified, ())) >= chances
            is_empty = isinstance(each, Enumeration) and not each.values
            if not is_refused and not is_empty and self._is_visible(each):
                self._names[each.qualified] = self._new_name(each)
                self.types[each.qualified] = each

    def _is_visible(self, declared: NamedType) -> bool:
        if isinstance(declared, Record) and not declared.is_complete and declared.qualified not in self._mentioned:
            return False
        return not declared.outer or (declared.outer in self.types and not self._is_exception(declared.outer))

    def _new_name(self, declared: NamedType) -> str:
        is_nested = declared.outer and not self._is_exception(declared.qualified)
        prefix = f"{self._names[declared.outer]}." if is_nested else ""
        name = self._typedef_name(declared) or declared.name
        if prefix + name in self._names.values():
            name = re.sub(r"\W+", "_", self.cpp(declared.qualified))
        while name in _BUILT_IN or keyword.iskeyword(name) or prefix + name in self._names.values():
            name += "_"
        return prefix + name

    def _typedef_name(self, declared: NamedType) -> str:
        """In C, a struct or an enum is known by its typedef."""
        if "::" in declared.qualified or (isinstance(declared, Record) and not _is_plain(declared)):
            return ""
        names = [name for name, type_ in self.library.typedefs.items() if type_.spelling == declared.qualified]
        if not names and self.is_handle(declared.qualified):
            names = [name for name, type_ in self.library.typedefs.items() if type_.spelling == f"{declared.name}*"]
        return "" if declared.name in names else next((name for name in names if "::" not in name), "")

    def require_accepted(self, source: str, chances: int = 1) -> None:
        if len(messages := self.refusals.get(source, [])) >= chances:
            raise Unsupported(messages[-1])

    def name(self, qualified: str) -> TypeName:
        if qualified not in self.types or self._is_exception(qualified):
            raise Unsupported(f"{qualified} has no Python type")
        return TypeName(self._names[qualified])

    def exception_name(self, qualified: str) -> TypeName:
        return TypeName(self._names[qualified])

    def member_name(self, name: str) -> str:
        return wording.snake_case(name) if self._pep8 else name

    def constant_name(self, name: str) -> str:
        return wording.snake_case(re.sub(r"^k(?=[A-Z])", "", name)).upper() if self._pep8 else name

    def cpp(self, text: str) -> str:
        """As it is spelled inside the file's namespace."""
        return re.sub(rf"(?<![\w:]){re.escape(self.namespace)}::", "", text) if self.namespace else text

    def record(self, type_: CppType) -> Record | None:
        found = self.types.get(type_.spelling) if type_.kind is Kind.RECORD else None
        return found if isinstance(found, Record) and not self._is_exception(found.qualified) else None

    def records(self) -> Iterator[Record]:
        return (each for each in self.types.values() if isinstance(each, Record))

    def lineage(self, record: Record) -> list[Record]:
        """It and its declared ancestors, nearest first."""
        found = (self.types.get(name) for name in record.ancestors)
        return [record, *(each for each in found if isinstance(each, Record))]

    def are_related(self, first: Record, second: str) -> bool:
        other = self.library.records.get(second)
        return second in (first.qualified, *first.ancestors) or bool(other and first.qualified in other.ancestors)

    def _is_exception(self, qualified: str) -> bool:
        return qualified in self.library.records and is_exception(self.library.records[qualified])

    def is_handle(self, qualified: str) -> bool:
        record = self.library.records.get(qualified)
        return record is not None and (not record.is_complete or qualified in self.destructors)

    def functions(self) -> Iterator[Function]:
        yield from self.library.functions
        yield from (each for record in self.library.records.values() for each in record.functions if each.is_public)

    @cached_property
    def _mentioned(self) -> set[str]:
        types = [type_ for each in self.functions() for type_ in (each.result, *(p.type for p in each.parameters))]
        return {type_.core.spelling for type_ in types}

    @cached_property
    def destructors(self) -> dict[str, Function]:
        """For each struct that C functions both make and free."""
        made = {each.core.spelling for function in self.library.functions for each in pointers_given(function)}
        found: dict[str, Function] = {}
        for function in sorted(self.library.functions, key=lambda each: len(each.name)):
            if len(function.parameters) != 1 or not wording.frees(function) or function.signature in self.refusals:
                continue
            type_ = function.parameters[0].type
            record = self.library.records.get(type_.target.spelling) if type_.points_to(Kind.RECORD) else None
            if record and record.qualified in made and _is_plain(record):
                found.setdefault(record.qualified, function)
        return found

    @cached_property
    def has_byte_views(self) -> bool:
        """Such a library keeps binary data in its strings."""
        return any(is_byte_view(each.type.core) for function in self.functions() for each in function.parameters)

    @cached_property
    def statuses(self) -> dict[str, str]:
        """Classes that say whether a call failed, each with the method that gives its message."""
        found = {}
        for record in self.records():
            getters = {each.name for each in record.functions if each.is_const and not each.parameters}
            message = next((name for name in _MESSAGES if name in getters), "")
            if record.name.endswith("Status") and "ok" in getters and message:
                found[record.qualified] = message
        return found


def pointers_given(function: Function) -> list[CppType]:
    """The pointers to objects that it returns, or fills in."""
    filled = (each.type.target for each in function.parameters if each.type.points_to(Kind.POINTER))
    return [each for each in (function.result, *filled) if each.points_to(Kind.RECORD) and not each.const]


def is_exception(record: Record) -> bool:
    return "std::exception" in record.ancestors


def is_byte_view(type_: CppType) -> bool:
    return type_.kind is Kind.VIEW and not re.search("str|text|char", type_.spelling.rpartition("::")[2].lower())


def _is_plain(record: Record) -> bool:
    return not record.bases and not any(each.is_counted for each in record.functions)


def _main_namespace(library: Library, preferred: str) -> str:
    declared = (*library.records.values(), *library.enums.values(), *library.functions)
    names = Counter(found[1] for each in declared if (found := re.match(r"(\w+)::", each.qualified)))
    namespaces = [name for name in names if name not in library.records]
    if preferred in namespaces:
        return preferred
    return namespaces[0] if len(namespaces) == 1 else ""
