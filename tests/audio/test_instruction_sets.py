import os
import subprocess
import sys
from pathlib import Path

import pytest

SUBJECTS = ["read_transform", "resample", "write", "wave_transforms", "features", "levels", "spec_augment"]


@pytest.mark.parametrize("limit", ["avx2", "baseline"])
def test_the_vector_code_with_fewer_instructions(limit):
    paths = [Path(__file__).with_name(f"test_{subject}.py") for subject in SUBJECTS]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *paths],
        env={**os.environ, "TORCHDATAXX_MAX_SIMD": limit},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
