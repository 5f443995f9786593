"""The peers, each in the fastest form that we have found for it."""

import collections
import ctypes
import functools
import io
import itertools
import multiprocessing
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import torch
from torch.utils.data import DataLoader

from .corpus import FLAC_RATE, WAV_RATE, Corpus
from .steps import Steps, scaled
from .workloads import CROP, HOP, N_FFT, N_MELS, QUEUE, WORKERS, Batch, Batches, Workload


def tune_process() -> None:
    """One thread for each worker, and an allocator that keeps batch-sized blocks, which saves their page faults."""
    torch.set_num_threads(1)
    m_trim_threshold, m_mmap_threshold = -1, -3
    ctypes.CDLL(None).mallopt(m_trim_threshold, 2**30)
    ctypes.CDLL(None).mallopt(m_mmap_threshold, 2**25)


def read_with_soundfile(steps: Steps, source: str | io.BytesIO) -> np.ndarray:
    with soundfile.SoundFile(source) as file:
        if file.subtype != "PCM_16":
            return steps(file.read(dtype="float32"))
        if steps.workload.name == "crop":
            file.seek(random.randrange(file.frames - CROP))
            return scaled(file.read(CROP, dtype="int16"))
        return steps(scaled(file.read(dtype="int16")))


def steps_for(workload: Workload, corpus: Corpus) -> Steps:
    return Steps(workload, noises=corpus.paths("wav"))


def padded(clips: list[np.ndarray]) -> Batch:
    lengths = list(map(len, clips))
    batch = np.zeros((len(clips), max(lengths), *clips[0].shape[1:]), np.float32)
    for index, clip in enumerate(clips):
        batch[index, : len(clip)] = clip
    return torch.from_numpy(batch), torch.tensor(lengths)


def path_batches(workload: Workload, corpus: Corpus) -> Iterator[list[str]]:
    paths = corpus.paths(workload.files)
    stream = itertools.chain.from_iterable(random.sample(paths, len(paths)) for _ in itertools.count())
    while True:
        yield list(itertools.islice(stream, workload.batch_size))


class Lookup(torch.utils.data.Dataset[Any]):
    def __init__(self, load: Callable[[Any], Any]) -> None:
        self.load = load

    def __getitem__(self, index: Any) -> Any:
        return self.load(index)


def dataloader(workload: Workload, corpus: Corpus, workers: int = WORKERS) -> Batches:
    clips = Lookup(functools.partial(read_with_soundfile, steps_for(workload, corpus)))
    order = path_batches(workload, corpus)
    start = "fork" if workers else None
    yield from DataLoader(
        clips, batch_sampler=order, collate_fn=padded, num_workers=workers, multiprocessing_context=start
    )


def lhotse(workload: Workload, corpus: Corpus) -> Batches:
    from lhotse import CutSet, Recording
    from lhotse.dataset import SimpleCutSampler

    steps = steps_for(workload, corpus)

    def load(cuts: CutSet) -> Batch:
        if workload.name == "crop":
            cuts = cuts.truncate(max_duration=CROP / WAV_RATE, offset_type="random")
        return padded([steps(cut.load_audio()[0]) for cut in cuts])

    paths = corpus.paths(workload.files)
    random.shuffle(paths)
    sampler = SimpleCutSampler(
        CutSet.from_cuts(Recording.from_file(path).to_cut() for path in paths).repeat(), max_cuts=workload.batch_size
    )
    yield from DataLoader(
        Lookup(load), batch_size=None, sampler=sampler, num_workers=WORKERS, multiprocessing_context="fork"
    )


def spdl(workload: Workload, corpus: Corpus) -> Batches:
    from spdl.io import load_wav, to_numpy
    from spdl.pipeline import PipelineBuilder

    steps = steps_for(workload, corpus)

    def read_wav(path: str) -> Any:
        pcm = to_numpy(load_wav(Path(path).read_bytes()))[:, 0]
        if workload.name == "crop":
            start = random.randrange(len(pcm) - CROP)
            pcm = pcm[start : start + CROP]
        return steps(scaled(pcm))

    read = read_wav if workload.files == "wav" else functools.partial(read_with_soundfile, steps)
    # A task for each batch, not each clip, keeps the event loop from becoming the limit.
    stages = (
        PipelineBuilder()
        .add_source(path_batches(workload, corpus))
        .pipe(lambda paths: padded(list(map(read, paths))), concurrency=WORKERS)
    )
    pipeline = stages.add_sink(QUEUE).build(num_threads=WORKERS)
    with pipeline.auto_stop():
        yield from pipeline


