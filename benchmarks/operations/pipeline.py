"""Datasets and stages, beside the plain Python or torch that does the same."""

import collections
import itertools
import random
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

import torchdataxx as tdx
from torchdataxx import functional as F

Case = tuple[str, Callable[[], object], Callable[[], object]]
Item = dict[str, Any]


def cases(folder: Path) -> Iterator[Case]:
    yield from transforms()
    yield from stages()
    for count in (10_000, 1_000_000):
        yield from datasets(count)
    yield "import torchdataxx, beside import soundfile", importer("torchdataxx"), importer("soundfile")


def importer(module: str) -> Callable[[], object]:
    return lambda: subprocess.run([sys.executable, "-c", f"import {module}"], check=True)


def drawer(stream: Iterable[object], count: int) -> Callable[[], object]:
    iterator = iter(stream)
    return lambda: collections.deque(itertools.islice(iterator, count), maxlen=0)


def shuffled(items: dict[str, Item]) -> Iterator[Item]:
    while True:
        yield from (items[key] | {"key": key} for key in random.sample(list(items), len(items)))


def chunks(items: Iterator[Item], size: int) -> Iterator[list[Item]]:
    return iter(lambda: list(itertools.islice(items, size)), [])


def transforms() -> Iterator[Case]:
    for label, length in (("0.5 s", 8001), ("10 min", 9_600_001)):
        yield from transforms_on(label, torch.rand(length))
    parts = [torch.rand(1000) for _ in range(1000)]
    yield (
        "TensorBuffer, 1,000 pushes, 100 pops",
        lambda: buffered(parts),
        lambda: [part.clone() for part in torch.cat([part.clone() for part in parts]).chunk(100)],
    )


