"""FFmpeg at work on one stretch of a file, and on nothing else."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, TypeAlias

import av
import numpy as np
from av.container import InputContainer
from av.stream import Discard
from numpy.typing import NDArray

Samples = NDArray[Any]
Packet: TypeAlias = "av.Packet[av.AudioStream]"

# Older releases of PyAV refuse a file whose tags aren't UTF-8, unless they are told otherwise.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if hasattr(InputContainer, "metadata_errors") else {}


@dataclass(frozen=True)
class Link:
    """A whole recording, from byte `start` to `stop` of a file. Only a chained Ogg file has more than one."""

    file: str | bytes
    start: int
    stop: int
    format: str

    @contextmanager
    def open(self) -> Iterator["Reader"]:
        # FFmpeg gets neither the file's name nor a protocol, so it can't follow a reference to anything else.
        options = {"protocol_whitelist": "none"}
        with io.BytesIO(self.file) if isinstance(self.file, bytes) else open(self.file, "rb") as file:  # noqa: PTH123
            try:
                window = _Window(file, self.start, self.stop)
                with av.open(window, "r", format=self.format, container_options=options, **_ANY_TAGS) as container:
                    yield Reader(container)
            except av.FFmpegError as error:
                raise ValueError(f"the file is damaged or cut short; FFmpeg says: {error.strerror}") from error


class Reader:
    """The packets and the decoder of a container's main audio stream."""

    def __init__(self, container: InputContainer) -> None:
        stream = container.streams.best("audio")
        if not isinstance(stream, av.AudioStream):
            raise ValueError("the file has no audio, or is damaged")
        if stream.codec_context is None:
            raise ValueError("FFmpeg has no decoder for its audio")
        for other in container.streams:
            if other.index != stream.index:
                other.discard = Discard.all
        self._container = container
        self._stream = stream
        self.decoder = stream.codec_context
        self.decoder.thread_count = 1
        self.rate = self.decoder.sample_rate
        self.channels = self.decoder.channels

    def packets(self) -> Iterator[Packet]:
        return (packet for packet in self._container.demux(self._stream) if packet.size)

    def seek(self, timestamp: int) -> None:
        """Goes to the packet that has this timestamp, or to an earlier one."""
        self._container.seek(timestamp, stream=self._stream)

    def decode(self, packets: Iterable[Packet]) -> Iterator[av.AudioFrame]:
        """Gives all that these packets hold, and leaves the decoder ready for any others."""
        for packet in packets:
            yield from map(self._unchanged, self.decoder.decode(packet))
        yield from map(self._unchanged, self.decoder.decode(None))
        self.decoder.flush_buffers()

    def count(self, packets: Iterable[Packet]) -> int:
        return sum(frame.samples for frame in self.decode(packets))

    def _unchanged(self, frame: av.AudioFrame) -> av.AudioFrame:
        if frame.sample_rate != self.rate or frame.layout.nb_channels != self.channels:
            raise ValueError("the audio changes its sample rate or channels midway")
        return frame


def samples_of(frame: av.AudioFrame) -> Samples:
    """`[samples, channels]` as int16, int32 or float32."""
    stored: Samples = frame.to_ndarray()
    samples = stored.T if frame.format.is_planar else stored.reshape(frame.samples, -1)
    if samples.dtype == np.uint8:
        return (samples.astype(np.int16) - 128) * 256
    if samples.dtype == np.float64:
        return samples.astype(np.float32)
    return samples


class _Window(io.RawIOBase):
    """A part of a file, as a file of its own."""

    def __init__(self, file: BinaryIO, start: int, stop: int) -> None:
        self._file = file
        self._start = start
        self._size = stop - start
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        count = min(size, self._size - self._position)
        if count <= 0:
            return b""
        self._file.seek(self._start + self._position)
        data = self._file.read(count)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}
        if origins[whence] + offset < 0:
            return -1  # PyAV would print an exception, where FFmpeg can answer this
        self._position = origins[whence] + offset
        return self._position
