"""libclang's functions as facts."""

from __future__ import annotations

from dataclasses import replace

from clang.cindex import AccessSpecifier, Cursor, CursorKind, RefQualifierKind, StorageClass, TypeKind

from cwrapxx.scanning.facts import CppType, Function, Kind, Parameter
from cwrapxx.scanning.headers.comments import comment_of
from cwrapxx.scanning.headers.defaults import default_of
from cwrapxx.scanning.headers.types import TypeReader

FUNCTIONS = (
    CursorKind.FUNCTION_DECL,
    CursorKind.CXX_METHOD,
    CursorKind.CONSTRUCTOR,
    CursorKind.CONVERSION_FUNCTION,
    CursorKind.FUNCTION_TEMPLATE,
)
_TEMPLATE_PARAMETERS = (
    CursorKind.TEMPLATE_TYPE_PARAMETER,
    CursorKind.TEMPLATE_NON_TYPE_PARAMETER,
    CursorKind.TEMPLATE_TEMPLATE_PARAMETER,
)


def is_callable(cursor: Cursor) -> bool:
    """Copying and moving are not among these, since Python has its own ways."""
    return cursor.kind in FUNCTIONS and not (
        cursor.is_deleted_method()
        or cursor.availability.name == "NOT_AVAILABLE"
        or cursor.is_copy_constructor()
        or cursor.is_move_constructor()
        or cursor.is_copy_assignment_operator_method()
        or cursor.is_move_assignment_operator_method()
    )


def read_function(cursor: Cursor, scope: str, types: TypeReader) -> Function:
    is_template = cursor.kind == CursorKind.FUNCTION_TEMPLATE
    children = list(cursor.get_children())
    declared = [each for each in children if each.kind == CursorKind.PARM_DECL]
    declared = declared if is_template else [each for each in cursor.get_arguments() if each]
    parameters = [Parameter(each.spelling, _decayed(types.read(each.type)), default_of(each)) for each in declared]
    is_constructor = cursor.kind == CursorKind.CONSTRUCTOR
    name = cursor.spelling.partition("<")[0] if is_constructor else cursor.spelling
    result = types.read(cursor.result_type)
    is_variadic = cursor.type.kind == TypeKind.FUNCTIONPROTO and cursor.type.is_function_variadic()
    listed = ", ".join([*map(_described, parameters), *(["..."] if is_variadic else [])])
    prefix = "" if is_constructor else f"{_short(result)} "
    is_rvalue = cursor.type.get_ref_qualifier() == RefQualifierKind.RVALUE
    signature = f"{scope}{name}({listed}){' const' * cursor.is_const_method()}{' &&' * is_rvalue}"
    if is_template:
        listed = ", ".join(_words(each) for each in children if each.kind in _TEMPLATE_PARAMETERS)
        prefix = f"template <{listed}> {prefix}"
    obstacle = ""
    if is_variadic:
        obstacle = "it takes a variable number of arguments"
    elif is_rvalue:
        obstacle = "it is only for temporary objects"
    elif is_template and _has_only_a_pack(children, parameters):
        parameters.pop()
    elif is_template:
        obstacle = "it is a template; declare the types that you need with for_each"
    needs_symbol = not (is_template or cursor.is_virtual_method() or cursor.is_default_method())
    return Function(
        name=name,
        qualified=scope + name,
        doc=comment_of(cursor),
        signature=prefix + signature,
        result=result,
        parameters=tuple(parameters),
        is_constructor=is_constructor,
        is_static=cursor.is_static_method(),
        is_const=cursor.is_const_method(),
        is_virtual=cursor.is_virtual_method(),
        is_pure=cursor.is_pure_virtual_method(),
        is_public=cursor.access_specifier not in (AccessSpecifier.PRIVATE, AccessSpecifier.PROTECTED),
        is_private=cursor.access_specifier == AccessSpecifier.PRIVATE,
        symbol=cursor.mangled_name if needs_symbol and "<" not in scope and not cursor.get_definition() else "",
        obstacle=obstacle,
    )


def is_defined_for_one_unit(cursor: Cursor) -> bool:
    """Whether a second file that includes its header would define it again."""
    if cursor.kind not in FUNCTIONS or cursor.kind == CursorKind.FUNCTION_TEMPLATE or not cursor.is_definition():
        return False
    return not cursor.is_function_inlined() and cursor.storage_class != StorageClass.STATIC


def _has_only_a_pack(children: list[Cursor], parameters: list[Parameter]) -> bool:
    """Such a template can be called with nothing for the pack."""
    count = sum(each.kind in _TEMPLATE_PARAMETERS for each in children)
    return count == 1 and len(parameters) > 1 and parameters[-1].type.written.endswith("...")


def _decayed(type_: CppType) -> CppType:
    if type_.kind is Kind.ARRAY and not type_.size:
        item = replace(type_.target, const=type_.const or type_.target.const)
        return CppType(Kind.POINTER, f"{item.spelling}*", written=type_.written, items=(item,))
    if type_.kind is Kind.FUNCTION:
        return CppType(Kind.POINTER, f"std::add_pointer_t<{type_.spelling}>", written=type_.written, items=(type_,))
    return type_


def _words(cursor: Cursor) -> str:
    return " ".join(token.spelling for token in cursor.get_tokens())


def _short(type_: CppType) -> str:
    return type_.written.replace(" *", "*").replace(" &", "&")


def _described(parameter: Parameter) -> str:
    described = f"{_short(parameter.type)} {parameter.name}".strip()
    return f"{described} = {parameter.default.text}" if parameter.default else described
