import json

import pytest
from ranks import lines_of, torchrun
from training_data import save_shards


@pytest.fixture(scope="session")
def shards(tmp_path_factory):
    return save_shards(tmp_path_factory.mktemp("shards"))


@pytest.fixture(scope="module")
def two_ranks(request, shards, tmp_path_factory):
    """Runs the test's module as a program on two ranks, and gives its folder and what each rank reported."""
    folder = tmp_path_factory.mktemp("ranks")
    lines_of(torchrun(request.path, shards, folder))
    return folder, [json.loads((folder / f"{rank}.json").read_text()) for rank in range(2)]
