"""What a project can add to the generator."""

from __future__ import annotations

import runpy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module

from cwrapxx.faults import Faults, UsageError
from cwrapxx.model import Extension, Record

Pass = Callable[[Extension, Faults], Extension]
Backend = Callable[[Extension], Mapping[str, str]]
"""Gives the text of each file, by its path inside the back end's folder."""


@dataclass(frozen=True, kw_only=True)
class Plugin:
    types: Sequence[Record] = ()
    passes: Sequence[Pass] = ()
    backends: Mapping[str, Backend] = field(default_factory=dict)
    """By the name of the output folder."""


def load_plugin(reference: str) -> Plugin:
    """Finds `file.py:name` or `package.module:name`."""
    place, _, name = reference.rpartition(":")
    if not place:
        raise UsageError(f"a plugin is named as FILE.py:OBJECT or MODULE:OBJECT, not {reference!r}")
    try:
        members = runpy.run_path(place) if place.endswith(".py") else vars(import_module(place))
    except (ImportError, OSError) as error:
        raise UsageError(f"can't load the plugin {reference!r}: {error}") from None
    if not isinstance(plugin := members.get(name), Plugin):
        raise UsageError(f"{place} has no cwrapxx.Plugin named {name!r}")
    return plugin
