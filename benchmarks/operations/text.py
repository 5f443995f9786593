"""The text functions, beside phonemizer and plain Python."""

import random
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from phonemizer.backend import EspeakBackend

from torchdataxx import text

Case = tuple[str, Callable[[], object], Callable[[], object]]

PROSE = (
    "When the ferry finally reached the northern harbour, a few of its 240 passengers had already given up; "
    'the captain (who never hurried) called it "an ordinary crossing", and nobody argued with him.'
)
TOKEN = re.compile(f"([ˈˌ]*)({'|'.join(sorted(text.symbols[2:], key=len, reverse=True))})([\u0329\u0303ʲː]*)|([ -?]+)")
COLUMN = {mark: column for column, mark in enumerate(text.extras)}


def sentence(n_words: int) -> str:
    return " ".join(random.Random(n_words).choices(PROSE.split(), k=n_words))


def encode_with_regex(ipa: str) -> tuple[torch.Tensor, torch.Tensor]:
    tokens = TOKEN.findall(ipa)
    extra = np.zeros((len(tokens), text.n_extra), np.int8)
    for row, (before, _, after, gap) in enumerate(tokens):
        for mark in before + after + gap:
            if mark in COLUMN:
                extra[row, COLUMN[mark]] += 1
    ids = np.array([text.symbol_to_id[token[1] or " "] for token in tokens], np.int32)
    return torch.from_numpy(ids), torch.from_numpy(extra)


def encode_with_dict(ids: dict[str, int], line: str) -> torch.Tensor:
    spread = [0] * (2 * len(line) + 1)
    spread[1::2] = [ids[character] for character in line]
    return torch.from_numpy(np.array(spread))


def encode_as_piper(ids: dict[str, list[int]], ipa: str) -> torch.Tensor:
    spread = [*ids["^"], *ids["_"]]
    for phoneme in ipa:
        spread += ids[phoneme]
        spread += ids["_"]
    return torch.from_numpy(np.array(spread + ids["$"]))


def cases(folder: Path) -> Iterator[Case]:
    backend = EspeakBackend("en-us", preserve_punctuation=True, with_stress=True, language_switch="remove-flags")
    alphabet = ["_", *sorted(set(PROSE))]
    ids = {character: index for index, character in enumerate(alphabet)}
    encode_characters = text.encode_characters_transform("text", "ids", alphabet, blank=0)
    for n_words in (2, 20, 2000):
        line = sentence(n_words)
        ipa = text.phonemize(line)
        assert [ipa] == backend.phonemize([line], strip=True)
        yield (
            f"phonemize, {n_words} words",
            partial(text.phonemize, line),
            partial(backend.phonemize, [line], strip=True),
        )

        assert all(map(torch.equal, text.encode_ipa(ipa), encode_with_regex(ipa)))
        yield f"encode_ipa, {n_words} words", partial(text.encode_ipa, ipa), partial(encode_with_regex, ipa)

        ours, obvious = partial(encode_characters, {"text": line}), partial(encode_with_dict, ids, line)
        assert torch.equal(ours()["ids"], obvious())
        yield f"encode_characters, {n_words} words", ours, obvious

        id_map = {phoneme: [index] for index, phoneme in enumerate(["_", "^", "$", *sorted(set(ipa))])}
        encode = text.encode_characters_transform("ipa", "ids", id_map, start="^", end="$", blank="_")
        ours, obvious = partial(encode, {"ipa": ipa}), partial(encode_as_piper, id_map, ipa)
        assert torch.equal(ours()["ids"], obvious())
        yield f"encode_characters with Piper's map, {n_words} words", ours, obvious
