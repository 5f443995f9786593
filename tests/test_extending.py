"""The manual's example of a new stage, built in a copy of the project."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BUILD = Path("build/dev")
MANUAL = (ROOT / "docs" / "extending.md").read_text()
PARTS = {path: text for text, path in re.findall(r"^```\w+\n((?://|#) (\S+)\n.*?)^```", MANUAL, re.M | re.S)}

USE = """
import itertools, json
import torchdataxx as tdx

def shuffled(seed=0):
    return tdx.immediate_dataset({f"{n:03}": {"n": n} for n in range(100)}).iterate(seed=seed).shuffle(10)

def numbers(stream):
    return [item["n"] for item in stream]

order = numbers(shuffled())
assert sorted(order) == list(range(100)) != order and all(n < place + 10 for place, n in enumerate(order))
assert order == numbers(shuffled().queue(2, 2)) != numbers(shuffled(1)) and len(shuffled()) == 100
for stop in (1, 50, 95):
    first, second = shuffled().batch(7).flatten(), shuffled().batch(7).flatten()
    done = numbers(itertools.islice(first, stop))
    second.load_state_dict(json.loads(json.dumps(first.state_dict())))
    assert done + numbers(second) == order
"""


def insert(path, before, text):
    content = path.read_text()
    assert before in content
    path.write_text(content.replace(before, text + before, 1))


def run(*command, folder):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT / "codegen")])}
    return subprocess.run(list(map(str, command)), cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    if not (ROOT / BUILD / "CMakeCache.txt").exists():
        pytest.skip("needs a checkout that was built with `make build`")
    copy = tmp_path_factory.mktemp("project")
    for folder in ("csrc", "declarations", "generated", "torchdataxx"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("*.so"))
    shutil.copy(ROOT / "CMakeLists.txt", copy)
    (copy / "csrc/pipeline/stages/shuffle.cpp").write_text(PARTS["csrc/pipeline/stages/shuffle.cpp"])
    insert(copy / "csrc/pipeline/stages/stages.h", "StagePtr batch(", PARTS["csrc/pipeline/stages/stages.h"])
    method = textwrap.indent(PARTS["declarations/sampler.yaml"], 6 * " ")
    insert(copy / "declarations/sampler.yaml", "      filter:\n", method)
    # With the checkout's own flags, ccache has most of the objects.
    flags = re.findall(r"^(?:TDX_WERROR|CMAKE_UNITY_BUILD):.*", (ROOT / BUILD / "CMakeCache.txt").read_text(), re.M)
    for command in (
        [sys.executable, "-m", "cwrapxx", "generate", "declarations", "--out", "generated"],
        [
            "cmake",
            "-B",
            BUILD,
            "-G",
            "Ninja",
            *(f"-D{flag}" for flag in flags),
            f"-DPython_EXECUTABLE={sys.executable}",
        ],
        ["cmake", "--build", BUILD],
    ):
        result = run(*command, folder=copy)
        assert result.returncode == 0, result.stdout + result.stderr
    return copy


def test_the_stage_is_short_and_works(project):
    assert len(PARTS) == 3 and sum(text.count("\n") for text in PARTS.values()) < 60
    result = run(sys.executable, "-c", USE, folder=project)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(("layer", "header"), [("pipeline", "audio/read.h"), ("text", "pipeline/host.h")])
def test_a_layer_cannot_include_one_that_it_does_not_name(project, layer, header):
    (project / "csrc" / layer / "trespass.cpp").write_text(f'#include "{header}"\n')
    result = run("cmake", "--build", BUILD, "--target", layer, folder=project)
    (project / "csrc" / layer / "trespass.cpp").unlink()
    assert result.returncode != 0 and re.search(f"{header}.*(No such file|not found)", result.stdout)
