"""Five seconds from an hour's recording, beside the same from a minute's. A ratio of 1 means that length is free."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import numpy as np
import torch

from benchmarks.operations.audio import Case, agreeing, sound
from torchdataxx import audio

RATE = 48000
LOOP_SECONDS = 24  # a whole number of packets in each codec
OFFSETS = range(3, 50, 6)  # several, since the cost depends on how far one is from an entry of the index
FILES = [
    ("MP3", "mp3", "libmp3lame"),
    ("M4A", "ipod", "aac"),
    ("WebM", "webm", "libopus"),
    ("Opus", "ogg", "libopus"),
]


def cases(folder: Path) -> Iterator[Case]:
    for name, container, codec in FILES:
        hour, minute = folder / f"hour.{container}", folder / f"minute.{container}"
        write_loop(hour, container, codec, 3600)
        write_loop(minute, container, codec, 60)
        from_hour, from_minute = partial(segments, hour, 126 * LOOP_SECONDS), partial(segments, minute, 0)
        yield agreeing(f"{len(OFFSETS)} times 5 s from an hour of {name}", from_hour, from_minute, 0.1)


def segments(path: Path, start: float) -> torch.Tensor:
    return torch.cat([audio.read_audio(path, dtype=torch.float32, offset=start + x, duration=5)[0] for x in OFFSETS])


def write_loop(path: Path, container: str, codec: str, seconds: int) -> None:
    """Repeats the packets of a short sound, since encoding an hour would take minutes."""
    frame = av.AudioFrame.from_ndarray(sound(LOOP_SECONDS + 1, RATE)[np.newaxis], format="fltp", layout="mono")
    frame.sample_rate, frame.pts = RATE, 0
    with av.open(str(path), "w", format=container) as file:
        stream = file.add_stream(codec, rate=RATE, layout="mono")
        assert isinstance(stream, av.AudioStream)
        packets = [*stream.encode(frame), *stream.encode(None)]
        length = stream.codec_context.frame_size
        for number in range(seconds * RATE // length):
            packet = av.Packet(bytes(packets[number % (LOOP_SECONDS * RATE // length)]))
            packet.stream, packet.time_base = stream, Fraction(1, RATE)
            packet.pts = packet.dts = number * length
            packet.duration, packet.is_keyframe = length, True
            file.mux(packet)
