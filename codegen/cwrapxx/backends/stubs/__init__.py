"""Type stubs: one file for each module, in the folders of its package."""

from __future__ import annotations

from cwrapxx.backends.annotations import Annotations, Symbol
from cwrapxx.backends.stubs.classes import ClassStub, TypeStubs, helper_classes
from cwrapxx.backends.stubs.functions import function_stubs
from cwrapxx.backends.stubs.namespace import Namespace
from cwrapxx.backends.templates import lay_out
from cwrapxx.model import Direction, Extension, Language, Module
from cwrapxx.model.languages import seen_from


def render_stubs(whole: Extension) -> dict[str, str]:
    extension = seen_from(Language.PYTHON, whole)

    def path(module: Module) -> str:
        return module.name.replace(".", "/") + ("/__init__.pyi" if extension.submodules(module) else ".pyi")

    return {path(module): _stub(module, extension) for module in extension.modules}


def _stub(module: Module, extension: Extension) -> str:
    submodules = [each.name.rpartition(".")[2] for each in extension.submodules(module)]
    names = [name for member in module.members for name in (member.name, *member.aliases)]
    namespace = Namespace(module.name, [*names, *submodules])
    spell = namespace.spell
    annotations = Annotations(extension, spell)

    def base(name: str) -> str:
        declared = extension.exceptions.get(name)
        return spell(Symbol(declared.source.module if declared else "builtins", name))

    types = TypeStubs(module, extension, namespace, annotations)
    classes = [types.of(each) for each in module.enums if not each.outer]
    classes += [ClassStub(each.name, list(map(base, each.bases)), each.doc) for each in module.new_exceptions]
    classes += [types.of(each) for each in module.classes if not each.outer]
    functions = [stub for each in module.functions for stub in function_stubs(each, annotations)]
    constants = [
        (f"{name}: {spell(Symbol('typing', 'Final'))}[{annotations.of(each.type, Direction.OUT)}]", each.doc)
        for each in module.constants
        for name in (each.name, *each.aliases)
    ]
    type_aliases = [
        f"{name}: {spell(Symbol('typing', 'TypeAlias'))} = {meaning}"
        for name, meaning in annotations.recursive_definitions().items()
    ]
    classes = [*helper_classes(namespace), *classes]
    return lay_out(
        "stubs/module.pyi",
        doc=module.doc,
        imports=namespace.imports(),
        submodules=submodules,
        exported=[name for name in names if not name.startswith("_")],
        type_aliases=type_aliases,
        constants=constants,
        classes=classes,
        functions=functions,
        aliases=[(alias, each.name) for each in (*module.classes, *module.functions) for alias in each.aliases],
        quoted=_quoted,
    )


def _quoted(doc: str) -> str:
    """A string literal whose value is the docstring."""
    closing = "\n" if "\n" in doc else ""
    plain = all(line.isprintable() for line in doc.split("\n")) and '"""' not in doc and not doc.endswith(('"', "\\"))
    if plain:
        prefix = "r" if "\\" in doc else ""
        return f'{prefix}"""{doc}{closing}"""'
    escaped = "".join(each if each == "\n" else '\\"' if each == '"' else repr(each)[1:-1] for each in doc)
    return f'"""{escaped}{closing}"""'
