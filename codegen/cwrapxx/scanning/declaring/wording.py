"""What names and comments suggest, where C++'s types say nothing."""

from __future__ import annotations

import re

from cwrapxx.scanning.facts import Function, Kind, Parameter

_LONGEST_DOC = 400


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def has_word(name: str, words: str) -> bool:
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


def is_end(name: str) -> bool:
    """For a pointer that follows another of its type."""
    return has_word(name, "end|last") and not has_word(name, "tag|marker|token|name|key")


def is_only_written(function: Function, parameter: Parameter) -> bool:
    """Whether C++ ignores the old value of a parameter that it may change."""
    if _says(function, rf"[@\\]param ?\[out\] {parameter.name}\b"):
        return True
    if _says(function, rf"(\[in, ?out\]|\b(chang|modif|updat|advanc)\w+) \W?{parameter.name}\b"):
        return False
    if has_word(parameter.name, "in|pos|position|offset|cursor|state") or has_word(function.name, "append|accumulate"):
        return False
    is_output = has_word(parameter.name, "out|output|result|results|res|ret|err|error|errnum|found")
    return is_output or has_word(function.name, "get|query")


def creates(function: Function) -> bool:
    if has_word(function.name, "get|find|lookup|next|first|last"):
        return False
    is_named = has_word(function.name, "new|create|make|alloc|init|dup|duplicate|copy|clone|parse|load|compile")
    return is_named or "open" in function.name.lower()


def frees(function: Function) -> bool:
    if has_word(function.name, "is|has|can|get|set|should"):
        return False
    ending = r"(free|destroy|close|delete|release|finalize|dispose|unref)(_\w|_ex|_v\d|\d)?$"
    is_action = function.result.kind is Kind.VOID and has_word(function.name, "free|destroy")
    return is_action or bool(re.search(ending, function.name.lower()))


def destroys(function: Function, parameter: Parameter) -> bool:
    """As `destroy(track)` and `free_track(track)` do, but not `free_buffers(track)`."""
    return _acts_on(function, "destroy|free|dispose|delete", parameter) and not has_word(function.name, "set")


def _acts_on(function: Function, verbs: str, parameter: Parameter) -> bool:
    found = re.search(rf"(?:^|_)(?:{verbs})(?:_|$)(.*)", snake_case(function.name))
    if not found or _asks(function):
        return False
    own = re.findall("[a-z]+", snake_case(f"{parameter.name} {parameter.type.core.spelling}"))
    return set(re.findall("[a-z]+", found[1])) <= {*own, "object", "instance"}


def names_item(parameter: Parameter) -> bool:
    return has_word(parameter.name, "i|n|index|idx|id|slot|key|pos|position|offset|item|node|entry|handle|count")


def gives_up(function: Function) -> bool:
    return has_word(function.name, "release|take|detach|steal|extract")


def grows(function: Function) -> bool:
    words = "grow|extend|alloc|allocate|acquire|obtain|ensure|emplace|create|new|make"
    return attaches(function) or creates(function) or has_word(function.name, words)


def sets_up(function: Function) -> bool:
    """Whether it may well store a pointer to the memory that it is given."""
    is_named = has_word(function.name, "attach|bind|wrap|init|assign|reset")
    return function.is_constructor or is_setter(function) or keeps_text(function) or is_named


def registers(function: Function, parameter: Parameter) -> bool:
    """Whether it puts its only object, which comes last, into a global."""
    words = "register|install|subscribe|set_default|set_global|set_current|set_active"
    if is_setter(function) and (len(function.parameters) > 1 or _acts_on(function, "set", parameter)):
        return True
    return has_word(function.name, words) and not _asks(function)


def _asks(function: Function) -> bool:
    return has_word(function.name, "is|has|can|get|should|read|count")


def only_removes(function: Function) -> bool:
    return has_word(function.name, "delete|remove|erase|clear|pop|release|free|destroy|close")


def replaces(function: Function) -> bool:
    """Whether it overwrites an object's contents."""
    copies_in = has_word(function.name, "copy") and function.result.kind is Kind.VOID
    return copies_in or has_word(function.name, "swap|assign|parse|load") or function.name == "operator="


def removes(function: Function) -> bool:
    is_named = only_removes(function) or replaces(function) or has_word(function.name, "reset|resize|shrink")
    return (is_named or frees(function)) and not has_word(function.name, "error|errors|flag|flags")


def attaches(function: Function) -> bool:
    return has_word(function.name, "add|append|prepend|insert|push|attach|adopt|replace|set|reset")


def keeps_text(function: Function) -> bool:
    names = [function.name, *(each.name for each in function.parameters)]
    return any(has_word(name, "static|interned|nocopy|no_copy|ref|reference") for name in names)


def is_setter(function: Function) -> bool:
    return has_word(function.name, "set") and function.result.kind is Kind.VOID
