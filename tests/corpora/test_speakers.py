import pickle

import pytest

import torchdataxx as tdx
from torchdataxx import functional as F


def voices(prefix, *names):
    return tdx.immediate_dataset({f"{prefix}{n}": {"speaker": name, "n": n} for n, name in enumerate(names)})


def ids(dataset):
    return [item["speaker_id"] for item in dataset.to_map().values()]


def test_one_list_numbers_two_datasets_alike():
    training, validation = voices("t", "p226", "p225", "10", "9"), voices("v", "p226")
    assert training.speakers == ["9", "10", "p225", "p226"]
    assert ids(training.number_speakers()) == [3, 2, 1, 0]
    assert ids(pickle.loads(pickle.dumps(validation.number_speakers(training.speakers)))) == [3]
    assert training.map(lambda item: {"speaker": "all"}).speakers == ["all"]


@pytest.mark.parametrize(("names", "message"), [(["bo"], "'ann' of 'a0' is not in"), (["ann", "ann"], "twice")])
def test_a_list_that_does_not_fit_is_refused(names, message):
    with pytest.raises(ValueError, match=message):
        voices("a", "ann").number_speakers(names)
    with pytest.raises(ValueError, match="no item has a name"):
        tdx.immediate_dataset({"a": {}}).number_speakers()


def test_merge_refuses_one_id_for_two_names():
    first, second = voices("a", "ann").number_speakers(), voices("b", "bo").number_speakers()
    with pytest.raises(ValueError, match="speaker_id 0 is both 'ann' and 'bo'"):
        first.merge(second)
    assert ids(first.number_speakers(["ann", "bo"]).merge(second.number_speakers(["ann", "bo"]))) == [0, 1]
    assert ids(first.merge(second.map(lambda item: {**item, "speaker_id": 1}))) == [0, 1]


def test_filter_tests_fields_as_reading_gives_them():
    dataset = voices("a", "x", "y", "z")
    assert pickle.loads(pickle.dumps(dataset.filter(F.in_range("n", 1, 5)))).keys == ["a1", "a2"]
    assert dataset.map(lambda item: {"n": -item["n"]}).filter(F.in_range("n", 0, 5)).keys == ["a0"]
    assert dataset.filter(tdx.ItemPredicate(lambda item: item["speaker"] == "y")).keys == ["a1"]
    with pytest.raises(tdx.PipelineError, match="missing"):
        dataset.filter(F.in_range("missing", 0, 1))
