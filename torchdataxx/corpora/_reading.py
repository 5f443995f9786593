"""One call of a reader: what pickle repeats, what becomes of its bad rows, and how far it is."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from types import TracebackType
from typing import Any

import numpy as np
import pyarrow as pa

from torchdataxx._files import expanded
from torchdataxx.corpora._columns import place_of
from torchdataxx.corpora._progress import Progress

_ROWS_BETWEEN_REPORTS = 1000


class Reading:
    """Inside `with reading:`, a ValueError or a missing file is about one row, which `skip_bad` leaves out."""

    def __init__(self, function: str, sought: str, **arguments: Any) -> None:
        """`sought` says what a corpus with no clips lacks. Paths among the arguments are made absolute."""
        self.function, self.sought = function, sought
        self.arguments = {
            name: str(value.absolute()) if isinstance(value, Path) else value
            for name, value in arguments.items()
            if value is not None and value is not False
        }
        if root := arguments.get("root"):
            self.arguments["root"] = str(expanded(root).absolute())
        self.takes_root = "root" in arguments
        self.skips_bad = bool(arguments.get("skip_bad"))
        source = arguments.get("path", arguments.get("source"))
        self.name = str(source) if isinstance(source, str | PathLike) else "the table"
        self.n_skipped = 0
        self.first_fault = ""
        self.progress = Progress()
        self._n_rows = 0

    def __enter__(self) -> None:
        self._n_rows += 1
        if self._n_rows % _ROWS_BETWEEN_REPORTS == 0:
            self.progress.show("Reading rows", self._n_rows)

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> bool:
        if self.skips_bad and isinstance(error, ValueError | FileNotFoundError):
            self._skip(1, str(error))
            return True
        return False

    def reject(self, table: pa.Table, rows: Sequence[int], cause: Callable[[int], str]) -> pa.Table:
        """Raises for the first of those rows, or gives the table without them."""
        if not rows:
            return table
        message = f"{place_of(table, rows[0])}: {cause(rows[0])}"
        if not self.skips_bad:
            raise ValueError(message)
        self._skip(len(rows), message)
        is_kept = np.ones(len(table), bool)
        is_kept[list(rows)] = False
        return table.filter(is_kept)

    def _skip(self, n_rows: int, message: str) -> None:
        self.n_skipped += n_rows
        self.first_fault = self.first_fault or message
