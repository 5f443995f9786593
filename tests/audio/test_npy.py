import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from torchdataxx import functional as F


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def load(source):
    return F.read_npy("file", "array")({"file": source})["array"].numpy()


@pytest.mark.parametrize("order", ["<", ">"])
@pytest.mark.parametrize("code", ["?", "u1", "i1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"])
def test_every_dtype(code, order):
    array = np.arange(24).reshape(2, 3, 4).astype(order + code)
    assert_array_equal(load(npy(array)), array.astype(code), strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("shape", [(), (0,), (7,), (0, 3), (300, 80), (2, 3, 4)])
def test_shapes_and_orders(tmp_path, shape, version):
    array = np.random.default_rng(0).random(shape)
    for layout in (array, array.T):
        (tmp_path / "x.npy").write_bytes(npy(layout, version))
        assert_array_equal(load(tmp_path / "x.npy"), layout, strict=True)


GOOD = npy(np.zeros((100, 3), np.float32))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"PK\3\4", "npz"),
        (b"1 2 3", "not a .npy"),
        (GOOD[:-1], "cut short"),
        (GOOD[:50], "cut short"),
        (GOOD.replace(b"(100, 3), }        ", b"(99999999999, 3), }"), "cut short"),
        (GOOD.replace(b"(100, 3)", b"(100,-3)"), "negative"),
        (GOOD.replace(b"(100, 3), }" + b" " * 16, b"(9223372036854775807, 3), }"), "overflow"),
        (GOOD.replace(b"(100, 3)", b"(100, x)"), "malformed shape"),
        (GOOD.replace(b"shape", b"shope"), "no 'shape'"),
        (npy(np.array([{}], object)), "not objects"),
        (npy(np.array(["text"])), "text"),
        (npy(np.zeros(2, [("shape", "<f4")])), "records"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_file_and_the_cause(tmp_path, data, cause):
    (tmp_path / "x.npy").write_bytes(data)
    with pytest.raises(Exception, match=rf"x\.npy.*{cause}"):
        load(tmp_path / "x.npy")
