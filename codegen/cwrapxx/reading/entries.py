"""Every key that a declaration may have. Both the reader and the JSON Schema are derived from these classes."""

# ruff: noqa: RUF009  # `key` and `table` give dataclass fields.
from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from cwrapxx.faults import DeclarationError, Position, Text, fault
from cwrapxx.reading.yaml_tree import Node

Texts = tuple[Text, ...]
Ownership = Literal["copy", "borrow", "take"]
InC = Literal["true", "false", "only"]


def key(description: str, default: object = None) -> Any:
    return field(default=default, metadata={"description": description})


def in_c() -> Any:
    return key("Whether the C ABI has it. `only` hides it from Python.", "true")


def table(description: str) -> Any:
    return field(default_factory=dict, metadata={"description": description})


@dataclass(kw_only=True)
class Entry:
    noun: ClassVar[str]
    shorthand: ClassVar[str] = ""
    """The key that a lone text stands for."""
    listable: ClassVar[bool] = False
    """A map of these may be written as a list of names."""

    position: Position
    given: dict[str, Position] = field(default_factory=dict)
    faulty: bool = False

    def need(self, name: str) -> Text:
        if isinstance(value := getattr(self, name), Text):
            return value
        # A fault in the entry, such as a misspelt key, is most likely why this one is missing.
        raise DeclarationError() if self.faulty else fault(self.position, f"{self.noun} needs '{name}'")

    def forbid(self, reason: str, *names: str) -> None:
        for name in names:
            if name in self.given:
                raise fault(self.given[name], f"'{name.rstrip('_')}' {reason}")


@dataclass(kw_only=True)
class DocumentedEntry(Entry):
    doc: Text | None = key("The description.")


@dataclass(kw_only=True)
class MemberEntry(DocumentedEntry):
    aliases: Texts = key("Other names.", ())


@dataclass(kw_only=True)
class ArgumentEntry(MemberEntry):
    noun = "an argument"
    shorthand = "type"

    type: Text | None = key("Its type.")
    default: Node | None = key("Its value when it is left out.")
    keyword_only: bool = key("This argument and those after it are given by keyword.", False)
    positional_only: bool = key("This argument and those before it are given by position.", False)
    cpp_type: Text | None = key("The C++ type to convert to.")
    pass_: Text | None = key("The C++ expressions to pass in its place.")
    value: Text | None = key("A C++ expression to pass. The argument is hidden from Python.")
    const: bool | None = key("Whether C++ only reads the object, where that can't be inferred.")
    result: bool = key("An out-parameter, which is hidden and returned.", False)
    inout: bool = key("A parameter that C++ changes. It is given, and returned.", False)
    invalidates: bool = key("What was borrowed from this object can't be used after the call.", False)
    variadic: bool = key("Makes a list into *args.", False)
    sizes: bool = key("A list of whole numbers that may also be given one by one.", False)
    out: bool = key("An output, given as the keyword `out` or allocated.", False)
    allocate: Text | None = key("C++: the output's value when `out` is absent.")
    fits: Text | None = key("C++: whether a given output suits.")
    record: bool = key("`false` leaves it out of the record of the call.", True)
    like: Text | None = key("C++: the model for the `allocate` and `fits` snippets of the output's type.")


@dataclass(kw_only=True)
class ValueEntry(DocumentedEntry):
    shorthand = "type"

    type: Text | None = key("Its type.")
    ownership: Ownership | None = key("What Python does with an object that C++ refers to.")
    keep_alive: Texts = key("Arguments, or self, that the result keeps alive.", ())


@dataclass(kw_only=True)
class ResultEntry(ValueEntry):
    noun = "a result"

    argument: Text | None = key("The argument to return.")


@dataclass(kw_only=True)
class SignatureEntry(DocumentedEntry):
    noun = "an overload"

    args: dict[Text, ArgumentEntry] = table("The arguments, by name.")
    returns: ResultEntry | None = key("The result: a type, or self.")
    cpp: Text | None = key("The C++ function or member, where its name differs.")
    expr: Text | None = key("A C++ expression in place of the call.")
    before: Text | None = key("C++ statements to run before the call.")
    after: Text | None = key("C++ statements to run after the call. They see `result`.")
    release_gil: bool = key("Releases the GIL around the call.", False)
    keep_alive: Texts = key("Arguments that self keeps alive.", ())
    const: bool | None = key("Whether C++ only reads self, where that can't be inferred.")
    invalidates: bool = key("What was borrowed from self can't be used after this.", False)
    where: dict[Text, Text] = table("Sizes of arrays, each with the C++ expression that gives it.")
    record: Text | None = key("The C++ type of a record of the call, which is passed first; or false.")
    defined_if: Text | None = key("A preprocessor condition.")
    for_each: dict[Text, Texts] = table("Type variables, each with the types to make an overload for.")
    c: InC = in_c()
    c_name: Text | None = key("Its name in the C ABI, after the prefix and the class.")


