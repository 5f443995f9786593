"""The file in which `torchdataxx pack` lists a set's shards, and says whether it has finished."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from torchdataxx._files import write_atomically

NAME = "shards.json"

_FORMAT, _VERSION = "torchdataxx-shard-set", 1
_FILE_NAME = re.compile(r"\w[\w.-]{0,99}", re.ASCII)


@dataclass(frozen=True)
class Entry:
    name: str
    n_items: int
    n_bytes: int
    checksum: str


@dataclass(frozen=True)
class Index:
    complete: bool
    settings: dict[str, Any]
    shards: list[Entry] = field(default_factory=list)
    # The keys of the clips that were left out.
    skipped: list[str] = field(default_factory=list)

    def write(self, folder: Path) -> None:
        text = json.dumps({"format": _FORMAT, "version": _VERSION, **asdict(self)}, indent=1)
        write_atomically(folder / NAME, [text.encode(), b"\n"])

    @staticmethod
    def parse(content: bytes, location: object) -> "Index":
        try:
            fields = json.loads(content)
            if (fields["format"], fields["version"]) != (_FORMAT, _VERSION):
                raise ValueError("its format or version is unknown; a newer torchdataxx may read it")
            shards = [Entry(e["name"], int(e["n_items"]), int(e["n_bytes"]), e["checksum"]) for e in fields["shards"]]
            if not all(_FILE_NAME.fullmatch(entry.name) for entry in shards):
                raise ValueError("it lists something that is not the name of a file in its folder")
            return Index(fields["complete"] is True, dict(fields["settings"]), shards, list(fields["skipped"]))
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
            raise ValueError(f"cannot read the list of shards '{location}': {error!r:.200}") from None
