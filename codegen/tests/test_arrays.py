"""NDArray, against NumPy's own results."""

import array
import gc

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays


@pytest.fixture(scope="session")
def grids(grids_folder):
    import grids

    return grids


def address(x):
    return x.__array_interface__["data"][0]


@st.composite
def views(draw, dtypes, **shape):
    whole = draw(arrays.arrays(dtypes, arrays.array_shapes(**{"min_dims": 0, "max_dims": 4, "min_side": 0} | shape)))
    steps = [slice(None, None, draw(st.sampled_from([1, 2, -1]))) for _ in whole.shape]
    return whole[(*steps, ...)].transpose(draw(st.permutations(range(whole.ndim))))


@given(views(st.sampled_from(["?", "i1", "u2", "i8", "f4", "f8", "c8"])))
def test_any_layout_makes_the_round_trip_with_its_dtype(grids, x):
    np.testing.assert_array_equal(grids.same(x), x, strict=True)


@given(views(st.sampled_from(["?", "i1", "u2", ">i4", "f4", ">f4", "f8", ">f8"])))
def test_a_dtype_that_widens_is_converted(grids, x):
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(grids.as_float64(x), x.astype(np.float64), strict=True)
        np.testing.assert_array_equal(grids.as_complex(x).real, x.astype(np.float64), strict=True)


def test_whole_numbers_convert_only_if_each_is_kept(grids):
    assert grids.as_uint8(np.array([0, 255])).tolist() == [0, 255]
    assert grids.as_float32(np.array([2**24])).tolist() == [2**24]
    for function, numbers in ((grids.as_uint8, [256]), (grids.as_uint8, [-1]), (grids.as_float32, [2**24 + 1])):
        with pytest.raises(OverflowError, match="holds a number that doesn't fit"):
            function(np.array(numbers))


def test_memory_that_fits_is_not_copied(grids):
    x = np.ones((4, 6), np.float32)
    tensor = torch.from_numpy(x)
    assert grids.address(x) == grids.address(tensor) == grids.address(memoryview(x)) == address(x)
    assert grids.address(x[1:2, :3]) == grids.strided_address(tensor[1:, ::2].T) == address(x[1])
    assert grids.address(x.T) != address(x)


def test_other_kinds_of_array(grids):
    unaligned = np.frombuffer(b"." + np.arange(3.0).tobytes(), offset=1)
    assert grids.sum(unaligned) == grids.sum(array.array("d", [1, 2])) == grids.sum(torch.arange(3)) == 3
    assert grids.as_uint8(b"ab").tolist() == [97, 98]
    assert grids.lengths([np.arange(3), torch.ones(2)], np.ones(4)[::2]) == 7


def test_torchs_lazy_views_give_their_real_values(grids):
    conjugate = torch.tensor([1 + 2j]).conj()
    assert (grids.as_complex(conjugate).tolist(), grids.sum(conjugate.imag)) == ([1 - 2j], -2)
    with pytest.raises(TypeError, match="must be writable"):
        grids.negate(conjugate.imag)


