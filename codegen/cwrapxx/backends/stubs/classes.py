"""The stubs of classes and enums."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from cwrapxx.backends.annotations import STUB_ONLY, TENSOR, Annotations, Symbol
from cwrapxx.backends.docstrings import docstring
from cwrapxx.backends.stubs.functions import Definition, function_stubs
from cwrapxx.backends.stubs.namespace import Namespace
from cwrapxx.model import Class, Direction, Enum, Extension, Module, Property, Virtual

_ABC_META = Symbol("abc", "ABCMeta")
_HAS_STATIC_ATTRIBUTES = Symbol(STUB_ONLY, "HasStaticAttributes")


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
    nested: tuple[ClassStub, ...] = ()


class TypeStubs:
    def __init__(self, module: Module, extension: Extension, namespace: Namespace, outside: Annotations) -> None:
        self._module = module
        self._extension = extension
        self._namespace = namespace
        self._outside = outside

    def of(self, declared: Class | Enum, around: Annotations | None = None) -> ClassStub:
        """`around` is for the scope that it is defined in."""
        around = around or self._outside
        if isinstance(declared, Class):
            return self._class(declared, around)
        values = tuple((f"{value.name} = ...", value.doc) for value in declared.values)
        base = around.spell(Symbol("enum", declared.base))
        return ClassStub(declared.short_name, [base], declared.doc, attributes=values)

    def _class(self, declared: Class, around: Annotations) -> ClassStub:
        nested = self._module.nested_in(declared)
        members = (*declared.methods, *declared.properties, *nested)
        hidden = {name for member in members for name in (member.short_name, *member.aliases)}
        inside = Annotations(self._extension, self._namespace.inside(hidden))
        stub = ClassStub(
            declared.short_name,
            [*map(around.source, declared.bases), *self._metaclass(declared, around)],
            docstring(declared),
            decorators=(around.spell(Symbol("typing", "final")),) if declared.final else (),
            attributes=tuple(_attributes(declared, inside)),
            definitions=tuple(self._definitions(declared, inside)),
            aliases=tuple((alias, method.name) for method in declared.methods for alias in method.aliases),
            nested=tuple(self.of(each, inside) for each in nested),
        )
        self._outside.recursive |= inside.recursive
        return stub

    def _metaclass(self, declared: Class, around: Annotations) -> list[str]:
        own, *inherited = (
            any(each.is_static for each in owner.properties) for owner in self._extension.ancestry(declared.name)
        )
        if any(inherited):
            return []
        if own:
            return [f"metaclass={around.spell(_HAS_STATIC_ATTRIBUTES)}"]
        return [f"metaclass={around.spell(_ABC_META)}"] if declared.is_abstract else []

    def _definitions(self, declared: Class, inside: Annotations) -> Iterator[Definition]:
        if not declared.method("__init__"):
            never = inside.spell(Symbol("typing", "NoReturn"))
            yield Definition("__init__", ["self", f"has_no_constructor: {never}", "/"], "None", [])
        for attribute in declared.properties:
            if not attribute.is_static:
                yield from _property(attribute, inside)
        for method in declared.methods:
            yield from function_stubs(method, inside, abstract=method.virtual is Virtual.PURE)
        if not declared.is_abstract:
            yield from self._implemented_in_cpp(declared, inside)
        if self._extension.gains_copy_methods(declared.name):
            yield from (each for each in _copy_methods(inside) if not declared.method(each.name))
        if declared.buffer:
            parameters = ["self", f"flags: {inside.source('int')}", "/"]
            yield Definition("__buffer__", parameters, inside.source("memoryview"), [])

    def _implemented_in_cpp(self, declared: Class, inside: Annotations) -> Iterator[Definition]:
        """The pure methods of its bases, since a type checker would otherwise take the class for abstract."""
        for method in self._extension.virtual_methods(declared.name):
            if method.virtual is Virtual.PURE and not declared.method(method.name):
                yield from function_stubs(method, inside)


def helper_classes(namespace: Namespace) -> Iterator[ClassStub]:
    """The private classes that the annotations so far have named."""
    spell = namespace.spell
    if TENSOR in namespace.spelled:
        doc = "An array with DLPack, such as torch's. NumPy's have no hash, so their dtypes are still checked."
        methods = (
            Definition("__dlpack__", ["self"], spell(Symbol("builtins", "object")), []),
            Definition("__hash__", ["self"], spell(Symbol("builtins", "int")), []),
        )
        decorators = (spell(Symbol("typing", "type_check_only")),)
        yield ClassStub(spell(TENSOR), [spell(Symbol("typing", "Protocol"))], doc, decorators, definitions=methods)
    if _HAS_STATIC_ATTRIBUTES in namespace.spelled:
        yield ClassStub(spell(_HAS_STATIC_ATTRIBUTES), [spell(_ABC_META)], "")


def _copy_methods(inside: Annotations) -> list[Definition]:
    same = inside.spell(Symbol("typing_extensions", "Self"))
    memo = f"memo: {inside.source('object')}"
    return [Definition("__copy__", ["self"], same, []), Definition("__deepcopy__", ["self", memo], same, [])]


def _attributes(declared: Class, inside: Annotations) -> Iterator[tuple[str, str]]:
    for each in declared.properties:
        if each.is_static:
            qualifier = inside.spell(Symbol("typing", "ClassVar" if each.setter else "Final"))
            annotation = f"{qualifier}[{inside.of(each.getter.return_type, Direction.OUT)}]"
            yield from ((f"{name}: {annotation}", each.doc) for name in (each.name, *each.aliases))
    if declared.unhashable:
        yield f"__hash__: {inside.spell(Symbol('typing', 'ClassVar'))}[None]  # type: ignore", ""


def _property(declared: Property, annotations: Annotations) -> Iterator[Definition]:
    result = annotations.of(declared.getter.return_type, Direction.OUT)
    for name in (declared.name, *declared.aliases):
        yield Definition(name, ["self"], result, [annotations.source("property")], declared.doc)
        if declared.setter:
            yield Definition(name, annotations.parameters(declared.setter, "self"), "None", [f"{name}.setter"])
