"""Text to phonemes, and phonemes or characters to ids. None of it takes the GIL."""

from ._C.text import *  # noqa: F403
from ._C.text import __all__ as __all__
