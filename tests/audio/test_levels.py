from unittest import mock

import librosa
import numpy as np
import pyloudnorm
import pytest
import soundfile
import torch
from numpy.testing import assert_allclose, assert_array_equal
from transformers import Speech2TextFeatureExtractor, Wav2Vec2FeatureExtractor

import torchdataxx as tdx
from torchdataxx import audio, features
from torchdataxx import functional as F

from .audio_files import encode, sound

# Loading this module would compile, for half a minute, many functions that `trim` doesn't call.
with mock.patch("numba.guvectorize"), mock.patch("numba.vectorize"):
    trim = librosa.effects.trim


def utterance(frames, channels=1, seed=0):
    """It swells from 100 dB down and fades again, at another time in each channel."""
    centres = np.random.default_rng(seed).uniform(0.3, 0.7, channels)
    decibels = -300 * np.abs(np.linspace(0, 1, frames)[:, None] - centres)
    return (sound(frames, channels, seed) * 10 ** (decibels.clip(-100) / 20)).astype(np.float32)


@pytest.mark.parametrize(("frames", "channels"), [(1, 1), (700, 1), (16384, 1), (50001, 1), (30000, 3)])
@pytest.mark.parametrize(("top_db", "frame", "hop"), [(60, 2048, 512), (20, 400, 160), (35, 255, 128), (10, 64, 64)])
def test_trim_silence_equals_librosa(frames, channels, top_db, frame, hop):
    for seed in range(3):
        wave = utterance(frames, channels, seed)
        expected = trim(wave.T, top_db=top_db, frame_length=frame, hop_length=hop)[0].T
        item = {"wave": wave, "sr": 16000, "duration": 9.0}
        item = F.trim_silence(top_db, frame_length=frame, hop_length=hop)(item)
        assert_array_equal(item["wave"], expected, strict=True)
        assert item["duration"] == len(expected) / 16000


def test_trim_silence_of_integers_silence_and_nan():
    pcm = (utterance(30000)[:, 0] * 32767).astype(np.int16)
    start, end = trim(pcm / 32768)[1]
    assert_array_equal(F.trim_silence()({"wave": pcm})["wave"], pcm[start:end], strict=True)
    for frames in (0, 5000):
        assert len(F.trim_silence()({"wave": torch.zeros(frames)})["wave"]) == frames
    with pytest.raises(Exception, match="NaN or infinity"):
        F.trim_silence()({"wave": torch.tensor([0, torch.nan])})


def lufs(wave, rate):
    return pyloudnorm.Meter(rate, filter_class="DeMan").integrated_loudness(np.asarray(wave, float))


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 48000])
@pytest.mark.parametrize("channels", [1, 2, 3])
def test_loudness_equals_pyloudnorm(rate, channels):
    wave = utterance(3 * rate, channels)
    assert audio.loudness(wave, rate) == pytest.approx(lufs(wave, rate), abs=0.1)
    louder = F.normalize_loudness(-30)({"wave": wave, "sr": rate})["wave"]
    assert lufs(louder, rate) == pytest.approx(-30, abs=0.1)
    assert_allclose(louder, wave * (louder.max().item() / wave.max()), atol=1e-6)


