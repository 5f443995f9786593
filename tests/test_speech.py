"""From a corpus on disk to padded batches."""

import subprocess
import sys
from pathlib import Path

import pytest
import soundfile
import torch
from streams import queued

import torchdataxx as tdx
from torchdataxx import functional as F


def batches(folder, n_threads):
    source = tdx.corpora.ljspeech(folder).permute_sample(seed=0, epochs=1)
    return queued(source.map(F.read_audio_transform(mono=True)).batch(5).stack(), n_threads)


@pytest.fixture(params=["made", "LJSpeech"])
def folder(request):
    return (
        request.getfixturevalue("corpus")
        if request.param == "made"
        else request.getfixturevalue("shared_data") / "LJSpeech-1.1"
    )


def test_batches_equal_what_soundfile_reads(folder):
    keys = []
    for batch in batches(folder, 2):
        waves = [
            torch.from_numpy(soundfile.read(folder / "wavs" / f"{key}.wav", dtype="float32")[0]) for key in batch["key"]
        ]
        assert torch.equal(batch["wave"], torch.nn.utils.rnn.pad_sequence(waves, batch_first=True))
        assert batch["wave_lens"].tolist() == [len(wave) for wave in waves]
        keys += batch["key"]
    assert sorted(keys) == sorted(path.stem for path in (folder / "wavs").iterdir())


@pytest.mark.parametrize("n_threads", [1, 2, 8])
def test_one_seed_gives_the_same_batches_at_any_thread_count(folder, n_threads):
    for ours, theirs in zip(batches(folder, n_threads), batches(folder, 0), strict=True):
        assert ours["key"] == theirs["key"] and torch.equal(ours["wave"], theirs["wave"])


@pytest.mark.parametrize("n_threads", [0, 2])
@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:999])], ids=["missing", "cut"]
)
def test_a_bad_file_raises_in_the_consumer_with_key_and_path(corpus, damage, n_threads):
    sampler, path = batches(corpus, n_threads), corpus / "wavs" / "LJ001-0003.wav"
    damage(path)
    with pytest.raises(tdx.PipelineError) as raised:
        list(sampler)
    assert (raised.value.key, raised.value.path) == ("LJ001-0003", str(path))
    assert "'LJ001-0003'" in str(raised.value) and str(path) in str(raised.value)


@pytest.mark.parametrize("on_dataset", [False, True])
def test_mixed_sample_rates_are_refused_under_any_field_name(corpus, on_dataset):
    soundfile.write(corpus / "wavs" / "LJ001-0001.wav", torch.zeros(99).numpy(), 8000)
    dataset, read = tdx.corpora.ljspeech(corpus), F.read_audio_transform("path", "wave", "hertz")
    sampler = dataset.map(read).iterate() if on_dataset else dataset.iterate().map(read)
    with pytest.raises(tdx.PipelineError, match="sample rates differ"):
        sampler.batch(2).stack().sample()


def test_the_demo_speaks_a_corpus_and_streams_it():
    demo = Path(__file__).parents[1] / "examples" / "demo.py"
    printed = subprocess.run([sys.executable, demo], capture_output=True, text=True, check=True).stdout
    assert printed.count("wave (8, ") == 3 and printed.endswith("seconds of audio per second\n")
