"""One glue file: its dispatchers and helpers, and the steps that register them when the extension is imported."""

from __future__ import annotations

import enum
import re
from collections.abc import Iterable
from dataclasses import dataclass

from cwrapxx.backends.annotations import Annotations
from cwrapxx.backends.cpp import text
from cwrapxx.backends.cpp.text import identifier
from cwrapxx.backends.glue.converters import Converters
from cwrapxx.backends.glue.dispatchers import Dispatchers
from cwrapxx.backends.glue.runtime_files import headers_for
from cwrapxx.backends.templates import lay_out
from cwrapxx.model import Extension, Source


class Phase(enum.IntEnum):
    IMPORTED_TYPES = enum.auto()
    TYPES = enum.auto()
    NESTED_TYPES = enum.auto()
    FUNCTIONS = enum.auto()
    CONSTANTS = enum.auto()
    ON_IMPORT = enum.auto()


@dataclass(frozen=True)
class Step:
    phase: Phase
    depth: int
    """How many ancestors its class has. They must be registered first."""
    function: str
    namespace: str
    statements: list[str]


class Unit:
    def __init__(self, path: str, source: Source, extension: Extension, annotations: Annotations) -> None:
        self.path = path
        self.source = source
        self.extension = extension
        self.converters = Converters(extension)
        self.dispatchers = Dispatchers(extension, annotations, self.converters)
        self.includes = list(source.includes)
        self.helpers: list[str] = []
        """Private to the file, and before the dispatchers."""
        self.definitions: list[str] = []
        self.steps: list[Step] = []
        self.condition = ""

    @property
    def module(self) -> str:
        return f"cwrapxx::Module({text.literal(self.source.module)})"

    @property
    def private_namespace(self) -> str:
        """Its own, so that all glue files can be compiled as one."""
        return "py_" + re.sub(r"\W", "__", self.path.removesuffix(".cpp"))

    def add_step(self, phase: Phase, name: str, statements: Iterable[str], depth: int = 0) -> None:
        if listed := list(statements):
            self.steps.append(Step(phase, depth, f"cwrapxx_{name}", self.source.namespace, listed))

    def render(self) -> str:
        code = lay_out("glue/unit.cpp", unit=self, indented=text.indented)
        types = [f"types/{identifier(name)}.h" for name in sorted(self.converters.used)]
        return with_includes(self.path, code, self.includes, types)


def with_includes(path: str, code: str, includes: Iterable[str], own: Iterable[str] = (), condition: str = "") -> str:
    """The whole text of a glue file."""
    runtime = [f"cwrapxx/{header}" for header in headers_for(code)]
    whole = lay_out(
        "glue/file.cpp",
        is_header=path.endswith(".h"),
        root="../" * path.count("/"),
        runtime=runtime,
        includes=list(dict.fromkeys(includes)),
        own=list(own),
        code=code.strip("\n"),
        condition=condition,
    )
    return text.numbered(whole, f"glue/{path}")


def add_aliases(scope: str, name: str, aliases: Iterable[str]) -> list[str]:
    return [f"{scope}.add_alias({text.literal(alias)}, {text.literal(name)});" for alias in aliases]


def call_with_doc(function: str, arguments: Iterable[str], doc: str) -> str:
    literal = text.doc_literal(doc)
    opening = f"{function}({', '.join(arguments)},"
    return f"{opening}\n{text.indented(literal, 4)});" if doc else f"{opening} {literal});"


def function_definition(head: str, body: Iterable[str]) -> str:
    return "\n".join([f"{head} {{", *(text.indented(line, 2) for line in body), "}"])
