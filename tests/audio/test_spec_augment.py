"""Time warp and the cap on masked frames, beside Lhotse."""

import pickle

import numpy as np
import pytest
import torch
from lhotse.dataset import signal_transforms

import torchdataxx as tdx
from torchdataxx import features

from .audio_files import draws, sound

ONLY_WARP = {"freq_masks": 0, "time_masks": 0}


def every_warp_of_lhotse(mel, factor, monkeypatch):
    """It draws a centre and then where that goes. The bounds that it asks for lead through all its choices."""
    warps, pending = [], [()]
    while pending:
        choices = pending.pop()
        answers = iter(choices)

        def randint(low, high, choices=choices, answers=answers):
            if (answer := next(answers, None)) is None:
                pending.extend((*choices, value) for value in range(low, high))
                raise LookupError
            return answer

        monkeypatch.setattr(np.random, "randint", randint)
        try:
            warps.append(signal_transforms.time_warp(mel, factor))
        except LookupError:
            continue
    return torch.stack(warps)


@pytest.mark.parametrize(("frames", "bins", "factor"), [(7, 5, 3), (8, 1, 3), (14, 80, 3), (12, 23, 1)])
def test_the_warps_are_exactly_lhotses(frames, bins, factor, monkeypatch):
    mel = torch.randn(frames, bins, generator=torch.Generator().manual_seed(0))
    ours = torch.stack(
        [item["mel"] for item in draws({"mel": mel}, features.spec_augment(time_warp=factor, **ONLY_WARP), 600)]
    )
    theirs = every_warp_of_lhotse(mel, factor, monkeypatch)
    distances = torch.cdist(ours.flatten(1), theirs.flatten(1), p=torch.inf)
    assert distances.amin(0).max() < 1e-4 and distances.amin(1).max() < 1e-4


@pytest.mark.parametrize(("frames", "count"), [(40, 3000), (600, 3000), (1500, 2000), (9000, 600)])
def test_as_many_frames_are_masked_as_by_lhotse(frames, count):
    mel = torch.arange(frames)[:, None] ** 2.0
    transform = features.spec_augment(freq_masks=0, time_masks=10, total_time_fraction=0.15)
    ours = torch.tensor([(item["mel"] != mel).sum() for item in draws({"mel": mel}, transform, count)]).float()
    torch.manual_seed(0)
    augment = signal_transforms.SpecAugment(time_warp_factor=None, num_feature_masks=0, p=1)
    theirs = (augment(mel.expand(count, -1, -1)) != mel).sum((1, 2)).float()
    assert ours.max() <= 0.15 * frames
    # Lhotse's widths stop one short of the limit.
    assert ours.mean().item() - 0.5 == pytest.approx(theirs.mean().item(), rel=0.08)
    assert ours.std().item() == pytest.approx(theirs.std().item(), rel=0.12, abs=0.4)


def test_probability_and_pickle():
    mel = torch.from_numpy(sound(300, 40))
    transform = features.spec_augment(time_warp=20, total_time_fraction=0.1, probability=0.7)
    results = [item["mel"] for item in draws({"mel": mel}, transform, 300)]
    assert 60 < sum(torch.equal(result, mel) for result in results) < 120
    again = draws({"mel": mel}, pickle.loads(pickle.dumps(transform)), 300)
    assert all(torch.equal(item["mel"], result) for item, result in zip(again, results, strict=True))


def test_padding_is_not_warped():
    clips = tdx.immediate_dataset({"a": {"wave": sound(16000), "sr": 16000}})
    augment = features.spec_augment(time_warp=20)
    alone = clips.sample(seed=0).map(features.log_mel("kaldi")).map(augment).sample()["mel"]
    padded = features.log_mel("kaldi", pad_to=32000)
    batch = clips.sample(seed=0).map(padded).map(augment).batch(1).stack().sample()
    assert batch["mel_lens"].tolist() == [len(alone)]
    assert torch.allclose(batch["mel"][0, : len(alone)], alone, atol=1e-4)
    assert torch.equal(batch["mel"][0, len(alone) :], padded(clips["a"])["mel"][len(alone) :])


def test_the_masks_of_release_0_1_stay():
    masked = [item["mel"] == 0 for item in draws({"mel": torch.ones(500, 80)}, features.spec_augment(value=0), 3)]
    found = [[int(mask.all(dim).nonzero().sum()) for dim in (0, 1)] for mask in masked]
    assert found == [[235, 15640], [1050, 10158], [667, 11235]]


@pytest.mark.parametrize("options", [{"time_warp": -1}, {"total_time_fraction": 1.5}, {"probability": float("nan")}])
def test_bad_arguments_raise_at_once(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        features.spec_augment(**options)
