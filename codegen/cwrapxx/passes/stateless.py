"""Stateless forms: `tensor.view(2, 3)` is also, or only, `view(tensor, 2, 3)`."""

from __future__ import annotations

from dataclasses import replace

from cwrapxx.faults import Faults
from cwrapxx.model import (
    Argument,
    Class,
    Extension,
    Function,
    FunctionKind,
    Module,
    Overload,
    Passing,
    Role,
    Stateless,
    Type,
)


def add_stateless_forms(extension: Extension, faults: Faults) -> Extension:
    return replace(extension, modules=tuple(_with_forms(module, faults) for module in extension.modules))


def _with_forms(module: Module, faults: Faults) -> Module:
    functions = list(module.functions)
    places = {function.name: place for place, function in enumerate(functions)}
    for form in (_form(method, owner) for owner in module.classes for method in owner.methods if method.stateless):
        if form.name not in places:
            places[form.name] = len(functions)
            functions.append(form)
            continue
        first = functions[places[form.name]]
        if first.wrapper or first.source.namespace != form.source.namespace:
            reason = "that one has a wrapper or another namespace"
            faults.add(form.position, f"this can't be an overload of '{form.name}' at {first.position}: {reason}")
        functions[places[form.name]] = replace(
            first,
            overloads=first.overloads + form.overloads,
            doc=first.doc or form.doc,
            aliases=tuple(dict.fromkeys(first.aliases + form.aliases)),
            includes=first.includes + form.source.includes + form.includes,
        )
    classes = (
        replace(owner, methods=tuple(method for method in owner.methods if method.stateless is not Stateless.ONLY))
        for owner in module.classes
    )
    return replace(module, functions=tuple(functions), classes=tuple(classes))


def _form(method: Function, owner: Class) -> Function:
    return replace(
        method,
        kind=FunctionKind.FUNCTION,
        doc=method.stateless_doc or method.doc,
        examples=method.examples if method.stateless is Stateless.ONLY else (),
        overloads=tuple(_with_source(overload, owner) for overload in method.overloads),
    )


def _with_source(overload: Overload, owner: Class) -> Overload:
    source = Argument(
        name="source",
        variable="py_source",
        position=overload.position,
        type=Type(owner.name),
        role=Role.EXTRA,
        passing=min([Passing.EITHER, *(each.passing for each in overload.parameters)]),
    )
    conditions = [each for each in (owner.defined_if, overload.defined_if) if each]
    defined_if = " && ".join(f"({each})" for each in conditions) if len(conditions) > 1 else "".join(conditions)
    return replace(overload, arguments=(source, *overload.arguments), defined_if=defined_if)
