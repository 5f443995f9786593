import collections
import itertools
import random
import types

import numpy as np
import pytest
from streams import field, saved, take

import torchdataxx as tdx
from torchdataxx import functional as F


def speech_like(count, prefix=""):
    generator = random.Random(0)
    rows = {f"{prefix}{n:05}": {"duration": generator.triangular(1.1, 10.1, 8.5)} for n in range(count)}
    return tdx.immediate_dataset(rows)


def uniform(count):
    generator = random.Random(0)
    return tdx.immediate_dataset({f"{n:05}": {"duration": generator.uniform(1, 17)} for n in range(count)})


def padding(durations):
    return 1 - sum(map(sum, durations)) / sum(max(batch) * len(batch) for batch in durations)


def has_repeats(batches):
    return any(len(set(keys)) < len(keys) for keys in field(batches, "key"))


@pytest.mark.parametrize("count", [2000, 13100])
def test_it_keeps_its_budget_and_pads_little(count):
    sampler = speech_like(count).permute_sample(seed=0, epochs=1).bucket_by_duration(200.0)
    first, second = list(sampler), list(sampler)
    durations = field(first, "duration")
    assert sorted(key for keys in field(first, "key") for key in keys) == speech_like(count).keys
    assert all(batch == sorted(batch, reverse=True) and batch[0] * len(batch) <= 200 for batch in durations)
    assert padding(durations) < 0.05
    assert sum(batch[0] * len(batch) for batch in durations) / len(durations) > 185
    assert not set(map(frozenset, field(first, "key"))) & set(map(frozenset, field(second, "key")))


@pytest.mark.parametrize(("duration", "max_total", "size"), [(10, 20, 2), (1, 100, 100), (4, 200, 50), (0.1, 0.3, 2)])
def test_clips_of_one_length_fill_a_round_budget(duration, max_total, size):
    clips = tdx.immediate_dataset({str(n): {"duration": duration} for n in range(3 * size)})
    assert list(map(len, clips.iterate().bucket_by_duration(max_total))) == [size] * 3


EPOCHS = {
    "one pass": lambda: uniform(1000).permute_sample(seed=7, epochs=1),
    "three passes": lambda: uniform(300).permute_sample(seed=7, epochs=3),
    "filtered": lambda: uniform(1000).permute_sample(seed=7, epochs=1).filter(F.in_range("duration", 2, 15)),
    "mixed": lambda: tdx.mix(
        {"large": uniform(900).permute_sample(seed=1, epochs=1), "small": speech_like(40, "s").permute_sample(epochs=5)}
    ),
}


@pytest.mark.parametrize("build", EPOCHS.values(), ids=EPOCHS)
def test_every_epoch_has_the_same_count_and_no_clip_twice_in_a_batch(build):
    clips = collections.Counter(field(build(), "key"))
    sampler = build().bucket_by_duration(40.0)
    for _ in range(6):
        length, batches = len(sampler), list(sampler)
        assert length == len(batches) == len(build().bucket_by_duration(40.0))
        assert collections.Counter(key for keys in field(batches, "key") for key in keys) == clips
        assert not has_repeats(batches)


@pytest.mark.parametrize(
    ("clips", "max_total"), [(uniform(1000), 40), (speech_like(2000), 200), (speech_like(13100), 200)]
)
def test_the_order_of_batches_shows_no_trend_in_length(clips, max_total):
    sampler = clips.permute_sample(seed=0, epochs=1).bucket_by_duration(max_total)
    epochs = [[batch[0]["duration"] for batch in sampler] for _ in range(8)]
    assert abs(np.mean([np.corrcoef(range(len(longest)), longest)[0, 1] for longest in epochs])) < 0.1


def small_in_large(small, weights=None):
    sources = {
        "large": speech_like(20_000).permute_sample(seed=0),
        "small": speech_like(small, "s").permute_sample(seed=1),
    }
    return tdx.mix(sources, weights, seed=0)


