"""Merges a new plan into a declaration file. What a person has written is never replaced or removed."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from cwrapxx.reading.yaml_tree import MapNode, Node, is_blank
from cwrapxx.scanning import layout
from cwrapxx.scanning.declaring.tree import Item, Map, Plan, TypeName, Unsupported, assembled, is_named, owner_of
from cwrapxx.scanning.keeping.document import Document, Found, Path
from cwrapxx.scanning.keeping.ledger import Ledger, Seen, digest

_TYPE_SECTIONS = ("classes", "enums")


@dataclass(frozen=True)
class Drift:
    kind: str
    """`new`, `changed` or `gone`."""
    name: str
    detail: tuple[str, ...] = ()
    is_edited: bool = False
    """Then a person must bring it up to date."""

    def __str__(self) -> str:
        advice = ["its entry is left as it is, since it was edited or is still in use"] if self.is_edited else []
        return "\n    ".join([f"{self.kind}: {self.name}", *self.detail, *advice])


class Update:
    """Changes `document`, and leaves the new state in `entries`."""

    def __init__(self, document: Document, ledger: Ledger, plan: Plan) -> None:
        self.drift: list[Drift] = []
        self.entries = dict(ledger.entries)
        self._document = document
        self._items = {item.path: item for item in plan.tracked()}
        self._cpp_names = _cpp_names(ledger, plan)
        self._renamed = self._types_of_the_file()
        for item in self._items.values():
            if item.path in ledger.entries:
                self._refresh(item, ledger.entries[item.path])
            else:
                self._add(item)
        # Members go before their classes, and functions before the types that they use.
        gone = ledger.entries.keys() - self._items.keys()
        for path in sorted(gone, key=lambda path: (_is_type(path), -len(path), path)):
            self._remove(path, ledger.entries[path])
        was_bound = {signature for seen in ledger.entries.values() for signature in seen.cpp}
        for source in sorted(plan.left_out.keys() - ledger.left_out.keys() - was_bound):
            self.drift.append(Drift("new", source, (f"left out: {plan.left_out[source]}",)))
        is_bound = plan.covered.union(*(item.signatures for item in plan.items))
        for source in sorted(ledger.left_out.keys() - plan.left_out.keys() - is_bound):
            self.drift.append(Drift("gone", source, ("it was left out; if you declared it by hand, remove that",)))

    def _find(self, path: Path) -> Found | None:
        return self._document.find(path, self._cpp_names)

    def _types_of_the_file(self) -> dict[str, str]:
        """Those that a person has renamed; an excluded one has no name."""
        renamed = {}
        for path in filter(_is_type, self.entries):
            steps = [self._find(path[:depth]) for depth in range(2, len(path) + 1, 2)]
            own = ".".join(each.key for each in steps if each) if all(steps) else ""
            if own != _name(path):
                renamed[_name(path)] = own
        return renamed

    def _retyped(self, value: object) -> object:
        if isinstance(value, TypeName):
            return TypeName(re.sub(r"[\w.]+", self._own_name, value))
        if isinstance(value, list):
            return list(map(self._retyped, value))
        if not isinstance(value, Map):
            return value
        copy = Map({key: self._retyped(each) for key, each in value.items()})
        copy.note = value.note
        return copy

    def _own_name(self, word: re.Match[str]) -> str:
        if not (name := self._renamed.get(word[0], word[0])):
            raise Unsupported(f"left out: it uses {word[0]}, which the file excludes")
        return name

    def _add(self, item: Item) -> None:
        path = item.path
        self.entries[path] = Seen.of(item, item.value)
        if found := self._find(path):  # A person was ahead of us.
            if _has_wrong_count(found.value, item.value):
                seen = replace(self.entries[path], meaning="written by hand")
                self._report("changed", path, found, seen, (*item.signatures, "its entry has other arguments"))
            return
        if not self._find(owner_of(path)):  # Its class is excluded.
            return
        try:
            value = self._retyped(item.value)
        except Unsupported as reason:
            self.drift.append(Drift("new", _name(path), (*item.signatures, str(reason))))
            return
        self.entries[path] = Seen.of(item, value)
        self.drift.append(Drift("new", _name(path), item.signatures))
        depth = len(path) - 1 if self._find(path[:-1]) else len(path) - 2
        parent = self._find(path[:depth])
        assert parent is not None
        self._document.add(parent, path[: depth + 1], assembled([replace(item, value=value)], depth)[path[depth]])

    def _refresh(self, item: Item, seen: Seen) -> None:
        path, now = item.path, Seen.of(item, item.value)
        is_changed = (now.cpp, now.meaning) != (seen.cpp, seen.meaning)
        found = self._find(path)
        if found is None or _is_class(path):
            self.entries[path] = replace(now, text=seen.text)
            return
        detail: tuple[str, ...] = (
            *(f"was: {each}" for each in seen.cpp if each not in now.cpp),
            *(f"now: {each}" for each in now.cpp if each not in seen.cpp),
        )
        try:
            value = self._retyped(item.value)
        except Unsupported:
            value = None
        if value is not None and digest(self._document.lines_of(found)) == seen.text:
            self.entries[path] = Seen.of(item, value)
            others = list(self._document.find_all(path, self._cpp_names))[1:]
            detail += tuple(f"see to '{each.key}' yourself, which binds it too" for each in others)
            if self.entries[path].text != seen.text:
                self._document.replace(found, path, value)
            self.drift += [Drift("changed", _name(path), detail)] if is_changed else []
        elif not is_changed:
            self.entries[path] = replace(seen, reported="")
        elif self._is_answered(found, seen) or _plain(found.value) == _as_read(value):
            self.entries[path] = Seen.of(item, item.value if value is None else value)
        else:
            fresh = layout.text_of(layout.entry(path, item.value if value is None else value)).splitlines()
            self._report("changed", path, found, seen, (*detail, "scan would write:", *(f"  {each}" for each in fresh)))

    def _remove(self, path: Path, seen: Seen) -> None:
        found = self._find(path)
        del self.entries[path]
        if found is None or self._is_answered(found, seen):
            return
        is_used = _is_type(path) and re.search(rf"\b{found.key}\b", _code(self._document.text_outside(found)))
        names_renamed_class = path[-1] == "cpp" and _name(owner_of(path)) in self._renamed
        if is_used or names_renamed_class or digest(self._document.lines_of(found)) != seen.text:
            self._report("gone", path, found, seen, tuple(seen.cpp))
            return
        self._document.remove(found)
        if other := self._find(path):
            self._report("gone", path, other, seen, (*seen.cpp, f"'{other.key}' binds it too"))
            return
        self.drift.append(Drift("gone", _name(path), tuple(seen.cpp)))
        section = self._find(path[:-1]) if is_named(path) else None
        if section and self._document.lines_of(section) == f"{section.key}:\n":
            self._document.remove(section)

    def _is_answered(self, found: Found, seen: Seen) -> bool:
        """Whether a person has touched an entry since it was reported."""
        return bool(seen.reported) and seen.reported != digest(self._document.lines_of(found))

    def _report(self, kind: str, path: Path, found: Found, seen: Seen, detail: tuple[str, ...]) -> None:
        self.entries[path] = replace(seen, reported=digest(self._document.lines_of(found)))
        self.drift.append(Drift(kind, _name(path), detail, is_edited=True))


def _cpp_names(ledger: Ledger, plan: Plan) -> dict[Path, set[str]]:
    before = ((path, seen.name) for path, seen in ledger.entries.items())
    names: dict[Path, set[str]] = {}
    for path, name in (*before, *((item.path, item.cpp) for item in plan.items)):
        if name and (is_named(path) or path[-1] == "cpp"):
            names.setdefault(path if is_named(path) else owner_of(path), set()).add(name)
    return names


def _has_wrong_count(node: Node, planned: object) -> bool:
    """Only where each argument stands for one parameter, both as a person wrote them and as scan would."""
    if not isinstance(planned, Map) or not (isinstance(node, MapNode) or is_blank(node)):
        return False
    written = _as_dict(node)
    if {"expr", "overloads", "type"} & {*written, *planned}:
        return False
    given = list(_as_dict(written["args"]).values()) if "args" in written else []
    arguments = list(planned.get("args", {}).values())
    planned_in_full = [each for each in arguments if isinstance(each, Map)]
    if any("pass" in each for each in (*map(_as_dict, given), *planned_in_full)):
        return False
    optional = sum("default" in each for each in planned_in_full)
    return not len(arguments) - optional <= len(given) <= len(arguments)


def _as_dict(node: Node) -> dict[str, Node]:
    return {str(key): value for key, value in node.items.items()} if isinstance(node, MapNode) else {}


def _is_class(path: Path) -> bool:
    return is_named(path) and path[-2] == "classes"


def _is_type(path: Path) -> bool:
    return is_named(path) and path[-2] in _TYPE_SECTIONS


def _name(path: Path) -> str:
    return ".".join([*path[1::2], *(() if is_named(path) else path[-1:])])


def _code(text: str) -> str:
    return re.sub(r"(#|doc:).*", "", text)


def _plain(node: Node) -> object:
    """Without descriptions."""
    if isinstance(node, MapNode):
        return [(str(key), _plain(value)) for key, value in sorted(node.items.items()) if key != "doc"]
    if isinstance(node, str):
        return [] if is_blank(node) else str(node)
    return [_plain(each) for each in node.items]


def _as_read(value: object) -> object:
    if isinstance(value, dict):
        return [(key, _as_read(each)) for key, each in sorted(value.items()) if key != "doc"]
    if isinstance(value, list):
        return list(map(_as_read, value))
    return str(value).lower() if isinstance(value, bool) else value
