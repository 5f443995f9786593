import pickle

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from streams import plain, take

import torchdataxx as tdx
from torchdataxx import functional as F

shapes = st.lists(st.integers(0, 5), min_size=2, max_size=3)
dims = st.integers(-2, 1)


def strided(shape):
    return torch.arange(torch.Size(shape).numel()).reshape(shape).transpose(0, 1)


@given(shapes, dims, st.integers(-20, 20))
def test_roll(shape, dim, shift):
    x = strided(shape)
    assert plain(F.roll("x", dim, shift)({"x": x})) == plain({"x": x.roll(shift, dim)})


def test_random_roll_includes_both_bounds():
    x = torch.arange(9)
    drawn = take(tdx.immediate_dataset({"a": {"x": x}}).sample(seed=0).map(F.random_roll("x", 0, -1, 2)), 100)
    assert {str(item["x"]) for item in drawn} == {str(plain(x.roll(shift))) for shift in (-1, 0, 1, 2)}


@given(shapes, dims, st.integers(1, 4))
def test_padding_and_truncating_to_frames(shape, dim, size):
    x = strided(shape)
    fewer, more = x.size(dim) // size, -(-x.size(dim) // size)
    padded = torch.nn.functional.pad(x.movedim(dim, -1), (0, more * size - x.size(dim))).movedim(-1, dim)
    assert plain(F.right_pad_sequence_frame("x", "n", dim, size)({"x": x})) == plain({"x": padded, "n": more})
    assert plain(F.right_truncate_sequence_frame("x", "n", dim, size)({"x": x})) == plain(
        {"x": x.narrow(dim, 0, fewer * size), "n": fewer}
    )


def test_sums():
    item = {"n_phone": 3, "n_frame": 10, "n_frame_ref": 100}
    assert F.add_int64("n_phone", "n_frame", "sum", -1)(item) == item | {"sum": 12}
    assert F.add_total_length()(item) == item | {"n_total": 23}
    assert F.add_total_length_with_ref()(item) == item | {"n_total": 123}
    with pytest.raises(OverflowError):
        F.add_int64("a", "a", "b", 0)({"a": 2**62})
    with pytest.raises(TypeError, match="'a' must be an int, not float"):
        F.add_int64("a", "a", "b", 0)({"a": 1.0})


@pytest.mark.parametrize("content", [b"", "naïve\n".encode() * 999, b"\xef\xbb\xbfa\r\nb\rc\r", b"a\0b"])
def test_read_file_reads_as_python_does(tmp_path, content):
    path = tmp_path / "a é.txt"
    path.write_bytes(content)
    for name in (path, str(path)):
        assert F.read_file("p", "t")({"p": name})["t"] == path.read_text(encoding="utf-8-sig")


def test_read_file_names_what_is_wrong(tmp_path):
    path = tmp_path / "latin.txt"
    with pytest.raises(FileNotFoundError, match=r"latin\.txt"):
        F.read_file("p", "t")({"p": path})
    path.write_bytes("naïve".encode("latin-1"))
    with pytest.raises(ValueError, match=r"latin\.txt.*UTF-8"):
        F.read_file("p", "t")({"p": path})


def test_select_and_rename():
    item = {"a": 1, "b": 2, "c": 3}
    assert F.select(["c", "a"])(item) == {"a": 1, "c": 3}
    assert F.rename({"a": "b", "b": "z"})(item) == {"b": 1, "z": 2, "c": 3}
    with pytest.raises(KeyError, match="no field 'd'; it has a, b, c"):
        F.select(["d"])(item)
    with pytest.raises(ValueError, match="overwrite"):
        F.rename({"a": "b"})(item)


def test_in_range():
    assert [F.in_range("v", 1, 2)({"v": v}) for v in (0.9, 1, 2.0, 3, float("nan"), torch.ones(2))] == [
        False,
        True,
        True,
        False,
        False,
        True,
    ]


def test_callable_classes_wrap_and_can_be_subclassed():
    class Odd(tdx.ItemPredicate):
        def __call__(self, item):
            return item["n"] % 2

    dataset = tdx.immediate_dataset({str(n): {"n": n} for n in range(5)}).filter(
        tdx.KeyPredicate(lambda key: key != "1")
    )
    assert list(dataset.iterate().filter(Odd()).map(tdx.ItemTransform(lambda item: {"n": -item["n"]}))) == [{"n": -3}]
    with pytest.raises(TypeError, match="define __call__"):
        tdx.ItemTransform()({})


@pytest.mark.parametrize(
    "function",
    [
        F.roll("x", 0, 1),
        F.random_roll("x", -1, 0, 5),
        F.right_pad_sequence_frame("x", "n", 0, 2),
        F.right_truncate_sequence_frame("x", "n", 0, 2),
        F.add_int64("a", "b", "c", 1),
        F.add_total_length(),
        F.add_total_length_with_ref(),
        F.read_file("a", "b"),
        F.select(["a"]),
        F.rename({"a": "b"}),
        F.in_range("a", high=2),
        tdx.ItemTransform(dict),
    ],
    ids=repr,
)
def test_functions_pickle(function):
    copy = pickle.loads(pickle.dumps(function))
    assert (type(copy), repr(copy)) == (type(function), repr(function))


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6)), max_size=20), st.sampled_from([0, -1]))
def test_tensor_buffer_is_a_queue(operations, dim):
    buffer, expected = tdx.TensorBuffer(dim), torch.empty(0, 2).movedim(0, dim)
    buffer.push(expected)
    for is_push, count in operations:
        if is_push:
            part = torch.rand(count, 2).movedim(0, dim)
            buffer.push(part)
            expected = torch.cat([expected, part], dim)
            part.zero_()
        elif count <= expected.size(dim):
            head, expected = expected.split([count, expected.size(dim) - count], dim)
            assert torch.equal(buffer.pop(count), head)
        else:
            with pytest.raises(ValueError, match="cannot pop"):
                buffer.pop(count)
        assert buffer.size() == expected.size(dim)


def test_tensor_buffer_refuses_another_dtype_and_keeps_its_content():
    buffer = tdx.TensorBuffer(0)
    buffer.push(torch.ones(2))
    with pytest.raises(TypeError, match="dtypes differ"):
        buffer.push(torch.ones(2).int())
    assert buffer.pop(buffer.size()).tolist() == [1, 1]
