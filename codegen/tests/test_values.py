"""Each type, into C++ and back."""

import array
import collections
import enum
import math
import os
import pickle
import struct
import sys
import threading
import types
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

WHOLE_TYPES = {name: name for name in ("int8", "int16", "int32", "uint8", "uint16", "uint32", "uint64")}
WHOLE_TYPES |= {"int": "int64", "size": "uintp", "pointer": "uintp"}


@pytest.mark.parametrize(("name", "numpy_name"), WHOLE_TYPES.items())
def test_whole_numbers_at_their_limits(values, name, numpy_name):
    echo, limits = getattr(values, f"of_{name}"), np.iinfo(numpy_name)
    for number in (limits.min, 0, 1, limits.max):
        assert echo(number) == number
    for number in (limits.min - 1, limits.max + 1, 10**30):
        with pytest.raises(OverflowError, match=f"argument 'x' is out of range for {limits.dtype}"):
            echo(number)


@given(st.floats(allow_nan=False))
def test_floats_round_as_struct_does(values, number):
    assert values.of_float(number) == number
    try:
        (expected,) = struct.unpack("<f", struct.pack("<f", number))
    except OverflowError:
        with pytest.raises(OverflowError):
            values.of_float32(number)
    else:
        assert values.of_float32(number) == expected


@pytest.mark.parametrize(
    ("function", "given", "expected"),
    [
        ("of_int", np.int32(-5), -5),
        ("of_int", True, 1),
        ("of_uint64", np.uint64(2**64 - 1), 2**64 - 1),
        ("of_float", np.float32(1.5), 1.5),
        ("of_float", np.int8(3), 3.0),
        ("of_float", 2, 2.0),
        ("of_bool", np.True_, True),
        ("of_union", np.float32(1.5), 1.5),
        ("of_union", np.float64(1.5), 1.5),
        ("of_union", np.int64(1), 1),
        ("of_union", np.False_, False),
        ("of_union", True, True),
        ("of_union", 1, 1),
        ("of_union", np.str_("1"), "1"),
        ("of_number", 2**70, float(2**70)),
        ("of_optional", None, None),
        ("of_optional", 0, 0),
        ("of_c_string", None, None),
        ("of_c_string", "é", "é"),
        ("of_path", "a/b", Path("a/b")),
        ("of_path", b"a/\xff", Path(os.fsdecode(b"a/\xff"))),
        ("of_source", b"data", b"data"),
        ("of_source", "name", Path("name")),
        ("of_source", Path("name"), Path("name")),
        ("of_list", ("a", "b"), ["a", "b"]),
        ("of_list", collections.deque("ab"), ["a", "b"]),
        ("of_flags", np.array([True, False]), [True, False]),
        ("of_array", range(2), [0, 1]),
        ("of_set", frozenset({1, 2}), {1, 2}),
        ("of_tuple", [1, "a"], (1, "a")),
        ("of_struct", (1, "a"), (1, "a")),
        ("of_open_tuple", (), ()),
        ("of_dict", types.MappingProxyType({"a": (1, 2.5)}), {"a": [1.0, 2.5]}),
        ("of_celsius", [1.5, None, 2], [1.5, None, 2.0]),
    ],
)
def test_values_are_accepted_by_kind(values, function, given, expected):
    result = getattr(values, function)(given)
    assert (result, type(result)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("function", "given"),
    [
        *(("of_bool", each) for each in (None, 1, np.float32(1.5), np.int8(1), "true")),
        *(("of_int", each) for each in (None, 1.0, np.float32(1), "1", np.array([1]))),
        *(("of_float", each) for each in (None, "1.5", np.str_("1.5"), 1j, np.complex64(1), np.array([1.0]))),
        *(("of_list", each) for each in ("ab", b"ab", None, {"a": 1}, {"a"}, iter("ab"), [1], np.array(1))),
        ("of_pointer", None),
        ("of_str", b"a"),
        ("of_bytes", "a"),
        ("of_path", 1),
        ("of_array", [1, 2, 3]),
        ("of_tuple", (1,)),
        ("of_dict", [("a", [])]),
        ("of_colour", 0),
        ("of_celsius", ["hot"]),
        ("checksum", "text"),
        ("apply", None),
    ],
)
def test_values_of_another_kind_are_refused(values, function, given):
    with pytest.raises(TypeError, match="must be"):
        getattr(values, function)(given)


