"""change_speed, before and after reading, against soundfile and soxr."""

import pickle

import numpy as np
import pytest
import soxr
import torch
from numpy.testing import assert_allclose

import torchdataxx as tdx
from torchdataxx import functional as F

from .audio_files import decode, draws, encode, sound

FILE, OTHER_FILE = encode(sound(32000)), encode(sound(16000, seed=1))
SAMPLES, OTHER_SAMPLES = decode(FILE)[:, 0], decode(OTHER_FILE)[:, 0]
READ = F.read_audio_transform(mono=True)
READ_REF = F.read_audio_transform("path_ref", "wave_ref", "sr_ref", mono=True)


def through(item, *transforms):
    for transform in transforms:
        item = transform(item)
    return item


def assert_played(wave, samples, speed, rate=16000):
    expected = soxr.resample(samples, 16000 * speed, rate)
    assert len(wave) == len(expected)
    assert_allclose(wave[50:], expected[50:], atol=1e-3)  # soxr's stages ring differently at an abrupt start


@pytest.mark.parametrize(
    ("waves", "durations", "wave_key", "halved"),
    [
        (["wave", "wave_ref"], ["duration", "duration_ref"], "wave_ref", "duration_ref"),
        (["wave", "wave_ref"], ["duration", "duration_ref"], "wave", "duration"),
        (["wave", "wave_ref"], ["duration"], "wave_ref", None),
        (["wave", "noisy"], ["duration"], "noisy", None),
        (["wave", "noisy"], ["duration", "duration_noisy"], "noisy", "duration_noisy"),
        (["audio"], ["duration"], "audio", "duration"),
        (["wave_16k"], ["duration"], "wave_16k", "duration"),
        (["audio", "audio_ref"], ["duration", "duration_ref"], "audio_ref", "duration_ref"),
    ],
)
def test_only_the_waves_own_duration_changes(waves, durations, wave_key, halved):
    item = dict.fromkeys(waves, OTHER_SAMPLES) | dict.fromkeys(durations, 1.0)
    result = F.change_speed([2.0], wave_key)(item)
    assert result.keys() == item.keys()
    assert [name for name in waves if len(result[name]) == 8000] == [wave_key]
    assert [result[name] for name in durations] == [0.5 if name == halved else 1 for name in durations]


@pytest.mark.parametrize("rate", [None, 8000, 17600, 22050])
@pytest.mark.parametrize("speed", [0.9, 1.0, 1.1, 1.2345])
@pytest.mark.parametrize("offset", [None, 0.5])
def test_a_row_is_read_at_its_speed(offset, speed, rate):
    row = {"path": FILE, "offset": offset, "duration": 1.5 if offset else 2.0}
    item = through(row, F.change_speed([speed]), F.read_audio_transform(mono=True, sample_rate=rate))
    assert_played(item["wave"], SAMPLES[8000:] if offset else SAMPLES, speed, rate or 16000)
    assert (item["sr"], item["offset"], item["read_speed"]) == (rate or 16000, offset, speed)
    assert item["duration"] == pytest.approx(len(item["wave"]) / item["sr"], abs=1 / item["sr"])


@pytest.mark.parametrize("speed", [0.9, 0.95, 1.1])
def test_the_order_of_reading_and_changing_makes_no_difference(speed):
    file, change = encode(sound(22050), rate=22050), F.change_speed([speed])
    for hundredths in range(1, 90, 2):  # each ends half-way between two samples
        row = {"path": file, "offset": 0.1, "duration": hundredths / 100}
        early, late = through(row, change, READ), through(row, READ, change)
        assert early["duration"] == late["duration"]
        assert_allclose(early["wave"], late["wave"], atol=1e-5)


def test_the_read_resamples_once():
    # Halving the speed and the rate cancel out, so no filter touches the samples.
    item = through({"path": FILE}, F.change_speed([0.5]), F.read_audio_transform(mono=True, sample_rate=8000))
    assert item["wave"].tolist() == SAMPLES.tolist()


@pytest.mark.parametrize("rate", [16000, 22050])
def test_a_crop_is_a_window_of_the_faster_segment(rate):
    row = F.change_speed([1.1])({"path": FILE, "offset": 0.25, "duration": 1.5})
    whole = soxr.resample(SAMPLES[4000:28000], 17600, rate)
    items = draws(row, F.read_audio_transform(mono=True, sample_rate=rate, crop=3000), 5)
    assert len({item["wave_start"] for item in items}) == 5
    for item in items:
        assert_allclose(item["wave"], whole[item["wave_start"] :][:3000], atol=1e-3)