@pytest.mark.parametrize("make", [np.ones, lambda size, dtype: torch.ones(size)])
def test_cpp_writes_to_the_callers_array(grids, make):
    x = make(3, np.float32)
    grids.negate(x)
    assert x.tolist() == [-1, -1, -1]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: m.as_float32(np.ones(2)), TypeError, "'x' must have the dtype float32, not float64"),
        (lambda m: m.as_float32(torch.ones(2).bfloat16()), TypeError, "dtype float32, not bfloat16"),
        (lambda m: m.as_float32(np.ones(2, np.float16)), TypeError, "dtype float32, not float16"),
        (lambda m: m.sum(np.array(["a"], object)), TypeError, "dtype float64, not the format 'O'"),
        (lambda m: m.sum(np.array([1], "M8[s]")), TypeError, r"must be NDArray\[float64, 1\], not numpy.ndarray"),
        (lambda m: m.sum([1.0]), TypeError, r"must be NDArray\[float64, 1\], not list"),
        (lambda m: m.sum(np.ones((2, 2))), TypeError, r"must have 1 dimension\(s\), not 2"),
        (lambda m: m.as_float64(np.ones((1,) * 9)), TypeError, "has 9 dimensions"),
        (lambda m: m.sum(torch.ones(2, requires_grad=True)), BufferError, "detach"),
        (lambda m: m.weigh(np.ones((2, 4)), None), ValueError, r"must have the shape \(_, 3\), not \(2, 4\)"),
        (
            lambda m: m.weigh(np.ones((2, 3)), np.ones(5)),
            ValueError,
            "its size n is 5, but argument 'points' has n = 2",
        ),
        (lambda m: m.cross_norm(np.ones(4, np.float32)), ValueError, r"must have the shape \(3,\), not \(4,\)"),
        (lambda m: m.negate(np.ones(2, np.int8)), TypeError, "dtype float32, not int8"),
        (lambda m: m.negate(np.ones(4, np.float32)[::2]), TypeError, "must be contiguous"),
        (lambda m: m.negate(np.ones(2, ">f4")), TypeError, "byte order"),
        (lambda m: m.negate(np.frombuffer(bytes(8), np.float32)), TypeError, "must be writable"),
        (lambda m: m.add_row_numbers(np.ones((2, 2))), TypeError, "Fortran order"),
        (lambda m: m.count_rows(4), RuntimeError, r"shape \(4,\), and the declared one is \(_, 3\)"),
        (lambda m: m.zeros(-2), ValueError, "negative size"),
    ],
)
def test_the_error_says_what_was_wrong(grids, call, error, message):
    with pytest.raises(error, match=message):
        call(grids)


def test_results_take_over_cpps_memory(grids):
    counted = grids.count(4)
    assert (counted.tolist(), counted.dtype, counted.flags.writeable) == ([0, 1, 2, 3], np.int32, True)
    assert type(counted.base).__name__ == "PyCapsule"
    assert grids.count(0).shape == (0,)
    assert grids.count_rows(6).tolist() == grids.count_like(np.ones((2, 3))).tolist() == [[0, 1, 2], [3, 4, 5]]
    assert grids.reverse(np.arange(6)[::2]).tolist() == [4, 2, 0]
    assert grids.zeros(1).tolist() == [[0, 0]]
    assert grids.weigh(np.ones((5, 3)), None) == 5


def test_a_view_of_an_argument_is_copied_unless_it_keeps_that_alive(grids):
    x = np.arange(3.0)
    assert not np.shares_memory(grids.tail(x), x)
    assert np.shares_memory(grids.tail_view(x), x)
    of_a_conversion = grids.tail_view(np.arange(1000))
    np.full(1000, 7.0)
    assert of_a_conversion.tolist() == list(range(1, 1000))


def test_outputs_are_allocated_or_given(grids):
    x = np.arange(6, dtype=np.float32).reshape(1, 2, 3)
    given = torch.zeros(1, 2, 3)
    assert grids.halve(x, out=given) is given
    assert grids.halve(x).tolist() == given.tolist() == (x / 2).tolist()
    with pytest.raises(ValueError, match="wrong shape"):
        grids.halve(x, out=np.zeros(6, np.float32))
    with pytest.raises(TypeError, match="dtype float32, not float64"):
        grids.halve(x, out=np.zeros((1, 2, 3)))


@pytest.mark.parametrize("part", [np.s_[:4], np.s_[1:5], np.s_[::2], np.s_[3::-1]])
def test_an_output_may_share_memory_with_an_argument(grids, part):
    x = np.arange(8.0)
    expected = x[part][::-1].tolist()
    assert grids.mirror(x[part], out=x[:4]).tolist() == expected
    matrix = np.asfortranarray([[2.0, 3], [5, 7]])
    expected = np.outer(matrix[:, 0], matrix[:, 1]).tolist()
    assert grids.outer(matrix[:, 0], matrix[:, 1], out=matrix).tolist() == expected


