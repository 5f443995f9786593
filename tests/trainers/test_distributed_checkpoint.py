"""torch.distributed.checkpoint, on real ranks. Each rank runs this file as a program."""

import itertools
import json
import sys
from pathlib import Path

import pytest
import torch
import torch.distributed.checkpoint as dcp
from torch import distributed
from torch.distributed.checkpoint.format_utils import dcp_to_torch_save

import torchdataxx as tdx

N_CLIPS, STEPS = 600, 7
ROWS = {f"{n:03}": {"n": n, "duration": 1 + n * 37 % 61 / 20} for n in range(N_CLIPS)}


def fail_on_tenths(item):
    return item | {"n": item["n"] // (item["n"] % 10 != 0)}


def pipelines(folder):
    batches = tdx.immediate_dataset(ROWS).permute_sample(seed=0, epochs=1).bucket_by_duration(12).distribute()
    shards = tdx.list_shards(folder / "shards").permute_sample(seed=0, epochs=1)
    return {
        "guide": batches.map(dict).stack().queue(2, 4),
        "processes": batches.map(lambda item: item | {"m": 0}, processes=1).stack(),
        "skip_errors": batches.map(fail_on_tenths).skip_errors(None).stack().queue(2, 4),
        "shards": shards.distribute(even=False).sample_shard(open_shards=2).bucket_by_duration(12).stack().queue(2, 4),
        "fixed visits": shards.distribute().sample_shard(samples_per_shard=50).batch(4).stack().queue(2, 4),
    }


def numbers(batches):
    return [batch["n"].tolist() for batch in batches]


def on_each_rank(folder):
    distributed.init_process_group("gloo")
    seen = {}
    for (name, unbroken), resumed in zip(pipelines(folder).items(), pipelines(folder).values(), strict=True):
        loop = iter(unbroken)
        before = numbers(itertools.islice(loop, STEPS))
        state = unbroken.state_dict()
        dcp.save({"batches": unbroken}, checkpoint_id=folder / name)
        dcp.load({"batches": resumed}, checkpoint_id=folder / name)
        seen[name] = {"state": state, "again": resumed.state_dict(), "before": before}
        seen[name] |= {"unbroken": numbers(loop), "resumed": numbers(resumed)}
    (folder / f"{distributed.get_rank()}.json").write_text(json.dumps(seen))
    distributed.destroy_process_group()


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    from ranks import lines_of, torchrun

    folder = tmp_path_factory.mktemp("job")
    (folder / "shards").mkdir()
    for number in range(12):
        tdx.save_shard(dict(list(ROWS.items())[number::12]), folder / "shards" / f"{number:02}.safetensors")
    lines_of(torchrun(__file__, folder))
    return folder, [json.loads((folder / f"{rank}.json").read_text()) for rank in range(2)]


NAMES = ["guide", "processes", "skip_errors", "shards", "fixed visits"]


@pytest.mark.parametrize("name", NAMES)
def test_one_key_on_two_ranks_resumes_exactly(job, name):
    first, second = (seen[name] for seen in job[1])
    for rank in (first, second):
        assert rank["resumed"] == rank["unbroken"] != [] and rank["again"] == rank["state"]
    assert first["state"] | {"ranks": None} == second["state"] | {"ranks": None}
    assert not first["state"].get("ranks", {}).keys() & second["state"].get("ranks", {}).keys()


@pytest.mark.filterwarnings("ignore:torch.distributed is")
@pytest.mark.parametrize("name", NAMES)
def test_one_rank_finishes_the_epoch_of_two(job, name):
    folder, ranks = job
    alone = pipelines(folder)[name]
    if name in ("guide", "processes", "fixed visits"):
        dcp.load({"batches": alone}, checkpoint_id=folder / name)
    else:
        dcp_to_torch_save(folder / name, folder / "whole.pt")
        alone.load_state_dict(torch.load(folder / "whole.pt")["batches"])
    before = [n for seen in ranks for batch in seen[name]["before"] for n in batch]
    after = [n for batch in numbers(alone) for n in batch]
    expected = [n for n in range(N_CLIPS) if name != "skip_errors" or n % 10]
    assert sorted(after if name == "fixed visits" else before + after) == expected  # its first shards were still open


if __name__ == "__main__":
    on_each_rank(Path(sys.argv[1]))
