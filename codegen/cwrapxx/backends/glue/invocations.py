"""The expression that calls C++ for one overload, and what the compiler can be asked about it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from cwrapxx.backends.cpp import calls, text
from cwrapxx.backends.glue.converters import Converters
from cwrapxx.faults import Text
from cwrapxx.model import NONE, Argument, Builtin, CallKind, Effect, Extension, Form, Overload, Role

# Code that means something else, or nothing, once an argument in it is a template's parameter: a lambda, a member
# template, a directive, a statement expression or a nested type.
_UNFIT_FOR_PROBES = re.compile(r"\]\s*[({]|(?:\.|->)\w+<|^\s*#|\(\{|\bdecltype\b", re.MULTILINE)
_NUMBERS = (Builtin.INTEGER, Builtin.REAL)


def storage(parameter: Argument) -> str:
    return f"py_arg_{parameter.variable.removeprefix('py_')}"


def python_object(name: str, overload: Overload) -> str:
    """The PyObject* of `self` or of an argument."""
    names = [each.name for each in overload.parameters]
    return "py_self" if name == "self" else f"py_call.object({names.index(name)})"


class Invocation:
    def __init__(self, overload: Overload, extension: Extension, converters: Converters, member: str) -> None:
        """`member` names a pointer to the C++ member, where the call goes through one."""
        self._overload = overload
        self._extension = extension
        self._converters = converters
        self._member = member
        self.mentioned = calls.mentioned(overload)

    def expression(self, replaced: Mapping[str, str] | None = None, by_address: str = calls.BY_ADDRESS) -> str:
        call = self._overload.call
        passed = self.arguments(replaced, by_address)
        if self._member:
            return f"(self.*{self._member})({', '.join(passed)})"
        if call.kind is CallKind.CONSTRUCTOR and self.is_overridable:
            return f"new py_Trampoline({', '.join(passed)})"
        return calls.call(call, passed)

    def arguments(self, replaced: Mapping[str, str] | None = None, by_address: str = calls.BY_ADDRESS) -> list[str]:
        passed = (each for each in self._overload.arguments if each.role is not Role.EXTRA)
        return [(replaced or {}).get(each.name) or self._passed(each, by_address) for each in passed]

    @property
    def is_overridable(self) -> bool:
        return bool(self._extension.virtual_methods(self._overload.receiver))

    def is_named(self, argument: Argument) -> bool:
        """Whether a variable has its name. It is then not moved away from under the code that uses that."""
        return argument.variable in self.mentioned or argument.inout

    def _passed(self, argument: Argument, by_address: str) -> str:
        if argument.passed_as or argument.role is Role.CONSTANT:
            return text.expression(argument.passed_as or argument.value)
        if argument.role is Role.RECORD:
            return "py_record" if argument.variable in text.words([self._overload.after]) else "std::move(py_record)"
        if argument in self._overload.filled:
            return calls.filled(argument, by_address)
        if argument.role is Role.OUTPUT:
            return argument.variable
        if argument.effect is Effect.CONST and not self.is_named(argument):
            return f"cwrapxx::read_only(*{storage(argument)})"
        return argument.variable if self.is_named(argument) else f"{storage(argument)}.take()"

    def write_checks(self, label: str, *, has_self: bool, early: bool) -> Iterator[str]:
        """Refuses a read-only object wherever C++ could change it. Those that ask the compiler are not `early`."""
        overload = self._overload
        if has_self:
            what = text.literal(f"{label}(): self")
            for variable in ("self", "shared_self"):
                yield from self._write_check("py_self", variable, None, self._effect_on_self(variable), what, early)
        for each in overload.with_role(Role.INPUT):
            if self._converters.is_lent(each, overload):
                what = text.literal(f"{label}(): argument '{each.name}'")
                source = python_object(each.name, overload)
                yield from self._write_check(source, each.variable, each, self._effect_on(each), what, early)
        outputs = overload.with_role(Role.OUTPUT)
        for place, each in enumerate(outputs):
            if early and self._extension.class_of(each.type):
                given = python_object("out", overload)
                source = f"PyTuple_GET_ITEM({given}, {place})" if len(outputs) > 1 else given
                yield f"cwrapxx::require_writable({source}, {text.literal(f'{label}(): the output {each.name!r}')});"

    def overloaded_on_const(self) -> str:
        """C++ for whether a read-only self might select another member. It is empty where the answer can't be used."""
        overload, call = self._overload, self._overload.call
        is_implied = call.kind is CallKind.EXPRESSION and not isinstance(call.target, Text)
        written = [code for code in calls.inline_code(overload) if not (is_implied and code == call.target)]
        is_unfit = written or any(map(_UNFIT_FOR_PROBES.search, calls.checking_code(overload)))
        if self._member or is_unfit or self._effect_on_self("self") is not Effect.INFERRED:
            return ""
        if call.kind is CallKind.METHOD:
            owner = self._converters.declared(overload.receiver)
            return f"CWRAPXX_IS_OVERLOADED({owner}::Type, {calls.member_name(call)})"
        return "true" if is_implied else ""

    def narrowing_checks(self) -> Iterator[str]:
        """The standard library converts the numbers in an optional, a tuple or a function without a warning."""
        if self._overload.call.kind in (CallKind.EXPRESSION, CallKind.ASSIGNMENT):
            return
        for each in self._overload.with_role(Role.INPUT):
            converts = each.type.optional_of or each.type.form in (Form.TUPLE, Form.CALLABLE)
            if converts and not each.passed_as and not each.inout and self._has_numbers(each):
                probe = f"CWRAPXX_PROBE(py_probe, {self.expression({each.name: 'py_probe'})})"
                yield text.attributed(f"cwrapxx::forbid_narrowing(*{storage(each)}, {probe});", each.position)

    def _has_numbers(self, argument: Argument) -> bool:
        return any(self._extension.builtin_of(part) in _NUMBERS for part in self._extension.parts_of(argument.type))

    def _write_check(
        self, source: str, variable: str, argument: Argument | None, effect: Effect, what: str, early: bool
    ) -> Iterator[str]:
        if effect is Effect.WRITES and early:
            yield f"cwrapxx::require_writable({source}, {what});"
        if effect is not Effect.INFERRED or early:
            return
        if argument and not self.is_named(argument):
            value, probe = f"*{storage(argument)}", f"py_probe, {self.expression({argument.name: 'py_probe'})}"
        else:
            value, probe = variable, f"{variable}, {self.expression()}"
        check = f"cwrapxx::require_access({source}, {value}, CWRAPXX_PROBE({probe}), {what});"
        yield text.attributed(check, self._overload.position)

    def _effect_on_self(self, variable: str) -> Effect:
        overload = self._overload
        if overload.effect is not Effect.INFERRED:
            return overload.effect if variable == "self" else Effect.READS
        is_inline = overload.call.kind is CallKind.EXPRESSION
        is_written = variable in text.words(calls.inline_code(overload))
        is_passed = variable == "self" and not is_inline and overload.call.kind is not CallKind.NOTHING
        if not is_written and not is_passed:
            return Effect.READS
        # Code that gives nothing is there for its effect, and templates such as std::sort accept any argument.
        gives_nothing = overload.result.type == NONE or overload.result.same_as == "self"
        if is_inline and isinstance(overload.call.target, Text) and gives_nothing and not overload.filled:
            return Effect.WRITES
        return self._inferable(variable)

    def _effect_on(self, argument: Argument) -> Effect:
        if argument.effect is not Effect.INFERRED:
            return argument.effect
        is_used = self._overload.call.kind is not CallKind.EXPRESSION or self.is_named(argument)
        return self._inferable(argument.variable) if is_used else Effect.READS

    def _inferable(self, variable: str) -> Effect:
        overload = self._overload
        is_in_statements = variable in text.words([overload.before, overload.after])
        if is_in_statements or overload.call.kind is CallKind.NOTHING:
            return Effect.WRITES
        written = [overload.call.target] if overload.call.kind is CallKind.EXPRESSION else []
        written += [each.passed_as or each.value for each in overload.arguments if each.role is not Role.OUTPUT]
        return Effect.WRITES if any(map(_UNFIT_FOR_PROBES.search, written)) else Effect.INFERRED
