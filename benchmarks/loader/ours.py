"""Our side: the pipeline that the README teaches, with default settings."""

from collections.abc import Iterator

import torchdataxx as tdx
from torchdataxx import functional as F

from .corpus import FLAC_RATE, Corpus
from .workloads import CROP, QUEUE, WORKERS, Batches, Workload


def batches(workload: Workload, corpus: Corpus) -> Batches:
    name = workload.name
    clips = (
        tdx.load_shards(corpus.folder(name)) if name == "packed" else tdx.corpora.folder(corpus.folder(workload.files))
    )
    read = F.read_audio_transform(
        mono=True, sample_rate=FLAC_RATE if name == "resample" else None, crop=CROP if name == "crop" else None
    )
    items = clips.permute_sample(seed=0).map(read)
    if name == "mel":
        items = items.map(tdx.features.log_mel("tacotron2")).map(F.select(["mel"]))
    field = "mel" if name == "mel" else "wave"
    for batch in items.batch(workload.batch_size).stack().queue(WORKERS, QUEUE):
        yield batch[field], batch[f"{field}_lens"]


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
