"""The results as a Markdown table and as a chart."""

from dataclasses import dataclass, field
from pathlib import Path

from .contestant import OURS
from .workloads import Workload


@dataclass(frozen=True)
class Result:
    workload: Workload
    rates: dict[str, float]
    peak_bytes: dict[str, int]
    busy_rates: dict[str, float] = field(default_factory=dict)  # ours and the best peer's, beside a busy thread

    @property
    def best_peer(self) -> str:
        return max(self.rates.keys() - {OURS}, key=self.rates.__getitem__)

    @property
    def ratio(self) -> float:
        return self.rates[OURS] / self.rates[self.best_peer]


def loaders(results: list[Result]) -> list[str]:
    return list(dict.fromkeys(name for result in results for name in result.rates))


def rounded(rate: float) -> str:
    """To three digits."""
    return f"{float(f'{rate:.3g}'):,.0f}"


def table(results: list[Result]) -> str:
    names = loaders(results)
    rows = [
        [
            "Workload (per second)",
            *names,
            "Ratio",
            "Kept beside a busy thread: ours, best peer",
            "Peak MB: ours, best peer",
        ],
        ["---", *["---:"] * (len(names) + 3)],
    ]
    for result in results:
        finalists = (OURS, result.best_peer)
        rows.append(
            [
                f"`{result.workload.name}` ({result.workload.unit})",
                *(rounded(result.rates[name]) if name in result.rates else "" for name in names),
                f"**{result.ratio:.2f}×**",
                ", ".join(f"{result.busy_rates[name] / result.rates[name]:.0%}" for name in finalists),
                ", ".join(f"{result.peak_bytes[name] / 1e6:,.0f}" for name in finalists),
            ]
        )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def save_chart(results: list[Result], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 1.9 * -(-len(results) // 3)), layout="constrained")
    for index, result in enumerate(results, start=1):
        axes = figure.add_subplot(-(-len(results) // 3), 3, index)
        names = sorted(result.rates, key=result.rates.__getitem__)
        bars = axes.barh(
            names,
            [result.rates[name] for name in names],
            color=["#d9480f" if name == OURS else "#adb5bd" for name in names],
        )
        axes.bar_label(bars, fmt=rounded, padding=3, fontsize=9)
        axes.set_title(f"{result.workload.name}: {result.ratio:.2f}×", fontsize=10, loc="left")
        axes.set_xticks([])
        axes.margins(x=0.3)
        axes.tick_params(length=0, labelsize=9)
        axes.set_frame_on(False)
    figure.supxlabel("Seconds of audio, crops, clips or sentences per second", fontsize=9)
    figure.savefig(path, dpi=110)
