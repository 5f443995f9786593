"""Saving and loading, and the file itself."""

import json
import os
import pickle
import random
import resource
import signal
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import torchdataxx as tdx
from torchdataxx.shards import load_shard, save_shard, verify_shard

GOLDEN = Path(__file__).with_name("version-1.safetensors")

DTYPES = [
    "bool",
    "uint8",
    "int8",
    "int16",
    "uint16",
    "int32",
    "uint32",
    "int64",
    "uint64",
    "float16",
    "bfloat16",
    "float32",
    "float64",
    "complex64",
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "shard.safetensors"


def test_version_1_still_opens(items, same):
    same(load_shard(GOLDEN).to_map(), items)
    verify_shard(GOLDEN)


def test_the_same_items_give_the_same_bytes(path, items):
    for source in items, dict(reversed(items.items())), tdx.immediate_dataset(items):
        save_shard(source, path)
        assert path.read_bytes() == GOLDEN.read_bytes()


def test_safetensors_reads_the_documented_arrays():
    arrays = safetensors.torch.load_file(GOLDEN)
    assert bytes(arrays["key.values"]).decode() == "abü"
    assert arrays["key.offsets"].tolist() == [0, 1, 2, 4]
    assert arrays["wave.values"].tolist() == [1, -2, 3, 4, 5, 6]
    assert arrays["wave.shapes"].tolist() == [0, 2, 3, 2]
    assert arrays["ok.index"].tolist() == [0, -1, 1]


def tensor_of(dtype, shape, transpose):
    tensor = torch.arange(int(np.prod(shape))).reshape(shape).to(getattr(torch, dtype))
    return tensor.transpose(0, -1) if transpose else tensor


def test_any_items_come_back(path, same):
    tensors = st.builds(tensor_of, st.sampled_from(DTYPES), st.lists(st.integers(0, 3), max_size=3), st.booleans())
    values = st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats() | st.text() | st.binary() | tensors
    names = st.sampled_from(["a", "a_", "key", "padding", "a.values", "", '"checksum":"00000000"', "é\n"])

    @settings(max_examples=150)
    @given(st.dictionaries(st.text(max_size=3), st.dictionaries(names, values), max_size=6))
    def check(items):
        save_shard(items, path)
        same(load_shard(path).to_map(), items)
        verify_shard(path)
        assert "padding" in safetensors.torch.load(path.read_bytes())

    check()


def test_numpy_values_and_tensors_with_gradients(path, same):
    big_endian = np.array([1, 2], ">i2")[::-1]
    save_shard(
        {
            "a": {
                "x": big_endian,
                "i": np.uint8(3),
                "f": np.float32(0.5),
                "b": np.True_,
                "g": torch.ones(1, requires_grad=True),
            }
        },
        path,
    )
    expected = {"x": torch.tensor([2, 1], dtype=torch.int16), "i": 3, "f": 0.5, "b": True, "g": torch.ones(1)}
    same(load_shard(path).to_map(), {"a": expected})


@pytest.mark.parametrize(
    "value", [None, [1], Path("a"), 2**63, np.array(["a"]), torch.zeros(1, dtype=torch.complex128)]
)
def test_other_values_are_refused_by_name(tmp_path, path, value):
    with pytest.raises((TypeError, OverflowError), match="the field 'x' of 'a'"):
        save_shard({"a": {"x": value}}, path)
    assert not list(tmp_path.iterdir())


def test_too_many_fields_are_refused(path):
    with pytest.raises(ValueError, match="at most 1000"):
        save_shard({"a": {str(n): n for n in range(1001)}}, path)


def test_a_failed_write_leaves_the_old_file(tmp_path, path):
    save_shard({"a": {"n": 1}}, path)
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        with pytest.raises(OSError, match=path.name):
            save_shard({"a": {"x": bytes(2 << 20)}}, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert list(tmp_path.iterdir()) == [path]
    assert load_shard(path)["a"] == {"n": 1}


def test_an_open_shard_outlives_its_file_and_edits_to_its_items(path):
    save_shard({"a": {"x": torch.ones(3)}}, path)
    shard = load_shard(path)
    save_shard({"a": {"x": torch.zeros(9)}}, path)
    shard["a"]["x"].mul_(5)
    tensor = shard["a"]["x"]
    del shard
    assert tensor.tolist() == [1, 1, 1]


def test_open_shards_hold_no_descriptors_and_open_on_any_thread():
    before = len(os.listdir("/dev/fd"))  # noqa: PTH208
    with ThreadPoolExecutor(4) as pool:
        shards = list(pool.map(load_shard, [GOLDEN] * 200))
    assert len(os.listdir("/dev/fd")) == before  # noqa: PTH208
    assert all(shard["b"]["text"] == "héllo" for shard in shards)


def test_a_shard_pickles_by_its_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_shard({"a": {"x": bytes(100_000)}}, "relative.safetensors")
    pickled = pickle.dumps(load_shard("relative.safetensors"))
    monkeypatch.chdir("/")
    assert len(pickled) < 1000
    assert pickle.loads(pickled)["a"] == {"x": bytes(100_000)}


def test_every_cut_is_noticed_on_opening(path):
    content = GOLDEN.read_bytes()
    for size in [*range(0, len(content), 37), len(content) - 1]:
        path.write_bytes(content[:size])
        with pytest.raises(ValueError, match=f"{path.name}': it is (cut short|neither)"):
            load_shard(path)


def test_every_flipped_bit_is_noticed_and_opening_reads_no_bulk(path):
    content, rng = GOLDEN.read_bytes(), random.Random(0)
    bulk_start = len(content) - 4 - 12 - 4
    path.touch()
    for at in range(len(content)):
        with path.open("r+b") as file:
            file.write(content[:at] + bytes([content[at] ^ 1 << rng.randrange(8)]) + content[at + 1 :])
        if at >= bulk_start:
            assert len(load_shard(path)) == 3
        with pytest.raises(ValueError, match=path.name):
            verify_shard(path) if at >= bulk_start else load_shard(path)


def tampered(path, edit):
    """The golden shard, edited, with a checksum that is made as the docs say."""
    content = GOLDEN.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    header, data = json.loads(content[8:start]), bytearray(content[start:])
    outline_size = header["padding"]["data_offsets"][1]

    def array(name):
        dtype = {"I32": np.int32, "U8": np.uint8}[header[name]["dtype"]]
        return np.frombuffer(memoryview(data)[slice(*header[name]["data_offsets"])], dtype)

    edit(header, array)
    header["__metadata__"]["checksum"] = "00000000"
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    text = len(text).to_bytes(8, "little") + text
    checksum = b'"checksum":"%08x"' % zlib.crc32(text + data[:outline_size])
    path.write_bytes(text.replace(b'"checksum":"00000000"', checksum) + data)
    return path


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("wave.offsets", [0, 0, 7], "out of range"),
        ("wave.offsets", [-1, 0, 6], "out of order"),
        ("file.offsets", [0, 2**31 - 1], "out of range"),
        ("wave.shapes", [0, 2, 2, 2], "doesn't fit its offsets"),
        ("wave.shapes", [0, 2, -3, -2], "shape is out of range"),
        ("ok.index", [0, 2, 1], "index is out of range"),
        ("text.offsets", [0, 2, 6], "splits a character"),
        ("text.values", list(b"h\xff\xffllo"), "utf-8"),
        ("key.values", list("baü".encode()), "not sorted"),
    ],
)
def test_wrong_arrays_are_refused_even_with_a_right_checksum(path, name, values, message):
    with pytest.raises(ValueError, match=message):
        load_shard(tampered(path, lambda header, array: np.copyto(array(name), values, casting="unsafe")))


