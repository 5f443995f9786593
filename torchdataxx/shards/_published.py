"""The files of a corpus that was published in parts, which stream as shards do."""

import re
from fnmatch import fnmatch

NEMO_MANIFEST = "tarred_audio_manifest.json"
SHAR_CUTS = "cuts.*.jsonl*"
# A folder's parts are of the first kind that it has. Shar has tar files too.
_KINDS = (("*.parquet",), ("*.arrow",), (SHAR_CUTS,), ("*.tar", "*.tar.gz", "*.tgz", "*.tar.bz2", "*.tar.xz"))
_SPLIT = re.compile(r"(?<![a-z])(train|test|dev|valid|validation|eval)(?![a-z])")


def parts_among(names: list[str]) -> list[str]:
    for patterns in _KINDS:
        if parts := [name for name in names if any(fnmatch(name, pattern) for pattern in patterns)]:
            return parts
    return []


def require_one_split(folder: str, names: list[str]) -> None:
    """Training on a test set goes unnoticed."""
    splits = sorted({found[-1] for name in names if (found := _SPLIT.findall(name.lower()))})
    if len(splits) > 1:
        raise ValueError(
            f"'{folder}' holds the splits {', '.join(splits)}; name the folder of one, or its files with a pattern "
            "such as 'data/train-*'"
        )
