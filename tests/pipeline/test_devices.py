import pytest
import torch
from streams import eventually, numbers, plain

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
