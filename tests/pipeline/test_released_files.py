"""What users stored with an earlier release still opens."""

import collections
import copy
import json

import pytest
import released_pipelines as released
from released_pipelines import FOLDER, clips, draw
from streams import field, numbers, saved

import torchdataxx as tdx
from torchdataxx import functional as F

CHECKPOINTS = [json.loads(line) for line in (FOLDER / "checkpoints.jsonl").read_text().splitlines()]
UNCHANGED = released.UNCHANGED | released.UNCHANGED_ON_RANKS
REGROUPED = released.REGROUPED | released.REGROUPED_ON_RANKS


def stops_of(name):
    stops = [checkpoint["ranks"] for checkpoint in CHECKPOINTS if checkpoint["pipeline"] == name]
    assert stops
    return stops


def restored(build, state, rank=0, world_size=1):
    sampler = build(rank, world_size)
    sampler.load_state_dict(state)
    return sampler


def keys_in(element):
    if isinstance(element, list):
        return field(element, "key")
    return element["key"] if isinstance(element["key"], list) else [element["key"]]


def rest_of_epoch(sampler):
    sampler.set_epoch(0)
    return [key for element in sampler for key in keys_in(element)]


@pytest.mark.parametrize("name", UNCHANGED)
def test_the_stream_continues_exactly_and_can_be_saved_again(name):
    build = UNCHANGED[name]
    for ranks in stops_of(name):
        for rank, stored in enumerate(ranks):
            sampler = restored(build, stored["state"], rank, len(ranks))
            assert [draw(sampler) for _ in stored["after"]] == stored["after"]
            first = restored(build, stored["state"], rank, len(ranks))
            draw(first)
            second = restored(build, saved(first), rank, len(ranks))
            expected = stored["after"][2:] if stored["after"][1] == "end" else stored["after"][1:]
            assert [draw(second) for _ in expected] == expected


@pytest.mark.parametrize("name", ["distribute", "fixed visits on ranks", "mixed shards on ranks"])
def test_rank_0s_state_still_restores_every_rank(name):
    for ranks in stops_of(name):
        for rank, stored in enumerate(ranks):
            sampler = restored(UNCHANGED[name], ranks[0]["state"], rank, len(ranks))
            assert [draw(sampler) for _ in stored["after"]] == stored["after"]


@pytest.mark.parametrize(
    ("name", "n_clips", "copies"),
    [
        ("bucket_by_duration", 400, 1),
        ("bucketed passes", 30, 2),
        ("bucketed shards", 60, 1),
        ("evaluation", 400, 1),
        ("bucketed on each rank", 400, 1),
    ],
)
def test_bucket_by_duration_gives_each_remaining_clip_once(name, n_clips, copies):
    for ranks in stops_of(name):
        seen = collections.Counter()
        for rank, stored in enumerate(ranks):
            seen.update(stored["before"] + rest_of_epoch(restored(REGROUPED[name], stored["state"], rank, len(ranks))))
        assert seen == dict.fromkeys(clips(n_clips).keys, copies)


@pytest.mark.parametrize("world_size", [1, 3, 4])
def test_the_guides_pipeline_goes_on_at_any_world_size(world_size):
    build = REGROUPED["the guide's order"]
    for ranks in stops_of("the guide's order"):
        shares = [list(restored(build, ranks[0]["state"], rank, world_size)) for rank in range(world_size)]
        batches = [keys_in(batch) for step in zip(*shares, strict=True) for batch in step]
        remaining = set(clips(400).keys) - {key for stored in ranks for key in stored["before"]}
        while sum(map(len, batches)) > len(remaining):
            batches.pop()  # it evens out the ranks
        assert len(batches) > sum(map(len, shares)) - world_size
        assert sorted(key for keys in batches for key in keys) == sorted(remaining)


