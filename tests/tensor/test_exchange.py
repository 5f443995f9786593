"""To and from torch, NumPy and the loader."""

import gc
import weakref

import numpy as np
import pytest
import torch
from streams import run_script

import torchdataxx as tdx
from torchdataxx import functional as F
from torchdataxx import tensor

DTYPES = [dtype.name for dtype in tensor.DataType]


@pytest.mark.parametrize("dtype", DTYPES)
def test_round_trips_keep_the_pointer_and_outlive_their_source(dtype):
    source = torch.arange(400_000).to(getattr(torch, dtype)).view(-1, 4)[1:, ::2]
    expected, address = source.clone(), source.data_ptr()
    ours = tensor.from_dlpack(source)
    assert (ours.data_ptr(), ours.strides, ours.dtype.name) == (address, (4, 2), dtype)
    if dtype != "bfloat16":
        array = np.from_dlpack(ours)
        assert (array.ctypes.data, array.flags.writeable) == (address, True)
        ours = tensor.from_dlpack(array)
        del array
    back = torch.from_dlpack(ours)
    del source, ours
    gc.collect()
    torch.zeros(400_000, dtype=expected.dtype)
    assert back.data_ptr() == address
    assert torch.equal(back, expected)


def test_our_memory_is_not_reused_while_exported():
    exported = [consumer(tensor.ones(100_000)) for consumer in (torch.from_dlpack, np.from_dlpack)]
    tensor.zeros(100_000)
    assert [float(each.sum()) for each in exported] == [100_000, 100_000]


@pytest.mark.parametrize("max_version", [None, (1, 0)])
@pytest.mark.parametrize("consumed", [False, True])
def test_the_source_dies_with_its_last_view(max_version, consumed):
    array = np.zeros(3)
    alive = weakref.ref(array)
    holder = tensor.from_dlpack(array).__dlpack__(max_version=max_version)
    if consumed:
        capsule, holder = holder, tensor.from_dlpack(holder)
        with pytest.raises(TypeError, match="has not been used"):
            tensor.from_dlpack(capsule)
    del array
    assert alive() is not None
    del holder
    assert alive() is None


def unaligned(values):
    return np.frombuffer(bytearray(b"x" + values.tobytes()), values.dtype, offset=1)


@pytest.mark.parametrize("change", [np.flip, unaligned, lambda values: values.astype(">f8")])
def test_awkward_arrays_come_as_read_only_copies(change):
    array = change(np.arange(5.0))
    ours = tensor.from_dlpack(array)
    assert torch.from_dlpack(ours).tolist() == array.tolist()
    with pytest.raises(ValueError, match="read-only"):
        ours.copy_(torch.zeros(5))


def test_lazy_views_give_their_values():
    numbers = torch.tensor([1 + 2j, 3 - 4j])
    for lazy in (numbers.conj(), numbers.conj().imag):
        ours = tensor.from_dlpack(lazy)
        assert torch.from_dlpack(ours).tolist() == lazy.tolist()
        with pytest.raises(ValueError, match="read-only"):
            ours.copy_(torch.zeros(2))


def test_a_parameter_is_taken_without_its_gradient():
    parameter = torch.nn.Parameter(torch.ones(2))
    assert tensor.from_dlpack(parameter).data_ptr() == parameter.data_ptr()


@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.eye(2).to_sparse(),
        lambda: torch.empty(2, device="meta"),
        lambda: torch.empty(2, dtype=torch.float8_e5m2),
        lambda: torch._efficientzerotensor(2),
        lambda: np.array(["a"]),
        lambda: np.zeros(2, "datetime64[s]"),
    ],
)
def test_other_kinds_are_refused(make):
    with pytest.raises(TypeError, match="only dense"):
        tensor.from_dlpack(make())


def test_read_only_memory_is_never_written(tmp_path):
    np.arange(4.0).tofile(tmp_path / "values")
    mapped = np.memmap(tmp_path / "values", np.float64, "r")
    ours = tensor.from_dlpack(mapped)
    assert ours.data_ptr() == mapped.ctypes.data
    with pytest.raises(ValueError, match="read-only"):
        ours.view(2, 2).copy_(torch.zeros(2))
    with pytest.raises(ValueError, match="read-only"):
        tensor.zeros(4, dtype=torch.float64).contiguous(out=ours)
    assert torch.from_dlpack(ours).add_(1).tolist() == [1, 2, 3, 4]
    shared = np.from_dlpack(ours, copy=False)
    assert (shared.ctypes.data, shared.flags.writeable, shared.tolist()) == (ours.data_ptr(), False, [0, 1, 2, 3])
    with pytest.raises(BufferError, match="read-only"):
        ours.__dlpack__(copy=False)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_a_viewed_torch_tensor_cannot_take_its_memory_away(dtype):
    source = torch.ones(1_000_000, dtype=dtype)
    exported = torch.from_dlpack(tensor.from_dlpack(source))
    for resize in (lambda: source.view(-1).resize_(9_000_000), lambda: source.untyped_storage().resize_(0)):
        with pytest.raises(RuntimeError, match="not resizable"):
            resize()
    source.resize_(2, 2)
    source.set_(torch.zeros(3, dtype=dtype))
    torch.zeros(1_000_000, dtype=dtype)
    assert exported.eq(1).all()


def test_memory_that_torch_has_moved_is_not_touched():
    source = torch.ones(1000, 1000)
    ours = tensor.from_dlpack(source).permute(1, 0)
    source.share_memory_()
    for use in (
        ours.contiguous,
        ours.debug,
        ours.__dlpack__,
        lambda: ours.copy_(torch.zeros(1)),
        lambda: tensor.empty(1000, 1000).copy_(ours),
        lambda: tdx.immediate_dataset({"a": {"x": ours}}),
    ):
        with pytest.raises(RuntimeError, match="moved the memory"):
            use()


def test_a_shrunken_storage_is_refused():
    source = torch.ones(1000)
    source.untyped_storage().resize_(8)
    with pytest.raises((ValueError, RuntimeError), match=r"resized|out of bounds"):  # older torch notices first
        tensor.from_dlpack(source)


def test_torch_cannot_grow_our_memory():
    with pytest.raises(RuntimeError, match="not resizable"):
        torch.from_dlpack(tensor.zeros(2)).resize_(100)


def test_the_loader_takes_a_tensor_without_aliasing():
    ours = tensor.ones(2, 3).permute(1, 0)
    stored = tdx.immediate_dataset({"a": {"x": ours}})
    constant = stored.map(lambda item: {"x": ours})
    buffer = tdx.TensorBuffer(0)
    buffer.push(ours)
    draws = [
        lambda: stored["a"]["x"],
        lambda: constant["a"]["x"],
        lambda: constant.sample(seed=0).batch(1).stack().sample()["x"][0],
        lambda: F.roll("x", 0, 0)({"x": ours})["x"],
    ]
    for draw in 2 * draws:
        received = draw()
        assert torch.equal(received, torch.ones(3, 2))
        received.zero_()
    held = constant["a"]["x"]
    ours.copy_(torch.tensor(5))
    assert [each.unique().tolist() for each in (stored["a"]["x"], held, buffer.pop(3))] == [[1]] * 3


def test_torch_without_the_exchange_table():
    source = """
        from torchdataxx import tensor
        torch.Tensor.__dlpack_c_exchange_api__ = None
        wave = torch.arange(3.0, requires_grad=True)
        print(tensor.from_dlpack(wave).data_ptr() == wave.data_ptr(), tdx.immediate_dataset({"a": {"x": wave}})["a"])
    """
    assert run_script(source) == "True {'x': tensor([0., 1., 2.])}"
