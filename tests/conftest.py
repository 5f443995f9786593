import os
import signal
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, and the processes that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

SENTENCES = ["Hello world.", "The loader reads speech.", "It pads each batch, and never waits.", "Good night!"]


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("TORCHDATAXX_TEST_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the public speech samples; TORCHDATAXX_TEST_DATA names their folder")
    return folder


@pytest.fixture
def corpus(tmp_path):
    """Twelve noisy tones of different lengths, in LJSpeech's layout."""
    folder = tmp_path / "corpus"
    (folder / "wavs").mkdir(parents=True)
    random = np.random.default_rng(0)
    rows = []
    for number in range(12):
        time = np.arange(22050 + 2000 * number) / 22050
        wave = 0.3 * np.sin(2 * np.pi * (120 + 15 * number) * time) + 0.02 * random.standard_normal(len(time))
        soundfile.write(folder / "wavs" / f"LJ001-{number:04}.wav", wave, 22050, "PCM_16")
        sentence = SENTENCES[number % len(SENTENCES)]
        rows.append(f"LJ001-{number:04}|{sentence}|{sentence}\n")
    (folder / "metadata.csv").write_text("".join(rows))
    return folder
