"""The declared type that stands for a C++ value."""

from __future__ import annotations

from ctypes import c_float

from cwrapxx.scanning.declaring.catalog import Catalog, is_byte_view
from cwrapxx.scanning.declaring.tree import Map, Quoted, TypeName, Unsupported
from cwrapxx.scanning.facts import CppType, Default, Enumeration, Kind

_NAMED = {
    "std::string": "str",
    "std::filesystem::path": "Path",
    "std::monostate": "None",
    "std::complex<double>": "complex",
    "std::complex<float>": "complex64",
    "char": "str",
}
_CONTAINERS = {
    **dict.fromkeys(("std::vector", "std::list", "std::deque", "std::span"), ("list", 1)),
    **dict.fromkeys(("std::set", "std::unordered_set"), ("set", 1)),
    **dict.fromkeys(("std::map", "std::unordered_map"), ("dict", 2)),
    **dict.fromkeys(("std::pair", "std::tuple"), ("tuple", None)),
}
_SMART_POINTERS = {"std::shared_ptr": "Shared", "std::unique_ptr": "Unique"}
_USUAL_TEMPLATES = ("std::vector", "std::set", "std::map", "std::tuple", "std::optional", "std::variant")
_POLICIES = ("std::allocator", "std::less", "std::default_delete")
_UNUSUAL_NUMBERS = ("char", "long long", "unsigned long long", "long double", "wchar_t", "char16_t", "char32_t")


