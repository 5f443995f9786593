"""Each stage beside a few lines of plain Python."""

import collections

import pytest
import torch
from streams import field, numbers, plain, take

import torchdataxx as tdx
from torchdataxx import functional as F


@pytest.fixture
def source():
    return numbers(40).permute_sample(seed=3, epochs=1)


@pytest.fixture
def items(source):
    return list(source.map(dict))


def of(*items):
    return tdx.immediate_dataset({f"k{index}": item for index, item in enumerate(items)}).iterate()


def test_map_and_filter(source, items):
    result = source.map(lambda item: {"n": item["n"] ** 2}).filter(lambda item: item["n"] % 3)
    assert field(result) == [item["n"] ** 2 for item in items if item["n"] % 3]


def test_batch_and_flatten(source, items):
    chunks = [items[start : start + 7] for start in range(0, 40, 7)]
    assert plain(list(source.batch(7))) == plain(chunks)
    assert plain(list(source.batch(7, drop_last=True))) == plain(chunks[:-1])
    assert plain(list(source.batch(7).flatten())) == plain(items)
    assert field(source.batch(7).map(lambda item: {"n": -item["n"]})) == [
        [-item["n"] for item in chunk] for chunk in chunks
    ]


@pytest.mark.parametrize("drop_last", [False, True])
def test_bucket(source, items, drop_last):
    partition = [(0, 10, 3), (5, 20.5, 4), (30, 39, 2)]
    buckets, expected = [[], [], []], []
    for n in field(items):
        for bucket, (low, high, size) in zip(buckets, partition, strict=True):
            if low <= n < high:
                bucket.append(n)
                if len(bucket) == size:
                    expected.append(sorted(bucket, reverse=True))
                    bucket.clear()
                break
    expected += [sorted(bucket, reverse=True) for bucket in buckets if bucket and not drop_last]
    assert field(source.bucket("n", partition, drop=True, drop_last=drop_last)) == expected


def test_an_item_in_no_bucket_is_an_error():
    with pytest.raises(tdx.PipelineError, match=r"key '002'.*'n' of 2 is in no range"):
        list(numbers(3).iterate().bucket("n", [(0, 2, 5)]))


def test_zip_dataset():
    other = tdx.immediate_dataset({"a": {"n": 9, "extra": 1}})
    sampler = of({"n": 1, "name": "a"}, {"name": "b"}).zip_dataset(other, "name")
    assert sampler.sample() == {"n": 1, "name": "a", "key": "k0", "extra": 1}
    with pytest.raises(tdx.PipelineError, match="no key 'b'"):
        sampler.sample()


@pytest.mark.parametrize("size", [1, 4, 31])
@pytest.mark.parametrize("dim", [0, 1, -1])
def test_segment(source, items, size, dim):
    def widen(item):
        return {"x": torch.stack([item["x"], -item["x"]], 1 - dim % 2)}

    joined = torch.cat([widen(item)["x"] for item in items], dim)
    expected = [{"x": piece} for piece in joined.split(size, dim) if piece.size(dim) == size]
    assert plain(list(source.map(widen).segment("x", size, dim))) == plain(expected)


def test_segment_classwise(source, items):
    buffers, expected = collections.defaultdict(list), []
    for item in items:
        buffer = buffers[item["speaker"]]
        buffer += item["x"].tolist()
        while len(buffer) >= 4:
            expected.append({"x": torch.tensor(buffer[:4]), "speaker": item["speaker"]})
            del buffer[:4]
    assert plain(list(source.segment_classwise("x", "speaker", 4, 0))) == plain(expected)


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ({"x": torch.ones(1).double()}, "dtypes differ"),
        ({"x": torch.ones(1, 2)}, "shapes"),
        ({"x": torch.ones(1), "sr": 8000}, "rates differ"),
    ],
)
def test_segment_refuses_what_does_not_join(second, cause):
    with pytest.raises(tdx.PipelineError, match=f"key 'k1'.*{cause}"):
        list(of({"x": torch.ones(1), "sr": 16000.0}, second).segment("x", 2, 0))


