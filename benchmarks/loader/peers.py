"""The peers, each in the fastest form that we have found for it."""

import collections
import ctypes
import functools
import itertools
import multiprocessing
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr
import torch
from torch.utils.data import DataLoader

from .corpus import FLAC_RATE, WAV_RATE, Corpus
from .workloads import CROP, HOP, N_FFT, N_MELS, QUEUE, WORKERS, Batch, Batches, Workload

HANN = torch.hann_window(N_FFT)
MEL_WEIGHTS = torch.rand(N_FFT // 2 + 1, N_MELS)  # a dense product costs the same whatever the weights


def tune_process() -> None:
    """One thread for each worker, and an allocator that keeps batch-sized blocks, which saves their page faults."""
    torch.set_num_threads(1)
    m_trim_threshold, m_mmap_threshold = -1, -3
    ctypes.CDLL(None).mallopt(m_trim_threshold, 2**30)
    ctypes.CDLL(None).mallopt(m_mmap_threshold, 2**25)


def scaled(pcm: np.ndarray) -> np.ndarray:
    """Reading int16 and scaling it here is about twice as fast as asking libsndfile for floats."""
    floats: np.ndarray = np.multiply(pcm, np.float32(2**-15), dtype=np.float32)
    return floats


def processed(workload: Workload, wave: np.ndarray) -> Any:
    match workload.name:
        case "resample":
            return soxr.resample(wave, WAV_RATE, FLAC_RATE, quality="HQ")
        case "mel":
            bins = torch.stft(torch.from_numpy(wave), N_FFT, HOP, window=HANN, return_complex=True).numpy()
            magnitudes = torch.from_numpy(np.abs(bins))  # NumPy's complex abs is far faster than torch's
            return (magnitudes.T @ MEL_WEIGHTS).clamp_(min=1e-5).log_().numpy()
    return wave


def read_with_soundfile(workload: Workload, path: str) -> Any:
    with soundfile.SoundFile(path) as file:
        if workload.name == "crop":
            file.seek(random.randrange(file.frames - CROP))
        return processed(workload, scaled(file.read(CROP if workload.name == "crop" else -1, dtype="int16")))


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
    clips = Lookup(functools.partial(read_with_soundfile, workload))
    order = path_batches(workload, corpus)
    start = "fork" if workers else None
    yield from DataLoader(
        clips, batch_sampler=order, collate_fn=padded, num_workers=workers, multiprocessing_context=start
    )


def lhotse(workload: Workload, corpus: Corpus) -> Batches:
    from lhotse import CutSet, Recording
    from lhotse.dataset import SimpleCutSampler

    def load(cuts: CutSet) -> Batch:
        if workload.name == "crop":
            cuts = cuts.truncate(max_duration=CROP / WAV_RATE, offset_type="random")
        return padded([processed(workload, cut.load_audio()[0]) for cut in cuts])

    paths = corpus.paths(workload.files)
    random.shuffle(paths)
    sampler = SimpleCutSampler(
        CutSet.from_cuts(Recording.from_file(path).to_cut() for path in paths).repeat(), max_cuts=workload.batch_size
    )
    yield from DataLoader(
        Lookup(load), batch_size=None, sampler=sampler, num_workers=WORKERS, multiprocessing_context="fork"
    )


def spdl(workload: Workload, corpus: Corpus) -> Batches:
    from spdl import io
    from spdl.pipeline import PipelineBuilder

    def read_wav(path: str) -> Any:
        pcm = io.to_numpy(io.load_wav(Path(path).read_bytes()))[:, 0]
        if workload.name == "crop":
            start = random.randrange(len(pcm) - CROP)
            pcm = pcm[start : start + CROP]
        return processed(workload, scaled(pcm))

    read = read_wav if workload.files == "wav" else functools.partial(read_with_soundfile, workload)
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
        .load_audio("clip", sample_rate=FLAC_RATE if workload.name == "resample" else 0)
        .squeeze("clip", -1)
    )
    if workload.name == "crop":
        clips = clips.random_slice("clip", 0, CROP)
    if workload.name == "mel":
        clips = clips.key_transform("clip", functools.partial(processed, workload))
    for batch in clips.shape("clip", "length", 0).batch(workload.batch_size).prefetch(QUEUE, WORKERS):
        yield torch.from_numpy(batch["clip"]), torch.from_numpy(batch["length"])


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
}
