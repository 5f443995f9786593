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
    Function,
    FunctionKind,
    Module,
    NamedType,
    Property,
    Record,
    Source,
    Stateless,
    Virtual,
)
from cwrapxx.model.extension import Extension
from cwrapxx.model.signatures import Argument, Call, CallKind, Effect, Language, Overload, Passing, Result, Role, Status
from cwrapxx.model.types import NONE, Array, Builtin, Direction, Form, Order, Type

__all__ = [
    "NONE", "Alias", "Argument", "Array", "BufferExport", "Builtin", "Call", "CallKind", "Class", "Constant",
    "Declaration", "Direction", "Effect", "Enum", "EnumValue", "ExceptionClass", "Extension", "Form", "Function",
    "FunctionKind", "Language", "Module", "NamedType", "Order", "Overload", "Passing", "Property", "Record", "Result",
    "Role", "Source", "Stateless", "Status", "Type", "Virtual",
]  # fmt: skip
