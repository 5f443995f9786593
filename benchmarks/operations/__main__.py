"""Times each case's two sides in turns, and prints the medians. A ratio above 1 means that ours is faster."""

import argparse
import importlib
import pkgutil
import statistics
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

TURN_SECONDS = 0.05


def seconds_per_call(sides: tuple[Callable[[], object], ...], rounds: int) -> list[float]:
    counts = [max(1, int(TURN_SECONDS / min(timeit.repeat(side, number=1, repeat=2)))) for side in sides]
    turns = [
        [timeit.timeit(side, number=count) / count for side, count in zip(sides, counts, strict=True)]
        for _ in range(rounds)
    ]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def readable(seconds: float) -> str:
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds * scale:.3g} {unit}"


def main() -> None:
    areas = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name != "__main__"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.operations", description=__doc__)
    parser.add_argument("areas", nargs="*", metavar="area", help=f"of {', '.join(areas)}; all by default")
    parser.add_argument("-k", "--match", default="", help="only the cases whose name holds this text")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    print("| Operation | Ours | Obvious code | Ratio |\n| --- | ---: | ---: | ---: |")
    for area in options.areas or areas:
        with tempfile.TemporaryDirectory() as folder:
            for name, *sides in importlib.import_module(f"{__package__}.{area}").cases(Path(folder)):
                if options.match in name:
                    ours, obvious = seconds_per_call(tuple(sides), options.rounds)
                    print(f"| {name} | {readable(ours)} | {readable(obvious)} | {obvious / ours:.2f}× |", flush=True)


if __name__ == "__main__":
    main()
