"""From entries to the model: names are looked up, types and defaults parsed, and what was left out filled in."""

from cwrapxx.resolving.modules import resolve_extension

__all__ = ["resolve_extension"]
