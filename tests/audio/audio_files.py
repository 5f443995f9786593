"""Builds sounds and files for the tests."""

import hashlib
import io
import struct

import numpy as np
import soundfile
import torch

import torchdataxx as tdx
from torchdataxx import audio


def sound(frames, channels=1, seed=0):
    """Gliding tones and noise as float32 `[frames, channels]`. No two stretches or channels are alike."""
    time = np.arange(frames)[:, None]
    tone = np.sin((0.05 + 0.02 * np.arange(channels)) * time + 3 * np.sin(time / 900))
    return (0.5 * tone + 0.05 * np.random.default_rng(seed).standard_normal((frames, channels))).astype(np.float32)


def encode(wave, format="WAV", subtype=None, rate=16000, **options):
    file = io.BytesIO()
    soundfile.write(file, wave, rate, subtype, format=format, **options)
    return file.getvalue()


def decode(data, dtype="float32"):
    return soundfile.read(io.BytesIO(data), dtype=dtype, always_2d=True)[0]


def read(source, dtype=torch.float32, **options):
    return audio.read_audio(source, dtype=dtype, **options)[0].numpy()


def chunk(name, body, size=None):
    return name + struct.pack("<I", len(body) if size is None else size) + body + b"\0" * (len(body) % 2)


def wav(samples, *, size=None, before=b"", after=b"", rate=16000):
    """A WAV file of int16 `[frames, channels]`, with other chunks around the data and any claim of its size."""
    channels = samples.shape[1]
    header = chunk(b"fmt ", struct.pack("<HHIIHH", 1, channels, rate, 2 * channels * rate, 2 * channels, 16))
    return chunk(b"RIFF", b"WAVE" + header + before + chunk(b"data", samples.tobytes(), size) + after, size)


def verbatim_flac(samples, bits):
    """One mono block at 16 kHz, stored as it is. No encoder at hand writes 12 or 20 bits."""

    def packed(*fields):
        text = "".join(f"{value % 2**width:0{width}b}" for value, width in fields)
        return int(text.ljust(-(-len(text) // 8) * 8, "0"), 2).to_bytes(-(-len(text) // 8), "big")

    def with_crc(data, polynomial, width):
        crc = 0
        for bit in np.unpackbits(np.frombuffer(data, np.uint8)).tolist():
            crc = (crc << 1) % 2**width ^ (polynomial if bit ^ crc >> width - 1 else 0)
        return data + packed((crc, width))

    count = len(samples)
    md5 = hashlib.md5(b"".join(sample.to_bytes(-(-bits // 8), "little", signed=True) for sample in samples)).digest()
    info = packed(
        (0x80, 8), (34, 24), (count, 16), (count, 16), (0, 48), (16000, 20), (0, 3), (bits - 1, 5), (count, 36)
    )
    header = with_crc(packed((0xFFF8, 16), (7, 4), (0, 4), (0, 8), (0, 8), (count - 1, 16)), 0x07, 8)
    return b"fLaC" + info + md5 + with_crc(header + packed((2, 8), *((sample, bits) for sample in samples)), 0x8005, 16)


def with_flac_length(data, frames):
    fields = int.from_bytes(data[18:26], "big") >> 36 << 36 | frames
    return data[:18] + fields.to_bytes(8, "big") + data[26:]


def draws(item, transform, count, seed=0):
    stream = tdx.immediate_dataset({"clip": item}).sample(seed=seed).map(transform)
    return [stream.sample() for _ in range(count)]
