"""The DLPack protocol field by field, and memory on devices."""

import ctypes
import enum

import numpy as np
import pytest
import torch

import torchdataxx as tdx
from torchdataxx import functional as F
from torchdataxx import tensor
from torchdataxx.tensor import Device

CPU, CUDA, CUDA_HOST, METAL, MADE_UP = 1, 2, 3, 8, 99
READ_ONLY, IS_COPIED = 1, 2
UNMAPPED = 4096  # the host would crash if it read this address
NAME = b"dltensor_versioned"
Deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
needs_no_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="tests a machine without a GPU")


class Managed(ctypes.Structure):
    """DLManagedTensorVersioned, flattened."""

    _fields_ = [
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", Deleter),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    ]


def numbers(*values):
    return (ctypes.c_int64 * len(values))(*values)


class Producer:
    """Describes a float32 [2, 3] as it is told to, and counts the calls of its deleter."""

    everyone = []  # noqa: RUF012  (a deleter must outlive the tensors that call it)

    def __init__(self, **fields):
        self.everyone.append(self)
        self.deleted = 0
        self.values = np.arange(8, dtype=np.float32)
        self.managed = Managed(1, 0, None, Deleter(self.delete), 0, self.values.ctypes.data, CPU, 0, 2, 2, 32, 1)
        for name, value in {"shape": numbers(2, 3), **fields}.items():
            setattr(self.managed, name, value)

    def delete(self, pointer):
        self.deleted += 1

    def __dlpack_device__(self):
        return enum.Enum("Kind", {"only": self.managed.device_type}).only, self.managed.device_id

    def __dlpack__(self, *, stream=None, max_version=None):
        self.stream = stream
        return new_capsule(ctypes.addressof(self.managed), NAME, None)


def exported(source, **options):
    capsule = source.__dlpack__(max_version=(1, 0), **options)
    managed = Managed.from_address(capsule_pointer(capsule, NAME))
    managed.capsule = capsule
    return managed


@pytest.mark.skipif("max_version" not in torch.Tensor.__dlpack__.__code__.co_varnames, reason="needs DLPack 1 in torch")
@pytest.mark.parametrize("dtype", [dtype.name for dtype in tensor.DataType])
def test_we_describe_a_tensor_as_torch_does(dtype):
    source = torch.zeros(4, 6, dtype=getattr(torch, dtype))[1:, ::2]
    ours, theirs = exported(tensor.from_dlpack(source)), exported(source)
    for field in ("major", "flags", "data", "device_type", "device_id", "ndim", "code", "bits", "lanes", "byte_offset"):
        assert getattr(ours, field) == getattr(theirs, field), field
    assert (ours.shape[:2], ours.strides[:2]) == ([3, 3], [6, 2])


def test_export_options():
    ours = tensor.ones(3)
    assert exported(tensor.empty(0, 3)).data is None
    assert exported(ours, copy=False, dl_device=(CPU, 0), stream=None).data == ours.data_ptr()
    copied = exported(ours, copy=True)
    assert (copied.flags, copied.data != ours.data_ptr()) == (IS_COPIED, True)
    assert exported(tensor.from_dlpack(Producer(flags=READ_ONLY)), copy=False).flags == READ_ONLY
    assert '"dltensor"' in repr(ours.__dlpack__(max_version=(0, 8)))
    assert '"dltensor_versioned"' in repr(ours.__dlpack__(max_version=(2, 0)))
    with pytest.raises(BufferError, match="cuda:0"):
        ours.__dlpack__(dl_device=(CUDA, 0))
    with pytest.raises(ValueError, match="stream"):
        ours.__dlpack__(stream=1)


def test_null_strides_an_offset_and_a_later_minor_version():
    producer = Producer(byte_offset=8, minor=99)
    ours = tensor.from_dlpack(producer)
    assert (np.from_dlpack(ours).tolist(), producer.deleted) == ([[2, 3, 4], [5, 6, 7]], 0)
    del ours
    assert producer.deleted == 1


def test_what_may_be_null():
    assert np.from_dlpack(tensor.from_dlpack(Producer(deleter=Deleter(), ndim=0, shape=None))).tolist() == 0
    assert tensor.from_dlpack(Producer(data=None, shape=numbers(0, 3), strides=numbers(3, -1))).shape == (0, 3)


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"major": 2}, BufferError),
        ({"ndim": -1}, BufferError),
        ({"shape": None}, BufferError),
        ({"shape": numbers(2, -3)}, ValueError),
        ({"shape": numbers(2**40, 2**40)}, OverflowError),
        ({"strides": numbers(-3, 1)}, TypeError),
        ({"lanes": 4}, TypeError),
        ({"byte_offset": 1}, TypeError),
        ({"data": None}, TypeError),
    ],
)
def test_a_refused_tensor_is_deleted_once(fields, error):
    producer = Producer(**fields)
    with pytest.raises(error):
        tensor.from_dlpack(producer)
    assert producer.deleted == 1


def test_a_producers_copy_takes_no_writes():
    with pytest.raises(ValueError, match="read-only"):
        tensor.from_dlpack(Producer(flags=IS_COPIED)).copy_(torch.zeros(3))


def test_a_producer_from_before_versions():
    class Old:
        def __dlpack__(self, stream=None):
            return np.arange(3).__dlpack__()

    assert np.from_dlpack(tensor.from_dlpack(Old())).tolist() == [0, 1, 2]


def test_a_producers_refusal_reaches_the_caller():
    class Unwilling:
        def __dlpack__(self, **options):
            raise BufferError("not today")

    with pytest.raises(BufferError, match="not today"):
        tensor.from_dlpack(Unwilling())


