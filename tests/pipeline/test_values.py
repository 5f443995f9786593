"""What goes into an item comes out again, and shares no memory with later draws."""

import enum
import gc
import pathlib
import weakref

import numpy as np
import pytest
import torch
from streams import eventually, numbers, plain, queued, run_script, take

import torchdataxx as tdx
from torchdataxx import functional as F


def round_trip(value):
    return tdx.immediate_dataset({"k": {"v": value}}).iterate().map(lambda item: item).queue(1, 1).sample()["v"]


class Colour(enum.IntEnum):
    RED = 1


@pytest.mark.parametrize(
    "value", [True, -(2**63), 2**70, 0.5, "é\0x", "\udcff", "\ud800", b"\0\xff", None, Colour.RED, 1j]
)
def test_scalars_keep_value_and_type(value):
    result = round_trip(value)
    assert (result, type(result)) == (value, type(value))


@pytest.mark.parametrize(
    "value",
    [
        [1],
        {"a": 1},
        pathlib.Path("a"),
        np.array(["a"]),
        np.datetime64("2020"),
        torch.eye(2).to_sparse(),
        numbers(1),
        numbers(1).iterate(),
    ],
    ids=lambda value: type(value).__name__,
)
def test_other_values_are_carried_untouched(value):
    assert round_trip(value) is value


@pytest.mark.parametrize(
    ("scalar", "kind"), [(np.bool_(1), bool), (np.uint8(7), int), (np.float32(1.5), float), (np.str_("a"), str)]
)
def test_numpy_scalars_become_numbers(scalar, kind):
    result = round_trip(scalar)
    assert (result, type(result)) == (scalar, kind)


def tensors():
    base = torch.arange(24).reshape(2, 3, 4)
    dtypes = [
        "bool",
        "uint8",
        "int8",
        "int16",
        "int32",
        "int64",
        "float16",
        "bfloat16",
        "float32",
        "float64",
        "complex64",
    ]
    yield from (base.to(getattr(torch, name)) for name in dtypes)
    yield from (
        base.permute(2, 0, 1),
        base[:, 1:, ::2],
        base[:0],
        base[0, 0, :1],
        base[0, 0, 1],
        base[:1].expand(3, 3, 4),
    )
    yield from (torch.ones(2, requires_grad=True), torch.tensor([1 + 2j]).conj(), torch.tensor([1 + 2j]).conj().imag)


@pytest.mark.parametrize("tensor", list(tensors()))
def test_tensors_keep_dtype_shape_and_values(tensor):
    assert plain(round_trip(tensor)) == plain(tensor)


def arrays():
    base = np.arange(12, dtype=np.int32)
    yield from (
        base,
        base.reshape(3, 4).T,
        base[::-1],
        base.astype(">i4"),
        base.astype(np.uint16),
        np.array(2.5),
        np.broadcast_to(base, (2, 12)),
    )
    yield np.frombuffer(b"\0" + base.tobytes(), np.int32, offset=1)
    yield np.array([(1, 2), (3, 4)], dtype=[("a", "i1"), ("b", "i4")])["b"]


@pytest.mark.parametrize("array", list(arrays()))
def test_numpy_arrays_become_tensors(array):
    result = round_trip(array)
    assert isinstance(result, torch.Tensor)
    assert (result.tolist(), result.numpy().dtype.name) == (array.tolist(), array.dtype.name)


def test_tensors_cross_without_torchs_exchange_table():
    printed = run_script("""
        if "__dlpack_c_exchange_api__" in vars(torch.Tensor):
            del torch.Tensor.__dlpack_c_exchange_api__
        items = {"a": {"x": torch.arange(6.0, requires_grad=True).reshape(2, 3).T, "b": torch.tensor([True])}}
        batch = tdx.immediate_dataset(items).iterate().map(lambda item: item).batch(1).stack().queue(2, 2).sample()
        print(batch["x"].tolist(), batch["b"].tolist())
    """)
    assert printed == "[[[0.0, 3.0], [1.0, 4.0], [2.0, 5.0]]] [[True]]"


def test_field_names_must_be_text():
    with pytest.raises(TypeError, match="keys must be str, not 1"):
        tdx.immediate_dataset({"a": {1: 2}})


def scribble(item):
    for value in item.values():
        if isinstance(value, torch.Tensor):
            value.fill_(-1)
    return item


CONSTANT, ARRAY = torch.arange(4), np.arange(4)
CACHE = {}

PIPELINES = {
    "source": lambda s: s,
    "truncated view": lambda s: s.map(F.right_truncate_sequence_frame("x", "frames", 0, 1)),
    "python map": lambda s: s.map(lambda item: item),
    "constant": lambda s: s.map(lambda item: {"x": CONSTANT}),
    "view of a constant": lambda s: s.map(lambda item: {"x": CONSTANT[:2]}),
    "detached constant": lambda s: s.map(lambda item: {"x": CONSTANT.detach()}),
    "array": lambda s: s.map(lambda item: {"x": ARRAY, "y": torch.from_numpy(ARRAY)}),
    "cache": lambda s: s.map(lambda item: CACHE.setdefault(item["key"], item)),
    "predicate that writes": lambda s: s.filter(scribble),
    "segment": lambda s: s.segment("x", 2, 0),
    "rotary cache": lambda s: s.rotary_cache("_ref", "speaker", "key"),
    "zip": lambda s: s.map(F.select(["key"])).zip_dataset(numbers(6), "key"),
    "stack": lambda s: s.batch(2).stack(),
}


