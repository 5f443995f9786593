import functools
import pickle
import random
import re
import subprocess

import pytest
from phonemizer.backend import EspeakBackend

from torchdataxx import text

HARD_LINES = [
    "4.16 meters",
    "1,000",
    "-5",
    "waited… then",
    "It cost $3.50, or 1,5 euros. Or .5, or 5.",
    'He said "the apple" was (in a way) the [only] one.',
    '"Nested (marks «here»)" — ¿really? ¡Yes!',
    'to"get"her, the ("") end',
    "  odd \t spacing ,here\xa0;\nand\r\n\r\nthere  ",
    "Mr. O'Neil's U.S.A. trip, e.g. in the 1990s -- at 12:30...",
    "[[h@l'oU]] <b>bold</b> &amp; 100%",
    "plain, then the ﬁrst encyclopædia, then plain",
    "café 日本 привет 😀",
    "3.14159265358979 and 1,234,567,890,123",
    "the long sentence goes on and on " * 60,
    "",
    "?!...",
    " " * 10_000,
    "a" + " " * 10_000 + "b",
]
OTHER_LANGUAGES = {
    "en-gb": 'The water (rather cold) isn\'t for "bathing", is it?',
    "fr-fr": "Les « amis » ont payé 19,99 euros ; c'est un bon week-end !",
    "de": "Ich möchte „zwölf“ Brötchen, bitte: 3,50 Euro.",
    "es": "¿Dónde está el niño? ¡Aquí (con 25 años)!",
    "it": "L'acqua della città è «fredda», dicono gli uomini.",
    "pt-br": "Não há pão, então coma 2 maçãs.",
    "nl": "Het ijs is 's ochtends erg koud.",
    "pl": "Źdźbło trawy, chrząszcz i 5 żab.",
    "ru": "Съешь ещё этих «мягких» булок, да выпей чаю.",
}
OTHER_SCRIPTS = {"cmn": "你好，世界。", "ko": "안녕하세요, 여러분!", "hi": "नमस्ते, दुनिया।", "ar": "مرحبا، 2025"}


@functools.cache
def backend(language):
    return EspeakBackend(language, preserve_punctuation=True, with_stress=True, language_switch="remove-flags")


def assert_equals_phonemizer(lines, language="en-us"):
    results = [text.phonemize(line, language=language) for line in lines]
    assert results == backend(language).phonemize(lines, strip=True)
    return results


def assert_encodable(results):
    for ipa in results:
        assert len(text.encode_ipa(ipa)[0]) > 0 or not ipa


def test_ljspeech(shared_data):
    rows = (shared_data / "text" / "ljspeech.txt").read_text(encoding="utf-8").splitlines()
    assert len(rows) == 6000
    assert_encodable(assert_equals_phonemizer([row.split("|")[1] for row in rows]))


@pytest.mark.parametrize("line", HARD_LINES, ids=lambda line: ascii(line[:20]))
def test_hard_lines(line):
    assert_encodable(assert_equals_phonemizer([line]))


def test_random_lines():
    rng = random.Random(0)
    pieces = ["the", "a", "to", "of", "apple", "read", "for", "it's", "1", "25", "-", "'", "%", *'"(),.' * 2, *"!…«]—"]
    spaces = [" "] * 6 + ["", "", "  ", "\t", "\n", "\xa0"]
    lines = ["".join(p + rng.choice(spaces) for p in rng.choices(pieces, k=rng.randrange(12))) for _ in range(2000)]
    assert_encodable(assert_equals_phonemizer(lines))


@pytest.mark.parametrize(("language", "line"), OTHER_LANGUAGES.items(), ids=OTHER_LANGUAGES)
def test_other_languages(language, line):
    assert_encodable(assert_equals_phonemizer([line], language))


@pytest.mark.parametrize(("language", "line"), OTHER_SCRIPTS.items(), ids=OTHER_SCRIPTS)
def test_other_scripts(language, line):
    assert_equals_phonemizer([line], language)


def test_an_english_word_in_french_leaves_no_flag():
    line = "Je joue au football."
    assert "(en)" in EspeakBackend("fr-fr").phonemize([line])[0]
    assert "(" not in assert_equals_phonemizer([line], "fr-fr")[0]


def test_a_result_does_not_depend_on_the_line_before():
    first = text.phonemize("record", language="ru")
    text.phonemize("I will", language="ru")  # After this espeak-ng expects a verb.
    assert text.phonemize("record", language="ru") == first == "ɹˈɛkɔːd"


@pytest.mark.parametrize(("language", "word"), [("de", "durch"), ("da", "andre")])
def test_a_sound_without_ipa_does_not_pass_for_a_question_mark(language, word):
    ipa = text.phonemize(f"{word} {word}?", language=language)
    assert text.encode_ipa(ipa)[1][:, text.extras.index("?")].sum() == 1


@pytest.mark.parametrize(
    ("language", "unit", "sound", "count"),
    [
        ("en-us", "o e ", "oʊ", 500),
        ("en-us", "7777 ", "θ", 100),
        ("en-us", "ba", "b", 1000),
        ("en-us", "w", "b", 50),
        ("en-us", "b1", "b", 300),
        ("ko", "한국 ", "h", 100),
        ("ja", "かな", "k", 100),
    ],
)
def test_text_that_overflows_espeak_is_not_cut(language, unit, sound, count):
    assert text.phonemize(unit * count, language=language).count(sound) == count