def mlx_data(workload: Workload, corpus: Corpus) -> Batches:
    import mlx.data

    files = mlx.data.buffer_from_vector([{"clip": path.encode()} for path in corpus.paths(workload.files)])
    clips = (
        files.shuffle()
        .to_stream()
        .repeat(-1)
        .load_audio("clip", sample_rate=FLAC_RATE if workload.resamples_from else 0)
        .squeeze("clip", -1)
    )
    if workload.name == "crop":
        clips = clips.random_slice("clip", 0, CROP)
    if workload.gives_features:
        clips = clips.key_transform("clip", steps_for(workload, corpus))
    for batch in clips.shape("clip", "length", 0).batch(workload.batch_size).prefetch(QUEUE, WORKERS):
        yield torch.from_numpy(batch["clip"]), torch.from_numpy(batch["length"])


def dali(workload: Workload, corpus: Corpus) -> Batches:
    """On the processor, where it needs no GPU."""
    from nvidia.dali import fn, pipeline_def

    def graph() -> Any:
        files, _ = fn.readers.file(files=corpus.paths(workload.files), shuffle_after_epoch=True)
        rate = FLAC_RATE if workload.resamples_from else None
        clips, _ = fn.decoders.audio(files, downmix=True, sample_rate=rate)
        if workload.name == "mel":
            powers = fn.spectrogram(clips, nfft=N_FFT, window_length=N_FFT, window_step=HOP, layout="tf")
            clips = fn.to_decibels(fn.mel_filter_bank(powers, nfilter=N_MELS, sample_rate=WAV_RATE), reference=1.0)
        return fn.pad(clips), clips.shape()

    pipeline = pipeline_def(graph)(
        batch_size=workload.batch_size,
        num_threads=WORKERS,
        device_id=None,
        prefetch_queue_depth=QUEUE,
        exec_dynamic=False,
    )
    while True:
        batch, shapes = pipeline.run()
        lengths = shapes.as_array()[:, 0].astype(np.int64)
        yield torch.from_numpy(np.asarray(batch.as_tensor())), torch.from_numpy(lengths)


def hugging_face(workload: Workload, corpus: Corpus) -> Batches:
    import datasets

    steps = steps_for(workload, corpus)

    def collate(rows: list[dict[str, Any]]) -> Batch:
        return padded([read_with_soundfile(steps, io.BytesIO(row["audio"]["bytes"])) for row in rows])

    file = corpus.folder("parquet") / "train.parquet"
    clips = datasets.Dataset.from_parquet(str(file), cache_dir=str(corpus.folder("datasets")))
    order = (random.sample(range(len(clips)), workload.batch_size) for _ in itertools.count())
    yield from DataLoader(
        clips, batch_sampler=order, collate_fn=collate, num_workers=WORKERS, multiprocessing_context="fork"
    )


@functools.cache
def espeak_backend() -> Any:
    from phonemizer.backend import EspeakBackend

    return EspeakBackend("en-us", preserve_punctuation=True, with_stress=True, language_switch="remove-flags")


def phonemize(lines: list[str]) -> list[str]:
    return list(espeak_backend().phonemize(lines, strip=True))


def phonemizer(workload: Workload, corpus: Corpus) -> Iterator[list[str]]:
    lines, size = corpus.sentences(), workload.batch_size
    chunks = itertools.cycle(lines[start : start + size] for start in range(0, len(lines), size))
    with multiprocessing.get_context("fork").Pool(WORKERS) as pool:
        ahead = collections.deque(pool.apply_async(phonemize, [next(chunks)]) for _ in range(WORKERS + QUEUE))
        for chunk in chunks:
            ahead.append(pool.apply_async(phonemize, [chunk]))
            yield ahead.popleft().get()


AUDIO_PEERS: dict[str, Callable[[Workload, Corpus], Batches]] = {
    "DataLoader, 0 workers": functools.partial(dataloader, workers=0),
    "DataLoader": dataloader,
    "Lhotse": lhotse,
    "SPDL": spdl,
    "mlx-data": mlx_data,
    "DALI": dali,
    "datasets": hugging_face,
}
DALI_WORKLOADS = ("wav", "flac", "resample", "mel", "opus", "packed")


def peers_for(workload: Workload) -> list[str]:
    if workload.name == "phonemes":
        return ["phonemizer"]
    if workload.name == "parquet":
        return ["datasets"]
    unable = {"datasets"} if workload.name in DALI_WORKLOADS else {"datasets", "DALI"}
    return [name for name in AUDIO_PEERS if name not in unable]
