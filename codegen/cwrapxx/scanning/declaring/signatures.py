"""The signatures of one C++ function: its arguments, its result, and the lifetimes that tie them."""

from __future__ import annotations

from dataclasses import replace

from cwrapxx.scanning.declaring import promises, sizes, wording
from cwrapxx.scanning.declaring.arguments import Arguments, Call, optional
from cwrapxx.scanning.declaring.catalog import Catalog, pointers_given
from cwrapxx.scanning.declaring.ownership import Ownership, is_view
from cwrapxx.scanning.declaring.sequences import is_memory, pin
from cwrapxx.scanning.declaring.tree import Map, TypeName, Unsupported, one_or_list, shortest
from cwrapxx.scanning.declaring.types import Types
from cwrapxx.scanning.facts import CppType, Function, Kind, Parameter, Record


def status_name(record: Record) -> str:
    return f"Checked{record.name}"


class Signatures:
    def __init__(self, catalog: Catalog, types: Types, ownership: Ownership) -> None:
        self._catalog = catalog
        self._types = types
        self._ownership = ownership
        self._arguments = Arguments(catalog, types, ownership)

    def of(self, function: Function, owner: Record | None, *, is_overridable: bool = False) -> list[Map]:
        """A default that Python can't spell is left to C++, by one more signature that ends before it."""
        if function.obstacle:
            raise Unsupported(function.obstacle)
        # A virtual method that is refused as such may still be called.
        self._catalog.require_accepted(function.signature, chances=1 + function.is_virtual)
        parameters = function.parameters
        try:
            call = self._arguments.declare(function, owner, is_overridable=is_overridable)
        except Unsupported:
            if is_overridable or not parameters or not parameters[-1].default:
                raise
            return self.of(replace(function, parameters=parameters[:-1]), owner)
        signatures = [self._signature(call)]
        required = [each for each in call.inputs if "default" not in call.arguments[each.name]]
        if required and required[-1].default and not is_overridable:
            place = call.function.parameters.index(required[-1])
            return [*self.of(replace(function, parameters=parameters[:place]), owner), *signatures]
        return signatures

    def _signature(self, call: Call) -> Map:
        result = Map() if call.function.is_constructor else self._result(call)
        self._mark_invalidated(call)
        ties = self._ties(call)
        signature = Map().with_keys(
            args=Map({name: shortest(entry) for name, entry in call.arguments.items()}),
            returns=shortest(result),
            before="; ".join(call.before),
            after="; ".join(call.after),
            includes=one_or_list(call.includes),
            **ties,
        )
        signature.note = "; ".join(call.notes)
        signature.sources = (call.function.signature,)
        return signature

    def _result(self, call: Call) -> Map:
        function, owner, catalog = call.function, call.owner, self._catalog
        type_ = function.result
        if owner and type_.spelling == f"{owner.qualified}&" and _returns_itself(call):
            return Map(type="self")
        status = catalog.record(type_) if type_.spelling in catalog.statuses else None
        values: list[CppType]
        if status and status is not owner and function.name.lower() != "status":
            result, values = Map(type=status_name(status)), []
        elif type_.kind is Kind.VOID:
            result, values = Map(), []
        else:
            result, values = Map(type=self._result_type(call)), [type_]
        values += [each.type.target for each in call.outputs]
        records = [record for each in values if (record := catalog.record(each.core))]
        if len(values) == 1 and records:
            return result.with_keys(**self._lifetime(call, values[0], records[0]))
        for each in values:
            self.require_no_views(each.referent)
        if records and (pointers := pointers_given(function)):
            # Several results can't keep anything alive, unless they are borrowed.
            is_taken = not self._sources(call) and all(self._is_handed_over(call, each) for each in pointers)
            if is_taken:
                call.notes.append("Python frees the result")
            elif _may_be_new(function):
                call.notes.append("the result is never freed")
            result["ownership"] = "take" if is_taken else "borrow"
        return result

    def _result_type(self, call: Call) -> TypeName:
        type_ = call.function.result
        if type_.kind is Kind.POINTER and self._catalog.record(type_.target):
            return optional(self._catalog.name(type_.target.spelling))
        if is_memory(type_) and any(sizes.is_length(each.name) or sizes.is_count(each.name) for each in call.outputs):
            raise Unsupported("its result is memory whose size comes apart")
        if type_.spelling == "char*":
            self._free_text(call)
            return optional("str")
        return self._types.name(type_, is_result=True)

    def _free_text(self, call: Call) -> None:
        if not promises.caller_frees(call.function):
            call.notes.append("the C string is copied, and not freed")
            return
        functions = filter(wording.frees, self._catalog.library.functions)
        own = (each.qualified for each in functions if [p.type.spelling for p in each.parameters] == ["void*"])
        free = next(own, "std::free")
        call.notes.append(f"the C string is freed with {free}")
        call.before.append(f"std::unique_ptr<char, void (*)(void*)> owned_text(nullptr, {free})")
        call.after.append("owned_text.reset(result)")

    def require_no_views(self, type_: CppType) -> None:
        if (record := self._catalog.record(type_)) and is_view(record):
            raise Unsupported(f"a {record.name} inside its result couldn't keep alive what it points into")
        if type_.template not in ("", "std::shared_ptr", "std::unique_ptr") and not record:
            for each in type_.items:
                self.require_no_views(each)

    def _is_handed_over(self, call: Call, type_: CppType) -> bool:
        record = self._catalog.record(type_.target) if type_.kind is Kind.POINTER else None
        return record is not None and self._ownership.is_handed_over(call.function, record)

    def _lifetime(self, call: Call, type_: CppType, record: Record) -> dict[str, object]:
        """For a result that is one object."""
        sources, is_handle = self._sources(call), self._catalog.is_handle(record.qualified)
        points = self._ownership.points_elsewhere(record) or is_handle
        if type_.kind is Kind.RECORD or self._is_handed_over(call, type_):
            self._require_lasting(call, record)
            is_status = record.qualified in self._catalog.statuses
            maker = replace(call.function, is_constructor=True)
            stored = [] if is_status else self._stored(call, maker, record, self._inputs(call))
            is_taken = type_.kind is not Kind.RECORD
            if is_taken:
                call.notes.append("Python frees the result")
            kept = one_or_list([*sources, *stored]) if points and not is_status else ""
            return {"ownership": "take" if is_taken and not is_handle else "", "keep_alive": kept}
        if type_.kind is Kind.POINTER and _may_be_new(call.function) and (record.is_destructible or is_handle):
            call.notes.append("the result is borrowed; if the caller must free it, say 'ownership: take'")
        for each in call.inputs:
            items = (item.spelling for item in each.type.referent.items[:1] if item.kind is Kind.RECORD)
            if _is_list(call, each) and any(self._catalog.are_related(record, item) for item in items):
                raise Unsupported(f"its result may point into the list '{each.name}', which is copied for the call")
        # The first of the sources is the owner anyway.
        return {"ownership": "borrow" if is_handle else "", "keep_alive": len(sources) > 1 and one_or_list(sources)}

    def _require_lasting(self, call: Call, keeper: Record) -> None:
        for each in call.function.parameters:
            declared = call.arguments.get(each.name, Map()).get("type", "")
            is_array = declared.endswith("Buffer") or (_is_list(call, each) and _points_to_items(each.type))
            if declared and not is_array and self._ownership.would_dangle(keeper, each.type):
                raise Unsupported(f"a {keeper.name} may go on pointing to '{each.name}', which ends with the call")

    def _stored(self, call: Call, function: Function, keeper: Record, inputs: list[Parameter]) -> list[str]:
        """The arguments that `keeper` must keep alive."""
        stored = []
        for each in inputs:
            if not self._ownership.is_stored(function, keeper, each.type):
                continue
            if _is_list(call, each) and _points_to_items(each.type):
                item = each.type.referent.items[0].core.spelling
                if item in keeper.contents.pointees or wording.sets_up(function):
                    pin(call.arguments, each)
            elif "inout" in call.arguments[each.name] and each.type.points_to(Kind.INTEGER, Kind.REAL):
                continue
            stored.append(each.name)
        return stored

    def _sources(self, call: Call) -> list[str]:
        """The objects that a result may point into."""
        objects = [each.name for each in self._inputs(call) if self._catalog.record(each.type.core)]
        return ["self", *objects] if call.owner and not call.function.is_static else objects

    @staticmethod
    def _inputs(call: Call) -> list[Parameter]:
        """Without those that C++ takes over, and plain addresses."""
        types = ((each, call.arguments[each.name]["type"]) for each in call.inputs)
        return [each for each, name in types if not name.startswith(("Unique[", "Pointer", "Callable["))]

    def _mark_invalidated(self, call: Call) -> None:
        """An object that is given to be changed, such as the tree that a parser fills."""
        function = call.function
        for each in call.inputs:
            record = self._catalog.record(each.type.core)
            if record is None or each.type.kind not in (Kind.POINTER, Kind.REFERENCE) or each.type.core.const:
                continue
            is_subject = each is call.inputs[0] and (call.owner is None or function.is_static)
            is_changed = wording.removes(function) if is_subject else wording.replaces(function)
            if is_changed and self._ownership.lends(record):
                call.arguments[each.name]["invalidates"] = True

    def _ties(self, call: Call) -> dict[str, object]:
        """What the call does to the object that it works on. For a function, that is its first argument."""
        function, keeper, inputs = call.function, call.owner, self._inputs(call)
        if keeper is None or function.is_static:
            self._require_keeper(call)
            first = call.inputs[0].type if call.inputs else None
            keeper = self._catalog.record(first.core) if first and first.kind is not Kind.RECORD else None
            if keeper is None or first is None or first.core.const:
                self._copy_kept_text(call)
                return {}
            inputs = [each for each in inputs if each is not call.inputs[0]]
        if function.is_const:
            return {}
        if wording.sets_up(function) or wording.attaches(function):
            self._require_lasting(call, keeper)
        stored = [] if wording.only_removes(function) else self._stored(call, function, keeper, inputs)
        if stored and not function.is_constructor:
            call.notes.append(f"C++ may store {' and '.join(stored)}")
        is_method = keeper is call.owner and not function.is_static and not function.is_constructor
        invalidates = is_method and self._ownership.invalidates(function, keeper)
        return {"keep_alive": one_or_list(stored), "invalidates": invalidates}

    def _require_keeper(self, call: Call) -> None:
        """A function that puts its last argument into a global has no object that could keep that alive."""
        function = call.function
        objects = [each for each in self._inputs(call) if self._catalog.record(each.type.core)]
        is_last = bool(objects) and objects[0] is function.parameters[-1]
        if is_last and objects[0].type.kind is Kind.POINTER and wording.registers(function, objects[0]):
            raise Unsupported(f"C++ may store '{objects[0].name}', and no object could keep it alive")

    @staticmethod
    def _copy_kept_text(call: Call) -> None:
        """A global setting has no object that could keep its text alive."""
        if wording.is_setter(call.function) and all(each.type.is_c_string for each in call.inputs):
            for each in call.inputs:
                call.arguments[each.name]["pass"] = f"{each.name} ? strdup({each.name}) : nullptr"
                call.notes.append(f"C++ may store {each.name}")


def _may_be_new(function: Function) -> bool:
    return wording.creates(function) or wording.gives_up(function) or promises.may_concern_caller(function)


def _is_list(call: Call, parameter: Parameter) -> bool:
    return str(call.arguments.get(parameter.name, Map()).get("type")).startswith("list[")


def _points_to_items(type_: CppType) -> bool:
    """Unlike a container, or a pointer to one."""
    is_array = type_.kind is Kind.POINTER and type_.target.template not in ("std::vector", "std::list", "std::deque")
    return is_array or type_.referent.template == "std::span"


def _returns_itself(call: Call) -> bool:
    """Only operators promise that. Any other reference to the same object finds Python's own anyway."""
    name = call.function.name
    return name.endswith("=") or name in ("operator++", "operator--")
