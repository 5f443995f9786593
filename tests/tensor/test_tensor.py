"""Factories, borrowing, call forms, text and bad input."""

import ctypes
import pickle
import resource
import weakref

import numpy as np
import pytest
import torch

from torchdataxx import tensor
from torchdataxx.tensor import DataType, Device


@pytest.mark.parametrize("dtype", DataType, ids=lambda dtype: dtype.name)
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3), (300, 211)])
def test_factories(dtype, shape):
    torch_dtype = getattr(torch, dtype.name)
    for name in ("ones", "zeros"):
        ours = getattr(tensor, name)(shape, dtype, Device("cpu"))
        theirs = getattr(torch, name)(shape, dtype=torch_dtype)
        assert torch.equal(torch.from_dlpack(ours), theirs)
        assert (ours.shape, ours.strides, ours.ndim, ours.dtype) == (shape, theirs.stride(), len(shape), dtype)
    assert tensor.empty(shape, torch_dtype, torch.device("cpu")).dtype is dtype


def test_defaults_and_queries():
    t = tensor.strided_empty((2, 3), (1, 4))
    assert (t.dtype, t.device, t.is_pinned(), t.is_contiguous()) == (DataType.float32, Device("cpu"), False, False)
    assert (t.size(-1), t.stride(1), t.numel()) == (3, 4, 6)
    t.shape.update_dim(0, 9)
    assert t.shape == (2, 3)


def test_call_forms():
    t = tensor.zeros(2, 3)
    assert t.view(3, 2).shape == t.view((3, 2)).shape == t.view(shape=[3, 2]).shape == (3, 2)
    assert tensor.view(t, 3, 2).shape == tensor.view(t, tensor.Shape([3, 2])).shape == (3, 2)
    assert t.permute(1, 0).strides == tensor.permute(t, (1, 0)).strides == (1, 3)
    assert tensor.contiguous(t) is t.contiguous() is t.to("cpu") is t.copy_(t) is t


@pytest.mark.parametrize("dims", [(0, 1), (1, 0)])
def test_contiguous_writes_into_out(dims):
    theirs = torch.arange(9.0).view(3, 3).permute(dims)
    out = tensor.zeros(3, 3)
    assert tensor.from_dlpack(theirs).contiguous(out=out) is out
    assert torch.equal(torch.from_dlpack(out), theirs)
    assert tensor.contiguous(out.permute(1, 0), out=out) is out
    assert torch.equal(torch.from_dlpack(out), theirs.T)
    for misfit in (tensor.zeros(9), tensor.zeros(3, 3, dtype=torch.int32), out.permute(1, 0)):
        with pytest.raises(ValueError, match="out"):
            out.contiguous(out=misfit)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda t: t.as_strided((2, 3), (4, 1)), ValueError, "out of bounds"),
        (lambda t: t.as_strided((2,), (-1,)), ValueError, "negative"),
        (lambda t: t.as_strided((2,), (1, 1)), ValueError, "differ in length"),
        (lambda t: t.as_strided((5,), (2**62,)), OverflowError, "overflows"),
        (lambda t: t.as_strided((2,), (2**62,)), OverflowError, "overflows"),
        (lambda t: t.as_strided((2**32, 2**32), (0, 0)), OverflowError, "overflows"),
        (lambda t: t.view(-1, -1), ValueError, "only one"),
        (lambda t: t.view(4, -1), ValueError, r"\[4, -1\] doesn't fit"),
        (lambda t: t.view(-2, -3), ValueError, "negative"),
        (lambda t: t.view(2**62, 2**62, -1), OverflowError, "overflows"),
        (lambda t: t.permute(1, 0).view(6), ValueError, "contiguous"),
        (lambda t: t.permute(0, 0), ValueError, "once"),
        (lambda t: t.permute(0), ValueError, "once"),
        (lambda t: t.permute(0, 2), IndexError, "out of range"),
        (lambda t: t.size(2), IndexError, "out of range"),
        (lambda t: t.copy_(torch.zeros(2)), ValueError, "broadcast"),
        (lambda t: t.copy_(torch.zeros(1, 2, 3)), ValueError, "broadcast"),
        (lambda t: t.copy_([1, 2, 3]), TypeError, "other"),
        (lambda t: t.as_strided((2,), (0,)).copy_(t.as_strided((2,), (1,))), ValueError, "share memory"),
        (lambda t: tensor.empty(0).view(0, -1), ValueError, "any size"),
        (lambda t: tensor.empty(-1), ValueError, "negative"),
        (lambda t: tensor.empty(2**64), OverflowError, "shape"),
        (lambda t: tensor.empty(2**62), OverflowError, "overflows"),
        (lambda t: tensor.empty(0, 2**40, 2**40), OverflowError, "overflows"),
        (lambda t: tensor.empty([1] * 65), ValueError, "at most 64"),
        (lambda t: tensor.empty(2, dtype=torch.float8_e5m2), TypeError, "float8"),
        (lambda t: tensor.empty(2, device="gpu"), ValueError, "gpu"),
        (lambda t: tensor.from_blob(0, [2]), ValueError, "null"),
        (lambda t: tensor.from_blob(t.data_ptr() + 1, [2]), ValueError, "aligned"),
        (lambda t: tensor.from_blob(2**64 - 8, [4]), OverflowError, "last address"),
        (lambda t: tensor.from_blob(t.data_ptr(), [2], device="cuda"), ValueError, "index"),
        (lambda t: tensor.from_blob(t.data_ptr(), [2]).as_strided([3], [1]), ValueError, "out of bounds"),
        (lambda t: tensor.from_dlpack([1]), TypeError, "list"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call(tensor.zeros(2, 3))


def test_borrowed_memory_is_shared_and_keeps_its_owner():
    memory = np.arange(6, dtype=np.int32)
    owner = weakref.ref(memory)
    columns = tensor.strided_from_blob(memory.ctypes.data, (3, 2), (1, 3), DataType.int32, "cpu", owner=memory)
    exported = torch.from_dlpack(columns.permute(1, 0))
    memory[0] = 9
    del memory, columns
    assert owner() is not None
    assert exported.tolist() == [[9, 1, 2], [3, 4, 5]]
    del exported
    tensor.zeros(1)  # torch lets go without the GIL, and the owner dies once Python code runs
    assert owner() is None


def test_writes_reach_borrowed_memory():
    memory = (ctypes.c_double * 4)()
    tensor.from_blob(ctypes.addressof(memory), (2, 2), DataType.float64).copy_(torch.tensor([1, 2]))
    assert list(memory) == [1, 2, 1, 2]


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64", "uint64", "complex64", "complex128"])
def test_debug_writes_values_that_read_back_exactly(dtype, tmp_path, capsys):
    values = np.frombuffer(np.random.default_rng(0).bytes(960), dtype).reshape(5, -1).T
    t = tensor.from_dlpack(values)
    t.debug(tmp_path / "values.txt")
    t.debug()
    assert capsys.readouterr().out == (tmp_path / "values.txt").read_text()
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "values.txt", dtype), values)


