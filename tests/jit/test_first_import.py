"""Building on first import. A stand-in compiler hands over the library that the real one has already built."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from streams import run_script

from torchdataxx import jit

USE = "from torchdataxx import jit; print(jit.compile('def f(): return 7').get_method('f')())"
NOTICE = "torchdataxx.jit: compiling against torch"


@pytest.fixture
def start(tmp_path):
    """Starts a process that uses the extension, from a copy of the package and with a cache of the test's own."""
    shutil.copytree(Path(jit.__file__).parents[1], tmp_path / "torchdataxx")
    library = sys.modules["torchdataxx.jit._native"].__file__
    compiler = tmp_path / "compiler"
    compiler.write_text(f'#!/bin/sh\nfor output; do :; done\nsleep 0.2\ncp "{library}" "$output"\n')
    compiler.chmod(0o755)

    def process(**changes):
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "a cache"), "CXX": str(compiler)} | changes
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([sys.executable, "-c", USE], cwd=tmp_path, env=environment, text=True, **pipes)

    return process


def test_ranks_build_once_and_a_changed_source_builds_again(start, tmp_path):
    outputs = [rank.communicate(timeout=120) for rank in [start() for _ in range(3)]]
    assert [out for out, _ in outputs] == ["7\n"] * 3
    assert sorted(error.count(NOTICE) for _, error in outputs) == [0, 0, 1]
    assert start(CXX="absent").communicate() == ("7\n", "")

    with (tmp_path / "torchdataxx/jit/_sources/jit/script.h").open("a") as header:
        header.write("\n")
    assert NOTICE in start().communicate()[1]


def test_failures_give_one_message_and_leave_no_library(start, tmp_path):
    (tmp_path / "file").touch()
    failures = {
        "no C++ compiler named 'absent'": start(CXX="absent"),
        "failed to compile": start(CXX="false"),
        "XDG_CACHE_HOME chooses another place": start(XDG_CACHE_HOME=str(tmp_path / "file")),
    }
    for message, process in failures.items():
        error = process.communicate()[1]
        assert message in error.partition("\nImportError: ")[2] and error.count("Traceback") == 1
    assert [path.suffix for path in (tmp_path / "a cache/torchdataxx/jit").iterdir()] == [".lock"]


def test_the_package_itself_loads_nothing_that_links_libtorch():
    script = """
        for name, module in list(sys.modules.items()):
            if name.startswith("torchdataxx"):
                print(getattr(module, "__file__", ""))
    """
    (extension,) = (file for file in run_script(script).splitlines() if file.endswith(".so"))
    needed = subprocess.check_output(["readelf", "--dynamic", extension], text=True)
    assert "libstdc++" in needed and "libtorch" not in needed and "libc10" not in needed
