"""The lengths that `stack` gives for features that were made with `pad_to`."""

import pytest
import torch
from numpy.testing import assert_allclose
from transformers import WhisperFeatureExtractor

import torchdataxx as tdx
from torchdataxx import features
from torchdataxx import functional as F

from .audio_files import sound

WHISPER = features.log_mel("whisper", pad_to=48_000)


def clips(lengths, rate=16000):
    items = {f"{n:02}": {"wave": sound(length)[:, 0], "sr": rate, "speaker": 0} for n, length in enumerate(lengths)}
    return tdx.immediate_dataset(items).iterate(seed=0)


def stacked(items, **options):
    return items.batch(99).stack(**options).sample()


@pytest.mark.parametrize("pad_to", [480_000, 16_100])
def test_whispers_lengths_are_those_of_transformers_attention_mask(pad_to):
    lengths = [0, 1, 159, 160, 161, 8000, 12_345, pad_to - 161, pad_to - 1, pad_to]
    expected = WhisperFeatureExtractor()(
        [sound(length)[:, 0] for length in lengths], sampling_rate=16000, max_length=pad_to, return_attention_mask=True
    )
    batch = stacked(clips(lengths).map(features.log_mel("whisper", pad_to=pad_to)))
    assert batch["mel_lens"].tolist() == expected["attention_mask"].sum(1).tolist()
    assert_allclose(batch["mel"].mT, expected["input_features"], atol=1e-3)
    batch = stacked(clips(lengths).map(features.spectrogram("whisper", pad_to=pad_to)))
    assert batch["spectrogram_lens"].tolist() == expected["attention_mask"].sum(1).tolist()


@pytest.mark.parametrize("transform", [features.log_mel, features.spectrogram])
@pytest.mark.parametrize("preset", ["hifigan", "vits", "tacotron2", "kaldi", "lhotse"])
def test_other_presets_count_the_frames_of_the_unpadded_clip(transform, preset):
    items = clips([0, 255, 256, 399, 400, 5000], 16000 if preset in ("kaldi", "lhotse") else 22050)
    padded = stacked(items.map(transform(preset, out_key="x", pad_to=9000)))
    assert padded["x_lens"].tolist() == [len(item["x"]) for item in items.map(transform(preset, out_key="x"))]
    assert padded["x"].size(1) > padded["x_lens"].max()


def test_whisper_without_padding_counts_the_frames_that_it_has():
    assert stacked(clips([161, 1000]).map(features.log_mel("whisper")))["mel_lens"].tolist() == [1, 6]


LATER = {
    "spec_augment": (features.spec_augment(), "mel", [10, 250]),
    "rename": (F.rename({"mel": "x"}), "x", [10, 250]),
    "select": (F.select(["mel"]), "mel", [10, 250]),
    "truncate": (F.right_truncate_sequence_frame("mel", "n", 0, 200), "mel", [10, 200]),
    "roll the bins": (F.roll("mel", 1, 3), "mel", [10, 250]),
    "roll the frames": (F.roll("mel", 0, 3), "mel", [300, 300]),
    "python": (lambda item: item, "mel", [10, 250]),
    "python scales": (lambda item: item | {"mel": item["mel"].half() * 2}, "mel", [10, 250]),
    "python renames": (lambda item: {"x": item["mel"]}, "x", [10, 250]),
    "python cuts": (lambda item: {"x": item["mel"][:100]}, "x", [10, 100]),
    "python transposes": (lambda item: {"mel": item["mel"].T}, "mel", [80, 80]),
    "python replaces": (lambda item: {"mel": torch.ones(77, 2)}, "mel", [77, 77]),
}


@pytest.mark.parametrize(("transform", "field", "lengths"), LATER.values(), ids=LATER)
def test_the_length_follows_the_field_through_later_transforms(transform, field, lengths):
    items = clips([1600, 40_000]).map(WHISPER).map(transform).queue(2, 2)
    assert stacked(items)[f"{field}_lens"].tolist() == lengths


def test_both_clips_of_a_pair_keep_their_lengths():
    pairs = clips([160, 320, 480]).map(WHISPER).rotary_cache("_ref", "speaker").map(dict).queue(2, 2)
    batch = stacked(pairs, pad_to_multiple={"mel": 64})
    assert (batch["mel_lens"].tolist(), batch["mel_ref_lens"].tolist()) == ([2, 3], [1, 2])
    assert batch["mel"].shape == (2, 320, 80)


def test_spec_augment_masks_a_padded_clip_as_it_would_the_clip_alone():
    wave = torch.rand(16000, generator=torch.Generator().manual_seed(0))
    clips = tdx.immediate_dataset({"a": {"wave": wave, "sr": 16000}}).iterate(seed=0)
    padded = clips.map(features.log_mel("kaldi", pad_to=160_000))
    alone = clips.map(features.log_mel("kaldi")).map(features.spec_augment()).sample()["mel"]
    masked = padded.map(features.spec_augment()).sample()["mel"]
    assert torch.allclose(masked[: len(alone)], alone, atol=1e-4)
    assert masked[len(alone) :].equal(padded.sample()["mel"][len(alone) :])
