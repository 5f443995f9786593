"""`diff`."""

import pytest
from support import FIXTURES

from cwrapxx.cli import main

OLD = """\
module: m
types:
  Id: {cpp: Id, python: int}
enums:
  Unit: {values: [metre, foot]}
classes:
  Base: {methods: {}}
  Shape:
    bases: Base
    fields: {size: int}
    methods: {area: {returns: float}}
functions:
  find: {args: {key: int32, limit: {type: int, default: 1}}, returns: Base | None}
  name_of: {args: {id: Id}, returns: str}
  _private: {}
"""
FIND = "(key: int, limit: int = 1) -> Base | None"


@pytest.mark.parametrize(
    ("edits", "first_line"),
    [
        ({"_private": "_hidden", "Id": "Key"}, "no changes"),
        ({"  _private: {}": "  extra: {}"}, "compatible: m.extra: added"),
        ({"key: int32": "key: int"}, f"compatible: m.find: now takes {FIND}"),
        ({"key: int32": "name: {type: int32, aliases: key}"}, "compatible: m.find: now takes (name: int"),
        ({"1}}": "1}, more: {type: bool, default: true}}"}, "compatible: m.find: now takes"),
        ({"Base | None": "Shape"}, "compatible: m.find: gave Base | None and now gives Shape"),
        ({"{area: {returns: float}}": "{ }", "{}}": "{area: {returns: float}}}"}, "compatible: m.Base.area: added"),
        ({"name_of": "title_of"}, "breaking: m.name_of: removed"),
        ({"[metre, foot]": "{metre: foot, foot: metre}"}, "breaking: m.Unit.foot: stood for foot and now stands for"),
        ({", foot": ""}, "breaking: m.Unit.foot: removed"),
        ({"key: int32": "key: int8"}, f"breaking: m.find: no longer takes every call of {FIND}"),
        ({"key: int32": "name: int32"}, "breaking: m.find: no longer takes"),
        ({", default: 1": ""}, "breaking: m.find: no longer takes"),
        ({"default: 1": "default: 1, keyword_only: true"}, "breaking: m.find: no longer takes"),
        ({"default: 1": "default: 2"}, "breaking: m.find: the default of 'limit' changed from 1 to 2"),
        ({"python: int": "python: str"}, "breaking: m.name_of: no longer takes"),
        ({"returns: str": "returns: str | None"}, "breaking: m.name_of: gave str and now gives str | None"),
        ({"size: int": "size: {type: int, readonly: true}"}, "breaking: m.Shape.size: can no longer be set"),
        ({"bases: Base": "final: false"}, "breaking: m.Shape: can no longer stand for a Base"),
        ({"bases: Base": "bases: Base\n    final: true"}, "breaking: m.Shape: can no longer be subclassed"),
    ],
)  # fmt: skip
def test_changes(declare, capsys, edits, first_line):
    new = OLD
    for before, after in edits.items():
        new = new.replace(before, after)
    status = main(["diff", str(declare(OLD, "old.yaml")), str(declare(new, "new.yaml"))])
    assert capsys.readouterr().out.startswith(first_line)
    assert status == first_line.startswith("breaking")


def test_an_api_equals_itself(capsys):
    assert main(["diff", str(FIXTURES / "kit"), str(FIXTURES / "kit")]) == 0
    assert capsys.readouterr().out == "no changes\n"
