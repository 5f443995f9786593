"""Whether three cells without a header plainly mean what their layout says. Anything less is for the user to say."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from statistics import fmean

_THREE_WORDS = re.compile(r"\S+\s+\S+\s+\S")
# Closing punctuation, or a long run in a script that has no spaces.
_SENTENCE = re.compile(r"[.,!?…。，！？।؟][\"'”’»)]*$|[\u0e00-\u0eff\u3040-\u9fff]{6}")
_LABEL = re.compile(r"\S*[\d_]\S*")
_FRACTION = re.compile(r"\d+\.\d+")

Rows = Sequence[Sequence[str]]


def is_speaker_then_text(rows: Rows) -> bool:
    speakers, texts = ([row[cell] for row in rows] for cell in (1, 2))
    if all(map(_FRACTION.fullmatch, speakers)):  # durations
        return False
    # A number may be a spoken digit, so `7|anna` tells no more than `seven|anna`.
    likeness = 1 if all(map(str.isdecimal, speakers)) else _likeness_to_text(speakers)
    return _likeness_to_text(texts) - likeness > 0.25


def is_text_twice(rows: Rows) -> bool:
    """As written and normalized, or as written and in phonemes."""
    pairs = [row[1:] for row in rows if row[1]]
    if all(_likeness_to_text([pair[cell] for pair in pairs]) > 1.5 for cell in (0, 1)) and _both_vary(pairs):
        return True
    return not pairs or fmean(_similarity(*pair) for pair in pairs) > 0.5


def _similarity(first: str, second: str) -> float:
    return SequenceMatcher(None, first[:40].casefold(), second[:40].casefold()).ratio()


def _both_vary(pairs: Rows) -> bool:
    """A speaker's full name can look like a sentence, but it comes again and again."""
    counts = [len({pair[cell] for pair in pairs}) for cell in (0, 1)]
    return min(counts) > max(counts) / 2


def _likeness_to_text(cells: Sequence[str]) -> float:
    """0 for labels such as p225, 1 for a word or two, and 2 for sentences."""
    scores = [2 if _is_sentence(cell) else 0 if not cell or _LABEL.fullmatch(cell) else 1 for cell in cells]
    return fmean(scores or [0])


def _is_sentence(cell: str) -> bool:
    """Words that all start with a capital may be a full name."""
    return bool(_SENTENCE.search(cell) or (_THREE_WORDS.search(cell) and not cell.istitle()))
