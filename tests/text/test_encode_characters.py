import pickle
import random

import pytest
import torch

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
