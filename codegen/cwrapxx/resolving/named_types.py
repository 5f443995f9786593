"""Everything that a type can name: records, aliases, enums and classes (as yet without their members)."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from cwrapxx.faults import DeclarationError, Faults, Text, fault, suggest
from cwrapxx.model import Alias, Class, Direction, Enum, EnumValue, Form, NamedType, Record, Source, Type
from cwrapxx.reading.entries import ClassEntry, EnumEntry, EnumValueEntry, FileEntry, TypeEntry
from cwrapxx.resolving import names
from cwrapxx.resolving.python_syntax import parse_expression, parse_statement
from cwrapxx.resolving.type_parser import GENERICS, TypeParser, check_size

_RECORD_KEYS = ("python", "python_result", "imports", "check", "unpack", "wrap", "allocate", "fits", "on_import")
TypeEntries = dict[str, tuple[Text, TypeEntry | EnumEntry | ClassEntry, Source]]
_IMPORT_KEYS = ("from_", "cpp", "includes", "holder", "flags", "c")


def resolve_named_types(
    entries: TypeEntries, given: Iterable[Record], faults: Faults
) -> tuple[dict[str, NamedType], TypeParser]:
    types: dict[str, NamedType] = {record.name: record for record in given if record.name not in entries}
    inlined = {
        name: entry.alias
        for name, (_, entry, _) in entries.items()
        if isinstance(entry, TypeEntry) and entry.alias and not entry.cpp
    }
    parser = TypeParser({*types, *entries} - inlined.keys(), inlined)
    python_types = {name for name, (_, entry, _) in entries.items() if not isinstance(entry, TypeEntry)}

    for name, (key, entry, source) in entries.items():
        resolved: NamedType | None
        outer = types.get(name.rpartition(".")[0])
        if isinstance(entry, ClassEntry):
            resolved = _placed(faults.attempt(_class, key, entry, source), outer)
        elif isinstance(entry, EnumEntry):
            resolved = _placed(faults.attempt(_enum, key, entry, source, faults), outer)
        elif entry.alias:
            resolved = faults.attempt(_alias, key, entry, source, parser)
        else:
            resolved = faults.attempt(_record, key, entry, source, python_types, parser)
        if name not in inlined:
            # A stand-in spares the users of a faulty type from faults of their own.
            types[name] = resolved or Record(name=name, cpp="", python="object")
    _mark_recursion(types, faults)
    _check_bases(types, faults)
    return types, parser


def type_entries(files: Sequence[tuple[FileEntry, Source]], given: Iterable[Record], faults: Faults) -> TypeEntries:
    """By full name. A class comes before those that are nested in it."""
    taken = {record.name for record in given if not record.gives_way} | {*GENERICS, "self"}
    entries: TypeEntries = {}

    def add(key: Text, entry: TypeEntry | EnumEntry | ClassEntry, source: Source, prefix: str) -> None:
        if (short_name := faults.attempt(names.python_name, key)) is None:
            return
        name = prefix + short_name
        if short_name in taken:
            faults.add(key.position, f"'{name}' is a built-in type; choose another name, and keep C++'s with 'cpp'")
        elif name in entries:
            faults.add(key.position, f"the type '{name}' is already declared at {entries[name][0].position}")
        else:
            entries[name] = key, entry, source
            if isinstance(entry, ClassEntry):
                inner: list[tuple[Text, EnumEntry | ClassEntry]] = [*entry.enums.items(), *entry.classes.items()]
                for nested in inner:
                    faults.attempt(nested[1].forbid, "is not for a nested type", "from_", "aliases")
                    add(*nested, source, f"{name}.")

    for file, source in files:
        declared: list[tuple[Text, TypeEntry | EnumEntry | ClassEntry]]
        declared = [*file.types.items(), *file.enums.items(), *file.classes.items()]
        for item in declared:
            add(*item, source, "")
    return entries


def _placed(inner: Class | Enum | None, outer: NamedType | None) -> Class | Enum | None:
    """A nested type has the scope, the headers and the conditions of its class."""
    if inner is None or outer is None:
        return inner
    conditions = [each for each in (outer.defined_if, inner.defined_if) if each]
    return replace(
        inner,
        name=f"{outer.name}.{inner.name}",
        cpp=inner.cpp if "::" in inner.cpp.partition("<")[0] else f"{outer.cpp}::{inner.cpp}",
        includes=inner.includes or outer.includes,
        defined_if=" && ".join(f"({each})" for each in conditions),
        languages=inner.languages & outer.languages,
    )


def _origin(entry: ClassEntry | EnumEntry) -> str:
    if not entry.from_:
        return ""
    entry.forbid("is for the extension that binds this type", *(key for key in entry.given if key not in _IMPORT_KEYS))
    return names.module_name(entry.from_)


def _class(key: Text, entry: ClassEntry, source: Source) -> Class:
    if entry.destructor:
        reason = "is not for a handle, which has a 'destructor'"
        entry.forbid(reason, "holder", "bases", "copy", "container", "abstract")
    return Class(
        **names.common(key, entry, source),
        defined_if=names.condition(entry.defined_if),
        cpp=entry.cpp or key,
        bases=entry.bases,
        final=entry.final,
        unique=entry.holder == "unique" or bool(entry.destructor),
        destructor=entry.destructor or "",
        release_gil_in_destructor=entry.release_gil_in_destructor,
        abstract=entry.abstract,
        copyable=True if entry.container and entry.copy is None else entry.copy,
        holds=entry.holds or "",
        origin=_origin(entry),
    )


def _enum(key: Text, entry: EnumEntry, source: Source, faults: Faults) -> Enum:
    if not entry.values and not entry.from_:
        entry.need("values")
    return Enum(
        **names.common(key, entry, source),
        cpp=entry.cpp or key,
        values=faults.every(_enum_value, entry.values.items()),
        flags=entry.flags,
        integer=entry.integer,
        origin=_origin(entry),
    )


def _enum_value(key: Text, entry: EnumValueEntry) -> EnumValue:
    name = names.python_name(key, "name", "value", "mro")
    if name.startswith("_"):
        raise fault(key.position, "Python's enums reserve names that start with '_'; rename it and give 'cpp'")
    cpp = names.cpp_member(entry.cpp) if entry.cpp else key
    return EnumValue(name=name, cpp=cpp, position=key.position, doc=names.prose(entry.doc))


def _alias(key: Text, entry: TypeEntry, source: Source, parser: TypeParser) -> Alias:
    entry.forbid("is for a record, not for an alias", *_RECORD_KEYS, "c_type", "c_unpack", "c_wrap")
    target = parser.parse(entry.need("alias"))
    if entry.cpp and target.form is Form.NAMED:
        entry.forbid("is for an alias of a container or a union; use 'cpp_type' on the argument", "cpp")
    return Alias(**names.common(key, entry, source), target=target, cpp=entry.cpp or "")


def _record(key: Text, entry: TypeEntry, source: Source, declared: set[str], parser: TypeParser) -> Record:
    if not entry.c_type:
        entry.forbid("needs 'c_type'", "c_unpack", "c_wrap")
    imports = [_import(text) for text in entry.imports]
    bound = {(alias.asname or alias.name).partition(".")[0] for statement in imports for alias in statement.names}
    known = {*bound, *declared, *vars(builtins)}
    return Record(
        **names.common(key, entry, source),
        cpp=entry.need("cpp"),
        python=_annotation(entry.need("python"), known),
        python_result=_annotation(entry.python_result, known) if entry.python_result else "",
        imports=tuple(map(ast.unparse, imports)),
        converter_includes=names.headers(entry.converter_includes),
        check=entry.check or "",
        unpack=entry.unpack or "",
        wrap=entry.wrap or "",
        allocate=entry.allocate or "",
        fits=entry.fits or "",
        on_import=entry.on_import or "",
        c_type=parser.parse(entry.c_type) if entry.c_type else None,
        c_unpack=entry.c_unpack or "",
        c_wrap=entry.c_wrap or "",
    )


def _import(text: Text) -> ast.Import | ast.ImportFrom:
    match statement := parse_statement(text):
        case ast.Import() | ast.ImportFrom(level=0) if statement.names[0].name != "*":
            return statement
    example = "such as 'import torch' or 'from typing import Any'; inside [...], quote one that has a comma"
    raise fault(text.position, f"{text!r} is not an absolute import, {example}")


def _annotation(text: Text, known: set[str]) -> str:
    if (expression := parse_expression(text)) is None:
        raise fault(text.position, f"{text[:80]!r} is not a Python annotation")
    for node in ast.walk(expression):
        if isinstance(node, ast.Name) and node.id not in known:
            raise fault(text.position, f"the stub would not know '{node.id}'; add it to 'imports'")
    return ast.unparse(expression)


def _mark_recursion(types: dict[str, NamedType], faults: Faults) -> None:
    aliases = {name: each for name, each in types.items() if isinstance(each, Alias)}

    def anywhere(type_: Type) -> list[str]:
        return [part.name for part, _ in type_.walk(Direction.IN)]

    def outside_containers(type_: Type) -> list[str]:
        members = type_.items if type_.form is Form.UNION else ()
        return [type_.name, *(name for member in members for name in outside_containers(member))]

    mentions = {name: anywhere(alias.target) for name, alias in aliases.items()}
    bare_mentions = {name: outside_containers(alias.target) for name, alias in aliases.items()}
    recursive = {name for name in aliases if reaches_itself(name, mentions)}
    expansions = {name: alias.target for name, alias in aliases.items() if name not in recursive}

    def checked(alias: Alias) -> Alias:
        if reaches_itself(alias.name, bare_mentions):
            raise fault(alias.position, f"the alias '{alias.name}' may hold itself only inside a container")
        check_size(alias.target, Text("", alias.position), expansions)
        return replace(alias, recursive=alias.name in recursive)

    for name, alias in aliases.items():
        types[name] = faults.attempt(checked, alias) or Record(name=name, cpp="", python="object")


def reaches_itself(start: str, edges: Mapping[str, Sequence[str]]) -> bool:
    seen: set[str] = set()
    waiting = list(edges[start])
    while waiting and start not in seen:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            waiting += edges.get(name, ())
    return start in seen


def _check_bases(types: dict[str, NamedType], faults: Faults) -> None:
    classes = {name: each for name, each in types.items() if isinstance(each, Class)}
    edges = {name: each.bases for name, each in classes.items()}

    def checked(derived: Class) -> Class:
        for name in derived.bases:
            if (base := classes.get(name)) is None:
                if isinstance(stand_in := types.get(name), Record) and not stand_in.cpp:
                    raise DeclarationError
                raise fault(derived.position, f"the base '{name}' is not a declared class{suggest(name, classes)}")
            if base.final or base.destructor:
                raise fault(derived.position, f"the base '{name}' is {'final' if base.final else 'a handle'}")
            if base.unique != derived.unique:
                raise fault(derived.position, f"'{derived.name}' and its base '{name}' must have the same 'holder'")
        if reaches_itself(derived.name, edges) or len(set(derived.bases)) < len(derived.bases):
            raise fault(derived.position, f"'{derived.name}' derives from itself, or twice from one class")
        return derived

    for name, declared in classes.items():
        types[name] = faults.attempt(checked, declared) or replace(declared, bases=())
