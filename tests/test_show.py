import subprocess
import sys

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import torchdataxx as tdx
from torchdataxx import functional as F

pyplot = pytest.importorskip("matplotlib.pyplot")


def test_an_item_shows_its_wave_features_and_text(tmp_path):
    wave, mel = np.int16([0, 16384, -32768]), torch.rand(50, 80, requires_grad=True)
    text = r"It costs $5 or $\frac{6"
    figure = tdx.show({"wave": wave, "sr": 2, "mel": mel, "text": text, "n": 3}, tmp_path / "item.png")
    top, bottom = figure.axes
    assert top.get_title("left") == f"text: {text}"
    assert_allclose(top.lines[0].get_xydata(), [[0, 0], [0.5, 0.5], [1, -1]])
    assert_array_equal(bottom.images[0].get_array(), mel.detach().T)
    assert pyplot.imread(tmp_path / "item.png").std() > 0.1
    assert pyplot.get_fignums() == []


@pytest.mark.parametrize("is_stacked", [True, False])
def test_a_batch_has_a_column_for_each_item_without_its_padding(corpus, tmp_path, is_stacked):
    clips = tdx.corpora.ljspeech(corpus).map(F.read_audio_transform()).map(tdx.features.log_mel("hifigan"))
    batches = clips.iterate().batch(5)
    figure = tdx.show((batches.stack() if is_stacked else batches).sample(), tmp_path / "batch.png", max_items=2)
    assert len(figure.axes) == 4
    for row, (top, bottom) in enumerate(zip(figure.axes[:2], figure.axes[2:], strict=True)):
        clip = clips[row]
        assert clip["text"] in top.get_title("left") and clips.keys[row] in top.get_title("left")
        outline = top.collections[0].get_paths()[0].vertices
        assert_allclose(outline.max(0), [clip["duration"], clip["wave"].max()], atol=1e-3)
        assert_array_equal(bottom.images[0].get_array(), clip["mel"].T)
        assert len(top.patches) == len(bottom.patches) == is_stacked


def test_without_a_path_it_is_shown(monkeypatch):
    shown = []
    monkeypatch.setattr(pyplot, "show", lambda: shown.append(pyplot.gcf()))
    figure = tdx.show([{"wave": torch.zeros(0)}, {"wave": torch.ones(9, 2), "ids": torch.arange(4)}])
    assert shown == [figure]
    figure.canvas.draw()
    pyplot.close(figure)


def test_what_cannot_be_shown(corpus):
    clips = tdx.corpora.ljspeech(corpus)
    with pytest.raises(ValueError, match="read the audio first"):
        tdx.show(clips[0])
    with pytest.raises(TypeError, match=r"sampler.sample\(\), not Sampler"):
        tdx.show(clips.iterate())


def test_matplotlib_is_optional():
    code = (
        "import sys; sys.modules['matplotlib'] = None; import numpy, torchdataxx as t; t.show({'wave': numpy.ones(2)})"
    )
    assert "torchdataxx[plot]" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
