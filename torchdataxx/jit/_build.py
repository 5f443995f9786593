"""Compiles the extension that links libtorch, once for each version of torch and of the sources."""

import fcntl
import hashlib
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pybind11
import torch

from torchdataxx._cores import core_count

_SOURCES = Path(__file__).with_name("_sources")
_TORCH = Path(torch.__file__).parent
_ABI = f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}"
# The time of a call is spent in libtorch, so more optimisation would only lengthen the first import.
_FLAGS = ["-std=c++20", "-O1", "-DNDEBUG", "-fPIC", "-fvisibility=hidden", _ABI]
_LIBRARIES = ["-lc10", "-ltorch_cpu", "-ltorch_python"]


def import_extension(name: str) -> None:
    library = _cached_path()
    if not library.exists():
        try:
            _build_once(library)
        except OSError as error:
            advice = "XDG_CACHE_HOME chooses another place"
            raise ImportError(f"torchdataxx.jit can't be built in {library.parent}: {error}. {advice}.") from None
    spec = importlib.util.spec_from_file_location(name, library)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    sys.modules[name] = module


def _cached_path() -> Path:
    digest = hashlib.sha256(repr((torch.version.git_version, pybind11.__version__, _FLAGS, _LIBRARIES)).encode())
    for path in sorted([*_SOURCES.rglob("*.h"), *_SOURCES.rglob("*.cpp")]):
        digest.update(path.read_bytes())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
    name = f"torch-{torch.__version__}-{digest.hexdigest()[:16]}{EXTENSION_SUFFIXES[0]}"
    return cache / "torchdataxx" / "jit" / name


def _build_once(library: Path) -> None:
    library.parent.mkdir(parents=True, exist_ok=True)
    # The system releases this lock when its holder dies, so a killed rank leaves nobody waiting.
    with library.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if library.exists():
            return
        compiler = _compiler()
        notice = f"torchdataxx.jit: compiling against torch {torch.__version__}, once, into {library.parent}"
        print(notice, file=sys.stderr, flush=True)
        with tempfile.TemporaryDirectory(dir=library.parent) as work:
            _compile(compiler, Path(work)).replace(library)


def _compiler() -> list[str]:
    command = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    if not shutil.which(command[0]):
        raise ImportError(
            f"torchdataxx.jit is compiled on first import, and there is no C++ compiler named '{command[0]}'. "
            "Set CXX to one, or install one: apt install g++, or conda install -c conda-forge cxx-compiler"
        )
    return command


def _compile(compiler: list[str], work: Path) -> Path:
    glue = _SOURCES / "glue"
    # The slowest come first. The runtime's other files are parts of runtime.cpp.
    sources = [_SOURCES / "jit" / name for name in ("script.cpp", "python.cpp", "files.cpp")]
    sources += [
        glue / "cwrapxx" / "runtime.cpp",
        *(path for path in glue.rglob("*.cpp") if path.parent.name != "cwrapxx"),
    ]
    headers = [_SOURCES, pybind11.get_include(), sysconfig.get_path("include"), _TORCH / "include"]

    def compile_one(number: int, source: Path) -> Path:
        output = work / f"{number}.o"
        _run(*compiler, *_FLAGS, *(f"-I{folder}" for folder in headers), "-c", source, "-o", output)
        return output

    with ThreadPoolExecutor(core_count()) as pool:
        objects = list(pool.map(compile_one, range(len(sources)), sources))
    # torch has loaded its libraries by the time this one loads, so it needs no path to them and suits any environment.
    _run(*compiler, "-shared", *objects, f"-L{_TORCH / 'lib'}", *_LIBRARIES, "-o", work / "library")
    return work / "library"


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        needs = "It needs a C++20 compiler, which CXX may name, and Python's headers (apt install python3-dev)"
        raise ImportError(f"torchdataxx.jit failed to compile. {needs}.\n{done.stderr[:4000]}")
