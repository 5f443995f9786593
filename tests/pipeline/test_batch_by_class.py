import collections
import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from streams import field, saved, take

import torchdataxx as tdx
from torchdataxx import functional as F


def rows(sizes):
    speakers = [f"s{number}" for number, size in enumerate(sizes) for _ in range(size)]
    random.Random(0).shuffle(speakers)
    return {f"{n:05}": {"n": n, "speaker": speaker} for n, speaker in enumerate(speakers)}


def voices(sizes):
    return tdx.immediate_dataset(rows(sizes))


def spread(counts, names):
    return max(counts[name] for name in names) - min(counts[name] for name in names)


UNEQUAL = [1, 2, 3, 4, 5, 7, 8, 9, 13, 30, 200]


@settings(max_examples=200)
@given(st.lists(st.integers(1, 25), min_size=1, max_size=25), st.integers(1, 7), st.integers(0, 99), st.data())
def test_classes_and_their_items_take_even_turns_across_epochs(sizes, per_class, seed, data):
    n_classes = data.draw(st.integers(1, len(sizes)))
    members = collections.defaultdict(list)
    for key, row in rows(sizes).items():
        members[row["speaker"]].append(key)
    sampler = voices(sizes).batch_by_class("speaker", n_classes, per_class, seed=seed, epochs=1)
    turns, drawn = collections.Counter(), collections.Counter()
    for _ in range(5):
        batches = list(sampler)
        assert len(batches) == len(sampler) == -(-sum(sizes) // (n_classes * per_class))
        for batch in batches:
            groups = {name: field(group, "key") for name, group in itertools.groupby(batch, lambda i: i["speaker"])}
            assert list(map(len, groups.values())) == [per_class] * n_classes and len(batch) == per_class * n_classes
            turns.update(list(groups))
            assert spread(turns, members) <= 1
            for name, keys in groups.items():
                drawn.update(keys)
                assert spread(collections.Counter(keys), members[name]) <= 1
                assert spread(drawn, members[name]) <= 1


@pytest.mark.parametrize(("n_speakers", "together"), [(12, 4), (13, 4), (7, 4)])
def test_any_two_classes_meet_equally_often_and_so_do_two_items_of_one(n_speakers, together):
    of_classes = voices([1] * n_speakers).batch_by_class("speaker", together, 1, seed=0)
    of_items = voices([n_speakers]).batch_by_class("speaker", 1, together, seed=0)
    for sampler in (of_classes, of_items):
        batches = field(take(sampler, 6000))
        pairs = collections.Counter(pair for batch in batches for pair in itertools.combinations(sorted(batch), 2))
        expected = 6000 * together * (together - 1) / (n_speakers * (n_speakers - 1))
        assert len(pairs) == n_speakers * (n_speakers - 1) // 2
        assert all(0.8 < count / expected < 1.2 for count in pairs.values())


def test_a_seed_and_an_epoch_fix_the_stream():
    def build(seed=0, epochs=1):
        return voices(UNEQUAL).batch_by_class("speaker", 4, 3, seed=seed, epochs=epochs)

    sampler, later = build().queue(3, 2), build()
    first, second = field(sampler), field(sampler)
    later.set_epoch(1)
    assert first == field(build()) != second == field(later)
    assert field(build(epochs=2)) == first + second
    assert field(build(seed=1)) != first != field(build(seed=None))
    assert field(take(build(epochs=None), len(first))) == first


def test_copies_of_an_item_get_their_own_random_numbers():
    batches = voices([1, 1]).batch_by_class("speaker", 2, 4, seed=0, epochs=1)
    sampler = batches.map(lambda item, rng: {"r": rng.random()}, rng=True)
    assert len({item["r"] for _ in range(3) for batch in sampler for item in batch}) == 24


def test_ranks_share_one_stream_and_do_only_their_own_work():
    batches, done = voices(UNEQUAL).batch_by_class("speaker", 4, 3, seed=0, epochs=1), []
    noted = batches.map(lambda item: done.append(item["n"]) or item)
    ranks = [noted.distribute(rank, 5) for rank in range(5)]
    assert list(map(len, ranks)) == [5] * 5 and done == []
    whole = field(batches)
    assert [batch for step in zip(*map(field, ranks), strict=True) for batch in step] == whole + whole[:1]
    assert len(done) == 25 * 12
    with pytest.raises(ValueError, match="seed"):
        voices(UNEQUAL).batch_by_class("speaker", 4, 3).distribute()


@pytest.mark.parametrize("world_size", [1, 2, 3])
@pytest.mark.parametrize("epochs", [1, None])
def test_it_resumes_on_any_number_of_ranks(world_size, epochs):
    def build(*place):
        return voices(UNEQUAL).batch_by_class("speaker", 4, 3, seed=0, epochs=epochs).distribute(*place).queue(2, 2)

    whole, first = build(0, 1), build(0, 2)
    for sampler in (whole, first):
        sampler.set_epoch(3)
    take(first, 3)
    ranks = [build(rank, world_size) for rank in range(world_size)]
    for sampler in ranks:
        sampler.load_state_dict(saved(first))
    steps = zip(*(take(sampler, 18 // world_size) for sampler in ranks), strict=True)
    assert [batch for step in steps for batch in step] == take(whole, 24)[6:]


def test_a_state_is_refused_if_the_classes_have_changed_but_not_if_they_are_renamed():
    def build(items, n_classes=4):
        return tdx.immediate_dataset(items).batch_by_class("speaker", n_classes, 3)

    items = rows(UNEQUAL)
    first = build(items)
    take(first, 5)
    state = saved(first)
    other = next(key for key, row in items.items() if row["speaker"] != items["00000"]["speaker"])
    swapped = items | {"00000": items[other], other: items["00000"]}
    with pytest.raises(ValueError, match=r"other data: batch_by_class read 11 classes.*now reads 11 classes"):
        build(swapped).load_state_dict(state)
    with pytest.raises(ValueError, match="the n_classes of batch_by_class was 4, and is now 2"):
        build(items, 2).load_state_dict(state)
    renamed = build({key: row | {"speaker": -int(row["speaker"][1:])} for key, row in items.items()})
    renamed.load_state_dict(state)
    assert field(take(renamed, 20)) == field(take(first, 20))


def test_planning_reads_no_audio():
    missing = tdx.immediate_dataset({key: row | {"path": "gone.wav"} for key, row in rows(UNEQUAL).items()})
    sampler = missing.batch_by_class("speaker", 4, 3, seed=0, epochs=1).map(F.read_audio_transform()).stack()
    sampler.load_state_dict(saved(sampler))
    assert len(sampler) == 24


def test_a_class_may_come_from_the_datasets_transform():
    dataset = voices([20]).map(lambda item: item | {"speaker": item["n"] % 2 == 0})
    batch = dataset.batch_by_class("speaker", 2, 5).sample()
    assert sorted(field(batch, "speaker")) == [False] * 5 + [True] * 5


@pytest.mark.parametrize(
    ("second", "arguments", "error", "message"),
    [
        ({"speaker": "x"}, (2, 1), ValueError, "n_classes is 2, but the dataset has only 1 in 'speaker'"),
        ({"name": "y"}, (1, 1), ValueError, "the item 'b' has no field 'speaker'.*it has name"),
        ({"speaker": None}, (1, 1), TypeError, "an int or a str, but the 'speaker' of 'b' is None"),
        ({"speaker": 1.5}, (1, 1), TypeError, "'b' is 1.5"),
        ({"speaker": "y"}, (0, 1), ValueError, "n_classes must be positive"),
        ({"speaker": "y"}, (1, -1), ValueError, "per_class must be positive"),
        ({"speaker": "y"}, (2, 2**62), ValueError, "at most 65536"),
    ],
)
def test_it_refuses_what_makes_no_batch(second, arguments, error, message):
    with pytest.raises(error, match=message):
        tdx.immediate_dataset({"a": {"speaker": "x"}, "b": second}).batch_by_class("speaker", *arguments)
