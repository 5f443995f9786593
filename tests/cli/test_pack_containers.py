import numpy as np
import pytest
import torch
from ffmpeg_files import read_back, write

import torchdataxx as tdx
from torchdataxx import audio


@pytest.mark.parametrize(("codec", "tolerance"), [("aac", 2**-16), ("alac", 0)])
def test_an_m4a_corpus_packs_to_the_samples_that_ffmpeg_gives(run, tmp_path, codec, tolerance):
    (tmp_path / "corpus").mkdir()
    files = {}
    for n in range(4):
        wave = np.random.default_rng(n).uniform(-0.3, 0.3, (9000 * (n + 1), 1 + n % 2)).astype(np.float32)
        files[f"{n}.m4a"] = write(wave, "ipod", codec, 16000)
        (tmp_path / "corpus" / f"{n}.m4a").write_bytes(files[f"{n}.m4a"])
    assert "mp4 (4 clips)" in run("inspect", tmp_path / "corpus")
    run("pack", tmp_path / "corpus", tmp_path / "packed")

    packed = tdx.load_shards(tmp_path / "packed")
    assert sorted(packed.keys) == list(files)
    for key, data in files.items():
        wave, rate = audio.read_audio(packed[key]["path"], dtype=torch.float32)
        np.testing.assert_allclose(wave, read_back(data), rtol=0, atol=tolerance)
        assert (rate, packed[key]["duration"]) == (16000, len(wave) / 16000)