@pytest.mark.parametrize(
    ("line", "language", "message"),
    [
        ("before\0after", "en-us", r"U\+0000 at index 6"),
        ("\x01Vfr hello", "en-us", r"U\+0001"),
        ("7" * 200, "en-us", "too long"),
        ("3." + "7" * 40, "en-us", "last digits"),
        ("10444", "ar", "random sounds"),
        ("٤٤٤", "ar", "random sounds"),
        ("a " * 50_001, "en-us", "limit is 100000"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_text_that_espeak_would_misread_is_refused(line, language, message):
    with pytest.raises(ValueError, match=message):
        text.phonemize(line, language=language)


@pytest.mark.parametrize("language", ["elvish", "", "all", "variant", "f3", "+f3", "mb-en1", "../phontab"])
def test_an_unknown_voice_is_refused_when_the_transform_is_built(language):
    with pytest.raises(ValueError, match=r"Choose one of: .*en-gb.*fr-fr"):
        text.phonemize_transform("text", "ipa", language=language)
    assert text.phonemize("yes") == "jˈɛs"


def test_the_transform_pickles():
    transform = pickle.loads(pickle.dumps(text.phonemize_transform("words", "sounds", language="es")))
    assert transform({"words": "hola"}) == {"words": "hola", "sounds": "ˈola"}


@pytest.mark.parametrize("language", ["en_gb", "EN_US"])
def test_close_voices_are_suggested(language):
    with pytest.raises(ValueError, match=r"Choose one of: (en-[\w-]+, )*en-us(, en-[\w-]+)*$"):
        text.phonemize("hi", language)


@pytest.mark.parametrize(
    ("language", "capitals", "small"),
    [("en-us", "WHY IT MIGHT", "why it might"), ("fr-fr", "ÇA A ÉTÉ", "ça a été"), ("tr", "ILIK İKİ", "ılık iki")],
)
def test_lower_reads_capitals_as_words(language, capitals, small):
    lowering = pickle.loads(pickle.dumps(text.phonemize_transform(language=language, lower=True)))
    assert lowering({"text": capitals}) == {"text": capitals, "ipa": text.phonemize(small, language)}
    assert text.phonemize_transform(language=language)({"text": capitals})["ipa"] == text.phonemize(capitals, language)
    assert text.phonemize(capitals, language) == text.phonemize(small, language)


def test_capitals_follow_the_voice_by_any_of_its_names():
    assert text.phonemize("ILIK İKİ", "Turkish") == backend("tr").phonemize(["ılık iki"], strip=True)[0]


@pytest.mark.parametrize("line", ["WHY IT MIGHT HURT US", "IT'S 12, ISN'T IT?", "TELL\nUS"])
def test_a_phrase_in_capitals_is_read_as_words_unless_lower_is_false(line):
    as_words, as_written = backend("en-us").phonemize([line.lower(), line], strip=True)
    assert as_words != as_written
    for lower, expected in {None: as_words, True: as_words, False: as_written}.items():
        transform = pickle.loads(pickle.dumps(text.phonemize_transform(lower=lower)))
        assert text.phonemize(line, lower=lower) == transform({"text": line})["ipa"] == expected


@pytest.mark.parametrize("line", ["FBI", "US", " IT. ", "US 66", "Why IT might", "the US FBI"])
def test_other_capitals_are_still_spelled(line):
    assert_equals_phonemizer([line])
    assert text.phonemize(line, lower=True) == backend("en-us").phonemize([line.lower()], strip=True)[0]


def test_capitals_among_a_script_that_has_none_are_still_spelled():
    line = "US और IT"
    assert text.phonemize(line, "hi") == text.phonemize(line, "hi", lower=False) != text.phonemize(line.lower(), "hi")


def voice_names():
    names = {"EN-us", "en-au", "de-at", "es-mx", "en+f3", "fr-fr+m1", "klingon", "English (America)", "German"}
    listing = subprocess.run(["espeak-ng", "--voices"], capture_output=True, text=True, check=True).stdout
    for row in listing.splitlines()[1:]:
        _, language, _, name, file, *_ = row.split()
        names |= {language, name.replace("_", " "), file, file.rpartition("/")[2], *re.findall(r"\((\S+) \d+\)", row)}
    return sorted(names)


def test_every_name_gives_the_voice_that_the_espeak_command_uses():
    line, compared = "tara 73 water", 0
    for name in voice_names():
        command = subprocess.run(["espeak-ng", "-q", "--ipa", "-v", name, line], capture_output=True, text=True)
        if command.returncode == 0:
            expected = re.sub(r"\(.*?\)", "", command.stdout)
            assert letters_of(text.phonemize(line, name)) == letters_of(expected), name
            compared += 1
    assert compared > 300


def letters_of(ipa):
    """The command also prints ties and sentence stress. In tonal languages it adds tones, and repeats their vowels."""
    letters = re.sub(r"[\sˈˌ\u0361\u200d]", "", ipa)
    is_tonal = re.search(r"\d", letters)
    return list(dict.fromkeys(re.sub(r"\d", "", letters))) if is_tonal else letters


def test_a_listed_language_that_the_command_refuses_works_too():
    assert text.phonemize("tsalagi", "chr-US-Qaaa-x-west") == text.phonemize("tsalagi", "chr")
