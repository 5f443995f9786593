"""What the commands print. Text from corpora is never read as markup or as terminal codes."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer
from rich import filesize
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

console = Console(markup=False, highlight=False, emoji=False)
errors = Console(markup=False, highlight=False, emoji=False, stderr=True)

_CONTROL_CHARACTERS = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def _say(where: Console, label: str, style: str, text: str) -> None:
    """Lines aren't wrapped, so that paths can be copied and searched for."""
    line = Text.assemble(
        *((_CONTROL_CHARACTERS.sub(lambda c: ascii(c[0])[1:-1], part), s) for part, s in ((label, style), (text, "")))
    )
    where.print(line, soft_wrap=True)


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, ImportError, RuntimeError, MemoryError) as error:
        _say(errors, "error: ", "bold red", cause_of(error))
        raise typer.Exit(1) from None


def cause_of(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror}: '{error.filename}'"
    return str(error) or type(error).__name__


@contextmanager
def progress(doing: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives the function that advances a bar. Nothing is drawn into a log."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda steps: bar.advance(task, steps)


def facts(rows: dict[str, str]) -> None:
    width = max(map(len, rows)) + 2
    for name, value in rows.items():
        if value:
            _say(console, name.ljust(width), "bold", value)


def faults(noun: str, causes: dict[str, str]) -> None:
    if causes:
        _list(count(len(causes), noun), "bold red", causes)


def doubts(findings_by_kind: dict[str, dict[str, str]]) -> None:
    for kind, findings in sorted(findings_by_kind.items()):
        _list(f"{count(len(findings), 'clip')} with {kind}", "bold yellow", findings)


def _list(heading: str, style: str, notes: dict[str, str]) -> None:
    _say(console, f"\n{heading}:", style, "")
    for key, note in sorted(notes.items()):
        _say(console, f"  {key}: ", "bold", note)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def size(n_bytes: int) -> str:
    return filesize.decimal(n_bytes)


def tally(counts: Counter[str]) -> str:
    return ", ".join(f"{name} ({count(number, 'clip')})" for name, number in counts.most_common())
