import pickle

import numpy as np
import pytest
import soundfile
import soxr
import torch
from lhotse import Recording
from lhotse.augmentation import ReverbWithImpulseResponse
from numpy.testing import assert_allclose

import torchdataxx as tdx
from torchdataxx import functional as F

from .audio_files import draws, encode, sound


def room(taps, delay, seed=0):
    tail = 0.1 * np.random.default_rng(seed).standard_normal(taps) * np.exp(-5 * np.arange(taps) / taps)
    tail[:delay] *= 0.1
    tail[delay] = 0.9
    return tail.astype(np.float32)


def rooms(*responses, rate=16000):
    return tdx.immediate_dataset({f"room{n}": {"wave": taps, "sr": rate} for n, taps in enumerate(responses)})


def reverberate(wave, responses):
    return draws({"wave": wave, "sr": 16000}, F.add_reverb(responses), 1)[0]["wave"]


def by_definition(wave, taps, delay):
    wet = np.apply_along_axis(lambda channel: np.convolve(channel, taps.astype(float)), 0, wave)[delay:][: len(wave)]
    return wet * np.linalg.norm(wave) / np.linalg.norm(wet)


@pytest.mark.parametrize("frames", [1, 7, 255, 256, 257, 4096, 20011])
@pytest.mark.parametrize(("taps", "delay"), [(1, 0), (2, 1), (256, 0), (257, 256), (1000, 130), (9001, 4000)])
def test_it_is_the_convolution(frames, taps, delay):
    wave, response = sound(frames)[:, 0], room(taps, delay)
    assert_allclose(reverberate(wave, rooms(response)), by_definition(wave, response, delay), atol=5e-6)


def test_a_long_wave_has_no_seams():
    wave, response = sound(300_001)[:, 0], room(700, 20)
    assert_allclose(reverberate(wave, rooms(response)), by_definition(wave, response, 20), atol=5e-6)


def test_it_equals_lhotse(tmp_path):
    wave = sound(16000)
    soundfile.write(tmp_path / "room.wav", np.stack([room(4000, 70), room(4000, 90, seed=1)], 1), 16000)
    expected = ReverbWithImpulseResponse(Recording.from_file(tmp_path / "room.wav"))(wave.T, 16000).T
    assert_allclose(reverberate(wave, tdx.corpora.folder(tmp_path)), expected, atol=1e-5)


def test_channels_share_one_gain_and_integers_stay_integers():
    wave, response = sound(3000, 3) * np.float32([0.3, 0.03, 0.1]), room(500, 9)
    expected = by_definition(wave, response, 9)
    assert_allclose(reverberate(wave, rooms(response)), expected, atol=5e-6)
    result = reverberate(np.round(wave * 32768).astype(np.int16), rooms(response))
    assert result.dtype == torch.int16
    assert_allclose(result, expected * 32768, atol=4)


def test_an_inverted_response_keeps_the_polarity():
    wave, response = sound(3000)[:, 0], room(500, 9)
    assert_allclose(reverberate(wave, rooms(-response)), by_definition(wave, response, 9), atol=5e-6)


@pytest.mark.parametrize("is_decoded", [False, True])
def test_a_response_is_resampled(is_decoded):
    wave, response = sound(3000)[:, 0], room(3000, 600) * np.float32(0.2)
    response[599:602] = 0.9
    item = {"wave": response, "sr": 48000} if is_decoded else {"path": encode(response, "WAV", "FLOAT", 48000)}
    expected = by_definition(wave, soxr.resample(response, 48000, 16000), 200)
    assert_allclose(reverberate(wave, tdx.immediate_dataset({"a": item})), expected, atol=2e-3)


def test_draws_are_even_and_repeat_on_threads():
    item = {"wave": sound(2000)[:, 0], "sr": 16000}
    transform = F.add_reverb(rooms(room(300, 5), room(900, 50)), probability=2 / 3)
    expected = [draw["wave"] for draw in draws(item, transform, 300)]
    waves, counts = torch.stack(expected).unique(dim=0, return_counts=True)
    assert len(waves) == 3 and counts.min() > 70 and any(np.array_equal(wave, item["wave"]) for wave in waves)
    copy = pickle.loads(pickle.dumps(transform))
    with tdx.immediate_dataset({"clip": item}).sample(seed=0).map(copy).queue(3, 4) as stream:
        assert all(torch.equal(stream.sample()["wave"], wave) for wave in expected)


def test_silence_stays_silent():
    for frames in (0, 100):
        assert torch.equal(reverberate(torch.zeros(frames), rooms(room(50, 3))), torch.zeros(frames))


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (torch.zeros(0), "'room0' is empty or silent"),
        (torch.zeros(9), "'room0' is empty or silent"),
        (torch.tensor([1, torch.nan]), "'room0' holds NaN"),
        (torch.ones(2**21 + 1), "'room0' has more than 2097152 samples"),
    ],
)
def test_a_bad_response_is_named(response, cause):
    with pytest.raises(tdx.PipelineError, match=cause):
        reverberate(sound(100), rooms(response))


def test_bad_arguments_and_waves():
    with pytest.raises(ValueError, match="empty"):
        F.add_reverb(rooms())
    with pytest.raises(ValueError, match="probability"):
        F.add_reverb(rooms(room(5, 0)), probability=2)
    with pytest.raises(tdx.PipelineError, match="'wave' holds NaN"):
        reverberate(torch.tensor([1, torch.inf]), rooms(room(5, 0)))


def test_a_checkpoint_notices_other_responses_that_have_faded_by_their_middle(tmp_path):
    def pipeline(folder, seed):
        (tmp_path / folder).mkdir()
        soundfile.write(tmp_path / folder / "room.wav", np.pad(room(2000, 30, seed), (0, 30000)), 16000)
        clips = tdx.immediate_dataset({"a": {"wave": sound(100), "sr": 16000}})
        return clips.sample(seed=0).map(F.add_reverb(tdx.corpora.folder(tmp_path / folder)))

    original, moved = pipeline("original", 0), pipeline("moved", 0)
    original.sample()
    moved.load_state_dict(state := original.state_dict())
    assert torch.equal(moved.sample()["wave"], original.sample()["wave"])
    with pytest.raises(ValueError, match="the responses of add_reverb has other content"):
        pipeline("other", 1).load_state_dict(state)
