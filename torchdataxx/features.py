"""Spectrograms and log-mels that match what well-known models were trained on. Each is `[frames, bins]` float32."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray

from ._C import ItemTransform
from ._C.features import _spectral_transform, _SpectralOptions, spec_augment

__all__ = ["log_mel", "spec_augment", "spectrogram"]

Preset = Literal["hifigan", "vits", "tacotron2", "whisper", "kaldi", "lhotse"]
_Floats = NDArray[np.floating[Any]]

_LARGEST_SIZES = {"sample_rate": 10**9, "n_fft": 2**16, "win_length": 2**16, "hop_length": 2**16, "n_mels": 1024}
_LARGEST_PADDING = 2**31


@dataclass(frozen=True)
class _Recipe:
    sample_rate: int
    n_fft: int
    hop_length: int
    win_length: int | None = None  # None: n_fft
    n_mels: int = 80
    f_min: float = 0.0
    f_max: float | None = None  # None: the Nyquist frequency, less the margin
    top_margin: float = 0.0
    is_power: bool = False
    epsilon: float = 0.0  # added to the power, before any root
    floor: float = 1e-5  # of a band, before the log
    pad_to: int | None = None


_RECIPES = {
    "hifigan": _Recipe(22050, 1024, 256, f_max=8000.0, epsilon=1e-9),
    "vits": _Recipe(22050, 1024, 256, epsilon=1e-6),
    "tacotron2": _Recipe(22050, 1024, 256, f_max=8000.0),
    "whisper": _Recipe(16000, 400, 160, is_power=True, floor=1e-10),
    "kaldi": _Recipe(16000, 512, 160, win_length=400, f_min=20.0, is_power=True, floor=2.0**-23),
    "lhotse": _Recipe(16000, 512, 160, win_length=400, f_min=20.0, top_margin=400.0, is_power=True, floor=2.0**-23),
}
_KALDI_FAMILY = ("kaldi", "lhotse")


def spectrogram(
    preset: Preset = "hifigan",
    *,
    wave_key: str = "wave",
    out_key: str = "spectrogram",
    sr_key: str = "sr",
    sample_rate: int | None = None,
    n_fft: int | None = None,
    hop_length: int | None = None,
    win_length: int | None = None,
    pad_to: int | None = None,
) -> ItemTransform:
    """A transform that adds the linear spectrogram from which `log_mel` starts, as `[frames, n_fft // 2 + 1]`.

    It holds powers for "whisper", "kaldi" and "lhotse", and magnitudes for the others. The arguments are those of
    `log_mel`.

    >>> item = F.read_audio_transform(mono=True, sample_rate=22050)({"path": "speech.wav"})
    >>> tdx.features.spectrogram("vits")(item)["spectrogram"].shape[1]
    513
    """
    keys = {"wave_key": wave_key, "out_key": out_key, "sr_key": sr_key}
    sizes = {"sample_rate": sample_rate, "n_fft": n_fft, "hop_length": hop_length, "win_length": win_length}
    return _build("spectrogram", preset, keys, {**sizes, "pad_to": pad_to})


def log_mel(
    preset: Preset = "hifigan",
    *,
    wave_key: str = "wave",
    out_key: str = "mel",
    sr_key: str = "sr",
    sample_rate: int | None = None,
    n_fft: int | None = None,
    hop_length: int | None = None,
    win_length: int | None = None,
    pad_to: int | None = None,
    n_mels: int | None = None,
    f_min: float | None = None,
    f_max: float | None = None,
) -> ItemTransform:
    """A transform that adds the log-mel spectrogram of a mono wave, as `[frames, n_mels]`.

    The preset fixes the method, and gives every number that is left as `None`. Sizes count samples. A wave at another
    rate than `sample_rate` is an error. `pad_to` first pads the wave with zeros to that length, and refuses a longer
    one. The lengths that `stack` adds still count only the clip's own frames.

    >>> item = F.read_audio_transform(mono=True, sample_rate=16000)({"path": "speech.wav"})
    >>> tdx.features.log_mel("whisper", n_mels=128, pad_to=480_000)(item)["mel"].shape
    torch.Size([3000, 128])
    """
    keys = {"wave_key": wave_key, "out_key": out_key, "sr_key": sr_key}
    sizes = {"sample_rate": sample_rate, "n_fft": n_fft, "hop_length": hop_length, "win_length": win_length}
    return _build(
        "log_mel", preset, keys, {**sizes, "pad_to": pad_to, "n_mels": n_mels, "f_min": f_min, "f_max": f_max}
    )


def _build(name: str, preset: str, keys: dict[str, str], options: dict[str, Any]) -> ItemTransform:
    if preset not in _RECIPES:
        raise ValueError(f"preset must be one of {', '.join(_RECIPES)}, not {preset!r}")
    changes = {option: value for option, value in options.items() if value is not None}
    _check_sizes(changes)
    recipe = replace(_RECIPES[preset], **changes)
    native = _SpectralOptions()
    native.wave_key, native.out_key, native.sr_key = keys["wave_key"], keys["out_key"], keys["sr_key"]
    # A second wave's features must not silently take the place of the first's.
    native.may_overwrite = native.wave_key == "wave" or native.out_key not in ("mel", "spectrogram")
    native.sample_rate = recipe.sample_rate
    native.pad_to = recipe.pad_to or 0
    _set_framing(native, preset, recipe)
    native.is_power = recipe.is_power
    native.epsilon = recipe.epsilon
    native.is_whisper = preset == "whisper"
    if name == "log_mel":
        native.bands = [_band_of(weights) for weights in _mel_filters(preset, recipe)]
        native.floor = recipe.floor
    return _spectral_transform(f"features.{name}", {"preset": preset, **keys, **changes}, native)


def _check_sizes(changes: dict[str, Any]) -> None:
    for name, largest in {**_LARGEST_SIZES, "pad_to": _LARGEST_PADDING}.items():
        size = changes.get(name, 1)
        if not isinstance(size, int | np.integer) or isinstance(size, bool):
            raise TypeError(f"{name} must be an int, not {size!r}")
        if not 1 <= size <= largest:
            raise ValueError(f"{name} must be from 1 to {largest}, not {size}")


def _set_framing(native: _SpectralOptions, preset: str, recipe: _Recipe) -> None:
    n_fft, hop, length = recipe.n_fft, recipe.hop_length, recipe.win_length or recipe.n_fft
    if not (2 <= length <= n_fft and hop <= n_fft):
        raise ValueError(
            f"win_length ({length}) must be at least 2, and it and hop_length ({hop}) at most n_fft ({n_fft})"
        )
    native.n_fft, native.hop_length = n_fft, hop
    native.window = _window(preset, length, n_fft).tolist()
    native.pad_before, native.pad_after = _mirrored_samples(preset, len(native.window), hop)
    if preset in _KALDI_FAMILY:
        native.mirror_repeats_edge = True
        native.remove_offset = True
        native.preemphasis = 0.97


def _window(preset: str, length: int, n_fft: int) -> _Floats:
    if preset in _KALDI_FAMILY:
        scale = 32768 if preset == "kaldi" else 1  # Kaldi keeps samples in the range of int16
        return scale * np.hanning(length) ** 0.85
    # torch's own window has the rounding errors that the models saw, which matter in weak bands.
    hann = torch.hann_window(length, dtype=torch.float32, device="cpu").numpy()
    margin = n_fft - length
    return np.pad(hann, (margin // 2, margin - margin // 2))


def _mirrored_samples(preset: str, frame: int, hop: int) -> tuple[int, int]:
    """How far frames reach before the wave's start, and how far they may reach past its end."""
    match preset:
        case "kaldi":
            return 0, 0
        case "lhotse":  # as many frames as hops, rounded
            before = (frame - hop) // 2
            return before, frame - hop + hop // 2 - before
        case "tacotron2":
            return frame // 2, frame // 2
        case "whisper":  # without the last frame
            return frame // 2, frame // 2 - hop
    return (frame - hop) // 2, (frame - hop) // 2


