"""The C++ glue, split so that one edit recompiles one small file, together with a copy of the runtime."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from cwrapxx.backends.annotations import Annotations
from cwrapxx.backends.cpp.text import indented, literal, qualified
from cwrapxx.backends.glue.class_units import class_unit
from cwrapxx.backends.glue.module_units import module_units
from cwrapxx.backends.glue.runtime_files import runtime_files, sources_for
from cwrapxx.backends.glue.type_units import records_unit, type_header
from cwrapxx.backends.glue.units import Phase, Step, Unit, call_with_doc, with_includes
from cwrapxx.backends.templates import lay_out
from cwrapxx.model import Alias, Declaration, Extension, Language, Record
from cwrapxx.model.languages import seen_from
from cwrapxx.output import BANNER


def render_glue(whole: Extension) -> dict[str, str]:
    extension = seen_from(Language.PYTHON, whole)
    units = [unit for unit in _units(extension) if unit.steps or unit.definitions]
    used = [extension.types[name] for name in sorted({name for unit in units for name in unit.converters.used})]
    package, _, short_name = extension.name.rpartition(".")
    files = {**dict(map(type_header, used)), **{unit.path: unit.render() for unit in units}}
    sources = sorted(unit.path for unit in units)
    if any(source.one_unit for module in extension.modules for source in module.sources):
        files["all.cpp"] = "\n".join([f"// {BANNER}", *(f'#include "{path}"' for path in sources), ""])
        sources = ["all.cpp"]
    return {
        **{f"cwrapxx/{name}": f"// {BANNER}\n{code}" for name, code in runtime_files().items()},
        **files,
        "extension.cpp": _entry_point(extension, short_name, units),
        "glue.cmake": lay_out(
            "glue/glue.cmake",
            short_name=short_name,
            package_path=package.replace(".", "/"),
            uses_torch=any(isinstance(each, Record) and each.links_torch for each in used),
            # The runtime takes longest to compile, so it goes first.
            sources=[*(f"cwrapxx/{name}" for name in sources_for(files.values())), "extension.cpp", *sources],
        ),
    }


def _units(extension: Extension) -> Iterator[Unit]:
    annotations = Annotations(extension)
    uses = extension.reach((type_, direction) for type_, direction, _ in extension.slots())
    used_names = {type_.name for type_, _ in uses}
    compiled = (each for each in extension.records if each.name in used_names and _is_compiled_apart(each))
    for _, together in itertools.groupby(sorted(compiled, key=_stem), _stem):
        yield records_unit(list(together), uses, extension, annotations)
    for module in extension.modules:
        for source in module.sources:
            yield from module_units(module, source, extension, annotations)
        for declared in module.classes:
            yield class_unit(declared, module, extension, annotations)


def _is_compiled_apart(declared: Record | Alias) -> bool:
    """An alias of an array isn't, since its converter must see what kind of reference C++ gives."""
    return not declared.target.array if isinstance(declared, Alias) else not declared.builtin


def _stem(declared: Declaration) -> str:
    return declared.source.stem


def _entry_point(extension: Extension, short_name: str, units: list[Unit]) -> str:
    steps = [step for unit in units for step in unit.steps]
    if any(each.outer for module in extension.modules for each in (*module.enums, *module.classes)):
        steps.append(Step(Phase.NESTED_TYPES, 0, "place_nested_types", "cwrapxx", []))
    code = lay_out(
        "glue/extension.cpp",
        name=extension.name,
        short_name=short_name,
        modules=[
            call_with_doc("cwrapxx::Module::declare", [literal(each.name), literal(each.public_name)], each.doc)
            for each in extension.modules
        ],
        steps=sorted(steps, key=lambda step: (step.phase, step.depth)),
        indented=indented,
        qualified=qualified,
    )
    return with_includes("extension.cpp", code, ())
