"""Random types make the round trip through every position, under AddressSanitizer."""

import json
import os
import subprocess

import pytest
import type_sample
from support import python

import cwrapxx

SEEDS = range(int(os.environ.get("CWRAPXX_SAMPLES", "1")))
TYPES = 12


def sanitiser_libraries():
    """Python isn't built with them, so they are loaded ahead of it. clang's glue runs with GCC's too."""
    found = (
        subprocess.check_output(["g++", f"-print-file-name={name}"], text=True)
        for name in ("libasan.so", "libstdc++.so")
    )
    return " ".join(path.strip() for path in found)


@pytest.mark.parametrize("seed", SEEDS)
def test_values_make_the_round_trip(declare, tmp_path, monkeypatch, seed):
    types = type_sample.sampled_types(seed, TYPES)
    declare(type_sample.header(types), "sample.h")
    monkeypatch.setenv("CXXFLAGS", f"{os.environ['CXXFLAGS']} -fsanitize=address")
    cwrapxx.build([declare(json.dumps(type_sample.declarations(types), indent=1))], tmp_path / "out")
    done = python(
        type_sample.__file__,
        seed,
        TYPES,
        PYTHONPATH=str(tmp_path / "out"),
        PYTHONMALLOC="malloc",
        LD_PRELOAD=sanitiser_libraries(),
        ASAN_OPTIONS="detect_leaks=0:detect_stack_use_after_return=1",
    )
    assert int(done.stdout) == TYPES * len(type_sample.POSITIONS) * 10