def test_mutated_headers_load_or_raise(path):
    rng, n_refused = random.Random(0), 0

    def edit(header, array):
        name = rng.choice([name for name in header if name != "__metadata__"])
        other = rng.choice(
            [None, "F32", "I64", "U8", 1.5, [], [1, 9], [-4, 0], [0, 2**70], header["ok.index"]["data_offsets"]]
        )
        if rng.random() < 0.2:
            del header[name]
        else:
            header[name][rng.choice(["dtype", "data_offsets"])] = other

    for _ in range(300):
        try:
            assert len(load_shard(tampered(path, edit)).to_map()) == 3
        except ValueError as error:
            assert path.name in str(error)
            n_refused += 1
    assert n_refused > 200


def test_files_of_other_kinds_say_what_they_are(tmp_path, path):
    with pytest.raises(ValueError, match="version is '2'; upgrade"):
        load_shard(tampered(path, lambda header, array: header["__metadata__"].update(version="2")))
    safetensors.torch.save_file({"weight": torch.zeros(1)}, path)
    with pytest.raises(ValueError, match="save_shard didn't write it"):
        load_shard(path)
    with pytest.raises(FileNotFoundError, match="absent"):
        load_shard(tmp_path / "absent")
    with pytest.raises(IsADirectoryError):
        load_shard(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="neither"):
        load_shard(tmp_path / "pipe")
