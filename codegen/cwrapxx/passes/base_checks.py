"""Refuses base classes that Python would refuse on import."""

from __future__ import annotations

import builtins

from cwrapxx.faults import Faults
from cwrapxx.model import Extension


def check_base_order(extension: Extension, faults: Faults) -> Extension:
    declared = [each for module in extension.modules for each in (*module.classes, *module.new_exceptions)]
    stand_ins: dict[str, type] = {}
    for each in sorted(declared, key=lambda each: len(extension.lineage(each.name))):
        bases = (stand_ins.get(base) or getattr(builtins, base, None) for base in extension.bases_of(each.name))
        try:
            stand_ins[each.name] = type(each.name, tuple(filter(None, bases)), {})
        except TypeError as error:
            cause = " ".join(str(error).split())
            faults.add(each.position, f"Python can't put the bases of '{each.name}' in order: {cause}")
    return extension
