"""Seeds, passes, epochs and loops."""

import collections
import itertools

import pytest
from streams import field, numbers, queued, take

import torchdataxx as tdx
from torchdataxx import functional as F


@pytest.mark.parametrize("size", [1, 2, 3, 16, 17, 257])
def test_each_pass_is_a_permutation(size):
    drawn = field(take(numbers(size).permute_sample(seed=1), 3 * size))
    passes = [drawn[start : start + size] for start in range(0, 3 * size, size)]
    assert all(sorted(one) == list(range(size)) for one in passes)
    assert size < 16 or len({tuple(one) for one in passes}) == 3


def chi_square(counts, cells):
    expected = sum(counts.values()) / cells
    return sum((count - expected) ** 2 / expected for count in counts.values()) + (cells - len(counts)) * expected


def test_all_permutations_are_equally_likely():
    orders = field(itertools.islice(numbers(4).permute_sample(seed=0).batch(4), 12_000))
    assert chi_square(collections.Counter(map(tuple, orders)), 24) < 50  # p = 0.001


def test_sample_is_uniform_and_with_replacement():
    drawn = field(itertools.islice(numbers(10).sample(seed=0), 20_000))
    assert chi_square(collections.Counter(itertools.pairwise(drawn)), 100) < 149  # p = 0.001


@pytest.mark.parametrize("source", ["sample", "permute_sample", "iterate"])
def test_a_seed_fixes_the_stream_and_no_seed_does_not(source):
    def stream(seed):
        return take(getattr(numbers(50), source)(seed=seed).map(F.random_roll("x", 0, 0, 4)), 50)

    assert stream(-3) == stream(-3) != stream(4)
    assert stream(None) != stream(None)
    assert all(item["key"] == f"{item['n']:03}" for item in stream(0))


def test_random_transforms_depend_on_epoch_and_position_alone():
    def draws(sampler):
        return sampler.map(lambda item, rng: {"a": rng.random()}, rng=True).map(
            lambda item, rng: item | {"b": rng.random()}, rng=True
        )

    source = numbers(8).iterate(seed=0)
    sampler = draws(source)
    first, second = list(sampler), list(sampler)
    assert len({value for item in first + second for value in item.values()}) == 32
    assert list(draws(source.map(F.roll("x", 0, 1)).queue(3, 2).batch(3)).flatten()) == first
    assert list(draws(source.distribute(1, 2))) == first[1::2]


@pytest.mark.parametrize("n_threads", [0, 2])
def test_a_loop_that_takes_several_elements_is_an_epoch_and_a_peek_is_not(n_threads):
    epochs = field(numbers(20).permute_sample(seed=0, epochs=4).batch(20))
    sampler = queued(numbers(20).permute_sample(seed=0, epochs=1), n_threads)
    assert next(iter(sampler))["n"] == epochs[0][0]
    assert field([sampler.sample(), sampler.sample()]) == epochs[0][1:3]  # nor are draws outside a loop
    assert field(itertools.islice(sampler, 2)) == epochs[0][:2]
    assert field(itertools.islice(sampler, 19)) == epochs[1][:19]
    assert (field(sampler), field(sampler), sampler.epoch) == (epochs[2], epochs[3], 4)
    sampler.set_epoch(0)
    assert field(sampler) == epochs[0]


@pytest.mark.parametrize("n_threads", [0, 2])
def test_loops_that_count_their_steps_get_new_epochs(n_threads):
    sampler = queued(numbers(20).permute_sample(seed=0, epochs=1), n_threads)
    counted = [field(itertools.islice(sampler, len(sampler))) for _ in range(3)]
    assert counted == field(numbers(20).permute_sample(seed=0, epochs=3).batch(20))
    single = sampler.batch(20)
    assert field([next(iter(single))]) == field(single)  # a peek, though at the only element


@pytest.mark.parametrize("epochs", [1, None])
def test_a_loop_that_draws_one_element_before_the_epoch_is_named_goes_on(epochs):
    sampler = numbers(9).permute_sample(seed=0, epochs=epochs)
    expected = field(take(sampler.queue(), 9))
    loop = iter(sampler)
    first = next(loop)
    sampler.sampler.set_epoch(0)
    assert field([first, *take(loop, 8)]) == expected
    for draw in (sampler.sample, lambda: next(iter(sampler))):
        sampler.set_epoch(1)
        sampler.set_epoch(0)
        next(iter(sampler))
        sampler.set_epoch(0)
        assert draw()["n"] == expected[0]


def test_epochs_of_an_endless_stream_do_not_overlap():
    sampler, passes = numbers(20).permute_sample(seed=0).batch(20), []
    for epoch in range(3):
        sampler.set_epoch(epoch)
        passes += map(tuple, field(itertools.islice(sampler, 4)))
    assert len(set(passes)) == 12


def test_sample_signals_the_end_and_goes_on():
    sampler = numbers(2).iterate()
    assert field([sampler.sample(), sampler.sample()]) == [0, 1]
    with pytest.raises(StopIteration):
        sampler.sample()
    assert sampler.sample()["n"] == 0


def test_a_loop_over_an_endless_stream_continues_it():
    sampler = numbers(9).permute_sample(seed=0)
    assert take(sampler, 4) + take(sampler, 4) == take(numbers(9).permute_sample(seed=0), 8)


def test_an_iterator_behaves_as_one():
    iterator = iter(numbers(3).iterate().batch(1))
    next(iterator)
    assert (field(iterator), field(iterator)) == ([[1], [2]], [])


def test_two_loops_at_once_are_refused():
    sampler = numbers(3).iterate()
    with pytest.raises(RuntimeError, match="newer loop"):
        list(zip(sampler, sampler, strict=True))


def test_deriving_neither_shares_nor_moves_the_position():
    parent = numbers(5).iterate()
    parent.sample()
    assert field(parent.queue(2, 2)) == [0, 1, 2, 3, 4]
    assert parent.sample()["n"] == 1


COUNTABLE = {
    "epochs": lambda s: s,
    "batch": lambda s: s.batch(4).stack().queue(2, 2),
    "drop_last": lambda s: s.batch(4, drop_last=True).flatten(),
    "native filter": lambda s: s.queue(2, 2).filter(F.in_range("n", 3, 7)),
    "bucket": lambda s: s.bucket("duration", [(0, 3, 2), (3, 9, 4)]),
    "bucket_by_duration": lambda s: s.bucket_by_duration(9).distribute(1, 3),
    "zip_dataset": lambda s: s.zip_dataset(numbers(23)).bucket_by_duration(9),
    "uneven ranks": lambda s: s.distribute(2, 4, even=False),
    "mix": lambda s: tdx.mix({"a": s, "b": s.rotary_cache("_ref", "speaker")}, seed=0),
}


@pytest.mark.parametrize("build", COUNTABLE.values(), ids=COUNTABLE)
def test_len_is_the_count_and_decodes_nothing(build):
    calls = []
    sampler = build(numbers(23).permute_sample(seed=0, epochs=2)).map(lambda item: calls.append(1) or item)
    for _ in range(2):
        calls.clear()
        length = len(sampler)
        assert not calls
        assert length == sum(1 for _ in sampler)


def test_len_raises_where_it_cannot_be_known():
    finite = numbers(4).iterate()
    for sampler in (
        numbers(4).sample(),
        finite.filter(bool),
        finite.map(dict).segment("x", 2, 0),
        finite.skip_errors(),
    ):
        assert sampler
        with pytest.raises(TypeError, match=r"no len\(\)"):
            len(sampler)
