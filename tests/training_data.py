"""The pipelines that are tried under each trainer."""

import itertools
import json
import random
import sys
from pathlib import Path

import torch

import torchdataxx as tdx

N_CLIPS = 72
KINDS = ["finite", "bucketed", "uncounted", "endless", "fixed visits", "shard stream", "by class"]
ENDLESS = ("endless", "shard stream")


def rows(count=N_CLIPS):
    generator = random.Random(0)
    return {f"{n:04}": {"n": n, "speaker": n % 11 % 7, "duration": generator.uniform(1, 17)} for n in range(count)}


def save_shards(folder):
    for number in range(6):
        tdx.save_shard(dict(list(rows().items())[number::6]), folder / f"{number}.safetensors")
    return folder


def pipeline(kind, shards, max_total=60.0, rank=None, world_size=None):
    clips, place = tdx.immediate_dataset(rows()), (rank, world_size)
    paths = tdx.list_shards(shards)
    batches = {
        "finite": clips.permute_sample(seed=7, epochs=1).batch(6).distribute(*place),
        "bucketed": clips.permute_sample(seed=7, epochs=1).bucket_by_duration(max_total).distribute(*place),
        "uncounted": clips.permute_sample(seed=7, epochs=1).filter(bool).batch(6).distribute(*place),
        "endless": clips.permute_sample(seed=7).bucket_by_duration(max_total).distribute(*place),
        "fixed visits": paths.permute_sample(seed=7, epochs=1)
        .distribute(*place)
        .sample_shard(samples_per_shard=12)
        .batch(6),
        "shard stream": paths.permute_sample(seed=7).distribute(*place).sample_shard().bucket_by_duration(max_total),
        "by class": clips.batch_by_class("speaker", 3, 2, seed=7, epochs=1).distribute(*place),
    }
    return batches[kind].stack().queue(2, 2)


def validation(count=11):
    return tdx.immediate_dataset(rows(count)).iterate().bucket_by_duration(30.0).distribute(even=False).stack()


def numbers(batches):
    return [batch["n"].tolist() for batch in batches]


def plain_loop(kind, shards, n_steps, rank=0, world_size=1):
    """What a loop with no trainer sees, and the length of its epochs."""
    sampler = pipeline(kind, shards, rank=rank, world_size=world_size)
    if kind in ENDLESS:
        return numbers(itertools.islice(sampler, n_steps)), None
    epochs = [numbers(sampler) for _ in range(n_steps // 3)]
    return [batch for epoch in epochs for batch in epoch][:n_steps], len(epochs[0])


def run_as_rank(job):
    """For a test module that is run as a program: see the fixture `two_ranks`."""
    shards, folder = map(Path, sys.argv[1:])
    report = job(shards, folder)
    (folder / f"{torch.distributed.get_rank()}.json").write_text(json.dumps(report))
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()