def test_ranks_that_would_part_start_the_epoch_again_and_say_so(caplog):
    ranks = stops_of("flattened on each rank")[-1]
    build = REGROUPED["flattened on each rank"]
    keys = [
        key for rank, stored in enumerate(ranks) for key in rest_of_epoch(restored(build, stored["state"], rank, 3))
    ]
    assert sorted(keys) == clips(400).keys
    assert "starts again" in caplog.text


def test_shard_streams_go_on_at_another_world_size():
    ranks = stops_of("shards on ranks")[2]
    states = [stored["state"] for stored in ranks]
    alone = restored(UNCHANGED["shards on ranks"], states)
    expected = {item["key"] for stored in ranks for batch in stored["after"][:2] for item in batch}
    assert expected <= {item["key"] for _ in range(30) for item in alone.sample()}


def test_a_mix_of_streams_with_one_seed_keeps_the_numbers_of_the_first():
    stored = json.loads((FOLDER / "checkpoint-of-a-mix.json").read_text())
    items = numbers(30).permute_sample(seed=7).map(F.random_roll("x", 0, 0, 4)).skip_errors().filter(F.in_range("n", 2))
    sources = {
        "segments": items.rotary_cache("_ref", "speaker").segment_classwise("x", "speaker", 4, 0),
        "slices": items.segment_slicing("x", 1, 0).flatten(),
        "buckets": items.bucket("n", [(0, 9, 2), (9, 30, 3)]).flatten().batch(2).stack(),
        "durations": numbers(30).sample(seed=8).bucket_by_duration(12).stack(),
    }
    sampler = tdx.mix(sources, [1, 2, 1, 1], seed=9).distribute(1, 2)
    sampler.load_state_dict(stored["state"])
    for before in stored["next"]:
        item = sampler.sample()
        if item["source"] == "segments":
            assert item["x"].tolist() == before
        elif item["source"] == "slices":  # of the same clip, which is now rolled by another shift
            assert (item["x"] // 100).tolist() == [before[0] // 100]
        elif item["source"] == "buckets":
            assert list(map(sorted, item["x"].tolist())) == list(map(sorted, before))


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (released.epoch(41).batch(6).flatten(), "over 40 keys.*over 41 keys"),
        (clips().permute_sample(seed=4, epochs=1).batch(6).flatten(), "seed=3, but this pipeline has seed=4"),
        (released.epoch().batch(6, drop_last=True).flatten(), r"batch\(batch_size=6\), this one has.*drop_last=True"),
        (released.epoch().batch(6), r"where it has flatten\(\), this one has no more stages"),
    ],
)
def test_another_pipeline_is_refused_by_name(other, cause):
    with pytest.raises(ValueError, match=cause):
        other.load_state_dict(stops_of("flatten")[1][0]["state"])


def test_a_smaller_batch_goes_on_with_the_remaining_items():
    stored = stops_of("batch")[2][0]
    sampler = released.epoch().batch(1, drop_last=True).stack()
    sampler.load_state_dict(stored["state"])
    expected = [key for batch in stored["after"][:9] for key in batch["key"]]
    assert rest_of_epoch(sampler)[:27] == expected


def test_a_damaged_state_is_refused():
    state = copy.deepcopy(stops_of("flatten")[1][0]["state"])
    state["position"][0] += 1
    with pytest.raises(ValueError, match="checksum"):
        UNCHANGED["flatten"]().load_state_dict(state)


def test_shards_and_sets_hold_what_was_saved():
    loaded = tdx.load_shards(FOLDER / "shards").to_map()
    assert {key: item | {"x": item["x"].tolist()} for key, item in loaded.items()} == {
        key: item | {"x": item["x"].tolist()} for key, item in released.rows(60).items()
    }
    packed = tdx.load_shards(FOLDER / "packed").map(F.read_audio_transform(mono=True))
    assert [len(packed[f"c{n}"]["wave"]) for n in range(10)] == [900 + 60 * n for n in range(10)]
