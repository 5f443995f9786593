"""The stubs before three checkers, and the docs' examples before doctest."""

import inspect
import os
import re
import sys

import pytest
from support import MANUAL, python

import cwrapxx

USAGE = """
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typing_extensions import assert_type

from kit._C import calls, forms, objects, traps, values

assert_type(calls.describeAll(1, dim=2), tuple[int, float, int, int, str])
assert_type(values.of_path("a"), Path)
assert_type(values.of_tokens({}), dict[str, tuple[list[dict[str, Any]], dict[str, Any] | None]])
assert_type(values.of_colour(values.Colour.red), values.Colour)
assert_type(objects.Bag((1, 2)).add(3)["a"], str)
assert_type(iter(objects.Bag([])), Iterator[int])
assert_type(2 * objects.Vector.makeUnit(), objects.Point)
assert_type(forms.view(forms.zeros(2, 3), (3, 2)), forms.Array)
assert_type(traps.Shadow().names(), list[str])
assert_type(traps.Shadow().Twin, traps.Twin)
values.of_json({"a": [1, None]})
values.checksum(objects.Bag([1]))
values.apply_on_thread(lambda: 5)
"""
# The lines that end in a comment must be refused.
NEWER_USAGE = """
import numpy as np
import torch
from numpy.typing import NDArray
from typing_extensions import assert_type

import features
import grids
import neighbour

floats, whole = np.ones(2, np.float32), np.ones(2, np.int8)
assert_type(grids.same(floats), NDArray[np.float32])
assert_type(grids.same(whole), NDArray[np.int8])
grids.sum(torch.ones(2))
grids.negate(whole)  # Another dtype.
assert_type(features.Mixer().mode, features.Mixer.Mode)
assert_type(features.Mixer.latency, int)
assert_type(neighbour.middle_c(), features.Note)
assert_type(features.look_up(0), str)
features.Pianist()
features.Player()  # Abstract.
features.Student()  # Abstract.
features.Mixer.channels = 1  # Read-only.
"""


@pytest.fixture(scope="module")
def mypy_settings(tmp_path_factory):
    path = tmp_path_factory.mktemp("mypy") / "mypy.ini"
    path.write_text(f"[mypy]\nstrict = True\ncache_dir = {path.parent}\n")
    return path


def test_stubtest(kit_folder, xxh_folder, mypy_settings, tmp_path):
    # These two are compiled out on purpose.
    (tmp_path / "absent.txt").write_text("kit._C.calls._absent\nkit._C.objects._Missing\n")
    options = ["--mypy-config-file", mypy_settings, "--allowlist", tmp_path / "absent.txt", "--ignore-unused-allowlist"]
    for folder, module in ((kit_folder, "kit._C"), (xxh_folder, "xxh")):
        assert "Success" in python("-m", "mypy.stubtest", module, *options, cwd=folder).stdout


def test_strict_mypy_and_pyright(kit_folder, xxh_folder, mypy_settings):
    (kit_folder / "usage.py").write_text(USAGE)
    files = ["usage.py", "kit/_C", xxh_folder / "xxh.pyi"]
    assert "Success" in python("-m", "mypy", "--config-file", mypy_settings, *files, cwd=kit_folder).stdout
    assert "0 errors" in python("-m", "pyright", "--pythonpath", sys.executable, *files, cwd=kit_folder).stdout
    python("usage.py", cwd=kit_folder)


def test_the_stubs_of_arrays_and_of_nested_static_and_abstract_members(
    safety_folder, grids_folder, features_folder, neighbour_folder, mypy_settings, tmp_path
):
    folders = {
        "safety": safety_folder,
        "grids": grids_folder,
        "features": features_folder,
        "neighbour": neighbour_folder,
    }
    path = os.pathsep.join(map(str, folders.values()))
    found = {"PYTHONPATH": path, "MYPYPATH": os.pathsep.join(str(each / "stubs") for each in folders.values())}
    options = ["--mypy-config-file", mypy_settings]
    assert "Success" in python("-m", "mypy.stubtest", *folders, *options, cwd=tmp_path, **found).stdout

    (tmp_path / "usage.py").write_text(NEWER_USAGE + "import safety\nsafety.Link()  # No constructor.\n")
    lines = (tmp_path / "usage.py").read_text().splitlines()
    refused = {str(number) for number, line in enumerate(lines, 1) if "#" in line}
    for checker in (["mypy", "--config-file", mypy_settings], ["pyright", "--pythonpath", sys.executable]):
        report = python("-m", *checker, "usage.py", cwd=tmp_path, check=False, **found).stdout
        assert set(re.findall(r"\.pyi?:(\d+):.* error:", report)) == refused, report


@pytest.mark.parametrize("page", ["arrays.md", "lifetimes.md"])
def test_the_examples_of_the_manual_run(page, tmp_path):
    """A block after a bold file name is appended to that file."""
    text = (MANUAL / page).read_text("utf-8")
    for name, code in re.findall(r"\*\*`(\S+)`\*\*[^\n]*\n\n```\w+\n(.*?)```", text, re.S):
        with (tmp_path / name).open("a") as file:
            file.write(code)
    cwrapxx.build([tmp_path], tmp_path / "out")
    report = python("-m", "doctest", "-v", "-o", "ELLIPSIS", MANUAL / page, cwd=tmp_path / "out").stdout
    assert f"{text.count('>>> ')} passed" in report


def test_everything_has_a_signature_at_run_time(kit, values, calls, objects, forms, traps):
    members = [
        getattr(module, name) for module in (kit, values, calls, objects, forms, traps) for name in module.__all__
    ]
    methods = [getattr(each, name) for each in members if isinstance(each, type) for name in vars(each)]
    routines = [each for each in members + methods if inspect.isbuiltin(each) or inspect.ismethoddescriptor(each)]
    assert len([inspect.signature(each) for each in routines if each.__name__ != "__new__"]) > 100


def test_the_examples_of_the_docs_run(kit_folder, xxh_folder):
    for folder, page in ((kit_folder, "kit.calls.md"), (xxh_folder, "xxh.md")):
        assert "3 passed" in python("-m", "doctest", "-v", f"docs/{page}", cwd=folder).stdout


def test_the_docs_use_public_names_and_list_aliases_once(kit_folder):
    page = (kit_folder / "docs" / "kit.calls.md").read_text("utf-8")
    assert [page.count(text) for text in ("describeAll", "nThreads", "`axis`", "_C", "_absent")] == [1, 1, 1, 0, 0]
    assert "nThreads" not in (kit_folder / "stubs/kit/_C/calls.pyi").read_text("utf-8")
