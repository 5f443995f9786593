"""torchdata-xx's names and keywords mean the same as ours."""

import re
from pathlib import Path

import pytest
import torch
from streams import numbers, plain

import torchdataxx as tdx
from torchdataxx import audio, text
from torchdataxx import functional as F

IRREGULAR = {"Ipa": "IPA", "ipaKey": "IPAKey", "IdKey": "IDKey", "Pcm": "PCM"}


def camel(name):
    name = re.sub(r"_(\w)", lambda match: match[1].upper(), name)
    for regular, theirs in IRREGULAR.items():
        name = name.replace(regular, theirs)
    return "IPA" if name == "ipa" else name


DATASET = numbers(3)
SAMPLER = DATASET.iterate(seed=0)
FRAMES = {"key": "x", "frame_key": "n", "dim": 0, "frame_size": 2}
SEGMENTS = {"buffer_key": "x", "segment_size": 2, "dim": 0}
SHARDS = {"shard_id_key": "i", "samples_per_shard": 2}

CALLS = [
    (tdx, "immediate_dataset", {"items": {"a": {}}}),
    (DATASET, "get_item", {"idx": 1}),
    (DATASET, "to_map", {}),
    (DATASET, "permute_sample", {}),
    (SAMPLER, "queue", {"n_threads": 2, "queue_size": 3}),
    (SAMPLER, "batch", {"batch_size": 2}),
    (SAMPLER, "bucket", {"sort_key": "n", "partition": [(0, 9, 2)]}),
    (SAMPLER, "zip_dataset", {"dataset": DATASET, "key_key": "k"}),
    (SAMPLER, "segment", SEGMENTS),
    (SAMPLER, "segment_classwise", SEGMENTS | {"class_key": "c"}),
    (SAMPLER, "segment_slicing", SEGMENTS),
    (SAMPLER, "sample_shard", SHARDS | {"shard_path_key": "p"}),
    (SAMPLER, "sample_zip_shard", SHARDS | {"shard_path_keys": ["p", "q"]}),
    (SAMPLER, "rotary_cache", {"cache_suffix": "_ref", "class_key": "c", "key_key": "k"}),
    (F, "random_roll", {"key": "x", "dim": 0, "shift_min": 1, "shift_max": 2}),
    (F, "right_pad_sequence_frame", FRAMES),
    (F, "right_truncate_sequence_frame", FRAMES),
    (F, "add_int64", {"key_a": "a", "key_b": "b", "key_c": "c", "bias": 1}),
    (F, "add_total_length", {}),
    (F, "add_total_length_with_ref", {}),
    (F, "read_file", {"path_key": "p", "text_key": "t"}),
    (F, "read_audio_transform", {"path_key": "p", "wave_key": "w", "sr_key": "s", "as_float32": False}),
    (F, "audio_pcm16_as_float32", {"wave_key": "w"}),
    (audio, "wav_save_pcm", {"wave": torch.zeros(4), "path": "b.wav", "sr": 8000, "bits": 16}),
    (audio, "read_audio", {"path": "a.wav"}),
    (audio, "resample", {"in_wave": torch.ones(8), "in_rate": 2, "out_rate": 1}),
    (text, "encode_ipa", {"ipa": "ab"}),
    (text, "encode_ipa_transform", {"ipa_key": "i", "phone_id_key": "p", "extra_key": "e", "n_phone_key": "n"}),
    (tdx, "load_shard", {"path": "a.safetensors"}),
]


@pytest.mark.parametrize(("owner", "name", "keywords"), CALLS, ids=[name for _, name, _ in CALLS])
def test_a_call_in_either_spelling(owner, name, keywords, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    audio.wav_save_pcm(torch.zeros(4), "a.wav", 8000, 16)
    tdx.save_shard({"a": {"n": 1}}, "a.safetensors")
    theirs = getattr(owner, camel(name))(**{camel(keyword): value for keyword, value in keywords.items()})
    assert repr(plain(theirs)) == repr(plain(getattr(owner, name)(**keywords)))


def test_constants():
    assert (text.N_symbol, text.N_extra, text.symbolToId) == (124, 16, text.symbol_to_id)


def test_the_docs_list_every_spelling():
    page = (Path(__file__).parents[1] / "docs" / "torchdata-xx.md").read_text()
    spellings = {camel(word) for _, name, keywords in CALLS for word in [name, *keywords] if "_" in word}
    assert [spelling for spelling in sorted(spellings) if f"`{spelling}`" not in page] == []
