import copy
import itertools
import json
import random
from pathlib import Path

import pytest
import torch
from streams import eventually, field, numbers, outcome, plain, saved, take

import torchdataxx as tdx
from torchdataxx import functional as F


def training(seed=0, size=20):
    return (
        numbers(size).permute_sample(seed=seed, epochs=1).map(F.random_roll("x", 0, 0, 4)).bucket_by_duration(9).stack()
    )


def test_a_checkpoint_with_a_full_queue_continues_for_two_more_epochs():
    unbroken = training()
    expected = [plain(batch) for _ in range(3) for batch in unbroken]
    first = training().queue(2, 4)
    received = take(first, 2)
    assert eventually(lambda: first.stats().stages[-2].items >= 7)
    second = training().queue(3, 1)
    second.load_state_dict(saved(first))
    assert received + [plain(batch) for _ in range(3) for batch in second] == expected


def test_a_state_saved_after_the_last_batch_resumes_in_the_next_epoch():
    first, second = training(), training()
    second.load_state_dict([saved(first) for _ in first][-1])
    assert plain(list(second)) == plain(list(first))
    assert second.epoch == first.epoch == 2


@pytest.mark.parametrize("stop", [1, 3, len(list(training()))])
def test_a_loop_that_calls_set_epoch_resumes_exactly(stop):
    def loop(sampler, start):
        for epoch in range(start, 3):
            sampler.set_epoch(epoch)
            yield from sampler

    first, second = training(), training()
    batches = loop(first, 0)
    take(batches, stop)
    second.load_state_dict(saved(first))
    assert plain(list(loop(second, 0))) == plain(list(batches))


def test_a_state_carries_the_seed_of_an_unseeded_source(tmp_path):
    first, second = training(None), training(None)
    first.sample(), second.sample()
    torch.save(first.state_dict(), tmp_path / "state.pt")
    second.load_state_dict(torch.load(tmp_path / "state.pt", weights_only=True))
    assert [outcome(second) for _ in range(20)] == [outcome(first) for _ in range(20)]


def test_restoring_late_reads_no_more_than_restoring_early():
    reads = []

    def read(item):
        reads.append(item["n"])
        return item

    def pipeline(transform):
        source = numbers(50).permute_sample(seed=0).map(transform)
        return source.filter(F.in_range("n", 5)).rotary_cache("_ref", "speaker").segment_classwise("x", "speaker", 3, 0)

    leader, sizes = pipeline(tdx.ItemTransform(dict)), []
    for steps in (100, 99_900):
        sum(1 for _ in itertools.islice(leader, steps))
        follower = pipeline(read)
        follower.load_state_dict(saved(leader))
        reads.clear()
        assert plain(follower.sample()) == plain(leader.sample())
        # Three classes, each with a cached item and at most two paired ones in its buffer; then one draw.
        assert len(reads) <= 3 * (1 + 2 * 2) + 8
        sizes.append(len(json.dumps(leader.state_dict())))
    assert max(sizes) < 1500


def test_a_buffered_item_that_fails_after_a_restore_is_raised():
    broken = set()

    def read(item):
        return {"n": 1 // (item["n"] not in broken) * item["n"]}

    first, second = (numbers(6).iterate().map(read).bucket("n", [(0, 2, 9), (2, 9, 2)]) for _ in range(2))
    first.sample()
    broken.add(0)
    second.load_state_dict(saved(first))
    results = [outcome(second) for _ in range(3)]
    assert (results[0], field(results[1:])) == ("error", [[5, 4], [1]])


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (training(seed=1), "saved with seed=0, but this pipeline has seed=1"),
        (training(size=21), "over 20 keys.*over 21 keys"),
        (numbers(20).prefix("a").permute_sample(seed=0, epochs=1), "different pipeline: where it has permute_sample"),
        (numbers(20).map(dict).permute_sample(seed=0, epochs=1), "this one has permute_sample.*and transforms"),
        (training().batch(2), "no more stages, this one has batch"),
        (numbers(20).permute_sample(seed=0, epochs=1).map(F.random_roll("x", 0, 0, 5)), "shift_max=4.*shift_max=5"),
    ],
)
def test_state_from_another_pipeline_is_refused(other, cause):
    before = saved(other)
    with pytest.raises(ValueError, match=cause):
        other.load_state_dict(saved(training()))
    assert saved(other) == before


def places(value):
    for name in value if isinstance(value, dict) else range(len(value)):
        yield value, name
        if isinstance(value[name], list):
            yield from places(value[name])


def test_a_damaged_state_is_refused_or_harmless():
    sampler, generator = training(), random.Random(0)
    sampler.sample()
    state, expected, refused = saved(sampler), outcome(sampler), 0
    for _ in range(500):
        damaged = copy.deepcopy(state)
        holder, name = generator.choice(list(places(damaged)))
        holder[name] = generator.choice([None, -1, 3, 2**70, 0.5, "x", [], [[1]], {}])
        try:
            sampler.load_state_dict(damaged)
        except ValueError:
            refused += 1
        else:
            assert outcome(sampler) == expected
    assert refused > 400


def test_what_is_not_a_state_is_refused():
    endless = []
    endless.append(endless)
    state = saved(training())
    for other, cause in [
        ({}, "not a sampler's state"),
        (state | {"version": 2}, "version 2"),
        (state | {"position": endless}, "deeply nested"),
    ]:
        with pytest.raises(ValueError, match=cause):
            training().load_state_dict(other)


def everything():
    items = numbers(30).permute_sample(seed=7).map(F.random_roll("x", 0, 0, 4)).skip_errors().filter(F.in_range("n", 2))
    return tdx.mix(
        {
            "segments": items.rotary_cache("_ref", "speaker").segment_classwise("x", "speaker", 4, 0),
            "slices": items.segment_slicing("x", 1, 0).flatten(),
            "buckets": items.bucket("n", [(0, 9, 2), (9, 30, 3)]).flatten().batch(2).stack(),
            "durations": numbers(30).sample(seed=8).bucket_by_duration(12).stack(),
        },
        [1, 2, 1, 1],
        seed=9,
    ).distribute(1, 2)


def test_a_checkpoint_of_format_1_still_resumes():
    """Users' checkpoints must outlive releases, so this file is never written again."""
    stored = json.loads((Path(__file__).parent / "checkpoint-v1.json").read_text())
    sampler = everything()
    sampler.load_state_dict(stored["state"])
    assert [sampler.sample()["x"].tolist() for _ in stored["next"]] == stored["next"]
