"""Random types make the round trip through every position, under AddressSanitizer."""

import json
import os

import pytest
import type_sample
from support import python, sanitised

import cwrapxx

SEEDS = range(int(os.environ.get("CWRAPXX_SAMPLES", "1")))
TYPES = 12


@pytest.mark.parametrize("seed", SEEDS)
def test_values_make_the_round_trip(declare, tmp_path, monkeypatch, seed):
    types = type_sample.sampled_types(seed, TYPES)
    declare(type_sample.header(types), "sample.h")
    monkeypatch.setenv("CXXFLAGS", f"{os.environ['CXXFLAGS']} -fsanitize=address")
    cwrapxx.build([declare(json.dumps(type_sample.declarations(types), indent=1))], tmp_path / "out")
    done = python(type_sample.__file__, seed, TYPES, **sanitised(tmp_path / "out"))
    assert int(done.stdout) == TYPES * len(type_sample.POSITIONS) * 10
