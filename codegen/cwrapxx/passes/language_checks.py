"""Refuses a use from Python of what is declared for C only."""

from __future__ import annotations

from cwrapxx.faults import Faults
from cwrapxx.model import Extension, Language
from cwrapxx.model.languages import seen_from


def check_languages(extension: Extension, faults: Faults) -> Extension:
    python = seen_from(Language.PYTHON, extension)
    if hidden := extension.types.keys() - python.types.keys():
        uses = [(part.name, at) for type_, way, at in python.slots() for part, _ in python.reach([(type_, way)])]
        uses += [(base, each.position) for name, each in python.types.items() for base in python.bases_of(name)]
        for name, position in uses:
            if name in hidden:
                faults.add(position, f"'{name}' is for C only, so this needs 'c: only' too")
    return extension
