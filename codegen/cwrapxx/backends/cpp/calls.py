"""The parts of a call to C++ that are the same whoever makes it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from cwrapxx.backends.cpp import text
from cwrapxx.model import Argument, Call, CallKind, Overload, Role, Status

BY_ADDRESS = "py_by_address"


def call(declared: Call, passed: Iterable[str]) -> str:
    """The expression that calls C++. An inline expression names its own arguments, so `passed` is then not read."""
    match declared.kind:
        case CallKind.EXPRESSION | CallKind.FIELD:
            code = text.expression(declared.target)
            return f"({code})" if "," in code else code
        case CallKind.ASSIGNMENT:
            return f"{declared.target} = {', '.join(passed)}"
        case CallKind.METHOD:
            return f"self.{member_name(declared)}({', '.join(passed)})"
        case CallKind.CONSTRUCTOR:
            return f"new {declared.target}({', '.join(passed)})"
    return f"{declared.target}({', '.join(passed)})"


def member_name(declared: Call) -> str:
    """As it must be spelled where its class is a template's parameter, as it is in a probe."""
    is_template = "<" in declared.target and not declared.target.startswith("operator")
    return f"template {declared.target}" if is_template else declared.target


def inline_code(overload: Overload) -> list[str]:
    """The C++ that was written by hand for the call itself."""
    expression = overload.call.target if overload.call.kind is CallKind.EXPRESSION else ""
    pieces = [piece for each in overload.arguments for piece in (each.passed_as, each.allocate, each.fits, each.like)]
    pieces += [each.value for each in overload.arguments if each.value != "self" and each.role is not Role.RECORD]
    return [piece for piece in (expression, overload.before, overload.after, *pieces) if piece]


def checking_code(overload: Overload) -> list[str]:
    """The C++ that was written by hand for the checks around it."""
    pieces = [code for _, code in overload.where]
    if status := overload.result.status:
        pieces += [status.ok, status.message, *(condition for _, condition in status.raises)]
    return pieces


def mentioned(overload: Overload) -> set[str]:
    return text.words([*inline_code(overload), *checking_code(overload)])


def inspects_result(overload: Overload) -> bool:
    """Whether `after` means the call's result by `result`."""
    return "result" in text.words([overload.after]) - {each.variable for each in overload.arguments}


def filled(argument: Argument, by_address: str = BY_ADDRESS) -> str:
    """How a variable that C++ fills is passed."""
    return f"cwrapxx::filled<{by_address}>({argument.variable})"


def choose_passing(overload: Overload, write_call: Callable[[str], str]) -> Iterator[str]:
    """Asks the compiler whether the call takes addresses or references. `write_call` is given the answer's name."""
    if overload.call.kind is not CallKind.EXPRESSION and any(not each.passed_as for each in overload.filled):
        probe = f"CWRAPXX_PROBE(py_choice, {write_call('std::remove_cvref_t<decltype(py_choice)>::value')})"
        yield text.attributed(f"constexpr bool {BY_ADDRESS} = cwrapxx::takes_addresses({probe});", overload.position)


def status_check(status: Status, result: str, throw: Callable[[str, str], str]) -> str:
    """`throw` is given an exception's name and the expression of its message."""
    message = f"std::string({text.expression(status.message)})"
    lines = [f"if ([[maybe_unused]] const auto& status = {result}; !({text.expression(status.ok)})) {{"]
    for exception, condition in status.raises:
        guard = f"if ({text.expression(condition)}) " if condition else ""
        lines.append(f"  {guard}{throw(exception, message)};")
    return text.attributed("\n".join([*lines, "}"]), status.position)
