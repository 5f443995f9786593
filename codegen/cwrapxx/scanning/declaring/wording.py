"""What names and comments suggest, where C++'s types say nothing."""

from __future__ import annotations

import re

from cwrapxx.scanning.facts import Function, Kind, Parameter

_LONGEST_DOC = 400


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def _has_word(name: str, words: str) -> bool:
    return bool(re.search(rf"(^|_)({words})\d*(_|$)", snake_case(name)))


def _says(function: Function, pattern: str) -> bool:
    return bool(re.search(pattern, " ".join(function.doc.split()), re.IGNORECASE))


def summary(comment: str) -> str:
    """The first paragraph, on one line."""
    text = re.sub(r"[@\\](brief|short|[pcabe])\s+", "", comment)
    text = " ".join(re.split(r"\n\n|(?:^|\s)[@\\][a-z]+", text)[0].split())
    if len(text) > _LONGEST_DOC:
        text = text[: text.rfind(". ", 0, _LONGEST_DOC) + 1] or text
    return "" if ">>>" in text else text


def is_size_name(name: str) -> bool:
    is_count = re.fullmatch(r"n[a-z]*|.*(len|length|size|sz|count|bytes|capacity)\d?|argc", name.lower())
    return bool(is_count) or _has_word(name, "n|num|nb|size|len|count")


def is_size(parameter: Parameter) -> bool:
    type_ = parameter.type
    if type_.kind is not Kind.INTEGER or type_.is_byte:
        return False
    return is_size_name(parameter.name) if parameter.name else "size_t" in type_.written


def is_end(name: str) -> bool:
    """For a pointer that follows another of its type."""
    return _has_word(name, "end|last") and not _has_word(name, "tag|marker|token|name|key")


def is_only_written(function: Function, parameter: Parameter) -> bool:
    """Whether C++ ignores the old value of a parameter that it may change."""
    if _says(function, rf"[@\\]param ?\[out\] {parameter.name}\b"):
        return True
    if _says(function, rf"(\[in, ?out\]|\b(chang|modif|updat|advanc)\w+) \W?{parameter.name}\b"):
        return False
    is_output = _has_word(parameter.name, "out|output|result|results|res|ret|err|error|errnum|found")
    return is_output or _has_word(function.name, "get|query|read|to|find")


def caller_frees(function: Function) -> bool:
    duty = r"(should|must|needs? to|has to|is responsible for|responsibility to)"
    return _says(function, rf"\b(caller|client|user)s?\b[^.]{{0,40}}\b({duty} (delet|free)|owns|takes? ownership)")


def callee_frees(function: Function) -> bool:
    return not caller_frees(function) and _says(function, r"(?<!not )(?<!n't )\b(takes?|assumes?) (the )?ownership")


def creates(function: Function) -> bool:
    if _has_word(function.name, "get|find|lookup|next|first|last"):
        return False
    is_named = _has_word(function.name, "new|create|make|alloc|init|dup|duplicate|copy|clone|parse|load|compile")
    return is_named or "open" in function.name.lower()


def frees(function: Function) -> bool:
    if _has_word(function.name, "is|has|can|get|set|should"):
        return False
    ending = r"(free|destroy|close|delete|release|finalize|dispose|unref)(_\w|_ex|_v\d|\d)?$"
    is_action = function.result.kind is Kind.VOID and _has_word(function.name, "free|destroy")
    return is_action or bool(re.search(ending, function.name.lower()))


def only_removes(function: Function) -> bool:
    return _has_word(function.name, "delete|remove|erase|clear|pop|release|free|destroy|close")


def replaces(function: Function) -> bool:
    """Whether it overwrites an object's contents."""
    copies_in = _has_word(function.name, "copy") and function.result.kind is Kind.VOID
    return copies_in or _has_word(function.name, "swap|assign|parse|load") or function.name == "operator="


def removes(function: Function) -> bool:
    is_named = only_removes(function) or replaces(function) or _has_word(function.name, "reset|resize|shrink")
    return (is_named or frees(function)) and not _has_word(function.name, "error|errors|flag|flags")


def attaches(function: Function) -> bool:
    return _has_word(function.name, "add|append|prepend|insert|push|attach|adopt|replace|set|reset")


def keeps_text(function: Function) -> bool:
    names = [function.name, *(each.name for each in function.parameters)]
    return any(_has_word(name, "static|interned|nocopy|no_copy|ref|reference") for name in names)


def is_setter(function: Function) -> bool:
    return _has_word(function.name, "set") and function.result.kind is Kind.VOID
