"""Folders of shards."""

import json
import pickle

import pytest

from torchdataxx.shards import list_shards, load_shard, load_shards, save_shard


@pytest.fixture
def folder(tmp_path):
    for shard in range(3):
        save_shard({f"k{n}": {"n": n} for n in range(shard, 9, 3)}, tmp_path / f"{shard}.safetensors")
    (tmp_path / "README.md").touch()
    (tmp_path / "._0.safetensors").touch()
    return tmp_path


def test_load_shards_is_their_union(folder):
    for dataset in load_shards(folder), pickle.loads(pickle.dumps(load_shards(folder))):
        assert dataset.to_map() == {f"k{n}": {"n": n} for n in range(9)}


def test_a_key_in_two_shards_is_an_error(folder):
    save_shard({"k4": {}}, folder / "3.safetensors")
    with pytest.raises(ValueError, match="k4"):
        load_shards(folder)


def test_list_shards_feeds_sample_shard(folder):
    shards = pickle.loads(pickle.dumps(list_shards(folder)))
    items = shards.permute_sample(seed=0, epochs=1).sample_shard("path", "shard_id", None).queue(2, 4)
    assert sorted((item["n"], item["shard_id"]) for item in items) == [(n, n % 3) for n in range(9)]


def test_a_folder_without_shards_is_an_error(tmp_path):
    with pytest.raises(ValueError, match="no shards"):
        list_shards(tmp_path)
    with pytest.raises(FileNotFoundError):
        load_shards(tmp_path / "absent")


def listing(name):
    index = {"format": "torchdataxx-shard-set", "version": 1, "complete": True, "settings": {}, "skipped": []}
    return json.dumps(index | {"shards": [{"n_items": 1, "n_bytes": 1, "checksum": "", "name": name}]})


@pytest.mark.parametrize(
    "index",
    [
        "",
        "[]",
        "[" * 100_000,
        '{"format": "torchdataxx-shard-set", "version": 2}',
        *map(listing, ["../0.safetensors", "\0", "\ud800", "a" * 5000]),
    ],
    ids=lambda index: index[-20:],
)
def test_a_damaged_index_is_an_error(folder, index):
    (folder / "shards.json").write_text(index)
    with pytest.raises(ValueError, match=r"shards\.json"):
        load_shards(folder)


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    save_shard({"a": {"n": 1}}, "~/0.safetensors")
    assert load_shard("~/0.safetensors").keys == load_shards("~").keys == ["a"]
    assert list_shards("~")[0]["path"] == str(tmp_path / "0.safetensors")
