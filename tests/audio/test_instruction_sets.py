import os
import subprocess
import sys
from pathlib import Path

import pytest

FILES = ["test_read_transform.py", "test_resample.py", "test_write.py", "test_wave_transforms.py", "test_features.py"]


@pytest.mark.parametrize("limit", ["avx2", "baseline"])
def test_the_vector_code_with_fewer_instructions(limit):
    paths = [Path(__file__).with_name(name) for name in FILES]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *paths],
        env={**os.environ, "TORCHDATAXX_MAX_SIMD": limit},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
