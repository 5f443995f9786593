"""Samplers under training frameworks. Importing this imports none of them."""

from ._all_ranks import AllRanks

__all__ = ["AllRanks"]