# Without repeats, half of each batch must be different clips of the small source, and that bounds the padding.
@pytest.mark.parametrize(
    ("build", "max_total", "least_speech"),
    [
        (lambda: small_in_large(300), 200, 0.88),
        (lambda: small_in_large(300), 1000, 0.7),
        (lambda: small_in_large(50), 200, 0.7),
        (lambda: small_in_large(3, [99, 1]), 200, 0.8),
        (lambda: speech_like(5000).sample(seed=0), 200, 0.88),
        (lambda: speech_like(30).permute_sample(seed=0), 100, 0.6),
    ],
)
def test_clips_that_come_often_are_never_twice_in_a_batch(build, max_total, least_speech):
    sampler = build().bucket_by_duration(max_total)
    batches = take(sampler, 200)
    assert not has_repeats(batches)
    assert sum(map(sum, field(batches, "duration"))) / (200 * max_total) > least_speech
    drawn = collections.Counter(key for keys in field(batches, "key") for key in keys)
    assert not collections.Counter(field(take(build(), drawn.total() // 4), "key")) - drawn  # and none is lost
    resumed = build().bucket_by_duration(max_total)
    resumed.load_state_dict(saved(sampler))
    assert take(resumed, 150) == take(sampler, 150)


def test_a_visit_longer_than_its_shard_puts_no_clip_twice_in_a_batch(tmp_path):
    for number in range(3):
        tdx.save_shard(speech_like(40, f"{number}-"), tmp_path / f"{number}.safetensors")
    shards = tdx.list_shards(tmp_path).permute_sample(seed=0, epochs=1)
    batches = list(shards.sample_shard(samples_per_shard=400, open_shards=2).bucket_by_duration(200.0))
    assert sum(map(len, batches)) == 1200 and not has_repeats(batches)


def test_a_clip_of_a_rare_length_does_not_wait_for_the_end_of_a_shard_stream(tmp_path):
    tdx.save_shard({"rare": {"duration": 0.5}}, tmp_path / "0.safetensors")
    tdx.save_shard({str(n): {"duration": 5.0} for n in range(2000)}, tmp_path / "1.safetensors")
    batches = tdx.list_shards(tmp_path).iterate().sample_shard().bucket_by_duration(10.0)
    assert any("rare" in keys for keys in field(take(batches, 200), "key"))


def test_clips_without_length_make_batches_of_a_bounded_size():
    silent = tdx.immediate_dataset({"a": {"duration": 0}, "b": {"duration": -0.0}})
    assert field(take(silent.permute_sample(seed=0).bucket_by_duration(1.0).flatten(), 4), "duration") == [0] * 4


@pytest.mark.parametrize(
    ("duration", "cause"),
    [(10.5, "exceeds max_total"), (float("nan"), "is nan"), (-1, "negative"), ("3", "must be a number")],
)
def test_it_refuses_what_cannot_fit(duration, cause):
    with pytest.raises(tdx.PipelineError, match=f"key 'k'.*{cause}"):
        list(tdx.immediate_dataset({"k": {"duration": duration}}).iterate().bucket_by_duration(10))


def fits_for_lhotse(batch, max_total, quadratic_duration=None, max_batch_size=None):
    from lhotse.dataset.sampling.base import TimeConstraint

    constraint = TimeConstraint(max_total, max_batch_size, quadratic_duration=quadratic_duration)
    for item in batch:
        constraint.add(types.SimpleNamespace(duration=item["duration"]))
    return not constraint.exceeded()


LIMITS = [{"quadratic_duration": 15}, {"max_batch_size": 12}, {"quadratic_duration": 4, "max_batch_size": 20}]


@pytest.mark.parametrize("limits", LIMITS, ids=str)
def test_batches_keep_lhotses_limits_and_nearly_reach_them(limits):
    sampler = uniform(3000).permute_sample(seed=0, epochs=1).bucket_by_duration(200.0, **limits)
    length = len(sampler)
    for _ in range(3):
        batches = list(sampler)
        assert len(batches) == length
        assert sorted(key for keys in field(batches, "key") for key in keys) == uniform(3000).keys
        assert all(fits_for_lhotse(batch, 200, **limits) for batch in batches)
        roomy = [batch for batch in batches if fits_for_lhotse(batch + batch[: 1 + len(batch) // 8], 200, **limits)]
        assert len(roomy) <= length / 50
        assert padding(field(batches, "duration")) < 0.06


def test_a_largest_batch_size_alone_still_groups_by_length():
    batches = list(uniform(3200).permute_sample(seed=0, epochs=1).bucket_by_duration(1e9, max_batch_size=16))
    assert list(map(len, batches)) == [16] * 200
    assert padding(field(batches, "duration")) < 0.05


@pytest.mark.parametrize(("before", "after"), list(itertools.permutations([{}, *LIMITS], 2)), ids=str)
def test_the_limits_may_change_across_a_restore(before, after):
    items = uniform(1500).permute_sample(seed=0, epochs=1)
    first, second = items.bucket_by_duration(200.0, **before), items.bucket_by_duration(200.0, **after)
    done = take(first, 10)
    second.load_state_dict(saved(first))
    rest = list(second)
    assert all(fits_for_lhotse(batch, 200, **after) for batch in rest)
    assert sorted(key for keys in field(done + rest, "key") for key in keys) == uniform(1500).keys


def test_it_refuses_limits_that_nothing_can_meet():
    items = tdx.immediate_dataset({"k": {"duration": 8}}).iterate()
    with pytest.raises(tdx.PipelineError, match="of 8 costs 12 with the quadratic term, which exceeds max_total"):
        list(items.bucket_by_duration(10, quadratic_duration=16))
    for name, value in [("max_batch_size", 0), *(("quadratic_duration", bad) for bad in (0, np.nan, np.inf))]:
        with pytest.raises(ValueError, match=f"{name} must be"):
            items.bucket_by_duration(10, **{name: value})
