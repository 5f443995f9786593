"""Channels, and files that are read in step."""

import pickle

import numpy as np
import pytest
import soxr
import torch
from numpy.testing import assert_allclose, assert_array_equal

import torchdataxx as tdx
from torchdataxx import functional as F

from .audio_files import decode, draws, encode, sound

THREE = encode(sound(8000, 3))
PAIRED = {"wave_clean": "path_clean"}
SPEECH = np.pad(sound(24000)[:, 0], 4000)
# Any linear change that is made to both leaves the first at -2 times the second.
PAIR = {"path": encode(SPEECH, "WAV", "FLOAT"), "path_clean": encode(SPEECH / -2, "AIFF", "FLOAT"), "duration": 2.0}


def read(item, **options):
    return F.read_audio_transform(**options)(item)


def assert_in_step(item):
    assert item["wave"].abs().max() > 0.01
    assert_allclose(item["wave"], -2 * item["wave_clean"], atol=1e-5)


def test_channel_by_number_and_by_field():
    for channel in range(3):
        assert_array_equal(read({"path": THREE}, channel=channel)["wave"], decode(THREE)[:, [channel]])
        item = {"path": THREE, "channel": channel}
        assert_array_equal(read(item, channel="channel", mono=True)["wave"], decode(THREE)[:, channel])
        assert_array_equal(read(item)["wave"], decode(THREE))


def test_channel_counts_within_the_items_own():
    assert_array_equal(read({"path": THREE, "read_channel": 2}, channel=0)["wave"], decode(THREE)[:, [2]])
    assert_array_equal(read({"path": THREE, "read_channel": -1}, channel=1)["wave"], decode(THREE)[:, [1]])


@pytest.mark.parametrize(
    ("fields", "channel", "cause"),
    [
        ({}, 3, "channel is 3, but its channels are 0 to 2"),
        ({}, -1, "counts from 0"),
        ({}, "side", "no field 'side'"),
        ({"side": 0.5}, "side", "the field 'side' is 0.5"),
        ({"side": "A"}, "side", "'side' must be"),
        ({"read_channel": 2}, 1, "channel is 1, but its channels are 0 to 0"),
    ],
)
def test_a_channel_that_is_not_there(fields, channel, cause):
    with pytest.raises(Exception, match=cause):
        read({"path": THREE, **fields}, channel=channel)


@pytest.mark.parametrize("segment", [{}, {"offset": 0.5, "duration": 1.0}])
@pytest.mark.parametrize("speed", [1, 1.1])
@pytest.mark.parametrize("rate", [16000, 22050])
def test_both_files_give_the_same_window_at_the_same_speed(segment, speed, rate):
    whole = soxr.resample(SPEECH[8000:24000] if segment else SPEECH, 16000 * speed, rate)
    transform = pickle.loads(
        pickle.dumps(F.read_audio_transform(mono=True, sample_rate=rate, crop=9000, paired=PAIRED))
    )
    items = draws(F.change_speed([speed])(PAIR | segment), transform, 5)
    assert len({item["wave_start"] for item in items}) == 5
    for item in items:
        assert_in_step(item)
        assert_allclose(-2 * item["wave_clean"], whole[item["wave_start"] :][:9000], atol=2e-3)
        assert item["path"] is item["path_clean"] is None


def test_a_file_paired_with_itself_keeps_a_clean_copy():
    rooms = tdx.immediate_dataset({"a": {"wave": torch.tensor([1, 0, 0.5]), "sr": 16000}})
    clips = tdx.immediate_dataset({"a": {"path": THREE}}).sample(seed=0)
    clips = clips.map(F.read_audio_transform(crop=500, paired={"wave_clean": "path"}))
    item = clips.map(F.add_reverb(rooms)).map(F.add_noise(0)).sample()
    assert_array_equal(item["wave_clean"], decode(THREE)[item["wave_start"] :][:500])
    assert (item["wave"] - item["wave_clean"]).abs().max() > 0.5
    item = clips.sample()
    item["wave"].zero_()
    assert item["wave_clean"].abs().max() > 0.1


@pytest.mark.parametrize("frames", [4800, 4801, 4802])
@pytest.mark.parametrize("order", [1, -1])
def test_files_of_two_rates(frames, order):
    fine = sound(frames)[:, 0] * np.hanning(frames).astype(np.float32)
    files = [encode(fine, rate=48000), encode(soxr.resample(fine, 48000, 16000))]
    item = dict(zip(["path", "path_clean"], files[::order], strict=True))
    with pytest.raises(Exception, match="pass sample_rate"):
        read(item, paired=PAIRED)
    for rate in (16000, 48000):
        item_read = read(item, paired=PAIRED, sample_rate=rate)
        assert item_read["wave"].shape == item_read["wave_clean"].shape
        assert (item_read["wave"] - item_read["wave_clean"]).square().mean() < 0.002


