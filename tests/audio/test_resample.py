import numpy as np
import pytest
import soxr
import torch
from numpy.testing import assert_allclose, assert_array_equal

from torchdataxx import audio
from torchdataxx import functional as F

from .audio_files import sound

WHOLE_RATES = [(22050, 16000), (48000, 16000), (44100, 16000), (48000, 44100), (8000, 16000), (16000, 22050)]
OTHER_RATES = [(16000, 15999), (22050.5, 16000), (48000, 1000), (1000, 48001)]


def ours(wave, in_rate, out_rate):
    return audio.resample(wave, in_rate, out_rate).numpy()


def response(resample, in_rate, out_rate, frequency):
    """The complex gain for a tone, and the level in dB of everything else that comes out."""
    tone = np.cos(2 * np.pi * frequency * np.arange(in_rate // 4) / in_rate).astype(np.float32)
    result = resample(tone, in_rate, out_rate)
    steady = slice(len(result) // 4, -len(result) // 4)
    angle = 2 * np.pi * frequency * np.arange(len(result))[steady] / out_rate
    basis = np.stack([np.cos(angle), -np.sin(angle)], 1) * (frequency < out_rate / 2)
    parts = np.linalg.lstsq(basis, result[steady], rcond=None)[0]
    return complex(*parts), 10 * np.log10(2 * np.mean((result[steady] - basis @ parts) ** 2))


@pytest.mark.parametrize(("in_rate", "out_rate"), WHOLE_RATES)
def test_pass_band_and_delay_match_soxr(in_rate, out_rate):
    for share in np.linspace(0.01, 0.99, 30):
        frequency = share * min(in_rate, out_rate) / 2
        gain, noise = response(ours, in_rate, out_rate, frequency)
        reference, _ = response(soxr.resample, in_rate, out_rate, frequency)
        assert abs(gain - reference) < 2e-3
        assert abs(gain.imag) < 1e-6  # no delay
        assert noise < -120
        if share <= 0.913:
            assert abs(gain - 1) < abs(reference - 1) + 2e-6


@pytest.mark.parametrize(("in_rate", "out_rate"), [pair for pair in WHOLE_RATES if pair[0] > pair[1]])
def test_stop_band_is_as_deep_as_soxrs_filter(in_rate, out_rate):
    # Halving the rate shows soxr's filter alone. At fractional ratios its second stage takes off a few dB more.
    reference = worst_in_stop_band(soxr.resample, 2 * out_rate, out_rate)
    assert worst_in_stop_band(ours, in_rate, out_rate) < min(-125, reference + 2)


def worst_in_stop_band(resample, in_rate, out_rate):
    frequencies = out_rate / 2 + np.geomspace(1, (in_rate - out_rate) / 2.1, 80)
    return max(response(resample, in_rate, out_rate, frequency)[1] for frequency in frequencies)


@pytest.mark.parametrize(("in_rate", "out_rate"), WHOLE_RATES + OTHER_RATES)
def test_whole_clips_match_soxr_to_their_ends(in_rate, out_rate):
    wave = sound(int(in_rate * 1.5), 2)
    # soxr drops the ringing that its first stage makes before the clip. Silence around it keeps that in.
    silence = np.zeros((int(2 * in_rate), 2), np.float32)
    expected = soxr.resample(np.concatenate([silence, wave, silence]), in_rate, out_rate)[2 * out_rate : -2 * out_rate]
    found = ours(wave, in_rate, out_rate)
    if (in_rate, out_rate) in OTHER_RATES:
        found, expected = found[out_rate // 2 :], expected[out_rate // 2 :]
    assert_allclose(found, expected, atol=3e-4)


@pytest.mark.parametrize(("in_rate", "out_rate"), [(2, 1), (4, 3), (22050, 16000), (1, 3), (3001, 2000)])
def test_the_length_rounds_half_up(in_rate, out_rate):
    for frames in range(12):
        assert len(ours(torch.ones(frames), in_rate, out_rate)) == (2 * frames * out_rate + in_rate) // (2 * in_rate)


@pytest.mark.parametrize("out_rate", [16000, 16001])
@pytest.mark.parametrize("dtype", [np.int16, np.int32])
def test_integers_saturate(dtype, out_rate):
    limits = np.iinfo(dtype)
    square = np.where(np.arange(5000) // 50 % 2, limits.max, limits.min).astype(dtype)
    exact = ours(square.astype(np.float32), 22050, out_rate).astype(float)
    result = ours(square, 22050, out_rate)
    assert exact.max() > limits.max and result.dtype == dtype
    assert_allclose(result, exact.clip(limits.min, limits.max), rtol=0, atol=0.51)


@pytest.mark.parametrize("out_rate", [16000, 16001, 22050])
def test_any_strides(out_rate):
    wave = torch.from_numpy(sound(3000, 4))
    for view in (wave[::2, 1], wave[:, ::3], wave.T.contiguous().T, wave[:1].expand(500, 4)):
        assert_array_equal(ours(view, 22050, out_rate), ours(view.contiguous(), 22050, out_rate))


def test_the_same_rate_gives_a_copy():
    wave = torch.arange(2**30, 2**30 + 9, dtype=torch.int32)
    result = audio.resample(inWave=wave, inRate=8000, outRate=8000)
    assert torch.equal(result, wave) and result.data_ptr() != wave.data_ptr()


@pytest.mark.parametrize(
    ("wave", "rates", "error", "cause"),
    [
        (torch.zeros(5), (0, 1), ValueError, "in_rate"),
        (torch.zeros(5), (1, float("nan")), ValueError, "out_rate"),
        (torch.zeros(5), (1, 1e6), ValueError, "largest ratio"),
        (torch.zeros(1).expand(2**30), (1, 4), ValueError, "limit"),
        (torch.zeros(1, 16000), (2, 1), ValueError, r"\[samples, channels\]"),
        (torch.zeros(()), (2, 1), ValueError, r"\[samples\]"),
        (torch.zeros(5).double(), (2, 1), TypeError, "float64"),
    ],
)
def test_bad_arguments(wave, rates, error, cause):
    with pytest.raises(error, match=cause):
        audio.resample(wave, *rates)


def test_out():
    wave = torch.from_numpy(sound(30000, 2))
    expected = audio.resample(wave, 2, 3)
    for out in (torch.empty(45000, 2), torch.empty(2, 90000).T[::2], np.empty((45000, 2), np.float32)):
        assert audio.resample(wave, 2, 3, out=out) is out
        assert_array_equal(out, expected)
    shared = torch.cat([wave, torch.empty(15000, 2)])
    assert torch.equal(audio.resample(shared[:30000], 2, 3, out=shared), expected)
    frozen = np.frombuffer(bytes(45000 * 8), np.float32).reshape(-1, 2)
    for out in (torch.empty(44999, 2), expected.int(), torch.empty(1, 2).expand(45000, 2), frozen):
        with pytest.raises(ValueError, match="out"):
            audio.resample(wave, 2, 3, out=out)


def test_the_transform():
    pcm = torch.from_numpy((sound(4000) * 32767).astype(np.int16))
    item = F.resample(8000)(F.audio_pcm16_as_float32("wave")({"wave": pcm, "sr": 22050}))
    assert item["sr"] == 8000
    assert_array_equal(item["wave"], ours(pcm / 32768, 22050, 8000), strict=True)
