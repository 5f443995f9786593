import os

import pytest
from streams import eventually, field, numbers, run_script, worker_threads
from torch.utils.data import DataLoader, IterableDataset, get_worker_info


def test_a_dataloader_gives_the_samplers_epochs():
    def batches():
        return numbers(20).permute_sample(seed=0, epochs=1).batch(6).stack().queue()

    loader, alone = DataLoader(batches(), batch_size=None), batches()
    epochs = [[batch["key"] for batch in loader] for _ in range(2)]
    assert epochs == [field(alone, "key"), field(alone, "key")] and epochs[0] != epochs[1] and len(loader) == 4


def test_a_dataloader_may_do_the_batching():
    items = numbers(5).iterate().map(lambda item: {"n": item["n"]})
    assert [batch["n"].tolist() for batch in DataLoader(items, batch_size=2)] == [[0, 1], [2, 3], [4]]
    assert field(DataLoader(items.batch(2), batch_size=None)) == [[0, 1], [2, 3], [4]]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_that_inherit_a_sampler_point_to_queue(method):
    printed = run_script(f"""
        sampler = tdx.immediate_dataset({{"a": {{}}}}).iterate()
        try:
            list(torch.utils.data.DataLoader(sampler, num_workers=2, multiprocessing_context="{method}"))
        except (RuntimeError, TypeError) as error:
            print(error)
    """)
    assert ".queue()" in printed


def test_a_worker_may_build_a_sampler_of_its_own():
    source = numbers(6).iterate()

    class Shares(IterableDataset):
        def __iter__(self):
            return (item["n"] for item in source.distribute(get_worker_info().id, 2))

    assert sorted(DataLoader(Shares(), batch_size=None, num_workers=2, multiprocessing_context="fork")) == list(
        range(6)
    )


@pytest.mark.parametrize(
    ("environment", "quota", "n_threads"),
    [
        ({}, None, 6),
        ({}, "250000 100000\n", 3),
        ({"LOCAL_WORLD_SIZE": "2", "WORLD_SIZE": "64"}, "max 100000\n", 3),
        ({"WORLD_SIZE": "4096"}, None, 1),
        ({"SLURM_CPUS_PER_TASK": "2"}, None, 2),
    ],
)
def test_a_queue_takes_this_ranks_share_of_the_cores(environment, quota, n_threads, monkeypatch, tmp_path):
    monkeypatch.setattr(os, "environ", environment)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(6))
    monkeypatch.setattr("torchdataxx._cores._QUOTA", tmp_path / "cpu.max")
    if quota:
        (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 0)
    others = worker_threads()
    with numbers(9).sample().queue() as sampler:
        sampler.sample()
        assert eventually(lambda: worker_threads() - others == n_threads)
