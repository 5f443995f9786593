"""The processor time and the memory that it takes to open a large manifest, in fresh processes."""

import argparse
import json
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from threading import Barrier

import pyarrow as pa

import torchdataxx as tdx

RANKS = 8

# The time includes whatever the reader imports.
READ_JSON_LINES = """
import pathlib, re, sys, time
import torchdataxx as tdx
start = time.process_time()
corpus = tdx.corpora.jsonl(sys.argv[1])
seconds = time.process_time() - start
peak = re.findall(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[0]
print(seconds, int(peak) * 1024, len(corpus), corpus[-1]["text"])
"""


def write_manifest(folder: Path, n_rows: int) -> Path:
    (folder / "speech.wav").touch()
    with (folder / "clips.jsonl").open("w") as file:
        for n in range(n_rows):
            row = {"audio_filepath": "speech.wav", "offset": n / 4, "duration": 3.5, "speaker": f"s{n % 500}"}
            print(json.dumps(row | {"text": f"This is sentence number {n}, of an ordinary length."}), file=file)
    return folder / "clips.jsonl"


def json_lines(manifest: Path, checkouts: list[Path]) -> None:
    """Medians of five, taken in turns."""
    runs: dict[Path, list[tuple[float, int]]] = {checkout: [] for checkout in checkouts}
    results = set()
    for _ in range(5):
        for checkout in checkouts:
            command = [sys.executable, "-c", READ_JSON_LINES, str(manifest)]
            environment = os.environ | {"PYTHONPATH": str(checkout)}
            printed = subprocess.check_output(command, cwd=manifest.parent, env=environment, text=True)
            seconds, peak, result = printed.split(None, 2)
            runs[checkout].append((float(seconds), int(peak)))
            results.add(result)
    if len(results) > 1:
        raise RuntimeError(f"the runs disagree: {results}")
    for checkout, figures in runs.items():
        times, peaks = zip(*figures, strict=True)
        print(f"{checkout}: {statistics.median(times):.2f} s, with a peak of {statistics.median(peaks) / 1e6:.0f} MB")


def memory(kind: str) -> int:
    """Pss shares each page out among the processes that map it."""
    return int(re.findall(rf"{kind}:\s*(\d+)", Path("/proc/self/smaps_rollup").read_text())[0]) << 10


def open_on_a_rank(saved: Path, warm_up: Path, together: Barrier) -> tuple[float, int, int]:
    """The processor time, and the memory of its own and of files that the rank gains."""
    tdx.corpora.table(warm_up)
    together.wait()
    own, shared, start = memory("Pss_Anon"), memory("Pss_File"), time.process_time()
    corpus = tdx.corpora.table(saved)
    seconds = time.process_time() - start
    # Enough rows to bring every page of the file into this process.
    for row in range(0, len(corpus), 64):
        corpus[row]
    together.wait()
    figures = seconds, memory("Pss_Anon") - own, memory("Pss_File") - shared
    together.wait()
    return figures


def arrow(manifest: Path) -> None:
    rows = tdx.corpora.jsonl(manifest).to_arrow()
    saved, warm_up = manifest.with_name("clips.arrow"), manifest.with_name("first.arrow")
    for file, content in (saved, rows), (warm_up, rows[:1]):
        with pa.ipc.new_file(str(file), rows.schema) as writer:
            writer.write_table(content)
    spawn = multiprocessing.get_context("spawn")
    with spawn.Manager() as manager, ProcessPoolExecutor(RANKS, spawn) as ranks:
        together = manager.Barrier(RANKS)
        results = [ranks.submit(open_on_a_rank, saved, warm_up, together) for _ in range(RANKS)]
        times, own, shared = zip(*(result.result() for result in results), strict=True)
    print(
        f"{len(rows):,} rows in {saved.stat().st_size / 1e6:.0f} MB: at most {max(times):.2f} s a rank. Together, "
        f"{RANKS} ranks hold {sum(shared) / 1e6:.0f} MB of the file and {sum(own) / 1e6:.0f} MB of their own."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("format", choices=["jsonl", "arrow"])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--beside", type=Path, action="append", default=[], help="another built checkout, for jsonl")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        manifest = write_manifest(Path(scratch), options.rows)
        if options.format == "jsonl":
            json_lines(manifest, [Path(tdx.__file__).parents[1], *map(Path.absolute, options.beside)])
        else:
            arrow(manifest)


if __name__ == "__main__":
    main()
