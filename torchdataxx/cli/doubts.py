"""Clips that can be read, and that a model should probably not learn from."""

import unicodedata
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Each kind of doubt, with what was found.
Doubts = dict[str, str]

_HIGHEST_PEAK = 2.0  # lossy codecs overshoot, but by less
_MOST_CLIPPED = 0.01
_LOWEST_CLIPPING_LEVEL = 0.1  # the few values of a very quiet clip repeat by chance
_MOST_LETTERS_A_SECOND = 40  # fast speech has about 20
_LETTERS_IN_A_WIDE_CHARACTER = 2.5  # as of Chinese, Japanese and Korean, where one is a syllable


def about_sound(wave: NDArray[np.float32]) -> Doubts:
    if wave.size == 0:
        return {"digital silence": "it has no samples"}
    low, high = float(wave.min()), float(wave.max())
    peak = max(-low, high)
    if low == high:
        return {"digital silence": f"every sample is {high:g}"}
    if peak > _HIGHEST_PEAK:
        return {"samples far beyond 1": f"the peak is {peak:g}"}
    share = _clipped_share(wave, low, high)
    if share > _MOST_CLIPPED:
        return {"heavy clipping": f"{share:.1%} of the samples"}
    return {}


def _clipped_share(wave: NDArray[np.float32], low: float, high: float) -> float:
    """A clipped wave stays at its extreme, at any volume. After a lossy codec, it stays at full scale or beyond."""
    at_limit = np.zeros(wave.shape, bool)
    if high >= _LOWEST_CLIPPING_LEVEL:
        at_limit |= wave >= min(high, 1)
    if low <= -_LOWEST_CLIPPING_LEVEL:
        at_limit |= wave <= max(low, -1)
    return int(np.count_nonzero(at_limit[1:] & at_limit[:-1])) / wave.size


def about_text(item: dict[str, Any], seconds: float) -> Doubts:
    text = item.get("text")
    if not isinstance(text, str):
        return {}
    if not text.strip():
        return {"an empty transcript": f"{seconds:.2f} s of audio"}
    most = _MOST_LETTERS_A_SECOND * seconds
    # Weighing each character is slow, and most texts are too short to need it.
    if len(text) * _LETTERS_IN_A_WIDE_CHARACTER > most and _letters_in(text) > most:
        return {"too much text": f"{len(text):,} characters in {seconds:.2f} s"}
    return {}


def _letters_in(text: str) -> float:
    widths = map(unicodedata.east_asian_width, filter(str.isalnum, text))
    return sum(_LETTERS_IN_A_WIDE_CHARACTER if width == "W" else 1 for width in widths)
