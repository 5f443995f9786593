import pickle

import numpy as np
import pytest
import soxr
import torch
from numpy.testing import assert_allclose, assert_array_equal

import torchdataxx as tdx
from torchdataxx import features
from torchdataxx import functional as F

from .audio_files import draws, encode, sound

SPEECH = torch.from_numpy(sound(8000)[:, 0])
ITEM = {"wave": SPEECH, "sr": 16000}


def snr(noisy, clean=SPEECH):
    return 10 * torch.log10(clean.double().square().sum() / (noisy - clean).double().square().sum()).item()


def test_pcm16_as_float32():
    pcm = torch.arange(-32768, 32768).to(torch.int16).reshape(-1, 2).T
    assert torch.equal(F.audioPCM16AsFloat32(waveKey="x")({"x": pcm})["x"], pcm / 32768)
    with pytest.raises(Exception, match="'x' must be int16, not int32"):
        F.audio_pcm16_as_float32("x")({"x": pcm.int()})


@pytest.mark.parametrize("frames", [1, 17, 5000])
@pytest.mark.parametrize("peak", [0.5, 1.0])
def test_normalize_peak(frames, peak):
    wave = sound(frames, 2)
    result = F.normalize_peak(peak)({"wave": wave})["wave"]
    assert_array_equal(wave, sound(frames, 2))
    assert_allclose(result, wave / np.abs(wave).max() * peak, atol=3e-7)
    assert result.abs().max() <= peak


def test_normalize_peak_of_integers_silence_and_nan():
    normalize = F.normalize_peak(0.5)
    assert_array_equal(normalize({"wave": np.int16([1, -4])})["wave"], np.int16([4096, -16384]), strict=True)
    for silence in (torch.zeros(9), torch.zeros(0)):
        assert torch.equal(normalize({"wave": silence})["wave"], silence)
    for bad in ("nan", "inf"):
        with pytest.raises(Exception, match="NaN or infinity"):
            normalize({"wave": torch.tensor([1, float(bad)] + [0.5] * 50)})


def test_change_speed():
    items = draws({**ITEM, "duration": 0.5}, F.change_speed(), 30)
    assert {len(item["wave"]) for item in items} == {8889, 8000, 7273}
    for item in items:
        factor = round(0.5 / item["duration"], 3)
        assert item["sr"] == 16000
        assert_allclose(item["wave"], soxr.resample(SPEECH.numpy(), 16000 * factor, 16000), atol=1e-3)


def test_white_noise_is_gaussian_white_and_fresh():
    clean = torch.ones(200_000)
    first, second = (item["wave"] - clean for item in draws({"wave": clean}, F.add_noise(0), 2))
    assert_allclose([(first**power).mean() for power in (1, 2, 3, 4)], [0, 1, 0, 3], atol=0.08)
    for other in (first, second):
        correlation = torch.fft.irfft(torch.fft.rfft(first) * torch.fft.rfft(other).conj()) / len(clean)
        assert correlation[1:].abs().max() < 0.015


def test_snr_range_and_probability():
    ratios = [snr(item["wave"]) for item in draws(ITEM, F.add_noise((5, 15), probability=0.5), 200)]
    noisy = [ratio for ratio in ratios if np.isfinite(ratio)]
    assert 70 < len(noisy) < 130 and 5 <= min(noisy) < 6 and 14 < max(noisy) <= 15


@pytest.mark.parametrize("frames", [800, 48000])
@pytest.mark.parametrize("is_decoded", [False, True])
def test_noise_clips_are_resampled_and_looped_or_cut(frames, is_decoded):
    hum = np.sin(2 * np.pi * 1000 * np.arange(frames) / 8000).astype(np.float32)[:, None].repeat(2, 1) / 2
    clip = {"wave": hum, "sr": 8000} if is_decoded else {"path": encode(hum, rate=8000)}
    transform = pickle.loads(pickle.dumps(F.add_noise(10, tdx.immediate_dataset({"hum": clip}))))
    results = [item["wave"] for item in draws(ITEM, transform, 4)]
    assert not all(torch.equal(results[0], result) for result in results)
    for result in results:
        assert snr(result) == pytest.approx(10, abs=1e-3)
        spectrum = torch.fft.rfft(result - SPEECH).abs().square()
        assert spectrum[500] > 0.99 * spectrum.sum()  # 1000 Hz


