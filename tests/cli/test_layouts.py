"""The options that say how a corpus is read."""

import lhotse
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import soundfile
import webdataset

import torchdataxx as tdx


def test_pack_numbers_speakers_by_a_list(run, manifest, tmp_path):
    (tmp_path / "speakers.txt").write_text("s2\ns0\n")
    assert "'s1'" in run("pack", manifest, tmp_path / "out", "--speakers", tmp_path / "speakers.txt", status=1)
    (tmp_path / "speakers.txt").write_text("s2\ns0\ns1\n")
    run("pack", manifest, tmp_path / "out", "--speakers", tmp_path / "speakers.txt")
    items = tdx.load_shards(tmp_path / "out").to_map().values()
    assert {item["speaker"]: item["speaker_id"] for item in items} == {"s2": 0, "s0": 1, "s1": 2}


def test_columns_and_skipped_rows(run, manifest, tmp_path):
    manifest.write_text("0.flac|left|0\ngone.flac|right|1\n")
    assert "--columns" in run("inspect", manifest, status=1)
    assert "left out 1 bad" in run("pack", manifest, tmp_path / "out", "--columns", "path,text,speaker", "--skip-bad")
    assert tdx.load_shards(tmp_path / "out")[0]["text"] == "left"


def test_parquet(run, manifest, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHDATAXX_CACHE", str(tmp_path / "cache"))
    audio = [manifest.with_name(f"{n}.flac").read_bytes() for n in range(2)]
    pq.write_table(pa.table({"audio": audio, "words": ["a", "b"], "codes": [[1], [2, 3]]}), tmp_path / "t.parquet")
    assert "(table)" in run("inspect", tmp_path / "t.parquet")
    run("pack", tmp_path / "t.parquet", tmp_path / "out", "--columns", "text=words")
    item = tdx.load_shards(tmp_path / "out")[1]
    assert (item["text"], item["duration"], item["codes"].tolist()) == ("b", 0.5, [2, 3])


def write_shar(folder, clips):
    cuts = [lhotse.Recording.from_file(clip).to_cut() for clip in clips]
    for cut in cuts:
        cut.supervisions = [lhotse.SupervisionSegment(cut.id, cut.recording_id, 0, cut.duration, text=cut.id)]
    lhotse.CutSet.from_cuts(cuts).to_shar(folder, {"recording": "flac"}, shard_size=2)


def write_tar(folder, clips):
    with webdataset.TarWriter(str(folder / "clips.tar")) as tar:
        for clip in clips:
            tar.write({"__key__": clip.stem, "flac": clip.read_bytes(), "txt": clip.stem})


@pytest.mark.parametrize("write", [write_shar, write_tar])
def test_archives(run, manifest, tmp_path, write):
    clips, folder = [manifest.with_name(f"{n}.flac") for n in range(3)], tmp_path / "archives"
    folder.mkdir()
    write(folder, clips)
    run("inspect", folder)
    run("pack", folder, tmp_path / "out")
    items = tdx.load_shards(tmp_path / "out").iterate().map(tdx.functional.read_audio_transform(mono=True))
    assert {item["text"]: item["wave"].tolist() for item in items} == {
        clip.stem: soundfile.read(clip)[0].tolist() for clip in clips
    }
