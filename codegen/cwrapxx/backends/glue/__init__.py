"""The C++ glue, split so that one edit recompiles one small file, together with a copy of the runtime."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from cwrapxx.backends.annotations import Annotations
from cwrapxx.backends.glue.class_units import class_unit
from cwrapxx.backends.glue.cpp_text import indented, literal, qualified
from cwrapxx.backends.glue.module_units import module_units
from cwrapxx.backends.glue.runtime_files import runtime_files
from cwrapxx.backends.glue.type_units import records_unit, type_header
from cwrapxx.backends.glue.units import Unit, call_with_doc, with_includes
from cwrapxx.backends.templates import lay_out
from cwrapxx.model import Alias, Declaration, Extension
from cwrapxx.output import BANNER


def render_glue(extension: Extension) -> dict[str, str]:
    units = [unit for unit in _units(extension) if unit.steps or unit.definitions]
    used = {name for unit in units for name in unit.converters.used}
    package, _, short_name = extension.name.rpartition(".")
    return {
        **{f"cwrapxx/{name}": f"// {BANNER}\n{text}" for name, text in runtime_files().items()},
        **dict(type_header(extension.types[name]) for name in sorted(used)),
        **{unit.path: unit.text() for unit in units},
        "extension.cpp": _entry_point(extension, short_name, units),
        "glue.cmake": lay_out(
            "glue/glue.cmake",
            short_name=short_name,
            package_path=package.replace(".", "/"),
            uses_torch="torch.Tensor" in used,
            # The runtime takes longest to compile, so it goes first.
            sources=["cwrapxx/runtime.cpp", "extension.cpp", *sorted(unit.path for unit in units)],
        ),
    }


def _units(extension: Extension) -> Iterator[Unit]:
    annotations = Annotations(extension)
    uses = extension.reach((type_, direction) for type_, direction, _ in extension.slots())
    used_names = {type_.name for type_, _ in uses}
    records = (each for each in extension.records if each.name in used_names)
    compiled = (each for each in records if isinstance(each, Alias) or not each.converter)
    for _, together in itertools.groupby(sorted(compiled, key=_stem), _stem):
        yield records_unit(list(together), uses, extension, annotations)
    for module in extension.modules:
        for source in module.sources:
            yield from module_units(module, source, extension, annotations)
        for declared in module.classes:
            yield class_unit(declared, module, extension, annotations)


def _stem(declared: Declaration) -> str:
    return declared.source.stem


def _entry_point(extension: Extension, short_name: str, units: list[Unit]) -> str:
    code = lay_out(
        "glue/extension.cpp",
        name=extension.name,
        short_name=short_name,
        modules=[
            call_with_doc("cwrapxx::Module::declare", [literal(each.name), literal(each.public_name)], each.doc)
            for each in extension.modules
        ],
        steps=sorted((step for unit in units for step in unit.steps), key=lambda step: (step.phase, step.depth)),
        indented=indented,
        qualified=qualified,
    )
    return with_includes("extension.cpp", code, ())