def test_silent_noise_adds_nothing():
    silence = tdx.immediate_dataset({"a": {"wave": torch.zeros(100), "sr": 16000}})
    assert torch.equal(draws(ITEM, F.add_noise(10, silence), 1)[0]["wave"], SPEECH)


def numbered(samples, extra):
    frames = torch.arange(samples // 256 + extra)
    return {"wave": torch.arange(samples, dtype=torch.int32), "mel": frames[:, None].repeat(1, 3), "pitch": frames}


@pytest.mark.parametrize("extra", [-2, 0, 1])
def test_aligned_crop_reaches_every_start(extra):
    items = draws(numbered(8192 + 5 * 256 + 100, extra), F.aligned_crop(8192, 256, ["mel", "pitch"]), 80)
    assert {item["pitch"][0].item() for item in items} == set(range(6 + min(extra, 0)))
    for item in items:
        assert item["wave"].shape == (8192,) and item["mel"].shape == (32, 3)
        assert torch.equal(item["wave"][::256], 256 * item["pitch"]) and torch.equal(item["mel"][:, 0], item["pitch"])


@pytest.mark.parametrize(("extra", "frames"), [(0, [31, 32, 32]), (1, [32, 32, 32])])
def test_aligned_crop_at_the_boundary(extra, frames):
    clips = tdx.immediate_dataset({f"{samples}": numbered(samples, extra) for samples in (8191, 8192, 8193)})
    batches = clips.permute_sample(seed=0).map(F.aligned_crop(8192, 256)).batch(3).stack()
    for batch in (batches.sample() for _ in range(10)):
        assert batch["wave"].shape == (3, 8192) and batch["mel"].shape == (3, 32, 3)
        assert sorted(batch["wave_lens"].tolist()) == [8191, 8192, 8192]
        assert sorted(batch["mel_lens"].tolist()) == frames
        assert torch.equal(batch["wave"][:, : 31 * 256 : 256], 256 * batch["mel"][:, :31, 0])


@pytest.mark.parametrize("mel", [torch.zeros(80, 200), torch.zeros(400, 80)])
def test_aligned_crop_refuses_frames_that_do_not_fit_the_wave(mel):
    with pytest.raises(Exception, match="has about 200 at a hop of 256"):
        draws({"wave": torch.zeros(200 * 256), "mel": mel}, F.aligned_crop(8192, 256), 1)


@pytest.mark.parametrize(
    "transform",
    [
        F.resample(8000),
        F.normalize_peak(0.3),
        F.change_speed([0.8, 1.25]),
        F.add_noise((0, 9), probability=0.9),
        F.aligned_crop(400, 100, ["mel"]),
        features.log_mel("kaldi", n_mels=40),
        features.spectrogram("whisper", out_key="mel"),
        features.spec_augment(freq_masks=3, value=-1),
    ],
    ids=repr,
)
def test_a_pickled_transform_gives_the_same_stream_on_threads(transform):
    item = {**ITEM, "mel": torch.from_numpy(sound(80, 40))}
    copy = pickle.loads(pickle.dumps(transform))
    with tdx.immediate_dataset({"clip": item}).sample(seed=0).map(copy).queue(3, 4) as stream:
        for expected in draws(item, transform, 8):
            found = stream.sample()
            assert torch.equal(found["wave"], expected["wave"]) and torch.equal(found["mel"], expected["mel"])


@pytest.mark.parametrize(
    ("factory", "arguments", "cause"),
    [
        (F.resample, [-1], "sample_rate"),
        (F.normalize_peak, [0], "peak"),
        (F.change_speed, [[]], "empty"),
        (F.change_speed, [[0.0]], "factor"),
        (F.add_noise, [(9, 3)], "snr_db"),
        (F.add_noise, [float("nan")], "snr_db"),
        (F.add_noise, [5, tdx.immediate_dataset({})], "empty"),
        (F.aligned_crop, [1000, 256], "multiple"),
        (F.aligned_crop, [1024, 0], "hop_length"),
        (F.aligned_crop, [1024, 256, ["mel", "mel"]], "twice"),
    ],
)
def test_bad_arguments_raise_at_once(factory, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        factory(*arguments)
