"""The plan of a whole declaration file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from cwrapxx.scanning.declaring import named_types, operators
from cwrapxx.scanning.declaring.catalog import Catalog, Refusals, is_exception
from cwrapxx.scanning.declaring.context import Context
from cwrapxx.scanning.declaring.functions import Functions
from cwrapxx.scanning.declaring.tree import FILE_SECTIONS, Plan, Unsupported
from cwrapxx.scanning.declaring.variables import write_constants
from cwrapxx.scanning.facts import Enumeration, Function, Library
from cwrapxx.scanning.options import ScanOptions

_CLASSES_FOR_ONE_UNIT = 3


def plan_module(
    library: Library, includes: Sequence[str], options: ScanOptions, refusals: Refusals, namespace: str = ""
) -> Plan:
    context = Context(Catalog(library, options, refusals, namespace))
    catalog, plan = context.catalog, context.plan
    for each in catalog.types.values():
        if isinstance(each, Enumeration) and not each.outer:
            named_types.write_enum(each, context)
    free_operators = _write_functions(context)
    for record in catalog.records():
        if is_exception(record):
            named_types.write_exception(record, context)
            continue
        named_types.write_class(record, free_operators.get(record.qualified, []), context)
        if record.qualified in catalog.statuses:
            named_types.write_status(record, context)
    write_constants(context)
    _list_the_rest(context)
    plan.items.sort(key=lambda item: FILE_SECTIONS.index(item.path[0]))
    plan.head.with_keys(
        module=options.module,
        public_name=options.public_name,
        includes=list(includes),
        namespace=catalog.namespace,
        # Each class's own file would parse the headers again.
        one_unit=library.has_definitions or len(list(catalog.records())) >= _CLASSES_FOR_ONE_UNIT,
    )
    return plan


def _write_functions(context: Context) -> dict[str, list[Function]]:
    """Gives the operators, by the class that they become methods of."""
    catalog, functions = context.catalog, Functions()
    free_operators: dict[str, list[Function]] = {}
    type_names = {catalog.exception_name(name) for name in catalog.types}
    namesakes = Counter(name for name, _ in {(each.name, each.qualified) for each in catalog.library.functions})
    for function in catalog.library.functions:
        with context.attempt(function):
            if operators.symbol_of(function):
                free_operators.setdefault(_operand_class(function, catalog), []).append(function)
                continue
            name, cpp = catalog.member_name(function.name), catalog.cpp(function.qualified)
            if namesakes[function.name] > 1:
                name = catalog.member_name(cpp.replace("::", "_"))
            name += "_" if name in type_names else ""
            if function.is_counted and function.name in catalog.library.macros:
                cpp = f"({cpp})"  # The function, and not the macro of its name.
            signatures = context.signatures.of(function, None)
            functions.add(name, function, [each.with_keys(cpp=cpp != name and cpp) for each in signatures])
    functions.write(context.plan, ("functions",))
    return free_operators


def _operand_class(function: Function, catalog: Catalog) -> str:
    for each in function.parameters:
        name = each.type.referent.spelling
        if name in catalog.library.records and name in catalog.types and not catalog.is_handle(name):
            return name
    raise Unsupported(function.obstacle or "none of its operands is of a declared class")


def _list_the_rest(context: Context) -> None:
    """Members of the classes that are not declared count too."""
    catalog, plan = context.catalog, context.plan
    reasons = {each.signature: each.obstacle for each in catalog.library.templates}
    for name, record in catalog.library.records.items():
        if name not in catalog.types and not is_exception(record):
            reason = catalog.refusals[name][-1] if name in catalog.refusals else "its outer class is left out"
            reasons |= {each.signature: reason for each in record.functions if each.is_public and each.is_counted}
    plan.counted.update(reasons)
    plan.left_out |= reasons
