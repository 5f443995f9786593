"""Any composition of stages gives one stream: at any thread count, and after a restore at any step."""

import logging

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from streams import numbered_items, numbers, outcome, queued, saved

import torchdataxx as tdx
from torchdataxx import functional as F

STEPS = 14
# What the stages below provoke on purpose. Any other failure fails the test.
PLANNED_FAILURES = (
    "unlucky|in no range|too few for one segment|no key '09|/0.safetensors|yielded nothing|don't fill one"
)


def complete(item, rng):
    """Gives any item the fields that stages need, from its own values and its own random numbers."""
    x = item["x"].flatten()[:7]
    n = int(x.sum() + rng.integers(50)) % 97
    return {"key": str(n), "n": n, "speaker": n % 3, "duration": len(x), "x": x}


def flaky(item):
    if int(item["x"].sum()) % 7 == 0:
        raise ValueError("unlucky")
    return item


def completed(sampler):
    return sampler.map(complete, rng=True)


ON_ITEMS = {
    "random_roll": lambda s, _: s.map(F.random_roll("x", 0, 0, 5)),
    "flaky": lambda s, _: s.map(flaky),
    "skip_errors": lambda s, _: s.map(flaky).skip_errors(3),
    "filter": lambda s, _: s.filter(lambda item: item["n"] % 4),
    "native filter": lambda s, _: s.filter(F.in_range("duration", 2)),
    "queue": lambda s, _: s.queue(2, 2),
    "batch": lambda s, _: s.batch(3),
    "whole batch": lambda s, _: s.batch(2, drop_last=True),
    "bucket": lambda s, _: s.bucket("n", [(0, 6, 2), (6, 40, 3), (50, 99, 4)]),
    "bucket_by_duration": lambda s, _: s.bucket_by_duration(9),
    "capped buckets": lambda s, _: s.bucket_by_duration(14, quadratic_duration=8, max_batch_size=3),
    "segment": lambda s, _: completed(s.segment("x", 4, 0)),
    "segment_classwise": lambda s, _: completed(s.segment_classwise("x", "speaker", 2, 0)),
    "segment_slicing": lambda s, _: completed(s.segment_slicing("x", 2, 0)),
    "rotary_cache": lambda s, _: completed(s.rotary_cache("_ref", "speaker").map(F.rename({"x": "y", "x_ref": "x"}))),
    "zip_dataset": lambda s, _: (
        s.map(lambda item: {"name": f"{item['n']:03}"}).zip_dataset(numbers(90), "name").map(F.rename({"name": "key"}))
    ),
    "distribute": lambda s, _: s.distribute(2, 3),
    "uneven distribute": lambda s, _: s.distribute(1, 2, even=False),
    "mix": lambda s, _: completed(tdx.mix({"a": s, "b": numbers(4).permute_sample(seed=1, epochs=1)}, [2, 1], seed=5)),
    "sample_shard": lambda s, name: s.map(name).sample_shard("a", "n", 4),
    "whole shards": lambda s, name: s.map(name).sample_shard("a", "n", None, open_shards=3),
    "sample_zip_shard": lambda s, name: s.map(name).sample_zip_shard(["a", "b"], "n", 2, open_shards=2),
}
ON_BATCHES = {
    "flatten": lambda s, _: s.flatten(),
    "stack": lambda s, _: completed(s.map(F.select(["x"])).stack()),
    "random_roll": ON_ITEMS["random_roll"],
    "flaky": ON_ITEMS["flaky"],
    "skip_errors": ON_ITEMS["skip_errors"],
    "queue": ON_ITEMS["queue"],
    "distribute": ON_ITEMS["distribute"],
}
SOURCES = [
    lambda d, seed: d.sample(seed=seed),
    lambda d, seed: d.permute_sample(seed=seed),
    lambda d, seed: d.permute_sample(seed=seed, epochs=2),
    lambda d, seed: d.map(dict).permute_sample(seed=seed, epochs=1),
    lambda d, seed: d.iterate(seed=seed),
    lambda d, seed: d.batch_by_class("speaker", 2, 3, seed=seed),
    lambda d, seed: d.batch_by_class("duration", 2, 1, seed=seed, epochs=2),
]


@pytest.fixture(scope="module")
def name_shards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    for size in range(1, 5):
        tdx.save_shard(numbered_items(size + 1), folder / f"{size}.safetensors")
    logging.disable(logging.WARNING)
    # There is no shard 0, so some visits fail.
    yield lambda item: item | {"a": folder / f"{item['n'] % 5}.safetensors", "b": folder / "2.safetensors"}
    logging.disable(logging.NOTSET)


@pytest.mark.parametrize("name", ON_ITEMS)
def test_each_stage_below_gives_elements(name, name_shards):
    pipeline = ON_ITEMS[name](numbers(12).permute_sample(seed=0, epochs=2), name_shards)
    outcomes = [outcome(pipeline, PLANNED_FAILURES) for _ in range(STEPS)]
    assert sum(not isinstance(one, str) for one in outcomes) > STEPS / 2


@settings(max_examples=250)
@given(st.data())
def test_one_stream_at_any_thread_count_and_after_any_restore(name_shards, data):
    pipeline = data.draw(st.sampled_from(SOURCES))(
        numbers(data.draw(st.integers(7, 12))), data.draw(st.integers(0, 99))
    )
    for _ in range(data.draw(st.integers(1, 5))):
        stages = ON_ITEMS if isinstance(pipeline, tdx.Sampler) else ON_BATCHES
        try:
            pipeline = stages[data.draw(st.sampled_from(sorted(stages)))](pipeline, name_shards)
        except ValueError as refusal:
            assert "after distribute()" in str(refusal) or "only one of" in str(refusal)

    def fresh(n_threads):
        return queued(pipeline.map(F.roll("x", 0, 0)), n_threads)

    def rest(sampler, count):
        return [outcome(sampler, PLANNED_FAILURES) for _ in range(count)]

    expected = rest(fresh(0), 2 * STEPS)
    assert rest(fresh(1), 2 * STEPS) == expected

    leader = fresh(4)
    for step in range(STEPS):
        follower = fresh((0, 1, 4)[step % 3])
        follower.load_state_dict(saved(leader))
        # A state saved after the last element resumes in the next epoch.
        start = step + (step > 0 and expected[step] == "end" and expected[step - 1] != "end")
        assert rest(follower, 6) == expected[start : start + 6]
        assert outcome(leader, PLANNED_FAILURES) == expected[step]
