"""How many samples a link has, and where to start decoding for a given one.

Headers and timestamps can't say: Matroska rounds them to milliseconds, and a bare AAC file has none. But in most
codecs every packet holds the same number of samples, apart from the first and the last few, which lose the encoder's
delay and padding. So those few are decoded, and the rest are only counted.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, dropwhile, islice

import av
import numpy as np
from numpy.typing import NDArray

from ._link import Link, Packet, Reader

# Codecs whose packets are always of one length, and those whose packets are if the container says so.
_FIXED_LENGTH = {"aac", "ac3", "amrnb", "amrwb", "mp2", "mp2float", "mp3", "mp3float"}
_STATED_LENGTH = {"alac", "flac", "opus"}

# All in packets.
_EDGE = 8
_LANDMARK_SPACING = 32
_WARM_UP = 32  # a decoder needs earlier sound to settle

_NO_LANDMARKS = np.empty((0, 3), np.int64)


@dataclass(frozen=True)
class Index:
    link: Link
    frames: int
    # The first sample, the timestamp and the place in the file of packets that decoding can start from.
    landmarks: NDArray[np.int64]
    warm_up: int = 0  # in samples

    def decode_near(self, sample: int) -> Iterator[tuple[int, av.AudioFrame]]:
        """Frames from `sample` or earlier to the end, each with the number of its first sample."""
        passed = int(np.searchsorted(self.landmarks[:, 0], sample - self.warm_up, side="right"))
        if passed > 0:
            first, timestamp, place = self.landmarks[passed - 1].tolist()
            with self.link.open() as reader:
                # Only the start of the stream has a delay to drop, and the decoder's settings may be there too.
                reader.count(_head(reader.packets()))
                if packets := _packets_from(reader, timestamp, place):
                    yield from _numbered(reader.decode(packets), first)
                    return
        with self.link.open() as reader:
            yield from _numbered(reader.decode(reader.packets()), 0)


def index_of(link: Link, reader: Reader) -> Index:
    """`reader` is at the start of `link`."""
    if reader.decoder.name not in _FIXED_LENGTH | _STATED_LENGTH:
        return Index(link, reader.count(reader.packets()), _NO_LANDMARKS)
    if index := _index_by_counting(link, reader):
        return index
    with link.open() as again:
        return Index(link, again.count(again.packets()), _NO_LANDMARKS)


def _index_by_counting(link: Link, reader: Reader) -> Index | None:
    """None if the packets turn out to differ in length."""
    packets = reader.packets()
    in_head = reader.count(_head(packets))
    tail = deque(islice(packets, _EDGE))
    if len(tail) < _EDGE:
        return Index(link, in_head + reader.count(tail), _NO_LANDMARKS)

    typical = tail[0]
    is_fixed = reader.decoder.name in _FIXED_LENGTH
    length = reader.count([typical])
    landmarks = []
    n_middle = 0
    has_ended = False
    for packet in packets:
        # An MP4 file's edit list can leave out its end, or a stretch in the middle.
        if packet.is_discard:
            has_ended = True
            continue
        tail.append(packet)
        middle = tail.popleft()
        if has_ended or middle.is_discard or middle.has_sidedata("skip_samples"):
            return None
        if not is_fixed and (not middle.duration or middle.duration != typical.duration):
            return None
        if n_middle % _LANDMARK_SPACING == 0 and middle.pts is not None and middle.pos is not None:
            landmarks.append((in_head + n_middle * length, middle.pts, middle.pos))
        n_middle += 1
    frames = in_head + n_middle * length + reader.count(tail)
    return Index(link, frames, np.array(landmarks, np.int64).reshape(-1, 3), _WARM_UP * length)


def _head(packets: Iterator[Packet]) -> Iterator[Packet]:
    """Takes the packets that an edit list leaves out at the start, and the first few after them."""
    n_kept = 0
    for packet in packets:
        yield packet
        if not packet.is_discard:
            n_kept += 1
        if n_kept == _EDGE:
            return


def _packets_from(reader: Reader, timestamp: int, place: int) -> Iterator[Packet] | None:
    """None if seeking doesn't lead to that packet, as when a file's timestamps or its own index are wrong."""
    try:
        reader.seek(timestamp)
    except av.FFmpegError:
        return None
    packets = dropwhile(lambda packet: packet.pts is not None and packet.pts < timestamp, reader.packets())
    first = next(packets, None)
    if first is None or (first.pts, first.pos) != (timestamp, place):
        return None
    return chain([first], packets)


def _numbered(frames: Iterator[av.AudioFrame], first: int) -> Iterator[tuple[int, av.AudioFrame]]:
    for frame in frames:
        yield first, frame
        first += frame.samples
