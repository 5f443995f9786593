"""Names, as Python and C++ allow them."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterable
from typing import TypedDict

from cwrapxx import limits
from cwrapxx.faults import Position, Text, fault
from cwrapxx.model import Effect, Language, Source
from cwrapxx.reading.entries import DocumentedEntry

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")

# Keywords, common macros, and what the glue calls the object.
_CPP_RESERVED_TEXT = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class compl
    concept const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype default delete
    do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable
    namespace new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast
    requires return short signed sizeof static static_assert static_cast struct switch template this thread_local throw
    true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq
    EOF NULL errno linux unix stdin stdout stderr self shared_self
"""
_CPP_RESERVED = frozenset(_CPP_RESERVED_TEXT.split())


def python_name(name: Text, *also_reserved: str) -> str:
    _check_identifier(name, name.position)
    return f"{name}_" if keyword.iskeyword(name) or name in ("__debug__", *also_reserved) else str(name)


def cpp_name(name: str) -> str:
    return f"{name}_" if name in _CPP_RESERVED or name.startswith("py_") else name


def module_name(name: Text) -> str:
    if len(name) > limits.NAME_LENGTH:
        raise fault(name.position, f"a name has at most {limits.NAME_LENGTH} characters")
    if "" in name.split("."):
        raise fault(name.position, f"{name!r} is not a valid name; a dot must stand between two names")
    return ".".join(python_name(Text(part, name.position)) for part in name.split("."))


def c_name(name: Text | None) -> str:
    if name:
        _check_identifier(name, name.position)
    return name or ""


def namespace(name: Text | None) -> str:
    if not name:
        return ""
    for part in name.removeprefix("::").split("::"):
        _check_identifier(part, name.position)
    return name.removeprefix("::")


def headers(includes: Iterable[Text]) -> tuple[str, ...]:
    bare = {include.strip('<>"'): include.position for include in includes}
    for header, position in bare.items():
        if not header or not header.isprintable() or set(header) & set('<>"'):
            raise fault(position, f"{header!r} is not the name of a header")
    return tuple(bare)


def cpp_member(name: Text) -> Text:
    """Catches a value that was given where a C++ name is meant."""
    if name.lower() in ("true", "false") or not _IDENTIFIER.match(name.removeprefix("::")):
        raise fault(name.position, f"a C++ name is expected here, not '{name}'")
    return name


def condition(text: Text | None) -> str:
    return " ".join((text or "").split())


def prose(text: Text | None) -> str:
    return (text or "").strip("\n").rstrip()


def languages(in_c: str) -> Language:
    return {"true": Language.BOTH, "false": Language.PYTHON, "only": Language.C}[in_c]


def effect(const: bool | None) -> Effect:
    return {None: Effect.INFERRED, True: Effect.CONST, False: Effect.WRITES}[const]


class Common(TypedDict):
    name: str
    position: Position
    source: Source
    doc: str
    examples: tuple[str, ...]
    aliases: tuple[str, ...]
    includes: tuple[str, ...]
    languages: Language


def common(name: Text, entry: DocumentedEntry, source: Source) -> Common:
    """The fields that every declaration has, from whichever of their keys this kind of entry takes."""
    return Common(
        name=python_name(name),
        position=name.position,
        source=source,
        doc=prose(entry.doc),
        examples=tuple(map(prose, getattr(entry, "examples", ()))),
        aliases=tuple(map(python_name, getattr(entry, "aliases", ()))),
        includes=headers(getattr(entry, "includes", ())),
        languages=languages(getattr(entry, "c", "true")),
    )


def _check_identifier(name: str, position: Position) -> None:
    if len(name) > limits.NAME_LENGTH:
        raise fault(position, f"a name has at most {limits.NAME_LENGTH} characters")
    if not _IDENTIFIER.fullmatch(name):
        advice = "put a space after the colon" if ":" in name else "use ASCII letters, digits and underscores"
        if "::" in name:
            advice = f"write '{name.rpartition('::')[2]}: {{cpp: {name}}}'"
        raise fault(position, f"{name!r} is not a valid name; {advice}")