def test_levels_of_real_speech(shared_data):
    for path in sorted((shared_data / "LJSpeech-1.1" / "wavs").iterdir())[:4]:
        wave, rate = soundfile.read(path, dtype="float32")
        whole_windows = wave[: len(wave) // 2205 * 2205]  # pyloudnorm may count a last, partial one
        assert audio.loudness(wave, rate) == pytest.approx(lufs(whole_windows, rate), abs=0.1)
        item = F.trim_silence(30)(F.read_audio_transform(mono=True)({"path": path}))
        assert_array_equal(item["wave"], trim(wave, top_db=30)[0])


@pytest.mark.parametrize(("seconds", "channels"), [(0.05, 1), (0.399, 1), (0.4, 1), (2, 1), (1, 8)])
def test_the_standards_tone_at_any_length_and_in_any_channel(seconds, channels):
    wave = torch.zeros(int(48000 * seconds), channels)
    wave[:, -1] = torch.sin(2 * torch.pi * 997 * torch.arange(len(wave)) / 48000)
    assert audio.loudness(wave, 48000) == pytest.approx(-3.01, abs=0.02)
    assert audio.loudness((wave * 16384).short(), 48000) == pytest.approx(-9.03, abs=0.02)


def test_loudness_gives_way_to_the_peak():
    item = {"wave": utterance(16000), "sr": 16000}
    assert 0.9999 < F.normalize_loudness(-3)(item)["wave"].abs().max() <= 1
    assert F.normalize_loudness(-3, peak=0.5)(item)["wave"].abs().max() == pytest.approx(0.5)
    assert lufs(F.normalize_loudness(-3, peak=None)(item)["wave"], 16000) == pytest.approx(-3, abs=0.1)


def test_loudness_of_silence_and_bad_waves():
    for silence in (torch.zeros(0), torch.zeros(10), torch.zeros(16000), 1e-5 * torch.from_numpy(sound(16000))):
        assert audio.loudness(silence, 16000) == -np.inf
        assert torch.equal(F.normalize_loudness()({"wave": silence, "sr": 16000})["wave"], silence)
    for wave, rate, cause in [
        (torch.tensor([torch.nan]), 16000, "NaN"),
        (torch.ones(9), 100, "rate from 4000"),
        (torch.ones(9, 65), 16000, "64 channels"),
    ]:
        with pytest.raises(ValueError, match=cause):
            audio.loudness(wave, rate)


@pytest.mark.parametrize("frames", [1, 17, 50001])
@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (0.01, 0.5), (1e-4, 0), (0, 0)])
def test_standardize_wave_equals_transformers(frames, gain, offset):
    data = encode(sound(frames)[:, 0] * gain + offset)
    item = F.read_audio_transform(mono=True)({"path": data})
    expected = Wav2Vec2FeatureExtractor()(item["wave"].numpy(), sampling_rate=16000).input_values[0]
    for wave in (item["wave"], (item["wave"] * 32768).short()):
        result = F.standardize_wave()({"wave": wave})["wave"]
        assert result.dtype == torch.float32
        assert_allclose(result, expected, atol=1e-4)


@pytest.mark.parametrize("shape", [(2, 1), (63, 23), (64, 80), (3001, 257)])
@pytest.mark.parametrize("variance", [True, False])
def test_standardize_features_equals_transformers(shape, variance):
    mel = 3 * sound(*shape) - 20
    expected = Speech2TextFeatureExtractor.utterance_cmvn(mel.astype(float), len(mel), True, variance)
    for layout in (mel, np.asfortranarray(mel)):
        assert_allclose(F.standardize_features(variance=variance)({"mel": layout})["mel"], expected, atol=5e-5)


def test_standardize_features_counts_only_the_clips_frames():
    clips = tdx.immediate_dataset({"a": {"wave": sound(8000), "sr": 16000}}).iterate()
    padded = clips.map(features.log_mel("whisper", pad_to=32000))
    expected = Speech2TextFeatureExtractor.utterance_cmvn(padded.sample()["mel"][:50].numpy(), 50)
    padded = clips.map(features.log_mel("whisper", pad_to=32000))
    batch = padded.map(F.standardize_features()).batch(1).stack().sample()
    assert batch["mel_lens"].tolist() == [50]
    assert_allclose(batch["mel"][0], np.pad(expected, ((0, 150), (0, 0))), atol=1e-4)


def test_standardizing_constant_empty_and_bad_fields():
    for shape in ((1000, 80), (1, 3), (0, 3), (3, 0)):
        assert torch.equal(F.standardize_features()({"mel": torch.full(shape, -11.513)})["mel"], torch.zeros(shape))
    assert F.standardize_wave()({"wave": torch.zeros(0)})["wave"].shape == (0,)
    with pytest.raises(Exception, match="'mel' holds NaN or infinity"):
        F.standardize_features()({"mel": torch.tensor([[0.0], [-torch.inf]])})
    with pytest.raises(Exception, match="'wave' holds NaN or infinity"):
        F.standardize_wave()({"wave": torch.tensor([0, torch.nan])})


@pytest.mark.parametrize(
    ("factory", "options"),
    [
        (F.trim_silence, {"top_db": -40}),
        (F.trim_silence, {"hop_length": 0}),
        (F.trim_silence, {"frame_length": 400}),
        (F.normalize_loudness, {"lufs": 23}),
        (F.normalize_loudness, {"peak": 2}),
    ],
)
def test_bad_arguments_raise_at_once(factory, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        factory(**options)
