"""Times calls through cwrapxx, pybind11 and nanobind: all in one run, alternating."""

from __future__ import annotations

import argparse
import importlib
import shutil
import statistics
import subprocess
import sys
import timeit
from collections.abc import Mapping
from pathlib import Path

import nanobind
import pybind11

from cwrapxx.building import CMAKE_DIR

HERE = Path(__file__).resolve().parent
BUILD = HERE / "build"
ROUNDS = 25
SECONDS_A_ROUND = 0.01

# Each statement with a check of its `result`.
Cases = Mapping[str, tuple[str, str]]
CALLS: Cases = {
    "Two ints": ("add(1, 2)", "result == 3"),
    "Keywords and defaults": ("scale(1.5, offset=1.0)", "result == 4"),
    "Method": ("p.sum()", "result == 3"),
    "Two objects": ("dot(p, p)", "result == 5"),
    "Fourth overload": ("pick(1.5)", "result == 4"),
}
CREATION: Cases = {
    "Returning a new object": ("mirror(p)", "dot(result, p) == 4"),
    "Constructor": ("Point(3.0, 4.0)", "result.sum() == 7"),
}
ARRAYS: Cases = {
    "NumPy array in": ("first_and_last(x)", "result == 99"),
    "New NumPy array out": ("count_to_array(100)", "result.dtype == 'int64' and (result == x).all()"),
}
ARRAY_SETUP = "import numpy; x = numpy.arange(100.0)"
CONTAINERS: Cases = {
    "List of 100 floats in": ("total(floats)", "result == sum(floats)"),
    "List of 100 ints out": ("count_to(100)", "result == list(range(100))"),
    "Dict of 10 in and out": ("same(table)", "result == table"),
}
SETUP = "p = Point(1.0, 2.0); floats = [i / 2 for i in range(100)]; table = {str(i): i for i in range(10)}"
TENSORS: Cases = {
    "Tensor in": ("rank(x)", "result == 2"),
    "Tensor in, new tensor out": ("detach(x)", "result is not x and result.equal(x)"),
}
TENSOR_SETUP = "import torch; x = torch.ones(2, 3)"


def build(*, tensors: bool) -> None:
    settings = {
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_CXX_COMPILER_LAUNCHER": shutil.which("ccache") or "",
        "Python_EXECUTABLE": sys.executable,
        "cwrapxx_DIR": CMAKE_DIR,
        "pybind11_DIR": pybind11.get_cmake_dir(),
        "nanobind_DIR": nanobind.cmake_dir(),
        "TENSORS": tensors,
    }
    configure = [
        "cmake",
        "-S",
        HERE,
        "-B",
        BUILD,
        "-G",
        "Ninja",
        *(f"-D{key}={value}" for key, value in settings.items()),
    ]
    for command in (configure, ["cmake", "--build", BUILD]):
        done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stdout + done.stderr)


def measure(statement: str, check: str, setup: str, modules: Mapping[str, str]) -> dict[str, float]:
    """The median nanoseconds of a call on each side, the loop's own few included."""
    timers = {}
    for side, module in modules.items():
        names = dict(vars(importlib.import_module(module)))
        exec(f"{setup}\nresult = {statement}", names)
        if not eval(check, names):
            sys.exit(f"{side} gave a wrong result for {statement}: {names['result']!r}")
        timer = timeit.Timer(statement, globals=names)
        timers[side] = timer, int(SECONDS_A_ROUND / (timer.timeit(2000) / 2000)) + 1
    rounds = [{side: timer.timeit(count) / count for side, (timer, count) in timers.items()} for _ in range(ROUNDS)]
    return {side: statistics.median(each[side] for each in rounds) * 1e9 for side in timers}


def report(cases: Cases, setup: str, prefix: str, peers: list[str]) -> dict[str, list[float]]:
    """Prints a row for each case, and gives the speed-ups over each peer."""
    ratios: dict[str, list[float]] = {peer: [] for peer in peers}
    for name, (statement, check) in cases.items():
        times = measure(statement, check, setup, {side: prefix + side for side in ["cwrapxx", *peers]})
        for peer in peers:
            ratios[peer].append(times[peer] / times["cwrapxx"])
        cells = "".join(f"{times[peer]:10.1f} {ratios[peer][-1]:5.2f}x" for peer in peers)
        print(f"{name:28}{times['cwrapxx']:8.1f}{cells}")
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tensors", action="store_true", help="also time torch.Tensor, which is slow to compile")
    tensors = parser.parse_args().tensors
    build(tensors=tensors)
    sys.path.insert(0, str(BUILD))

    print(f"{'Nanoseconds a call':28}{'cwrapxx':>8}{'pybind11':>10}{'nanobind':>17}")
    calls = report(CALLS, SETUP, "with_", ["pybind11", "nanobind"])
    creation = report(CREATION, SETUP, "with_", ["pybind11", "nanobind"])["pybind11"]
    arrays = report(ARRAYS, ARRAY_SETUP, "with_", ["pybind11", "nanobind"])
    others = report(CONTAINERS, SETUP, "with_", ["pybind11", "nanobind"])["pybind11"]
    if tensors:
        others += report(TENSORS, TENSOR_SETUP, "tensors_with_", ["pybind11"])["pybind11"]
    print(
        f"\nFirst five, geometric mean over pybind11: {statistics.geometric_mean(calls['pybind11']):.2f}x (target 4x)"
    )
    print(f"First five, least against nanobind: {min(calls['nanobind']):.2f}x (target above 1x)")
    print(f"New objects, least against pybind11: {min(creation):.2f}x (target 2x)")
    print(f"Arrays, least against either: {min(map(min, arrays.values())):.2f}x (target above 1x)")
    print(f"The others, least against pybind11: {min(others):.2f}x (target 1x)")


if __name__ == "__main__":
    main()
