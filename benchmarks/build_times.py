"""Measures the generator's edit-and-build loop. Compiler caches are off."""

from __future__ import annotations

import argparse
import itertools
import os
import resource
import shlex
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

import pybind11

ROOT = Path(__file__).resolve().parents[1]
COMPILER = shlex.split(os.environ.get("CXX", "c++"))
FLAGS = ["-std=c++20", "-O2", "-DNDEBUG", "-fPIC", "-fvisibility=hidden", "-fvisibility-inlines-hidden", "-shared"]
FLAGS += [f"-I{sysconfig.get_path('include')}", f"-I{pybind11.get_include()}"]
SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")
CPP_TYPES = {"uint16": "std::uint16_t", "int32": "std::int32_t", "uint32": "std::uint32_t", "int": "std::int64_t"}
CPP_TYPES |= {"uint64": "std::uint64_t", "float32": "float", "float": "double"}


def run(*command: object, cwd: Path | None = None) -> float:
    """The seconds that a command takes."""
    start = time.perf_counter()
    subprocess.run([str(word) for word in command], check=True, cwd=cwd, env=os.environ | {"CCACHE_DISABLE": "1"})
    return time.perf_counter() - start


def cwrapxx(*arguments: object) -> float:
    return run(sys.executable, "-m", "cwrapxx", *arguments)


def processor_seconds(action: Callable[[], object]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    action()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def signatures(count: int) -> Iterator[tuple[str, dict[str, str]]]:
    for number, types in zip(range(count), itertools.cycle(itertools.product(CPP_TYPES, repeat=4))):
        yield f"f{number}", dict(zip("abcd", types, strict=True))


def write_api(folder: Path, count: int) -> Path:
    """Declares and defines functions, of which the first 2,401 have distinct signatures."""
    header = ["#pragma once", "#include <cstdint>"]
    lines = ["module: many", "includes: [many.h]", "functions:"]
    for name, arguments in signatures(count):
        parameters = ", ".join(f"{CPP_TYPES[type_]} {argument}" for argument, type_ in arguments.items())
        header.append(f"inline double {name}({parameters}) {{ return double(a) + double(b) + double(c) + double(d); }}")
        lines += [f"  {name}:", "    args:", *(f"      {each}: {type_}" for each, type_ in arguments.items())]
        lines.append("    returns: float")
    (folder / "many.h").write_text("\n".join(header) + "\n")
    (folder / "many.yaml").write_text("\n".join(lines) + "\n")
    return folder / "many.yaml"


def generation(folder: Path) -> None:
    def median_time(declarations: Path, name: str) -> float:
        return statistics.median(cwrapxx("generate", declarations, "--out", folder / f"{name}{n}") for n in range(3))

    print(f"Generating this project: {median_time(ROOT / 'declarations', 'project'):.2f} s (target under 1 s)")
    idle, few, many = (median_time(write_api(folder, count), f"many{count}-") for count in (1, 500, 5000))
    growth = (many - idle) / (few - idle)
    print(
        f"Generating 500 and 5,000 functions: {few:.2f} s and {many:.2f} s; net of start, {growth:.1f}x (linear is 10x)"
    )


def editing(folder: Path) -> None:
    declarations, out = write_api(folder, 500), folder / "out"

    def build_and_import(check: str) -> tuple[float, int]:
        before = {path: path.stat().st_mtime_ns for path in out.rglob("*.o")}
        seconds = cwrapxx("build", declarations, "--out", out) + run(sys.executable, "-c", check, cwd=out)
        return seconds, sum(before.get(path) != path.stat().st_mtime_ns for path in out.rglob("*.o"))

    build_and_import("import many")
    seconds, compiled = build_and_import("import many")
    print(f"Nothing changed: {seconds:.2f} s, {compiled} files compiled (target 0)")
    # The new line moves every declaration below it.
    declarations.write_text(declarations.read_text().replace("  f0:\n", "  f0:\n    aliases: first\n"))
    seconds, compiled = build_and_import("import many; assert many.first(1, 2, 3, 4) == 10")

    spec = find_spec("torch")
    if spec is None or spec.origin is None:
        sys.exit("The comparison needs torch's headers.")
    headers = Path(spec.origin).parent / "include"
    source = folder / "one.cpp"
    source.write_text(
        '#include <torch/extension.h>\nPYBIND11_MODULE(one, m) { m.def("f", [](at::Tensor x) { return x + 1; }); }\n'
    )
    includes = [f"-I{headers}", f"-I{headers}/torch/csrc/api/include"]
    peer = run(*COMPILER, *FLAGS, *includes, "-c", source, "-o", folder / "one.o")
    print(f"One of 500 declarations changed, to imported: {seconds:.2f} s, {compiled} file compiled")
    print(f"A one-function torch/extension.h module: {peer:.1f} s; ours takes {seconds / peer:.2f} of it (target 0.33)")


def compilation(folder: Path) -> None:
    declarations = write_api(folder, 500)
    lines = ["#include <pybind11/pybind11.h>", '#include "many.h"', "PYBIND11_MODULE(by_hand, m) {"]
    for name, arguments in signatures(500):
        named = ", ".join(f'pybind11::arg("{argument}")' for argument in arguments)
        lines.append(f'  m.def("{name}", &{name}, {named});')
    (folder / "by_hand.cpp").write_text("\n".join([*lines, "}\n"]))

    ours = processor_seconds(lambda: cwrapxx("build", declarations, "--out", folder))
    peer = processor_seconds(lambda: run(*COMPILER, *FLAGS, folder / "by_hand.cpp", "-o", folder / f"by_hand{SUFFIX}"))
    sizes = []
    for module in ("many", "by_hand"):
        run("strip", folder / f"{module}{SUFFIX}")
        run(sys.executable, "-c", f"import {module}; assert {module}.f499(1, 2, c=3, d=4) == 10", cwd=folder)
        sizes.append((folder / f"{module}{SUFFIX}").stat().st_size / 1024)
    print(
        f"500 functions, processor time: {ours:.1f} s against pybind11's {peer:.1f} s, {ours / peer:.2f} (target 0.5)"
    )
    print(f"500 functions, size: {sizes[0]:.0f} KiB against {sizes[1]:.0f} KiB, {sizes[0] / sizes[1]:.2f} (target 0.5)")


def main() -> None:
    parts = {part.__name__: part for part in (generation, editing, compilation)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, help="run one part")
    only = parser.parse_args().only
    for name in [only] if only else parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
