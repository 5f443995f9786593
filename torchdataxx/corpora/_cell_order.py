"""Whether three cells without a header plainly mean what their layout says. Anything less is for the user to say."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from statistics import fmean

_SENTENCE = re.compile(r"\S+\s+\S+\s+\S|[.,!?…。，！？।؟][\"'”’»)]*$|[\u0e00-\u0eff\u3040-\u9fff]{6}")
_LABEL = re.compile(r"\S*[\d_]\S*")

Rows = Sequence[Sequence[str]]


def is_speaker_then_text(rows: Rows) -> bool:
    second, third = (_likeness_to_text([row[cell] for row in rows]) for cell in (1, 2))
    return third - second > 0.25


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
    scores = [2 if _SENTENCE.search(cell) else 0 if not cell or _LABEL.fullmatch(cell) else 1 for cell in cells]
    return fmean(scores or [0])