def test_segment_slicing():
    tensor = torch.arange(22).reshape(2, 11)
    rolled = [plain([{"x": piece} for piece in tensor.roll(shift, 1).split(3, 1)[:3]]) for shift in range(11)]
    batches = take(tdx.immediate_dataset({"a": {"x": tensor}}).sample(seed=0).segment_slicing("x", 3, -1), 200)
    assert {rolled.index(batch) for batch in batches} == set(range(11))
    with pytest.raises(tdx.PipelineError, match="too few for one segment"):
        of({"x": tensor}).segment_slicing("x", 3, 0).sample()


def test_rotary_cache():
    source = numbers(7).sample(seed=0)
    latest, expected = {}, []
    for item in take(source, 100):
        previous, latest[item["speaker"]] = latest.get(item["speaker"]), item
        if previous and previous["key"] != item["key"]:
            expected.append(item | {name + "_ref": value for name, value in previous.items()})
    assert take(source.rotary_cache("_ref", "speaker", "key"), len(expected)) == expected


def test_mix_follows_its_weights_and_each_source_s_order():
    sources = {"a": numbers(5).permute_sample(seed=0), "b": numbers(7).permute_sample(seed=0)}
    drawn = take(tdx.mix(sources, {"b": 3, "a": 1}, seed=0), 4000)
    assert drawn == take(tdx.mix(sources, [1, 3], seed=0), 4000)
    assert field(drawn, "source").count("b") == pytest.approx(3000, abs=90)
    for name, source in sources.items():
        own = [item["n"] for item in drawn if item["source"] == name]
        assert own == field(take(source, len(own)))


def test_mixed_sources_with_one_seed_get_independent_noise():
    silence = tdx.immediate_dataset({str(n): {"wave": torch.ones(500)} for n in range(20)})
    noisy = silence.permute_sample(seed=0, epochs=1).map(F.add_noise(0))
    for source in (noisy, noisy.filter(bool).queue(2, 2)):
        mixed = tdx.mix({"ab": tdx.mix({"a": source, "b": source}, seed=0), "c": source}, seed=0)
        noises = torch.stack([item["wave"] - 1 for item in mixed])
        assert torch.corrcoef(noises).fill_diagonal_(0).abs().max() < 0.25


def test_mix_ends_when_all_have_ended_and_keeps_speakers_apart():
    people = of(*({"speaker": str(n), "speaker_id": n} for n in range(4)))
    drawn = list(tdx.mix({"a": people, "b": people, "c": people}, [100, 1, 1], seed=0))
    assert len(drawn) == len(set(field(drawn, "speaker"))) == 12
    assert sorted(field(drawn, "speaker_id")) == list(range(12))


def test_stack_agrees_with_torch(source, items):
    def enrich(item):
        return item | {
            "x": item["x"][:, None].expand(-1, 2),
            "point": item["x"][0],
            "odd": item["n"] % 2 == 1,
            "half": item["n"] / 2 or 0,
            "list": [1],
        }

    items = [enrich(item) for item in items]
    expected = torch.utils.data.default_collate(
        [{name: item[name] for name in ("n", "speaker", "duration", "point", "odd")} for item in items]
    )
    expected |= {name: field(items, name) for name in ("key", "list")}
    expected["half"] = torch.tensor(field(items, "half"), dtype=torch.float64)
    expected["x"] = torch.nn.utils.rnn.pad_sequence(field(items, "x"), batch_first=True)
    expected["x_lens"] = torch.tensor([len(item["x"]) for item in items])
    assert plain(source.map(enrich).batch(40).stack().sample()) == plain(expected)