def test_a_callback_can_fill_an_array_and_keep_it(grids):
    kept = []

    def voice(given, filled):
        filled[:] = 2 * given
        kept.extend([given, filled])

    assert grids.render(voice).tolist() == [2, 4, 6]
    assert [(each.tolist(), each.flags.writeable) for each in kept] == [([1, 2, 3], False), ([2, 4, 6], True)]


@given(views(st.sampled_from(["i2", "u1"]), min_dims=2, max_dims=2), st.booleans())
def test_eigen_matrices_go_in_and_out(grids, x, as_tensor):
    a = x.astype(np.float64)[::-1]
    b = torch.from_numpy(a.T.copy()) if as_tensor else a.T
    np.testing.assert_array_equal(grids.product(a, b), a @ a.T, strict=True)
    np.testing.assert_array_equal(grids.lazy_sum(a, x.T), a + x, strict=True)


def test_eigen_views_show_the_callers_memory_where_it_fits(grids):
    rows, columns = np.ones((4, 6)), np.ones((4, 6), order="F")
    assert (grids.row_address(rows[:, :3]), grids.column_address(columns[:2])) == (address(rows), address(columns))
    assert grids.column_address(rows) != address(rows)
    grids.add_row_numbers(columns[:3, ::2])
    assert columns[:, :2].tolist() == [[1, 1], [2, 1], [3, 1], [1, 1]]
    grids.clear_corner(rows[::2, 1::2])
    assert np.argwhere(rows == 0).tolist() == [[2, 1]]
    assert grids.cross_norm(np.array([3, 0, 4])).tolist() == pytest.approx([0.6, 0, 0.8])
    a, b, given = np.arange(2.0), np.arange(6.0)[::2], np.zeros((2, 3), order="F")
    assert grids.outer(a, b).tolist() == grids.outer(a, b, out=given).tolist() == np.outer(a, b).tolist()


def test_views_of_an_object_take_writes_and_keep_it_alive(grids):
    gc.collect()
    model = grids.Model()
    model.weights[0, 0] = 5
    model.weights += 1
    model.row(1)[2] = 9
    row, look = model.row(1), model.look()
    assert look.tolist() == [[6, 1, 1], [1, 1, 9]]
    assert np.shares_memory(row, look)
    del model
    assert (grids.Model.alive, row.tolist()) == (1, [1, 1, 9])
    del row, look
    assert grids.Model.alive == 0


def test_a_field_that_is_a_c_array_can_be_assigned(grids):
    model = grids.Model()
    view = model.gains
    model.gains = np.array([2, 3])
    model.gains = view[::-1]
    with pytest.raises(ValueError, match=r"must have the shape \(2,\), not \(3,\)"):
        model.gains = np.ones(3, np.float32)
    assert view.tolist() == [3, 2]


def test_a_write_that_would_be_lost_or_forbidden_raises(grids):
    model = grids.Model()
    assert (model.origin.tolist(), model.codes.tolist(), model.points[0].tolist()) == ([1, 2, 3], [5, 6], [1, 2])
    for each in (model.look(), model.snapshot(), model.origin, model.codes, model.points[0], model.frozen().weights):
        with pytest.raises(ValueError, match="read-only"):
            each[0] = 0


def test_a_ref_that_holds_its_own_numbers_is_copied(grids):
    model = grids.Model()
    model.weights = np.ones((30, 30))
    doubled = model.doubled()
    grids.product(np.zeros((30, 30)), np.zeros((30, 30)))
    assert doubled.sum() == 1800


def test_memory_does_not_move_under_a_view(grids):
    model = grids.Model()
    weights = model.weights
    model.weights = np.full((2, 3), 4)
    model.history = np.arange(9, dtype=np.float32)
    for move in (model.grow, lambda: setattr(model, "weights", np.ones((9, 9)))):
        with pytest.raises(BufferError):
            move()
    assert weights.sum() == 24
    del weights
    model.grow()
    assert model.weights.shape == (3, 3)


def test_an_object_keeps_the_memory_that_it_was_given(grids):
    model = grids.Model()
    model.borrow(np.arange(1000))  # It is converted, so the copy is what must be kept.
    grids.sum(np.zeros(1000, np.int8))
    assert model.borrowed_sum() == sum(range(1000))
