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


def resolve_named_types(
    files: Sequence[tuple[FileEntry, Source]], given: Iterable[Record], faults: Faults
) -> tuple[dict[str, NamedType], TypeParser]:
    types: dict[str, NamedType] = {record.name: record for record in given}
    entries = _unique_entries(files, types, faults)
    inlined = {
        name: entry.alias
        for name, (_, entry, _) in entries.items()
        if isinstance(entry, TypeEntry) and entry.alias and not entry.cpp
    }
    parser = TypeParser({*types, *entries} - inlined.keys(), inlined)
    python_types = {name for name, (_, entry, _) in entries.items() if not isinstance(entry, TypeEntry)}

    for name, (key, entry, source) in entries.items():
        resolved: NamedType | None
        if isinstance(entry, ClassEntry):
            resolved = faults.attempt(_class, key, entry, source)
        elif isinstance(entry, EnumEntry):
            resolved = faults.attempt(_enum, key, entry, source, faults)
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


def _unique_entries(
    files: Sequence[tuple[FileEntry, Source]], taken: Mapping[str, NamedType], faults: Faults
) -> dict[str, tuple[Text, TypeEntry | EnumEntry | ClassEntry, Source]]:
    entries: dict[str, tuple[Text, TypeEntry | EnumEntry | ClassEntry, Source]] = {}
    for file, source in files:
        declared: list[tuple[Text, TypeEntry | EnumEntry | ClassEntry]]
        declared = [*file.types.items(), *file.enums.items(), *file.classes.items()]
        for key, entry in declared:
            if (name := faults.attempt(names.python_name, key)) is None:
                continue
            if name in taken or name in GENERICS or name == "self":
                faults.add(key.position, f"'{name}' is a built-in type; choose another name, and keep C++'s with 'cpp'")
            elif name in entries:
                faults.add(key.position, f"the type '{name}' is already declared at {entries[name][0].position}")
            else:
                entries[name] = key, entry, source
    return entries


def _class(key: Text, entry: ClassEntry, source: Source) -> Class:
    if entry.destructor:
        entry.forbid("is not for a handle, which has a 'destructor'", "holder", "bases")
    return Class(
        **names.common(key, entry, source),
        defined_if=names.condition(entry.defined_if),
        cpp=entry.cpp or key,
        bases=entry.bases,
        final=entry.final,
        unique=entry.holder == "unique" or bool(entry.destructor),
        destructor=entry.destructor or "",
        release_gil_in_destructor=entry.release_gil_in_destructor,
    )


def _enum(key: Text, entry: EnumEntry, source: Source, faults: Faults) -> Enum:
    if not entry.values:
        entry.need("values")
    values = faults.every(_enum_value, entry.values.items())
    return Enum(**names.common(key, entry, source), cpp=entry.cpp or key, values=values, flags=entry.flags)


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