class Types:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def given(self, type_: CppType) -> Map:
        """An argument that C++ takes by value."""
        cpp_type = "" if self._is_usual(type_) else self._catalog.cpp(type_.spelling)
        return Map(type=self.name(type_, is_result=False)).with_keys(cpp_type=cpp_type)

    def name(self, type_: CppType, *, is_result: bool) -> TypeName:
        return TypeName(self._name(type_, is_result))

    def _name(self, type_: CppType, is_result: bool) -> str:
        catalog = self._catalog
        if type_.spelling in _NAMED:
            return _NAMED[type_.spelling]
        match type_.kind:
            case Kind.VOID:
                return "None"
            case Kind.BOOL:
                return "bool"
            case Kind.INTEGER:
                return "int" if is_result else _integer(type_)
            case Kind.REAL:
                return "float32" if type_.size == 4 and not is_result else "float"
            case Kind.ENUM:
                return "int" if is_result and type_.spelling not in catalog.types else catalog.name(type_.spelling)
            case Kind.VIEW:
                return "bytes" if is_byte_view(type_) else "str"
            case Kind.REFERENCE | Kind.RVALUE:
                return self._name(type_.target, is_result)
            case Kind.POINTER:
                return self._pointer(type_, is_result)
            case Kind.RECORD if catalog.record(type_) and not catalog.is_handle(type_.spelling):
                return catalog.name(type_.spelling)
            case Kind.RECORD if type_.template:
                return self._template(type_, is_result)
        raise unknown(type_)

    def _pointer(self, type_: CppType, is_result: bool) -> str:
        if type_.target.kind is Kind.VOID:
            return "Pointer"
        if type_.is_c_string:
            return "str | None" if is_result else "str"
        # Python would free a handle that it got inside something else.
        if not self._catalog.record(type_.target) or (is_result and self._catalog.is_handle(type_.target.spelling)):
            raise unknown(type_)
        return self._catalog.name(type_.target.spelling) + (" | None" if is_result else "")

    def _template(self, type_: CppType, is_result: bool) -> str:
        template, items = type_.template, type_.items
        if template == "std::array" and is_result:
            return f"list[{self._name(items[0], is_result)}]"
        if template == "std::vector" and items[0].is_byte and is_result:
            return "bytes"
        if template in _CONTAINERS and items and (template != "std::span" or items[0].const or is_result):
            form, count = _CONTAINERS[template]
            return f"{form}[{', '.join(self._name(each, is_result) for each in items[:count])}]"
        if template in _SMART_POINTERS and self._catalog.record(items[0]) and self._has_usual_policies(type_):
            name = self._catalog.name(items[0].spelling)
            return f"{name} | None" if is_result else f"{_SMART_POINTERS[template]}[{name}]"
        if template == "std::optional":
            return f"{self._name(items[0], is_result).removesuffix(' | None')} | None"
        if template == "std::variant":
            return " | ".join(self._name(each, is_result) for each in items)
        if template == "std::function":
            return self.callable(items[0], is_result=is_result) + (" | None" if is_result else "")
        if template == "std::chrono::duration":
            return "timedelta"
        if template == "std::chrono::time_point" and "system_clock" in type_.spelling:
            return "datetime"
        raise unknown(type_)

    def callable(self, function: CppType, *, is_result: bool) -> TypeName:
        if function.kind is not Kind.FUNCTION:
            raise unknown(function)
        result, *parameters = function.items
        for each, following in zip(parameters, [*parameters[1:], result], strict=True):
            is_counted = each.is_c_string and following.kind is Kind.INTEGER and following is not result
            is_changed = each.kind is Kind.REFERENCE and not each.target.const and not self._catalog.record(each.target)
            if is_counted or is_changed:
                raise Unsupported(f"its callback takes a {each.spelling} that can't be passed safely")
        names = ", ".join(self._name(each, not is_result) for each in parameters)
        return TypeName(f"Callable[[{names}], {self._name(result, is_result)}]")

    def _is_usual(self, type_: CppType) -> bool:
        """Whether its declared type converts to just this C++ type."""
        if type_.kind in (Kind.BOOL, Kind.INTEGER, Kind.REAL, Kind.ENUM):
            return type_.spelling not in _UNUSUAL_NUMBERS
        if type_.template in _USUAL_TEMPLATES or type_.template in _SMART_POINTERS:
            items = [each for each in type_.items if each.template not in _POLICIES]
            return self._has_usual_policies(type_) and all(self._is_usual(each) and not each.const for each in items)
        return type_.spelling in (*_NAMED, "void*") or self._catalog.record(type_) is not None

    @staticmethod
    def _has_usual_policies(type_: CppType) -> bool:
        first = {"std::map": 2, "std::vector": 1, "std::set": 1, "std::unique_ptr": 1}.get(type_.template)
        return first is None or all(each.template in _POLICIES for each in type_.items[first:])

    def default(self, default: Default, type_: CppType) -> str | None:
        """As it is written in a declaration, if it can be."""
        value, record = default.value, self._catalog.record(type_)
        if type_.kind is Kind.VIEW or type_.spelling in ("std::string", "const char*", "std::filesystem::path"):
            return Quoted(value or "") if isinstance(value, str) or default.is_empty else None
        if type_.template == "std::optional" and not default.is_empty:
            return self.default(default, type_.items[0])
        if type_.template in ("std::optional", "std::function", *_SMART_POINTERS):
            return "None" if default.is_empty else None
        if default.is_empty and type_.template in _CONTAINERS:
            return {"list": "[]", "set": "[]"}.get(_CONTAINERS[type_.template][0])
        if default.is_empty and record and not record.is_abstract:
            is_made = any(each.is_constructor and each.is_public and not each.parameters for each in record.functions)
            return TypeName(f"{self._catalog.name(type_.spelling)}()") if is_made else None
        if value is None or isinstance(value, str):
            return None
        if isinstance(enum := self._catalog.types.get(type_.spelling), Enumeration):
            names = (name for name, cpp in self.members(enum).items() if enum.values[cpp] == value)
            return next((name for name in names if name != "None"), None)  # That one would be Python's own.
        if type_.spelling == "char":
            return Quoted(chr(int(value))) if 0 < value < 128 else None
        if type_.kind is Kind.BOOL:
            return "true" if value else "false"
        if type_.kind is Kind.REAL and type_.size == 4:
            return _shortest_float32(value)
        return repr(value) if type_.kind in (Kind.INTEGER, Kind.REAL) else None

    def members(self, enum: Enumeration) -> dict[str, str]:
        """The C++ names, by their Python names."""
        return {self._catalog.constant_name(name).lstrip("_"): name for name in enum.values}


def unknown(type_: CppType) -> Unsupported:
    return Unsupported(f"{type_.written or type_.spelling} has no Python type")


def _shortest_float32(value: float) -> str:
    texts = (f"{value:.{digits}g}" for digits in (6, 7, 8))
    return next((each for each in texts if c_float(float(each)).value == value), repr(value))


def _integer(type_: CppType) -> str:
    if type_.written.removeprefix("const ") in ("size_t", "std::size_t"):
        return "size"
    name = f"{'' if type_.signed else 'u'}int{type_.size * 8}"
    return "int" if name == "int64" else name