@pytest.mark.parametrize("n_threads", [0, 2])
@pytest.mark.parametrize("build", PIPELINES.values(), ids=PIPELINES)
def test_editing_a_received_tensor_changes_no_later_draw(build, n_threads):
    sampler = queued(build(numbers(6).permute_sample(seed=0)), n_threads)
    expected = take(build(numbers(6).permute_sample(seed=0)), 20)
    for wanted in expected:
        item = sampler.sample()
        assert plain(item) == wanted and (item["x"] >= 0).all()
        scribble(item)


def test_a_dataset_shares_no_memory_with_what_goes_in_or_comes_out():
    original = torch.ones(3)
    dataset = tdx.immediate_dataset({"a": {"x": original}})
    original.zero_()
    for item in (dataset["a"], dataset.to_map()["a"], dataset.map(scribble)[0]):
        scribble(item)
    assert dataset["a"]["x"].tolist() == [1, 1, 1]


@pytest.mark.parametrize("scratch", [torch.zeros(1), np.zeros(1)], ids=["torch", "numpy"])
def test_a_callable_may_reuse_its_output_buffer(scratch):
    def fill(item):
        scratch[0] = item["n"]
        return {"x": scratch}

    assert numbers(3).iterate().map(fill).batch(3).stack().sample()["x"].tolist() == [[0], [1], [2]]


def test_a_fresh_tensor_from_a_callable_is_not_copied():
    addresses = []

    def make(item):
        item["fresh"] = torch.ones(100)
        addresses.extend([item["x"].data_ptr(), item["fresh"].data_ptr()])
        return item

    item = numbers(1).iterate().map(make).sample()
    assert [item["x"].data_ptr(), item["fresh"].data_ptr()] == addresses


def test_a_fresh_tensor_is_not_copied_just_because_numpy_has_seen_it():
    addresses = []

    def make(item):
        fresh = torch.ones(100)
        addresses.append(fresh.numpy().ctypes.data)
        assert not fresh.untyped_storage().resizable()
        return {"x": fresh}

    received = numbers(1).iterate().map(make).sample()["x"]
    assert received.add_(1).data_ptr() == addresses[0]


WAYS_BACK = {
    "array": torch.Tensor.numpy,
    "dlpack": np.from_dlpack,
    "view": lambda tensor: tensor[:],
    "storage": torch.Tensor.untyped_storage,
}


@pytest.mark.parametrize("is_lent", [False, True])
@pytest.mark.parametrize("way_back", WAYS_BACK.values(), ids=WAYS_BACK)
def test_a_tensor_is_copied_if_the_callable_can_still_reach_it(way_back, is_lent):
    kept, addresses = [], []

    def keep(item):
        tensor = item["x"] if is_lent else torch.ones(3)
        kept.append(way_back(tensor))
        addresses.append(tensor.data_ptr())
        return {"x": tensor}

    assert numbers(1).iterate().map(keep).sample()["x"].data_ptr() != addresses[0]


def in_lent_tensor(item, array):
    return item["x"].set_(torch.from_numpy(array))


BORROWERS = {
    "from_numpy": lambda _, array: torch.from_numpy(array),
    "from_dlpack": lambda _, array: torch.from_dlpack(array),
    "frombuffer": lambda _, array: torch.frombuffer(array, dtype=torch.int64),
    "set_": in_lent_tensor,
}


@pytest.mark.parametrize("borrow", BORROWERS.values(), ids=BORROWERS)
@pytest.mark.parametrize("start", [0, 1], ids=["aligned as torch's own", "not aligned"])
def test_a_callable_may_reuse_memory_that_torch_has_borrowed(borrow, start):
    scratch = torch.zeros(8, dtype=torch.int64).numpy()[start : start + 1]

    def fill(item):
        scratch[0] = item["n"]
        return {"x": borrow(item, scratch)}

    assert numbers(3).iterate().map(fill).batch(3).stack().sample()["x"].tolist() == [[0], [1], [2]]


@pytest.mark.parametrize(
    "change",
    [
        "del torch._C._storage_Use_Count",
        "torch._C._storage_Use_Count = lambda _: 2",
        "del torch._lazy_clone",
        "torch._lazy_clone = lambda tensor: tensor",
    ],
)
def test_tensors_are_copied_where_torchs_internals_have_changed(change):
    printed = run_script(f"""
        {change}
        scratch = torch.zeros(1)
        def fill(item):
            scratch[0] = item["n"]
            return {{"view": scratch.detach(), "borrowed": torch.from_numpy(scratch.numpy())}}
        items = tdx.immediate_dataset({{str(n): {{"n": n}} for n in range(3)}})
        batch = items.iterate().map(fill).batch(3).stack().sample()
        print(batch["view"].tolist(), batch["borrowed"].tolist())
    """)
    assert printed == "[[0.0], [1.0], [2.0]] [[0.0], [1.0], [2.0]]"


def test_held_batches_are_never_overwritten():
    dataset = tdx.immediate_dataset({f"{n:02}": {"x": torch.full((300_000,), n)} for n in range(24)})
    held = [batch["x"][1, 5:] for batch in dataset.iterate().batch(2).stack().queue(2, 2)]
    assert [set(view.unique().tolist()) for view in held] == [{n} for n in range(1, 24, 2)]


def test_objects_that_a_worker_drops_are_freed():
    class Payload:
        pass

    references = []

    def attach(item):
        payload, tensor = Payload(), torch.ones(3)
        references.extend([weakref.ref(payload), weakref.ref(tensor)])
        return item | {"payload": payload, "tensor": tensor}

    assert len(list(numbers(50).iterate().map(attach).map(F.select(["n"])).queue(4, 4))) == 50
    gc.collect()
    assert eventually(lambda: not any(reference() is not None for reference in references))
