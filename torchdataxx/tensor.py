"""The core's own tensor, which enters and leaves torch and NumPy without a copy."""

from ._C.tensor import *  # noqa: F403
from ._C.tensor import __all__ as __all__
