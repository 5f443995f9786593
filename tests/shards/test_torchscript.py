"""The shards that torchdata-xx writes."""

import pickle
import random
import zipfile
from pathlib import Path

import pytest
import torch

from torchdataxx.shards import load_shard, load_shards, save_shard, verify_shard

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")

BASE = torch.arange(24, dtype=torch.int16)
ITEMS = {
    "z-1": {"wave": BASE[4:9], "text": "héllo", "speaker": 2**40, "sr": 16000.0, "ok": True},
    "0002": {"wave": BASE.view(4, 6).t()[1:], "text": "héllo", "empty": torch.zeros(0, 3)},
    "a": {"scalar": torch.tensor(1.5), "half": torch.ones(2, dtype=torch.bfloat16), "wide": torch.ones(1).expand(3)},
    "none": {},
}


def script(items, path):
    shard = torch.nn.Module()
    for key, item in items.items():
        child = torch.nn.Module()
        for name, value in item.items():
            setattr(child, name, value)
        setattr(shard, key, child)
    torch.jit.script(shard).save(str(path))
    return path


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return script(ITEMS, tmp_path_factory.mktemp("torchscript") / "shard.pt")


def with_pickle(archive, path, change):
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name.endswith("/data.pkl") else old.read(name))
    return path


def test_items_in_any_order_of_keys(archive, same):
    same(load_shard(archive).to_map(), ITEMS)
    same(pickle.loads(pickle.dumps(load_shards(archive.parent))).to_map(), ITEMS)
    verify_shard(archive)


def test_unaligned_archives_and_conversion(tmp_path, archive, same):
    save_shard(load_shard(with_pickle(archive, tmp_path / "rezipped.pt", bytes)), tmp_path / "new.safetensors")
    same(load_shard(tmp_path / "new.safetensors").to_map(), ITEMS)


def test_no_code_is_run(tmp_path, archive):
    class Payload:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(ValueError, match=r"payload\.pt"):
        load_shard(with_pickle(archive, tmp_path / "payload.pt", lambda _: pickle.dumps(Payload(), 2)))
    assert not (tmp_path / "ran").exists()


def test_other_archives_and_values_are_named(tmp_path):
    torch.save({"a": 1}, tmp_path / "weights.pt")
    with pytest.raises(ValueError, match=r"torch\.jit\.save didn't write it"):
        load_shard(tmp_path / "weights.pt")
    with pytest.raises(ValueError, match="the field 'x' of 'a' is not"):
        load_shard(script({"a": {"x": [1, 2]}}, tmp_path / "list.pt"))


def test_a_small_file_cannot_ask_for_terabytes(tmp_path):
    with pytest.raises(ValueError, match="256 MiB more than the file"):
        load_shard(script({"a": {"x": torch.ones(1).expand(2**40)}}, tmp_path / "huge.pt"))


def test_damage_to_a_tensor_is_found_by_verify(tmp_path, archive):
    path = tmp_path / "damaged.pt"
    path.write_bytes(archive.read_bytes().replace(BASE.numpy().tobytes(), bytes(48)))
    with pytest.raises(ValueError, match="checksum"):
        verify_shard(path)
    path.write_bytes(archive.read_bytes()[:-30])
    with pytest.raises(ValueError, match=r"damaged\.pt"):
        load_shard(path)


def test_mutated_pickles_load_or_raise(tmp_path, archive):
    rng, n_refused = random.Random(0), 0

    def mutate(content):
        at = rng.randrange(len(content))
        return content[:at] + rng.randbytes(1) + content[at + 1 :]

    for _ in range(400):
        try:
            assert len(load_shard(with_pickle(archive, tmp_path / "mutant.pt", mutate)).to_map()) <= len(ITEMS)
        except ValueError as error:
            assert "mutant.pt" in str(error)
            n_refused += 1
    assert n_refused > 200
