"""TorchScript from C++. The first import compiles an extension against the installed torch."""

from . import _build

_build.import_extension(f"{__name__}._native")

from ._native import Method, Module, compile, load  # noqa: E402

__all__ = ["Method", "Module", "compile", "load"]
