"""Gathers files into modules, and modules into an extension."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from cwrapxx.faults import Faults, Text
from cwrapxx.model import Alias, Class, Constant, Enum, Extension, Module, Record, Source, Status
from cwrapxx.reading.entries import ClassEntry, ConstantEntry, FileEntry
from cwrapxx.resolving import names
from cwrapxx.resolving.classes import with_members
from cwrapxx.resolving.context import Context
from cwrapxx.resolving.exceptions import resolve_exception
from cwrapxx.resolving.functions import resolve_function
from cwrapxx.resolving.named_types import TypeEntries, resolve_named_types, type_entries
from cwrapxx.resolving.statuses import resolve_status

File = tuple[FileEntry, Source]


def resolve_extension(entries: Sequence[FileEntry], records: Sequence[Record], faults: Faults) -> Extension:
    # Sorted, so that the order on the command line doesn't matter.
    files = sorted(faults.every(_file, zip(entries)), key=lambda file: (file[1].module.split("."), file[1].stem))
    _check_layout(files, faults)
    declared = type_entries(files, records, faults)
    types, parser = resolve_named_types(declared, records, faults)
    exception_bases = {str(key): entry.base for file, _ in files for key, entry in file.exceptions.items()}
    statuses: dict[str, Status | None] = {}
    for key, status in (item for file, _ in files for item in file.statuses.items()):
        if key in statuses:
            faults.add(key.position, f"the status '{key}' is already declared")
        statuses[key] = faults.attempt(resolve_status, key, status, parser, exception_bases)

    by_module: dict[str, list[tuple[FileEntry, Context]]] = defaultdict(list)
    for entry, source in files:
        aliases = _keyword_aliases(source.module, files, faults)
        context = Context(
            source=source, types=types, parser=parser, keyword_aliases=aliases, statuses=statuses, faults=faults
        )
        by_module[source.module].append((entry, context))
    return Extension(
        modules=tuple(_module(name, parts, declared, exception_bases, faults) for name, parts in by_module.items()),
        records=tuple(each for each in types.values() if isinstance(each, Record | Alias)),
    )


def _file(entry: FileEntry) -> File:
    return entry, Source(
        stem=re.sub(r"[^A-Za-z0-9_]", "_", Path(entry.position.file).stem),
        module=names.module_name(entry.need("module")),
        namespace=names.namespace(entry.namespace),
        includes=names.headers(entry.includes),
        on_import=entry.on_import or "",
        record=entry.record or "",
        one_unit=entry.one_unit,
        languages=names.languages(entry.c),
        c_prefix=names.c_name(entry.c_prefix),
    )


def _check_layout(files: Sequence[File], faults: Faults) -> None:
    modules = {source.module for _, source in files}
    root = files[0][1].module
    stems: dict[str, str] = {}
    for entry, source in files:
        position = entry.given["module"]
        parent = source.module.rpartition(".")[0]
        if source.module != root and not source.module.startswith(f"{root}."):
            advice = "declare a module that holds both, or generate them separately"
            faults.add(position, f"'{source.module}' is not inside '{root}'; {advice}")
        elif source.module != root and parent not in modules:
            faults.add(position, f"no file declares '{parent}', which would hold '{source.module}'")
        if source.stem.lower() in stems:
            faults.add(position, f"this file's glue would have the same name as that of {stems[source.stem.lower()]}")
        stems[source.stem.lower()] = position.file


def _keyword_aliases(module: str, files: Sequence[File], faults: Faults) -> dict[str, tuple[str, ...]]:
    found: dict[str, tuple[str, ...]] = {}
    for entry, source in files:
        if f"{module}.".startswith(f"{source.module}."):
            for keyword, aliases in entry.keyword_aliases.items():
                name = faults.attempt(names.python_name, keyword) or ""
                spellings = (*found.get(name, ()), *faults.each(names.python_name, zip(aliases)))
                found[name] = tuple(dict.fromkeys(spellings))
    return found


def _module(
    name: str,
    parts: Sequence[tuple[FileEntry, Context]],
    declared: TypeEntries,
    exception_bases: Mapping[str, Sequence[str]],
    faults: Faults,
) -> Module:
    entries = [entry for entry, _ in parts]
    public_names = [entry.public_name for entry in entries if entry.public_name]
    for other in public_names:
        if other != public_names[0]:
            faults.add(other.position, f"'{name}' already has the public name '{public_names[0]}'")
    sources = tuple(context.source for _, context in parts)
    types = [each for each in parts[0][1].types.values() if isinstance(each, Class | Enum)]
    own_types = [each for each in types if each.source.module == name and not each.origin]
    contexts = {context.source: context for _, context in parts}

    def completed(owner: Class) -> Class:
        entry = declared[owner.name][1]
        assert isinstance(entry, ClassEntry)
        return with_members(owner, entry, contexts[owner.source])

    return Module(
        name=name,
        public_name=(faults.attempt(names.module_name, public_names[0]) if public_names else None) or name,
        position=entries[0].given["module"],
        sources=sources,
        doc="\n\n".join(names.prose(entry.doc) for entry in entries if entry.doc),
        examples=tuple(names.prose(example) for entry in entries for example in entry.examples),
        enums=tuple(each for each in own_types if isinstance(each, Enum)),
        exceptions=faults.each(
            resolve_exception,
            ((*item, context.source, exception_bases) for file, context in parts for item in file.exceptions.items()),
        ),
        classes=tuple(completed(each) for each in own_types if isinstance(each, Class)),
        imported=tuple(each for each in types if each.source.module == name and each.origin),
        functions=faults.each(
            resolve_function, ((*item, context) for file, context in parts for item in file.functions.items())
        ),
        constants=faults.each(
            _constant, ((*item, context) for file, context in parts for item in file.constants.items())
        ),
    )


def _constant(key: Text, entry: ConstantEntry, context: Context) -> Constant:
    return Constant(
        **names.common(key, entry, context.source),
        defined_if=names.condition(entry.defined_if),
        type=context.type(entry.need("type")),
        cpp=entry.cpp or key,
    )
