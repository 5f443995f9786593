"""Options and checkpoints for a published corpus that is streamed."""

import pickle
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import webdataset
from lhotse import CutSet, Recording

import torchdataxx as tdx


def write_parquet(folder, number, clips):
    pq.write_table(pa.table({"audio": [Path(clip).read_bytes() for clip in clips]}), folder / f"{number}.parquet")


def write_tar(folder, number, clips):
    with webdataset.TarWriter(str(folder / f"{number}.tar")) as tar:
        for row, clip in enumerate(clips):
            tar.write({"__key__": f"{number}-{row}", "wav": Path(clip).read_bytes(), "json": {"mos": row}})


def write_shar(folder, number, clips):
    cuts = [Recording.from_file(clip).to_cut().with_id(f"{number}-{row}") for row, clip in enumerate(clips)]
    CutSet.from_cuts(cuts).to_shar(folder, {"recording": "wav"}, shard_offset=number)


@pytest.mark.parametrize("scheme", ["", "file://"])
@pytest.mark.parametrize("write_part", [write_parquet, write_tar, write_shar])
def test_a_checkpoint_notices_a_changed_file_and_allows_a_moved_one(tmp_path, clip, write_part, scheme):
    def sampler(folder):
        return tdx.list_shards(f"{scheme}{tmp_path / folder}").permute_sample(seed=0, epochs=1).sample_shard()

    (tmp_path / "data").mkdir()
    for number in range(3):
        write_part(tmp_path / "data", number, [clip("a.wav"), clip("b.wav")])
    keys = [item["key"] for item in sampler("data")]
    stopped = sampler("data")
    next(iter(stopped))
    state = stopped.state_dict()

    shutil.copytree(tmp_path / "data", tmp_path / "moved")
    resumed = sampler("moved")
    resumed.load_state_dict(state)
    assert [item["key"] for item in resumed] == keys[1:]

    write_part(tmp_path / "data", 2, [clip("a.wav"), clip("another-recording.wav", 2)])
    with pytest.raises(ValueError, match="the state is from other data"):
        sampler("data").load_state_dict(state)


def test_columns_and_skip_bad(tmp_path, clip):
    audio = Path(clip("a.wav")).read_bytes()
    pq.write_table(pa.table({"clip": [audio, None], "a/b#": ["Kept.", "Lost."]}), tmp_path / "0.parquet")
    columns = {"path": "clip", "text": "a/b#"}
    with pytest.raises(tdx.PipelineError, match="row 2: this row names no audio file"):
        list(tdx.list_shards(tmp_path, columns=columns).iterate().sample_shard())
    for location in tmp_path, f"file://{tmp_path}":
        parts = pickle.loads(pickle.dumps(tdx.list_shards(location, columns=columns, skip_bad=True)))
        with pytest.warns(UserWarning, match="left out 1 bad"):
            assert [(item["path"], item["text"]) for item in parts.iterate().sample_shard()] == [(audio, "Kept.")]
        with pytest.warns(UserWarning, match="left out 1 bad"):
            assert pickle.loads(pickle.dumps(tdx.load_shard(parts[0]["path"])))[0]["text"] == "Kept."


def test_fields(tmp_path, clip):
    write_tar(tmp_path, 0, [clip("a.wav"), clip("b.wav")])
    assert sorted(item["mos"] for item in tdx.list_shards(tmp_path, fields=["mos"]).iterate().sample_shard()) == [0, 1]


def test_an_option_that_would_do_nothing_is_refused(tmp_path, clip):
    write_tar(tmp_path, 0, [clip("a.wav")])
    with pytest.raises(ValueError, match="columns is for Parquet and Arrow"):
        tdx.list_shards(tmp_path, columns={"text": "words"})
    write_parquet(tmp_path, 0, [clip("a.wav")])
    with pytest.raises(ValueError, match="fields is for tar files"):
        tdx.list_shards(tmp_path, fields=["mos"])
    tdx.save_shard({"a": {"n": 1}}, tmp_path / "0.safetensors")
    with pytest.raises(ValueError, match="skip_bad is for Parquet"):
        tdx.list_shards(tmp_path, skip_bad=True)
