"""Manifests, shards and packing, beside plain Python, soundfile, safetensors and torch."""

import io
import json
import os
import shutil
import tarfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import soundfile
import torch

import torchdataxx as tdx
from torchdataxx.cli.app import pack

Case = tuple[str, Callable[[], object], Callable[[], object]]
Items = dict[str, dict[str, Any]]

TEXT = "Printing, in the only sense with which we are at present concerned, differs from most other crafts."


def cases(folder: Path) -> Iterator[Case]:
    for n_rows in 100, 10_000:
        yield from _manifests(folder / f"manifests-{n_rows}", n_rows)
    for n_items, n_samples in (10_000, 50), (400, 100_000):
        yield from _shards(folder, n_items, n_samples)
    yield _torchscript(folder)
    yield _packing(folder / "flac")


def _tones(seconds: float) -> Any:
    time = np.arange(int(seconds * 16000))
    return np.sin(time * 0.07) * np.sin(time * 0.0003) / 3 + np.random.default_rng(0).normal(0, 0.002, len(time))


def _reading(name: str, ours: Callable[[], tdx.Dataset], obvious: Callable[[], Items]) -> Case:
    found, expected = ours().to_map(), obvious()
    assert list(found) == list(expected)
    assert all(found[key][field] == value for key, item in expected.items() for field, value in item.items())
    return name, ours, obvious


def _manifests(root: Path, n_rows: int) -> Iterator[Case]:
    (root / "wavs").mkdir(parents=True)
    ids = [f"{n % 97}-{n}" for n in range(n_rows)]
    wav = io.BytesIO()
    soundfile.write(wav, _tones(0.01), 16000, format="WAV")
    with tarfile.open(root / "clips.tar", "w") as tar:
        for name in ids:
            (root / f"wavs/{name}.wav").write_bytes(wav.getvalue())
            tar.add(root / f"wavs/{name}.wav", f"{name}.wav")
    entries = ({"audio_filepath": f"wavs/{name}.wav", "duration": 0.01, "text": TEXT} for name in ids)
    (root / "m.jsonl").write_text("".join(f"{json.dumps(entry)}\n" for entry in entries))
    (root / "metadata.csv").write_text("".join(f"{name}|{TEXT}|{TEXT}\n" for name in ids))
    for table, value in ("wav.scp", "wavs/{}.wav"), ("text", TEXT), ("utt2dur", "0.01"):
        (root / table).write_text("".join(f"{name} {value.format(name)}\n" for name in ids))

    def existing(relative: str) -> str:
        path = f"{root}/{relative}"
        assert os.path.isfile(path)  # noqa: PTH113
        return path

    def jsonl() -> Items:
        rows = map(json.loads, (root / "m.jsonl").read_text().splitlines())
        items = {
            row["audio_filepath"]: {
                "path": existing(row["audio_filepath"]),
                "text": row["text"],
                "duration": row["duration"],
            }
            for row in rows
        }
        return dict(sorted(items.items()))

    def ljspeech() -> Items:
        rows = sorted(line.split("|") for line in (root / "metadata.csv").read_text().splitlines())
        return {
            row[0]: {"text": row[2], "duration": soundfile.info(f"{root}/wavs/{row[0]}.wav").duration} for row in rows
        }

    def kaldi() -> Items:
        paths, texts, durations = (
            dict(line.split(None, 1) for line in (root / table).read_text().splitlines())
            for table in ("wav.scp", "text", "utt2dur")
        )
        return {
            k: {"path": existing(paths[k]), "text": texts[k], "duration": float(durations[k])} for k in sorted(paths)
        }

    def folder() -> Items:
        return {path.name: {"duration": soundfile.info(path).duration} for path in sorted((root / "wavs").iterdir())}

    def webdataset() -> Items:
        with tarfile.open(root / "clips.tar") as tar:
            items = {m.name[:-4]: {"duration": soundfile.info(tar.extractfile(m)).duration} for m in tar}
        return dict(sorted(items.items()))

    readers = {jsonl: "m.jsonl", ljspeech: "", kaldi: "", folder: "wavs", webdataset: "clips.tar"}
    for obvious, path in readers.items():
        ours = partial(getattr(tdx.corpora, obvious.__name__), root / path)
        yield _reading(f"corpora.{obvious.__name__}, {n_rows:,} rows", ours, obvious)


def _shards(folder: Path, n_items: int, n_samples: int) -> Iterator[Case]:
    items = {f"{n:06}": {"wave": torch.full((n_samples + n % 7,), n, dtype=torch.int16)} for n in range(n_items)}
    ours, theirs = folder / "ours.safetensors", folder / "theirs.safetensors"

    def save() -> None:
        _write_safely(theirs, safetensors.torch.save({key: item["wave"] for key, item in items.items()}))

    def open_theirs() -> Any:
        return safetensors.safe_open(theirs, "pt")

    def read_theirs() -> Items:
        file = open_theirs()
        return {key: {"wave": file.get_tensor(key).clone()} for key in file.keys()}  # noqa: SIM118

    tdx.save_shard(items, ours)
    save()
    torch.testing.assert_close(tdx.load_shard(ours).to_map(), read_theirs())
    size = f"{n_items:,} items of {n_samples:,} samples"
    yield f"save_shard, {size}", lambda: tdx.save_shard(items, ours), save
    yield f"load_shard, {size}", lambda: tdx.load_shard(ours), open_theirs
    yield f"read a whole shard, {size}", lambda: tdx.load_shard(ours).to_map(), read_theirs


def _write_safely(path: Path, content: bytes) -> None:
    """With a checksum, and whole or not at all, as shards are written."""
    with path.with_suffix(".partial").open("wb") as file:
        file.write(content)
        os.fsync(file.fileno())
    path.with_suffix(".partial").replace(path)
    path.with_suffix(".crc").write_text(str(zlib.crc32(content)))


def _torchscript(folder: Path) -> Case:
    shard, path = torch.nn.Module(), folder / "shard.pt"
    for n in range(300):
        shard.add_module(f"k{n}", child := torch.nn.Module())
        child.wave = torch.zeros(50_000, dtype=torch.int16)
    torch.jit.script(shard).save(str(path))  # type: ignore[no-untyped-call]

    def obvious() -> Any:
        return torch.jit.load(path)  # type: ignore[no-untyped-call]

    assert torch.equal(tdx.load_shard(path)["k7"]["wave"], obvious().k7.wave)
    return "load_shard, TorchScript", lambda: tdx.load_shard(path), obvious


def _packing(root: Path) -> Case:
    root.mkdir()
    for n in range(200):
        soundfile.write(root / f"{n}.flac", _tones(2 + n % 9), 16000)
    out = root.with_name("packed")

    def ours() -> None:
        shutil.rmtree(out, ignore_errors=True)
        with redirect_stdout(io.StringIO()):
            pack(root, out, shard_minutes=5)

    def shard(paths: list[Path]) -> dict[str, torch.Tensor]:
        waves = {path.name: torch.from_numpy(soundfile.read(path, dtype="int16")[0]) for path in paths}
        _write_safely(root.with_name(f"{paths[0].stem}.safetensors"), safetensors.torch.save(waves))
        return waves

    def obvious() -> list[dict[str, torch.Tensor]]:
        paths = sorted(root.iterdir())
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(shard, [paths[n::4] for n in range(4)]))

    ours()
    assert tdx.load_shards(out)["0.flac"]["path"][44:] == obvious()[0]["0.flac"].numpy().tobytes()
    return "pack, 200 FLAC files", ours, obvious
