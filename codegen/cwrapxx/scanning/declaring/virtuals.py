"""Which virtual methods Python may override, and which methods a class simply inherits."""

from __future__ import annotations

from collections.abc import Iterator

from cwrapxx.scanning.declaring.catalog import Catalog
from cwrapxx.scanning.declaring.signatures import Signatures
from cwrapxx.scanning.declaring.tree import Map, Unsupported
from cwrapxx.scanning.facts import Function, Record


class Virtuals:
    def __init__(self, catalog: Catalog, signatures: Signatures) -> None:
        self._catalog = catalog
        self._signatures = signatures
        self._names: dict[str, set[str]] = {}

    def is_overridable(self, record: Record, function: Function) -> bool:
        return function.name in self._overridable(record) and not self._is_override(record, function)

    def has_overrides(self, record: Record) -> bool:
        """Whether a Python subclass can be constructed, and C++ then calls it."""
        names = {name for each in self._catalog.lineage(record) for name in self._overridable(each)}
        return bool(names) and not record.is_final and all(each.name in names for each in self._pure(record))

    def is_inherited(self, record: Record, function: Function) -> bool:
        """Whether it and its overloads all override public methods, which a base's declarations then reach."""
        overloads = (each for each in record.functions if each.name == function.name and each.is_public)
        inherited = {each.slot: each for each in self._of_ancestors(record) if each.is_public}
        reached = (inherited.get(each.slot) for each in overloads)
        return all(each is not None and each.is_virtual and self._is_bound(each, record) for each in reached)

    def _is_bound(self, function: Function, record: Record) -> bool:
        try:
            self._signatures.of(function, record)
        except Unsupported:
            return False
        return True

    def _of_ancestors(self, record: Record) -> Iterator[Function]:
        return (each for owner in self._catalog.lineage(record)[1:] for each in owner.functions)

    def _is_override(self, record: Record, function: Function) -> bool:
        return any(each.is_virtual and each.slot == function.slot for each in self._of_ancestors(record))

    def _pure(self, record: Record) -> list[Function]:
        nearest = {each.slot: each for each in reversed([*record.functions, *self._of_ancestors(record)])}
        return [each for each in nearest.values() if each.is_pure]

    def _overridable(self, record: Record) -> set[str]:
        """The names that this class declares as virtual."""
        if record.qualified not in self._names:
            self._names[record.qualified] = self._find_overridable(record)
        return self._names[record.qualified]

    def _find_overridable(self, record: Record) -> set[str]:
        is_made = any(each.is_constructor and each.is_public for each in record.functions)
        if record.is_final or not (is_made and record.is_destructible and record.has_virtual_destructor):
            return set()
        names = {each.name for each in record.functions if each.is_virtual}
        names -= {each.name for each in record.functions if not self._is_plain(record, each)}
        names -= {name for name in names if self._is_closed_below(record, name)}
        inherited = {name for each in self._catalog.lineage(record)[1:] for name in self._overridable(each)}
        return names if all(each.name in names | inherited for each in self._pure(record)) else set()

    def _is_plain(self, record: Record, function: Function) -> bool:
        """Whether an override could be given each argument, and its result be passed back."""
        if not function.is_virtual or function.is_private or function.name.startswith("operator"):
            return False
        if function.signature in self._catalog.refusals or self._is_override(record, function):
            return False
        try:
            (signature,) = self._signatures.of(function, record, is_overridable=True)
        except Unsupported:
            return False
        entries = [each for each in signature.get("args", {}).values() if isinstance(each, Map)]
        is_converted = not any("pass" in each or "value" in each for each in entries)
        is_whole = len(signature.get("args", ())) == len(function.parameters)
        is_twinned = sum(each.slot[2:] == function.slot[2:] for each in self._named(record, function.name)) > 1
        return is_converted and is_whole and not is_twinned and function.result.spelling not in self._catalog.statuses

    def _is_closed_below(self, record: Record, name: str) -> bool:
        """A class that can be constructed, and that is final or hides some overloads, could have no Python subclass."""
        slots = {each.slot for each in self._named(record, name)}
        for derived in self._catalog.records():
            is_made = any(each.is_constructor and each.is_public for each in derived.functions)
            if record.qualified in derived.ancestors and is_made:
                own = self._named(derived, name)
                is_hidden = own and ({each.slot for each in own} != slots or any(each.is_private for each in own))
                if is_hidden or derived.is_final:
                    return True
        return False

    @staticmethod
    def _named(record: Record, name: str) -> list[Function]:
        return [each for each in record.functions if each.name == name]
