"""The constructors, methods and operators of one class."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from cwrapxx.scanning.declaring import operators
from cwrapxx.scanning.declaring.catalog import is_byte_view
from cwrapxx.scanning.declaring.context import Context
from cwrapxx.scanning.declaring.functions import Functions
from cwrapxx.scanning.declaring.tree import Map, TypeName, Unsupported, shortest
from cwrapxx.scanning.facts import CppType, Function, Kind, Record


class Methods:
    def __init__(self, record: Record, context: Context) -> None:
        self._record = record
        self._context = context
        self._catalog = context.catalog
        self._functions = Functions()

    def write(self, path: tuple[str, ...], free_operators: list[Function]) -> None:
        context, record = self._context, self._record
        for function in record.functions:
            if function.is_constructor:
                self._constructor(function)
            elif function.is_public or context.virtuals.is_overridable(record, function):
                with context.attempt(function):
                    self._method(function)
        for function in free_operators:
            with context.attempt(function):
                self._free_operator(function)
        self._container_protocol()
        self._functions.write(context.plan, (*path, "methods"))

    def _constructor(self, function: Function) -> None:
        record, context = self._record, self._context
        is_for_subclasses = context.virtuals.has_overrides(record)
        if not function.is_public or (record.is_abstract and not is_for_subclasses):
            return
        with context.attempt(replace(function, is_counted=function.is_counted and not record.is_abstract)):
            is_table = all(each.type.points_to(Kind.FUNCTION) for each in record.variables)
            if record.variables and is_table and not function.is_counted:
                raise Unsupported("it is a table of function pointers, which Python can't fill")
            if not record.is_destructible:
                raise Unsupported("its class has no public destructor")
            if self._has_twin_for_text(function):
                context.plan.covered.add(function.signature)
                return
            self._functions.add("__init__", function, context.signatures.of(function, record))

    def _has_twin_for_text(self, constructor: Function) -> bool:
        """One that takes a view needs no copy of Python's text, and can keep that alive."""
        if [each.type.spelling for each in constructor.parameters] != ["const std::string&"]:
            return False
        others = (each for each in self._record.functions if each.is_constructor and each.is_public)
        types = (each.parameters[0].type.referent for each in others if len(each.parameters) == 1)
        return any(each.kind is Kind.VIEW and not is_byte_view(each) for each in types)

    def _method(self, function: Function) -> None:
        record, context = self._record, self._context
        if context.virtuals.is_inherited(record, function):
            context.plan.covered.add(function.signature)
            return
        if (
            function.name in ("begin", "end", "rbegin", "rend")
            and record.item
            and not self._catalog.record(function.result)
        ):
            self._iteration(function)
            return
        if function.name == "operator<=>":
            self._ordering(function)
            return
        is_overridable = context.virtuals.is_overridable(record, function)
        signatures = context.signatures.of(function, record, is_overridable=is_overridable)
        name, cpp = self._catalog.member_name(function.name), function.name
        if symbol := operators.symbol_of(function):
            name = self._operator_name(symbol, function, signatures)
        elif name == "data" and function.result.is_c_string and not function.parameters and self._size():
            whole = "std::string_view(self.data(), self.size())"  # It may lack a NUL.
            signatures[0].update(expr=whole, returns="bytes")
        for each in signatures:
            each.with_keys(
                cpp="" if name == cpp or name.startswith("__") or "expr" in each else cpp,
                static=function.is_static,
                virtual=is_overridable and ("pure" if function.is_pure else True),
            )
        self._functions.add(name, function, signatures)

    def _ordering(self, function: Function) -> None:
        truth = CppType(Kind.BOOL, "bool")
        for name in ("__lt__", "__le__", "__gt__", "__ge__"):
            signatures = self._context.signatures.of(replace(function, result=truth), self._record)
            _as_operator(name, signatures)
            self._functions.add(name, function, signatures)

    def _operator_name(self, symbol: str, function: Function, signatures: list[Map]) -> str:
        name = operators.method_name(symbol, len(function.parameters))
        if name.startswith("to_"):
            signatures[0]["expr"] = f"static_cast<{self._catalog.cpp(function.result.spelling)}>(self)"
        elif name.startswith("post_"):
            signatures[0]["args"] = Map(unused=Map(value="0"))
        elif name == "__getitem__":
            return self._subscript(function, signatures[0])
        elif name.startswith("__") and name != "__call__":
            _as_operator(name, signatures)
        return name

    def _subscript(self, function: Function, signature: Map) -> str:
        """Python iterates by index until IndexError, so an index must be checked."""
        (key,) = signature["args"]
        if function.parameters[0].type.referent.kind is Kind.INTEGER:
            if not self._size():
                return "subscript"
            signature["args"][key] = "int"
            key = f"cwrapxx::checked_index<{function.parameters[0].type.referent.spelling}>(self, {key})"
            signature["expr"] = f"self[{key}]"
        item = function.result
        if item.kind is Kind.REFERENCE and not item.target.const and "value" not in signature["args"]:
            try:
                arguments = Map(signature["args"], value=shortest(self._context.types.given(item.target)))
            except Unsupported:
                return "__getitem__"
            setter = Map(args=arguments).with_keys(expr="expr" in signature and f"self[{key}] = value")
            if (record := self._catalog.record(item.target)) and self._context.ownership.points_elsewhere(record):
                setter.with_keys(keep_alive="value", invalidates=self._context.ownership.lends(record))
                setter.note = "C++ may store what value points to"
            implied = replace(function, signature=f"{function.signature} = value", is_counted=False)
            with self._context.attempt(implied):
                self._add_implied("__setitem__", implied, setter)
        return "__getitem__"

    def _size(self) -> Function | None:
        members = (each for owner in self._catalog.lineage(self._record) for each in owner.functions)
        sizes = (each for each in members if each.name == "size" and each.is_public and not each.parameters)
        return next((each for each in sizes if each.result.kind is Kind.INTEGER), None)

    def _iteration(self, function: Function) -> None:
        assert self._record.item is not None
        item = self._context.types.name(self._record.item, is_result=True)
        self._context.signatures.require_no_views(self._record.item.referent)
        signature = Map(returns=TypeName(f"Iterator[{item}]"))
        if is_reversed := function.name.startswith("r"):
            signature.update(expr="std::ranges::subrange(self.rbegin(), self.rend())", includes="ranges")
        self._add_implied("__reversed__" if is_reversed else "__iter__", function, signature)

    def _add_implied(self, name: str, function: Function, signature: Map) -> None:
        self._catalog.require_accepted(function.signature)
        signature.sources = (function.signature,)
        self._functions.add(name, function, [signature])

    def _container_protocol(self) -> None:
        for begin in self._implied("begin", "__iter__"):
            if self._record.item:
                with self._context.attempt(begin):
                    self._iteration(begin)
        for size in self._implied("size", "__len__"):
            if self._size() and ("__iter__" in self._functions or "__getitem__" in self._functions):
                with self._context.attempt(size):
                    self._add_implied("__len__", size, Map())

    def _implied(self, member: str, special: str) -> Iterator[Function]:
        found = next((each for each in self._record.functions if each.name == member and each.is_public), None)
        if found and special not in self._functions:
            yield replace(found, signature=f"{found.signature} as {special}", doc="", is_counted=False)

    def _free_operator(self, function: Function) -> None:
        symbol, (first, *others) = operators.symbol_of(function), function.parameters
        if symbol == "<<" and first.type.spelling == "std::ostream&":
            printed = Map(expr="(std::ostringstream() << self).str()", includes="sstream")
            self._add_implied("__str__", function, printed)
            return
        is_reflected = first.type.core.spelling != self._record.qualified
        name = operators.method_name(symbol, len(others))
        if not name.startswith("__") or (is_reflected and symbol not in operators.ARITHMETIC):
            raise Unsupported("Python has no such operator")
        method = replace(function, parameters=(first,) if is_reflected else tuple(others), is_const=True)
        signatures = self._context.signatures.of(method, self._record)
        name = f"__r{name[2:]}" if is_reflected else name
        _as_operator(name, signatures)
        self._functions.add(name, function, signatures)


def _as_operator(name: str, signatures: list[Map]) -> None:
    in_place = (f"i{stem}" for stem in operators.ARITHMETIC.values())
    has_implied_result = name.strip("_") in ("bool", *operators.COMPARISONS.values(), *in_place)
    for each in signatures:
        operands = [entry for entry in each.get("args", {}).values() if isinstance(entry, Map)]
        if any(key in entry for entry in operands for key in ("pass", "result", "inout")):
            raise Unsupported("its operand can't be converted")
        if has_implied_result:
            each.pop("returns", None)
