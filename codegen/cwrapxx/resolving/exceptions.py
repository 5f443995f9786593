"""Exceptions."""

from __future__ import annotations

import builtins
from collections.abc import Mapping, Sequence

from cwrapxx.faults import Text, fault, suggest
from cwrapxx.model import ExceptionClass, Source
from cwrapxx.reading.entries import ExceptionEntry
from cwrapxx.resolving import names
from cwrapxx.resolving.named_types import reaches_itself

# Those that can be made from a message alone, in every version of Python that the glue supports.
BUILT_IN_EXCEPTIONS = [
    name
    for name, value in vars(builtins).items()
    if isinstance(value, type)
    and issubclass(value, BaseException)
    and not name.endswith(("Group", "codeError", "TranslateError", "FinalizationError"))
    and not name.startswith("_")
] + ["UnicodeError"]


def resolve_exception(
    key: Text, entry: ExceptionEntry, source: Source, bases_by_name: Mapping[str, Sequence[str]]
) -> ExceptionClass:
    if key in BUILT_IN_EXCEPTIONS:
        entry.forbid(f"is not for the built-in {key}", "base", "doc")
        if not entry.cpp:
            entry.need("cpp")
    known = {*BUILT_IN_EXCEPTIONS, *bases_by_name}
    for base in entry.base:
        if "." in base:
            raise fault(base.position, f"'{base}' is from another module; a base must be built in or declared here")
        if base not in known:
            raise fault(
                base.position, f"'{base}' is not a built-in or declared exception{suggest(base, sorted(known))}"
            )
    if reaches_itself(key, bases_by_name):
        raise fault(key.position, f"'{key}' derives from itself")
    return ExceptionClass(
        **names.common(key, entry, source),
        cpp=entry.cpp if "cpp" in entry.given else (key,),
        bases=() if key in BUILT_IN_EXCEPTIONS else tuple(map(str, entry.base)) or ("Exception",),
        message=entry.message or "error.what()",
    )
