"""Gathers the C++ functions of one scope under their Python names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from cwrapxx.scanning.declaring import wording
from cwrapxx.scanning.declaring.arguments import is_input
from cwrapxx.scanning.declaring.tree import Map, Plan, one_or_list
from cwrapxx.scanning.facts import Function

_OF_THE_FUNCTION = ("static", "virtual")
_ORDER = (
    "doc", "cpp", "static", "virtual", "includes", "args", "before", "expr", "after", "returns", "const", "keep_alive",
    "invalidates", "overloads",
)  # fmt: skip


@dataclass
class _Overload:
    signature: Map
    functions: list[Function] = field(default_factory=list)
    """The first is called. Python could not tell the others from it."""


class Functions:
    def __init__(self) -> None:
        self._by_name: dict[str, list[_Overload]] = {}

    def add(self, name: str, function: Function, signatures: list[Map]) -> None:
        self._by_name.setdefault(name, []).extend(_Overload(each, [function]) for each in signatures)

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def write(self, plan: Plan, path: tuple[str, ...]) -> None:
        """An `__init__` goes beside `path`, and the others under it."""
        for written, overloads in self._by_name.items():
            for name, group in _told_apart(written, _merged(overloads)):
                sources = dict.fromkeys(function.signature for each in group for function in each.functions)
                place = (*path[:-1], "init") if name == "__init__" else (*path, name)
                plan.add(place, _entry(group), *sources)
                plan.covered.update(sources)


def _entries(signature: Map) -> list[Map]:
    return [each if isinstance(each, Map) else Map(type=each) for each in signature.get("args", {}).values()]


def _inputs(signature: Map) -> tuple[str, ...]:
    return tuple(each["type"].replace("size", "uint64") for each in _entries(signature) if is_input(each))


def _outputs(signature: Map) -> tuple[str, ...]:
    return tuple(each["type"] for each in _entries(signature) if "result" in each)


def _merged(overloads: list[_Overload]) -> list[_Overload]:
    """Python's float is a double and its text is one type, and it has no const to choose by."""

    def losses(overload: _Overload) -> tuple[int, int, bool]:
        function = overload.functions[0]
        types = [each.type.core.spelling for each in function.parameters]
        copies = sum("pass" in each for each in _entries(overload.signature))
        is_char = [each.type.spelling == "char" for each in function.parameters]
        return types.count("float") + types.count("char") + sum(is_char), copies, function.is_const

    alike: dict[object, list[_Overload]] = {}
    for each in overloads:
        inputs = tuple(name.replace("float32", "float") for name in _inputs(each.signature))
        alike.setdefault((inputs, _outputs(each.signature), "static" in each.signature), []).append(each)
    merged = []
    for group in alike.values():
        best, *others = sorted(group, key=losses)
        best.functions += [function for each in others for function in each.functions]
        is_mixed = any(each.functions[0].is_const and _result(each) != _result(best) for each in others)
        if is_mixed and "invalidates" not in best.signature:
            best.signature["const"] = False  # A read-only object would get the other's result, of another type.
        merged.append(best)
    return merged


def _result(overload: _Overload) -> str:
    return overload.functions[0].result.core.spelling


def _told_apart(name: str, overloads: list[_Overload]) -> Iterator[tuple[str, list[_Overload]]]:
    """Overloads that no call could choose between get names of their own."""
    groups: dict[str, list[_Overload]] = {}
    has_method = any("static" not in each.signature for each in overloads)
    for each in overloads:
        suffix = "_static" if has_method and "static" in each.signature else ""
        twins = [other for other in overloads if _inputs(other.signature) == _inputs(each.signature)]
        if len({_outputs(other.signature) for other in twins}) > 1 and not name.startswith("__"):
            words = re.findall(r"\w+", " ".join(_outputs(each.signature)).replace("| None", ""))
            suffix += "".join(f"_{word}" for word in words)
        if suffix and "expr" not in each.signature:
            each.signature.setdefault("cpp", each.functions[0].name)
        groups.setdefault(name + suffix, []).append(each)
    yield from groups.items()


def _entry(overloads: list[_Overload]) -> Map:
    signatures = [each.signature for each in overloads]
    docs = (wording.summary(function.doc) for each in overloads for function in each.functions)
    entry = Map().with_keys(doc=next(filter(None, docs), ""))
    for key in _OF_THE_FUNCTION:
        if values := [each.pop(key) for each in signatures if key in each]:
            entry[key] = "pure" if "pure" in values else values[0]
    includes = [each.pop("includes", []) for each in signatures]
    entry.with_keys(
        includes=one_or_list(name for each in includes for name in ([each] if isinstance(each, str) else each))
    )
    if len(signatures) == 1:
        entry.update(signatures[0])
        entry.note = signatures[0].note
    else:
        for key in ("cpp", "returns"):
            if all(key in each and each[key] == signatures[0][key] for each in signatures):
                entry[key] = signatures[0][key]
                for each in signatures:
                    del each[key]
        entry["overloads"] = list(map(_in_order, signatures))
    entry.sources = tuple(dict.fromkeys(source for each in signatures for source in each.sources))
    return _in_order(entry)


def _in_order(entry: Map) -> Map:
    for key in _ORDER:
        if key in entry:
            entry[key] = entry.pop(key)
    return entry
