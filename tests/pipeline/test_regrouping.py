"""A job comes back with another number of ranks, or with smaller batches."""

import collections
import json
import logging

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from streams import field, saved, take

import torchdataxx as tdx
from torchdataxx import functional as F

N_SHARDS, SHARD_SIZE = 12, 9


def rows(count):
    return {f"{n:04}": {"n": n, "duration": 1 + n * 37 % 61 / 20} for n in range(count)}


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    items = list(rows(N_SHARDS * SHARD_SIZE).items())
    for number in range(N_SHARDS):
        tdx.save_shard(dict(items[number * SHARD_SIZE :][:SHARD_SIZE]), folder / f"{number:02}.safetensors")
    return tdx.list_shards(folder)


GROUPINGS = {
    "batch": lambda items, budget: items.batch(budget // 3),
    "bucket": lambda items, budget: items.bucket("duration", [(0, 2, budget // 2), (2, 5, budget // 4)]),
    "bucket_by_duration": lambda items, budget: items.bucket_by_duration(budget),
}


def fits(grouping, batch, budget):
    durations = field(batch, "duration")
    if grouping == "bucket_by_duration":
        return max(durations) * len(batch) <= budget
    return len(batch) <= budget // (3 if grouping == "batch" else 2 if durations[0] < 2 else 4)


def rest_of_epoch(sampler, most=None):
    sampler.set_epoch(0)
    return take(sampler, most)


LEGS = st.lists(st.tuples(st.integers(1, 5), st.integers(5, 24), st.integers(0, 40)), min_size=2, max_size=4)


@settings(max_examples=150)
@given(st.sampled_from(sorted(GROUPINGS)), st.integers(1, 700), st.integers(0, 99), st.booleans(), LEGS)
def test_in_the_guides_order_each_item_comes_once_from_rank_0s_state(grouping, size, seed, skips_errors, legs):
    """Each leg of the job has a world size and a budget, and stops after some steps. The last one finishes."""
    dataset, state, batches = tdx.immediate_dataset(rows(size)), None, []
    for leg, (world_size, budget, steps) in enumerate(legs, 1):
        grouped = GROUPINGS[grouping](dataset.permute_sample(seed=seed, epochs=1), budget)
        ranks = [grouped.distribute(rank, world_size).map(F.add_int64("n", "n", "m")) for rank in range(world_size)]
        ranks = [(sampler.skip_errors() if skips_errors else sampler).queue(2, 2) for sampler in ranks]
        for sampler in ranks if state else []:
            sampler.load_state_dict(state)
        shares = [rest_of_epoch(sampler, None if leg == len(legs) else steps) for sampler in ranks]
        received = [batch for step in zip(*shares, strict=True) for batch in step]
        assert all(fits(grouping, batch, budget) for batch in received)
        batches += received
        state = saved(ranks[0])
        if sum(map(len, batches)) >= size:
            break
    for _ in range(world_size - 1):  # the few that even out the last step
        if sum(map(len, batches)) > size:
            batches.pop()
    assert sorted(n for batch in field(batches) for n in batch) == list(range(size))


@settings(max_examples=120)
@given(st.sampled_from(sorted(GROUPINGS)), st.integers(0, 3), st.integers(0, 99), LEGS, st.data())
def test_ranks_at_their_own_pace_give_each_item_once_from_all_states(shards, grouping, open_shards, seed, legs, data):
    size, states, seen = N_SHARDS * SHARD_SIZE, None, []
    dataset = shards if open_shards else tdx.immediate_dataset(rows(size))
    for leg, (world_size, budget, _) in enumerate(legs, 1):
        ranks = []
        for rank in range(world_size):
            items = dataset.permute_sample(seed=seed, epochs=1).distribute(rank, world_size, even=False)
            ranks.append(
                GROUPINGS[grouping](items.sample_shard(open_shards=open_shards) if open_shards else items, budget)
            )
            if states:
                ranks[-1].load_state_dict(states)
            if ranks[-1].epoch == 0:
                received = rest_of_epoch(ranks[-1], None if leg == len(legs) else data.draw(st.integers(0, 8)))
                assert all(fits(grouping, batch, budget) for batch in received)
                seen += [n for batch in field(received) for n in batch]
        states = [saved(sampler) for sampler in ranks]
    assert sorted(seen) == list(range(size))


def test_an_endless_shard_stream_skips_no_shard_and_logs_those_that_were_open(shards, caplog):
    def stream(rank, world_size):
        return shards.permute_sample(seed=0).distribute(rank, world_size).sample_shard(open_shards=2)

    old = [stream(rank, 3) for rank in range(3)]
    seen = [n for sampler, steps in zip(old, (4, 21, 7), strict=True) for n in field(take(sampler, steps))]
    new = stream(0, 1)
    with pytest.raises(ValueError, match=r"world size of 3, but it is now 1.*list of all 3 ranks' states; rank 1's"):
        new.load_state_dict(saved(old[0]))
    new.load_state_dict([saved(sampler) for sampler in old])
    assert "6 shard(s) that were open" in caplog.text
    # The last shard of a pass is read beside the first of the next.
    counts = collections.Counter(seen + field(take(new, (N_SHARDS + 1) * SHARD_SIZE - len(seen))))
    assert len(counts) == N_SHARDS * SHARD_SIZE and max(counts.values()) == 2


@pytest.mark.parametrize("steps", [5, 18, 20, 35])
@pytest.mark.parametrize("world_size", [1, 2, 4])
def test_with_fixed_visits_only_the_open_shards_start_again(shards, steps, world_size, caplog):
    def stream(rank, world_size):
        paths = shards.permute_sample(seed=0, epochs=1).distribute(rank, world_size)
        return paths.sample_shard(samples_per_shard=SHARD_SIZE, open_shards=2)

    old = [stream(rank, 3) for rank in range(3)]
    before = collections.Counter(n // SHARD_SIZE for sampler in old for n in field(take(sampler, steps)))
    new = [stream(rank, world_size) for rank in range(world_size)]
    with caplog.at_level(logging.WARNING):
        for sampler in new:
            sampler.load_state_dict(saved(old[0]))
    assert "start again" in caplog.text
    shares = [field(rest_of_epoch(sampler)) for sampler in new]
    assert len(set(map(len, shares))) == 1
    after = {n for share in shares for n in share}
    unfinished = {n for n in range(N_SHARDS * SHARD_SIZE) if before[n // SHARD_SIZE] < SHARD_SIZE}
    assert unfinished <= after and len(after - unfinished) <= (world_size - 1) * SHARD_SIZE


def test_other_batches_before_distribute_need_the_states_of_all_ranks_at_their_own_pace():
    def stream(rank, size):
        return tdx.immediate_dataset(rows(30)).iterate().batch(size).distribute(rank, 2, even=False)

    old, new = ([stream(rank, size) for rank in range(2)] for size in (4, 3))
    seen = [batch for sampler in old for batch in field(take(sampler, 2))]
    with pytest.raises(ValueError, match=r"another size of batch.*list of all 2"):
        new[0].load_state_dict(saved(old[0]))
    for sampler in new:
        sampler.load_state_dict([saved(sampler) for sampler in old])
        seen += field(sampler)
    assert sorted(n for batch in seen for n in batch) == list(range(30))


def test_what_was_taken_ahead_is_not_counted_in_batches_of_another_size(caplog):
    def leg(size, steps, states):
        ranks = [
            tdx.immediate_dataset(rows(40)).iterate().batch(size).distribute(rank, len(steps), even=False)
            for rank in range(len(steps))
        ]
        for sampler, count in zip(ranks, steps, strict=True):
            if states:
                sampler.load_state_dict(states)
            seen.update(n for batch in field(take(sampler, count)) for n in batch)
        return [saved(sampler) for sampler in ranks]

    seen = set()
    leg(2, [None], leg(3, [1], leg(3, [4, 0], None)))
    assert seen == set(range(40)) and "comes again" in caplog.text


@pytest.mark.parametrize("world_size", [2, 3])
def test_a_rank_with_nothing_left_waits_for_the_others_also_after_another_save(world_size):
    def ranks(count):
        return [tdx.immediate_dataset(rows(5)).iterate().distribute(rank, count, even=False) for rank in range(count)]

    old, between, new = ranks(2), ranks(world_size), ranks(world_size)
    for sampler in old:
        take(sampler, 2)
    for first, second in zip(between, new, strict=True):
        first.load_state_dict([saved(sampler) for sampler in old])
        second.load_state_dict(saved(first))
    assert [n for sampler in new for n in field(sampler)] == [4]


def test_new_ranks_take_their_share_of_the_waiting_clips():
    def stream(rank, world_size):
        return (
            tdx.immediate_dataset(rows(5000))
            .permute_sample(seed=0)
            .distribute(rank, world_size)
            .bucket_by_duration(20.0)
        )

    alone, sizes = stream(0, 1), []
    alone.sample()
    for rank in range(4):
        sampler = stream(rank, 4)
        sampler.load_state_dict(saved(alone))
        sizes.append(len(json.dumps(sampler.state_dict())))
    assert max(sizes) < 1.5 * min(sizes)


def test_shards_without_a_seed_are_refused_at_another_world_size(shards):
    old, new = (shards.iterate().distribute(0, size).sample_shard(samples_per_shard=7) for size in (1, 2))
    old.sample()
    with pytest.raises(ValueError, match="has no seed"):
        new.load_state_dict(saved(old))


def test_states_of_different_steps_are_refused():
    ranks = [tdx.immediate_dataset(rows(30)).iterate().distribute(rank, 2) for rank in range(2)]
    ranks[0].sample()
    with pytest.raises(ValueError, match="not saved at the same step"):
        ranks[0].load_state_dict([saved(sampler) for sampler in ranks])


@pytest.mark.parametrize("streams_shards", [False, True])
def test_a_ranks_state_does_not_grow_with_the_world(shards, streams_shards):
    sizes = []
    for world_size in (2, 1024):
        if streams_shards:
            sampler = shards.permute_sample(seed=0).distribute(1, world_size).sample_shard(samples_per_shard=9)
        else:
            clips = tdx.immediate_dataset(rows(5000)).permute_sample(seed=0)
            sampler = clips.distribute(1, world_size).bucket_by_duration(20.0)
        take(sampler, 30)
        sizes.append(len(json.dumps(sampler.state_dict())))
    assert sizes[1] < 1.5 * sizes[0] < 50_000
