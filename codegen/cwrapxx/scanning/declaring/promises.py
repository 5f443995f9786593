"""What a comment says about who frees an object. A doubt is always settled so that Python doesn't free it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from cwrapxx.scanning.declaring.wording import snake_case
from cwrapxx.scanning.facts import Function, Kind, Parameter

_CALLER = r"\b(caller|client|user)s?\b"
_DUTY = r"(should|must|needs? to|has to|is responsible for|responsibility to)"
_CALLER_FREES = re.compile(
    rf"{_CALLER}(('s)?( \w+){{0,4}}? {_DUTY} (delet|free)\w*"
    r"|( then| now| will| must| should)? (owns?|(takes?|assumes?) ownership( of)?))\b"
)
_TAKES_OWNERSHIP = re.compile(r"\b(takes?|assumes?) (the |over )?ownership\b")
_DENIAL = re.compile(r"\b(not|cannot|never|no|neither|nor|without|except)\b|n['\u2019]t\b")
_CONDITION = re.compile(r"\b(if|unless|only)\b")
_END_OF_OBJECT = re.compile(r"[,;(]|\b(when|after|afterwards|once|before|with|using|via|by|and|to|that|which)\b")


def _sentences(function: Function) -> Iterator[str]:
    for each in re.split(r"[.!?](?:\s|$)|\n\n|[@\\](?=param|return)", function.doc):
        yield " ".join(each.lower().split())


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _duties(function: Function) -> Iterator[str]:
    """The sentences that tell the caller to free the result, from their subject on."""
    filled = [each for each in function.parameters if each.type.points_to(Kind.POINTER)]
    names = {"it", "them", "this", "result", "returned", "return", "pointer", "object", "string", "memory"}
    names |= {each.name.lower() for each in filled}
    for type_ in (function.result, *(each.type for each in filled)):
        name = type_.core.spelling.rpartition("::")[2]
        names |= {name.lower(), snake_case(name).rpartition("_")[2]}
    given = {each.name.lower() for each in function.parameters if each not in filled}
    for sentence in _sentences(function):
        found = _CALLER_FREES.search(sentence)
        if not found or _DENIAL.search(sentence[: found.end()]) or _CONDITION.search(sentence):
            continue
        freed = _words(_END_OF_OBJECT.split(sentence[found.end() :])[0])
        is_about_an_argument = sentence.startswith("param") and not any(
            each.name.lower() in sentence for each in filled
        )
        if not is_about_an_argument and (not freed or freed & (names - given)):
            yield sentence[found.start() :]


def caller_frees(function: Function) -> bool:
    return any(_duties(function))


def caller_deletes(function: Function) -> bool:
    """With `delete`, and not with `free` or a function of the library."""
    other_means = r"\bfree|\b(with|using|via|by|through)\b(?! \W?delete\b)"
    clauses = (re.split(r"\b(?:after|before|when|once)\b", each)[0] for each in _duties(function))
    return any(not re.search(other_means, each) for each in clauses)


def may_concern_caller(function: Function) -> bool:
    return any(re.search(rf"{_CALLER}.*\b(delet|free|owns|owner)", each) for each in _sentences(function))


def library_frees(function: Function) -> bool:
    denied = rf"({_DENIAL.pattern})( \w+){{0,2}} (delet|free|own)|\bowned by (?!(the )?{_CALLER})"
    return not caller_frees(function) and any(re.search(denied, each) for each in _sentences(function))


def callee_frees(function: Function, parameter: Parameter) -> bool:
    """A sentence that names no pointer is about all of them."""
    pointers = {each.name.lower() for each in function.parameters if each.type.points_to(Kind.RECORD)}
    name = parameter.name.lower()
    for sentence in _sentences(function):
        if not (found := _TAKES_OWNERSHIP.search(sentence)):
            continue
        before, after = sentence[: found.start()], sentence[found.end() :]
        subject = re.split(r"[,;]|\b(?:and|but)\b", before)[-1]
        if _DENIAL.search(subject) or re.search(_CALLER, subject):
            continue
        granted = _DENIAL.split(after)[0]
        named = _words(granted) & pointers or _words(before) & pointers
        if name in named or (not named and name not in _words(after)):
            return True
    return False