def test_changes_multiply():
    row = {"path": FILE, "offset": 0.5, "duration": 1.0}
    item = through(row, F.change_speed([1.25]), F.change_speed([1.6]), READ)
    assert_played(item["wave"], SAMPLES[8000:24000], 2)
    item = F.change_speed([0.5])(item)
    assert (len(item["wave"]), item["duration"]) == (16000, pytest.approx(1))


@pytest.mark.parametrize("own_fields", [{}, {"duration_ref": 1.0}, {"offset_ref": 0.0, "duration_ref": 1.0}])
def test_each_file_of_a_pair_has_its_own_speed(own_fields):
    row = {"path": FILE, "offset": 0.5, "duration": 1.0, "path_ref": OTHER_FILE, **own_fields}
    item = through(row, F.change_speed([2.0], "wave_ref"), F.change_speed([0.8]), READ, READ_REF)
    assert_played(item["wave"], SAMPLES[8000:24000], 0.8)
    assert_played(item["wave_ref"], OTHER_SAMPLES, 2)
    assert (item["duration"], item.get("duration_ref")) == (1.25, 0.5 if own_fields else None)
    assert through(row, READ_REF, F.change_speed([2.0], "wave_ref"))["duration"] == 1


def test_a_file_under_another_name():
    change = pickle.loads(pickle.dumps(F.change_speed([2.0], path_key="file")))
    item = through({"file": FILE, "duration": 2}, change, F.read_audio_transform("file", mono=True))
    assert_played(item["wave"], SAMPLES, 2)
    assert item["duration"] == 1


def test_a_manifests_own_speed_column_is_left_alone():
    item = through({"path": FILE, "speed": 4.2}, F.change_speed([1.0]), READ)
    assert (item["speed"], item["wave"].tolist()) == (4.2, SAMPLES.tolist())


def test_a_change_that_would_reach_no_wave_is_an_error():
    with pytest.raises(KeyError, match="no field 'wave' with a wave, and no field 'path'"):
        F.change_speed()({"audio": torch.zeros(9)})
    with pytest.raises(KeyError, match="has been read; set wave_key"):
        through({"path": FILE}, F.read_audio_transform(wave_key="audio"), F.change_speed())


@pytest.mark.parametrize("speed", [0, -1, float("nan"), 1e9])
def test_an_impossible_speed_is_an_error(speed):
    with pytest.raises(ValueError, match="'read_speed' must be from"):
        READ({"path": FILE, "read_speed": speed})


def test_select_keeps_the_speed_with_its_path():
    row = F.change_speed([2.0])({"path": FILE, "offset": 0.5, "duration": 1.0})
    assert through(row, F.select(["path", "offset", "duration"]), READ)["wave"].equal(READ(row)["wave"])


def test_two_files_that_share_their_fields_cannot_change_speed_apart():
    with pytest.raises(ValueError, match="'path_a' and 'path_b' share"):
        F.change_speed([2.0], "wave_a")({"path_a": FILE, "path_b": OTHER_FILE})


def test_bucketed_batches_stay_within_their_budget_and_resume():
    lengths = np.random.default_rng(0).integers(1600, 16000, 200).tolist()
    rows = {f"{n:03}": {"path": FILE, "offset": 0.5, "duration": length / 16000} for n, length in enumerate(lengths)}

    def pipeline():
        clips = tdx.immediate_dataset(rows).permute_sample(seed=0, epochs=1)
        return clips.map(F.change_speed([0.5, 1.0, 1.5])).bucket_by_duration(4.0).map(READ).stack()

    batches = list(pipeline())
    assert sorted(key for batch in batches for key in batch["key"]) == sorted(rows)
    assert {speed for batch in batches for speed in batch["read_speed"].tolist()} == {0.5, 1.0, 1.5}
    for batch in batches:
        assert batch["wave"].numel() <= 4 * 16000 + len(batch["key"]) / 2  # each length is rounded

    first, second = pipeline(), pipeline()
    first.sample()
    second.load_state_dict(first.state_dict())
    for found, expected in zip(second, batches[1:], strict=True):
        assert torch.equal(found["wave"], expected["wave"])
