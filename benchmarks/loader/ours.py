"""Our side: the pipeline that the README teaches, with default settings."""

from collections.abc import Iterator

import torchdataxx as tdx
from torchdataxx import features
from torchdataxx import functional as F

from .corpus import FLAC_RATE, Corpus
from .workloads import CROP, NOISY_SHARE, QUEUE, SHORT_HOP, SPEEDS, WHISPER_FRAMES, WORKERS, Batches, Workload


def batches(workload: Workload, corpus: Corpus) -> Batches:
    items = dataset(workload, corpus).permute_sample(seed=0)
    for transform in transforms(workload, corpus):
        items = items.map(transform)
    field = "mel" if workload.gives_features else "wave"
    if workload.gives_features:
        items = items.map(F.select([field]))
    for batch in items.batch(workload.batch_size).stack().queue(WORKERS, QUEUE):
        yield batch[field], batch[f"{field}_lens"]


def dataset(workload: Workload, corpus: Corpus) -> tdx.Dataset:
    match workload.name:
        case "packed":
            return tdx.load_shards(corpus.folder("packed"))
        case "parquet":
            return tdx.corpora.table(corpus.folder("parquet"))
    return tdx.corpora.folder(corpus.folder(workload.files))


def transforms(workload: Workload, corpus: Corpus) -> list[tdx.ItemTransform]:
    read = F.read_audio_transform(
        mono=True,
        sample_rate=FLAC_RATE if workload.resamples_from else None,
        crop=CROP if workload.name == "crop" else None,
    )
    match workload.name:
        case "mel":
            return [read, features.log_mel("tacotron2")]
        case "asr":
            noise = F.add_noise(14, tdx.corpora.folder(corpus.folder("wav")), probability=NOISY_SHARE)
            return [read, F.change_speed(SPEEDS), noise, features.log_mel("kaldi"), features.spec_augment()]
        case "whisper":
            return [read, features.log_mel("whisper", pad_to=WHISPER_FRAMES * SHORT_HOP)]
    return [read]


def phonemes(workload: Workload, corpus: Corpus) -> Iterator[list[str]]:
    lines = tdx.immediate_dataset({f"{number:05}": {"text": line} for number, line in enumerate(corpus.sentences())})
    sampler = (
        lines.iterate()
        .map(tdx.text.phonemize_transform("text", "ipa"))
        .batch(workload.batch_size)
        .stack()
        .queue(WORKERS, QUEUE)
    )
    while True:
        yield from (batch["ipa"] for batch in sampler)
