import copy
import itertools
import json
import random
import re
import zlib

import pytest
import soundfile
import torch
from streams import eventually, fail_on, field, numbered_items, numbers, outcome, plain, saved, take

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
    assert max(sizes) < 2500


def test_a_buffered_item_that_fails_after_a_restore_is_raised():
    broken = set()

    def read(item):
        return {"n": 1 // (item["n"] not in broken) * item["n"]}

    first, second = (numbers(6).iterate().map(read).bucket("n", [(0, 2, 9), (2, 9, 2)]) for _ in range(2))
    first.sample()
    broken.add(0)
    second.load_state_dict(saved(first))
    results = [outcome(second, "ZeroDivisionError") for _ in range(3)]
    assert (results[0], field(results[1:])) == ("error", [[5, 4], [1]])


def test_buffered_items_that_fail_for_a_while_are_not_lost_to_the_next_checkpoint():
    broken = set()
    first, second, third = (
        numbers(6).iterate().map(lambda item: fail_on(*broken)(item)).bucket("n", [(0, 3, 9), (3, 9, 2)])
        for _ in range(3)
    )
    first.sample()
    broken.update([0, 1, 2])
    second.load_state_dict(saved(first))
    assert outcome(second, "bad number 0") == "error"
    broken.clear()
    third.load_state_dict(saved(second))
    assert field(third) == [[2, 1], [5]]


def test_a_peek_after_a_restore_loses_and_repeats_nothing():
    first, second = training(), training()
    loop = iter(first)
    take(loop, 2)
    second.load_state_dict(saved(first))
    next(iter(second))
    assert plain(list(second)) == plain(list(loop))


def bucketed(dataset, key="duration"):
    return dataset.permute_sample(seed=0, epochs=1).map(F.random_roll("x", 0, 0, 4)).bucket_by_duration(9, key).stack()


def edited(**fields):
    items = numbered_items(20)
    return tdx.immediate_dataset(items | {"007": items["007"] | fields})


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (training(seed=1), "saved with seed=0, but this pipeline has seed=1"),
        (training(size=21), "the dataset of permute_sample had 20 items, and now has 21"),
        (bucketed(numbers(20).prefix("a")), "the dataset of permute_sample has other keys"),
        (bucketed(numbers(20).map(dict)), "a transform of the dataset .* was None, and is now a Python callable"),
        (bucketed(edited(duration=1.5)), "other values of 'duration' under the same keys"),
        (
            bucketed(numbers(20), "n"),
            "the key of bucket_by_duration was 'duration', and is now 'n'|other values of 'n'",
        ),
        (training().batch(2), "no more stages, this one has batch"),
        (numbers(20).iterate().map(dict).batch(1).stack(), "where it has permute_sample, this one has iterate"),
        (
            numbers(20).permute_sample(seed=0, epochs=1).map(F.random_roll("x", 0, 0, 5)).bucket_by_duration(9).stack(),
            "the shift_max of random_roll was 4, and is now 5",
        ),
        (
            numbers(20).permute_sample(seed=0, epochs=1).map(dict).bucket_by_duration(9).stack(),
            "where it has random_roll, this one has a Python callable",
        ),
    ],
)
def test_state_from_another_pipeline_is_refused(other, cause):
    before = saved(other)
    with pytest.raises(ValueError, match=cause):
        other.load_state_dict(saved(training()))
    assert saved(other) == before


def test_texts_and_paths_may_change():
    first, second = (bucketed(edited(text=text, path=f"/{text}/a.wav")).map(dict) for text in ("old", "new"))
    second.load_state_dict(saved(first))
    assert second.state_dict() == first.state_dict()


