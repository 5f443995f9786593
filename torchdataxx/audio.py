"""Reading, resampling and writing audio. Time is dimension 0."""

from ._C.audio import *  # noqa: F403
from ._C.audio import __all__ as __all__
from ._C.audio import _durations as _durations
from ._C.audio import _encode_wav as _encode_wav
