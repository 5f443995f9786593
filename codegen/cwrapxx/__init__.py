"""Generates Python bindings, type stubs and reference docs for C and C++ from YAML declarations."""

from cwrapxx.building import BuildOptions, build
from cwrapxx.comparing import compare
from cwrapxx.faults import DeclarationError, Faults, UsageError
from cwrapxx.generator import generate, load, render
from cwrapxx.output import BANNER
from cwrapxx.plugins import Plugin

__version__ = "0.1.0"

__all__ = [
    "BANNER",
    "BuildOptions",
    "DeclarationError",
    "Faults",
    "Plugin",
    "UsageError",
    "build",
    "compare",
    "generate",
    "load",
    "render",
]