def test_another_noise_corpus_is_refused_and_a_moved_one_is_not(tmp_path):
    def noisy(noise):
        return numbers(3).iterate(seed=0).map(F.add_noise(10, tdx.immediate_dataset(noise)))

    for name, level in (("hum", 0.1), ("moved", 0.1), ("hiss", 0.2)):
        soundfile.write(tmp_path / f"{name}.wav", [level] * 100, 8000)
    state = saved(noisy({"0": {"path": tmp_path / "hum.wav"}}))
    noisy({"0": {"path": str(tmp_path / "moved.wav")}}).load_state_dict(state)
    with pytest.raises(ValueError, match="the noise of add_noise has other keys"):
        noisy({"1": {"path": tmp_path / "hum.wav"}}).load_state_dict(state)
    with pytest.raises(ValueError, match="the noise of add_noise has other content"):
        noisy({"0": {"path": tmp_path / "hiss.wav"}}).load_state_dict(state)
    with pytest.raises(ValueError, match="the noise of add_noise has other content"):
        noisy({"0": {"wave": torch.ones(9), "sr": 8}}).load_state_dict(
            saved(noisy({"0": {"wave": torch.rand(9), "sr": 8}}))
        )


def save_shards(folder, items):
    folder.mkdir()
    for number in range(4):
        tdx.save_shard(
            dict(list(items.items())[5 * number :][: 5 if number < 3 else None]), folder / f"{number}.safetensors"
        )
    return tdx.list_shards(folder).iterate(seed=0)


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        (edited(text="new").to_map(), None),
        (numbered_items(21), "read 20 clips in 4 shards.* now reads 21 clips"),
        (edited(duration=1.5).to_map(), "other data: sample_shard read 20 clips"),
    ],
)
def test_shards_that_are_saved_again_must_hold_the_same_clips(tmp_path, items, cause):
    first = save_shards(tmp_path / "old", numbered_items(20)).sample_shard()
    second = save_shards(tmp_path / "new", items).sample_shard()
    take(first, 2)
    if cause:
        with pytest.raises(ValueError, match=cause):
            second.load_state_dict(saved(first))
    else:
        second.load_state_dict(saved(first))
        assert second.sample()["key"] == first.sample()["key"]


def test_one_unreadable_shard_neither_hides_other_changes_nor_forbids_its_repair(tmp_path):
    def stream(name, count, is_damaged):
        paths = save_shards(tmp_path / name, numbered_items(count))
        if is_damaged:
            (tmp_path / name / "1.safetensors").write_bytes(b"junk")
        return paths.sample_shard()

    state = saved(stream("old", 20, True))
    stream("repaired", 20, False).load_state_dict(state)
    with pytest.raises(ValueError, match="now reads 16 clips"):
        stream("grown", 21, True).load_state_dict(state)


def test_waiting_batches_keep_the_budget_when_computed_lengths_have_grown():
    first, second = (
        numbers(300)
        .iterate()
        .map(lambda item, factor=factor: item | {"duration": factor * item["duration"]})
        .bucket_by_duration(20)
        for factor in (1, 4)
    )
    done = field(first.sample())
    second.load_state_dict(saved(first))
    rest = list(second)
    assert all(batch[0]["duration"] * len(batch) <= 20 for batch in rest)
    assert sorted(done + [n for batch in field(rest) for n in batch]) == list(range(300))


def test_an_open_shard_that_only_a_callable_names_is_checked_when_it_opens(tmp_path):
    def stream(folder, items):
        save_shards(tmp_path / folder, items)
        paths = (
            numbers(4).iterate(seed=0).map(lambda item: item | {"path": tmp_path / folder / f"{item['n']}.safetensors"})
        )
        return paths.sample_shard("path", "n")

    first, second = stream("old", numbered_items(20)), stream("new", numbered_items(20, "other"))
    take(first, 7)
    second.load_state_dict(saved(first))
    with pytest.raises(ValueError, match="the shard whose 'n' is 1 now holds other keys"):
        second.sample()


def places(value):
    for name in value if isinstance(value, dict) else range(len(value)):
        yield value, name
        if isinstance(value[name], list | dict):
            yield from places(value[name])


