import collections

import pytest
import torch
from streams import eventually, field, outcome, plain, saved, take

import torchdataxx as tdx
from torchdataxx import shards as shard_module

SIZES = [1, 2, 5, 3]


@pytest.fixture
def shards(tmp_path):
    index = {}
    for number, size in enumerate(SIZES):
        paths = {name: str(tmp_path / f"{name}{number}.safetensors") for name in ("audio", "text")}
        keys = [f"{number}-{n}" for n in range(size)]
        tdx.save_shard(
            {key: {"wave": torch.full((7,), number), "speaker": number % 2, "from": "audio"} for key in keys},
            paths["audio"],
        )
        tdx.save_shard({key: {"from": "text"} for key in [*keys[:2], "other"]}, paths["text"])
        index[str(number)] = paths | {"id": number}
    return tdx.immediate_dataset(index)


def test_each_visit_yields_exactly_that_many_items_in_whole_permutations(shards):
    sampler = shards.iterate(seed=0).sample_shard("audio", "id", 10)
    assert len(sampler) == 40
    for number, visit in enumerate(sampler.batch(10)):
        assert set(field(visit, "id")) == {number}
        keys, size = field(visit, "key"), SIZES[number]
        assert all(
            sorted(keys[start : start + size]) == [f"{number}-{n}" for n in range(size)]
            for start in range(0, 11 - size, size)
        )


def test_none_yields_each_item_once_and_open_shards_interleaves(shards):
    keys = sorted(f"{number}-{n}" for number, size in enumerate(SIZES) for n in range(size))
    one, two = (list(shards.iterate(seed=0).sample_shard("audio", "id", None, open_shards=count)) for count in (1, 2))
    assert sorted(field(one, "key")) == sorted(field(two, "key")) == keys
    assert field(one, "id") == [0, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3]
    assert field(two, "id") == [0, 1, 2, 1, 2, 3, 2, 3, 2, 3, 2]


def test_zipped_shards_give_common_keys_and_the_last_wins(shards):
    items = list(shards.iterate().sample_zip_shard(["audio", "text"], "id", None))
    assert collections.Counter(field(items, "id")) == {0: 1, 1: 2, 2: 2, 3: 2}
    assert all(item["from"] == "text" and item["wave"][0] == item["id"] for item in items)


def test_tiny_shards_under_four_workers_give_the_single_thread_stream(shards):
    sampler = shards.permute_sample(seed=0).sample_shard("audio", "id", 2)
    expected = take(sampler, 300)
    assert take(sampler.queue(4, 4), 300) == expected
    assert all(item["key"].startswith(str(item["id"])) for item in expected)


def test_the_pipeline_of_torchdata_xx_in_its_spelling(shards):
    def build(queue):
        items = queue(
            shards.permuteSample(seed=0).sampleShard(shardPathKey="audio", shardIDKey="id", samplesPerShard=4)
        )
        return (
            items.segmentClasswise(bufferKey="wave", classKey="speaker", segmentSize=5, dim=0)
            .batch(batchSize=3)
            .stack()
        )

    batches = build(lambda sampler: sampler.queue(nThreads=4, queueSize=8))
    received = [batches.sample() for _ in range(40)]
    assert all(
        batch["wave"].shape == (3, 5) and (batch["wave"] % 2 == batch["speaker"][:, None]).all() for batch in received
    )
    assert plain(received) == take(build(lambda sampler: sampler), 40)


@pytest.fixture
def opened(monkeypatch):
    paths, load = [], shard_module.load_shard
    monkeypatch.setattr(shard_module, "load_shard", lambda path: paths.append(path) or load(path))
    return paths


def test_the_next_shard_opens_ahead_of_need(shards, opened):
    sampler = shards.iterate().sample_shard("audio", "id", 10)
    sampler.sample()
    assert eventually(lambda: opened == [shards[0]["audio"], shards[1]["audio"]])


def test_a_restore_opens_a_shard_once_for_all_its_buffered_items(shards, opened):
    first, second = (shards.iterate(seed=0).sample_shard("audio", "id", 200).batch(800).flatten() for _ in range(2))
    first.sample()
    second.load_state_dict(saved(first))
    opened.clear()
    assert plain(list(second)) == [outcome(first) for _ in range(799)]
    assert len(opened) == len(SIZES)


def test_a_rank_opens_only_its_own_shards(shards, opened):
    assert set(field(shards.iterate(seed=0).distribute(1, 2).sample_shard("audio", "id", 3), "id")) == {1, 3}
    assert opened == [shards[1]["audio"], shards[3]["audio"]]


def test_one_shard_on_two_ranks(shards):
    one = shards.filter(lambda key: key == "2").permute_sample(seed=0, epochs=1)
    assert [len(list(one.distribute(rank, 2).sample_shard("audio", "id", 4).queue(2, 2))) for rank in range(2)] == [
        4,
        4,
    ]
    with pytest.raises(ValueError, match="different counts"):
        one.distribute(0, 2).sample_shard("audio", "id", None)


def test_rank_0s_state_restores_another_rank_inside_a_shard(shards):
    leader, unbroken, resumed = (
        shards.permute_sample(seed=0).distribute(rank, 2).sample_shard("audio", "id", 4) for rank in (0, 1, 1)
    )
    take(leader, 6)
    resumed.load_state_dict(saved(leader))
    assert take(resumed, 10) == take(unbroken, 16)[6:]


def test_a_missing_shard_is_one_error_at_its_place(shards, tmp_path):
    (tmp_path / "audio1.safetensors").unlink()
    sampler = shards.iterate().sample_shard("audio", "id", 1).queue(2, 2)
    assert sampler.sample()["id"] == 0
    with pytest.raises(tdx.PipelineError, match=r"sample_shard.*key '1'.*audio1\.safetensors"):
        sampler.sample()
    assert [outcome(sampler)["id"] for _ in range(2)] == [2, 3]
