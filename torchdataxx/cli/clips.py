"""What `pack` does to one clip."""

from dataclasses import dataclass
from typing import Any

from torchdataxx import audio, text
from torchdataxx import functional as F

Item = dict[str, Any]

# What one bad clip can raise.
CLIP_ERRORS = (OSError, ValueError, OverflowError)

_APPLIED_BY_READING = ("offset", "read_speed", "read_gain", "read_channel", "read_rate")


@dataclass(frozen=True)
class Settings:
    sample_rate: int | None
    mono: bool
    pcm16: bool
    language: str | None

    def require_usable(self) -> None:
        """Raises for an unknown voice or an impossible rate."""
        ClipPacker(self)


class ClipPacker:
    """Puts a WAV file's bytes in `path`, so that `read_audio_transform` reads the item as it did before."""

    def __init__(self, settings: Settings) -> None:
        self._pcm16 = settings.pcm16
        self._read_floats, self._read_integers = (
            F.read_audio_transform(as_float32=as_float32, mono=settings.mono, sample_rate=settings.sample_rate)
            for as_float32 in (True, False)
        )
        self._phonemize = text.phonemize_transform(language=settings.language) if settings.language else None

    def __call__(self, item: Item) -> tuple[Item, str]:
        """The packed item, and the name of its encoding."""
        info = audio.info(item["path"])
        bits = 16 if self._pcm16 or info.bits <= 16 else 24 if info.bits <= 24 else 32
        is_float = bits == 32 and info.encoding == "float"
        # A gain can lift samples past full scale.
        if item.get("read_gain", 1) > 1 and not self._pcm16:
            bits, is_float = 32, True
        # float32 holds 24 bits exactly.
        clip = (self._read_integers if bits == 32 and not is_float else self._read_floats)(item)
        wave, rate = clip["wave"], clip["sr"]
        wav = audio._encode_wav(wave, rate, bits, is_float)

        packed = {name: value for name, value in item.items() if name not in _APPLIED_BY_READING}
        packed |= {"path": wav, "duration": len(wave) / rate}
        if self._phonemize:
            if "text" not in item:
                raise ValueError("it has no text to phonemize")
            packed["ipa"] = self._phonemize({"text": item["text"]})["ipa"]
        return packed, "float WAV" if is_float else f"{bits}-bit WAV"
