"""Reads headers, and gives the facts of their library."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from clang.cindex import Cursor, CursorKind, Type

from cwrapxx.scanning.facts import CppType, Enumeration, Function, Kind, Library, Record, Variable
from cwrapxx.scanning.headers.comments import comment_of
from cwrapxx.scanning.headers.functions import is_callable, read_function
from cwrapxx.scanning.headers.parsing import FOR_DECLARATIONS, including, parse, require_no_errors
from cwrapxx.scanning.headers.questions import Questions
from cwrapxx.scanning.headers.survey import RECORDS, Survey, is_public, is_unnamed
from cwrapxx.scanning.headers.types import TypeReader, spelling_of
from cwrapxx.scanning.options import ScanOptions

_WITH_COMMENTS = ("-fparse-all-comments", "-fretain-comments-from-system-headers")
_INT = CppType(Kind.INTEGER, "int", const=True, written="int", size=4, signed=True)


def read_library(headers: Sequence[Path], options: ScanOptions) -> Library:
    source = including(headers, extern_c=options.extern_c)
    unit = parse(source, options, mode=FOR_DECLARATIONS)
    require_no_errors(unit)
    questions = Questions(Survey(unit, headers, options.namespace))
    unit = parse(source + questions.source(), options, _WITH_COMMENTS, FOR_DECLARATIONS)
    questions.read_answers(unit)
    return _Collector(Survey(unit, headers, options.namespace), questions).library()


class _Collector:
    def __init__(self, survey: Survey, questions: Questions) -> None:
        self._survey = survey
        self._questions = questions
        self._types = TypeReader()

    def library(self) -> Library:
        survey = self._survey
        library = Library(has_definitions=survey.has_definitions)
        for name, cursor in survey.records.items():
            library.records[name] = self._record(name, cursor)
        for name, (typedef, _) in survey.instances.items():
            library.records[name] = self._instance(name, typedef)
        for cursor, scope in survey.enums:
            if not is_unnamed(cursor):
                library.enums[spelling_of(cursor.type)] = _enumeration(cursor)
            elif not _outer(cursor):
                library.constants += _enumerators(cursor, scope)
        library.functions = [read_function(cursor, scope, self._types) for cursor, scope in survey.functions.values()]
        library.constants += [self._variable(cursor, scope) for cursor, scope in survey.variables.values()]
        library.typedefs = {
            scope + cursor.spelling: self._types.read(cursor.underlying_typedef_type)
            for cursor, scope in survey.typedefs
        }
        library.templates = list(self._members_of_templates())
        self._add_macros(library)
        return library

    def _add_macros(self, library: Library) -> None:
        functions = {each.qualified: each for each in library.functions}
        for name, macro in self._survey.macros.items():
            if macro.parameters is not None:
                library.macros.add(name)
                library.functions += filter(None, [macro.as_function(functions)])
            elif type_ := self._questions.type_of(name, "value"):
                library.constants.append(Variable(name=name, qualified=name, type=self._types.read(type_)))

    def _members_of_templates(self) -> Iterator[Function]:
        instantiated = {name.partition("<")[0] for name in self._survey.instances}
        for name, cursor in self._survey.templates.items():
            members = [] if name in instantiated else filter(is_public, filter(is_callable, cursor.get_children()))
            for member in members:
                obstacle = "its class is a template; add a typedef of the class that you need"
                yield replace(read_function(member, f"{name}::", self._types), obstacle=obstacle)

    def _instance(self, name: str, typedef: Cursor) -> Record:
        type_ = typedef.underlying_typedef_type.get_canonical()
        # These include what the compiler has added.
        methods = (
            each for each in type_.get_methods() if not (each.is_default_constructor() and each.is_default_method())
        )
        record = self._with_members(name, typedef, type_, [*methods, *type_.get_fields()])
        return replace(record, doc=record.doc or comment_of(self._survey.templates[name.partition("<")[0]]))

    def _record(self, name: str, cursor: Cursor) -> Record:
        if not cursor.is_definition():
            return Record(name=cursor.spelling, qualified=name, outer=_outer(cursor), is_complete=False)
        record = self._with_members(name, cursor, cursor.type, list(cursor.get_children()))
        if cursor.kind == CursorKind.UNION_DECL:  # Reading the wrong member of any other kind could crash.
            numbers = (each for each in record.variables if each.type.kind in (Kind.INTEGER, Kind.REAL))
            return replace(record, variables=tuple(numbers))
        return record

    def _with_members(self, name: str, cursor: Cursor, type_: Type, members: list[Cursor]) -> Record:
        def holds(question: str) -> bool:
            return self._questions.holds(name, question)

        scope = f"{name}::"
        functions = [read_function(each, scope, self._types) for each in members if is_callable(each)]
        has_constructor = any(each.kind == CursorKind.CONSTRUCTOR for each in members)
        is_made_from_nothing = any(f.is_constructor and all(p.default for p in f.parameters) for f in functions)
        if not is_made_from_nothing and (holds("is_constructible") or (holds("is_abstract") and not has_constructor)):
            functions.insert(0, _implicit_constructor(cursor.spelling, scope))
        item = self._questions.type_of(name, "item")
        return Record(
            name=cursor.spelling,
            qualified=name,
            doc=comment_of(cursor),
            outer=_outer(cursor),
            bases=tuple(spelling_of(each.type) for each in type_.get_bases() if is_public(each)),
            ancestors=tuple(_ancestors(type_)),
            functions=tuple(functions),
            variables=tuple(self._variables(members, scope)),
            contents=self._types.contents_of(type_),
            is_abstract=holds("is_abstract"),
            is_final=holds("is_final"),
            is_destructible=holds("is_destructible"),
            is_copyable=holds("is_copyable"),
            has_virtual_destructor=holds("has_virtual_destructor"),
            has_trivial_destructor=holds("has_trivial_destructor"),
            destructor_may_delete=any(map(_may_delete, members)),
            item=self._types.read(item) if item else None,
        )

    def _variables(self, members: list[Cursor], scope: str) -> Iterator[Variable]:
        for member in filter(is_public, members):
            if member.kind in (CursorKind.FIELD_DECL, CursorKind.VAR_DECL) and member.spelling.isidentifier():
                yield self._variable(member, scope)
            elif member.kind == CursorKind.ENUM_DECL and is_unnamed(member):
                yield from _enumerators(member, scope)

    def _variable(self, cursor: Cursor, scope: str) -> Variable:
        return Variable(
            name=cursor.spelling,
            qualified=scope + cursor.spelling,
            doc=comment_of(cursor),
            type=self._types.read(cursor.type),
            is_static=cursor.kind == CursorKind.VAR_DECL,
        )


def _outer(cursor: Cursor) -> str:
    parent = cursor.semantic_parent
    return spelling_of(parent.type) if parent is not None and parent.kind in RECORDS else ""


def _ancestors(type_: Type) -> Iterator[str]:
    for base in filter(is_public, type_.get_canonical().get_bases()):
        yield spelling_of(base.type)
        yield from _ancestors(base.type)


def _may_delete(member: Cursor) -> bool:
    if member.kind != CursorKind.DESTRUCTOR or member.is_default_method():
        return False
    body = member.get_definition()
    return body is None or any(each.kind == CursorKind.CXX_DELETE_EXPR for each in body.walk_preorder())


def _implicit_constructor(name: str, scope: str) -> Function:
    return Function(
        name=name,
        qualified=scope + name,
        signature=f"{scope}{name}()",
        result=CppType(Kind.VOID, "void"),
        parameters=(),
        is_constructor=True,
        is_counted=False,
    )


def _values(enum: Cursor) -> list[Cursor]:
    return [each for each in enum.get_children() if each.kind == CursorKind.ENUM_CONSTANT_DECL]


def _enumeration(cursor: Cursor) -> Enumeration:
    return Enumeration(
        name=cursor.spelling,
        qualified=spelling_of(cursor.type),
        doc=comment_of(cursor),
        outer=_outer(cursor),
        values={each.spelling: each.enum_value for each in _values(cursor)},
        is_scoped=cursor.is_scoped_enum(),
    )


def _enumerators(enum: Cursor, scope: str) -> list[Variable]:
    return [
        Variable(name=each.spelling, qualified=scope + each.spelling, doc=comment_of(each), type=_INT, is_static=True)
        for each in _values(enum)
    ]
