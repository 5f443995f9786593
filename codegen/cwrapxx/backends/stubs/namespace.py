"""The names in one stub. Where a declaration hides a name that an annotation needs, that gets a private alias."""

from __future__ import annotations

import builtins
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable

from cwrapxx.backends.annotations import STUB_ONLY, Symbol


class Namespace:
    def __init__(self, module: str, members: Iterable[str]) -> None:
        self._module = module
        self._meanings = {name: ("builtins", name) for name in vars(builtins)}
        self._meanings |= {name: (module, name) for name in members}
        self._imported: set[Symbol] = set()
        self.spelled: set[Symbol] = set()

    def spell(self, symbol: Symbol, hidden: Collection[str] = ()) -> str:
        self.spelled.add(symbol)
        meaning = (symbol.module if symbol.name or symbol.alias else symbol.spelling, symbol.name)
        name = f"_{symbol.spelling}" if symbol.module == STUB_ONLY else symbol.spelling
        while name in hidden or self._meanings.setdefault(name, meaning) != meaning:
            name = f"_{name}" if not name.startswith("_") else f"{name}_"
        is_at_hand = symbol.module in ("builtins", self._module) and name == symbol.name
        if not is_at_hand and symbol.module != STUB_ONLY:
            self._imported.add(symbol if name == symbol.spelling else Symbol(*meaning, name))
        return name

    def inside(self, members: Collection[str]) -> Callable[[Symbol], str]:
        """Spells for the body of a class."""
        return lambda symbol: self.spell(symbol, members)

    def imports(self) -> list[str]:
        whole = []
        parts: dict[str, list[str]] = defaultdict(list)
        for symbol in sorted(self._imported):
            renaming = f" as {symbol.alias}" if symbol.alias else ""
            if symbol.name:
                parts[symbol.module].append(symbol.name + renaming)
            else:
                whole.append(f"import {symbol.module}{renaming}")
        return whole + [f"from {module} import {', '.join(names)}" for module, names in parts.items()]
