"""What only the compiler can answer is asked in C++, after the headers."""

from __future__ import annotations

from clang.cindex import Cursor, CursorKind, TranslationUnit, Type

from cwrapxx.scanning.headers.parsing import MAIN_FILE, errors_in
from cwrapxx.scanning.headers.survey import Survey

_ABOUT_A_CLASS = {
    "is_constructible": "constexpr bool {answer}[__is_constructible({type}) + 1] = {{}};",
    "is_copyable": "constexpr bool {answer}[__is_constructible({type}, const {type}&) + 1] = {{}};",
    "is_destructible": "constexpr bool {answer}[__is_destructible({type}) + 1] = {{}};",
    "has_trivial_destructor": "constexpr bool {answer}[__is_trivially_destructible({type}) + 1] = {{}};",
    "has_virtual_destructor": "constexpr bool {answer}[__has_virtual_destructor({type}) + 1] = {{}};",
    "is_abstract": "constexpr bool {answer}[__is_abstract({type}) + 1] = {{}};",
    "is_final": "constexpr bool {answer}[__is_final({type}) + 1] = {{}};",
    "item": "using {answer} = decltype(static_cast<{type}*>(nullptr)->end(), *static_cast<{type}*>(nullptr)->begin());",
}


class Questions:
    """Each is one line that declares a name, whose type is the answer. A line with an error has no answer."""

    def __init__(self, survey: Survey) -> None:
        self._lines: dict[tuple[str, str], str] = {}
        self._answers: dict[int, Cursor] = {}
        for name in (*survey.records, *survey.instances):
            for question, code in _ABOUT_A_CLASS.items():
                self._ask(name, question, code)
        for macro in survey.macros.values():
            if macro.may_be_constant:
                self._ask(macro.name, "value", "constexpr auto {answer} = ({type});")
        self._places = {key: place for place, key in enumerate(self._lines)}

    def _ask(self, subject: str, question: str, code: str) -> None:
        self._lines[subject, question] = code.format(answer=f"cwrapxx_answer_{len(self._lines)}", type=subject)

    def source(self) -> str:
        return "".join(f"{line}\n" for line in self._lines.values())

    def read_answers(self, unit: TranslationUnit) -> None:
        places = (each.location for each in errors_in(unit))
        faulty = {place.line for place in places if place.file and place.file.name == MAIN_FILE}
        assert unit.cursor is not None
        for cursor in unit.cursor.get_children():
            is_answer = cursor.kind in (CursorKind.VAR_DECL, CursorKind.TYPE_ALIAS_DECL)
            if is_answer and cursor.spelling.startswith("cwrapxx_answer_") and cursor.location.line not in faulty:
                self._answers[int(cursor.spelling.rpartition("_")[2])] = cursor

    def type_of(self, subject: str, question: str) -> Type | None:
        answer = self._answers.get(self._places.get((subject, question), -1))
        return answer.type.get_canonical() if answer else None

    def holds(self, subject: str, question: str) -> bool:
        answer = self.type_of(subject, question)
        return answer is not None and answer.get_array_size() == 2
