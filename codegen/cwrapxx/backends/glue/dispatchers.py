"""The function that Python calls: it tries each overload's arguments, and runs the body of the first that fits."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace

from cwrapxx.backends.annotations import Annotations, introspectable, with_markers
from cwrapxx.backends.docstrings import function_docstring, paragraphs
from cwrapxx.backends.glue import cpp_text
from cwrapxx.backends.glue.bodies import Body, inline_code, storage
from cwrapxx.backends.glue.converters import Converters
from cwrapxx.model import Argument, Extension, Function, FunctionKind, Overload, Passing, Role

_SIMPLE_SYNTAX = (ast.Expression, ast.Constant, ast.UnaryOp, ast.USub, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.Load)


@dataclass(frozen=True)
class Attempt:
    signature: str
    binding: str
    storage: list[str]
    loads: list[str]
    body: list[str]
    condition: str


@dataclass(frozen=True)
class Dispatcher:
    symbol: str
    name: str
    takes_self: bool
    attempts: list[Attempt]
    refusal: str
    condition: str


class Dispatchers:
    """Those of one glue file."""

    def __init__(self, extension: Extension, annotations: Annotations, converters: Converters) -> None:
        self._extension = extension
        self._annotations = annotations
        self._converters = converters
        self.all: list[Dispatcher] = []

    def add(self, function: Function, name: str, verb: str = "call") -> str:
        """Gives the C++ name of the dispatcher. `name` is the one that errors use."""
        if function.wrapper:
            return function.wrapper
        is_operator = function.kind is FunctionKind.OPERATOR
        dispatcher = Dispatcher(
            symbol=f"py_{verb}_{function.name}",
            name=cpp_text.literal(name),
            takes_self=function.takes_self,
            attempts=[self._attempt(function, *each) for each in enumerate(function.overloads)],
            refusal="Py_NewRef(Py_NotImplemented)" if is_operator else "py_call.fail()",
            condition=function.condition,
        )
        self.all.append(dispatcher)
        return dispatcher.symbol

    def _attempt(self, function: Function, index: int, overload: Overload) -> Attempt:
        parameters = overload.parameters
        aliases = " ".join(f"{alias}={each.name}" for each in parameters for alias in each.aliases)
        # Anything fits an unused `object`, and loading it would need pybind11's headers.
        mentioned = cpp_text.words(inline_code(overload))
        ignored = [each for each in overload.with_role(Role.EXTRA) if each.type.name == "object"]
        loaded = [item for item in enumerate(parameters) if item[1] not in ignored or item[1].variable in mentioned]
        all_positional = all(each.passing < Passing.VARIADIC for each in parameters)
        return Attempt(
            signature=", ".join(
                cpp_text.literal(text) for text in (self._annotations.signature(overload), aliases) if text
            ),
            binding=f"{index}, {sum(each.required for each in parameters)}, {len(parameters)}"
            if all_positional
            else f"{index}",
            storage=[self._storage(each) for _, each in loaded],
            loads=[
                f"py_call.load{'_rest' * (each.passing is Passing.VARIADIC)}({place}, {storage(each)})"
                for place, each in loaded
            ],
            body=Body(function, overload, self._extension, self._converters).statements(),
            condition="" if overload.defined_if == function.condition else overload.defined_if,
        )

    def _storage(self, parameter: Argument) -> str:
        code = f"cwrapxx::Arg<{self._converters.of_parameter(parameter)}> {storage(parameter)};"
        return cpp_text.attributed(code, parameter.position) if parameter.cpp_type else code

    def doc(self, function: Function) -> str:
        """The docstring, after the line from which `inspect` reads the signature."""
        heading = text_signature(function.name, function, with_self=function.takes_self)
        signatures = list(
            dict.fromkeys(function.name + self._annotations.signature(each) for each in function.overloads)
        )
        # The typed signatures are added where `help` would otherwise say too little.
        is_needed = len(signatures) > 1 or "=..." in heading or not function.doc
        return heading + paragraphs("\n".join(signatures) * is_needed, function_docstring(function, function.overloads))


def text_signature(name: str, function: Function, *, with_self: bool) -> str:
    parameters = _merged_parameters(function)
    written = ["*args", "**kwargs"] if parameters is None else with_markers(parameters, _with_literal_default)
    if with_self:
        written = ["$self", *["/"] * ("/" not in written), *written]
    return f"{name}({', '.join(written)})\n--\n\n"


def _merged_parameters(function: Function) -> list[Argument] | None:
    """One signature for all overloads, if they differ only in types and defaults."""
    if len({tuple((each.name, each.passing) for each in one.parameters) for one in function.overloads}) > 1:
        return None
    merged = []
    for alike in zip(*(overload.parameters for overload in function.overloads), strict=True):
        defaults = list(dict.fromkeys(each.default for each in alike if each.default is not None))
        merged.append(replace(alike[0], default="..." if len(defaults) > 1 else next(iter(defaults), None)))
    return merged


def _with_literal_default(parameter: Argument) -> str:
    if parameter.default is None:
        return parameter.name
    # `inspect` reads only simple literals, in ASCII.
    default = introspectable(parameter.default)
    is_simple = all(isinstance(node, _SIMPLE_SYNTAX) for node in ast.walk(ast.parse(default, mode="eval")))
    return f"{parameter.name}={default.encode('ascii', 'backslashreplace').decode() if is_simple else '...'}"
