"""The examples in the docstrings of the corpus readers, the shard functions and `show` run."""

import doctest
import shutil

import pytest
import torch

import torchdataxx as tdx

FUNCTIONS = [getattr(module, name) for module in (tdx.corpora, tdx.shards) for name in module.__all__] + [tdx.show]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_example(function, corpus, monkeypatch):
    monkeypatch.chdir(corpus.parent)
    shutil.copy(corpus / "wavs" / "LJ001-0000.wav", "speech.wav")
    [test] = doctest.DocTestFinder().find(function, globs={"tdx": tdx, "torch": torch, "F": tdx.functional})
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted > 0
    assert failed == 0
