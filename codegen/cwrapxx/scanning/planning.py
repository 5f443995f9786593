"""From headers to a plan that builds: what the generator or the compiler refuses is left out, with its message."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cwrapxx.backends.glue import render_glue
from cwrapxx.faults import DeclarationError, UsageError
from cwrapxx.generator import load
from cwrapxx.scanning import layout
from cwrapxx.scanning.declaring.module import plan_module
from cwrapxx.scanning.declaring.tree import Plan
from cwrapxx.scanning.facts import Function, Library
from cwrapxx.scanning.headers import toolchain
from cwrapxx.scanning.headers.collecting import read_library
from cwrapxx.scanning.headers.parsing import including
from cwrapxx.scanning.headers.trial import compiler_errors
from cwrapxx.scanning.options import ScanOptions

_ROUNDS = 12


def plan_file(options: ScanOptions, file: Path, namespace: str) -> tuple[Plan, dict[Path, str]]:
    """`file` is where the declarations are meant to be. Headers that lack `extern "C"` get one more beside it."""
    headers = list(dict.fromkeys(toolchain.find_header(each, options) for each in options.headers))
    library = read_library(headers, options)
    symbols = toolchain.defined_symbols(options, headers, {each.symbol for each in _functions(library)} - {""})
    if not options.extern_c and _is_bare_c(library, headers, symbols):
        options = replace(options, extern_c=True)
        library = read_library(headers, options)
    missing = (
        each for each in _functions(library) if symbols is not None and each.symbol and each.symbol not in symbols
    )
    refusals = {each.signature: ["the library doesn't define it"] for each in missing}
    includes = [toolchain.include_name(each, options, file.resolve().parent) for each in headers]
    with tempfile.TemporaryDirectory() as folder:
        everything = Path(folder, "everything.h")
        everything.write_text("#pragma once\n" + including(headers, extern_c=options.extern_c), "utf-8")
        plan = _accepted_plan(library, everything, options, refusals, namespace)
    if not plan.items:
        where = f" in the namespace {options.namespace}" if options.namespace else ""
        reasons = "".join(f"\n  {source}: {reason}" for source, reason in plan.left_out.items())
        raise UsageError(f"the headers declare nothing{where} that can be bound{reasons}")
    if not options.extern_c:
        plan.head["includes"] = includes
        return plan, {}
    wrapper = file.with_name(f"{file.stem}_extern_c.h")
    plan.head["includes"] = [wrapper.name]
    return plan, {wrapper: "#pragma once\n" + including(includes, extern_c=True)}


def _functions(library: Library) -> list[Function]:
    return [*library.functions, *(each for record in library.records.values() for each in record.functions)]


def _is_bare_c(library: Library, headers: Sequence[Path], symbols: set[str] | None) -> bool:
    """Whether C++ would look for other symbols than the library has."""
    mangled = [each for each in library.functions if each.symbol.startswith("_Z") and each.qualified == each.name]
    if symbols is not None:
        return any(each.name in symbols and each.symbol not in symbols for each in mangled)
    return bool(mangled) and any(each.with_suffix(".c").exists() for each in headers)


def _accepted_plan(
    library: Library, header: Path, options: ScanOptions, refusals: dict[str, list[str]], namespace: str
) -> Plan:
    for _ in range(_ROUNDS):
        plan = plan_module(library, [str(header)], options, refusals, namespace)
        lines = layout.document(plan.tree())
        if not (errors := _errors(lines, header.with_name("trial.yaml"), options)):
            return plan
        plain_items = {item.path: item.signatures for item in plan.items if not isinstance(item.value, dict)}
        blamed: dict[str, str] = {}
        for number, message in errors.items():
            line = lines[number - 1]
            sources = plain_items.get(line.path, line.sources)
            if not sources:
                raise UsageError(f"can't declare '{line.text.strip()}': {message}")
            blamed |= dict.fromkeys(sources, message)
        # What is wrong with a member often shows at its class too.
        types = {*library.records, *library.enums}
        for source in blamed.keys() - types or blamed:
            refusals.setdefault(source, []).append(blamed[source])
    raise UsageError(f"the declarations still don't compile after {_ROUNDS} rounds: {next(iter(errors.values()))}")


def _errors(lines: list[layout.Line], file: Path, options: ScanOptions) -> dict[int, str]:
    file.write_text(layout.text_of(lines), "utf-8")
    try:
        extension = load([file])
    except DeclarationError as error:
        return {each.position.line: each.message.replace(str(file), "") for each in error.faults}
    errors = compiler_errors(render_glue(extension), options)
    return {line: f"its glue doesn't compile: {message}" for line, message in errors.items()}
