import itertools

import pytest
import torch
from streams import fail_on, field, numbers, outcome, plain, queued, saved, take

import torchdataxx as tdx
from torchdataxx import functional as F


@pytest.mark.parametrize(("size", "world_size"), [(1, 2), (1, 5), (5, 2), (6, 3), (7, 4)])
def test_ranks_take_every_nth_element_and_repeat_the_first_few(size, world_size):
    source = numbers(size).permute_sample(seed=0, epochs=1)
    whole = field(source)
    padded = list(itertools.islice(itertools.cycle(whole), -(-size // world_size) * world_size))
    for rank in range(world_size):
        assert field(source.distribute(rank, world_size)) == padded[rank::world_size]
        assert field(source.distribute(rank, world_size, even=False)) == whole[rank::world_size]


def test_25_items_in_batches_of_5_on_two_ranks():
    ranks = [
        field(numbers(25).permute_sample(seed=0, epochs=1).batch(5).distribute(rank, 2).queue(2, 2))
        for rank in range(2)
    ]
    assert [len(batches) for batches in ranks] == [3, 3]
    assert {n for batches in ranks for batch in batches for n in batch} == set(range(25))


def test_other_ranks_batches_are_not_decoded():
    decoded = []
    sampler = (
        numbers(12)
        .iterate()
        .map(lambda item: decoded.append(item["n"]) or item)
        .batch(2)
        .stack()
        .distribute(1, 3)
        .queue(2, 2)
    )
    assert [batch["n"].tolist() for batch in sampler] == [[2, 3], [8, 9]]
    assert sorted(decoded) == [2, 3, 8, 9]


def test_a_random_stream_needs_a_seed():
    dataset = numbers(4)
    for sampler in (
        dataset.permute_sample(),
        dataset.iterate().map(F.random_roll("x", 0, 0, 1)),
        tdx.mix({"a": dataset.iterate()}),
    ):
        with pytest.raises(ValueError, match="same seed"):
            sampler.distribute(0, 2)
    ranks = [field(dataset.iterate().bucket_by_duration(5).distribute(rank, 2, even=False)) for rank in range(2)]
    assert sorted(n for batches in ranks for batch in batches for n in batch) == [0, 1, 2, 3]


UNEVEN = [
    lambda s: s.filter(bool),
    lambda s: s.skip_errors(),
    lambda s: s.bucket_by_duration(9),
    lambda s: s.bucket("n", [(0, 99, 2)]),
    lambda s: s.segment("x", 2, 0),
    lambda s: s.rotary_cache("_ref", "speaker"),
    lambda s: s.batch(2).flatten(),
]


@pytest.mark.parametrize("build", UNEVEN)
def test_a_stage_that_could_make_counts_differ(build):
    with pytest.raises(ValueError, match="different counts"):
        build(numbers(9).iterate().distribute(0, 2))
    first, second = (build(numbers(9).permute_sample(seed=0).distribute(rank, 2)) for rank in range(2))
    first.sample()
    with pytest.raises(ValueError, match="rank 0 cannot restore rank 1"):
        second.load_state_dict(saved(first))


def test_skipping_items_of_batches_keeps_counts_equal():
    def batches(world_size, *bad):
        return numbers(8).iterate().batch(2).distribute(0, world_size).map(fail_on(*bad)).skip_errors().stack()

    assert [batch["n"].tolist() for batch in batches(2, 0, 4, 5)] == [[1], [1]]
    assert [batch["n"].tolist() for batch in batches(1, 0, 4, 5)] == [[1], [2, 3], [6, 7]]
    assert len(batches(2)) == 2
    with pytest.raises(tdx.PipelineError, match="a whole batch failed with no good one"):
        batches(2, *range(8)).sample()


@pytest.mark.parametrize(
    ("bad", "expected"),
    [
        ((0, 1), [[4, 5], [4, 5], [8, 9], [12, 13]]),
        ((0, 1, 4, 5, 8), [[9], [9], [9], [12, 13]]),
        ((4, 5, 8, 9), [[0, 1], [0, 1], [0, 1], [12, 13]]),
        ((12, 13), [[0, 1], [4, 5], [8, 9], [8, 9]]),
    ],
)
@pytest.mark.parametrize("n_threads", [0, 2])
def test_a_good_batch_stands_in_for_one_that_fails_wholly(bad, expected, n_threads):
    def batches(rank):
        return queued(
            numbers(16).iterate().batch(2).distribute(rank, 2).map(fail_on(*bad)).skip_errors(None), n_threads
        )

    assert field(batches(0)) == expected
    for step in range(1, 4):
        other, resumed = batches(1), batches(0)
        take(other, step)
        resumed.load_state_dict(saved(other))
        assert field(resumed) == expected[step:]


def test_the_common_part_of_a_state_holds_no_ranks_failures():
    ranks = [
        numbers(16).iterate().batch(2).distribute(rank, 2).map(fail_on(4)).skip_errors().skip_errors()
        for rank in range(2)
    ]
    for sampler in ranks:
        take(sampler, 2)
    assert saved(ranks[0])["position"] == saved(ranks[1])["position"]


def test_a_seed_of_its_own_binds_a_state_to_its_rank():
    first, second = (numbers(4).iterate().distribute(rank, 2).map(F.random_roll("x", 0, 0, 1)) for rank in range(2))
    with pytest.raises(ValueError, match="cannot restore rank 1"):
        second.load_state_dict(saved(first))


def test_a_mix_of_distributed_and_whole_streams_is_refused():
    with pytest.raises(ValueError, match="only one of 'a' and 'b' is distributed"):
        tdx.mix({"a": numbers(4).iterate().distribute(0, 2), "b": numbers(4).iterate()}, seed=0)


@pytest.mark.parametrize("step", range(1, 5))
def test_rank_0s_state_restores_every_rank(step):
    def build(rank):
        batches = numbers(60).permute_sample(seed=0, epochs=1).bucket_by_duration(11).distribute(rank, 3)
        return batches.map(F.random_roll("x", 0, 0, 4)).skip_errors().stack().queue(2, 2)

    leader = build(0)
    take(leader, step)
    for rank in range(3):
        unbroken, resumed = build(rank), build(rank)
        resumed.load_state_dict(saved(leader))
        expected = [plain(batch) for _ in range(2) for batch in unbroken]
        assert len(expected) > 2 * step
        assert [plain(batch) for _ in range(2) for batch in resumed] == expected[step:]


def test_a_state_that_is_loaded_before_the_process_group_exists_fits_the_later_world(monkeypatch):
    first, second = numbers(12).iterate().distribute(0, 2), numbers(12).iterate().distribute()
    first.sample()
    second.load_state_dict(saved(first))
    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.distributed, "get_rank", lambda: 1)
    monkeypatch.setattr(torch.distributed, "get_world_size", lambda: 5)
    assert field(second) == [3, 8]


def test_ranks_are_resolved_at_the_first_draw(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    sampler = numbers(3).iterate().distribute().queue(1, 1)
    with pytest.raises(RuntimeError, match="no process group"):
        outcome(sampler)
    monkeypatch.delenv("WORLD_SIZE")
    assert field(sampler) == [0, 1, 2]


def test_distributing_twice_by_default_is_refused():
    with pytest.raises(ValueError, match="already distributed"):
        numbers(4).iterate().distribute().batch(2).distribute()
