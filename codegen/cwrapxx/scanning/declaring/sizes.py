"""What names suggest about sizes and arrays."""

from __future__ import annotations

import re

from cwrapxx.scanning.declaring.wording import has_word, snake_case
from cwrapxx.scanning.facts import Function, Kind, Parameter, Variable

# An n before a vowel mostly starts a word of its own, as in `node` and `next`.
_COUNT = re.compile(r"n(?![aeiou])\w*|n_?[a-z]+s|n(elem|item|arg|obj|in|out)|num(?!ber)\w*|.*(count|cnt)|argc")
_LENGTH = re.compile(r".*(len|length|size|sz|bytes|capacity)\d?")
_ANY_ITEMS = re.compile(
    r"|n|num|(byte|char|item|elem|element|val|value|sample)s?|entries|memb|buf|buffer|data|str|string|text|in|input|src"
)
_SHAPE = "width|height|rows|cols|columns|stride|pitch|channels|dim|dims|ndim|incx|incy"
_TUPLES = "xy|xyz|xyzw|rgb|rgba|matrix|mat|coords|pairs|points|vertices"
_ONE_NUMBER = "bits|bytes|flags|seconds|secs|millis|micros|nanos|ms|ns|rows|cols|columns|channels|res|pos|pts|fps|bias"


def is_count(name: str) -> bool:
    return bool(_COUNT.fullmatch(name.lower()))


def is_length(name: str) -> bool:
    return bool(_LENGTH.fullmatch(name.lower())) or has_word(name, "size|len")


def is_size_name(name: str) -> bool:
    return is_count(name) or is_length(name) or has_word(name, "n|num|nb|count")


def is_size(parameter: Parameter) -> bool:
    type_ = parameter.type
    if type_.kind is not Kind.INTEGER or type_.is_byte:
        return False
    return is_size_name(parameter.name) if parameter.name else "size_t" in type_.written


def is_size_field(field: Variable) -> bool:
    is_named = is_size_name(field.name) or re.search("len|size|count|avail|max|capacity", field.name.lower())
    return field.type.kind is Kind.INTEGER and bool(is_named)


def subject_of(size: str) -> str:
    """`key` for `key_len` and for `nkey`, and nothing for `size`."""
    name = snake_case(size).replace("_", "")
    subject = re.sub(r"(len|length|size|sz|count|cnt|bytes|capacity)\d?$|^arg\d+$", "", name)
    return re.sub(r"^(numof|num|n)|\d$", "", name) if subject == name else subject


def names_pointer(size: str, pointer: str) -> bool:
    subject, name = subject_of(size), pointer.lower().replace("_", "")
    return bool(subject) and (name.startswith(subject) or name.endswith(subject) or subject == f"{name}s")


def measures(size: str, pointer: str) -> bool:
    """Whether it is about the items of the pointer, and not about groups of them or something else."""
    return bool(_ANY_ITEMS.fullmatch(subject_of(size))) or names_pointer(size, pointer)


def is_text_length(size: str, text: str) -> bool:
    """Most C strings end at their NUL, and the integer after them is about something else."""
    if names_pointer(size, text):
        return True
    if has_word(text, "path|file|filename|fname|host|url") or not measures(size, text):
        return False
    return not has_word(size, "count|cnt|num") or has_word(text, "data|buf|buffer|bytes")


def may_be_text_length(name: str) -> bool:
    return bool(re.fullmatch(r"(n|num|count|cnt|size|.*(len|length|bytes|chars))\d?", name.lower()))


def is_shape(parameter: Parameter) -> bool:
    return parameter.type.kind is Kind.INTEGER and has_word(parameter.name, _SHAPE)


def holds_tuples(name: str) -> bool:
    """Several numbers make one of its items."""
    return has_word(name, _TUPLES)


def fills_array(function: Function, pointer: Parameter) -> bool:
    """For a pointer to a number that has no size beside it."""
    if is_size_name(pointer.name):
        return False
    is_output = has_word(pointer.name, "out|output|result|dst|dest") and not has_word(function.name, "count|num|size")
    return is_array_name(pointer.name) or (is_output and is_array_name(function.name))


def is_array_name(name: str) -> bool:
    is_plural = re.search(r"[^siu]s$", name.lower()) and not has_word(name, _ONE_NUMBER)
    return bool(is_plural) or holds_tuples(name) or has_word(name, "array|arr|buf|buffer")
