import gzip
import io
import pickle
import tarfile
from pathlib import Path

import pytest
import soundfile
import torch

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
        "z": {"path": wav, "text": "Last.", "duration": 0.5, "speaker": "s2", "speaker_id": 1},
        long: {"path": flac.read_bytes(), "text": "Hi", "duration": 1.0, "speaker": "s1", "speaker_id": 0},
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
        (["a.wav", "b.wav", "a.txt"], "'a': expected one audio member, not 0"),
        (["a.wav", "a.flac"], "one audio member, not 2"),
        (["a.wav", "a.txt"], "'a': its .txt member is not UTF-8"),
    ],
)
def test_unclear_samples_are_refused(write, wav, names, message):
    members = {name: wav if name != "a.txt" else b"caf\xe9" for name in names}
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
