"""The example, against PyPI's xxhash."""

import importlib

import pytest
import xxhash
from hypothesis import given
from hypothesis import strategies as st

# Repeated, to pass the lengths at which xxHash changes its method.
PIECES = st.lists(st.builds(bytes.__mul__, st.binary(), st.integers(1, 200)), max_size=4)


@pytest.fixture(scope="module")
def xxh(xxh_folder):
    return importlib.import_module("xxh")


@pytest.mark.parametrize(
    ("name", "stream", "digest", "seed_bits"),
    [
        ("xxh32", "Stream32", "digest", 32),
        ("xxh64", "Stream64", "digest", 64),
        ("xxh3_64", "Stream3", "digest", 64),
        ("xxh3_128", "Stream3", "digest128", 64),
    ],
)
@given(pieces=PIECES, seed=st.integers(0, 2**64 - 1))
def test_hashes_agree(xxh, name, stream, digest, seed_bits, pieces, seed):
    data, seed = b"".join(pieces), seed % 2**seed_bits
    state = getattr(xxh, stream)(seed)
    for piece in pieces:
        state.update(memoryview(piece))
    expected = getattr(xxhash, name)(data, seed=seed).intdigest()
    assert getattr(xxh, name)(data, seed) == getattr(state, digest)() == expected
    state.reset()
    assert getattr(state, digest)() == getattr(xxhash, name)().intdigest()


def test_seeds_are_unsigned(xxh):
    for seed in (-1, 2**32):
        with pytest.raises(OverflowError, match="seed"):
            xxh.xxh32(b"", seed)
