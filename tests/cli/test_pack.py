import io
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import tarfile

import numpy as np
import pytest
import soundfile
import soxr
import torch

import torchdataxx as tdx
from torchdataxx import functional as F
from torchdataxx import text
from torchdataxx._files import locked

FOUR_SHARDS = ("--shard-minutes", "0.1")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "packed"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def assert_same_clips(packed, corpus):
    read = F.read_audio_transform()
    assert packed.keys == corpus.keys
    for ours, source in zip(packed.map(read).to_map().values(), corpus.map(read).to_map().values(), strict=True):
        assert torch.equal(ours.pop("wave"), source.pop("wave"))
        assert ours | {"path": None} == source | {"path": None}


def assert_unfinished(run, out):
    for load in tdx.load_shards, tdx.list_shards:
        with pytest.raises(ValueError, match="incomplete"):
            load(out)
    assert "incomplete" in run("verify", out, status=1)
    for shard in out.glob("*.safetensors"):
        tdx.shards.verify_shard(shard)


def test_a_packed_corpus_reads_as_the_corpus_did(run, manifest, out):
    run("pack", manifest, out, *FOUR_SHARDS)
    corpus = tdx.corpora.filelist(manifest)
    assert_same_clips(tdx.load_shards(out), corpus)
    shards = [tdx.load_shard(item["path"]).keys for item in tdx.list_shards(out).iterate()]
    assert [len(keys) for keys in shards] == [3] * 4
    assert [key for keys in shards for key in keys] != corpus.keys
    assert "4 of 4 shards intact" in run("verify", out)
    assert "16-bit pcm wav (12 clips)" in run("inspect", out)


def test_the_bytes_depend_on_the_seed_but_not_on_threads_or_the_corpus_s_place(run, manifest, tmp_path):
    copy = shutil.copytree(manifest.parent, tmp_path / "copy") / manifest.name
    run("pack", manifest, tmp_path / "a", *FOUR_SHARDS, "--threads", 1)
    run("pack", copy, tmp_path / "b", *FOUR_SHARDS, "--threads", 8)
    run("pack", copy, tmp_path / "c", *FOUR_SHARDS, "--seed", 1)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    name = "shard-00000-of-00004.safetensors"
    assert tdx.load_shard(tmp_path / "a" / name).keys != tdx.load_shard(tmp_path / "c" / name).keys


def test_resampling_and_phonemes(run, manifest, out):
    stereo = np.sin(np.arange(44100)[:, None] * [0.05, 0.11]) / 3
    soundfile.write(manifest.with_name("3.flac"), stereo, 44100)
    run("pack", manifest, out, "--sample-rate", 8000, "--mono", "--phonemize")
    item = tdx.load_shards(out)["3.flac"]
    wave, rate = soundfile.read(io.BytesIO(item["path"]))
    assert (rate, wave.shape, item["duration"]) == (8000, (8000,), 1)
    assert np.abs(wave - soxr.resample(stereo.mean(1), 44100, 8000))[100:-100].max() < 2e-4
    assert item["ipa"] == text.phonemize("Number 3.")


@pytest.mark.parametrize(
    ("name", "subtype", "stored"),
    [
        ("a.wav", "PCM_U8", "PCM_16"),
        ("a.flac", "PCM_24", "PCM_24"),
        ("a.aiff", "PCM_24", "PCM_24"),
        ("a.wav", "PCM_32", "PCM_32"),
        ("a.wav", "FLOAT", "FLOAT"),
        ("a.wav", "DOUBLE", "FLOAT"),
        ("a.aiff", "FLOAT", "FLOAT"),
    ],
)
def test_no_precision_is_lost_unless_asked(run, tmp_path, out, name, subtype, stored):
    source = tmp_path / "corpus" / name
    source.parent.mkdir()
    peak, dtype = (3, "float32") if stored == "FLOAT" else (0.99, "int32")
    soundfile.write(source, np.random.default_rng(0).uniform(-peak, peak, (999, 2)), 8000, subtype)
    run("pack", source.parent, out)
    wav = tdx.load_shards(out)[0]["path"]
    assert soundfile.info(io.BytesIO(wav)).subtype == stored
    assert np.array_equal(soundfile.read(io.BytesIO(wav), dtype=dtype)[0], soundfile.read(source, dtype=dtype)[0])
    run("pack", source.parent, out, "--pcm16", "--overwrite")
    assert soundfile.info(io.BytesIO(tdx.load_shards(out)[0]["path"])).subtype == "PCM_16"


