"""The statements that run once an overload's arguments are loaded: call C++, and wrap what it gives."""

from __future__ import annotations

from cwrapxx.backends.glue import cpp_text
from cwrapxx.backends.glue.converters import Converters, identifier
from cwrapxx.faults import Text
from cwrapxx.model import NONE, Argument, CallKind, Extension, Function, FunctionKind, Overload, Record, Role, Type


def storage(parameter: Argument) -> str:
    return f"py_arg_{parameter.variable.removeprefix('py_')}"


def inline_code(overload: Overload) -> list[str]:
    """All the C++ that was written by hand for it."""
    expression = overload.call.target if overload.call.kind is CallKind.EXPRESSION else ""
    pieces = [piece for each in overload.arguments for piece in (each.passed_as, each.allocate, each.fits, each.like)]
    pieces += [each.value for each in overload.arguments if each.value != "self" and each.role is not Role.RECORD]
    return [piece for piece in (expression, overload.before, overload.after, *pieces) if piece]


class Body:
    def __init__(self, function: Function, overload: Overload, extension: Extension, converters: Converters) -> None:
        self._function = function
        self._overload = overload
        self._extension = extension
        self._converters = converters
        self._mentioned = cpp_text.words(inline_code(overload))
        self._initializes = function.kind is FunctionKind.INITIALIZER
        self._receiver = converters.declared(overload.receiver) if overload.receiver else ""

    def statements(self) -> list[str]:
        overload = self._overload
        lines = [*self._name_self(), *self._name_arguments(), *self._record_call()]
        lines += [*self._prepare_outputs(), *self._inline(overload.before)]
        lines += [f"cwrapxx::keep_alive(py_self, {self._object(name)});" for name in overload.keep_alive]
        if self._function.virtual:
            lines.append(f"const cwrapxx::CallFromPython py_direct(py_self, {cpp_text.literal(self._function.name)});")
        if overload.release_gil:
            lines.append("cwrapxx::ReleasedGil py_gil;")
        return lines + (self._initialize() if self._initializes else self._call_and_return())

    def _name_self(self) -> list[str]:
        if not self._receiver or self._initializes:
            return []
        lines = [] if self._function.takes_self else ["PyObject* py_self = py_call.object(0);"]
        if "shared_self" in self._mentioned:
            lines.append(f"[[maybe_unused]] auto shared_self = cwrapxx::Shared<{self._receiver}>::self(py_self);")
        return [*lines, self._self_variable()]

    def _self_variable(self) -> str:
        unused = "" if self._overload.call.kind is CallKind.METHOD else "[[maybe_unused]] "
        return f"{unused}auto&& self = {self._receiver}::self(py_self);"

    def _name_arguments(self) -> list[str]:
        named = (each for each in self._overload.parameters if each.variable in self._mentioned)
        return [f"[[maybe_unused]] auto& {each.variable} = *{storage(each)};" for each in named]

    def _record_call(self) -> list[str]:
        lines = []
        for record in self._overload.with_role(Role.RECORD):
            module = self._extension.module_of(self._function).public_name
            made = f"{record.cpp_type} py_record({cpp_text.literal(module)}, {cpp_text.literal(record.value)});"
            lines.append(cpp_text.attributed(made, record.position))
            for place, each in enumerate(self._overload.parameters):
                if each.role is Role.INPUT and each.recorded:
                    lines.append(cpp_text.attributed(self._record_argument(place, each), each.position))
            if record.variable in self._mentioned:
                lines.append(f"[[maybe_unused]] auto& {record.variable} = py_record;")
        return lines

    def _record_argument(self, place: int, argument: Argument) -> str:
        values = [storage(argument)]
        if argument.default is not None:
            values.append(f"py_call.load_default<{self._converters.of_parameter(argument)}>({place})")
        listed = ", ".join(f"std::as_const(*{value})" for value in values)
        return f"py_record.add({cpp_text.literal(argument.name)}, {listed});"

    def _prepare_outputs(self) -> list[str]:
        lines = []
        for each in self._overload.with_role(Role.RESULT):
            first_value = cpp_text.expression(each.allocate) or self._snippet(each, "allocate") or "{}"
            type_ = f"cwrapxx::ValueOf<{self._converters.of(each.type, each.cpp_type)}>"
            lines.append(cpp_text.attributed(f"{type_} {each.variable} = {first_value};", each.position))
        outputs = self._overload.with_role(Role.OUTPUT)
        lines += [f"[[maybe_unused]] auto& {each.variable} = cwrapxx::unwrap({each.value});" for each in outputs]
        for each in outputs:
            if fits := cpp_text.expression(each.fits) or (each.like and self._snippet(each, "fits", each.variable)):
                message = cpp_text.literal(
                    f"{self._function.name}(): the output '{each.name}' has the wrong shape or type"
                )
                check = f"if (!({fits})) cwrapxx::throw_error(PyExc_ValueError, {message});"
                lines.append(cpp_text.attributed(check, each.position))
        return lines

    def _snippet(self, output: Argument, snippet: str, *first: str) -> str:
        """A call of a snippet of an output's record, if it has that one."""
        record = self._extension.types.get(output.type.name)
        if not isinstance(record, Record) or not getattr(record, snippet) or not output.passed_as + output.value:
            return ""
        function = cpp_text.qualified(f"cwrapxx_{snippet}_{identifier(record.name)}", record.source.namespace)
        return f"{function}({', '.join([*first, cpp_text.expression(output.like) or 'nullptr'])})"

    def _initialize(self) -> list[str]:
        lines = [self._at_call(f"{self._receiver}::initialize(py_self, {self._value()});")]
        if self._overload.after:
            lines += [self._self_variable(), *self._inline(self._overload.after)]
        return [*lines, "Py_RETURN_NONE;"]

    def _call_and_return(self) -> list[str]:
        overload = self._overload
        is_wanted = overload.result.type != NONE and not overload.result.same_as
        is_inspected = "result" in cpp_text.words([overload.after]) - {each.variable for each in overload.arguments}
        if is_wanted and not overload.after and not overload.with_role(Role.RESULT):
            return self._return([self._value()])
        lines = []
        if is_wanted or is_inspected:
            lines.append(self._at_call(f"decltype(auto) py_result = {self._call()};"))
        elif overload.call.kind is not CallKind.NOTHING:
            lines.append(self._at_call(f"static_cast<void>({self._call()});"))
        lines += ["py_gil.take_back();"] * overload.release_gil
        lines += ["[[maybe_unused]] auto& result = py_result;"] * is_inspected
        values = ["std::forward<decltype(py_result)>(py_result)"] * is_wanted
        values += [f"std::move({each.variable})" for each in overload.with_role(Role.RESULT)]
        return lines + self._inline(overload.after) + self._return(values)

    def _return(self, values: list[str]) -> list[str]:
        result = self._overload.result
        if result.same_as:
            return [f"return Py_NewRef({self._object(result.same_as)});"]
        if not values:
            return ["Py_RETURN_NONE;"]
        converter = self._converters.of(self._overload.return_type, ownership=result.ownership)
        if result.ends_iteration:
            converter = f"cwrapxx::Next<{converter}>"
        if len(values) == 1:
            wrapped = f"{converter}::wrap({values[0]}, {self._owner()})"
        else:
            wrapped = f"{converter}::pack({', '.join([self._owner(), *values])})"
        if not result.keep_alive:
            return [self._at_call(f"return {wrapped};")]
        kept = [f"cwrapxx::keep_alive(py_wrapped.get(), {self._object(name)});" for name in result.keep_alive]
        return [self._at_call(f"cwrapxx::Ref py_wrapped({wrapped});"), *kept, "return py_wrapped.release();"]

    def _value(self) -> str:
        """The call's result, with the GIL held again."""
        return f"py_gil.take_back({self._call()})" if self._overload.release_gil else self._call()

    def _call(self) -> str:
        call = self._overload.call
        passed = (self._passed(each) for each in self._overload.arguments if each.role is not Role.EXTRA)
        if call.kind is CallKind.CONSTRUCTOR and virtual_methods(self._overload.receiver, self._extension):
            return f"cwrapxx::new_overridable<{self._receiver}, py_Trampoline>({', '.join(['py_self', *passed])})"
        return cpp_text.call(call, passed)

    def _passed(self, argument: Argument) -> str:
        if argument.passed_as or argument.role is Role.CONSTANT:
            return cpp_text.expression(argument.passed_as or argument.value)
        if argument.role is Role.RECORD:
            return (
                "py_record" if argument.variable in cpp_text.words([self._overload.after]) else "std::move(py_record)"
            )
        if argument.role is not Role.INPUT:
            return "&" * (argument.role is Role.RESULT) + argument.variable
        # One that inline code uses is not moved away from under it.
        return argument.variable if argument.variable in self._mentioned else f"{storage(argument)}.take()"

    def _object(self, name: str) -> str:
        names = [each.name for each in self._overload.parameters]
        return "py_self" if name == "self" else f"py_call.object({names.index(name)})"

    def _owner(self) -> str:
        """What a borrowed result is taken to belong to."""
        if self._receiver:
            return "py_self"
        objects = (each.name for each in self._overload.parameters if self._extension.class_of(each.type.core))
        return next(map(self._object, objects), "nullptr")

    def _inline(self, code: str) -> list[str]:
        return [self._hand_written(cpp_text.statements(code), code)] if code else []

    def _at_call(self, code: str) -> str:
        call = self._overload.call
        if call.kind is CallKind.EXPRESSION and isinstance(call.target, Text):
            return self._hand_written(code, call.target)
        return cpp_text.attributed(code, self._overload.position)

    def _hand_written(self, code: str, typed: str) -> str:
        attributed = cpp_text.attributed(code, cpp_text.position_of(typed, self._overload.position))
        return f"CWRAPXX_ALLOW_NARROWING\n{attributed}\nCWRAPXX_END_NARROWING"


def virtual_methods(class_name: str, extension: Extension) -> list[Function]:
    """Those that a Python subclass may override, each as the nearest class declares it."""
    found: dict[str, Function] = {}
    for owner in filter(None, (extension.class_of(Type(name)) for name in extension.lineage(class_name))):
        found = {method.name: method for method in owner.methods if method.virtual} | found
    return list(found.values())
