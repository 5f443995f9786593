import pytest
import torch

from torchdataxx.shards import _remote, save_shard


@pytest.fixture
def same():
    """Asserts that two dicts of items agree in every key, field, type and value."""

    def same(actual, expected):
        assert list(actual) == sorted(expected)
        for key, item in expected.items():
            assert actual[key].keys() == item.keys()
            for name, value in item.items():
                found = actual[key][name]
                assert type(found) is type(value)
                if isinstance(value, torch.Tensor):
                    assert (found.dtype, found.shape, found.tolist()) == (value.dtype, value.shape, value.tolist())
                else:
                    assert repr(found) == repr(value)

    return same


@pytest.fixture
def items():
    """The content of version-1.safetensors. Neither may ever change."""
    return {
        "b": {"wave": torch.tensor([[1, -2], [3, 4], [5, 6]], dtype=torch.int16), "text": "héllo", "n": -(2**63)},
        "a": {"wave": torch.zeros(0, 2, dtype=torch.int16), "text": "", "n": 1.5, "ok": True, "file": b"\0\xffab"},
        "ü": {"wave": torch.tensor(0.25), "key": "x", "n": 7, "ok": False},
    }


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache for remote shards, which are retried without delay."""
    monkeypatch.setenv("TORCHDATAXX_CACHE", str(tmp_path))
    monkeypatch.setattr(_remote, "_RETRY_DELAYS", (0, 0, 0, 0))
    return tmp_path / "shard-cache"


@pytest.fixture
def shard(tmp_path):
    def content(n):
        save_shard({f"k{n}": {"n": n, "blob": bytes(100_000)}}, tmp_path / "new")
        return (tmp_path / "new").read_bytes()

    return content
