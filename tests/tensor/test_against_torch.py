"""Views, copies and casts, with torch as the oracle."""

import itertools
import math
import os
import random
from pathlib import Path

import numpy as np
import pytest
import torch
from streams import run_script

from torchdataxx import tensor

DTYPES = [getattr(torch, dtype.name) for dtype in tensor.DataType]
CHAINS = int(os.environ.get("TDX_TENSOR_CHAINS", 150))

pytestmark = pytest.mark.filterwarnings("ignore:Casting complex values")


def assert_same(ours, theirs):
    """Bit for bit, except that any NaN equals any other."""
    ours = torch.from_dlpack(ours)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    if theirs.is_complex():
        ours, theirs = torch.view_as_real(ours), torch.view_as_real(theirs)
    if theirs.is_floating_point():
        assert torch.equal(ours.isnan(), theirs.isnan())
        bits = getattr(torch, f"int{8 * theirs.itemsize}")
        ours, theirs = (values.masked_fill(values.isnan(), 0).view(bits) for values in (ours, theirs))
    assert np.array_equal(ours.numpy(), theirs.numpy())


def noise(rng, shape, dtype):
    """Values that every dtype can take."""
    values = np.random.default_rng(rng.getrandbits(32)).uniform(-20, 100, shape).clip(0)
    return torch.tensor(values).to(dtype)


def random_shape(rng):
    return [rng.choice([0] + 3 * [1, 2, 2, 3, 4, 6, 13]) for _ in range(rng.randint(0, 4))]


def reshaped(rng, count):
    shape = []
    for _ in range(rng.randint(0, 3)):
        shape.append(rng.choice([n for n in range(1, 40) if count % n == 0]))
        count //= shape[-1]
    shape.append(rng.choice([count, count, -1, -1, count + 1]))
    return rng.sample(shape, len(shape))


def overlaps_itself(view):
    places = torch.arange(view.untyped_storage().nbytes()).as_strided(view.shape, view.stride())
    return len(places.unique()) < view.numel()


def random_step(rng, theirs):
    """The name of a method, and its arguments."""
    name = rng.choice(["view", "permute", "as_strided", "contiguous", "copy_"])
    if name == "view":
        return name, [reshaped(rng, theirs.numel())]
    if name == "permute":
        return name, [[dim - rng.choice([0, theirs.ndim]) for dim in rng.sample(range(theirs.ndim), theirs.ndim)]]
    if name == "as_strided":
        shape = random_shape(rng)
        return name, [shape, [rng.choice([0, 1, 1, 2, 3, 6, 13]) for _ in shape]]
    if name == "contiguous":
        return name, []
    shape = [rng.choice([size] * 8 + [1, 1, 2]) for size in theirs.shape[rng.choice([0, 0, 1, 2]) :]]
    if overlaps_itself(theirs):
        shape = []  # otherwise the result depends on the order of the writes
    order = rng.sample(range(len(shape)), len(shape))
    source = noise(rng, [shape[dim] for dim in order], rng.choice(DTYPES))
    return name, [source.permute([order.index(dim) for dim in range(len(shape))])]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_random_chains(dtype):
    rng = random.Random(str(dtype))
    refused = 0
    for _ in range(CHAINS):
        theirs = their_base = noise(rng, random_shape(rng), dtype)
        ours = our_base = tensor.empty(theirs.shape, dtype).copy_(theirs)
        for _ in range(8):
            name, arguments = random_step(rng, theirs)
            try:
                theirs = getattr(theirs, name)(*arguments)
            except RuntimeError:
                refused += 1
                with pytest.raises(ValueError):
                    getattr(ours, name)(*arguments)
                continue
            ours = getattr(ours, name)(*arguments)
            assert_same(ours, theirs)
            assert_same(our_base, their_base)
            assert (ours.numel(), ours.is_contiguous()) == (theirs.numel(), theirs.is_contiguous())
            if theirs.numel() > 0:
                assert all(ours.stride(dim) == theirs.stride(dim) for dim, size in enumerate(ours.shape) if size > 1)
                assert (ours.data_ptr() == our_base.data_ptr()) == (theirs.data_ptr() == their_base.data_ptr())
    assert 0 < refused < 2 * CHAINS


def random_layout(rng, shape, dtype):
    """A slice of a permuted tensor, and the whole of its memory."""
    order = rng.sample(range(len(shape)), len(shape))
    steps = [rng.choice([1, 1, 1, 1, 2]) for _ in shape]
    whole = noise(rng, [shape[dim] * steps[dim] + rng.choice([0, 0, 1]) for dim in order], dtype)
    view = whole.permute([order.index(dim) for dim in range(len(shape))])
    return view[tuple(slice(0, size * step, step) for size, step in zip(shape, steps, strict=True))], whole


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_large_copies_in_any_layout(dtype):
    rng = random.Random(str(dtype))
    for _ in range(CHAINS // 5):
        shape = [rng.choice([1, 2, 2, 3, 4, 5, 8, 11, 17, 33, 64, 131, 300, 4099]) for _ in range(rng.randint(1, 4))]
        while math.prod(shape) > 100_000:
            shape.pop()
        source, _ = random_layout(rng, [rng.choice([size] * 6 + [1]) for size in shape], dtype)
        target, whole = random_layout(rng, shape, rng.choice([dtype, rng.choice(DTYPES)]))
        expected = whole.clone()
        expected.as_strided(target.shape, target.stride()).copy_(source)
        tensor.from_dlpack(target).copy_(source)
        assert_same(whole, expected)
        assert_same(tensor.from_dlpack(source).contiguous(), source)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int16, torch.float32, torch.float64], ids=str)