def test_text_of_odd_tensors(capsys, tmp_path):
    tensor.ones((), torch.bfloat16).debug()
    tensor.ones((2, 0), torch.bool).debug()
    assert capsys.readouterr().out.splitlines() == [
        "# Tensor(shape=[], strides=[], dtype=bfloat16, device=cpu)",
        "1",
        "# Tensor(shape=[2, 0], strides=[1, 1], dtype=bool, device=cpu)",
    ]
    with pytest.raises(FileNotFoundError):
        tensor.ones(1).debug(tmp_path / "missing" / "values.txt")


@pytest.mark.parametrize("name", ["cpu", "cuda", "cuda:0", "cuda:3", "mps:0", "xpu:1"])
def test_devices_are_named_as_in_torch(name):
    ours, theirs = Device(name), torch.device(name)
    assert (ours.type, ours.index, str(ours)) == (theirs.type, theirs.index, str(theirs))
    assert {ours} == {Device(theirs), Device(ours), Device(theirs.type, theirs.index), pickle.loads(pickle.dumps(ours))}
    assert ours != Device("cuda", 7)


@pytest.mark.parametrize("arguments", [[""], ["cuda:"], ["cuda:x"], ["cuda:-1"], ["cuda", -1], ["cuda:0", 1]])
def test_bad_devices(arguments):
    with pytest.raises(ValueError, match="device"):
        Device(*arguments)


def test_data_types_pickle():
    assert pickle.loads(pickle.dumps(DataType.bfloat16)) is DataType.bfloat16


def test_numpy_takes_a_tensor_as_an_array():
    t = tensor.ones(2, 3).permute(1, 0)
    array = np.asarray(t)
    assert (array.shape, array.dtype, array.ctypes.data) == ((3, 2), np.float32, t.data_ptr())
    assert not np.shares_memory(np.array(t), array)
    assert np.asarray(t, np.int16).tolist() == [[1, 1]] * 3

    constant = np.frombuffer(b"ab", np.uint8)
    shared = np.asarray(tensor.from_dlpack(constant), copy=False)
    assert np.shares_memory(shared, constant) and not shared.flags.writeable


def test_a_failed_debug_leaves_the_old_file(tmp_path):
    path = tmp_path / "values.txt"
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            tensor.ones(5000).debug(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {file: file.read_text() for file in tmp_path.iterdir()} == {path: "old"}
