import pickle

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from streams import fail_on, numbered_items, numbers, plain

import torchdataxx as tdx
from torchdataxx import functional as F

tables = st.dictionaries(st.text(max_size=3), st.dictionaries(st.sampled_from("abc"), st.integers(0, 9)), max_size=12)


@given(tables)
def test_a_dataset_reads_like_a_sorted_dict(items):
    dataset, keys = tdx.immediate_dataset(items), sorted(items)
    assert (len(dataset), dataset.keys, list(dataset.to_map().items())) == (len(items), keys, sorted(items.items()))
    for index, key in enumerate(keys):
        assert key in dataset
        assert (
            dataset[key]
            == dataset[index]
            == dataset[np.int64(index)]
            == dataset.get_item(index - len(keys))
            == items[key]
        )


def test_missing_keys_and_positions_raise_as_in_dicts_and_lists():
    dataset = numbers(3)
    assert "nope" not in dataset and 0 not in dataset
    with pytest.raises(KeyError) as raised:
        dataset["nope"]
    assert raised.value.args == ("nope",)
    for index in (3, -4):
        with pytest.raises(IndexError):
            dataset.get_item(index)


@given(tables, tables)
def test_zip_merge_prefix_and_filter_agree_with_dicts(first, second):
    a, b = tdx.immediate_dataset(first), tdx.immediate_dataset(second)
    assert a.zip(b).to_map() == {key: first[key] | second[key] for key in first.keys() & second.keys()}
    assert a.prefix("é/").to_map() == {"é/" + key: item for key, item in first.items()}
    assert a.filter(lambda key: len(key) % 2).keys == sorted(key for key in first if len(key) % 2)
    if first.keys() & second.keys():
        with pytest.raises(ValueError, match="share the key"):
            a.merge(b)
    else:
        assert list(a.merge(b).to_map().items()) == sorted((first | second).items())


def test_map_runs_when_an_item_is_read():
    seen = []
    dataset = numbers(5).map(lambda item: seen.append(item["n"]) or {"twice": 2 * item["n"]})
    assert seen == []
    assert (dataset["003"], seen) == ({"twice": 6}, [3])


def test_a_failing_map_names_the_key():
    with pytest.raises(tdx.PipelineError, match=r"Dataset.map\(fail\) failed on key '001'.*bad number 1"):
        numbers(3).map(fail_on(1))[1]


def test_a_filter_that_expects_items_is_told_that_it_gets_keys():
    with pytest.raises(tdx.PipelineError, match="given keys and not items"):
        numbers(3).filter(lambda item: item["n"])


def test_map_refuses_a_random_transform():
    with pytest.raises(ValueError, match="map it over a sampler"):
        numbers(3).map(F.random_roll("x", 0, 0, 3))


class Scale(tdx.ItemTransform):
    def __init__(self, factor):
        super().__init__()
        self.factor = factor

    def __call__(self, item):
        return item | {"n": item["n"] * self.factor}


def test_derived_datasets_pickle():
    base = numbers(9)
    dataset = (
        base.map(F.roll("x", 0, 1))
        .map(Scale(3))
        .filter(lambda key: key != "004")
        .zip(base.split(0.3)[0].map(F.select(["speaker"])))
    )
    dataset = dataset.prefix("a/").merge(base)
    copy = pickle.loads(pickle.dumps(dataset))
    assert plain(copy.to_map()) == plain(dataset.to_map())
    assert all(item["n"] == 3 * int(key[2:]) for key, item in copy.to_map().items() if key.startswith("a/"))


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_torchs_dataloader_takes_a_dataset(start):
    dataset = numbers(6).map(F.select(["n"]))
    loader = torch.utils.data.DataLoader(dataset, batch_size=3, num_workers=1, multiprocessing_context=start)
    assert [batch["n"].tolist() for batch in loader] == [[0, 1, 2], [3, 4, 5]]


def test_a_split_covers_the_dataset_and_is_stable_as_it_grows():
    training, validation = numbers(900).split(0.1, seed=1)
    assert sorted(training.keys + validation.keys) == sorted(numbered_items(900))
    assert 60 < len(validation) < 120
    assert numbers(500).split(0.1, seed=1)[1].keys == [key for key in validation.keys if int(key) < 500]
    assert numbers(900).split(0.1, seed=2)[1].keys != validation.keys


@pytest.mark.parametrize("fraction", [0.001, 0.5, 0.999])
def test_a_split_by_speaker_keeps_speakers_apart(fraction):
    training, validation = (
        {item["speaker"] for item in part.to_map().values()} for part in numbers(30).split(fraction, by="speaker")
    )
    assert training and validation and sorted([*training, *validation]) == [0, 1, 2]


def test_bad_splits_are_refused():
    with pytest.raises(ValueError, match="between 0 and 1"):
        numbers(5).split(1)
    with pytest.raises(ValueError, match="at least two"):
        numbers(1).split(0.5)
    with pytest.raises(tdx.PipelineError, match="no field 'accent'"):
        numbers(5).split(0.5, by="accent")


def test_nesting_has_a_limit():
    dataset = numbers(1)
    with pytest.raises(ValueError, match="at most 2000"):
        for _ in range(2001):
            dataset = dataset.prefix("")
    assert dataset.keys == ["000"]
