"""The pipelines whose checkpoints are kept in released/version-1. Each takes a rank and a world size.

Users' files must outlive releases, so neither these pipelines nor those files ever change. Commit 9aa598f wrote the
files: for each pipeline and stop, every rank's state, and the draws that came before and after it.
"""

from pathlib import Path

import torch

import torchdataxx as tdx
from torchdataxx import features, text
from torchdataxx import functional as F

FOLDER = Path(__file__).parent / "released" / "version-1"


def rows(count, prefix=""):
    return {
        f"{prefix}{n:03}": {
            "n": n,
            "speaker": n % 3,
            "duration": 1 + n * 37 % 50 / 10,
            "x": 100 * n + torch.arange(1 + n * 7 % 5),
        }
        for n in range(count)
    }


def clips(count=40, prefix=""):
    return tdx.immediate_dataset(rows(count, prefix))


def epoch(count=40):
    return clips(count).permute_sample(seed=3, epochs=1)


def fail_on_fifths(item):
    return item | {"n": item["n"] // (item["n"] % 5 != 0)}


def shards(**options):
    return tdx.list_shards(FOLDER / "shards").permute_sample(seed=4, **options)


def with_labels(item):
    return item | {"labels": FOLDER / "labels.safetensors"}


def every_transform(rank, world_size):
    noise = tdx.immediate_dataset({"hum": {"wave": torch.sin(torch.arange(4000.0)), "sr": 16000}})
    return (
        tdx.load_shards(FOLDER / "packed")
        .map(F.rename({"text": "words"}))
        .permute_sample(seed=5, epochs=1)
        .map(F.read_audio_transform(mono=True, sample_rate=1e4, crop=900))
        .map(F.resample(16000))
        .map(F.change_speed())
        .map(F.add_noise((5, 10), noise, probability=0.0001))
        .map(F.normalize_peak())
        .map(features.log_mel("kaldi", n_mels=8))
        .map(features.spec_augment(freq_width=2))
        .map(F.aligned_crop(320, 160))
        .map(F.right_pad_sequence_frame("wave", "n_frame", 0, 160))
        .map(text.phonemize_transform("words", lower=True))
        .map(text.encode_ipa_transform("ipa", "phone", "extra", "n_phone"))
        .map(text.encode_characters_transform("words", "x", ["<pad>", "'", *"abcdefgh, )"], unknown="skip"))
        .map(F.add_total_length())
        .map(F.add_int64("n_total", "wave_start", "n"))
        .map(F.select(["key", "n", "x"]))
        .batch(2)
        .stack(pad_values={"x": -1}, pad_to_multiple={"x": 4})
    )


# Their streams are the same in every release.
UNCHANGED = {
    "iterate": lambda *_: clips().iterate(),
    "sample": lambda *_: clips().sample(seed=1),
    "permute_sample": lambda *_: clips().permute_sample(seed=2),
    "passes": lambda *_: clips(7).permute_sample(seed=2, epochs=3),
    "unseeded": lambda *_: clips().permute_sample(epochs=1).map(F.random_roll("x", 0, 0, 4)),
    "map": lambda *_: epoch().map(lambda item, rng: item | {"n": int(rng.integers(99))}, rng=True).queue(2, 2),
    "every transform": every_transform,
    "filter": lambda *_: epoch().filter(F.in_range("duration", 2, 5.5)).filter(lambda item: item["n"] % 4),
    "zip_dataset": lambda *_: epoch().map(F.select(["key"])).zip_dataset(clips(50)),
    "batch": lambda *_: epoch().batch(3, drop_last=True).stack().pin_memory().to("cpu"),
    "flatten": lambda *_: epoch().batch(6).flatten(),
    "bucket": lambda *_: epoch().bucket("duration", [(0, 3, 4), (3, 5, 3)], drop=True),
    "skip_errors": lambda *_: epoch().map(fail_on_fifths).skip_errors(6),
    "failure in a buffer": lambda *_: epoch().map(fail_on_fifths).filter(bool).batch(4).flatten(),
    "rotary_cache": lambda *_: epoch().rotary_cache("_ref", "speaker").map(F.rename({"x": "y", "x_ref": "x"})),
    "buffered pairs": lambda *_: epoch().rotary_cache("_ref", "speaker").bucket("n_ref", [(0, 20, 3), (20, 40, 4)]),
    "segment": lambda *_: epoch().segment("x", 4, 0).batch(3).flatten(),
    "segment_classwise": lambda *_: epoch().segment_classwise("x", "speaker", 7, 0),
    "segment_slicing": lambda *_: epoch().segment_slicing("x", 1, 0).flatten(),
    "mix": lambda *_: (
        tdx.mix({"a": epoch().map(F.random_roll("x", 0, 0, 4)), "b": clips(9, "b").sample(seed=8)}, [2, 1], seed=9)
        .batch(4)
        .flatten()
    ),
    "sample_shard": lambda *_: shards(epochs=1).sample_shard(open_shards=3).bucket("n", [(0, 30, 4), (30, 99, 3)]),
    "fixed visits": lambda *_: shards().sample_shard(samples_per_shard=11, open_shards=2),
    "sample_zip_shard": lambda *_: shards(epochs=1).map(with_labels).sample_zip_shard(["path", "labels"]),
}

UNCHANGED_ON_RANKS = {
    "distribute": lambda *place: epoch().batch(3).distribute(*place).map(F.random_roll("x", 0, 0, 4)).stack(),
    "uneven distribute": lambda *place: epoch().distribute(*place, even=False).filter(F.in_range("n", 4)),
    "skip_errors on ranks": lambda *place: epoch().batch(2).distribute(*place).map(fail_on_fifths).skip_errors(),
    "bucket on ranks": lambda *place: (
        clips().permute_sample(seed=3).distribute(*place).bucket("n", [(0, 9, 2), (9, 40, 3)])
    ),
    "shards on ranks": lambda *place: shards().distribute(*place).sample_shard(open_shards=2).batch(2),
    "fixed visits on ranks": lambda *place: shards(epochs=1).distribute(*place).sample_shard(samples_per_shard=8),
    "mixed shards on ranks": lambda *place: (
        tdx.mix({"a": shards(epochs=1), "b": tdx.list_shards(FOLDER / "shards").iterate(seed=0)}, seed=1)
        .distribute(*place)
        .sample_shard(samples_per_shard=3, open_shards=2)
    ),
}

# These now group the clips that remain in other batches.
REGROUPED = {
    "bucket_by_duration": lambda *_: epoch(400).bucket_by_duration(12.0).stack(),
    "bucketed passes": lambda *_: clips(30).permute_sample(seed=6, epochs=2).bucket_by_duration(20.0),
    "bucketed shards": lambda *_: shards(epochs=1).sample_shard().bucket_by_duration(11.0),
}

REGROUPED_ON_RANKS = {
    "the guide's order": lambda *place: epoch(400).bucket_by_duration(12.0).distribute(*place).map(dict).skip_errors(),
    "evaluation": lambda *place: clips(400).iterate().bucket_by_duration(12.0).distribute(*place, even=False),
    "bucketed on each rank": lambda *place: epoch(400).distribute(*place, even=False).bucket_by_duration(12.0),
    "flattened on each rank": lambda *place: (
        epoch(400).bucket_by_duration(12.0).distribute(*place, even=False).flatten()
    ),
}


def summary(element):
    """The part of an element that the files record."""
    if isinstance(element, list):
        return [summary(item) for item in element]
    kept = {name: element[name] for name in ("key", "n", "x") if name in element}
    return {name: value.tolist() if isinstance(value, torch.Tensor) else value for name, value in kept.items()}


def draw(sampler):
    try:
        return summary(sampler.sample())
    except StopIteration:
        return "end"
    except tdx.PipelineError as error:
        assert "ZeroDivisionError" in str(error)
        return "error"
