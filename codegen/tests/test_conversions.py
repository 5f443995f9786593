"""Arguments that point into Python objects, that C++ holds in narrower types, or that several overloads could take."""

from collections.abc import Sequence

import numpy as np
import pytest


class Spelled(Sequence):
    """Its strings exist only while something holds them."""

    def __init__(self, *letters):
        self.letters = letters

    def __len__(self):
        return len(self.letters)

    def __getitem__(self, index):
        return self.letters[index] * 40


def test_views_of_strings_last_for_the_call(conversions):
    assert conversions.concatenate(["a", "b"]) == "ab"
    assert conversions.concatenate(Spelled("a", "b", "c")) == "a" * 40 + "b" * 40 + "c" * 40
    assert conversions.flatten({"x": Spelled("a", "b"), "y": [None, "z"]}) == f"x{'a' * 40}{'b' * 40}y-z"


def test_a_list_may_be_emptied_while_later_arguments_are_converted(conversions):
    class Emptying(Spelled):
        def __getitem__(self, index):
            first.clear()
            return super().__getitem__(index)

    first = ["".join(["q"] * 40)]
    assert conversions.flatten({"a": first, "b": Emptying("r")}) == f"a{'q' * 40}b{'r' * 40}"


def test_a_callback_may_return_a_view_of_a_temporary(conversions):
    assert conversions.spell(lambda number: str(number) * 40) == "1" * 40 + "2" * 40


def test_what_a_caster_owns_lasts_for_the_call(conversions):
    left, right = np.arange(3600.0).reshape(60, 60), np.arange(3600).reshape(60, 60) % 7
    expected = (left * right).sum()
    assert conversions.inner(left, right) == conversions.inner_of_list([left, right]) == expected


@pytest.mark.parametrize(
    ("function", "fitting", "too_large"),
    [
        ("ints", [2**31 - 1, -(2**31)], [2**40]),
        ("bytes_as_ints", [127], [128]),
        ("ints_as_doubles", [2**53], [2**53 + 1]),
        ("nested", {-5: [(2**32 - 1, 0.5), "a", (None, 1.0)]}, {2**15: []}),
        ("nested", {}, {1: [(-1, 0.5)]}),
        ("nested", {}, {1: [(1, 1e300)]}),
        ("sample", (2**15 - 1, 0.25), (2**15, 0.25)),
    ],
)
def test_a_number_must_fit_the_type_that_cpp_holds_it_in(conversions, function, fitting, too_large):
    assert getattr(conversions, function)(fitting) == fitting
    with pytest.raises(OverflowError, match="out of range"):
        getattr(conversions, function)(too_large)


def test_the_result_of_a_callback_must_fit_too(conversions):
    assert conversions.call_twice(lambda: 127) == 254
    with pytest.raises(OverflowError, match="int8"):
        conversions.call_twice(lambda: 128)


def test_a_span_of_a_buffer_checks_what_it_holds(conversions):
    numbers = np.arange(4, dtype=np.float32)
    assert conversions.sum_floats(numbers) == conversions.sum_floats(numbers.tobytes()) == 6
    for wrong, reason in [
        (np.ones(4), "holds float64, not float32"),
        (np.ones(4, np.int32), "holds int32"),
        (np.ones(4, np.uint8), "holds uint8"),
        (np.ones(4, ">f4"), "holds >f"),
        (numbers[::2], "not contiguous"),
        (b"12345", "whole number"),
    ]:
        with pytest.raises(TypeError, match=reason):
            conversions.sum_floats(wrong)


def test_a_default_that_is_an_object_is_new_for_each_call(conversions):
    assert [conversions.bump(), conversions.bump()] == [1, 1]
    conversions.same().append(1)
    assert conversions.same() == []
    own = conversions.Tally()
    assert [conversions.bump(own), conversions.bump(tally=own)] == [1, 2]


@pytest.mark.parametrize("others", [(), (2,), (np.float32(2),)])
@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (np.int64(1), "int64"),
        (np.int8(1), "int8"),
        (np.int32(1), "int64"),
        (np.uint16(1), "uint32"),
        (np.uint64(1), "int8"),
        (np.float32(1), "float"),
        (np.True_, "int8"),
        (True, "int8"),
    ],
)
def test_numpys_numbers_choose_an_overload_by_dtype_first(conversions, number, expected, others):
    assert conversions.kind(number, *others) == expected


def test_they_choose_a_member_of_a_union_in_the_same_way(conversions):
    numbers = (np.int8(1), np.int64(1), np.float32(1), np.True_, np.uint64(300))
    assert [conversions.member(each) for each in numbers] == [0, 1, 2, 0, 1]
