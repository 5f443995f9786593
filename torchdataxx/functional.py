"""Native transforms and predicates. None of them takes the GIL."""

from ._C.functional import *  # noqa: F403
from ._C.functional import __all__ as __all__
