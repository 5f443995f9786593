import pickle
import traceback

import pytest
import torch
from streams import fail_on, field, numbers, outcome, queued

import torchdataxx as tdx
from torchdataxx import functional as F

threads = pytest.mark.parametrize("n_threads", [0, 1, 4])


@threads
def test_a_failure_is_raised_at_its_place_and_the_stream_goes_on(n_threads):
    loop = iter(queued(numbers(4).iterate().map(F.select(["n"])).map(fail_on(1)), n_threads))
    assert next(loop)["n"] == 0
    with pytest.raises(tdx.PipelineError) as raised:
        next(loop)
    assert field(loop) == [2, 3]
    error = raised.value
    assert str(error) == "map(fail) failed on key '001': ZeroDivisionError: bad number 1"
    assert (error.stage, error.key, type(error.__cause__)) == ("map(fail)", "001", ZeroDivisionError)
    assert traceback.extract_tb(error.__cause__.__traceback__)[-1].name == "fail"
    assert pickle.loads(pickle.dumps(error)).key == "001"


@threads
def test_a_failure_passes_through_buffers_and_loses_nothing_else(n_threads):
    sampler = queued(numbers(6).iterate().map(fail_on(2)).filter(bool).bucket("n", [(0, 9, 3)]), n_threads)
    results = [outcome(sampler, "bad number 2") for _ in range(4)]
    assert (results[0], field(results[1:3]), results[3]) == ("error", [[3, 1, 0], [5, 4]], "end")


def test_stop_iteration_in_a_callable_does_not_end_the_loop():
    with pytest.raises(tdx.PipelineError, match="StopIteration"):
        list(numbers(3).iterate().map(lambda item: next(iter([]))))


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda s: s.map(lambda item: None), "must return the item as a dict, not NoneType"),
        (lambda s: s.map(F.roll("y", 0, 1)), "roll.*no field 'y'; it has n, speaker, duration, x, key"),
        (lambda s: s.map(F.roll("n", 0, 1)), "'n' must be a tensor, not int"),
        (lambda s: s.map(F.roll("x", 2, 1)), "dimension 2 is out of range"),
        (lambda s: s.filter(lambda item: torch.ones(2)), "filter.*ambiguous"),
        (lambda s: s.segment_classwise("x", "x", 2, 0), "'x' must be an int or a str"),
    ],
)
def test_messages_name_key_field_and_cause(build, cause):
    with pytest.raises(tdx.PipelineError, match=cause) as raised:
        build(numbers(3).iterate()).sample()
    assert raised.value.key == "000"


@threads
def test_skip_errors_logs_counts_and_has_a_limit(n_threads, caplog):
    sampler = queued(numbers(6).iterate().map(fail_on(0, 2, 4)).skip_errors(2), n_threads)
    assert field([sampler.sample(), sampler.sample()]) == [1, 3]
    with pytest.raises(tdx.PipelineError, match=r"key '004'.*more than 2 errors"):
        sampler.sample()
    assert sampler.sample()["n"] == 5
    assert [(record.name, record.getMessage()[-12:]) for record in caplog.records] == [
        ("torchdataxx", f"bad number {n}") for n in (0, 2)
    ]
    assert sampler.stats().stages[2].drops == 2


@threads
def test_skip_errors_on_batches_drops_only_the_bad_items(n_threads):
    sampler = queued(numbers(8).iterate().batch(2).map(fail_on(1, 4, 5)).skip_errors(None).stack(), n_threads)
    assert [batch["n"].tolist() for batch in sampler] == [[0], [2, 3], [6, 7]]


@threads
def test_an_exit_in_a_callable_is_never_skipped(n_threads):
    def leave(item):
        raise SystemExit(3)

    with pytest.raises(SystemExit):
        queued(numbers(3).iterate().map(leave).skip_errors(None), n_threads).sample()


STARVING = {
    "filter": lambda s: s.filter(F.in_range("n", high=-1)),
    "bucket": lambda s: s.bucket("n", [(-2, -1, 1)], drop=True),
    "rotary_cache": lambda s: s.rotary_cache("_ref", "n", "key"),
    "segment": lambda s: s.map(F.right_truncate_sequence_frame("x", "frames", 0, 99)).segment("x", 1, 0),
    "skip_errors": lambda s: s.map(F.select(["nope"])).skip_errors(None),
}


