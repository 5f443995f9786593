"""Which clips go into which shard, and the state of the folder that they go to."""

import math
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np

from torchdataxx import functional as F
from torchdataxx._C import Dataset
from torchdataxx._files import PARTIAL_FILES, locked
from torchdataxx.cli.clips import Settings
from torchdataxx.cli.jobs import Job, Outcome
from torchdataxx.shards import _index
from torchdataxx.shards._index import Index
from torchdataxx.shards._sets import SUFFIXES


class Plan:
    def __init__(self, corpus: Dataset, settings: Settings, shard_minutes: float, seed: int, folder: Path) -> None:
        self.corpus, self._settings, self._folder = corpus, settings, folder
        self._keys = corpus.keys
        settings.require_usable()  # now, and not once for each clip
        if settings.language and "text" not in corpus[0]:
            raise ValueError("this corpus has no text to phonemize")

        only_durations = corpus.map(F.select(["duration"]))
        durations = np.fromiter((only_durations[row]["duration"] for row in range(len(corpus))), float)
        minutes = np.nansum(durations) / 60
        n_shards = max(1, math.ceil(min(len(corpus), minutes / shard_minutes)))
        # RandomState, unlike NumPy's newer generators, gives the same numbers in every release.
        self._rows = np.array_split(np.random.RandomState(seed % 2**32).permutation(len(corpus)), n_shards)
        clips = zlib.crc32(np.nan_to_num(durations).data, zlib.crc32("\0".join(self._keys).encode()))
        self._record = {**asdict(settings), "shard_minutes": shard_minutes, "seed": seed, "clips": f"{clips:08x}"}

    def jobs(self) -> Iterator[Job]:
        for number, rows in enumerate(self._rows):
            items = {self._keys[row]: self.corpus[row] for row in sorted(rows.tolist())}
            yield Job(self._folder / f"shard-{number:05}-of-{len(self._rows):05}.safetensors", items, self._settings)

    @contextmanager
    def claim_folder(self, overwrite: bool) -> Iterator[None]:
        """From here until `finish`, the set doesn't load."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self._folder / ".lock", wait=False))
            except BlockingIOError:
                raise ValueError(f"another `torchdataxx pack` is writing to '{self._folder}'") from None
            self._require_nothing_to_lose(overwrite)
            for partial in self._folder.glob(PARTIAL_FILES):
                partial.unlink()
            Index(False, self._record).write(self._folder)
            yield

    def finish(self, outcomes: list[Outcome]) -> Index:
        entries = [outcome.entry for outcome in outcomes if outcome.entry]
        if not entries:
            raise ValueError("no clip could be packed")
        names = {entry.name for entry in entries}
        for shard in self._folder.glob("shard-*-of-*.safetensors"):
            if shard.name not in names:
                shard.unlink()
        index = Index(True, self._record, entries, sorted(key for outcome in outcomes for key in outcome.bad))
        index.write(self._folder)
        return index

    def _require_nothing_to_lose(self, overwrite: bool) -> None:
        path = self._folder / _index.NAME
        if not path.exists():
            if any(file.name.endswith(SUFFIXES) for file in self._folder.iterdir()):
                raise ValueError(f"'{self._folder}' holds shards that `pack` didn't put there; choose another folder")
        elif not overwrite:
            old = Index.parse(path.read_bytes(), path)
            changed = [
                _name_of_change(name, old.settings.get(name), value)
                for name, value in self._record.items()
                if old.settings.get(name) != value
            ]
            if old.complete and changed:
                raise ValueError(
                    f"'{self._folder}' holds a finished set that differs in {', '.join(changed)}; "
                    "choose another folder, or add --overwrite"
                )


def _name_of_change(setting: str, old: object, new: object) -> str:
    if setting == "clips":
        return "its clips"
    return "--phonemize" if setting == "language" and None in (old, new) else "--" + setting.replace("_", "-")
