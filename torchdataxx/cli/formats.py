"""Reading the corpus that the command line names."""

import warnings
from inspect import signature
from pathlib import Path
from typing import Any

from torchdataxx._C import Dataset
from torchdataxx.cli import display
from torchdataxx.corpora._layouts import Format, reader_of


def read_corpus(path: Path, layout: Format, root: Path | None, columns: str | None, skip_bad: bool = False) -> Dataset:
    reader = reader_of(layout, path)
    options: dict[str, Any] = {
        "root": root,
        "columns": columns and _parse_columns(columns, layout),
        "skip_bad": skip_bad,
    }
    given = {name: value for name, value in options.items() if value}
    for name in given:
        if name not in signature(reader).parameters:
            raise ValueError(f"--{name} has no meaning for the format {layout.value}")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        corpus = reader(path, **given)
    # The commands list unreadable files themselves, but they never see the rows that were left out.
    for warning in caught:
        if str(warning.message).startswith("left out"):
            display.facts({"Skipped": str(warning.message)})
    return corpus


def read_speakers(file: Path) -> list[str]:
    return [name for line in file.read_text(encoding="utf-8-sig").splitlines() if (name := line.strip())]


def _parse_columns(text: str, layout: Format) -> list[str] | dict[str, str]:
    names = [name.strip() for name in text.split(",")]
    if any(("=" in name) != (layout is Format.table) for name in names):
        example = "text=words,path=clip" if layout is Format.table else "path,text,speaker"
        raise ValueError(f"for the format {layout.value}, --columns takes the form {example}")
    return dict(name.split("=", 1) for name in names) if layout is Format.table else names
