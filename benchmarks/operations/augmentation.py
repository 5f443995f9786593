"""Augmentation and levels, beside Lhotse, SciPy, librosa, pyloudnorm and torch. Each side has one thread."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import librosa
import numpy as np
import pyloudnorm
import scipy.signal
import soundfile
import torch
from lhotse.augmentation.utils import convolve1d
from lhotse.dataset import SpecAugment

import torchdataxx as tdx
from benchmarks.operations.audio import CROP, SECONDS, Case, agreeing, drawing, sound
from torchdataxx import features
from torchdataxx import functional as F

RATE = 16000


def cases(folder: Path) -> Iterator[Case]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # as in a DataLoader's worker
    for seconds in SECONDS:
        for group in (reverberation(seconds), levels(seconds), frames(seconds), reading(folder, seconds)):
            for name, ours, obvious in group:
                yield f"{name}, {seconds} s", ours, obvious
    torch.set_num_threads(threads)


def reverberation(seconds: float) -> Iterator[Case]:
    for room_seconds in (0.25, 1):
        yield from reverberation_in(sound(seconds, RATE), room_seconds)


def reverberation_in(wave: Any, room_seconds: float) -> Iterator[Case]:
    taps = int(room_seconds * RATE)
    response = np.random.default_rng(0).standard_normal(taps, np.float32) * np.geomspace(0.1, 1e-4, taps, dtype="f")
    response[100] = 1
    rooms = tdx.immediate_dataset({"room": {"wave": response, "sr": RATE}})
    ours = drawing({"wave": wave, "sr": RATE}, F.add_reverb(rooms))

    def aligned(wet: Any) -> Any:
        wet = wet[response.argmax() :][: len(wave)]
        return wet * np.sqrt(np.square(wave).sum() / np.square(wet).sum())

    name = f"add_reverb of {room_seconds} s"
    yield agreeing(f"{name} (SciPy)", ours, lambda: aligned(scipy.signal.oaconvolve(wave, response)))
    tensors = torch.from_numpy(wave), torch.from_numpy(response)
    yield agreeing(f"{name} (Lhotse)", ours, lambda: aligned(convolve1d(*tensors).numpy()))


def levels(seconds: float) -> Iterator[Case]:
    wave = sound(seconds, RATE)
    item, meter = {"wave": wave, "sr": RATE}, pyloudnorm.Meter(RATE, filter_class="DeMan")
    padded, tensor = np.pad(wave, 4000), torch.from_numpy(wave)
    yield agreeing("trim_silence", drawing({"wave": padded}, F.trim_silence()), lambda: librosa.effects.trim(padded)[0])
    yield agreeing(
        "normalize_loudness",
        drawing(item, F.normalize_loudness(-23)),
        lambda: pyloudnorm.normalize.loudness(wave, meter.integrated_loudness(wave), -23),
        2e-3,
    )
    yield agreeing(
        "standardize_wave",
        drawing(item, F.standardize_wave()),
        lambda: torch.nn.functional.layer_norm(tensor, tensor.shape, eps=1e-7),
    )


def frames(seconds: float) -> Iterator[Case]:
    mel = torch.randn(int(seconds * 100), 80, generator=torch.Generator().manual_seed(0))
    array, lhotse = mel.numpy(), SpecAugment(p=1)
    augment = features.spec_augment(time_warp=80, time_masks=10, total_time_fraction=0.15)
    yield agreeing("spec_augment with a warp", drawing({"mel": mel}, augment, "mel"), lambda: lhotse(mel[None]), 20)
    yield agreeing(
        "standardize_features",
        drawing({"mel": mel}, F.standardize_features(), "mel"),
        lambda: (array - array.mean(0)) / array.std(0),
    )


def reading(folder: Path, seconds: float) -> Iterator[Case]:
    noisy, clean, stereo = (str(folder / f"{name}.wav") for name in ("noisy", "clean", "stereo"))
    for path, channels in ((noisy, 1), (clean, 1), (stereo, 2)):
        soundfile.write(path, sound(seconds, RATE, channels), RATE)

    def crop_both() -> Any:
        start = np.random.randint(int(seconds * RATE) - CROP)
        return [soundfile.read(path, CROP, start, dtype="float32")[0] for path in (noisy, clean)]

    read_pair = F.read_audio_transform(crop=CROP, paired={"wave_clean": "path_clean"})
    pairs = tdx.immediate_dataset({"a": {"path": noisy, "path_clean": clean}}).sample(seed=0).map(read_pair)
    yield "paired crops", pairs.sample, crop_both
    yield agreeing(
        "one channel of two",
        drawing({"path": stereo}, F.read_audio_transform(channel=1)),
        lambda: soundfile.read(stereo, dtype="float32")[0][:, 1].copy(),
    )
