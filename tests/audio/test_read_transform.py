import pickle

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import torchdataxx as tdx
from torchdataxx import audio
from torchdataxx import functional as F

from .audio_files import decode, draws, encode, sound

STEREO = encode(sound(32000, 2))


def test_batches_equal_soundfile(tmp_path):
    files = {f"{n}": encode(sound(n, seed=n), format) for n, format in ((1000, "WAV"), (2001, "FLAC"), (3, "NIST"))}
    for key, data in files.items():
        (tmp_path / key).write_bytes(data)
    for items in ({key: {"path": tmp_path / key} for key in files}, {key: {"path": files[key]} for key in files}):
        batch = tdx.immediate_dataset(items).iterate().map(F.read_audio_transform()).batch(3).stack().sample()
        assert batch["wave_lens"].tolist() == [1000, 2001, 3]
        assert batch["sr"].tolist() == [16000] * 3
        for row, data in zip(batch["wave"], files.values(), strict=True):
            assert_array_equal(row, np.pad(decode(data), ((0, 2001 - len(decode(data))), (0, 0))), strict=True)


def test_keys_and_integers():
    item = F.readAudioTransform(pathKey="file", waveKey="x", srKey="rate", asFloat32=False)({"file": STEREO})
    assert_array_equal(item["x"], decode(STEREO, "int32"), strict=True)
    assert item["rate"] == 16000


@pytest.mark.parametrize("channels", [1, 2, 3])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_mono_is_the_mean(channels, subtype):
    data = encode(sound(10007, channels), "WAV", subtype)
    for as_float32, scale in ((True, 1), (False, 2**31)):
        wave = F.read_audio_transform(mono=True, as_float32=as_float32)({"path": data})["wave"]
        assert_allclose(wave.double() / scale, decode(data, "float64").mean(1), atol=1e-7)


def test_bytes_are_released_unless_kept():
    assert F.read_audio_transform()({"path": STEREO})["path"] is None
    assert F.read_audio_transform(keep_bytes=True)({"path": STEREO})["path"] == STEREO


def test_editing_a_wave_leaves_the_stored_bytes_alone():
    data = encode(sound(100), "WAV", "FLOAT")
    clips = tdx.immediate_dataset({"a": {"path": data}}).map(F.read_audio_transform())
    clips["a"]["wave"].zero_()
    assert_array_equal(clips["a"]["wave"], sound(100))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"offset": 0.5, "duration": 1}, slice(8000, 24000)),
        ({"offset": 1}, slice(16000, None)),
        ({"offset": 1.5, "duration": 0.51}, slice(24000, None)),
        ({"duration": 1.0}, slice(None)),
        ({"offset": None, "duration": 1.0}, slice(None)),
    ],
)
def test_offset_and_duration(fields, expected):
    assert_array_equal(F.read_audio_transform()({"path": STEREO, **fields})["wave"], decode(STEREO)[expected])


def test_a_suffixed_path_takes_its_own_offset():
    item = {"offset": 0, "duration": 0.5, "path_ref": STEREO, "offset_ref": 1, "duration_ref": 0.25}
    assert_array_equal(F.read_audio_transform("path_ref")(item)["wave"], decode(STEREO)[16000:20000])


def test_a_second_file_is_not_cut_by_the_first_ones_offset():
    item = {"offset": 1, "duration": 0.25, "other": STEREO}
    assert len(F.read_audio_transform("other")(item)["wave"]) == 4000
    assert len(F.read_audio_transform("other")(item | {"path": STEREO})["wave"]) == len(decode(STEREO))


def test_a_segment_far_past_the_end_is_an_error():
    with pytest.raises(Exception, match="ends at 9 s, but the file at 2 s"):
        F.read_audio_transform()({"path": STEREO, "offset": 1, "duration": 8})


@pytest.mark.parametrize("rate", [None, 2000, 8000, 22050, 44100, 96000, 15999.5])
@pytest.mark.parametrize("segment", [{}, {"offset": 0.25, "duration": 0.3}])
@pytest.mark.parametrize(("format", "mono"), [("WAV", True), ("FLAC", False)])
def test_a_crop_is_a_window_of_the_whole_result(format, mono, segment, rate):
    item = {"path": encode(sound(32000, 2), format), **segment}
    whole = F.read_audio_transform(mono=mono, sample_rate=rate)(item)["wave"]
    assert torch.equal(whole, audio.resample(F.read_audio_transform(mono=mono)(item)["wave"], 16000, rate or 16000))
    for size in (1, 500, len(whole) - 1):
        for crop in draws(item, F.read_audio_transform(mono=mono, sample_rate=rate, crop=size), 6):
            assert len(crop["wave"]) == size and crop["sr"] == (rate or 16000)
            assert_allclose(crop["wave"], whole[crop["wave_start"] :][:size], rtol=0, atol=2e-6 if rate else 0)


@pytest.mark.parametrize(("frames", "starts"), [(8191, {0}), (8192, {0}), (8193, {0, 1}), (8195, {0, 1, 2, 3})])
def test_a_crop_reaches_every_start_and_never_pads(frames, starts):
    crops = draws({"path": encode(sound(frames))}, F.read_audio_transform(crop=8192), 60)
    assert {crop["wave_start"] for crop in crops} == starts
    assert {len(crop["wave"]) for crop in crops} == {min(frames, 8192)}


def test_only_a_crop_is_random():
    with pytest.raises(ValueError, match="random"):
        tdx.immediate_dataset({"a": {"path": STEREO}}).map(F.read_audio_transform(crop=10))


@pytest.mark.parametrize(
    "options", [{"crop": 0}, {"sample_rate": 0}, {"sample_rate": float("inf")}, {"sr_key": "wave"}]
)
def test_bad_arguments_raise_at_once(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        F.read_audio_transform(**options)


def test_pickle_keeps_the_options():
    transform = F.read_audio_transform(wave_key="x", mono=True, sample_rate=8000)
    assert pickle.loads(pickle.dumps(transform))({"path": STEREO})["x"].shape == (16000,)
