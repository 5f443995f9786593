"""A histogram of durations, for the terminal or as a picture."""

import io
import math
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rich.bar import Bar
from rich.table import Table

from torchdataxx._files import write_atomically
from torchdataxx.cli import display


def _bins(durations: Sequence[float], most: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The counts, and edges at round numbers."""
    seconds = np.asarray(durations)
    least_width = max(float(np.ptp(seconds)) / most, 0.01)
    power = 10.0 ** math.floor(math.log10(least_width))
    width = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least_width)
    numbers = np.floor(np.round(seconds / width, 9)).astype(np.int64)
    return np.bincount(numbers - numbers.min()), np.arange(numbers.min(), numbers.max() + 2) * float(width)


def as_table(durations: Sequence[float]) -> Table:
    counts, edges = _bins(durations, 16)
    table = Table(box=None, padding=(0, 1), title=" ")
    table.add_column("seconds", justify="right", no_wrap=True)
    table.add_column("clips", justify="right", no_wrap=True)
    table.add_column(max_width=50)
    tallest = int(counts.max())
    for count, low, high in zip(counts.tolist(), edges, edges[1:], strict=False):
        # Even one stray clip gets a mark.
        length = max(count, tallest / 200) if count else 0
        blocks = not display.console.options.ascii_only
        bar = Bar(tallest, 0, length, color="cyan") if blocks else "#" * math.ceil(50 * length / tallest)
        table.add_row(f"{low:g} - {high:g}", f"{count:,}", bar)
    return table


def require_matplotlib() -> None:
    if not find_spec("matplotlib"):
        raise ImportError("--histogram needs matplotlib: pip install 'torchdataxx[plot]'")


def save_png(durations: Sequence[float], name: str, path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    counts, edges = _bins(durations, min(80, max(12, round(3 * math.sqrt(len(durations))))))
    figure = Figure(figsize=(8, 4), dpi=150, layout="constrained")
    axes = figure.subplots()
    axes.bar(edges[:-1], counts, np.diff(edges), align="edge", color="#3a7ca5", edgecolor="white", linewidth=0.5)
    title = f"{name}: {display.count(len(durations), 'clip')}, {sum(durations) / 3600:,.2f} hours"
    axes.set_title(title, parse_math=False)
    axes.set(xlabel="Duration (seconds)", ylabel="Clips")
    axes.xaxis.set_major_locator(MaxNLocator(steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    write_atomically(path, [picture.getvalue()])
