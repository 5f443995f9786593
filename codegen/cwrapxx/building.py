"""Compiles generated glue into an importable module."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from cwrapxx.faults import UsageError
from cwrapxx.generator import declaration_files, load, plugins_for, render
from cwrapxx.output import Output
from cwrapxx.plugins import Plugin

CMAKE_DIR = Path(__file__).parent / "cmake"
# By what the compiler's or the linker's report holds.
_ADVICE = {
    "copier_unless_copy_is_false": "C++ claims that a class can be copied, but it can't; give it 'copy: false'.",
    "multiple definition of": "If a header defines these without 'inline', add 'one_unit: true' to a declaration file.",
}


@dataclass(frozen=True, kw_only=True)
class BuildOptions:
    sources: Sequence[Path] = ()
    include_dirs: Sequence[Path] = ()
    library_dirs: Sequence[Path] = ()
    libraries: Sequence[str] = ()
    definitions: Sequence[str] = ()
    jobs: int | None = None
    """How many files to compile at once. Ninja chooses by default."""


def build(
    declarations: Iterable[str | PathLike[str]],
    out: str | PathLike[str],
    options: BuildOptions | None = None,
    plugins: Sequence[Plugin] = (),
) -> None:
    """Generates and compiles. `out` then holds the module, with its stubs beside it."""
    files, folder, options = declaration_files(declarations), Path(out).resolve(), options or BuildOptions()
    for path in (*options.sources, *options.include_dirs, *options.library_dirs):
        if not path.exists():
            raise UsageError(f"{path} does not exist")
    if options.jobs is not None and options.jobs < 1:
        raise UsageError(f"the number of jobs must be at least 1, not {options.jobs}")
    extension = load(files, plugins)
    output = render(extension, plugins_for(folder, plugins))
    output.write(folder)
    _compile(folder, options, [file.parent for file in files])
    stubs = {name.removeprefix("stubs/"): text for name, text in output.files.items() if name.startswith("stubs/")}
    place = extension.name.replace(".", "/")
    Output(stubs, [place, f"{place}.pyi"]).write(folder)


def _compile(out: Path, options: BuildOptions, declaration_dirs: Sequence[Path]) -> None:
    def lines(paths: Iterable[Path]) -> str:
        return "\n".join(dict.fromkeys(str(path.resolve()) for path in paths))

    settings = {
        "CMAKE_BUILD_TYPE": "Glue",  # Has no flags of its own.
        "CMAKE_CXX_FLAGS": f"-O2 -DNDEBUG {os.environ.get('CXXFLAGS', '')}",
        "CMAKE_C_FLAGS": f"-O2 -DNDEBUG {os.environ.get('CFLAGS', '')}",
        "CMAKE_CXX_COMPILER_LAUNCHER": shutil.which("ccache") or "",
        "CMAKE_MAKE_PROGRAM": _tool("ninja"),
        "Python_EXECUTABLE": sys.executable,
        "OUT": str(out),
        "SOURCES": lines(options.sources),
        "INCLUDE_DIRS": lines([*options.include_dirs, *declaration_dirs]),
        "LIBRARY_DIRS": lines(options.library_dirs),
        "LIBRARIES": "\n".join(options.libraries),
        "DEFINITIONS": "\n".join(options.definitions),
    }
    work = out / "cwrapxx-build"
    configure = [_tool("cmake"), "-S", str(CMAKE_DIR), "-B", str(work), "-G", "Ninja"]
    configure += [f"-D{name}={value}" for name, value in settings.items()]
    # Configuring takes longer than compiling one changed file, and Ninja notices every other reason to do it.
    stamp, wanted = work / "settings.txt", ascii([*configure, *map(os.environ.get, ("CC", "CXX", "LDFLAGS"))])
    if not stamp.exists() or stamp.read_text("utf-8") != wanted:
        (work / "CMakeCache.txt").unlink(missing_ok=True)
        _run(configure, out)
        stamp.write_text(wanted, "utf-8")
    jobs = [f"-j{options.jobs}"] if options.jobs else []
    _run([_tool("ninja"), "-C", str(work), "--quiet", *jobs], out)


def _tool(name: str) -> str:
    # The environment's own scripts are there even when it has not been activated.
    if found := shutil.which(name, path=os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])):
        return found
    raise UsageError(f"{name} is not installed; run: pip install {name}")


def _run(command: Sequence[str], out: Path) -> None:
    # Relative paths let ccache share the runtime's object between output folders.
    environment = os.environ | {"CCACHE_BASEDIR": str(out)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
    report = (done.stdout + done.stderr).strip()
    if done.returncode != 0:
        advice = "".join(f"\n{text}" for sign, text in _ADVICE.items() if sign in report)
        raise UsageError(f"the build failed:\n{report}{advice}")
    if "warning:" in report:
        print(report, file=sys.stderr)
