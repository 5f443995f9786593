"""libclang's types as facts."""

from __future__ import annotations

import re

from clang.cindex import CursorKind, Type, TypeKind

from cwrapxx.scanning.facts import Contents, CppType, Kind


def _kinds(kind: Kind, names: str) -> dict[TypeKind, Kind]:
    return {TypeKind[name]: kind for name in names.split()}


_SIGNED = _kinds(Kind.INTEGER, "CHAR_S SCHAR SHORT INT LONG LONGLONG WCHAR")
_KINDS = {
    **_SIGNED,
    **_kinds(Kind.INTEGER, "CHAR_U UCHAR USHORT UINT ULONG ULONGLONG CHAR16 CHAR32"),
    **_kinds(Kind.REAL, "FLOAT DOUBLE LONGDOUBLE"),
    **_kinds(Kind.ARRAY, "CONSTANTARRAY INCOMPLETEARRAY"),
    TypeKind.VOID: Kind.VOID,
    TypeKind.NULLPTR: Kind.NULL,
    TypeKind.BOOL: Kind.BOOL,
    TypeKind.ENUM: Kind.ENUM,
    TypeKind.RECORD: Kind.RECORD,
    TypeKind.POINTER: Kind.POINTER,
    TypeKind.LVALUEREFERENCE: Kind.REFERENCE,
    TypeKind.RVALUEREFERENCE: Kind.RVALUE,
    TypeKind.FUNCTIONPROTO: Kind.FUNCTION,
}
_POINTING = (Kind.POINTER, Kind.REFERENCE, Kind.RVALUE)
_MOVING_CONTAINERS = ("std::vector", "std::deque", "std::optional", "std::variant")
_STANDARD_POINTERS = re.compile(r"std::(span|reference_wrapper|function)$|.*iterator")


def spelling_of(type_: Type) -> str:
    text = re.sub(r"\b(__cxx11|__1)::", "", type_.get_canonical().spelling)
    text = re.sub(r"std::basic_(string|string_view|ostream|istream)<char>", r"std::\1", text)
    text = re.sub(r" (?=[*&])", "", text)
    if type_.get_canonical().kind == TypeKind.POINTER:
        return re.sub(r"(?<=\*)(const| ?__restrict)+$", "", text)
    return text if text.endswith("&") or "(" in text.partition("<")[0] else text.removeprefix("const ")


class TypeReader:
    def __init__(self) -> None:
        self._known: dict[tuple[str, str], CppType] = {}

    def read(self, written: Type) -> CppType:
        key = written.spelling, written.get_canonical().spelling
        if key not in self._known:
            self._known[key] = self._read(written, written.get_canonical())
        return self._known[key]

    def _read(self, written: Type, type_: Type) -> CppType:
        kind, spelling = _KINDS.get(type_.kind, Kind.OTHER), spelling_of(type_)
        parts: list[Type] = []
        template = ""
        if kind in _POINTING:
            parts = [(written if written.kind == type_.kind else type_).get_pointee()]
        elif kind is Kind.ARRAY:
            parts = [type_.element_type]
        elif kind is Kind.FUNCTION and type_.is_function_variadic():
            kind = Kind.OTHER
        elif kind is Kind.FUNCTION:
            parts = [type_.get_result(), *type_.argument_types()]
        elif kind is Kind.RECORD and (spelling == "std::string_view" or _is_view(type_)):
            kind = Kind.VIEW
        elif kind is Kind.RECORD and spelling.endswith(">"):
            template, parts = spelling.partition("<")[0], _template_arguments(type_)
        size = type_.get_size() if kind in (Kind.INTEGER, Kind.REAL) else 0
        return CppType(
            kind=kind,
            spelling=spelling,
            const=type_.is_const_qualified(),
            written=written.spelling,
            template=template,
            items=tuple(map(self.read, parts)),
            size=max(type_.get_array_size(), 0) if kind is Kind.ARRAY else size,
            signed=type_.kind in _SIGNED,
        )

    def contents_of(self, type_: Type) -> Contents:
        contents = Contents()
        self._add_members(type_.get_canonical(), contents)
        return contents

    def _add_members(self, record: Type, contents: Contents) -> None:
        for member in (*record.get_bases(), *record.get_fields()):
            self._add(member.type.get_canonical(), contents)

    def _add(self, type_: Type, contents: Contents) -> None:
        known = self.read(type_)
        if known.kind is Kind.VIEW or known.is_c_string:
            contents.pointees.add("const char")
        elif known.kind in _POINTING:
            contents.pointees.add("const char" if known.target.is_c_string else known.core.spelling)
        elif known.kind is Kind.ARRAY:
            self._add(type_.element_type.get_canonical(), contents)
        elif known.kind is Kind.RECORD and known.spelling not in contents.values:
            contents.values.add(known.spelling)
            if not known.spelling.startswith(("std::", "__gnu_cxx::")):
                self._add_members(type_, contents)
            elif known.template:
                self._add_standard(type_, known, contents)

    def _add_standard(self, type_: Type, known: CppType, contents: Contents) -> None:
        """The standard library's own pointers are to what it owns, so only the template's arguments count."""
        if _STANDARD_POINTERS.match(known.template):
            contents.pointees.update(each.core.spelling for each in known.items)
            return
        for argument, item in zip(_template_arguments(type_), known.items, strict=True):
            if item.template in ("std::allocator", "std::default_delete"):
                continue
            if known.template in _MOVING_CONTAINERS and item.kind is Kind.RECORD:
                contents.movable.add(item.spelling)
            if item.template == "std::unique_ptr":
                contents.has_unique_items = True
            if item.kind is Kind.RECORD and argument.get_declaration().get_definition() is None:
                contents.pointees.add(item.spelling)  # A hidden implementation may point to anything.
            else:
                self._add(argument.get_canonical(), contents)


def _template_arguments(type_: Type) -> list[Type]:
    arguments = map(type_.get_template_argument_type, range(type_.get_num_template_arguments()))
    return [each for each in arguments if each.kind != TypeKind.INVALID]


def _is_view(type_: Type) -> bool:
    fields = [spelling_of(each.type) for each in type_.get_fields()]
    if len(fields) != 2 or "const char*" not in fields:
        return False
    methods = list(type_.get_methods())
    constructors = (each for each in methods if each.kind == CursorKind.CONSTRUCTOR)
    signatures = ([spelling_of(each) for each in one.type.argument_types()] for one in constructors)
    return {"data", "size"} <= {each.spelling for each in methods} and ["const char*", "unsigned long"] in signatures
