"""Every example in the README, the manual and the generated reference runs."""

import doctest
import re
import shutil
from pathlib import Path

import pytest
import torch

import torchdataxx as tdx

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *sorted((ROOT / "generated").rglob("*.md"))]


def examples(page):
    # The reference's Python blocks are signatures.
    languages = "pycon" if page.is_relative_to(ROOT / "generated") else "python|pycon"
    return re.findall(rf"^```(?:{languages})\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def lay_out_speakers(root, clips):
    """Twenty speakers, with from one to twelve clips each."""
    for speaker in range(20):
        folder = root / f"id{speaker:05}" / "video"
        folder.mkdir(parents=True)
        for clip in clips[speaker % len(clips) :]:
            (folder / clip.name).hardlink_to(clip)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, corpus, monkeypatch):
    monkeypatch.chdir(corpus.parent)
    shutil.copy(corpus / "wavs" / "LJ001-0000.wav", "speech.wav")
    Path("LJSpeech-1.1").symlink_to(corpus)
    lay_out_speakers(Path("voxceleb"), sorted((corpus / "wavs").iterdir()))
    names = {
        "torch": torch,
        "tdx": tdx,
        "F": tdx.functional,
        "audio": tdx.audio,
        "text": tdx.text,
        "__name__": "example",
    }
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for block in examples(page):
        if block.startswith(">>>"):
            test = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert runner.run(test, clear_globs=False).failed == 0
            names = test.globs
        else:
            exec(compile(block, str(page), "exec"), names)


@pytest.mark.parametrize(
    "page", [*PAGES, *sorted((ROOT / "docs" / "cwrapxx").glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