def transforms_on(label: str, wave: torch.Tensor) -> Iterator[Case]:
    item, roll, pad = {"x": wave}, F.roll("x", 0, 77), F.right_pad_sequence_frame("x", "n", 0, 256)
    assert torch.equal(roll(item)["x"], wave.roll(77))
    yield f"roll, {label}", lambda: roll(item), lambda: item | {"x": wave.roll(77, 0)}
    yield (
        f"right_pad_sequence_frame, {label}",
        lambda: pad(item),
        lambda: item | {"x": torch.nn.functional.pad(wave, (0, -len(wave) % 256)), "n": -(-len(wave) // 256)},
    )


def buffered(parts: list[torch.Tensor]) -> list[torch.Tensor]:
    buffer = tdx.TensorBuffer(0)
    for part in parts:
        buffer.push(part)
    return [buffer.pop(10_000) for _ in range(100)]


def collated(batch: list[Item]) -> Item:
    result: Item = torch.utils.data.default_collate(
        [{name: item[name] for name in item if name != "x"} for item in batch]
    )
    tensors = [item["x"] for item in batch]
    return result | {"x": pad_sequence(tensors, batch_first=True), "x_lens": torch.tensor(list(map(len, tensors)))}


def bucketed(items: Iterator[Item], width: float, size: int) -> Iterator[list[Item]]:
    buckets = collections.defaultdict(list)
    for item in items:
        buckets[index := item["duration"] // width].append(item)
        if len(buckets[index]) == size:
            yield sorted(buckets.pop(index), key=lambda item: -item["duration"])


def within_budget(items: Iterator[Item], budget: float) -> Iterator[list[Item]]:
    for pile in chunks(items, 1500):
        batches: list[list[Item]] = [[]]
        for item in sorted(pile, key=lambda item: item["duration"]):
            if (len(batches[-1]) + 1) * item["duration"] > budget:
                batches.append([])
            batches[-1].append(item)
        yield from random.sample(batches, len(batches))


def balanced(items: dict[str, Item], n_classes: int, per_class: int) -> Iterator[list[Item]]:
    members = collections.defaultdict(list)
    for key, item in items.items():
        members[item["speaker"]].append(key)
    classes = list(members.values())
    while True:
        groups = (random.sample(keys, per_class) for keys in random.sample(classes, n_classes))
        yield [items[key] | {"key": key} for keys in groups for key in keys]


def segmented(items: Iterator[Item], size: int) -> Iterator[Item]:
    rests: dict[int, torch.Tensor] = collections.defaultdict(lambda: torch.empty(0))
    for item in items:
        joined = torch.cat([rests[item["speaker"]], item["x"]])
        *whole, rests[item["speaker"]] = joined.tensor_split(list(range(size, len(joined) + 1, size)))
        yield from ({"x": piece, "speaker": item["speaker"]} for piece in whole)


def stages() -> Iterator[Case]:
    rows = {f"{n:05}": {"speaker": n % 100, "duration": random.uniform(1, 10)} for n in range(10_000)}
    source = tdx.immediate_dataset(rows).permute_sample(seed=0)

    def tag(item: Item) -> Item:
        return item | {"long": item["duration"] > 5}

    def stacked(stream: Iterator[list[Item]]) -> Iterator[object]:
        return map(torch.utils.data.default_collate, stream)

    yield "1,000 tiny items, one at a time", drawer(source, 1000), drawer(shuffled(rows), 1000)
    yield (
        "100 batches of tiny items",
        drawer(source.batch(32).stack(), 100),
        drawer(stacked(chunks(shuffled(rows), 32)), 100),
    )
    for label, batches in (
        ("", source.map(tag).batch(32).stack()),
        (", queued", source.map(tag).batch(32).stack().queue(2, 4)),
    ):
        yield (
            f"the same through a Python callable{label}",
            drawer(batches, 100),
            drawer(stacked(chunks(map(tag, shuffled(rows)), 32)), 100),
        )
    partition = [(low, low + 1, 32) for low in range(10)]
    yield (
        "bucket, 100 batches",
        drawer(source.bucket("duration", partition).stack(), 100),
        drawer(stacked(bucketed(shuffled(rows), 1, 32)), 100),
    )
    yield (
        "bucket_by_duration, 100 batches",
        drawer(source.bucket_by_duration(200).stack(), 100),
        drawer(stacked(within_budget(shuffled(rows), 200)), 100),
    )
    yield (
        "batch_by_class, 100 batches",
        drawer(tdx.immediate_dataset(rows).batch_by_class("speaker", 8, 4, seed=0).stack(), 100),
        drawer(stacked(balanced(rows, 8, 4)), 100),
    )

    for label, longest, count in (("200 ids", 200, 1000), ("10 s", 160_000, 200)):
        clips = {
            f"{n:04}": {"speaker": n % 50, "x": torch.rand(random.randint(longest // 4, longest))} for n in range(count)
        }
        source = tdx.immediate_dataset(clips).permute_sample(seed=0)
        yield (
            f"stack, 10 batches of up to {label}",
            drawer(source.batch(32).stack(), 10),
            drawer(map(collated, chunks(shuffled(clips), 32)), 10),
        )
        yield (
            f"segment_classwise, 10 batches from clips of up to {label}",
            drawer(source.segment_classwise("x", "speaker", longest // 10).batch(32).stack(), 10),
            drawer(map(collated, chunks(segmented(shuffled(clips), longest // 10), 32)), 10),
        )


def datasets(count: int) -> Iterator[Case]:
    rows = {f"speaker{n * 7919 % count:08}": {"n": n, "speaker": n % 1000} for n in range(count)}
    dataset, keys = tdx.immediate_dataset(rows), random.sample(list(rows), 1000)
    others = {"x" + key: row for key, row in rows.items()}
    renamed = dataset.prefix("x")
    yield (
        f"immediate_dataset, {count:,} keys",
        lambda: tdx.immediate_dataset(rows),
        lambda: {key: dict(rows[key]) for key in sorted(rows)},
    )
    yield (
        f"1,000 lookups, {count:,} keys",
        lambda: [dataset[key] for key in keys],
        lambda: [dict(rows[key]) for key in keys],
    )
    yield (
        f"filter, {count:,} keys",
        lambda: dataset.filter(str.isalnum),
        lambda: {key: row for key, row in rows.items() if key.isalnum()},
    )
    yield f"zip, {count:,} keys", lambda: dataset.zip(dataset), lambda: [key for key in rows if key in rows]
    yield f"merge, {count:,} keys", lambda: dataset.merge(renamed), lambda: sorted(rows | others)
    yield (
        f"first item of a shuffle, {count:,} keys",
        lambda: dataset.permute_sample().sample(),
        lambda: next(shuffled(rows)),
    )
    yield (
        f"first batch of batch_by_class, {count:,} keys",
        lambda: dataset.batch_by_class("speaker", 8, 4).sample(),
        lambda: next(balanced(rows, 8, 4)),
    )
