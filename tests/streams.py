"""What the pipeline tests share."""

import itertools
import json
import re
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import torch

import torchdataxx as tdx


def numbered_items(count, prefix=""):
    return {
        f"{prefix}{n:03}": {
            "n": n,
            "speaker": n % 3,
            "duration": 1 + n * 7 % 5,
            "x": 100 * n + torch.arange(1 + n * 7 % 5),
        }
        for n in range(count)
    }


def numbers(count):
    return tdx.immediate_dataset(numbered_items(count))


def plain(value):
    """Comparable with ==, dtypes and shapes included."""
    if isinstance(value, torch.Tensor):
        return str(value.dtype), tuple(value.shape), value.tolist()
    if isinstance(value, dict):
        return {name: plain(field) for name, field in value.items()}
    return [plain(part) for part in value] if isinstance(value, list) else value


def take(sampler, count):
    return [plain(element) for element in itertools.islice(sampler, count)]


def field(stream, name="n"):
    return [[item[name] for item in element] if isinstance(element, list) else element[name] for element in stream]


def outcome(sampler, expected=None):
    """The next element, or what ended the draw. Only a failure that matches the pattern `expected` is an outcome."""
    try:
        return plain(sampler.sample())
    except StopIteration:
        return "end"
    except tdx.PipelineError as error:
        if expected is None or not re.search(expected, str(error)):
            raise
        return "error"


def queued(sampler, n_threads):
    return sampler.queue(n_threads, 3) if n_threads else sampler


def saved(sampler):
    return json.loads(json.dumps(sampler.state_dict(), allow_nan=False))


def fail_on(*bad):
    def fail(item):
        if item["n"] in bad:
            raise ZeroDivisionError(f"bad number {item['n']}")
        return item

    return fail


def worker_threads():
    names = []
    for task in Path("/proc/self/task").iterdir():
        try:
            names.append((task / "comm").read_text())
        except OSError:  # it ended meanwhile
            continue
    return names.count("torchdataxx\n")


def eventually(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.005)
    return condition()


def run_script(source, **options):
    """Runs Python in a process of its own, which must end cleanly and in time. Returns what it printed."""
    header = "import itertools, os, signal, sys, threading, time\nimport torch\nimport torchdataxx as tdx\n"
    command = [sys.executable, "-W", "ignore", "-c", header + textwrap.dedent(source)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.strip()
