"""The key `record`: a hidden first argument that is told the call's name and arguments."""

from __future__ import annotations

from dataclasses import replace

from cwrapxx.faults import Text, fault
from cwrapxx.model import Argument, Form, Overload, Role
from cwrapxx.reading.decoding import TRUTH


def with_record(overload: Overload, cpp_type: str, call_name: str) -> Overload:
    truth = TRUTH.get(cpp_type.lower())
    if not isinstance(cpp_type, Text) or truth is False:
        return overload
    if truth:
        raise fault(cpp_type.position, "'record' takes a C++ type, or false")
    for argument in overload.arguments:
        _check(argument)
    record = Argument(
        name="call", variable="call", position=cpp_type.position, role=Role.RECORD, cpp_type=cpp_type, value=call_name
    )
    # A free function that stands for a method still takes the object first.
    place = sum(argument.variable == "self" for argument in overload.arguments)
    return replace(overload, arguments=(*overload.arguments[:place], record, *overload.arguments[place:]))


def _check(argument: Argument) -> None:
    if argument.variable == "call":
        raise fault(argument.position, "inline C++ sees the record as 'call', so an argument needs another name")
    is_given_away = (argument.type.optional_of or argument.type).form is Form.UNIQUE
    if is_given_away and argument.recorded:
        raise fault(argument.position, f"'{argument.name}' is given away, so it can't be recorded; add 'record: false'")
