"""The statements that run once an overload's arguments are loaded: call C++, and wrap what it gives."""

from __future__ import annotations

import zlib
from collections.abc import Iterator

from cwrapxx.backends.cpp import arrays, calls, text
from cwrapxx.backends.glue.converters import Converters
from cwrapxx.backends.glue.invocations import Invocation, python_object, storage
from cwrapxx.backends.glue.references import holds_references, is_lent_objects, is_referred_to
from cwrapxx.backends.glue.results import Results
from cwrapxx.backends.glue.trampolines import member_pointer
from cwrapxx.faults import Text
from cwrapxx.model import (
    NONE,
    Argument,
    Builtin,
    CallKind,
    Effect,
    Extension,
    Form,
    Function,
    FunctionKind,
    Record,
    Role,
    Type,
)

# A field of one of these may be a bit-field, which nothing can refer to. They point into nothing.
_SCALARS = (Builtin.BOOL, Builtin.INTEGER, Builtin.REAL, Builtin.ADDRESS)


class Body:
    def __init__(
        self, function: Function, index: int, label: str, extension: Extension, converters: Converters
    ) -> None:
        """`index` is that of the overload, and `label` is the function's name in errors."""
        self._function = function
        self._overload = overload = function.overloads[index]
        self._label = label
        self._extension = extension
        self._converters = converters
        member = member_pointer(function, index) if function.virtual else ""
        self._invocation = Invocation(overload, extension, converters, member)
        self._sizes = arrays.Sizes(overload, extension, self._value_of)
        self._results = Results(overload, extension, converters, self._sizes)
        self._mentioned = self._invocation.mentioned
        self._initializes = function.kind is FunctionKind.INITIALIZER
        self._receiver = converters.declared(overload.receiver) if overload.receiver else ""
        self._has_self = bool(self._receiver) and not self._initializes

    def statements(self) -> Iterator[str]:
        overload, invocation = self._overload, self._invocation
        yield from self._name_self()
        yield from self._name_arguments()
        yield from self._record_call()
        yield from self._sizes.statements(self._mentioned)
        yield from self._prepare_outputs()
        yield from self._keep_arrays_apart()
        yield from invocation.write_checks(self._label, has_self=self._has_self, early=True)
        yield from self._inline(overload.before)
        yield from calls.choose_passing(overload, lambda choice: invocation.expression(by_address=choice))
        yield from invocation.write_checks(self._label, has_self=self._has_self, early=False)
        yield from invocation.narrowing_checks()
        yield from self._tie_lifetimes()
        yield from self._start_walks()
        yield from self._results.preparation()
        if not self._has_self or not (is_overloaded := invocation.overloaded_on_const()):
            yield from self._finish()
            return
        probe = f"CWRAPXX_PROBE(self, {invocation.expression()})"
        yield text.attributed(f"constexpr bool py_is_overloaded = {is_overloaded};", overload.position)
        yield "const auto py_finish = [&](auto& self) -> PyObject* {"
        yield from (text.indented(line, 2) for line in self._finish())
        yield "};"
        yield text.attributed(
            f"return cwrapxx::with_access<py_is_overloaded>(py_self, self, {probe}, py_finish);", overload.position
        )

    def _finish(self) -> Iterator[str]:
        overload = self._overload
        if self._function.virtual:
            yield f"const cwrapxx::CallFromPython py_direct(py_self, {text.literal(self._function.name)});"
        if overload.release_gil:
            if self._has_self and holds_references(overload.receiver, self._extension):
                yield "const cwrapxx::Busy py_busy(py_self);"
            yield "cwrapxx::ReleasedGil py_gil;"
        yield from self._initialize() if self._initializes else self._call_and_return()

    def _name_self(self) -> Iterator[str]:
        if not self._has_self:
            return
        if not self._function.takes_self:
            yield "PyObject* py_self = py_call.object(0);"
        if "shared_self" in self._mentioned:
            shared = self._as_declared(f"cwrapxx::Shared<{self._receiver}>::self(py_self)", self._overload.effect)
            yield f"[[maybe_unused]] auto shared_self = {shared};"
        yield self._self_variable()

    def _self_variable(self) -> str:
        unused = "" if self._overload.call.kind is CallKind.METHOD else "[[maybe_unused]] "
        return f"{unused}auto&& self = {self._as_declared(f'{self._receiver}::self(py_self)', self._overload.effect)};"

    @staticmethod
    def _as_declared(value: str, effect: Effect) -> str:
        return f"cwrapxx::read_only({value})" if effect is Effect.CONST else value

    def _name_arguments(self) -> Iterator[str]:
        for each in filter(self._invocation.is_named, self._overload.parameters):
            yield f"[[maybe_unused]] auto&& {each.variable} = {self._as_declared(f'*{storage(each)}', each.effect)};"
        for each in self._overload.with_role(Role.OUTPUT):
            yield f"[[maybe_unused]] auto& {each.variable} = cwrapxx::unwrap({each.value});"

    @staticmethod
    def _value_of(argument: Argument) -> str:
        return argument.variable if argument.role is Role.OUTPUT else f"*{storage(argument)}"

    def _record_call(self) -> Iterator[str]:
        for record in self._overload.with_role(Role.RECORD):
            module = self._extension.module_of(self._function).public_name
            made = f"{record.cpp_type} py_record({text.literal(module)}, {text.literal(record.value)});"
            yield text.attributed(made, record.position)
            for place, each in enumerate(self._overload.parameters):
                if each.role is Role.INPUT and each.recorded:
                    yield text.attributed(self._record_argument(place, each), each.position)
            if record.variable in self._mentioned:
                yield f"[[maybe_unused]] auto& {record.variable} = py_record;"

    def _record_argument(self, place: int, argument: Argument) -> str:
        values = [storage(argument)]
        if argument.default is not None:
            values.append(f"py_call.load_default<{self._converters.of_parameter(argument, self._overload)}>({place})")
        listed = ", ".join(f"std::as_const(*{value})" for value in values)
        return f"py_record.add({text.literal(argument.name)}, {listed});"

    def _prepare_outputs(self) -> Iterator[str]:
        for each in self._overload.with_role(Role.RESULT):
            type_ = f"cwrapxx::ValueOf<{self._converters.of(each.type, each.cpp_type)}>"
            if each.is_allocated and (array := self._extension.array_of(each.type)):
                yield from self._sizes.allocate(each, array, type_)
                continue
            first_value = text.expression(each.allocate) or self._snippet(each, "allocate") or "{}"
            yield text.attributed(f"{type_} {each.variable} = {first_value};", each.position)
        for each in self._overload.with_role(Role.OUTPUT):
            if fits := text.expression(each.fits) or (each.like and self._is_like(each)):
                message = text.literal(f"{self._function.name}(): the output '{each.name}' has the wrong shape or type")
                yield text.attributed(
                    f"if (!({fits})) cwrapxx::throw_error(PyExc_ValueError, {message});", each.position
                )

    def _keep_arrays_apart(self) -> Iterator[str]:
        """`f(x, out=x)` must give what `f(x)` does."""
        array_of = self._extension.array_of
        outputs = [each for each in self._overload.with_role(Role.OUTPUT) if array_of(each.type)]
        for each in self._overload.with_role(Role.INPUT):
            if (array := array_of(each.type.core)) and not array.writable:
                for output in outputs:
                    yield f"cwrapxx::keep_apart(*{storage(each)}, {output.variable}, {storage(each)}.held);"

    def _is_like(self, output: Argument) -> str:
        if self._extension.array_of(output.type):
            return arrays.same_shape(output)
        return self._snippet(output, "fits", output.variable)

    def _snippet(self, output: Argument, snippet: str, *first: str) -> str:
        """A call of a snippet of an output's record, if it has that one."""
        record = self._extension.types.get(output.type.name)
        is_output = output.is_allocated or output.role is Role.OUTPUT
        if not isinstance(record, Record) or not getattr(record, snippet) or not is_output:
            return ""
        function = text.qualified(f"cwrapxx_{snippet}_{text.identifier(record.name)}", record.source.namespace)
        return f"{function}({', '.join([*first, text.expression(output.like) or 'nullptr'])})"

    def _tie_lifetimes(self) -> Iterator[str]:
        overload = self._overload
        owner = self._extension.class_of(Type(overload.receiver))
        if self._initializes and owner and owner.abstract:
            yield f"cwrapxx::require_subclass(py_self, {self._receiver}::info);"
        if overload.invalidates:
            yield "cwrapxx::invalidate(py_self);"
        subject = "py_self" if overload.receiver else "py_call.object(0)"
        for each in overload.parameters:
            if each.invalidates:
                yield f"cwrapxx::invalidate({python_object(each.name, overload)});"
            if each.name in overload.stores:
                yield f"cwrapxx::keep_contents(py_self, {storage(each)});"
            if each.name not in overload.keep_alive:
                continue
            if any(part.form is Form.CALLABLE for part in self._extension.parts_of(each.type)):
                yield f"cwrapxx::keep_callbacks({subject}, *{storage(each)});"
            # A std::function keeps its own callable alive, and so lets it go when it is replaced.
            if each.type.core.form is not Form.CALLABLE:
                yield f"cwrapxx::keep_argument({subject}, {python_object(each.name, overload)}, {storage(each)});"

    def _start_walks(self) -> Iterator[str]:
        """A call that lends objects to a callback or a visitor is likely to be looping over them."""
        overload = self._overload
        others = [each for each in overload.parameters if not is_lent_objects(each.type, self._extension)]
        if len(others) == len(overload.parameters):
            return
        walked = [each.name for each in others if is_referred_to(each.type, self._extension)]
        for name in ["self", *walked] if self._has_self else walked:
            yield f"const cwrapxx::Ref py_walk_{name} = cwrapxx::start_walk({python_object(name, overload)});"

    def _initialize(self) -> Iterator[str]:
        made = self._invocation.expression()
        if self._overload.call.kind is CallKind.CONSTRUCTOR:
            passed = self._invocation.arguments()
            if self._invocation.is_overridable:
                made = f"cwrapxx::new_overridable<{self._receiver}, py_Trampoline>({', '.join(['py_self', *passed])})"
            else:
                made = f"{self._receiver}::make([&] {{ return {self._receiver}::Type({', '.join(passed)}); }})"
        yield self._at_call(f"{self._receiver}::initialize(py_self, {self._with_gil(made)});")
        if self._overload.after:
            yield self._self_variable()
            yield from self._inline(self._overload.after)
        yield "Py_RETURN_NONE;"

    def _call_and_return(self) -> Iterator[str]:
        overload, result = self._overload, self._overload.result
        is_wanted = result.type != NONE and not result.same_as
        if is_wanted and not overload.after and not overload.filled and not result.status:
            yield from self._results.statements([self._with_gil(self._call())], self._at_call)
            return
        if is_wanted or calls.inspects_result(overload) or result.status:
            yield self._at_call(f"decltype(auto) py_result = {self._call()};")
        elif overload.call.kind is not CallKind.NOTHING:
            yield self._at_call(f"static_cast<void>({self._call()});")
        if overload.release_gil:
            yield "py_gil.take_back();"
        yield from self._keep_new_value()
        if result.status:
            yield calls.status_check(result.status, "py_result", _throw)
        if calls.inspects_result(overload):
            yield "[[maybe_unused]] auto& result = py_result;"
        yield from self._inline(overload.after)
        values = ["std::forward<decltype(py_result)>(py_result)"] if is_wanted else []
        values += [f"std::move({arrays.returned_variable(each, self._extension)})" for each in overload.filled]
        yield from self._results.statements(values, self._at_call)

    def _keep_new_value(self) -> Iterator[str]:
        """A setter that takes a pointer or a view is likely to store it."""
        overload = self._overload
        if not overload.sets_property or self._extension.builtin_of(overload.parameters[0].type) in _SCALARS:
            return
        (value,) = overload.parameters
        is_pointer = value.type.optional_of and self._extension.class_of(value.type.optional_of)
        pointee = python_object(value.name, overload) if is_pointer else "nullptr"
        nurse, address = ("py_self", f"{self._receiver}::find(py_self)") if self._has_self else ("nullptr", "nullptr")
        key = zlib.crc32(self._label.encode())
        yield f"cwrapxx::keep_for_property({nurse}, {address}, {key}u, {pointee}, {storage(value)});"

    def _call(self) -> str:
        overload = self._overload
        if overload.call.kind is CallKind.ASSIGNMENT:
            (value,) = overload.parameters
            if self._extension.builtin_of(value.type) not in _SCALARS and not self._extension.enum_of(value.type):
                nurse = "py_self" if self._has_self else "nullptr"
                return f"cwrapxx::assign_field({nurse}, {overload.call.target}, {storage(value)})"
        return self._invocation.expression()

    def _with_gil(self, value: str) -> str:
        return f"py_gil.take_back({value})" if self._overload.release_gil else value

    def _inline(self, code: str) -> Iterator[str]:
        if code:
            yield self._hand_written(text.statements(code), code)

    def _at_call(self, code: str) -> str:
        call = self._overload.call
        if call.kind is CallKind.EXPRESSION and isinstance(call.target, Text):
            return self._hand_written(code, call.target)
        return text.attributed(code, self._overload.position)

    def _hand_written(self, code: str, typed: str) -> str:
        attributed = text.attributed(code, text.position_of(typed, self._overload.position))
        return f"CWRAPXX_ALLOW_NARROWING\n{attributed}\nCWRAPXX_END_NARROWING"


def _throw(exception: str, message: str) -> str:
    return f"cwrapxx::throw_error(cwrapxx::find_type({text.literal(exception)}), {message})"
