"""Doc comments as plain text."""

from __future__ import annotations

import re

from clang.cindex import Cursor

_OPENING = re.compile(r"^\s*(?:/\*[*!]*<?|//[/!]*<?|\*(?!/))")
_CLOSING = re.compile(r"\*+/\s*$")
_RULE = re.compile(r"^[-=*/#~_\s]*$")


def comment_of(cursor: Cursor) -> str:
    try:
        raw = cursor.raw_comment or ""
    except UnicodeDecodeError as error:  # An old header, most likely in Latin-1.
        raw = error.object.decode("latin-1")
    lines = (_OPENING.sub("", _CLOSING.sub("", line)).strip() for line in raw.splitlines())
    text = "\n".join("" if _RULE.match(line) else " ".join(line.split()) for line in lines)
    return "".join(each for each in text if each == "\n" or each.isprintable()).strip()
