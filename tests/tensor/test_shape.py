import array
import copy
import ctypes
import multiprocessing
import pickle

import numpy as np
import pytest
import torch

from torchdataxx.tensor import Shape


def test_it_is_a_sequence():
    shape = Shape([2, 3, 4])
    assert (len(shape), shape.rang(), shape.numel(), shape.empty()) == (3, 3, 24, False)
    assert list(shape) == shape.dims() == [2, 3, 4]
    assert (shape[0], shape[-1], shape.dim(-2), shape[1:], shape[::-2]) == (2, 4, 3, (3, 4), (4, 2))
    assert shape == (2, 3, 4) == Shape(range(2, 5)) == Shape(shape) == torch.Size([2, 3, 4]) == shape
    assert all(shape != other for other in [(2, 3), (2, 3, "4"), (2, 3, 2**70), None, Shape()])
    assert repr(shape) == "Shape([2, 3, 4])"
    assert (Shape().empty(), Shape().numel(), Shape([0]).empty(), Shape([0]).numel()) == (True, 1, False, 0)
    with pytest.raises(TypeError, match="unhashable"):
        hash(shape)


def test_changes():
    shape = Shape([2, 3])
    shape.add_dim(0, 5)
    shape.add_dim(3, 6)
    shape.add_dim(-1, 7)
    assert shape == (5, 2, 3, 6, 7)
    shape.update_dim(-2, 0)
    shape.swap_dims(0, -1)
    shape.remove_dim(1)
    assert shape == (7, 3, 0, 5)


@pytest.mark.parametrize(
    ("method", "arguments", "error"),
    [
        ("update_dim", (0, -1), ValueError),
        ("update_dim", (0, 2**62), OverflowError),
        ("update_dim", (2, 1), IndexError),
        ("add_dim", (0, -1), ValueError),
        ("add_dim", (0, 2**62), OverflowError),
        ("add_dim", (3, 1), IndexError),
        ("remove_dim", (-3,), IndexError),
        ("swap_dims", (0, 2), IndexError),
        ("dim", (2,), IndexError),
    ],
)
def test_a_refused_change_changes_nothing(method, arguments, error):
    shape = Shape([2, 3])
    with pytest.raises(error):
        getattr(shape, method)(*arguments)
    assert shape == (2, 3)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_integer_buffers(order, kind):
    largest = min(np.iinfo(kind).max, 2**56 + 1)
    sizes = np.array([3, 1, largest, 0, 5], order + kind)
    unaligned = np.frombuffer(b"x" + sizes.tobytes(), sizes.dtype, offset=1)
    for buffer in (sizes, sizes[::2], sizes[::-1], sizes[:0], np.broadcast_to(sizes[0], 4), unaligned):
        assert Shape(buffer).dims() == Shape(memoryview(buffer)).dims() == buffer.tolist()
    if kind.startswith("i"):
        with pytest.raises(ValueError, match=r"\[-2\] has a negative"):
            Shape(np.array([-2], order + kind))


def test_other_sources():
    for source in (array.array("h", [2, 3]), (ctypes.c_int * 2)(2, 3), bytes([2, 3]), torch.Size([2, 3])):
        assert Shape(source) == (2, 3)


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        (np.array([2.0]), TypeError, "integers"),
        (np.array([True]), TypeError, "integers"),
        (np.zeros(2, "i4,i4"), TypeError, "integers"),
        (np.ones((2, 2), int), ValueError, "one dimension"),
        (np.array(3), ValueError, "one dimension"),
        (np.array([2**63], np.uint64), OverflowError, "overflows"),
        (np.broadcast_to(1, 2**40), ValueError, "at most 64"),
        ([2**32, 2**32], OverflowError, "overflows"),
        ([2.5], TypeError, "float"),
    ],
)
def test_bad_sources(source, error, message):
    with pytest.raises(error, match=message):
        Shape(source)


@pytest.mark.parametrize("dims", [[], [2, 0, 2**40]])
def test_round_trips(dims):
    shape = Shape(dims)
    exported = np.asarray(shape)
    assert (exported.tolist(), exported.dtype, exported.flags.writeable) == (dims, np.int64, False)
    assert Shape(exported) == copy.copy(shape) == shape
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        assert pickle.loads(pickle.dumps(shape, protocol)) == shape


def test_an_exported_buffer_outlasts_changes():
    shape = Shape([2, 3])
    exported = memoryview(shape)
    for _ in range(50):
        shape.add_dim(0, 1)
    del shape
    assert exported.tolist() == [2, 3]


def test_round_trip_through_a_spawned_process():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        returned = pool.apply(copy.copy, (Shape([2, 3]),))
    assert (type(returned), returned) == (Shape, (2, 3))
