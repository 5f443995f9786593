"""Reference docs in Markdown: one page for each module. `python -m doctest` runs a page's examples."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from cwrapxx.backends.annotations import Annotations
from cwrapxx.backends.docstrings import described_parameters, described_results, paragraphs
from cwrapxx.backends.templates import lay_out
from cwrapxx.model import (
    Class,
    Declaration,
    Direction,
    Enum,
    Extension,
    Function,
    FunctionKind,
    Language,
    Module,
    Property,
)
from cwrapxx.model.languages import seen_from

D = TypeVar("D", bound=Declaration)


@dataclass(frozen=True)
class Item:
    title: str
    declared: Declaration
    code: Sequence[str]
    doc: str
    terms: Sequence[tuple[str, str]] = ()
    """Names with their descriptions."""
    returns: str = ""
    condition: str = ""
    members: Sequence[Item] = ()


def render_reference(whole: Extension) -> dict[str, str]:
    extension = seen_from(Language.PYTHON, whole)
    return {f"{module.public_name}.md": _page(module, extension) for module in extension.modules}


def _page(module: Module, extension: Extension) -> str:
    annotations = Annotations(extension)

    def plain(declared: Declaration, code: str) -> Item:
        return Item(declared.name, declared, [code], declared.doc, condition=declared.defined_if)

    sections = {
        "Classes": [_class(each, annotations) for each in _public(module.classes)],
        "Functions": [_function(each, each.name, annotations) for each in _public(module.functions)],
        "Enums": [_enum(each) for each in _public(module.enums)],
        "Exceptions": [plain(each, _heading(each.name, each.bases)) for each in _public(module.new_exceptions)],
        "Constants": [
            plain(each, f"{each.name}: {annotations.of(each.type, Direction.OUT)}")
            for each in _public(module.constants)
        ],
    }
    items = [each for section in sections.values() for item in section for each in (item, *item.members)]
    has_examples = module.examples or any(item.declared.examples for item in items)
    return lay_out(
        "reference/page.md",
        module=module,
        opening=(f">>> from {module.public_name} import *", *module.examples) if has_examples else (),
        submodules=[each.public_name for each in extension.submodules(module)],
        sections={title: section for title, section in sections.items() if section},
        type_aliases=[f"{name} = {meaning}" for name, meaning in annotations.recursive_definitions().items()],
        keyword_aliases=_keyword_aliases(item.declared for item in items),
        fenced=_fenced,
    )


def _public(declarations: Iterable[D]) -> list[D]:
    hidden = re.compile(r"_(?!_\w+__$)|__[gs]etstate__$|__reduce__$")
    return [each for each in declarations if not hidden.match(each.name)]


def _heading(name: str, bases: Sequence[str]) -> str:
    return f"class {name}({', '.join(bases)})" if bases else f"class {name}"


def _class(declared: Class, annotations: Annotations) -> Item:
    members = [_property(each, declared, annotations) for each in _public(declared.properties)]
    methods = [_function(each, f"{declared.name}.{each.name}", annotations) for each in _public(declared.methods)]
    first = [item for item in methods if item.declared.name == "__init__"]
    notes = []
    if declared.is_abstract:
        notes.append("It is abstract.")
    if declared.picklable:
        notes.append("It can be pickled and copied.")
    if declared.buffer:
        notes.append("It exports a buffer.")
    return Item(
        declared.name,
        declared,
        [_heading(declared.name, declared.bases)],
        paragraphs(declared.doc, " ".join(notes)),
        condition=declared.defined_if,
        members=[*first, *members, *methods[len(first) :]],
    )


def _property(declared: Property, owner: Class, annotations: Annotations) -> Item:
    code = f"{declared.name}: {annotations.of(declared.getter.return_type, Direction.OUT)}"
    notes = [note for note, holds in (("static", declared.is_static), ("read-only", not declared.setter)) if holds]
    if notes:
        code += f"  # {', '.join(notes)}"
    return Item(f"{owner.name}.{declared.name}", declared, [code], declared.doc)


def _function(function: Function, title: str, annotations: Annotations) -> Item:
    name = title if function.kind is FunctionKind.STATIC else function.name
    signatures = [annotations.signature(overload) for overload in function.overloads]
    if function.name == "__init__":
        name, signatures = title.rpartition(".")[0], [each.removesuffix(" -> None") for each in signatures]
    return Item(
        title,
        function,
        list(dict.fromkeys(name + signature for signature in signatures)),
        paragraphs(function.doc, *(overload.doc for overload in function.overloads), _invalidation(function)),
        terms=described_parameters(function.overloads),
        returns=described_results(function.overloads),
        condition=function.condition,
    )


def _invalidation(function: Function) -> str:
    invalidates = any(overload.invalidates for overload in function.overloads)
    return "Objects that were borrowed from this one can't be used afterwards." if invalidates else ""


def _enum(declared: Enum) -> Item:
    heading = _heading(declared.name, [f"enum.{declared.base}"])
    return Item(declared.name, declared, [heading], declared.doc, [(each.name, each.doc) for each in declared.values])


def _keyword_aliases(declarations: Iterable[Declaration]) -> dict[str, list[str]]:
    overloads = (overload for each in declarations if isinstance(each, Function) for overload in each.overloads)
    pairs = {(each.name, alias) for overload in overloads for each in overload.parameters for alias in each.aliases}
    spellings: dict[str, list[str]] = {}
    for name, alias in sorted(pairs):
        spellings.setdefault(name, []).append(alias)
    return spellings


def _fenced(language: str, code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    # doctest would take a fence right below an example for part of its output.
    gap = "\n" if language == "pycon" else ""
    return f"{fence}{language}\n{code}\n{gap}{fence}"
