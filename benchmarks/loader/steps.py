"""What the peers do to each clip in Python, in the fastest form that we have found."""

import random

import numpy as np
import soundfile
import soxr
import torch

from .corpus import FLAC_RATE, WAV_RATE
from .workloads import HOP, N_FFT, N_MELS, NOISY_SHARE, SHORT_HOP, SHORT_WINDOW, SPEEDS, WHISPER_FRAMES, Workload

HANN, SHORT_HANN = torch.hann_window(N_FFT), torch.hann_window(SHORT_WINDOW)
MEL_WEIGHTS = torch.rand(N_FFT // 2 + 1, N_MELS)  # a dense product costs the same whatever the weights


def scaled(pcm: np.ndarray) -> np.ndarray:
    """Reading int16 and scaling it here is about twice as fast as asking libsndfile for floats."""
    floats: np.ndarray = np.multiply(pcm, np.float32(2**-15), dtype=np.float32)
    return floats


class Steps:
    def __init__(self, workload: Workload, noises: list[str]) -> None:
        self.workload, self.noises = workload, noises

    def __call__(self, wave: np.ndarray) -> np.ndarray:
        if self.workload.resamples_from:
            return np.asarray(soxr.resample(wave, self.workload.resamples_from, FLAC_RATE, quality="HQ"))
        match self.workload.name:
            case "mel":
                return log_mel(wave)
            case "asr":
                return masked(filter_banks(self.with_noise(at_random_speed(wave)), 512))
            case "whisper":
                return as_whisper(filter_banks(wave, SHORT_WINDOW))
        return wave

    def with_noise(self, wave: np.ndarray) -> np.ndarray:
        if random.random() >= NOISY_SHARE:
            return wave
        pcm = soundfile.read(random.choice(self.noises), len(wave) * WAV_RATE // FLAC_RATE, dtype="int16")[0]
        noise = np.resize(soxr.resample(scaled(pcm), WAV_RATE, FLAC_RATE, quality="HQ"), len(wave))
        gain = 0.2 * np.sqrt(np.einsum("i,i", wave, wave) / np.einsum("i,i", noise, noise))
        return np.asarray(wave + noise * np.float32(gain))


def log_mel(wave: np.ndarray) -> np.ndarray:
    bins = torch.stft(torch.from_numpy(wave), N_FFT, HOP, window=HANN, return_complex=True).numpy()
    magnitudes = torch.from_numpy(np.abs(bins))  # NumPy's complex abs is far faster than torch's
    return (magnitudes.T @ MEL_WEIGHTS).clamp_(min=1e-5).log_().numpy()


def filter_banks(wave: np.ndarray, n_fft: int) -> np.ndarray:
    bins = torch.stft(torch.from_numpy(wave), n_fft, SHORT_HOP, SHORT_WINDOW, SHORT_HANN, return_complex=True).numpy()
    powers = torch.from_numpy(bins.real**2 + bins.imag**2)
    return (powers.T @ MEL_WEIGHTS[: len(powers)]).clamp_(min=1e-10).log_().numpy()


def at_random_speed(wave: np.ndarray) -> np.ndarray:
    speed = random.choice(SPEEDS)
    return wave if speed == 1 else np.asarray(soxr.resample(wave, FLAC_RATE * speed, FLAC_RATE, quality="HQ"))


def masked(mel: np.ndarray) -> np.ndarray:
    mean = mel.mean()
    for _ in range(2):
        band, frame = random.randrange(N_MELS), random.randrange(len(mel))
        mel[:, band : band + random.randrange(27)] = mean
        mel[frame : frame + random.randrange(100)] = mean
    return mel


def as_whisper(mel: np.ndarray) -> np.ndarray:
    """The frames of the padding are constant, so only the clip's own were computed."""
    floor = mel.max() - 8
    own = (np.maximum(mel[:WHISPER_FRAMES], floor) + 4) / 4
    return np.pad(own, ((0, WHISPER_FRAMES - len(own)), (0, 0)), constant_values=(floor + 4) / 4)
