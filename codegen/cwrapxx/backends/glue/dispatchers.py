"""The function that Python calls: it tries each overload's arguments, and runs the body of the first that fits."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace

from cwrapxx.backends.annotations import Annotations, introspectable, with_markers
from cwrapxx.backends.cpp import calls, text
from cwrapxx.backends.docstrings import function_docstring, paragraphs
from cwrapxx.backends.glue.bodies import Body
from cwrapxx.backends.glue.converters import Converters
from cwrapxx.backends.glue.invocations import storage
from cwrapxx.model import (
    Argument,
    Builtin,
    CallKind,
    Class,
    Extension,
    Function,
    FunctionKind,
    Overload,
    Passing,
    Record,
    Role,
    Type,
)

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
            name=text.literal(name),
            takes_self=function.takes_self,
            attempts=[self._attempt(function, index, name) for index in range(len(function.overloads))],
            refusal="Py_NewRef(Py_NotImplemented)" if is_operator else "py_call.fail()",
            condition=function.condition,
        )
        self.all.append(dispatcher)
        return dispatcher.symbol

    def _attempt(self, function: Function, index: int, name: str) -> Attempt:
        overload = function.overloads[index]
        parameters = overload.parameters
        aliases = " ".join(f"{alias}={each.name}" for each in parameters for alias in each.aliases)
        # Anything fits an unused `object`, and loading it would need pybind11's headers.
        mentioned = calls.mentioned(overload)
        ignored = [
            each for each in overload.with_role(Role.EXTRA) if self._extension.builtin_of(each.type) is Builtin.OBJECT
        ]
        loaded = [item for item in enumerate(parameters) if item[1] not in ignored or item[1].variable in mentioned]
        all_positional = all(each.passing < Passing.VARIADIC for each in parameters)
        return Attempt(
            signature=", ".join(
                text.literal(part) for part in (self._annotations.signature(overload), aliases) if part
            ),
            binding=f"{index}, {sum(each.required for each in parameters)}, {len(parameters)}"
            if all_positional
            else f"{index}",
            storage=[*self._fresh_defaults(overload), *(self._storage(each, overload) for _, each in loaded)],
            loads=[_load(place, each, overload) for place, each in loaded],
            body=list(Body(function, index, name, self._extension, self._converters).statements()),
            condition="" if overload.defined_if == function.condition else overload.defined_if,
        )

    def _fresh_defaults(self, overload: Overload) -> list[str]:
        """C++ could change, keep or return a default that is an object, so each call gets a new one."""

        def is_shared(part: Type) -> bool:
            declared = self._extension.types.get(part.name)
            is_opaque = isinstance(declared, Record) and declared.builtin in (None, Builtin.OBJECT)
            return is_opaque or isinstance(declared, Class)

        made = (each for each in overload.parameters if each.default and set(each.default) & set("([{"))
        if any(is_shared(part) for each in made for part in self._extension.parts_of(each.type)):
            return ["const cwrapxx::Ref py_defaults = py_call.renew_defaults();"]
        return []

    def _storage(self, parameter: Argument, overload: Overload) -> str:
        code = f"cwrapxx::Arg<{self._converters.of_parameter(parameter, overload)}> {storage(parameter)};"
        return text.attributed(code, parameter.position) if _has_own_cpp_type(parameter, overload) else code

    def doc(self, function: Function) -> str:
        """The docstring, after the line from which `inspect` reads the signature."""
        heading = text_signature(function.name, function, with_self=function.takes_self)
        signatures = list(
            dict.fromkeys(function.name + self._annotations.signature(each) for each in function.overloads)
        )
        # The typed signatures are added where `help` would otherwise say too little.
        is_needed = len(signatures) > 1 or "=..." in heading or not function.doc
        listed = "\n".join(signatures) if is_needed else ""
        return heading + paragraphs(listed, function_docstring(function, function.overloads))


def _has_own_cpp_type(parameter: Argument, overload: Overload) -> bool:
    """Whether converting it can fail to compile, so that the error should point to its declaration."""
    return bool(parameter.cpp_type) or overload.call.kind is CallKind.ASSIGNMENT


def _load(place: int, parameter: Argument, overload: Overload) -> str:
    method = "load_rest" if parameter.passing is Passing.VARIADIC else "load"
    code = f"py_call.{method}({place}, {storage(parameter)})"
    return f"\n{text.attributed(code, parameter.position)}\n" if _has_own_cpp_type(parameter, overload) else code


def text_signature(name: str, function: Function, *, with_self: bool) -> str:
    parameters = _merged_parameters(function)
    written = ["*args", "**kwargs"] if parameters is None else with_markers(parameters, _with_literal_default)
    if with_self:
        written = ["$self", *written] if "/" in written else ["$self", "/", *written]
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
