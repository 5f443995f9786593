"""Finds the library's own public declarations in a translation unit."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from clang.cindex import AccessSpecifier, Cursor, CursorKind, TranslationUnit, TypeKind

from cwrapxx.scanning.headers.functions import FUNCTIONS, is_callable, is_defined_for_one_unit
from cwrapxx.scanning.headers.macros import Macro, read_macro
from cwrapxx.scanning.headers.toolchain import system_include_dirs
from cwrapxx.scanning.headers.types import spelling_of

RECORDS = (CursorKind.CLASS_DECL, CursorKind.STRUCT_DECL, CursorKind.UNION_DECL)
_TYPEDEFS = (CursorKind.TYPEDEF_DECL, CursorKind.TYPE_ALIAS_DECL)
_PRIVATE_NAMESPACE = re.compile(r"(^|_)(details?|internals?|impl|priv|private)_*$|^_|^std$|^$", re.IGNORECASE)


def is_public(member: Cursor) -> bool:
    return member.access_specifier not in (AccessSpecifier.PRIVATE, AccessSpecifier.PROTECTED)


def is_unnamed(declaration: Cursor) -> bool:
    return "(" in spelling_of(declaration.type).partition("<")[0]


class Survey:
    """Each declaration comes with the prefix that qualifies its name."""

    def __init__(self, unit: TranslationUnit, headers: Sequence[Path], namespace: str) -> None:
        self.records: dict[str, Cursor] = {}
        self.instances: dict[str, tuple[Cursor, str]] = {}
        """Typedefs of the library's own class templates, by the type that they name."""
        self.templates: dict[str, Cursor] = {}
        self.enums: list[tuple[Cursor, str]] = []
        self.functions: dict[str, tuple[Cursor, str]] = {}
        self.variables: dict[str, tuple[Cursor, str]] = {}
        self.typedefs: list[tuple[Cursor, str]] = []
        self.macros: dict[str, Macro] = {}
        self.has_definitions = False
        self._wanted = f"{namespace}::" if namespace else ""
        self._files = _own_files(unit, headers)
        assert unit.cursor is not None
        self._visit(filter(self._is_own, unit.cursor.get_children()), "")

    def _is_own(self, cursor: Cursor) -> bool:
        file = cursor.location.file
        return cursor.kind == CursorKind.LINKAGE_SPEC or (file is not None and file.name in self._files)

    def _visit(self, cursors: Iterable[Cursor], scope: str) -> None:
        for cursor in cursors:
            self.has_definitions |= is_defined_for_one_unit(cursor)
            if cursor.kind == CursorKind.NAMESPACE and not _PRIVATE_NAMESPACE.search(cursor.spelling):
                is_inline = next(cursor.get_tokens()).spelling == "inline"
                self._visit(cursor.get_children(), scope if is_inline else f"{scope}{cursor.spelling}::")
            elif cursor.kind == CursorKind.LINKAGE_SPEC:
                self._visit(filter(self._is_own, cursor.get_children()), scope)
            elif scope.startswith(self._wanted) and is_public(cursor):
                self._add(cursor, scope)

    def _add(self, cursor: Cursor, scope: str) -> None:
        parent = cursor.semantic_parent
        is_member = parent is not None and parent.kind in (*RECORDS, CursorKind.CLASS_TEMPLATE)
        if cursor.kind == CursorKind.MACRO_DEFINITION:
            self.macros[cursor.spelling] = read_macro(cursor)
        elif cursor.kind in RECORDS:
            self._add_record(cursor, scope)
        elif cursor.kind == CursorKind.CLASS_TEMPLATE and cursor.is_definition():
            self.templates[scope + cursor.spelling] = cursor
        elif cursor.kind == CursorKind.ENUM_DECL and cursor.is_definition():
            self.enums.append((cursor, scope))
        elif cursor.kind in _TYPEDEFS:
            self._add_typedef(cursor, scope)
        elif cursor.kind in FUNCTIONS and not is_member and is_callable(cursor):
            self.functions.setdefault(cursor.get_usr(), (cursor, scope))
        elif cursor.kind == CursorKind.VAR_DECL and not is_member:
            self.variables.setdefault(cursor.get_usr(), (cursor, scope))

    def _add_record(self, cursor: Cursor, scope: str) -> None:
        name, definition = spelling_of(cursor.type), cursor.get_definition()
        if is_unnamed(cursor) or "<" in name or name in self.records or (definition and definition != cursor):
            return
        self.records[name] = cursor
        for member in cursor.get_children():
            if member.kind == CursorKind.FRIEND_DECL:
                friends = (each for each in member.get_children() if each.kind == CursorKind.FUNCTION_DECL)
                for friend in filter(is_callable, friends):
                    self.functions.setdefault(friend.get_usr(), (friend, scope))
            elif is_public(member) and member.kind in (*RECORDS, *_TYPEDEFS, CursorKind.ENUM_DECL):
                self._add(member, f"{name}::")

    def _add_typedef(self, cursor: Cursor, scope: str) -> None:
        type_ = cursor.underlying_typedef_type.get_canonical()
        name = spelling_of(type_)
        if type_.kind == TypeKind.RECORD and name.partition("<")[0] in self.templates and name.endswith(">"):
            self.instances.setdefault(name, (cursor, scope))
        else:
            self.typedefs.append((cursor, scope))


def _own_files(unit: TranslationUnit, headers: Sequence[Path]) -> set[str]:
    """The headers, and what they include from their own folders. A system folder holds many libraries."""
    folders = {header.parent for header in headers} - set(system_include_dirs())
    paths = {each.include.name: Path(each.include.name).resolve() for each in unit.get_includes()}
    return {name for name, path in paths.items() if path in headers or folders.intersection(path.parents)}
