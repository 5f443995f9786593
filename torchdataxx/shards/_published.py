"""The files of a corpus that was published in parts, which stream as shards do."""

import json
import re
from collections.abc import Mapping
from fnmatch import fnmatch
from typing import Any

NEMO_MANIFEST = "tarred_audio_manifest.json"
SHAR_CUTS = "cuts.*.jsonl*"
_TARS = ("*.tar", "*.tar.gz", "*.tgz", "*.tar.bz2", "*.tar.xz")
# A folder's parts are of the first kind that it has. Shar has tar files too.
_KINDS = (("*.parquet",), ("*.arrow", "*.feather"), (SHAR_CUTS,), _TARS)
_SPLIT = re.compile(r"(?<![a-z])(train|test|dev|valid|validation|eval)(?![a-z])")


def is_part(location: str) -> bool:
    return bool(parts_among([location.rpartition("/")[2]]))


def parts_among(names: list[str]) -> list[str]:
    for patterns in _KINDS:
        if parts := [name for name in names if any(fnmatch(name, pattern) for pattern in patterns)]:
            return parts
    return []


def is_leftover(name: str) -> bool:
    """`datasets` keeps the results of its `map` beside a saved data set."""
    return fnmatch(name.rpartition("/")[2], "cache-*.arrow")


def shar_files(cuts: str, names: list[str]) -> dict[str, str]:
    """The file of each field that goes with the file `cuts`, such as `recording.000007.tar`."""
    field_file = re.compile(rf"([^.]+)\.{re.escape(cuts.split('.')[1])}\.(tar|jsonl|jsonl\.gz)")
    return {found[1]: found[0] for found in map(field_file.fullmatch, names) if found and found[1] != "cuts"}


def with_options(location: str, options: Mapping[str, Any]) -> str:
    """A shard is opened by its path alone, so how to read it goes there too, as in `0.tar#{"skip_bad": true}`."""
    return f"{location}#{json.dumps(options)}" if options else location


def split_options(path: str) -> tuple[str, dict[str, Any]]:
    found = re.fullmatch(r'(.*?)#(\{".*\})', path)
    return (found[1], json.loads(found[2])) if found else (path, {})


def require_one_split(folder: str, names: list[str]) -> None:
    """Training on a test set goes unnoticed."""
    splits = sorted({found[-1] for name in names if (found := _SPLIT.findall(name.lower()))})
    if len(splits) > 1:
        raise ValueError(
            f"'{folder}' holds the splits {', '.join(splits)}; name the folder of one, or its files with a pattern "
            "such as 'data/train-*'"
        )
