"""Type stubs: one file for each module, in the folders of its package."""

from __future__ import annotations

from dataclasses import dataclass, replace

from cwrapxx.backends.annotations import Annotations, Symbol, introspectable
from cwrapxx.backends.docstrings import docstring, function_docstring
from cwrapxx.backends.stubs.namespace import Namespace
from cwrapxx.backends.templates import lay_out
from cwrapxx.model import Class, Direction, Extension, Function, FunctionKind, Module, Overload, Property

_LINE_LENGTH = 116
_OVERLOAD = Symbol("typing", "overload")


@dataclass(frozen=True)
class Definition:
    name: str
    parameters: list[str]
    result: str
    decorators: list[str]
    doc: str = ""

    @property
    def is_long(self) -> bool:
        return len(f"def {self.name}({', '.join(self.parameters)}) -> {self.result}: ...") > _LINE_LENGTH


@dataclass(frozen=True)
class ClassStub:
    name: str
    bases: list[str]
    doc: str
    decorators: tuple[str, ...] = ()
    attributes: tuple[tuple[str, str], ...] = ()
    """Each statement with its docstring."""
    definitions: tuple[Definition, ...] = ()
    aliases: tuple[tuple[str, str], ...] = ()


def render_stubs(extension: Extension) -> dict[str, str]:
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

    classes = [
        ClassStub(
            each.name,
            [spell(Symbol("enum", "Flag" if each.flags else "Enum"))],
            each.doc,
            attributes=tuple((f"{value.name} = ...", value.doc) for value in each.values),
        )
        for each in module.enums
    ]
    classes += [ClassStub(each.name, list(map(base, each.bases)), each.doc) for each in module.new_exceptions]
    class_scopes = {each.name: Annotations(extension, namespace.inside(_member_names(each))) for each in module.classes}
    for each in module.classes:
        classes.append(_class(each, class_scopes[each.name], annotations, namespace))
        annotations.recursive |= class_scopes[each.name].recursive
    functions = [stub for each in module.functions for stub in _function(each, annotations)]
    constants = [
        (f"{name}: {spell(Symbol('typing', 'Final'))}[{annotations.of(each.type, Direction.OUT)}]", each.doc)
        for each in module.constants
        for name in (each.name, *each.aliases)
    ]
    type_aliases = [
        f"{name}: {spell(Symbol('typing', 'TypeAlias'))} = {meaning}"
        for name, meaning in annotations.recursive_definitions().items()
    ]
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


def _member_names(declared: Class) -> set[str]:
    return {name for member in (*declared.methods, *declared.properties) for name in (member.name, *member.aliases)}


def _class(declared: Class, inside: Annotations, outside: Annotations, namespace: Namespace) -> ClassStub:
    definitions = [stub for each in declared.properties for stub in _property(each, inside)]
    definitions += [stub for each in declared.methods for stub in _function(each, inside)]
    if declared.buffer:
        parameters = ["self", f"flags: {inside.source('int')}", "/"]
        definitions.append(Definition("__buffer__", parameters, inside.source("memoryview"), []))
    attributes = []
    if declared.unhashable:
        attributes.append((f"__hash__: {inside.spell(Symbol('typing', 'ClassVar'))}[None]  # type: ignore", ""))
    return ClassStub(
        declared.name,
        list(map(outside.source, declared.bases)),
        docstring(declared),
        decorators=(namespace.spell(Symbol("typing", "final")),) if declared.final else (),
        attributes=tuple(attributes),
        definitions=tuple(definitions),
        aliases=tuple((alias, method.name) for method in declared.methods for alias in method.aliases),
    )


def _property(declared: Property, annotations: Annotations) -> list[Definition]:
    result = annotations.of(declared.getter.return_type, Direction.OUT)
    definitions = []
    for name in (declared.name, *declared.aliases):
        definitions.append(Definition(name, ["self"], result, [annotations.source("property")], declared.doc))
        if declared.setter:
            parameters = annotations.parameters(declared.setter, "self")
            definitions.append(Definition(name, parameters, "None", [f"{name}.setter"]))
    return definitions


def _function(function: Function, annotations: Annotations) -> list[Definition]:
    # Overloads that differ only in C++, such as for int32 and int64, are one to a type checker.
    groups: dict[tuple[str, ...], list[Overload]] = {}
    for overload in function.overloads:
        groups.setdefault(tuple(_parameters(function, overload, annotations)), []).append(overload)
    decorators = [annotations.spell(_OVERLOAD)] if len(groups) > 1 else []
    if function.kind is FunctionKind.STATIC:
        decorators.append(annotations.source("staticmethod"))
    return [
        Definition(
            function.name,
            list(parameters),
            " | ".join(dict.fromkeys(_result(function, overload, annotations) for overload in overloads)),
            decorators,
            function_docstring(function, overloads),
        )
        for parameters, overloads in groups.items()
    ]


def _parameters(function: Function, overload: Overload, annotations: Annotations) -> list[str]:
    if function.takes_self and function.name in ("__eq__", "__ne__"):
        return ["self", f"other: {annotations.source('object')}", "/"]
    shown = tuple(replace(each, default=each.default and introspectable(each.default)) for each in overload.parameters)
    return annotations.parameters(replace(overload, arguments=shown), "self" if function.takes_self else "")


def _result(function: Function, overload: Overload, annotations: Annotations) -> str:
    if function.takes_self and overload.result.same_as == "self":
        return annotations.spell(Symbol("typing_extensions", "Self"))
    return annotations.of(overload.return_type, Direction.OUT)


def _quoted(doc: str) -> str:
    """A string literal whose value is the docstring."""
    closing = "\n" if "\n" in doc else ""
    plain = all(line.isprintable() for line in doc.split("\n")) and '"""' not in doc and not doc.endswith(('"', "\\"))
    if plain:
        return f'{"r" * (chr(92) in doc)}"""{doc}{closing}"""'
    escaped = "".join(each if each == "\n" else '\\"' if each == '"' else repr(each)[1:-1] for each in doc)
    return f'"""{escaped}{closing}"""'