def _band_of(weights: _Floats) -> tuple[int, list[float]]:
    """The first bin that a filter covers, and its weights from there to the last."""
    return int(np.argmax(weights > 0)), np.trim_zeros(weights).tolist()


def _mel_filters(preset: str, recipe: _Recipe) -> _Floats:
    nyquist = recipe.sample_rate / 2
    low, high = recipe.f_min, nyquist - recipe.top_margin if recipe.f_max is None else recipe.f_max
    if not 0 <= low < high <= nyquist:
        raise ValueError(f"f_min ({low}) must be below f_max ({high}), and both from 0 to {nyquist} Hz")
    hertz = np.arange(recipe.n_fft // 2 + 1) * (recipe.sample_rate / recipe.n_fft)
    if preset in _KALDI_FAMILY:
        first, last = np.log1p(np.array([low, high]) / 700)
        return _triangles(np.log1p(hertz / 700), np.linspace(first, last, recipe.n_mels + 2))
    # Slaney's scale is linear up to 1 kHz, which is 15 mels, and logarithmic above. Each triangle has unit area.
    step = np.log(6.4) / 27
    first, last = (15 * edge / 1000 if edge < 1000 else 15 + np.log(edge / 1000) / step for edge in (low, high))
    mels = np.linspace(first, last, recipe.n_mels + 2)
    corners = np.where(mels < 15, 1000 * mels / 15, 1000 * np.exp(step * (mels - 15)))
    filters: _Floats = _triangles(hertz, corners) * (2 / (corners[2:] - corners[:-2]))[:, None]
    return filters


def _triangles(positions: _Floats, corners: _Floats) -> _Floats:
    return np.stack([np.interp(positions, corners[band : band + 3], [0, 1, 0]) for band in range(len(corners) - 2)])
