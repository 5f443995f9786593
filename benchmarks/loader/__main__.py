"""Times torchdataxx and its peers in turns, and prints the medians as a table."""

import argparse
import contextlib
import os
import statistics
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import torchdataxx as tdx
from examples.demo import speak_corpus

from .contestant import OURS, Contestant
from .corpus import Corpus, prepare
from .peers import AUDIO_PEERS, peers_for
from .report import Result, save_chart, table
from .workloads import WORKLOADS, Workload


def measure(workload: Workload, corpus: Corpus, left_out: list[str], rounds: int, seconds: float) -> Result:
    with contextlib.ExitStack() as stack:
        names = [OURS, *(name for name in peers_for(workload) if name not in left_out)]
        contestants = {
            name: stack.enter_context(contextlib.closing(Contestant(name, workload, corpus))) for name in names
        }
        for _ in range(rounds):
            for contestant in contestants.values():
                contestant.take_turn(seconds)
        rates = {name: statistics.median(contestant.rates) for name, contestant in contestants.items()}
        result = Result(workload, rates, {name: contestant.peak_bytes for name, contestant in contestants.items()})
        finalists = [OURS, result.best_peer]
        for _ in range(rounds):
            for name in finalists:
                contestants[name].take_turn(seconds, is_busy=True)
    return replace(result, busy_rates={name: statistics.median(contestants[name].busy_rates) for name in finalists})


def add_files(corpus: Corpus, workload: str) -> None:
    match workload:
        case "packed":
            print(f"Packing took {corpus.pack():.1f} s.")
        case "parquet":
            corpus.write_parquet()
        case "mp3" | "opus":
            corpus.encode(workload)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.loader", description=__doc__)
    parser.add_argument(
        "corpus", nargs="?", type=Path, help="a folder in LJSpeech's layout; without one, espeak-ng speaks a few clips"
    )
    parser.add_argument("--flac", type=Path, help="a folder of FLAC files; without one, the corpus is encoded")
    parser.add_argument(
        "--text", type=Path, help="sentences to phonemize, one a line, after the last bar if there is one"
    )
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--without", nargs="+", choices=AUDIO_PEERS, default=[], help="peers to leave out")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=1.0, help="the length of a turn")
    parser.add_argument("--chart", type=Path, help="a PNG file to draw the results in")
    options = parser.parse_args()

    results = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TORCHDATAXX_CACHE"] = scratch
        corpus = prepare(Path(scratch), options.corpus or speak_corpus(Path(scratch)), options.flac, options.text)
        for name in options.workloads:
            add_files(corpus, name)
            results.append(measure(WORKLOADS[name], corpus, options.without, options.rounds, options.seconds))
            print(f"{name}: {results[-1].ratio:.2f}× {results[-1].best_peer}", file=sys.stderr)
    print(f"Vector instructions: {tdx.simd_target()}\n\n{table(results)}")
    if options.chart:
        save_chart(results, options.chart)


if __name__ == "__main__":
    main()