@dataclass(kw_only=True)
class FunctionEntry(SignatureEntry, MemberEntry):
    noun = "a function"

    examples: Texts = key("Doctest text.", ())
    overloads: tuple[SignatureEntry, ...] = key("Signatures, which inherit the keys beside this one.", ())
    includes: Texts = key("More headers.", ())
    wrapper: Text | None = key("A hand-written METH_FASTCALL | METH_KEYWORDS function to register.")


@dataclass(kw_only=True)
class MethodEntry(FunctionEntry):
    noun = "a method"

    static: bool = key("A static method or a factory.", False)
    virtual: Literal["true", "false", "pure"] = key("C++ calls a Python subclass's override.", "false")
    noexcept: bool = key("Keeps what an override raises out of C++.", False)
    stateless: Literal["also", "only"] | None = key("Makes a module function whose first argument is `source`.")
    stateless_doc: Text | None = key("The docstring of that function.")


@dataclass(kw_only=True)
class AttributeEntry(ValueEntry, MemberEntry):
    cpp: Text | None = key("The C++ getter or member, where its name differs.")
    cpp_type: Text | None = key("The C++ type to convert a new value to.")
    static: bool = key("It belongs to the class.", False)
    c: InC = in_c()


@dataclass(kw_only=True)
class PropertyEntry(AttributeEntry):
    noun = "a property"

    expr: Text | None = key("A C++ expression in place of the getter.")
    setter: Text | None = key("The C++ member function that sets it.")
    set_expr: Text | None = key("A C++ expression of `self` and `value` that sets it.")
    const: bool | None = key("Whether the getter only reads self, where that can't be inferred.")
    invalidates: bool = key("What was borrowed from self can't be used once this is set.", False)
    release_gil: bool = key("Releases the GIL around the getter and the setter.", False)


@dataclass(kw_only=True)
class FieldEntry(AttributeEntry):
    noun = "a field"

    readonly: bool = key("Python may not set it.", False)


@dataclass(kw_only=True)
class BufferEntry(Entry):
    noun = "a buffer"

    data: Text | None = key("C++: a pointer to the numbers.")
    shape: Texts = key("C++: the size of each dimension.", ())
    strides: Texts = key("C++: the step of each dimension, in elements.", ())
    readonly: bool = key("Refuses writers.", False)
    copy: bool = key("Exports a read-only snapshot.", False)


@dataclass(kw_only=True)
class PickleEntry(Entry):
    noun = "'pickle'"

    state: Text | None = key("The type of the state.")
    get: Text | None = key("C++: the state of `self`.")
    set: Text | None = key("C++: the object that `state` describes.")


@dataclass(kw_only=True)
class CppTypeEntry(DocumentedEntry):
    cpp: Text | None = key("The C++ type.")
    includes: Texts = key("Headers that declare it, in place of the file's.", ())


@dataclass(kw_only=True)
class ClassEntry(CppTypeEntry, MemberEntry):
    noun = "a class"

    examples: Texts = key("Doctest text.", ())
    defined_if: Text | None = key("A preprocessor condition.")
    bases: Texts = key("Declared base classes.", ())
    final: bool = key("Forbids subclasses.", False)
    holder: Literal["shared", "unique"] = key("How Python holds the C++ object.", "shared")
    destructor: Text | None = key("The C function that frees an opaque handle.")
    release_gil_in_destructor: bool = key("Releases the GIL while the object is destroyed.", False)
    init: FunctionEntry | None = key("The constructor.")
    methods: dict[Text, MethodEntry] = table("Methods, by name.")
    properties: dict[Text, PropertyEntry] = table("Attributes that call a getter, by name.")
    fields: dict[Text, FieldEntry] = table("Attributes that are data members, by name.")
    repr: Texts = key("The properties or fields that repr shows.", ())
    pickle: PickleEntry | None = key("How it is pickled and copied.")
    buffer: BufferEntry | None = key("The memory that it exports.")
    abstract: bool = key("Only its subclasses can be constructed.", False)
    copy: bool | None = key("Whether the copy module may use its copy constructor.")
    holds: Text | None = key("C++ statements that call `visit` with each Python object that `self` holds.")
    container: Text | None = key("A list or dict type. The class gets the methods of one.")
    classes: dict[Text, ClassEntry] = table("Nested classes, by name.")
    enums: dict[Text, EnumEntry] = table("Nested enums, by name.")
    from_: Text | None = key("The module of another extension that binds it.")
    c: InC = in_c()


