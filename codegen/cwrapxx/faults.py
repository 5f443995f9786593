"""Places in declaration files, and the faults found there."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterable
from typing import NamedTuple, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class Position(NamedTuple):
    file: str
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Text(str):
    """Text that knows where it was typed, and whether it was typed without quotes."""

    position: Position
    plain: bool

    def __new__(cls, text: str, position: Position, plain: bool = True) -> Text:
        self = super().__new__(cls, text)
        self.position = position
        self.plain = plain
        return self

    def __reduce__(self) -> tuple[type[Text], tuple[str, Position, bool]]:
        return Text, (str(self), self.position, self.plain)


class Fault(NamedTuple):
    position: Position
    message: str

    def __str__(self) -> str:
        return f"{self.position}: error: {self.message}"


class DeclarationError(Exception):
    """One or more faults. It has none where the cause has already been reported."""

    def __init__(self, *faults: Fault) -> None:
        self.faults = sorted(set(faults))
        super().__init__("\n".join(map(str, self.faults)))


class UsageError(Exception):
    """A command can't do its work, for a reason outside the declarations."""


def fault(position: Position, message: str) -> DeclarationError:
    return DeclarationError(Fault(position, message))


class Faults:
    """Collects faults, so that one run reports them all."""

    def __init__(self) -> None:
        self._found: list[Fault] = []

    def add(self, position: Position, message: str) -> None:
        self._found.append(Fault(position, message))

    def attempt(self, action: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | None:
        try:
            return action(*args, **kwargs)
        except DeclarationError as error:
            self._found += error.faults
            return None

    def each(self, action: Callable[..., T], calls: Iterable[Iterable[object]]) -> tuple[T, ...]:
        """The results of the calls that succeed."""
        results = (self.attempt(action, *arguments) for arguments in calls)
        return tuple(result for result in results if result is not None)

    def every(self, action: Callable[..., T], calls: Iterable[Iterable[object]]) -> tuple[T, ...]:
        """The results of all the calls. If one fails, the others are still tried before this does."""
        listed = list(calls)
        results = self.each(action, listed)
        if len(results) < len(listed):
            raise DeclarationError
        return results

    def raise_any(self) -> None:
        if self._found:
            raise DeclarationError(*self._found)


def suggest(word: str, choices: Iterable[str], *, listing: bool = False) -> str:
    """The end of a message: the nearest choice, or on request all of them."""
    by_spelling = {choice.lower(): choice for choice in choices}
    if close := difflib.get_close_matches(word[:100].lower(), by_spelling, n=1, cutoff=0.7):
        return f"; did you mean '{by_spelling[close[0]]}'?"
    return f"; use one of: {', '.join(by_spelling.values())}" if listing and by_spelling else ""
