"""A damaged file gives a result or an error that names it, never a crash."""

import io
import random

import numpy as np
import pytest

from torchdataxx import audio
from torchdataxx import functional as F

from .audio_files import encode, read, sound

KINDS = [
    ("WAV", "PCM_16"),
    ("WAVEX", "PCM_24"),
    ("RF64", "FLOAT"),
    ("NIST", "ULAW"),
    ("FLAC", None),
    ("MP3", None),
    ("OGG", "OPUS"),
]


def mutations(data, count=400):
    choose = random.Random(0)
    for _ in range(count):
        mutant = bytearray(data)
        for _ in range(choose.randint(1, 3)):
            at = choose.randrange(min(len(data), choose.choice([64, 200, len(data)])))
            patch = choose.choice([choose.randbytes(1), b"\xff" * 4, bytes(4), b"9", b""])
            mutant[at : at + max(len(patch), 1)] = patch
        yield bytes(mutant[: choose.choice([None, None, choose.randrange(len(data))])])


@pytest.mark.parametrize(("format", "subtype"), KINDS)
def test_audio(format, subtype):
    for mutant in mutations(encode(sound(5000, 2), format, subtype)):
        try:
            wave = read(mutant)
        except ValueError as error:
            assert f"<{len(mutant)} bytes>" in str(error)
        else:
            info = audio.info(mutant)
            assert wave.shape == (info.frames, info.channels)


def test_npy():
    file = io.BytesIO()
    np.save(file, sound(20, 3))
    for mutant in mutations(file.getvalue(), 2000):
        try:
            array = F.read_npy("file", "array")({"file": mutant})["array"]
        except Exception as error:
            assert f"<{len(mutant)} bytes>" in str(error)
        else:
            assert array.nbytes < len(mutant)
