"""The C ABI: a C99 header and the C++ that implements it, with no Python in either."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from cwrapxx.backends.c.converters import Converters
from cwrapxx.backends.c.exports import exports
from cwrapxx.backends.c.functions import CFunction
from cwrapxx.backends.c.layouts import Layouts
from cwrapxx.backends.c.names import Names, comment
from cwrapxx.backends.cpp import headers_in, text
from cwrapxx.backends.templates import lay_out
from cwrapxx.faults import Faults
from cwrapxx.model import Extension, Language, Type
from cwrapxx.model.languages import seen_from
from cwrapxx.output import BANNER, is_generated
from cwrapxx.plugins import Plugin

_RUNTIME = Path(__file__).parent / "runtime"
_WIDTH = 120


def has_c_library(out: Path) -> bool:
    source = out / "c" / "library.cpp"
    return source.is_file() and is_generated(source.read_bytes())


def render_c(whole: Extension) -> dict[str, str]:
    extension = seen_from(Language.C, whole)
    faults = Faults()
    names = Names(extension)
    layouts = Layouts(extension, names)
    converters = Converters(extension, layouts)
    for module in extension.modules:
        faults.each(layouts.of, ((Type(each.name), each.position) for each in (*module.enums, *module.classes)))
    calls = ((each, extension, names, layouts, converters) for each in exports(extension, names, layouts))
    functions = faults.each(CFunction, calls)
    faults.raise_any()

    definitions = [*filter(None, [layouts.text]), *layouts.handles, *layouts.structs.values()]
    shared = {
        "prefix": names.prefix,
        "error": names.error,
        "layouts": layouts,
        "owning": [each for each in definitions if each.layout.free],
        "functions": functions,
        "prototype": _prototype,
    }
    source = lay_out(
        "c/library.cpp",
        **shared,
        includes=list(dict.fromkeys(_includes(extension, converters, functions))),
        declared=[converters.declared[name] for name in sorted(converters.declared)],
        parts=[", ".join(f"part{place}" for place in range(length)) for length in sorted(converters.tuple_lengths)],
        kinds=list(_kinds(extension)),
        indented=text.indented,
        guarded=text.guarded,
    )
    return {
        **{f"cwrapxx_c/{name}": f"// {BANNER}\n{code}" for name, code in headers_in(_RUNTIME).items()},
        f"include/{names.prefix}.h": lay_out("c/library.h", **shared, doc=comment(extension.modules[0].doc)),
        "library.cpp": text.numbered(source, "c/library.cpp"),
    }


def _prototype(head: str, parameters: Sequence[str]) -> str:
    line = f"{head}({', '.join(parameters)})"
    return line if len(line) + 2 <= _WIDTH else f"{head}(\n    " + ",\n    ".join(parameters) + ")"


def _includes(extension: Extension, converters: Converters, functions: Sequence[CFunction]) -> Iterator[str]:
    used = [each.type for each in converters.declared.values()]
    for declared in (*used, *(each for module in extension.modules for each in module.exceptions)):
        yield from declared.includes or declared.source.includes
    for function in functions:
        yield from (*function.export.declaration.source.includes, *function.export.declaration.includes)


def _kinds(extension: Extension) -> Iterator[tuple[str, str, str]]:
    """For each declared C++ exception: its namespace, the definition of a variable that describes it, and its name."""
    declared = ((each, cpp) for module in extension.modules for each in module.exceptions for cpp in each.cpp)
    for number, (exception, cpp) in enumerate(declared):
        name, namespace = f"cwrapxx_kind_{number}", exception.source.namespace
        body = f"return {text.expression(exception.message)};"
        message = f"[]([[maybe_unused]] const auto& error) -> std::string {{ {body} }}"
        code = f"constexpr cwrapxx::c::Kind<{cpp}> {name}{{{text.literal(exception.name)}, {message}}};"
        yield namespace, text.attributed(code, exception.position), text.qualified(name, namespace)


C_ABI = Plugin(backends={"c": render_c})