def damage(value, generator):
    holder, name = generator.choice(list(places(value)))
    holder[name] = generator.choice([None, -1, 3, 10**6, 2**62 - 1, 2**70, 0.5, "x", [], [[1]], {}])


def with_position(state, edit):
    """The edited state has a valid checksum, as if another program had written it."""
    position = json.loads(state["position"].partition(" ")[2])
    edit(position)
    text = json.dumps(position)
    return state | {"position": f"{zlib.crc32(text.encode()):08x} {text}"}


def test_a_damaged_state_is_refused_or_harmless():
    sampler, generator = training(), random.Random(0)
    sampler.sample()
    state, expected, refused = saved(sampler), outcome(sampler), 0
    for _ in range(500):
        damaged = copy.deepcopy(state)
        if generator.random() < 0.5:
            damage(damaged, generator)
        else:
            text, at = state["position"], generator.randrange(len(state["position"]))
            damaged["position"] = text[:at] + generator.choice("019,]}x") + text[at + 1 :]
        try:
            sampler.load_state_dict(damaged)
        except ValueError:
            refused += 1
        else:
            assert outcome(sampler) == expected
    assert refused > 400


@pytest.mark.parametrize(
    ("stage", "fields"),
    [
        ("0 permute_sample", {"position": 21}),
        ("0 permute_sample", {"position": -1}),
        ("0 permute_sample", {"position": "3"}),
        ("2 flatten", {"held": [[0, 1, 20]]}),
        ("2 flatten", {"held": [[]]}),
        ("2 flatten", {"held": [7]}),
        ("2 flatten", {"progress": [3]}),
        ("2 flatten", {"progress": [1, 1]}),
    ],
)
def test_a_position_out_of_bounds_is_refused_though_its_checksum_is_right(stage, fields):
    sampler = numbers(20).permute_sample(seed=0, epochs=1).batch(3).flatten()
    sampler.sample()
    state = saved(sampler)
    sampler.load_state_dict(with_position(state, lambda position: None))
    with pytest.raises((ValueError, tdx.PipelineError), match="damaged: its position does not fit"):
        sampler.load_state_dict(with_position(state, lambda position: position["states"][stage].update(fields)))
        sampler.sample()


def test_no_position_crashes_or_hangs_any_stage(tmp_path, caplog):
    caplog.set_level("ERROR", "torchdataxx")
    items = numbers(30).permute_sample(seed=7, epochs=1).skip_errors()
    sources = {
        "segments": items.rotary_cache("_ref", "speaker").segment_classwise("x", "speaker", 4, 0).batch(3).flatten(),
        "slices": items.segment_slicing("x", 1, 0).flatten(),
        "buckets": items.bucket("n", [(0, 9, 2), (9, 30, 3)]).skip_errors().flatten().bucket_by_duration(12).flatten(),
        "shards": save_shards(tmp_path / "shards", numbered_items(20)).sample_shard(open_shards=2),
    }
    sampler, generator = tdx.mix(sources, seed=9).batch(2).distribute(1, 2), random.Random(0)
    take(sampler, 5)
    state, refused = saved(sampler), 0
    for _ in range(600):
        try:
            sampler.load_state_dict(with_position(state, lambda position: damage(position, generator)))
            for _ in range(4):
                outcome(sampler, "")
        except ValueError as error:
            assert re.search("damaged|epoch must be|seed=|other keys", str(error))
            refused += 1
    assert refused > 100


def test_what_is_not_a_state_is_refused():
    state, deep = saved(training()), "[" * 5000 + "]" * 5000
    for other, cause in [
        ({}, "not a sampler's state"),
        (3, "not a sampler's state"),
        ([], "empty"),
        (state | {"version": 3}, "version 3"),
        (state | {"epoch": 5}, "use set_epoch"),
        (state | {"position": f"{zlib.crc32(deep.encode()):08x} {deep}"}, "damaged"),
    ]:
        with pytest.raises(ValueError, match=cause):
            training().load_state_dict(other)