@pytest.mark.parametrize(
    "dtype", [torch.bool, torch.int8, torch.int64, torch.float16, torch.bfloat16, torch.float32, torch.complex64]
)
@pytest.mark.parametrize("length", [5, 1_100_003])
def test_stack_pads_with_a_value_and_to_a_multiple(dtype, length):
    tensors = [torch.arange(size).remainder(7).to(dtype) for size in (length, 0, length // 2, 3)]
    value = -11.51 if dtype.is_floating_point else 1
    batch = (
        of(*({"x": x, "y": x} for x in tensors))
        .batch(4)
        .stack(pad_values={"x": value}, pad_to_multiple={"x": 8})
        .sample()
    )
    for name, filler, padded in (("x", value, -(-length // 8) * 8), ("y", 0, length)):
        expected = torch.stack([torch.cat([x, torch.full((padded - len(x),), filler, dtype=dtype)]) for x in tensors])
        assert batch[name].dtype == dtype and torch.equal(batch[name], expected)


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ({"a": 1}, {"b": 1}, r"fields of the keys 'k0' and 'k1' differ: only one has 'a', 'b'"),
        ({"a": 1}, {"a": 1, "b": 1}, "differ"),
        ({"a": 1}, {"a": "1"}, "field 'a'.*types differ: int and str"),
        ({"a": 1}, {"a": True}, "types differ"),
        ({"a": torch.ones(1)}, {"a": torch.ones(1).int()}, "field 'a'.*dtypes differ: float32 and int32"),
        ({"a": torch.ones(1, 2)}, {"a": torch.ones(1, 3)}, r"\[1, 2\] and \[1, 3\]"),
        ({"a": torch.ones(())}, {"a": torch.ones(1)}, "differ"),
        ({"sr": 16000.0}, {"sr": 22050}, "sample rates differ"),
        ({"a": torch.ones(1), "a_lens": 1}, {"a": torch.ones(1), "a_lens": 1}, "would be overwritten"),
    ],
)
def test_stack_refuses_items_that_differ(first, second, cause):
    with pytest.raises(tdx.PipelineError, match=cause):
        of(first, second).batch(2).stack().sample()


def test_stack_refuses_a_pad_value_that_does_not_fit():
    batches = of({"x": torch.ones(1, dtype=torch.uint8)}).batch(1)
    with pytest.raises(tdx.PipelineError, match="uint8 cannot hold the value -1"):
        batches.stack(pad_values={"x": -1}).sample()
    with pytest.raises(tdx.PipelineError, match="no field 'z'"):
        batches.stack(pad_values={"z": 1}).sample()


def test_repr_shows_the_pipeline():
    sampler = numbers(3).permute_sample(seed=1, epochs=2).map(F.roll("x", 0, 1)).filter(bool).batch(2).queue(4, 8)
    assert repr(sampler).split("\n") == [
        "BatchSampler(",
        "  Dataset(3 items).permute_sample(seed=1, epochs=2)",
        "  .map(roll(key='x', dim=0, shift=1))",
        "  .filter(bool)",
        "  .batch(batch_size=2)",
        "  .queue(n_threads=4, queue_size=8)",
        ")",
    ]


def test_stats_count_items_drops_and_padding(source, items):
    def slow(item):
        sum(range(100_000))
        return item

    sampler = source.filter(F.in_range("n", high=29)).map(slow).batch(30).stack().queue(2, 2)
    assert len(list(sampler)) == 1
    stats, lengths = sampler.stats(), [len(item["x"]) for item in items if item["n"] < 30]
    assert [(row.items, row.drops) for row in stats.stages] == [(40, 0), (30, 10), (30, 0), (1, 0), (1, 0), (1, 0)]
    assert stats.padding == pytest.approx(1 - sum(lengths) / (30 * max(lengths)))
    assert stats.waited > 0 and stats.stages[2].seconds > 0
    assert stats.bottleneck == max(stats.stages, key=lambda row: row.seconds).stage
    assert f"Bottleneck: {stats.bottleneck}" in str(stats)
