import resource
import signal

import numpy as np
import pytest
import soundfile
import torch
from numpy.testing import assert_allclose, assert_array_equal

from torchdataxx import audio

from .audio_files import decode, encode, sound


@pytest.mark.parametrize("channels", [1, 2, 5])
@pytest.mark.parametrize(("bits", "subtype"), [(8, "PCM_U8"), (16, "PCM_16"), (24, "PCM_24"), (32, "PCM_32")])
def test_every_type_and_width(tmp_path, bits, subtype, channels):
    path, floats = tmp_path / "out.wav", sound(9001, channels)
    for dtype in ("int16", "int32"):
        wave = (floats * np.iinfo(dtype).max).astype(dtype)
        audio.wav_save_pcm(wave, path, 16000, bits)
        assert path.read_bytes() == encode(wave, "WAV", subtype) == audio._encode_wav(wave, 16000, bits)
    audio.wavSavePCM(np.asfortranarray(floats), str(path), 16000.0, bits)
    assert_allclose(decode(path.read_bytes(), "float64"), floats, rtol=0, atol=2.0**-bits * 1.01)


@pytest.mark.parametrize("bits", [8, 16, 24, 32])
def test_a_resampled_square_wave_saturates(tmp_path, bits):
    wave = audio.resample(torch.where(torch.arange(4000) // 40 % 2 == 0, 1.0, -1.0), 22050, 16000)
    audio.wav_save_pcm(wave, tmp_path / "out.wav", 16000, bits)
    assert wave.max() > 1.1
    assert_allclose(soundfile.read(tmp_path / "out.wav")[0], wave.clamp(-1, 1), atol=2.0 ** (1 - bits))


def test_float_samples_and_no_samples():
    assert_array_equal(decode(audio._encode_wav(3 * sound(99, 2), 8000, 32, as_float=True)), 3 * sound(99, 2))
    assert decode(audio._encode_wav(torch.zeros(0), 8000, 16)).shape == (0, 1)


@pytest.mark.parametrize(
    ("wave", "rate", "bits", "cause"),
    [
        (torch.zeros(5), 8000, 12, "bits"),
        (torch.zeros(5), 0, 16, "sr"),
        (torch.zeros(5), 8000.5, 16, "sr"),
        (torch.zeros(1, 8000), 8000, 16, "channels"),
        (torch.tensor([0, float("nan")]), 8000, 16, "NaN"),
        (torch.zeros(1).expand(2**31), 8000, 16, "4 GiB"),
    ],
)
def test_bad_arguments_write_nothing(tmp_path, wave, rate, bits, cause):
    with pytest.raises(ValueError, match=cause):
        audio.wav_save_pcm(wave, tmp_path / "out.wav", rate, bits)
    assert not list(tmp_path.iterdir())


def test_a_failed_write_keeps_the_old_file(tmp_path):
    path = tmp_path / "out.wav"
    path.write_bytes(b"old")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"out\.wav"):
            audio.wav_save_pcm(torch.zeros(8000), path, 8000, 16)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


def test_replacing_follows_a_link_and_keeps_a_file_private(tmp_path):
    real, link = tmp_path / "real.wav", tmp_path / "link.wav"
    real.touch(0o600)
    link.symlink_to(real)
    audio.wav_save_pcm(torch.zeros(10), link, 8000, 16)
    assert link.is_symlink() and audio.info(real).frames == 10 and real.stat().st_mode & 0o777 == 0o600


def test_a_missing_folder(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"missing/out\.wav"):
        audio.wav_save_pcm(torch.zeros(10), tmp_path / "missing" / "out.wav", 8000, 16)