def test_a_paired_file_may_have_its_own_offset_channel_and_gain():
    item = {"path": THREE, "offset": 0.1, "duration": 0.2, "read_channel": 2, "read_gain": 2.0, "path_clean": THREE}
    assert_array_equal(read(item, paired=PAIRED)["wave_clean"], 2 * decode(THREE)[1600:4800, [2]])
    own = {"offset_clean": 0.25, "read_channel_clean": 0, "read_gain_clean": 1.0}
    assert_array_equal(read(item | own, paired=PAIRED)["wave_clean"], decode(THREE)[4000:7200, [0]])
    mono = encode(sound(8000))
    assert_array_equal(read(item | {"path_clean": mono}, paired=PAIRED)["wave_clean"], 2 * decode(mono)[1600:4800])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"path_clean": encode(SPEECH[1:])}, "31999 samples at 16000 Hz, but the clip .* has 32000"),
        ({"path_clean": encode(SPEECH[1:]), "offset": 0, "duration": 0.5}, "would not line up"),
        ({"offset_clean": 0, "duration_clean": 1.5}, "would not line up"),
        ({"read_speed_clean": 1.1}, "'read_speed_clean' and 'read_speed' differ"),
    ],
)
def test_files_that_would_not_line_up_are_refused(fields, cause):
    with pytest.raises(Exception, match=cause):
        read(PAIR | fields, paired=PAIRED, crop=100)


@pytest.mark.parametrize("key", ["wave", "wave_clean"])
@pytest.mark.parametrize(
    "make",
    [
        lambda key: F.change_speed([1.25], key),
        lambda key: F.resample(8000, key),
        lambda key: F.trim_silence(wave_key=key),
        lambda key: F.aligned_crop(16000, 100, [], key),
        lambda key: F.normalize_peak(0.3, key),
        lambda key: F.normalize_loudness(wave_key=key),
    ],
)
def test_a_later_change_of_timing_or_level_reaches_both(make, key):
    before = F.select(["wave", "wave_clean", "sr", "duration"])(read(PAIR, paired=PAIRED))
    after = draws(before, make(key), 1)[0]
    assert_in_step(after)
    assert not torch.equal(after["wave"], before["wave"])


def test_a_shared_duration_changes_once_and_no_wave_passes_the_peak():
    item = read(PAIR, wave_key="wave_noisy", paired=PAIRED)
    assert F.change_speed([2.0], "wave_noisy")(item)["duration"] == 1
    assert F.normalize_peak(0.5, "wave_clean")(item)["wave_noisy"].abs().max() == pytest.approx(0.5)


def test_a_broken_pair_is_noticed():
    item = read(PAIR, paired=PAIRED)
    with pytest.raises(Exception, match="rename or drop paired waves after"):
        F.change_speed([1.1], "noisy")(F.rename({"wave": "noisy"})(item))
    with pytest.raises(Exception, match="changed only one of them"):
        F.trim_silence()(item | {"wave": item["wave"][5:]})
    with pytest.raises(ValueError, match="already writes"):
        F.read_audio_transform(paired={"wave": "path_clean"})


STEREO = encode(np.tile(np.float32([0.125, 0.25]), (8000, 1)), "WAV", "FLOAT")


def test_own_fields_apply_whatever_the_first_file_is_called():
    item = {"path_noisy": STEREO, "path_clean": STEREO, "read_channel_clean": 1, "read_gain_clean": 2.0}
    item = F.read_audio_transform("path_noisy", mono=True, paired={"wave_clean": "path_clean"})(item)
    assert (item["wave"][0], item["wave_clean"][0]) == (0.1875, 0.5)


def test_a_null_is_no_field_of_a_paired_file_and_no_channel():
    item = {"path": STEREO, "path_clean": STEREO, "read_channel": 1, "read_gain": 2.0}
    nulls = {"read_channel_clean": None, "read_gain_clean": None, "side": None}
    paired = F.read_audio_transform(mono=True, paired={"wave_clean": "path_clean"})(item | nulls)
    assert paired["wave"][0] == paired["wave_clean"][0] == 0.5
    with pytest.raises(TypeError, match="side"):
        F.read_audio_transform(channel="side")(item | nulls)


def test_a_paired_duration_follows_a_speed_that_was_set_before_reading():
    item = F.change_speed([2.0])({"path": STEREO, "path_clean": STEREO, "duration": 0.5, "duration_clean": 0.5})
    item = F.read_audio_transform(paired={"wave_clean": "path_clean"})(item)
    assert item["duration"] == item["duration_clean"] == 0.25


def test_select_keeps_what_says_which_audio_a_path_gives():
    item = {"path": THREE, "offset": 0.1, "duration": 0.2, "read_channel": 2, "read_gain": 0.5, "read_rate": 8000}
    assert_array_equal(read(F.select(["path"])(item | {"text": "a"}))["wave"], read(item)["wave"])
    assert F.select(["path"])({"path": THREE, "duration": 0.5}).keys() == {"path"}


def test_the_features_of_a_second_wave_do_not_replace_the_firsts():
    item = tdx.features.log_mel("lhotse")(read(PAIR, mono=True, paired=PAIRED))
    with pytest.raises(ValueError, match="out_key"):
        tdx.features.log_mel("lhotse", wave_key="wave_clean")(item)
    both = tdx.features.log_mel("lhotse", wave_key="wave_clean", out_key="mel_clean")(item)
    assert both["mel"].max() > both["mel_clean"].max()