def test_stereo_at_every_length(dtype):
    rng = random.Random(0)
    for length in range(140):
        stereo, planar = noise(rng, (length, 2), dtype), noise(rng, (2, length), dtype).T
        for source, whole in itertools.product((stereo, planar), repeat=2):
            for part in (slice(None), slice(1, 2)):
                ours, theirs = whole.flip(0).clone(), whole.flip(0).clone()
                tensor.from_dlpack(ours[:, part]).copy_(source[:, part])
                theirs[:, part] = source[:, part]
                assert torch.equal(ours, theirs)


@pytest.mark.parametrize("size", [5, 300])
def test_a_source_that_overlaps_the_target_is_read_first(size):
    square = torch.arange(size * size).view(size, size)
    for select in [
        lambda x: (x, x.T),
        lambda x: (x[1:], x[:-1]),
        lambda x: (x[:, :-1], x[:, 1:]),
        lambda x: (x, x[:, 1]),
        lambda x: (x, x),
        lambda x: (x.view(torch.float64), x),
    ]:
        ours, theirs = square.clone(), square.clone()
        target, source = select(ours)
        tensor.from_dlpack(target).copy_(source)
        target, source = select(theirs)
        target.copy_(source.clone())
        assert torch.equal(ours, theirs)


def assert_casts(values, dtype):
    """Only floats that fit have a defined integer."""
    if (values.is_floating_point() or values.is_complex()) and "int" in str(dtype):
        limits, whole = torch.iinfo(dtype), values.to(torch.float64).trunc()
        values = values[(whole >= float(limits.min)) & (whole < float(limits.max + 1))]
    assert_same(tensor.empty(values.shape, dtype).copy_(values), values.to(dtype))


def every_value(dtype):
    return torch.arange(-(2**15), 2**15, dtype=torch.int16).view(dtype)


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_every_pair_of_dtypes(source):
    """Sources of 8 and 16 bits take every value. Wider ones take random bits at every scale, and their limits."""
    rng = np.random.default_rng(0)
    if source == torch.bool:
        values = torch.tensor(rng.integers(0, 2, 1001)).bool()
    elif source.itemsize <= 2:
        values = every_value(source)
    else:
        bits = rng.integers(-(2**63), 2**63, 20_000)
        edges = [sign * 2**power + step for power in range(63) for sign in (1, -1) for step in (-1, 0, 1)]
        numbers = torch.tensor([*edges, 2**63 - 1, -(2**63), *(bits >> rng.integers(0, 64, len(bits))).tolist()])
        values = torch.cat([torch.tensor(bits).view(source), numbers.to(source)])
    for target in DTYPES:
        assert_casts(values, target)


@pytest.mark.parametrize("short", [torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize("wide", [torch.float32, torch.float64], ids=str)
def test_rounding_at_every_boundary_of_the_16_bit_floats(short, wide):
    exact = every_value(short).double()
    exact = exact[exact.isfinite()].unique()
    beyond = (2 * exact[-1] - exact[-2]).view(1)
    exact = torch.cat([-beyond, exact, beyond])
    points = torch.cat([exact, (exact[1:] + exact[:-1]) / 2]).to(wide)
    infinity = torch.tensor(math.inf, dtype=wide)
    values = torch.cat([points, points.nextafter(infinity), points.nextafter(-infinity)])
    assert_casts(values, short)
    assert_same(tensor.empty(7, dtype=short).copy_(values[:7]), values[:7].to(short))


def test_any_byte_in_a_bool_is_true():
    flags = tensor.from_dlpack(torch.arange(256, dtype=torch.uint8).view(torch.bool))
    assert np.from_dlpack(tensor.empty(256).copy_(flags)).tolist() == [0] + [1] * 255


@pytest.mark.parametrize("limit", ["avx2", "baseline"])
def test_other_vector_instructions(limit):
    source = f"""
        import runpy
        sys.path.append({str(Path(__file__).parents[1])!r})
        tests = runpy.run_path({__file__!r})
        for dtype in tests["DTYPES"]:
            tests["test_every_pair_of_dtypes"](dtype)
        for short in (torch.float16, torch.bfloat16):
            tests["test_rounding_at_every_boundary_of_the_16_bit_floats"](short, torch.float32)
        for dtype in (torch.uint8, torch.int16, torch.float32, torch.float64):
            tests["test_large_copies_in_any_layout"](dtype)
            tests["test_stereo_at_every_length"](dtype)
        print(tdx.simd_target())
    """
    assert not run_script(source, env={**os.environ, "TORCHDATAXX_MAX_SIMD": limit}).startswith("AVX3")


def test_large_copies_work_in_a_forked_child():
    source = """
        from torchdataxx import tensor
        import numpy as np
        tensor.ones(1_000_000)
        if (child := os.fork()) == 0:
            signal.alarm(20)
            os._exit(int(np.from_dlpack(tensor.ones(1_000_000)).sum() != 1_000_000))
        print(os.waitpid(child, 0)[1])
    """
    assert run_script(source) == "0"