def test_a_capsule_may_die_while_an_error_is_raised():
    producer = Producer()
    with pytest.raises(TypeError, match="has no len"):
        len(tensor.from_dlpack(producer).__dlpack__())
    assert producer.deleted == 1


def test_pinned_memory_is_the_hosts():
    ours = tensor.from_dlpack(Producer(device_type=CUDA_HOST))
    assert (ours.device, ours.is_pinned(), ours.view(6).is_pinned()) == (Device("cpu"), True, True)
    assert torch.from_dlpack(ours).tolist() == [[0, 1, 2], [3, 4, 5]]


def test_an_offset_is_not_added_to_a_handle():
    for device_type, expected in [(METAL, (UNMAPPED, 8)), (MADE_UP, (UNMAPPED, 8)), (CUDA, (UNMAPPED + 8, 0))]:
        ours = tensor.from_dlpack(Producer(device_type=device_type, data=UNMAPPED, byte_offset=8))
        managed = exported(ours.permute(1, 0))
        assert (managed.data, managed.byte_offset) == expected


def test_views_work_on_any_device():
    ours = tensor.from_dlpack(Producer(device_type=MADE_UP, device_id=3, data=UNMAPPED))
    assert ours.contiguous() is ours.to(ours.device) is ours
    view = ours.view(3, 2).permute(1, 0)
    assert (view.__dlpack_device__(), view.device) == ((MADE_UP, 3), Device("dlpack99", 3))
    assert tensor.from_dlpack(view).info() == "Tensor(shape=[2, 3], strides=[1, 2], dtype=float32, device=dlpack99:3)"
    with pytest.raises(BufferError, match="without a copy"):
        view.__dlpack__(dl_device=(CPU, 0), copy=False)


@pytest.mark.parametrize("device", ["dlpack99:0", pytest.param("cuda:0", marks=needs_no_gpu)])
@pytest.mark.parametrize(
    "use",
    [
        lambda t: t.permute(1, 0).contiguous(),
        lambda t: t.to("cpu"),
        lambda t: t.debug(),
        lambda t: t.copy_(torch.zeros(3)),
        lambda t: tensor.zeros(2, 3).copy_(t),
        lambda t: t.__dlpack__(copy=True),
        lambda t: np.from_dlpack(t, device="cpu"),
        lambda t: tdx.TensorBuffer(0).push(t),
        lambda t: F.roll("x", 0, 1)({"x": t}),
        lambda t: tdx.immediate_dataset({"a": {"x": t}}).iterate().batch(1).stack().sample(),
    ],
)
def test_device_memory_is_never_read_as_the_hosts(device, use):
    with pytest.raises(
        (AssertionError, BufferError, RuntimeError, ValueError), match=r"(?i)cuda|gpu|device|on the CPU"
    ):
        use(tensor.from_blob(UNMAPPED, (2, 3), device=device))


def test_streams_are_agreed_with_producer_and_consumer(monkeypatch):
    waits = []

    class Stream:
        cuda_stream = 0

        def __init__(self, index):
            self.synchronize = lambda: waits.append(index)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_stream", Stream)
    for Stream.cuda_stream, expected in [(0, None), (77, 77)]:
        producer = Producer(device_type=CUDA, device_id=2, data=UNMAPPED)
        ours = tensor.from_dlpack(producer)
        assert producer.stream == expected
    ours.__dlpack__(stream=-1)
    ours.__dlpack__(stream=77)
    assert waits == []
    ours.__dlpack__(stream=5)
    ours.__dlpack__()
    assert waits == [2, 2]


@needs_no_gpu
@pytest.mark.parametrize("options", [{"device": "cuda"}, {"pin_memory": True}])
def test_without_a_gpu_the_error_is_torchs(options):
    with pytest.raises((AssertionError, RuntimeError)) as theirs:
        torch.empty_strided((2,), (1,), **options)
    with pytest.raises(theirs.type) as ours:
        tensor.zeros(2, **options)
    assert str(ours.value) == str(theirs.value)


@needs_gpu
def test_copies_on_a_gpu():
    source = torch.arange(6.0).view(2, 3)
    ours = tensor.from_dlpack(source).to("cuda")
    assert (ours.device, ours.to("cuda") is ours) == (Device("cuda", torch.cuda.current_device()), True)
    assert torch.from_dlpack(ours).data_ptr() == ours.data_ptr()
    assert torch.equal(torch.from_dlpack(ours.permute(1, 0).contiguous().to("cpu")), source.T)
    assert np.from_dlpack(ours.copy_(tensor.ones(3, device="cuda")), device="cpu").tolist() == [[1] * 3] * 2
    assert torch.from_dlpack(tensor.zeros(2, dtype=torch.int8, device="cuda")).tolist() == [0, 0]


@needs_gpu
def test_a_resized_gpu_tensor_is_noticed():
    source = torch.ones(4, device="cuda")
    ours = tensor.from_dlpack(source)
    source.resize_(1_000_000)
    with pytest.raises(RuntimeError, match="moved the memory"):
        ours.to("cpu")


@needs_gpu
def test_pinning():
    ours = tensor.ones(4, pin_memory=True)
    assert (ours.is_pinned(), torch.from_dlpack(ours).is_pinned(), ours.device) == (True, True, Device("cpu"))
    assert tensor.from_dlpack(torch.ones(4).pin_memory()).is_pinned()
    assert torch.from_dlpack(ours.to("cuda")).tolist() == [1] * 4