@dataclass(kw_only=True)
class EnumValueEntry(DocumentedEntry):
    noun = "an enum's value"
    shorthand = "cpp"
    listable = True

    cpp: Text | None = key("The C++ enumerator, where its name differs.")


@dataclass(kw_only=True)
class EnumEntry(CppTypeEntry):
    noun = "an enum"

    values: dict[Text, EnumValueEntry] = table("Its members.")
    flags: bool = key("Its members combine with |.", False)
    integer: bool = key("Its members are ints, and an int can stand for one.", False)
    from_: Text | None = key("The module of another extension that binds it.")
    c: InC = in_c()


@dataclass(kw_only=True)
class ExceptionEntry(DocumentedEntry):
    noun = "an exception"

    cpp: Texts = key("The C++ exception classes, where the name differs.", ())
    base: Texts = key("Built-in or declared base classes.", ())
    message: Text | None = key("C++: the message of `error`.")


@dataclass(kw_only=True)
class StatusEntry(Entry):
    noun = "a status"

    ok: Text | None = key("C++: whether `status` means success.")
    message: Text | None = key("C++: the message of a failure.")
    raises: Text | None = key("The exception for a failure.")
    cases: dict[Text, Text] = table("Other exceptions, each with its C++ condition.")
    type: Text | None = key("Its type, where a successful one is a result too.")


@dataclass(kw_only=True)
class ConstantEntry(MemberEntry):
    noun = "a constant"
    shorthand = "type"

    type: Text | None = key("Its type.")
    cpp: Text | None = key("A C++ expression; its name by default.")
    defined_if: Text | None = key("A preprocessor condition.")
    c: InC = in_c()


@dataclass(kw_only=True)
class TypeEntry(CppTypeEntry):
    noun = "a type record"
    shorthand = "alias"

    alias: Text | None = key("The type that this name stands for.")
    python: Text | None = key("The annotation.")
    python_result: Text | None = key("The annotation of a result, where that differs.")
    imports: Texts = key("The import statements that the annotations need.", ())
    converter_includes: Texts = key("Headers that only the snippets or the caster need.", ())
    check: Text | None = key("C++: whether `object` fits.")
    unpack: Text | None = key("C++: the value of `object`.")
    wrap: Text | None = key("C++: a py::object or a new reference for `value`.")
    allocate: Text | None = key("C++: a new output modelled on `like`.")
    fits: Text | None = key("C++: whether the output `value` suits `like`.")
    on_import: Text | None = key("C++ statements to run when the module is imported.")
    c_type: Text | None = key("The type that stands for it in the C ABI.")
    c_unpack: Text | None = key("C++: the record's value for `value`, a `c_type`.")
    c_wrap: Text | None = key("C++: the `c_type` for `value`.")


@dataclass(kw_only=True)
class FileEntry(DocumentedEntry):
    noun = "a declaration file"

    module: Text | None = key("The import name.")
    public_name: Text | None = key("The module that re-exports this one.")
    examples: Texts = key("Doctest text for the top of the reference page.", ())
    includes: Texts = key("Headers for this file's glue.", ())
    namespace: Text | None = key("The C++ namespace.")
    keyword_aliases: dict[Text, Texts] = table("Other spellings of keywords, here and in submodules.")
    on_import: Text | None = key("C++ statements to run once everything is registered. They see `module`.")
    record: Text | None = key("The `record` of this file's functions, where they give none.")
    one_unit: bool = key("Compiles all the glue as one translation unit.", False)
    templates: Node | None = key("Ignored. A place for YAML anchors.")
    types: dict[Text, TypeEntry] = table("Aliases and type records, by name.")
    enums: dict[Text, EnumEntry] = table("Enums, by name.")
    exceptions: dict[Text, ExceptionEntry] = table("Exceptions, by name.")
    statuses: dict[Text, StatusEntry] = table("Results that say whether a call failed, by name.")
    classes: dict[Text, ClassEntry] = table("Classes, by name.")
    functions: dict[Text, FunctionEntry] = table("Functions, by name.")
    constants: dict[Text, ConstantEntry] = table("Constants, by name.")
    c: InC = in_c()
    c_prefix: Text | None = key("What the names in the C ABI start with.")
