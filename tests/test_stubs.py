"""The stubs match the extension, and give editors the right types."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

USE = """
from typing import Any

import torch
from typing_extensions import assert_type

import torchdataxx as tdx
from torchdataxx import audio, functional as F

clips = tdx.corpora.ljspeech("corpus").permute_sample(seed=0).map(F.read_audio_transform(mono=True))
for batch in clips.filter(lambda item: item["duration"] > 1).batch(8).stack().queue(2, 4):
    assert_type(batch, dict[str, Any])
assert_type(clips.batch(8).sample(), list[dict[str, Any]])
assert_type(audio.read_audio("a.wav"), tuple[torch.Tensor, float])
clips.batch("eight")
"""


def run(*arguments):
    return subprocess.run([sys.executable, "-m", *map(str, arguments)], cwd=ROOT, capture_output=True, text=True)


def test_stubtest_passes():
    result = run("mypy.stubtest", "torchdataxx._C", "--mypy-config-file", "pyproject.toml")
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("checker", ["mypy", "pyright"])
def test_checkers_see_the_types_and_only_the_mistake(checker, tmp_path):
    (tmp_path / "use.py").write_text(USE)
    options = ["--pythonpath", sys.executable, "torchdataxx/_C"] if checker == "pyright" else []
    errors = [line for line in run(checker, *options, tmp_path / "use.py").stdout.splitlines() if " error: " in line]
    assert len(errors) == 1 and f"use.py:{USE.count(chr(10))}:" in errors[0], errors
