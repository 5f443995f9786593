import gzip
import io
import json
import pickle
import tarfile
from pathlib import Path

import ffmpeg_files
import numpy as np
import pytest
import soundfile
import torch
import webdataset

import torchdataxx as tdx
from torchdataxx import corpora
from torchdataxx import functional as F


def tar_of(members):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as tar:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
    return content.getvalue()


@pytest.fixture
def wav(clip):
    return Path(clip("source/a.wav")).read_bytes()


def test_several_tars_are_one_corpus(tmp_path, clip, write, wav):
    flac = Path(clip("source/b.flac", 1))
    long = "é" * 90 + "/b"
    write("set/0.tar", tar_of({"./z.wav": wav, "./z.txt": b"Last.\n", "./z.json": b'{"speaker": "s2"}', "README": b""}))
    write(
        "set/1.tar",
        tar_of({f"{long}.json": b'{\n"text": "Hi", "speaker": "s1"}', f"{long}.mic.FLAC": flac.read_bytes()}),
    )
    corpus = corpora.webdataset(tmp_path / "set")
    expected = {
        "z": {"path": wav, "text": "Last.", "duration": 0.5, "speaker": "s2"},
        long: {"path": flac.read_bytes(), "text": "Hi", "duration": 1.0, "speaker": "s1"},
    }
    assert corpus.to_map() == pickle.loads(pickle.dumps(corpus)).to_map() == expected
    wave = corpus.map(F.read_audio_transform(mono=True))[long]["wave"]
    assert torch.equal(wave, torch.from_numpy(soundfile.read(flac, dtype="float32")[0]))


@pytest.mark.parametrize(
    "damage",
    [
        lambda tar, second: tar[: second - 900],
        lambda tar, second: tar[:second],
        lambda tar, second: tar[: second + 100],
        lambda tar, second: tar[:second] + b"x" + tar[second + 1 :],
        lambda tar, second: tar + tar,
        lambda tar, second: gzip.compress(tar),
        lambda tar, second: b"",
    ],
)
def test_a_damaged_tar_never_gives_fewer_clips(write, wav, damage):
    tar = tar_of({"a.wav": wav, "b.wav": wav})
    with pytest.raises(ValueError, match=r"set\.tar: this"):
        corpora.webdataset(write("set.tar", damage(tar, tar.index(b"b.wav"))))


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a.wav", "b.txt"], "'b': expected one audio member, not 0"),
        (["a.wav", "a.flac"], "one audio member, not 2"),
        (["a.wav", "a.txt"], "'a': its .txt member is not UTF-8"),
    ],
)
def test_unclear_samples_are_refused(write, wav, names, message):
    members = {name: {"a.txt": b"caf\xe9", "b.txt": b"Hi"}.get(name, wav) for name in names}
    with pytest.raises(ValueError, match=message):
        corpora.webdataset(write("set.tar", tar_of(members)))


@pytest.mark.parametrize("size", [-512, -1024, -(2**20), 2**80])
def test_impossible_sizes_are_refused(write, wav, size):
    entry = tarfile.TarInfo("b.wav")
    entry.size = size
    tar = tar_of({"a.wav": wav, "b.wav": b""})
    with pytest.raises(ValueError, match=r"set\.tar: this"):
        corpora.webdataset(write("set.tar", tar[: tar.index(b"b.wav")] + entry.tobuf(tarfile.GNU_FORMAT) + bytes(1024)))


def test_a_key_in_two_tars_names_both(tmp_path, write, wav):
    write("set/0.tar", tar_of({"a.wav": wav}))
    write("set/1.tar", tar_of({"a.wav": wav}))
    with pytest.raises(ValueError, match=r"1\.tar: duplicate id 'a', first seen in .*0\.tar"):
        corpora.webdataset(tmp_path / "set")


