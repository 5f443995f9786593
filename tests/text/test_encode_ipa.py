import json
import pickle
import random
import re
import unicodedata

import pytest
import torch

import torchdataxx as tdx
from torchdataxx import text

TWINS = str.maketrans({"“": '"', "”": '"', "«": '"', "»": '"', "—": "-", "–": "-", "…": "...", "¡": "!", "¿": "?"})
STRESSES, DIACRITICS, SEPARATORS = "ˈˌ", "\u0329\u0303ʲː", " \t\n\xa0()[]{}'’/_"


def encode_plainly(ipa, diphthongs):
    phones = [s for i, s in enumerate(text.symbols) if i > 1 and (diphthongs or not 32 <= i < 40)]
    tokens, stresses = [], ""
    for piece in re.findall("|".join([*sorted(phones, key=len, reverse=True), "."]), ipa.translate(TWINS), re.DOTALL):
        if piece in phones:
            tokens.append([piece, stresses])
            stresses = ""
        elif piece in STRESSES:
            stresses += piece
        elif piece in DIACRITICS:
            for token in [token for token in tokens if token[0] != " "][-1:]:
                token[1] += piece
        elif tokens and tokens[-1][0] == " ":
            tokens[-1][1] += piece
        else:
            tokens.append([" ", piece])
    counts = [[min(marks.count(extra), 127) for extra in text.extras] for _, marks in tokens]
    return [text.symbols.index(symbol) for symbol, _ in tokens], counts


def tokens(ipa, **options):
    """Each token's symbol, followed by its extras."""
    ids, extra = text.encode_ipa(ipa, **options)
    return [
        text.symbols[i] + "".join(mark * count for mark, count in zip(text.extras, row, strict=True))
        for i, row in zip(ids.tolist(), extra.tolist(), strict=True)
    ]


def test_tables_agree_with_each_other():
    assert (text.n_symbol, text.n_extra) == (len(text.symbols), len(text.extras)) == (124, 16)
    assert text.symbol_to_id == {symbol: i for i, symbol in enumerate(text.symbols)}


def test_tables_are_those_of_torchdata_xx(shared_data):
    expected = json.loads((shared_data / "text" / "symbols.json").read_text(encoding="utf-8"))
    assert {"symbols": text.symbols, "extras": text.extras} == expected


@pytest.mark.parametrize("diphthongs", [True, False])
def test_random_ipa_matches_plain_python(diphthongs):
    rng = random.Random(0)
    pieces = text.symbols[1:] + (text.extras + text.symbols[32:43]) * 3 + [*SEPARATORS, *map(chr, TWINS)]
    for _ in range(1000):
        ipa = "".join(rng.choices(pieces, k=rng.randrange(20)))
        ids, extra = text.encode_ipa(ipa, diphthongs=diphthongs)
        assert (ids.tolist(), extra.tolist()) == encode_plainly(ipa, diphthongs), ipa


@pytest.mark.parametrize(
    ("ipa", "expected"),
    [
        ("tʃˈɔɪs", ["tʃ", "ɔɪˈ", "s"]),
        ("aˈɪ", ["a", "ɪˈ"]),
        ("ˈɑ̃ːn̩", ["ɑˈ\u0303ː", "n\u0329"]),
        ("a , “b…”", ["a", ' ",', "b", ' "...']),
        ("a(b)_c", ["a", " ", "b", " ", "c"]),
        ("a" + "!" * 300, ["a", " " + "!" * 127]),
        ("t͡ʃd̪", ["tʃ", "d"]),
    ],
)
def test_where_marks_count(ipa, expected):
    assert tokens(ipa) == expected


def test_diphthongs_can_be_split_but_affricates_stay():
    assert tokens("tʃˈɔɪs", diphthongs=False) == ["tʃ", "ɔˈ", "ɪ", "s"]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_either_unicode_form_gives_the_same_ids(form):
    assert tokens(unicodedata.normalize(form, "ɪç ãõ")) == ["ɪ", "ç", " ", "a\u0303", "o\u0303"]


@pytest.mark.parametrize(("ipa", "length"), [("", 0), ("ˈ", 0), ("ab", 2)])
def test_types_and_shapes(ipa, length):
    ids, extra = text.encode_ipa(ipa)
    assert (ids.dtype, ids.shape, extra.dtype, extra.shape) == (torch.int32, (length,), torch.int8, (length, 16))


@pytest.mark.parametrize("letter", ["ж", "Q", "5", "ʰ", "😀", "\0", "\ufffd"])
def test_an_unknown_letter_is_named_or_skipped(letter):
    with pytest.raises(ValueError, match=rf"U\+{ord(letter):04X}.*phonemize it first"):
        text.encode_ipa(f"a{letter}ɪ")
    assert tokens(f"a{letter}ɪ", unknown="skip") == ["a", "ɪ"]


def test_transform_marks_the_ends_and_counts():
    item = text.encode_ipa_transform("ipa", "phone", "extra", "n")({"ipa": "həlˈoʊ!"})
    assert (item["phone"].tolist(), item["extra"].tolist()) == encode_plainly("<həlˈoʊ!>", diphthongs=True)
    assert (item["n"], item["n_vowel"]) == (6, 2)


def test_transform_keeps_its_options_through_pickle():
    transform = text.encode_ipa_transform("ipa", "phone", "extra", "n", diphthongs=False, unknown="skip")
    assert pickle.loads(pickle.dumps(transform))({"ipa": "oʊж"})["n_vowel"] == 2


def test_a_bad_option_is_refused_when_the_transform_is_built():
    with pytest.raises(ValueError, match="'error' or 'skip'"):
        text.encode_ipa_transform("ipa", "phone", "extra", "n", unknown="ignore")


def test_an_error_in_a_pipeline_names_the_item_and_the_letter():
    dataset = tdx.immediate_dataset({"bad-one": {"ipa": "aж"}})
    with pytest.raises(tdx.PipelineError, match=r"bad-one.*ж"):
        list(dataset.iterate().map(text.encode_ipa_transform("ipa", "phone", "extra", "n")))


def test_torchdata_xx_spellings():
    assert (text.N_symbol, text.N_extra) == (124, 16)
    assert text.encodeIPA(IPA="a")[0].tolist() == [2]
    transform = text.encodeIPATransform(IPAKey="i", phoneIDKey="p", extraKey="e", nPhoneKey="n")
    assert transform({"i": "a"})["p"].tolist() == [1, 2, 1]
