"""The arguments that stand for a function's parameters."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from cwrapxx.resolving.names import cpp_name
from cwrapxx.scanning.declaring import sizes, wording
from cwrapxx.scanning.declaring.catalog import Catalog
from cwrapxx.scanning.declaring.ownership import Ownership
from cwrapxx.scanning.declaring.sequences import Sequences
from cwrapxx.scanning.declaring.tree import Map, Quoted, TypeName, Unsupported
from cwrapxx.scanning.declaring.types import Types, unknown
from cwrapxx.scanning.facts import CppType, Default, Function, Kind, Parameter, Record

_NOTHING = Default("{}", value=0, is_empty=True)


@dataclass
class Call:
    """One signature, as it is worked out."""

    function: Function
    owner: Record | None
    is_overridable: bool
    arguments: dict[str, Map] = field(default_factory=dict)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    includes: list[str] = field(default_factory=list)

    @property
    def inputs(self) -> list[Parameter]:
        """The parameters that Python gives."""
        return [each for each in self.function.parameters if is_input(self.arguments.get(each.name, Map()))]

    @property
    def outputs(self) -> list[Parameter]:
        entries = ((each, self.arguments.get(each.name, Map())) for each in self.function.parameters)
        return [each for each, entry in entries if "result" in entry or "inout" in entry]


def is_input(entry: Map) -> bool:
    return "type" in entry and "result" not in entry


class Arguments:
    def __init__(self, catalog: Catalog, types: Types, ownership: Ownership) -> None:
        self._catalog = catalog
        self._types = types
        self._ownership = ownership

    def declare(self, function: Function, owner: Record | None, *, is_overridable: bool) -> Call:
        call = Call(self._with_names(function), owner, is_overridable)
        sequences = Sequences(function, call.function.parameters, self._catalog, self._types)
        call.before += sequences.statements
        call.notes += sequences.notes
        call.includes += sequences.includes
        for place, each in enumerate(call.function.parameters):
            if each.name not in sequences.arguments:
                call.arguments[each.name] = self._argument(call, place, each, may_be_array=sequences.has_loose_size)
            elif entry := sequences.arguments[each.name]:
                call.arguments[each.name] = entry
        self._pass_references(call)
        # Python has no default ahead of an argument without one.
        inputs = [call.arguments[each.name] for each in call.inputs]
        for entry in inputs[: max((place for place, each in enumerate(inputs) if "default" not in each), default=0)]:
            entry.pop("default", None)
        return call

    def _with_names(self, function: Function) -> Function:
        named: list[Parameter] = []
        for place, each in enumerate(function.parameters, 1):
            record = self._catalog.record(each.type.core)
            fallback = (
                wording.snake_case(self._catalog.name(record.qualified).rpartition(".")[2]) if record else f"arg{place}"
            )
            name = cpp_name(self._catalog.member_name(each.name).strip("_") or fallback.strip("_"))
            is_taken = name in (function.name, *(other.name for other in named)) or not name.isidentifier()
            named.append(replace(each, name=f"arg{place}" if is_taken else name))
        return replace(function, parameters=tuple(named))

    def _argument(self, call: Call, place: int, parameter: Parameter, *, may_be_array: bool) -> Map:
        type_, default = parameter.type, parameter.default
        is_null = type_.kind is Kind.POINTER and default is not None and default.is_empty
        if type_.kind is Kind.NULL:
            return Map(value="nullptr")
        try:
            if type_.kind is Kind.POINTER:
                entry = self._pointer(call, place, parameter, may_be_array=may_be_array)
            elif type_.kind is Kind.REFERENCE and not type_.target.const and not self._catalog.record(type_.target):
                entry = self._changed(call, parameter)
            else:
                entry = self._value(parameter)
        except Unsupported:
            if is_null:
                return Map(value="nullptr")
            raise
        if default and is_input(entry) and "inout" not in entry:
            written = "None" if is_null else self._types.default(default, type_.referent)
            if written == "None" and not isinstance(written, Quoted):
                entry["type"] = optional(entry["type"])
            if written is not None:
                entry["default"] = written
        return entry

    def _value(self, parameter: Parameter) -> Map:
        type_ = parameter.type
        entry = self._types.given(type_.referent)
        if type_.kind is Kind.RVALUE and self._catalog.record(type_.target):  # Python's own object must stay whole.
            entry["pass"] = f"{self._catalog.cpp(type_.target.spelling)}({parameter.name})"
        return entry

    def _pointer(self, call: Call, place: int, parameter: Parameter, *, may_be_array: bool) -> Map:
        type_, name, target = parameter.type, parameter.name, parameter.type.target
        if record := self._catalog.record(target):
            return self._object(call, place, record)
        if target.kind is Kind.FUNCTION:
            call.notes.append(f"{name} is kept for good")
            callable_ = self._types.callable(target, is_result=False)
            cpp_type = f"std::function<{self._catalog.cpp(target.spelling)}>"
            return Map(type=callable_, cpp_type=cpp_type).with_keys(pass_=f"cwrapxx::function_pointer({name})")
        if target.kind is Kind.VOID or type_.is_c_string:
            return self._types.given(type_)
        is_number = target.kind in (Kind.INTEGER, Kind.REAL)
        is_item = is_number or target.kind is Kind.POINTER
        is_array = type_.written.endswith("]") or (may_be_array and is_item and not sizes.is_size_name(name))
        is_array = is_array or (is_number and sizes.fills_array(call.function, parameter))
        if target.is_byte or (is_number and target.const) or is_array:
            raise Unsupported(f"the size of the array '{name}' is unknown")
        if is_number and not sizes.is_length(name):
            call.notes.append(f"{name} is taken to point to one number")
        if not target.const:
            return self._changed(call, parameter)
        if target.kind is Kind.POINTER:
            raise unknown(type_)
        entry = self._types.given(target)
        if target.kind is not Kind.VIEW and parameter.default is None:
            return entry.with_keys(pass_=f"&{name}")
        return entry.with_keys(type=optional(entry["type"]), pass_=f"{name} ? &*{name} : nullptr")

    def _object(self, call: Call, place: int, record: Record) -> Map:
        parameter = call.function.parameters[place]
        name, cpp = self._catalog.name(record.qualified), self._catalog.cpp(record.qualified)
        is_handle = self._catalog.is_handle(record.qualified)
        if self._ownership.is_adopted(call.function, call.owner, place):
            if not is_handle and not self._ownership.is_unique(record):
                raise Unsupported(f"it may delete '{parameter.name}', which Python shares")
            is_destructor = is_handle and wording.frees(call.function) and len(call.function.parameters) == 1
            if not is_destructor:
                call.notes.append(f"C++ is taken to free {parameter.name}")
            passed = "" if is_handle else f"{parameter.name}.release()"
            return Map(type=TypeName(f"Unique[{name}]")).with_keys(pass_=passed)
        if wording.frees(call.function) and not parameter.type.target.const:
            call.notes.append(f"C++ is taken not to free {parameter.name}")
        # C++ may give an override a null pointer.
        if call.is_overridable or (parameter.default and parameter.default.is_empty):
            return Map(type=optional(name))
        return Map(type=name).with_keys(cpp_type="" if is_handle else f"{'const ' * parameter.type.target.const}{cpp}*")

    def _changed(self, call: Call, parameter: Parameter) -> Map:
        """A pointer or a reference to what is not an object of a class."""
        name, target = parameter.name, parameter.type.target
        if target.spelling in ("std::ostream", "std::istream"):
            return _stream(call, parameter)
        if target.kind is Kind.POINTER:
            return self._filled_pointer(target)
        entry = self._types.given(target)
        if target.spelling == "std::string" and self._catalog.has_byte_views and not re.search("path|name|err", name):
            entry["type"] = "bytes"
        if wording.is_only_written(call.function, parameter):
            return entry.with_keys(result=True)
        entry["inout"] = True
        if not call.is_overridable and (nothing := self._types.default(_NOTHING, target)) is not None:
            entry["default"] = nothing
        return entry

    def _filled_pointer(self, pointer: CppType) -> Map:
        record = self._catalog.record(pointer.target)
        if not record and not pointer.is_c_string:
            raise unknown(pointer)
        name = self._catalog.name(record.qualified) if record else "str"
        return Map(type=optional(name), cpp_type=self._catalog.cpp(pointer.spelling), result=True)

    @staticmethod
    def _pass_references(call: Call) -> None:
        """Filled parameters are passed by address where the function takes any that way."""
        if any(each.type.kind is Kind.POINTER for each in call.outputs):
            for each in call.outputs:
                if each.type.kind is Kind.REFERENCE:
                    call.arguments[each.name].setdefault("pass", each.name)


def optional(name: str) -> TypeName:
    return TypeName(f"{name.removesuffix(' | None')} | None")


def _stream(call: Call, parameter: Parameter) -> Map:
    name, stream = parameter.name, f"{parameter.name}_stream"
    if call.function.is_constructor or wording.is_setter(call.function):
        raise Unsupported(f"it would keep the stream '{name}'")
    call.includes.append("sstream")
    entry = Map(type="str").with_keys(pass_=f"&{stream}" if parameter.type.kind is Kind.POINTER else stream)
    if parameter.type.target.spelling == "std::istream":
        call.before.append(f"std::istringstream {stream}({name})")
        return entry
    call.before.append(f"std::ostringstream {stream}")
    call.after.append(f"{name} = {stream}.str()")
    return entry.with_keys(result=True)
