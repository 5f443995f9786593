"""Statuses: results that say whether a call failed."""

from __future__ import annotations

from collections.abc import Collection

from cwrapxx.faults import Text, fault, suggest
from cwrapxx.model import NONE, Status
from cwrapxx.reading.entries import StatusEntry
from cwrapxx.resolving.exceptions import BUILT_IN_EXCEPTIONS
from cwrapxx.resolving.type_parser import TypeParser


def resolve_status(key: Text, entry: StatusEntry, parser: TypeParser, exceptions: Collection[str]) -> Status:
    if parser.knows(key):
        raise fault(key.position, f"'{key}' is already the name of a type")
    known = sorted({*BUILT_IN_EXCEPTIONS, *exceptions})
    for name in (*entry.cases, *filter(None, [entry.raises])):
        if name not in known:
            raise fault(name.position, f"'{name}' is not a built-in or declared exception{suggest(name, known)}")
    return Status(
        position=key.position,
        ok=entry.need("ok"),
        message=entry.need("message"),
        raises=(*entry.cases.items(), (entry.raises or "RuntimeError", "")),
        type=parser.parse(entry.type) if entry.type else NONE,
    )
