"""The audio that FFmpeg reads, through PyAV. csrc/python/containers.cpp makes a decoder of a `Track`."""

from ._link import Samples
from ._track import Track, open_track

__all__ = ["Samples", "Track", "open_track"]
