"""What `verify` checks."""

from collections.abc import Callable
from pathlib import Path

from torchdataxx.cli import display
from torchdataxx.cli.workers import ordered_map
from torchdataxx.shards import verify_shard
from torchdataxx.shards._format import ShardFile
from torchdataxx.shards._index import NAME, Entry
from torchdataxx.shards._load import locate, open_shard
from torchdataxx.shards._sets import SUFFIXES, shards_in


def shards_at(path: str) -> dict[str, Entry | None]:
    location = locate(path).removesuffix("/")
    is_one_file = Path(location).is_file() or (location.endswith(SUFFIXES) and not Path(location).is_dir())
    return {location: None} if is_one_file else shards_in(location)


def verify(shards: dict[str, Entry | None], n_threads: int, advance: Callable[[int], None]) -> dict[str, str]:
    """What is wrong with each bad shard, by name."""

    def fault(path: str) -> str | None:
        try:
            verify_shard(path)
            if entry := shards[path]:
                shard = open_shard(path)
                if not isinstance(shard, ShardFile) or shard.metadata["checksum"] != entry.checksum:
                    return f"it is not the shard that {NAME} lists"
        except (OSError, ValueError) as error:
            return display.cause_of(error)
        finally:
            advance(1)
        return None

    faults = zip(shards, ordered_map(fault, shards, n_threads), strict=True)
    return {path.rpartition("/")[2]: cause for path, cause in faults if cause}
