"""`out=`: a signature with outputs becomes one that is given them and one that allocates them."""

from __future__ import annotations

import re
from dataclasses import replace

from cwrapxx.faults import Faults, fault
from cwrapxx.model import NONE, Argument, Class, Extension, Form, Overload, Passing, Record, Result, Role, Type


def expand_outputs(extension: Extension, faults: Faults) -> Extension:
    def expand(overload: Overload) -> tuple[Overload, ...]:
        if not overload.with_role(Role.OUTPUT):
            return (overload,)
        return faults.attempt(_forms, overload, extension) or ()

    return extension.map_overloads(expand)


def _forms(overload: Overload, extension: Extension) -> tuple[Overload, ...]:
    outputs = overload.with_role(Role.OUTPUT)
    if overload.returned:
        raise fault(overload.position, "the outputs are the result, so leave out 'returns' and 'result'")
    for output in outputs:
        _check(output, extension)
    several = len(outputs) > 1
    type_ = Type.of(Form.TUPLE, *(output.type for output in outputs)) if several else outputs[0].type
    out = Argument(
        name="out",
        variable="py_out",
        position=outputs[0].position,
        role=Role.EXTRA,
        passing=Passing.KEYWORD_ONLY,
        doc=" ".join(output.doc for output in outputs if output.doc),
    )

    def given(argument: Argument) -> Argument:
        if argument.role is not Role.OUTPUT:
            return argument
        return replace(argument, value=f"std::get<{outputs.index(argument)}>(py_out)" if several else "py_out")

    def allocated(argument: Argument) -> Argument:
        if argument.role is not Role.OUTPUT:
            return argument
        return replace(argument, role=Role.RESULT, is_allocated=True, passed_as=argument.passed_as or argument.variable)

    return (
        replace(
            overload,
            arguments=(*map(given, overload.arguments), replace(out, type=type_, holds_outputs=True)),
            result=Result(type=type_, same_as="out"),
        ),
        replace(overload, arguments=(*map(allocated, overload.arguments), replace(out, type=NONE, default="None"))),
    )


def _check(output: Argument, extension: Extension) -> None:
    if extension.array_of(output.type):
        return
    declared = extension.types.get(output.type.name)
    record = declared if isinstance(declared, Record) and not declared.builtin else None
    if not record and not isinstance(declared, Class):
        raise fault(
            output.position,
            "an output must be of a class or a record, or an array; other types are copied on the way in",
        )
    if not output.allocate and not (record and record.allocate):
        raise fault(output.position, f"the output '{output.name}' needs 'allocate': its value when 'out' is absent")
    if record and not output.allocate and not output.like and re.search(r"\blike\b", record.allocate):
        raise fault(output.position, f"the output '{output.name}' needs 'like' or 'allocate'")