@pytest.mark.parametrize("n_threads", [0, 2])
@pytest.mark.parametrize("epochs", [1, None])
@pytest.mark.parametrize("name", STARVING)
def test_a_stage_that_can_never_yield_raises(name, epochs, n_threads, caplog):
    caplog.set_level("ERROR", "torchdataxx")
    with pytest.raises(tdx.PipelineError, match=f"{name}.*yielded nothing"):
        queued(STARVING[name](numbers(5).permute_sample(epochs=epochs)).skip_errors(None), n_threads).sample()


def test_a_rare_item_is_not_taken_for_starvation():
    dataset = tdx.immediate_dataset({str(n): {"n": n} for n in range(30_000)})
    sampler = dataset.sample(seed=0).filter(F.in_range("n", 7, 7))
    assert [sampler.sample()["n"] for _ in range(10)] == [7] * 10


def test_too_few_items_for_one_whole_batch_raise():
    with pytest.raises(tdx.PipelineError, match="3 inputs don't fill one batch"):
        numbers(3).iterate().batch(4, drop_last=True).sample()


def long_chain(sampler):
    for _ in range(4000):
        sampler = sampler.queue(1, 1)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda s: numbers(0).sample(), "empty dataset"),
        (lambda s: numbers(1).permute_sample(epochs=0), "epochs must be positive"),
        (lambda s: s.queue(1, 0), "queue_size must be positive"),
        (lambda s: s.queue(0, 1), "n_threads must be from 1"),
        (lambda s: s.queue(10**6, 1), "n_threads must be from 1 to 1024"),
        (lambda s: s.batch(0), "batch_size must be positive"),
        (lambda s: s.bucket("n", []), "no range"),
        (lambda s: s.bucket("n", [(2, 2, 1)]), "is empty"),
        (lambda s: s.bucket("n", [(0, 2, 0)]), "batch size must be positive"),
        (lambda s: s.bucket_by_duration(float("nan")), "max_total must be positive"),
        (lambda s: s.segment("x", 0, 0), "segment_size must be positive"),
        (lambda s: s.segment_slicing("x", -1, 0), "segment_size must be positive"),
        (lambda s: s.sample_shard("p", "i", 0), "samples_per_shard must be positive"),
        (lambda s: s.sample_shard("p", "i", 1, open_shards=0), "open_shards"),
        (lambda s: s.sample_zip_shard([], "i", 1), "at least one"),
        (lambda s: s.rotary_cache("", "n", "key"), "cache_suffix"),
        (lambda s: s.skip_errors(-1), "max_errors"),
        (lambda s: s.batch(1).stack(pad_to_multiple=0), "pad_to_multiple"),
        (lambda s: s.distribute(2, 2), "rank must be from 0 to 1"),
        (lambda s: s.distribute(0), "both rank and world_size"),
        (lambda s: s.set_epoch(-1), "epoch must be"),
        (lambda s: s.map(F.roll("x", 0, 1), rng=True), "needs no generator"),
        (lambda s: tdx.mix({}), "at least one"),
        (lambda s: tdx.mix({"a": s}, [1, 2]), "1 samplers but 2 weights"),
        (lambda s: tdx.mix({"a": s}, {"b": 1}), "'a' has no weight"),
        (lambda s: tdx.mix({"a": s}, [0]), "must be positive"),
        (lambda s: F.right_pad_sequence_frame("x", "n", 0, 0), "frame_size must be positive"),
        (lambda s: F.right_truncate_sequence_frame("x", "n", 0, 0), "frame_size must be positive"),
        (lambda s: F.random_roll("x", 0, 2, 1), "must not exceed"),
        (lambda s: F.rename({"a": "c", "b": "c"}), "two fields"),
        (lambda s: F.in_range("n", 2, 1), "is empty"),
        (long_chain, "at most 4000 stages"),
    ],
)
def test_bad_arguments_raise_when_the_pipeline_is_built(build, cause):
    with pytest.raises(ValueError, match=cause):
        build(numbers(3).iterate())


def test_functions_of_the_wrong_kind_are_refused():
    sampler = numbers(1).iterate()
    for build in (
        lambda: sampler.map(3),
        lambda: sampler.filter(F.roll("x", 0, 1)),
        lambda: numbers(1).filter(3),
    ):
        with pytest.raises(TypeError):
            build()
