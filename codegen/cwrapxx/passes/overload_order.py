"""Puts overloads in the order that they are tried, and refuses one that could never be called."""

from __future__ import annotations

import itertools
from dataclasses import replace

from cwrapxx.faults import Faults
from cwrapxx.model import Extension, Function
from cwrapxx.model.specificity import Specificity, ordered


def order_overloads(extension: Extension, faults: Faults) -> Extension:
    specificity = Specificity(extension.types)

    def in_order(function: Function) -> Function:
        if len(function.overloads) < 2:
            return function
        overloads = ordered(function.overloads, specificity.goes_before)
        for earlier, later in itertools.combinations(overloads, 2):
            if earlier.defined_if in ("", later.defined_if) and specificity.covers(earlier, later):
                cause = f"the one on line {earlier.position.line} takes all of its calls"
                faults.add(later.position, f"this overload of '{function.name}' is unreachable: {cause}")
        return replace(function, overloads=tuple(overloads))

    return extension.map_functions(in_order)
