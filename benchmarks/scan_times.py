"""Times tinyxml2 from its header to an imported module, beside the same API in pybind11. Compiler caches are off."""

from __future__ import annotations

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.build_times import COMPILER, FLAGS, SUFFIX, cwrapxx, processor_seconds, run
from cwrapxx.scanning import ScanOptions
from cwrapxx.scanning.declaring.module import plan_module
from cwrapxx.scanning.declaring.tree import Map
from cwrapxx.scanning.facts import Function, Kind, Record
from cwrapxx.scanning.headers.collecting import read_library

HEADER = Path("/usr/include/tinyxml2.h")
CHECK = """
import {} as xml
document = xml.XMLDocument(True, xml.Whitespace.PRESERVE_WHITESPACE)
document.Parse("<a>b</a>", *{})
assert document.RootElement().GetText() == "b"
"""


def definition(function: Function, record: Record) -> str:
    types = ", ".join(
        ("const " if each.type.const and each.type.kind is Kind.RECORD else "") + each.type.spelling
        for each in function.parameters
    )
    named = "".join(f', py::arg("{each.name}_{place}")' for place, each in enumerate(function.parameters))
    if function.is_constructor:
        return f".def(py::init<{types}>(){named})"
    constness = ", py::const_" if function.is_const else ""
    member = f"py::overload_cast<{types}>(&{function.qualified}{constness})"
    policy = ", py::return_value_policy::reference_internal" if function.result.points_to(Kind.RECORD) else ""
    return f'.def{"_static" if function.is_static else ""}("{function.name}", {member}{named}{policy})'


def by_hand() -> Iterator[str]:
    """One `.def` for each overload that scan declares. It has no defaults, descriptions, overrides or `char**`."""
    options = ScanOptions(module="by_hand")
    library = read_library([HEADER], options)
    entries = (item.value for item in plan_module(library, [], options, {}).items if isinstance(item.value, Map))
    called = {source for entry in entries for source in entry.sources}
    yield from ("#include <pybind11/pybind11.h>", "#include <tinyxml2.h>", "namespace py = pybind11;")
    yield "PYBIND11_MODULE(by_hand, m) {"
    for name, enum in library.enums.items():
        values = "".join(f'.value("{value}", {name}::{value})' for value in enum.values)
        yield f'py::enum_<{name}>(m, "{enum.name}"){values};'
    for name, record in library.records.items():
        holder = f"std::unique_ptr<{name}{'' if record.is_destructible else ', py::nodelete'}>"
        holder = holder if name != "tinyxml2::XMLDocument" else f"std::unique_ptr<{name}, py::nodelete>"
        yield f'py::class_<{", ".join([name, *record.bases, holder])}>(m, "{record.name}")'
        for each in record.functions:
            is_plain = not any(parameter.type.points_to(Kind.POINTER) for parameter in each.parameters)
            if each.signature in called and is_plain and not (each.is_constructor and record.is_abstract):
                yield definition(each, record)
        yield ";"
    yield "}"


def ours(folder: Path) -> None:
    scanning = cwrapxx("scan", HEADER, "--module", "scanned", "--out", folder / "api.yaml")
    building = cwrapxx("build", folder / "api.yaml", "--out", folder, "-l", "tinyxml2")
    run(sys.executable, "-c", CHECK.format("scanned", []), cwd=folder)
    print(f"scan takes {scanning:.1f} s, and build {building:.1f} s")


def peer(folder: Path) -> None:
    compiling = run(*COMPILER, *FLAGS, folder / "by_hand.cpp", "-ltinyxml2", "-o", folder / f"by_hand{SUFFIX}")
    print(f"pybind11 compiles in {compiling:.1f} s")
    run(sys.executable, "-c", CHECK.format("by_hand", [8]), cwd=folder)


def seconds(side: Callable[[Path], None], folder: Path) -> tuple[float, float]:
    """By the clock, and of the processors."""
    start = time.perf_counter()
    busy = processor_seconds(lambda: side(folder))
    return time.perf_counter() - start, busy


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "by_hand.cpp").write_text("\n".join(by_hand()) + "\n")
        times = zip(("Elapsed", "Processor time"), seconds(ours, folder), seconds(peer, folder), strict=True)
        for label, own, other in times:
            print(f"{label}: {own:.1f} s against pybind11's {other:.1f} s, {own / other:.2f} (target 0.5)")


if __name__ == "__main__":
    main()
