"""Audio and features, beside soundfile, soxr, NumPy and torch."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import librosa
import numpy as np
import soundfile
import soxr
import torch

import torchdataxx as tdx
from torchdataxx import audio, features
from torchdataxx import functional as F

Case = tuple[str, Callable[[], Any], Callable[[], Any]]

SECONDS = (0.5, 10, 600)
FILES = [
    ("WAV", "PCM_16", 16000, 1),
    ("WAV", "PCM_24", 48000, 2),
    ("WAV", "FLOAT", 44100, 1),
    ("NIST", "ULAW", 8000, 2),
    ("FLAC", "PCM_16", 16000, 1),
    ("FLAC", "PCM_24", 44100, 2),
    ("MP3", "MPEG_LAYER_III", 32000, 1),
    ("OGG", "VORBIS", 16000, 1),
    ("OGG", "OPUS", 16000, 1),
]
RATE_PAIRS = [(22050, 16000), (44100, 16000), (48000, 16000), (48000, 44100), (8000, 16000), (16000, 15999)]
CROP = 2000


def cases(folder: Path) -> Iterator[Case]:
    for seconds in SECONDS:
        for group in (
            reading(folder, seconds),
            resampling(seconds),
            writing(folder, seconds),
            transforms(folder, seconds),
        ):
            for name, ours, obvious in group:
                yield f"{name}, {seconds} s", ours, obvious


def sound(seconds: float, rate: int, channels: int = 1) -> Any:
    time = np.arange(int(seconds * rate))[:, None]
    tone = np.sin((0.05 + 0.02 * np.arange(channels)) * time + 3 * np.sin(time / 900))
    return (0.3 * tone + 0.01 * np.random.default_rng(0).standard_normal(tone.shape)).astype(np.float32).squeeze()


def agreeing(name: str, ours: Callable[[], Any], obvious: Callable[[], Any], tolerance: float = 1e-3) -> Case:
    found, expected = (np.asarray(run()).squeeze() for run in (ours, obvious))
    if found.shape != expected.shape or np.abs(found - expected).max() > tolerance:
        raise AssertionError(f"the two sides of '{name}' disagree")
    return name, ours, obvious


def drawing(item: dict[str, Any], transform: Any, field: str = "wave") -> Callable[[], Any]:
    # Dropping the other fields keeps their copies out of the measurement.
    stream = tdx.immediate_dataset({"clip": item}).sample(seed=0).map(transform).map(F.select([field]))
    return lambda: stream.sample()[field]


def reading(folder: Path, seconds: float) -> Iterator[Case]:
    for container, subtype, rate, channels in FILES:
        path = folder / f"{container}-{subtype}-{seconds}"
        with soundfile.SoundFile(path, "w", rate, channels, subtype, format=container) as file:
            for block in np.array_split(sound(seconds, rate, channels), int(seconds) + 1):
                file.write(block)  # libsndfile's Vorbis encoder overflows the stack on one long block
        yield from reading_one(f"{container} {subtype} {rate} Hz x{channels}", str(path), int(seconds * rate))


def reading_one(name: str, path: str, frames: int) -> Iterator[Case]:
    def crop_with_soundfile() -> Any:
        with soundfile.SoundFile(path) as file:
            file.seek(np.random.randint(frames - CROP))
            return file.read(CROP, "float32", always_2d=True)

    yield agreeing(
        f"read {name}",
        lambda: audio.read_audio(path, dtype=torch.float32)[0],
        lambda: soundfile.read(path, dtype="float32")[0],
    )
    yield agreeing(f"info {name}", lambda: audio.info(path).frames, lambda: soundfile.info(path).frames)
    yield agreeing(f"crop {name}", drawing({"path": path}, F.read_audio_transform(crop=CROP)), crop_with_soundfile, 1)


def resampling(seconds: float) -> Iterator[Case]:
    for rates in RATE_PAIRS:
        wave = sound(seconds, rates[0])
        yield agreeing(f"resample {rates}", partial(audio.resample, wave, *rates), partial(soxr.resample, wave, *rates))
    pcm = (sound(seconds, 44100, 2) * 32767).astype(np.int16)
    yield agreeing(
        "resample int16 stereo", lambda: audio.resample(pcm, 44100, 24000), lambda: soxr.resample(pcm, 44100, 24000), 8
    )


def writing(folder: Path, seconds: float) -> Iterator[Case]:
    wave, ours, theirs = sound(seconds, 24000), folder / "ours.wav", folder / "theirs.wav"
    for bits in (16, 24):
        save = partial(audio.wav_save_pcm, wave, ours, 24000, bits)
        write = partial(soundfile.write, theirs, wave, 24000, f"PCM_{bits}")
        save()
        write()
        agreeing("save", lambda: soundfile.read(ours)[0], lambda: soundfile.read(theirs)[0])
        yield f"save {bits} bits", save, write


def transforms(folder: Path, seconds: float) -> Iterator[Case]:
    wave = torch.from_numpy(sound(seconds, 22050))
    item = {"wave": wave, "sr": 22050}
    window, filters = (
        torch.hann_window(1024),
        torch.from_numpy(librosa.filters.mel(sr=22050, n_fft=1024, n_mels=80, fmax=8000)),
    )

    def spectrogram() -> Any:
        return np.abs(torch.stft(wave, 1024, 256, window=window, return_complex=True).numpy()).T

    def log_mel() -> Any:
        return (torch.from_numpy(spectrogram()) @ filters.T).clamp_(min=1e-5).log_()

    def add_noise() -> Any:
        noise = torch.randn_like(wave)
        return wave + noise * (wave.norm() / noise.norm() / 10)

    def spec_augment() -> Any:
        masked, mean = mel.clone(), mel.mean()
        for dim, widest in ((1, 27), (1, 27), (0, min(100, len(mel) // 5)), (0, min(100, len(mel) // 5))):
            width = np.random.randint(widest + 1)
            masked.narrow(dim, np.random.randint(mel.shape[dim] - width + 1), width).fill_(mean)
        return masked

    mel, stereo = log_mel(), io.BytesIO()
    np.save(folder / "mel.npy", mel)
    soundfile.write(stereo, sound(seconds, 48000, 2), 48000, format="WAV")
    data = stereo.getvalue()

    yield agreeing("spectrogram", drawing(item, features.spectrogram("tacotron2"), "spectrogram"), spectrogram)
    yield agreeing("log_mel", drawing(item, features.log_mel("tacotron2"), "mel"), log_mel)
    yield agreeing("spec_augment", drawing({"mel": mel}, features.spec_augment(), "mel"), spec_augment, 20)
    yield agreeing("normalize_peak", drawing(item, F.normalize_peak()), lambda: wave * (0.95 / wave.abs().max()))
    yield agreeing("add_noise", drawing(item, F.add_noise(20)), add_noise, 0.5)
    yield agreeing("change_speed", drawing(item, F.change_speed([1.1])), lambda: soxr.resample(wave.numpy(), 11, 10))
    yield agreeing(
        "read_npy",
        drawing({"path": folder / "mel.npy"}, F.read_npy("path", "mel"), "mel"),
        lambda: np.load(folder / "mel.npy"),
    )
    yield agreeing(
        "bytes at 48 kHz x2 to 16 kHz mono",
        drawing({"path": data}, F.read_audio_transform(mono=True, sample_rate=16000)),
        lambda: soxr.resample(
            soundfile.read(io.BytesIO(data), dtype="float32")[0] @ np.full(2, 0.5, "float32"), 48000, 16000
        ),
    )
