import ctypes
import doctest

import kaldi_native_fbank
import lhotse
import librosa
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from transformers import WhisperFeatureExtractor

import torchdataxx as tdx
from torchdataxx import features
from torchdataxx import functional as F

from .audio_files import draws, read, sound

RATES = {"hifigan": 22050, "vits": 22050, "tacotron2": 22050, "whisper": 16000, "kaldi": 16000, "lhotse": 16000}


def magnitudes(wave, preset, n_fft=1024, hop_length=256, win_length=1024):
    padding = n_fft // 2 if preset == "tacotron2" else (n_fft - hop_length) // 2
    padded = torch.from_numpy(np.pad(wave, padding, "reflect"))
    spectrum = torch.stft(
        padded, n_fft, hop_length, win_length, torch.hann_window(win_length), False, return_complex=True
    )
    return (spectrum.abs() ** 2 + {"hifigan": 1e-9, "vits": 1e-6, "tacotron2": 0}[preset]).sqrt().T.numpy()


def kaldi(wave, rate=16000, bands=80):
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.frame_opts.samp_freq, options.mel_opts.num_bins = 0, rate, bands
    bank = kaldi_native_fbank.OnlineFbank(options)
    bank.accept_waveform(rate, (wave * 32768).tolist())
    bank.input_finished()
    return np.array([bank.get_frame(index) for index in range(bank.num_frames_ready)]).reshape(-1, bands)


def lhotse_fbank(wave, rate=16000, **config):
    return lhotse.Fbank(lhotse.FbankConfig(sampling_rate=rate, **config)).extract(wave, rate)


def whisper(wave, bands=80, padding="longest"):
    return WhisperFeatureExtractor(bands)(wave, sampling_rate=16000, padding=padding)["input_features"][0].T


def reference(wave, preset):
    if preset in ("kaldi", "lhotse", "whisper"):
        return {"kaldi": kaldi, "lhotse": lhotse_fbank, "whisper": whisper}[preset](wave)
    filters = librosa.filters.mel(sr=22050, n_fft=1024, n_mels=80, fmax=None if preset == "vits" else 8000)
    return np.log(np.maximum(magnitudes(wave, preset) @ filters.T, 1e-5))


def log_mel(wave, preset, **options):
    item = {"wave": wave, "sr": options.get("sample_rate", RATES[preset])}
    return features.log_mel(preset, **options)(item)["mel"].numpy()


@pytest.mark.parametrize("frames", [1000, 16000, 16159, 450_001])
@pytest.mark.parametrize("preset", RATES)
def test_presets_match_their_references(preset, frames):
    wave = sound(frames)[:, 0]
    found, expected = log_mel(wave, preset), reference(wave, preset)
    assert found.shape == expected.shape and found.dtype == np.float32
    assert_close_above_the_noise(found, expected, preset)


def assert_close_above_the_noise(found, expected, preset):
    # Kaldi's floor is far below float32's rounding errors, which decide a band 70 dB under its frame's strongest.
    is_signal = expected > expected.max(1, keepdims=True) - (16 if preset in ("kaldi", "lhotse") else np.inf)
    assert is_signal.mean() > 0.95
    assert_allclose(found[is_signal], expected[is_signal], rtol=0, atol=1e-3)


@pytest.mark.parametrize("preset", RATES)
def test_presets_on_real_speech(shared_data, preset):
    paths = sorted(shared_data.glob("LJSpeech-1.1/**/*.wav" if RATES[preset] == 22050 else "LibriSpeech/**/*.flac"))
    assert paths
    for path in paths[::8]:
        wave = read(path)[:, 0]
        assert_close_above_the_noise(log_mel(wave, preset), reference(wave, preset), preset)


@pytest.mark.parametrize("preset", RATES)
def test_silence_gives_the_floor(preset):
    wave = np.zeros(4000, np.float32)
    assert_allclose(log_mel(wave, preset), reference(wave, preset), atol=1e-4)


@pytest.mark.parametrize("preset", ["hifigan", "vits", "tacotron2"])
@pytest.mark.parametrize("frames", [300, 5000])
def test_spectrogram(preset, frames):
    wave = sound(frames)[:, 0]
    found = features.spectrogram(preset)({"wave": wave, "sr": 22050})["spectrogram"]
    assert_allclose(found, magnitudes(wave, preset), rtol=1e-4, atol=1e-4)


def test_other_numbers():
    wave = sound(20000)[:, 0]
    sizes = {"n_fft": 2048, "hop_length": 300, "win_length": 1201}
    filters = librosa.filters.mel(sr=24000, n_fft=2048, n_mels=101, fmin=80, fmax=7600)
    found = log_mel(wave, "hifigan", sample_rate=24000, n_mels=101, f_min=80, f_max=7600, **sizes)
    assert_allclose(found, np.log(magnitudes(wave, "hifigan", **sizes) @ filters.T), atol=1e-3)
    found = log_mel(wave, "kaldi", sample_rate=8000, n_fft=256, hop_length=80, win_length=200, n_mels=23)
    assert_allclose(found, kaldi(wave, 8000, 23), atol=1e-3)
    assert_allclose(log_mel(wave, "whisper", n_mels=128, pad_to=480_000), whisper(wave, 128, "max_length"), atol=1e-3)


@pytest.mark.parametrize("frames", [200, 239, 240, 399, 400, 559, 560])
def test_lhotse_at_the_edges_of_short_clips(frames):
    wave = sound(frames)[:, 0] + np.float32(0.1)
    assert_close_above_the_noise(log_mel(wave, "lhotse"), lhotse_fbank(wave), "lhotse")