@pytest.mark.parametrize("suffix", ["tar", "tar.gz"])
def test_what_webdataset_wrote_reads_and_streams_as_it_reads_it(tmp_path, clip, suffix):
    with webdataset.ShardWriter(str(tmp_path / f"%d.{suffix}"), maxcount=2, verbose=0) as writer:
        for n in range(5):
            audio = Path(clip(f"source/{n}.flac")).read_bytes()
            writer.write({"__key__": f"c{n}", "flac": audio, "txt": f"Text {n}.", "json": {"speaker": "s", "mos": n}})
    theirs = list(webdataset.WebDataset(sorted(map(str, tmp_path.glob(f"*.{suffix}"))), shardshuffle=False))
    expected = {sample["__key__"]: (sample["flac"], sample["txt"].decode()) for sample in theirs}
    assert len(expected) == 5
    streamed = tdx.list_shards(tmp_path).iterate().sample_shard()
    assert {item["key"]: (item["path"], item["text"]) for item in streamed} == expected
    if suffix == "tar":
        items = corpora.load(tmp_path / "0.tar", fields=["mos"]).to_map()
        assert [(item["path"], item["mos"]) for item in items.values()] == [(theirs[n]["flac"], n) for n in (0, 1)]


def test_members_in_any_order_with_dots_and_links(write, wav):
    members = {"talk_11.70.wav": wav, "talk_11.90.wav": wav, "b.txt": b"B", "a.wav": wav, "b.wav": wav}
    members |= {"talk_11.90.json": b'{"text": "90"}', "talk_11.70.json": b'{"text": "70"}', "a.txt": b"A"}
    link = tarfile.TarInfo("c.wav")
    link.type, link.linkname = tarfile.SYMTYPE, "a.wav"
    items = corpora.webdataset(write("set.tar", link.tobuf() + tar_of(members))).to_map()
    assert {key: item["text"] for key, item in items.items()} == {
        "a": "A",
        "b": "B",
        "talk_11.70": "70",
        "talk_11.90": "90",
    }


def test_several_audio_members_are_fields_of_one_clip(write, clip, wav):
    noisy = Path(clip("noisy.wav")).read_bytes()
    corpus = corpora.webdataset(write("set.tar", tar_of({"x.noisy.wav": noisy, "x.clean.wav": wav, "x.txt": b"Hi"})))
    assert corpus.to_map() == {
        "x": {"path": wav, "path_clean": wav, "path_noisy": noisy, "text": "Hi", "duration": 0.5}
    }


def test_a_tarred_set_of_nemo(tmp_path, write, clip, wav):
    other = Path(clip("source/b.wav")).read_bytes()
    write("set/audio_0.tar", tar_of({"a.1.wav": wav}))
    write("set/audio_1.tar", tar_of({"b.wav": other}))
    rows = [{"audio_filepath": name, "duration": 0.5, "text": name[0]} for name in ("b.wav", "a.1.wav")]
    write("set/tarred_audio_manifest.json", "\n".join(map(json.dumps, rows)))
    assert corpora.load(tmp_path / "set").to_map() == {
        "a.1.wav": {"path": wav, "duration": 0.5, "text": "a"},
        "b.wav": {"path": other, "duration": 0.5, "text": "b"},
    }
    assert corpora.webdataset(tmp_path / "set/audio_1.tar").keys == ["b.wav"]
    with pytest.raises(ValueError, match="transcripts are in NeMo's manifest"):
        tdx.list_shards(tmp_path / "set")
    (tmp_path / "set/audio_1.tar").unlink()
    with pytest.raises(ValueError, match=r"line 1: no tar file has the member 'b\.wav'"):
        corpora.webdataset(tmp_path / "set")


def test_members_that_ffmpeg_decodes(write):
    wave = np.random.default_rng(0).uniform(-0.3, 0.3, (9600, 1)).astype(np.float32)
    kinds = {"a.M4A": ("ipod", "aac"), "b.webm": ("webm", "libopus"), "c.wma": ("asf", "wmav2")}
    members = {name: ffmpeg_files.write(wave, *kind, 48000) for name, kind in kinds.items()}
    corpus = corpora.webdataset(write("t.tar", tar_of(members))).map(F.read_audio_transform())
    for name, content in members.items():
        np.testing.assert_array_equal(corpus[name[0]]["wave"], ffmpeg_files.read_back(content))
