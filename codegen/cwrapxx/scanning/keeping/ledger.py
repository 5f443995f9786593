"""What the last scan saw and wrote. It tells a new function from an excluded one, and an edit from scan's own text."""

from __future__ import annotations

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from cwrapxx.faults import UsageError
from cwrapxx.scanning import layout
from cwrapxx.scanning.declaring.tree import Item, Plan
from cwrapxx.scanning.options import ScanOptions

_VERSION = 1
_PATHS = ("headers", "include_dirs", "library_dirs")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]


@dataclass(frozen=True)
class Seen:
    cpp: list[str]
    meaning: str
    """A digest of the declaration, without its description."""
    text: str
    """A digest of the lines that scan wrote."""
    reported: str = ""
    """A digest of a person's own lines, when they were told that these are out of date."""
    name: str = ""
    """The `cpp` that scan wrote, by which a renamed entry is found after its C++ has changed."""

    @staticmethod
    def of(item: Item, written: object) -> Seen:
        value = item.value
        meaning = {key: each for key, each in value.items() if key != "doc"} if isinstance(value, dict) else value
        text = layout.text_of(layout.entry(item.path, written))
        return Seen(list(item.signatures), digest(layout.flow(meaning)), digest(text), name=item.cpp)


@dataclass
class Ledger:
    options: ScanOptions = field(default_factory=ScanOptions)
    entries: dict[tuple[str, ...], Seen] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def of(plan: Plan, options: ScanOptions) -> Ledger:
        return Ledger(options, {item.path: Seen.of(item, item.value) for item in plan.tracked()}, plan.left_out)

    def text(self, file: Path) -> str:
        """JSON with one entry to a line, so that it merges."""

        def table(rows: dict[str, Any]) -> str:
            lines = [f"\n  {json.dumps(key)}: {json.dumps(value)}" for key, value in rows.items()]
            return f"{{{','.join(lines)}\n }}"

        options = asdict(self.options)
        options |= {key: [_stored(path, file) for path in options[key]] for key in _PATHS}
        entries = {".".join(path): _without_blanks(asdict(seen)) for path, seen in sorted(self.entries.items())}
        parts = {
            "options": _without_blanks(options),
            "left_out": dict(sorted(self.left_out.items())),
            "entries": entries,
        }
        tables = "".join(f',\n "{name}": {table(rows)}' for name, rows in parts.items())
        return f'{{"version": {_VERSION}{tables}\n}}\n'


def ledger_path(file: Path) -> Path:
    return file.with_suffix(".scan.json")


def read_ledger(file: Path) -> Ledger:
    """An empty one for a file that was written by hand."""
    path = ledger_path(file)
    if not path.exists():
        return Ledger()
    try:
        data = json.loads(path.read_text("utf-8-sig"))
        if data["version"] != _VERSION:
            raise UsageError(f"{path} was written by a later cwrapxx")
        paths = {key: [_restored(each, file) for each in data["options"].get(key, [])] for key in _PATHS}
        entries = {tuple(key.split(".")): Seen(**seen) for key, seen in data["entries"].items()}
        return Ledger(replace(ScanOptions(**data["options"]), **paths), entries, dict(data["left_out"]))  # type: ignore[arg-type]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"{path} is damaged ({error}); restore it from version control") from None


def _without_blanks(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def _stored(path: Path, file: Path) -> str:
    """Relative to the declarations, so that the project can move. A bare name is one on the include path."""
    folder = file.resolve().parent
    projects = [Path.cwd(), folder, *(each for each in folder.parents if (each / ".git").exists())]
    is_elsewhere = path.is_absolute() and not any(map(path.resolve().is_relative_to, projects))
    if is_elsewhere or not path.exists():
        return path.as_posix()
    return f"./{Path(os.path.relpath(path.resolve(), folder)).as_posix()}"


def _restored(text: str, file: Path) -> Path:
    return Path(os.path.relpath(file.resolve().parent / text)) if text.startswith("./") else Path(text)