def test_segments_are_cut_out(run, manifest, out):
    segments = manifest.with_name("m.jsonl")
    segments.write_text('{"audio_filepath": "7.flac", "offset": 0.5, "duration": 1}')
    run("pack", segments, out)
    wave = tdx.load_shards(out).map(F.read_audio_transform(mono=True))[0]["wave"]
    assert np.array_equal(wave, soundfile.read(manifest.with_name("7.flac"), dtype="float32")[0][8000:24000])


def test_tar_files_are_packed(run, manifest, tmp_path, out):
    with tarfile.open(tmp_path / "a.tar", "w") as tar:
        tar.add(manifest.with_name("1.flac"), "1.flac")
    run("pack", tmp_path / "a.tar", out)
    assert_same_clips(tdx.load_shards(out), tdx.corpora.webdataset(tmp_path / "a.tar"))


def test_bad_files_are_all_listed_and_never_silently_dropped(run, manifest, out, damage):
    output = run("pack", manifest, out, *FOUR_SHARDS, status=1)
    assert all(words in output for words in ("  2.flac: ", "  9.flac: ", "--skip-bad"))
    assert_unfinished(run, out)

    output = run("pack", manifest, out, *FOUR_SHARDS, "--skip-bad")
    assert all(words in output for words in ("2 bad files", "4 were done already"))
    assert len(tdx.load_shards(out)) == 10
    assert json.loads((out / "shards.json").read_text())["skipped"] == ["2.flac", "9.flac"]

    damage()
    assert "differs in its clips" in run("pack", manifest, out, *FOUR_SHARDS, status=1)
    assert "done already" in run("pack", manifest, out, *FOUR_SHARDS, "--overwrite")
    assert_same_clips(tdx.load_shards(out), tdx.corpora.filelist(manifest))


def test_a_rerun_redoes_only_what_changed(run, manifest, out):
    run("pack", manifest, out, *FOUR_SHARDS)
    manifest.write_text(manifest.read_text().replace("Number 5.", "Five."))
    assert "3 were done already" in run("pack", manifest, out, *FOUR_SHARDS)
    assert tdx.load_shards(out)["5.flac"]["text"] == "Five."


def test_a_rerun_notices_new_audio_of_the_same_size(run, tmp_path, out):
    (tmp_path / "corpus").mkdir()
    for level in 0.25, 0.5:
        soundfile.write(tmp_path / "corpus/a.wav", np.full(100, level), 8000)
        os.utime(tmp_path / "corpus/a.wav", (0, 0))
        run("pack", tmp_path / "corpus", out)
        assert tdx.load_shards(out).map(F.read_audio_transform())[0]["wave"][0] == level


def test_an_older_corpus_with_the_same_names_and_sizes_is_packed_afresh(run, tmp_path, out):
    for level in 0.25, 0.5:
        (tmp_path / str(level)).mkdir()
        soundfile.write(tmp_path / str(level) / "a.wav", np.full(100, level), 8000)
    for level in 0.25, 0.5:
        run("pack", tmp_path / str(level), out, "--overwrite")
        assert tdx.load_shards(out).map(F.read_audio_transform())[0]["wave"][0] == level


def test_a_set_that_was_copied_in_part_does_not_load(run, manifest, out):
    run("pack", manifest, out, *FOUR_SHARDS)
    for path in sorted(out.glob("shard*"))[2:]:
        path.unlink()
    with pytest.raises(ValueError, match=r"shards\.json"):
        tdx.load_shards(out)


