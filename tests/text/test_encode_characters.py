import json
import pickle
import random
import re

import pytest
import torch
from hypothesis import given, strategies
from transformers import Wav2Vec2CTCTokenizer

from torchdataxx import text


def encode(line, symbols, **options):
    return text.encode_characters_transform("text", "ids", symbols, **options)({"text": line})["ids"]


@pytest.mark.parametrize("blank", [None, 0, 99])
def test_random_text_matches_a_dict(blank):
    rng = random.Random(0)
    for _ in range(200):
        symbols = rng.choices("ab c'\0éжˈ\u0303中😀", k=8)
        line = "".join(rng.choices(symbols, k=rng.randrange(10)))
        table = {symbol: i for i, symbol in enumerate(symbols)}
        expected = [table[character] for character in line]
        if blank is not None:
            expected = [blank] + [i for known in expected for i in (known, blank)]
        for form in (symbols, "".join(symbols)):
            ids = encode(line, form, blank=blank)
            assert (ids.dtype, ids.tolist()) == (torch.int64, expected)


def test_a_longer_symbol_only_takes_up_its_id():
    assert encode("<a>", ["<a>", "a", "<", ">"]).tolist() == [2, 1, 3]


def test_an_unknown_character_is_named_or_skipped():
    with pytest.raises(ValueError, match=r"'B' \(U\+0042\)"):
        encode("aB", "_ab")
    assert encode("aB中b", "_ab", blank=0, unknown="skip").tolist() == [0, 1, 0, 2, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"symbols": []}, "no single character"), ({"blank": -1}, "blank"), ({"unknown": "drop"}, "'error' or 'skip'")],
)
def test_bad_arguments_are_refused_when_the_transform_is_built(options, message):
    with pytest.raises(ValueError, match=message):
        text.encode_characters_transform("text", "ids", **{"symbols": "ab", **options})


def test_it_pickles():
    transform = text.encode_characters_transform("text", "ids", ["_", "a"], blank=0, unknown="skip")
    assert pickle.loads(pickle.dumps(transform))({"text": "ab"})["ids"].tolist() == [0, 1, 0]


PIPER = {"_": [0], "^": [1], "$": [2], " ": [3], "h": [20], "ə": [59], "l": [24], "ˈ": [120], "o": [27], "ʊ": [100]}


def ids_of(line, symbols, **options):
    transform = pickle.loads(pickle.dumps(text.encode_characters_transform("text", "ids", symbols, **options)))
    return transform({"text": line})["ids"].tolist()


def test_pipers_layout():
    expected = [1, 0, 20, 0, 59, 0, 24, 0, 120, 0, 27, 0, 100, 0, 2]
    assert ids_of("həlˈoʊ", PIPER, start="^", end="$", blank="_") == expected
    assert ids_of("həlˈoʊ!", PIPER, start=1, end=2, blank=0, unknown="skip") == expected
    assert ids_of("", PIPER, start="^", end="$", blank="_") == [1, 0, 2]
    assert ids_of("ab", ["<s>", "</s>", "a", "b"], start="<s>", end="</s>") == [0, 2, 3, 1]


def test_a_symbol_may_have_several_ids_or_none():
    phones = {"AH": 5, "AH0": 6, "CH": [7, 8], " ": []}
    assert ids_of("CH AH0 AH", phones, blank=0) == [0, 7, 8, 0, 6, 0, 5, 0]
    with pytest.raises(Exception, match=r"'A' \(U\+0041\) is not in symbols"):
        ids_of("AE", phones)


@given(
    strategies.dictionaries(strategies.text("aʃ😀", min_size=1, max_size=3), strategies.integers(0, 2**40), min_size=1),
    strategies.text("aʃ😀b"),
)
def test_a_map_takes_the_longest_symbol(symbols, line):
    found = re.findall("|".join(sorted(symbols, key=len, reverse=True)), line)
    assert ids_of(line, symbols, unknown="skip") == [symbols[symbol] for symbol in found]


def test_a_map_equals_transformers_ctc_tokenizer(tmp_path):
    vocabulary = {"<pad>": 0, "<s>": 1, "</s>": 2, "<unk>": 3, "|": 4, "E": 5, "T": 6, "A": 7, "'": 27}
    (tmp_path / "vocab.json").write_text(json.dumps(vocabulary))
    expected = Wav2Vec2CTCTokenizer(str(tmp_path / "vocab.json"))("EAT A TEA'T").input_ids
    assert ids_of("EAT A TEA'T", vocabulary | {" ": vocabulary["|"]}) == expected


@pytest.mark.parametrize(
    ("symbols", "options", "cause"),
    [
        (PIPER, {"start": "<s>"}, "start is '<s>', which is not in symbols"),
        (PIPER, {"end": -1}, "end must be an id"),
        ({"a": [1, -1]}, {}, "'a' has a negative id"),
        ({}, {}, "symbols has no"),
    ],
)
def test_a_bad_map_or_token_raises_at_once(symbols, options, cause):
    with pytest.raises(ValueError, match=cause):
        text.encode_characters_transform("text", "ids", symbols, **options)
