import contextlib
import threading
import types

import pytest
import torch
from streams import eventually, numbers, plain, run_script

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def batches():
    return numbers(20).iterate().batch(4).stack()


def test_a_pipeline_for_a_gpu_also_runs_on_the_cpu():
    expected = plain(list(batches()))
    assert plain(list(batches().pin_memory().to("cpu"))) == expected
    assert plain(list(batches().pin_memory().to(torch.device("cpu")).queue(2, 2))) == expected


def test_the_next_batch_moves_while_the_consumer_is_busy():
    sampler = batches().to("cpu")
    sampler.sample()
    assert eventually(lambda: sampler.stats().stages[-2].items > 1)


def test_a_checkpoint_does_not_depend_on_the_device():
    first, second = batches(), batches().pin_memory().to("cpu")
    first.sample()
    second.load_state_dict(first.state_dict())
    assert plain(second.sample()) == plain(first.sample())


def test_an_unknown_device_raises_when_the_pipeline_is_built():
    with pytest.raises(RuntimeError, match="device"):
        batches().to("abacus")


class TwoGpus(threading.local):
    """Stands in for the CUDA driver: each thread starts on device 0, and using a device opens a context there."""

    current = 0

    def __init__(self, contexts, copies):
        self.contexts, self.copies = contexts, copies

    @contextlib.contextmanager
    def device(self, device):
        before, self.current = self.current, getattr(device, "index", device)
        yield
        self.current = before

    @contextlib.contextmanager
    def stream(self, stream):
        self.contexts |= {self.current, stream.device.index}  # torch saves and restores the current device's stream
        yield

    def new_stream(self, device):
        return types.SimpleNamespace(device=device, synchronize=lambda: None)

    def copy(self, tensor):
        """Into memory that can't be resized and isn't from torch's allocator for the CPU, like pinned memory."""
        self.contexts.add(self.current)
        copy = torch.frombuffer(bytearray(tensor.nbytes), dtype=tensor.dtype)
        copy.resize_(tensor.shape).copy_(tensor)
        assert not copy.untyped_storage().resizable()
        self.copies.append(copy.data_ptr())
        return copy


@pytest.fixture
def gpus(monkeypatch):
    gpus = TwoGpus(set(), [])
    empty = torch.empty

    def empty_anywhere(*sizes, device=None, **options):
        if str(device).startswith("cuda"):
            return types.SimpleNamespace(device=torch.device("cuda", torch.device(device).index or gpus.current))
        return empty(*sizes, device=device, **options)

    monkeypatch.setattr(torch, "empty", empty_anywhere)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: gpus.current)
    monkeypatch.setattr(torch.cuda, "device", gpus.device)
    monkeypatch.setattr(torch.cuda, "stream", gpus.stream)
    monkeypatch.setattr(torch.cuda, "Stream", gpus.new_stream)
    monkeypatch.setattr(torch.cuda, "current_stream", gpus.new_stream)
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda tensor: gpus.copy(tensor))
    monkeypatch.setattr(torch.Tensor, "to", lambda tensor, *_, **__: gpus.copy(tensor))
    monkeypatch.setattr(torch.Tensor, "record_stream", lambda *_: None)
    return gpus


@pytest.mark.parametrize(
    "build",
    [
        lambda s: s.pin_memory(),
        lambda s: s.pin_memory().queue(2, 2),
        lambda s: s.queue(2, 2).pin_memory(),
        lambda s: s.pin_memory().map(lambda batch: batch).queue(2, 2),
        lambda s: s.to("cuda:1"),
    ],
)
def test_storage_that_cannot_be_resized_is_not_copied_again(gpus, build):
    received = list(build(batches()))
    tensors = [value for batch in received for value in batch.values() if isinstance(value, torch.Tensor)]
    assert sorted(tensor.data_ptr() for tensor in tensors) == sorted(gpus.copies)
    assert not any(tensor.untyped_storage().resizable() for tensor in tensors)
    assert plain(received) == plain(list(batches()))


@pytest.mark.parametrize(
    ("current", "build"),
    [
        (0, lambda s: s.to("cuda:1")),
        (0, lambda s: s.to(torch.device("cuda", 1)).queue(2, 2)),
        (1, lambda s: s.pin_memory().to("cuda").queue(2, 2)),
    ],
)
def test_workers_use_only_the_target_device(gpus, current, build):
    gpus.current = current
    assert len(list(build(batches()))) == 5
    assert (gpus.contexts, gpus.current) == ({1}, current)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_no_context_opens_on_another_gpu():
    script = """
        list(tdx.immediate_dataset({"a": {"x": torch.ones(3)}}).iterate().pin_memory().to("cuda:1").queue(2, 2))
        print(torch._C._cuda_hasPrimaryContext(0))
    """
    assert run_script(script) == "False"


@needs_gpu
def test_pinned_batches_stay_pinned():
    received = list(batches().pin_memory().queue(2, 2))
    assert all(batch["x"].is_pinned() for batch in received)
    assert plain(received) == plain(list(batches()))


@needs_gpu
@pytest.mark.parametrize(
    "build",
    [lambda s: s.to("cuda"), lambda s: s.pin_memory().queue(2, 2).to("cuda"), lambda s: s.to("cuda").queue(2, 2)],
)
def test_batches_arrive_whole_on_the_gpu(build):
    received = list(build(batches()))
    assert all(batch["x"].is_cuda for batch in received)
    assert plain(received) == plain(list(batches()))