def test_killed_while_writing_and_then_finished(run, manifest, tmp_path, out):
    script = """
import os, signal
from torchdataxx.cli import main
def fsync(descriptor, calls=iter(range(3))):
    if next(calls, None) is None:
        os.kill(os.getpid(), signal.SIGKILL)
os.fsync = fsync
main()
"""
    killed = subprocess.run([sys.executable, "-c", script, "pack", manifest, out, *FOUR_SHARDS])
    assert killed.returncode == -signal.SIGKILL
    assert list(out.glob(".*.partial"))
    assert_unfinished(run, out)
    assert "done already" in run("pack", manifest, out, *FOUR_SHARDS)
    run("pack", manifest, tmp_path / "unbroken", *FOUR_SHARDS)
    assert contents(out) == contents(tmp_path / "unbroken")


def test_out_of_room_and_then_finished(run, manifest, out):
    command = [sys.executable, "-m", "torchdataxx", "pack", manifest, out, *FOUR_SHARDS]
    result = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (150_000,) * 2),
    )
    assert result.returncode == 1
    assert result.stderr.startswith("error: File too large: ")
    assert not list(out.glob(".*.partial"))
    assert_unfinished(run, out)
    run("pack", manifest, out, *FOUR_SHARDS)
    assert len(tdx.load_shards(out)) == 12


def test_nothing_is_overwritten_unasked(run, manifest, tmp_path, out):
    run("pack", manifest, out, *FOUR_SHARDS)
    before = contents(out)
    assert "differs in --shard-minutes" in run("pack", manifest, out, status=1)
    assert "voice" in run("pack", manifest, out, "--language", "nonesuch", "--overwrite", status=1)
    with locked(out / ".lock"):
        assert "another `torchdataxx pack`" in run("pack", manifest, out, *FOUR_SHARDS, status=1)
    assert contents(out) == before
    run("pack", manifest, out, "--overwrite")
    assert [file.name for file in out.glob("*.safetensors")] == ["shard-00000-of-00001.safetensors"]

    tdx.save_shard({"a": {}}, tmp_path / "mine.safetensors")
    assert "didn't put there" in run("pack", manifest, tmp_path, "--overwrite", status=1)


def test_verify_lists_every_bad_shard_and_pack_mends_them(run, manifest, out):
    run("pack", manifest, out, *FOUR_SHARDS)
    before = contents(out)
    flipped, missing, swapped, intact = sorted(out.glob("*.safetensors"))
    flipped.write_bytes(flipped.read_bytes()[:-2] + b"\x55\x55")
    missing.unlink()
    shutil.copy(intact, swapped)
    output = run("verify", out, status=1)
    assert all(words in output for words in ("checksum", "No such file", "not the shard that", "1 of 4 shards intact"))
    assert "1 of 1 shard intact" in run("verify", intact)
    with pytest.raises(FileNotFoundError, match=missing.name):
        tdx.list_shards(out)
    run("pack", manifest, out, *FOUR_SHARDS)
    assert contents(out) == before


@pytest.mark.parametrize(("reader", "name"), [("ljspeech", "LJSpeech-1.1"), ("librispeech", "LibriSpeech")])
def test_real_corpora(run, shared_data, out, reader, name):
    assert f"({reader})" in run("inspect", shared_data / name)
    run("pack", shared_data / name, out, "--shard-minutes", 1)
    run("verify", out)
    assert_same_clips(tdx.load_shards(out), getattr(tdx.corpora, reader)(shared_data / name))


@pytest.mark.parametrize("rate", [0, 16, 22, 2_205_000])
def test_an_implausible_rate_is_refused_before_any_work(run, manifest, out, rate):
    assert "the unit is Hz" in run("pack", manifest, out, "--sample-rate", rate, status=2)
    assert not out.exists()


def test_transcripts_in_capitals_are_phonemized_in_lower_case(run, manifest, out):
    manifest.write_text("0.flac|WHY IT MIGHT\n1.flac|Why IT might\n2.flac|US")
    run("pack", manifest, out, "--phonemize")
    assert [(item["text"], item["ipa"]) for item in tdx.load_shards(out).to_map().values()] == [
        ("WHY IT MIGHT", text.phonemize("why it might")),
        ("Why IT might", text.phonemize("Why IT might")),
        ("US", text.phonemize("US", lower=False)),
    ]
    assert "differs in --phonemize;" in run("pack", manifest, out, status=1)
    assert "differs in --language;" in run("pack", manifest, out, "--language", "en-gb", status=1)