@given(st.text(), st.binary())
def test_text_and_bytes_survive(values, text, data):
    assert (values.of_str(text), values.of_view(text), values.of_bytes(data)) == (text, text, data)


def test_text_that_cannot_cross_raises(values):
    with pytest.raises(UnicodeEncodeError):
        values.of_str("\ud800")
    with pytest.raises(UnicodeDecodeError):
        values.bad_text(b"\xff")
    with pytest.raises(RuntimeError, match="null pointer"):
        values.null_text()
    for echo in (values.of_c_string, values.of_path):
        with pytest.raises(ValueError, match="null"):
            echo("a\0b")


def test_a_vector_of_pairs_keeps_the_order(values):
    moved = collections.OrderedDict(b=1, z=2, a=3)
    moved.move_to_end("b")
    assert list(values.of_pairs({"z": 1, "a": 2})) == ["z", "a"]
    assert list(values.of_pairs(moved)) == ["z", "a", "b"]


SCALARS = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False) | st.text()


@given(st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=12))
def test_a_recursive_alias_carries_any_nesting(values, value):
    assert values.of_json(value) == value


def test_endless_nesting_raises(values):
    endless = []
    endless.append(endless)
    with pytest.raises(RecursionError):
        values.of_json(endless)


def test_values_of_a_caster_are_moved_through_containers(values):
    tokens = {"a": ([{"text": "x"}, {"text": "y"}], None), "b": ([], {"text": "z"})}
    assert values.of_tokens(tokens) == tokens


def test_errors_of_snippets_and_casters_reach_the_caller(values):
    with pytest.raises(ValueError, match=r"^below absolute zero$"):
        values.of_celsius([-300.0])
    with pytest.raises(KeyError, match="text"):
        values.of_tokens({"a": ([{}], None)})


def test_a_view_does_not_give_up_its_elements(values):
    assert values.shared_names() == values.shared_names() != [""]


def test_a_list_that_shrinks_while_it_is_read(values):
    class Vandal:
        def __index__(self):
            items.clear()
            return 1

    items = [Vandal(), 2]
    with pytest.raises(RuntimeError, match="changed size"):
        values.of_array(items)


def test_references_are_not_leaked(values):
    text = "".join(["unique", " text"])
    before = sys.getrefcount(text)
    for _ in range(100):
        assert values.of_object(text) is text
        values.of_json({text: [text]})
        with pytest.raises(TypeError):
            values.of_list([text, 1])
    assert sys.getrefcount(text) == before


def test_enums(values):
    colour = values.Colour
    assert issubclass(colour, enum.Enum)
    assert {member.name: member.value for member in colour} == {"red": -1, "green": 0, "deep_blue": 100}
    assert (values.of_colour(), values.of_colour(colour.red)) == (colour.green, colour.red)
    assert (colour.__doc__, colour.red.__doc__) == ("A colour.", "Like blood.")
    assert pickle.loads(pickle.dumps(colour.red)) is colour.red
    with pytest.raises(ValueError, match="99"):
        values.bad_colour()


def test_flags_combine(values):
    mode = values.Mode
    assert values.of_mode() == mode.read | mode.write
    assert values.of_mode(mode.read | mode.append).value == 5


def test_buffers(values):
    for data in (b"\x01\xff", bytearray(b"abc"), array.array("h", [1, 2]), np.arange(6.0).reshape(2, 3), b""):
        assert values.checksum(data) == sum(bytes(data))
    target = bytearray(3)
    values.fill(target, 7)
    target.append(1)  # Possible only once the buffer has been released.
    assert target == b"\7\7\7\1"
    assert values.strides(np.arange(9, dtype=np.int16)[::-3]) == -6
    with pytest.raises(BufferError):
        values.fill(b"read-only", 7)
    with pytest.raises(ValueError, match="contiguous"):
        values.checksum(np.arange(9)[::2])


def test_callbacks(values):
    assert values.apply(lambda number, name: math.pi * number + len(name)) == math.pi * 3 + 5
    with pytest.raises(TypeError, match="wrong type, str"):
        values.apply(lambda number, name: name)
    threads = []
    assert values.apply_on_thread(lambda: threads.append(threading.get_ident()))
    assert threads not in ([], [threading.get_ident()])
    assert not values.apply_on_thread(None)
    with pytest.raises(ZeroDivisionError):
        values.apply_on_thread(lambda: 1 / 0)
