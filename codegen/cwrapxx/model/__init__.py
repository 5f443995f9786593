"""What the declarations mean. It is frozen, and knows nothing of any output."""

from cwrapxx.model.api import (
    Alias,
    BufferExport,
    Class,
    Constant,
    Declaration,
    Enum,
    EnumValue,
    ExceptionClass,
    Extension,
    Function,
    FunctionKind,
    Module,
    NamedType,
    Property,
    Record,
    Source,
)
from cwrapxx.model.signatures import Argument, Call, CallKind, Overload, Passing, Result, Role
from cwrapxx.model.types import NONE, Direction, Form, Type

__all__ = [
    "NONE", "Alias", "Argument", "BufferExport", "Call", "CallKind", "Class", "Constant", "Declaration", "Direction",
    "Enum", "EnumValue", "ExceptionClass", "Extension", "Form", "Function", "FunctionKind", "Module", "NamedType",
    "Overload", "Passing", "Property", "Record", "Result", "Role", "Source", "Type",
]  # fmt: skip
