"""A JSON Schema of declaration files, for editors."""

from __future__ import annotations

from typing import Any

from cwrapxx.reading.entries import Entry, FileEntry
from cwrapxx.reading.shapes import Kind, Shape, keys_of

Schema = dict[str, Any]

# An editor's YAML parser takes `1.10`, `no` and `null` for other types, while they stay text here.
_TEXT: Schema = {"type": ["string", "number", "boolean", "null"]}


def json_schema() -> Schema:
    definitions: Schema = {}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "cwrapxx declarations",
        **_object(FileEntry, definitions),
        "required": ["module"],
        "definitions": definitions,
    }


def _object(entry: type[Entry], definitions: Schema) -> Schema:
    properties = {
        name: {"description": key.description, **_schema(key.shape, definitions)}
        for name, key in keys_of(entry).items()
    }
    return {"type": "object", "properties": {**properties, "<<": {}}, "additionalProperties": False}


def _schema(shape: Shape, definitions: Schema) -> Schema:
    match shape.kind:
        case Kind.TEXT:
            return _TEXT
        case Kind.FLAG:
            return {"type": "boolean"}
        case Kind.CHOICE:
            return {"enum": [{"true": True, "false": False}.get(choice, choice) for choice in shape.of]}
        case Kind.LIST:
            item = _schema(shape.of, definitions)
            return {"anyOf": [{"type": "array", "items": item}, item]}
        case Kind.MAP:
            table = {"type": ["object", "null"], "additionalProperties": _schema(shape.of, definitions)}
            return {"anyOf": [table, {"type": "array", "items": _TEXT}]} if shape.takes_list_of_names else table
        case Kind.ENTRY:
            name = shape.of.__name__.removesuffix("Entry")
            if name not in definitions:
                definitions[name] = {}  # A class may hold classes.
                definitions[name] = _object(shape.of, definitions)
            return {"anyOf": [{"$ref": f"#/definitions/{name}"}, _TEXT if shape.of.shorthand else {"type": "null"}]}
        case Kind.ANYTHING:
            return {}
