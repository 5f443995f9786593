"""Under the real Accelerate. On two ranks, each runs this file as a program."""

import itertools
import logging.handlers

import pytest
from accelerate import Accelerator, DataLoaderConfiguration
from torch.utils.data import DataLoader
from training_data import KINDS, numbers, pipeline, plain_loop, rows, run_as_rank

import torchdataxx as tdx
from torchdataxx import functional as F

STEPS = 20


def train(batches, folder, resume_at=None):
    """The manual's loop. It saves after every step, and under a second name at each epoch's end."""
    accelerator, seen = Accelerator(cpu=True), []
    batches = accelerator.prepare(batches)
    accelerator.register_for_checkpointing(tdx.trainers.AllRanks(batches))
    step = int(resume_at.partition("-")[0]) if resume_at else 0
    if resume_at:
        accelerator.load_state(folder / resume_at)
    for epoch in itertools.count(batches.epoch):
        batches.set_epoch(epoch)
        for batch in batches:
            seen.append(batch["n"].tolist())
            step += 1
            if step == STEPS:
                accelerator.wait_for_everyone()
                return seen
            if not resume_at:
                accelerator.save_state(folder / f"{step}-step")
        if not resume_at:
            accelerator.save_state(folder / f"{step}-end")


def check_resumes(kind, shards, folder):
    seen = train(pipeline(kind, shards), folder)
    return seen, {path.name: train(pipeline(kind, shards), folder, path.name) for path in sorted(folder.iterdir())}


def assert_resumes(seen, resumed):
    assert len(resumed) >= STEPS - 1
    for name, again in resumed.items():
        assert again == seen[int(name.partition("-")[0]) :], name


@pytest.mark.parametrize("kind", KINDS)
def test_it_resumes_from_any_checkpoint(kind, shards, tmp_path):
    seen, resumed = check_resumes(kind, shards, tmp_path)
    assert seen == plain_loop(kind, shards, STEPS)[0]
    assert_resumes(seen, resumed)


def test_a_prepared_dataloader_gives_new_epochs_on_one_rank(shards):
    batches = pipeline("bucketed", shards).map(F.select(["n"]))
    loader = Accelerator(cpu=True).prepare(DataLoader(batches, batch_size=None))
    seen = numbers(loader) + numbers(loader)
    assert seen == plain_loop("bucketed", shards, 2 * len(batches))[0]


def test_a_prepared_dataloader_refuses_a_restored_sampler(shards):
    batches = pipeline("bucketed", shards).map(F.select(["n"]))
    batches.load_state_dict(batches.state_dict())
    with pytest.raises(RuntimeError, match="loop over the sampler itself"):
        list(Accelerator(cpu=True).prepare(DataLoader(batches, batch_size=None)))


def on_each_rank(shards, folder):
    report = {kind: check_resumes(kind, shards, folder / kind) for kind in KINDS}

    clips = tdx.immediate_dataset(rows(8)).permute_sample(seed=0, epochs=1).map(F.select(["n"]))
    accelerator = Accelerator(cpu=True, dataloader_config=DataLoaderConfiguration(dispatch_batches=False))
    log = logging.handlers.BufferingHandler(100)
    logging.getLogger("torchdataxx").addHandler(log)
    distributed = clips.distribute()
    next(iter(distributed))
    with pytest.raises(RuntimeError, match="already shared out"):
        list(accelerator.prepare(DataLoader(distributed, batch_size=2)))
    report["shared out by Accelerate"] = numbers(accelerator.prepare(DataLoader(clips.queue(), batch_size=2)))
    for quiet in (clips.distribute(), tdx.immediate_dataset(rows(8)).iterate()):
        list(quiet)
    assert not log.buffer
    list(clips), list(clips)
    report["warnings"] = [record.getMessage() for record in log.buffer]
    return report


@pytest.mark.parametrize("kind", KINDS)
def test_two_ranks_see_their_shares_and_resume(kind, shards, two_ranks):
    for rank, report in enumerate(two_ranks[1]):
        seen, resumed = report[kind]
        assert seen == plain_loop(kind, shards, STEPS, rank, 2)[0]
        assert_resumes(seen, resumed)


def test_a_stream_without_distribute_is_warned_of_once_unless_accelerate_shares_it_out(two_ranks):
    reports = two_ranks[1]
    assert all(len(report["warnings"]) == 1 and "no distribute()" in report["warnings"][0] for report in reports)
    shared = [n for report in reports for batch in report["shared out by Accelerate"] for n in batch]
    assert sorted(shared) == list(range(8))


if __name__ == "__main__":
    run_as_rank(on_each_rank)
