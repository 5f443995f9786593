import numpy as np
import pytest
import soundfile


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("TORCHDATAXX_CACHE", str(folder))
    return folder / "shard-cache"


@pytest.fixture
def clip(tmp_path):
    """Writes noise of the given seconds under a name in the test's folder, and returns its path."""

    def write(name, seconds=0.5, format=None):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        samples = np.random.default_rng(list(name.encode())).integers(-9000, 9000, round(seconds * 8000), np.int16)
        soundfile.write(path, samples, 8000, format=format)
        return str(path)

    return write


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