def test_lhotse_at_another_rate():
    wave = sound(9000)[:, 0]
    found = log_mel(wave, "lhotse", sample_rate=22050, n_fft=1024, win_length=551, hop_length=220, n_mels=40)
    assert_close_above_the_noise(found, lhotse_fbank(wave, 22050, num_filters=40), "lhotse")


# Each radix alone and mixed, odd sizes, and large prime factors.
@pytest.mark.parametrize("n_fft", [*range(2, 36), 98, 243, 250, 400, 551, 800, 1102, 1200, 1764, 2039, 65521, 65536])
def test_any_size_of_fft(n_fft):
    hop = n_fft // 3 + 1
    wave = np.random.default_rng(n_fft).uniform(-1, 1, 18 * hop).astype(np.float32)
    found = features.spectrogram("tacotron2", n_fft=n_fft, hop_length=hop)({"wave": wave, "sr": 22050})["spectrogram"]
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(wave, n_fft // 2, "reflect"), n_fft)[::hop]
    expected = np.abs(np.fft.rfft(frames * torch.hann_window(n_fft).double().numpy()))
    assert_allclose(found, expected, rtol=0, atol=2e-6 * np.sqrt(n_fft))


@pytest.mark.parametrize("preset", RATES)
def test_pad_to_equals_padding_by_hand(preset):
    for length in (0, 1, 1000, 1280, *range(3300, 4001, 50), 3999):
        wave = sound(length)[:, 0]
        assert_array_equal(log_mel(wave, preset, pad_to=4000), log_mel(np.pad(wave, (0, 4000 - length)), preset))


def test_features_are_made_while_python_holds_the_gil():
    clips = tdx.immediate_dataset({"a": {"wave": sound(16000), "sr": 16000}}).sample(seed=0)
    with clips.map(features.log_mel("kaldi")).map(F.select(["sr"])).queue(1, 1000) as items:
        items.sample()
        before = items.stats().stages[1].items
        ctypes.PyDLL(None).usleep(300_000)  # which keeps the GIL
        assert items.stats().stages[1].items > min(before + 3, 900)


@pytest.mark.parametrize(
    ("preset", "counts"),
    [("hifigan", [0, 0, 0, 1]), ("tacotron2", [0, 1, 1, 2]), ("whisper", [0, 0, 1, 2]), ("kaldi", [0, 0, 0, 1])],
)
def test_very_short_clips(preset, counts):
    assert [log_mel(sound(frames), preset).shape for frames in (0, 1, 255, 400)] == [(count, 80) for count in counts]


def test_integers_count_at_full_scale():
    pcm = (sound(3000) * 32767).astype(np.int16)
    assert_array_equal(log_mel(pcm, "vits"), log_mel(pcm[:, 0] / np.float32(32768), "vits"))


@pytest.mark.parametrize("preset", ["hifigan", "whisper"])
def test_nan_is_not_hidden(preset):
    wave = sound(8000)
    wave[4000] = np.nan
    assert 0 < np.isnan(log_mel(wave, preset)).all(1).sum() < 6


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ({"wave": sound(999), "sr": 22050}, "defined at 16000 Hz, but the wave is at 22050"),
        ({"wave": sound(999)}, "no field 'sr'"),
        ({"wave": sound(999, 2), "sr": 16000}, "mono=True"),
        ({"wave": sound(1001), "sr": 16000}, "more than pad_to"),
    ],
)
def test_wrong_items(item, cause):
    with pytest.raises(Exception, match=cause):
        features.log_mel("whisper", pad_to=1000)(item)


@pytest.mark.parametrize(
    "options",
    [
        {"preset": "x"},
        {"n_fft": 0},
        {"n_fft": 1e3},
        {"win_length": 2000},
        {"hop_length": 2000},
        {"n_mels": 10**6},
        {"f_max": 12000},
    ],
)
def test_bad_arguments_raise_at_once(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        features.log_mel(**options)


def test_spec_augment_masks_whole_bands_and_frames():
    mel = torch.from_numpy(sound(50, 12)) + 2
    widths, reached = set(), torch.zeros(50, dtype=torch.bool)
    transform = features.spec_augment(freq_masks=1, freq_width=3, time_masks=1, time_fraction=0.1)
    for item in draws({"mel": mel}, transform, 600):
        masked = item["mel"] != mel
        bands, frames = masked.all(0), masked.all(1)
        assert torch.equal(masked, bands | frames[:, None])
        assert torch.allclose(item["mel"][masked], mel.mean())
        widths.add((bands.sum().item(), frames.sum().item()))
        reached |= frames
    assert widths == {(bands, frames) for bands in range(4) for frames in range(6)} and reached.all()


def test_spec_augment_on_tiny_and_wrong_fields():
    for shape in ((0, 80), (1, 1)):
        assert draws({"mel": torch.ones(shape)}, features.spec_augment(), 5)[-1]["mel"].shape == shape
    with pytest.raises(Exception, match=r"\[frames, bins\]"):
        draws({"mel": torch.ones(9)}, features.spec_augment(), 1)
    with pytest.raises(ValueError, match="negative"):
        features.spec_augment(time_width=-1)


@pytest.mark.parametrize("factory", [features.spectrogram, features.log_mel])
def test_the_docstring_example(factory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tdx.audio.wav_save_pcm(sound(8000), "speech.wav", 16000)
    names = {"tdx": tdx, "F": tdx.functional}
    result = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(factory.__doc__, names, "example", None, 0)
    )
    assert result.attempted > 0 and result.failed == 0
