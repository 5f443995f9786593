"""One function of the library: its prototype, its comment, and the statements that call C++."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from cwrapxx.backends.c.converters import Converters, runtime
from cwrapxx.backends.c.exports import Export
from cwrapxx.backends.c.layouts import Layout, Layouts, inexpressible
from cwrapxx.backends.c.names import Names, comment, unused
from cwrapxx.backends.cpp import arrays, calls, text
from cwrapxx.faults import Position
from cwrapxx.model import NONE, Argument, CallKind, Extension, Form, Function, Record, Role, Type

_PYTHON = re.compile(r"\b(?:py|pybind11|cwrapxx)::(?!Array\b|Shape\b|Order\b)\w+|\bpy_self\b|\b_?Py[A-Z_]\w*")
_LITERALS_AND_COMMENTS = re.compile(r'"(?:\\.|[^"\\\n])*"|//.*')


@dataclass(frozen=True)
class Parameter:
    name: str
    """In the header. The source has `c_` before it, which leaves the plain name to inline C++."""
    layout: Layout
    doc: str


class CFunction:
    def __init__(
        self, export: Export, extension: Extension, names: Names, layouts: Layouts, converters: Converters
    ) -> None:
        self.export = export
        self._overload = overload = export.overload
        self._extension = extension
        self._layouts = layouts
        self._converters = converters
        self._code = calls.inline_code(overload)
        self._mentioned = calls.mentioned(overload)
        self._sizes = arrays.Sizes(overload, extension, self._variable)
        self._refuse_python()

        self._inputs: dict[str, Parameter] = {}
        self._results: dict[str, Parameter] = {}
        if overload.receiver and not export.constructs:
            self._inputs["self"] = self._parameter("self", Type(overload.receiver), overload.position, "")
        for each in export.inputs:
            self._inputs[each.name] = self._parameter(each.variable, each.type, each.position, _input_doc(each))
        if self._own_result:
            doc = "" if overload.result.doc == export.declaration.doc else overload.result.doc
            self._results[""] = self._result("result", self._own_result, overload.position, doc)
        for each in overload.filled:
            self._results[each.name] = self._result(each.variable, each.type, each.position, each.doc)

        names.claim(export.name, f"the function at {overload.position} ({export.declaration.name})", overload.position)
        self.statements = list(self._statements())

    @property
    def doc(self) -> list[str]:
        notes = (f"{each.name}: {each.doc}" for each in (*self._inputs.values(), *self._results.values()) if each.doc)
        return comment(self.export.declaration.doc, self._overload.doc, "\n".join(notes))

    @property
    def has_inline_code(self) -> bool:
        return bool(self._code)

    def parameters(self, prefix: str = "") -> list[str]:
        inputs = [f"{each.layout.spelling} {prefix}{each.name}" for each in self._inputs.values()]
        return inputs + [f"{each.layout.spelling}* {prefix}{each.name}" for each in self._results.values()] or ["void"]

    @property
    def _own_result(self) -> Type | None:
        result = self._overload.result
        if self.export.constructs:
            return Type(self._overload.receiver)
        if result.same_as or result.type == NONE:
            return None
        return Type.of(Form.UNION, result.type, NONE) if result.ends_iteration else result.type

    def _refuse_python(self) -> None:
        overload, declaration = self._overload, self.export.declaration
        if isinstance(declaration, Function) and declaration.wrapper:
            raise inexpressible(overload.position, "a hand-written 'wrapper'")
        if overload.with_role(Role.RECORD):
            raise inexpressible(overload.position, "a recorded call, whose defaults are Python's")
        for code in (*self._code, *calls.checking_code(overload), *(each.cpp_type for each in overload.arguments)):
            if found := _PYTHON.search(_LITERALS_AND_COMMENTS.sub("", code)):
                position = text.position_of(code, overload.position)
                raise inexpressible(position, f"code that needs Python ({found[0]})")
        owner = self.export.owner
        if owner and owner.is_abstract and overload.call.kind is CallKind.CONSTRUCTOR:
            raise inexpressible(overload.position, "the constructor of an abstract class")
        for each in overload.with_role(Role.OUTPUT):
            record = self._extension.types.get(each.type.name)
            if isinstance(record, Record) and not self._extension.class_of(self._layouts.stand_in(record) or NONE):
                raise inexpressible(each.position, "an output that is not a handle")

    def _parameter(self, name: str, type_: Type, position: Position, doc: str) -> Parameter:
        layout = self._layouts.of(type_, position)
        if type_.optional_of and layout.spelling.endswith("*"):
            doc += " May be NULL."
        taken = (each.name for each in (*self._inputs.values(), *self._results.values()))
        return Parameter(unused(name, taken), layout, doc.strip())

    def _result(self, name: str, type_: Type, position: Position, doc: str) -> Parameter:
        free = self._layouts.of(type_, position).free
        return self._parameter(name, type_, position, f"{doc} Free it with {free}." if free else doc)

    def _statements(self) -> Iterator[str]:
        overload = self._overload
        for each in self._results.values():
            listed = ", ".join(filter(None, [f"c_{each.name}", each.layout.free]))
            yield f"cwrapxx::c::Result out_{each.name}({listed});"
        yield from self._load()
        yield from self._sizes.statements(self._mentioned)
        yield from self._prepare_outputs()
        yield from self._inline(overload.before)
        yield from calls.choose_passing(overload, self._call)
        if not self.export.constructs:
            yield from self._keep(self._handle("self"), overload.keep_alive)
        yield from self._call_and_wrap()
        yield from (f"out_{each.name}.deliver();" for each in self._results.values())

    def _load(self) -> Iterator[str]:
        position = self._overload.position
        if "self" in self._inputs:
            receiver = self._converters.of(Type(self._overload.receiver), position)
            yield f'[[maybe_unused]] auto&& self = {runtime("argument", receiver)}("self", c_self);'
            if "shared_self" in self._mentioned:
                yield f"auto shared_self = {runtime('Shared', receiver)}::load(c_self);"
        for each in self.export.inputs:
            name = self._inputs[each.name].name
            inner = each.type.optional_of
            if inner and not each.cpp_type and self._is_lent(inner):
                converter = runtime("Address", self._converters.of(inner, each.position))
            else:
                converter = self._converters.of(each.type, each.position, each.cpp_type)
            loaded = f'{runtime("argument", converter)}("{name}", c_{name})'
            yield f"[[maybe_unused]] auto&& {self._variable(each)} = {loaded};"

    def _prepare_outputs(self) -> Iterator[str]:
        for each in self._overload.with_role(Role.RESULT):
            converter = self._converters.of(each.type, each.position, each.cpp_type)
            if each.is_allocated and (array := self._extension.array_of(each.type)):
                yield from self._sizes.allocate(each, array, f"{converter}::Value")
                continue
            first = text.expression(each.allocate) or (each.is_allocated and self._snippet(each, "allocate")) or "{}"
            yield text.attributed(f"{converter}::Value {each.variable} = {first};", each.position)
        for each in self._overload.with_role(Role.OUTPUT):
            if fits := text.expression(each.fits) or (each.like and self._is_like(each)):
                message = text.literal(f"the output '{each.name}' has the wrong shape or type")
                yield text.attributed(f"if (!({fits})) throw std::invalid_argument({message});", each.position)

    def _is_like(self, output: Argument) -> str:
        return arrays.same_shape(output) if self._extension.array_of(output.type) else self._snippet(output, "fits")

    def _snippet(self, output: Argument, snippet: str) -> str:
        """A snippet of an output's record, run in place."""
        if not (code := getattr(self._extension.types.get(output.type.name), snippet, "")):
            return ""
        value = f"const auto& value = {output.variable}; " if snippet == "fits" and output.variable != "value" else ""
        like = text.expression(output.like) or "nullptr"
        return f"[&]([[maybe_unused]] const auto& like) {{ {value}return {text.expression(code)}; }}({like})"

    def _call_and_wrap(self) -> Iterator[str]:
        overload = self._overload
        is_inspected, status = calls.inspects_result(overload), overload.result.status
        value = self._call()
        if status or (overload.after and not self.export.constructs and (self._own_result or is_inspected)):
            yield self._at_call(f"decltype(auto) called = {value};")
            if status:
                yield calls.status_check(status, "called", _throw)
            if is_inspected:
                yield "auto& result = called;"
            value = "std::forward<decltype(called)>(called)"
        elif not self._own_result:
            yield self._at_call(f"static_cast<void>({value});")
        if not self.export.constructs:
            yield from self._inline(overload.after)
        if self._own_result:
            yield from self._wrap_own(self._own_result, value)
        for each in overload.filled:
            converter = self._converters.of(each.type, each.position, each.cpp_type)
            out = f"out_{self._results[each.name].name}.value"
            variable = arrays.returned_variable(each, self._extension)
            yield f"{converter}::wrap(std::move({variable}), {out}, {self._from(overload.result.ownership)});"
            if not self._own_result:
                yield from self._keep(out, overload.result.keep_alive)

    def _wrap_own(self, type_: Type, value: str) -> Iterator[str]:
        overload = self._overload
        converter, out = self._converters.of(type_, overload.position), f"out_{self._results[''].name}.value"
        ownership = "take" if self.export.constructs else overload.result.ownership
        arguments = [value, out, self._from(ownership)]
        if (array := self._extension.array_of(type_)) and self._sizes.constrains(array):
            arguments.append(self._sizes.shape(array))
        yield self._at_call(f"{converter}::wrap({', '.join(arguments)});")
        if not self._extension.has_array(type_):  # C gets a copy of an array.
            yield from self._keep(out, overload.keep_alive if self.export.constructs else overload.result.keep_alive)
        if self.export.constructs and overload.after:
            yield f"[[maybe_unused]] auto&& self = {converter}::load({out});"
            yield from self._inline(overload.after)

    def _from(self, ownership: str) -> str:
        declared = f"<cwrapxx::c::Ownership::k{ownership.title()}>" if ownership else "<>"
        names = ["self", *(each.name for each in self.export.inputs if self._extension.class_of(each.type.core))]
        return f"cwrapxx::c::From{declared}{{{next(filter(None, map(self._handle, names)), '')}}}"

    def _handle(self, name: str) -> str:
        """The parameter for an argument, or for self, if that is a handle."""
        given = self._inputs.get(name)
        is_handle = given and any(given.layout.spelling == each.layout.spelling for each in self._layouts.handles)
        return f"c_{given.name}" if given and is_handle else ""

    def _keep(self, keeper: str, names: tuple[str, ...]) -> Iterator[str]:
        for name in names:
            if not (kept := self._handle(name)):
                raise inexpressible(self._overload.position, f"keeping '{name}' alive, which is not a handle")
            yield f"cwrapxx::c::keep_alive({keeper}, {kept});"

    def _call(self, by_address: str = calls.BY_ADDRESS) -> str:
        passed = (self._passed(each, by_address) for each in self._overload.arguments if each.role is not Role.EXTRA)
        return calls.call(self._overload.call, passed)

    def _passed(self, argument: Argument, by_address: str) -> str:
        if written := argument.passed_as or (argument.role is Role.CONSTANT and argument.value):
            return text.expression(written)
        variable = self._variable(argument)
        if argument in self._overload.filled:
            return calls.filled(argument, by_address)
        return variable if variable == argument.variable or self._is_lent(argument.type) else f"std::move({variable})"

    def _variable(self, argument: Argument) -> str:
        """The plain name could hide the function that is called, so only inline C++ gets it."""
        is_plain = argument.role is not Role.INPUT or argument.inout or argument.variable in self._mentioned
        return argument.variable if is_plain else f"arg_{argument.variable}"

    def _is_lent(self, type_: Type) -> bool:
        declared = self._extension.class_of(type_)
        return declared is not None and not declared.destructor

    def _inline(self, code: str) -> Iterator[str]:
        if code:
            yield text.attributed(text.statements(code), text.position_of(code, self._overload.position))

    def _at_call(self, code: str) -> str:
        call = self._overload.call
        typed = call.target if call.kind is CallKind.EXPRESSION else ""
        return text.attributed(code, text.position_of(typed, self._overload.position))


def _throw(exception: str, message: str) -> str:
    return f"throw cwrapxx::c::Failure{{{{{text.literal(exception)}, {message}}}}}"


def _input_doc(argument: Argument) -> str:
    notes = [argument.doc]
    if argument.default is not None:
        notes.append(f"Python's default is {argument.default}.")
    if (argument.type.optional_of or argument.type).form is Form.UNIQUE:
        notes.append("The call takes the object; the emptied handle is still to be freed.")
    return " ".join(filter(None, notes))
