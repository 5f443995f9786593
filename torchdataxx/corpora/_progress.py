"""One line on the terminal, for a read that takes long."""

import sys
import time

_QUIET_SECONDS = 2.0
_REDRAW_SECONDS = 0.1
# The cursor goes back to the start, so that an error or a warning overwrites the line.
_CLEAR_AND_RETURN = "\x1b[K\r"


class Progress:
    def __init__(self) -> None:
        self._next_time = time.monotonic() + _QUIET_SECONDS
        self._is_shown = False

    def show(self, stage: str, done: int, total: int | None = None) -> None:
        if time.monotonic() < self._next_time or not (sys.stderr and sys.stderr.isatty()):
            return
        count = f"{done:,}" if total is None else f"{done:,} of {total:,}"
        print(f"{stage}: {count}", end=_CLEAR_AND_RETURN, file=sys.stderr, flush=True)
        self._next_time = time.monotonic() + _REDRAW_SECONDS
        self._is_shown = True

    def clear(self) -> None:
        if self._is_shown:
            print(end=_CLEAR_AND_RETURN, file=sys.stderr, flush=True)
