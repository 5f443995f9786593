"""Each kind of faulty declaration: its message, and its line, which is the one marked `#!`."""

import textwrap

import pytest
from support import faults_of

CASES = {
    # YAML
    "inside {...} or [...], quote a type that has brackets, or use block style": """
        functions:
          f:
            args: {points: list[int]}  #!""",
    "indent with spaces, not tabs": "functions:\n\tf: {}  #!",
    "put the value in quotes, or check the indentation": "doc: Note: this  #!",
    "use single quotes around text that has backslashes": 'doc: "C:\\users"  #!',
    "YAML reads '!self.empty()' as a tag": "functions:\n  f:\n    expr: !self.empty()  #!",
    "no anchor '&pointer' comes before this": "functions:\n  f:\n    expr: *pointer  #!",
    "no anchor '&loop' comes before this": "templates: &loop [*loop]  #!",
    "a file holds one YAML document": "---\nmodule: other  #!",
    "duplicate key 'f'; the first is on line 3": "functions:\n  f:\n  f:  #!",
    "a key must be text": "functions: {[a]: b}  #!",
    "'<<' merges a map": "<<: text  #!",
    "YAML forbids the character": "doc: a\x01b  #!",
    # Keys and shapes
    "unknown key 'retruns' in a function; did you mean 'returns'?": "functions:\n  f:\n    retruns: int  #!",
    "unknown key 'zzz' in a constant; use one of: doc, aliases, type": "constants:\n  c:\n    zzz: 1  #!",
    "unknown key 'static' in a function": "functions:\n  f:\n    static: true  #!",
    "quote text that has a comma": "functions:\n  f: {doc: First, then second}  #!",
    "'release_gil' is true or false, not 'maybe'": "functions:\n  f:\n    release_gil: maybe  #!",
    "'holder' can't be 'uniq'; did you mean 'unique'?": "classes:\n  C:\n    holder: uniq  #!",
    "'args' takes a map": "functions:\n  f:\n    args: [a, b]  #!",
    "expected a function: a map of keys, not the text 'int'": "functions:\n  f: int  #!",
    "'doc' takes text, not a list": "doc: [a]  #!",
    "'cpp' has no value": "functions:\n  f:\n    cpp:  #!",
    "'doc' holds a null character": 'doc: "a\\0"  #!',
    "an argument needs 'type'": "functions:\n  f:\n    args:\n      a:  #!",
    "'cpp' doesn't go with 'expr'": "functions:\n  f:\n    expr: 1\n    cpp: g  #!",
    "unknown key 'constructor' in a class; did you mean 'init'?": "classes:\n  C:\n    constructor: {}  #!",
    # Names
    "write 'Inner: {cpp: Outer::Inner}'": "classes:\n  Outer::Inner:  #!",
    "a C++ name is expected here, not 'true'": "classes:\n  C:\n    properties: {p: {type: int, setter: true}}  #!",
    "a C++ name is expected here, not '1'": "enums:\n  E:\n    values: {a: 1}  #!",
    "give a default as {type: T, default: VALUE}": "functions:\n  f:\n    args: {a: int = 1}  #!",
    "'my-name' is not a valid name": "functions:\n  my-name:  #!",
    "put a space after the colon": "functions:\n  f:\n    args: {a:int}  #!",
    "'a b' is not a valid name": "namespace: a b  #!",
    "is not the name of a header": "includes: ['a.h> // ']  #!",
    "the name 'f' is already used at": "functions:\n  f:\n  g: {aliases: f}  #!",
    "the name 'class_' is already used": "functions:\n  class:\n  class_:  #!",
    "the name 'size' is already used": "classes:\n  C:\n    methods: {size: {}}\n    properties: {size: int}  #!",
    "the argument name 'a' is already used": "functions:\n  f:\n    args: {a: int, b: {type: int, aliases: a}}  #!",
    "the type 'C' is already declared": "enums:\n  C: {values: [a]}\nclasses:\n  C:  #!",
    "'Path' is a built-in type": "classes:\n  Path:  #!",
    "the C++ type 'A' is already used": "classes:\n  A:\n  B: {cpp: A}  #!",
    "'a' is listed twice": "enums:\n  E:\n    values: [a, a]  #!",
    "enums reserve names that start with '_'": "enums:\n  E:\n    values: [_a_]  #!",
    "an enum needs 'values'": "enums:\n  E:  #!",
    "'repr' shows 'sise', which is no property or field; did you mean 'size'?": """
        classes:
          C:  #!
            properties: {size: int}
            repr: [sise]""",
    # Types
    "unknown type 'Poligon'; did you mean 'Polygon'?": "classes: {Polygon: {}}\nconstants:\n  c: Poligon  #!",
    "unknown type 'Optional'; write T | None": "constants:\n  c: Optional[int]  #!",
    "unknown type 'double'; write float": "constants:\n  c: double  #!",
    "write 'dict' as dict[K, V]": "constants:\n  c: dict[str]  #!",
    "'int' takes nothing in brackets": "constants:\n  c: int[3]  #!",
    "'const char*' is not a type": "constants:\n  c: const char*  #!",
    "Buffer can't be a result": "constants:\n  c: list[Buffer]  #!",
    "Iterator can't be an argument": "functions:\n  f:\n    args:\n      a: Iterator[int]  #!",
    "a list is not hashable": "constants:\n  c: dict[list[int], int]  #!",
    "Shared[T] takes a declared class": "constants:\n  c: Shared[int]  #!",
    "Unique[C] needs the class to have 'holder: unique'": "classes: {C: {}}\nconstants:\n  c: Unique[C]  #!",
    "the alias 'Tree' is recursive, so it needs 'cpp'": "types:\n  Tree: int | list[Tree]  #!",
    "may hold itself only inside a container": "types:\n  Loop: {alias: int | Loop, cpp: Loop}  #!",
    "a type record needs 'python'": "types:\n  R: {cpp: R}  #!",
    "the stub would not know 'Any'": "types:\n  R: {cpp: R, python: Any}  #!",
    "is not an absolute import": "types:\n  R: {cpp: R, python: int, imports: 'print(1)'}  #!",
    "'object' needs the GIL": "functions:\n  f:  #!\n    args: {a: object}\n    release_gil: true",
    # Defaults
    "the default '1.5' doesn't fit int": "functions:\n  f:\n    args: {a: {type: int, default: 1.5}}  #!",
    "doesn't fit uint8, which is from 0 to 255": "functions:\n  f:\n    args: {a: {type: uint8, default: 256}}  #!",
    "the default '1' doesn't fit bool": "functions:\n  f:\n    args: {a: {type: bool, default: 1}}  #!",
    "the type needs '| None'": "functions:\n  f:\n    args: {a: {type: str, default: None}}  #!",
    "the default is missing": "functions:\n  f:\n    args:\n      a:\n        type: str\n        default:  #!",
    "the default 'x' doesn't fit float": "functions:\n  f:\n    args: {a: {type: 'list[float]', default: [x]}}  #!",
    "'meter' is not a value of Unit; did you mean 'metre'?": """
        enums: {Unit: {values: [metre]}}
        functions:
          f:
            args: {a: {type: Unit, default: meter}}  #!""",
    "write a call with literal arguments": """
        classes: {C: {}}
        functions:
          f:
            args: {a: {type: C, default: "C(open('x'))"}}  #!""",
    "'b' has no default but follows 'a'": "functions:\n  f:\n    args: {a: {type: int, default: 1}, b: int}  #!",
    # Signatures
    "unreachable: the one on line 5 takes all of its calls": """
        functions:
          f:
            overloads:
              - args: {a: float}
              - args: {a: float32}  #!""",
    "'positional_only' can't be, or follow, a keyword-only": """
        functions:
          f:
            args:
              a: {type: int, keyword_only: true}
              b: {type: int, positional_only: true}  #!""",
    "'variadic' needs the type list[T]": "functions:\n  f:\n    args: {a: {type: int, variadic: true}}  #!",
    "'sizes' needs a list of whole numbers": "functions:\n  f:\n    args: {a: {type: str, sizes: true}}  #!",
    "an output must be of a class or a record": "functions:\n  f:\n    args: {a: {type: int, out: true}}  #!",
    "the output 'a' needs 'allocate'": "classes: {C: {}}\nfunctions:\n  f:\n    args: {a: {type: C, out: true}}  #!",
    "needs 'like' or 'allocate'": "functions:\n  f:\n    args: {a: {type: torch.Tensor, out: true}}  #!",
    "there is no argument 'self' here": "functions:\n  f:\n    returns: self  #!",
    "only a result of a declared class": "classes:\n  C:\n    properties:\n      p: {type: int, keep_alive: self}  #!",
    "'ownership' is for a result that holds": "functions:\n  f:  #!\n    returns: {type: int, ownership: take}",
    "'for_each' takes a list of named types": "functions:\n  f:\n    for_each: {T: ['list[int]']}  #!",
    "inline C++ sees the record as 'call'": "functions:\n  f:\n    record: R\n    args: {call: int}  #!",
    "'record' takes a C++ type, or false": "functions:\n  f:\n    record: true  #!",
    "'a' is given away, so it can't be recorded": """
        classes: {C: {holder: unique}}
        record: R
        functions:
          f:
            args: {a: "Unique[C]"}  #!""",
    "'record' is not for a virtual": "classes:\n  C:\n    methods:\n      f: {virtual: true, record: R}  #!",
    "'invalidates' needs a self": "functions:\n  f:\n    invalidates: true  #!",
    "'inout' is not for an object": "classes: {C: {}}\nfunctions:\n  f:\n    args: {a: {type: C, inout: true}}  #!",
    # Arrays
    "an array can't hold 'str'": "constants:\n  c: NDArray[str]  #!",
    "'writeable' means nothing in an array": "constants:\n  c: NDArray[float, 1, writeable]  #!",
    "an array has one order": "constants:\n  c: NDArray[float, C, F]  #!",
    "an array's rank is a number up to 8": "constants:\n  c: NDArray[float, 9]  #!",
    "'n + 1' is not a size": "constants:\n  c: NDArray[float, (n + 1,)]  #!",
    "an array has no default": "functions:\n  f:\n    args: {a: {type: 'NDArray[int]', default: [1]}}  #!",
    "can't share sizes": "functions:\n  f:\n    args:\n      a: list[NDArray[int, (n,)]]  #!",
    "'n' is also the name of a size": "functions:\n  f:\n    args:\n      a: NDArray[int, (n,)]\n      n: str  #!",
    "'where' gives the size 'n', which no array here has": "functions:\n  f:  #!\n    where: {n: 1}",
    "the shape of the output 'a' is not known": """
        functions:
          f:
            args: {a: {type: "NDArray[int, (n,)]", out: true}}  #!""",
    # Statuses
    "a status needs 'ok'": "statuses:\n  S: {message: m}  #!\nfunctions: {f: {returns: S}}",
    "'Oops' is not a built-in or declared exception": "statuses:\n  S: {ok: o, message: m, raises: Oops}  #!",
    "'int' is already the name of a type": "statuses:\n  int: {ok: o, message: m}  #!",
    # Classes and exceptions
    "'container' is a list[T] or a dict[K, V]": "classes:\n  C:\n    container: int  #!",
    "'init' is for the extension that binds this type": "classes:\n  C:\n    from: other\n    init: {}  #!",
    "the name 'Inner' is already used": "classes:\n  C:\n    classes: {Inner: {}}\n    methods: {Inner: {}}  #!",
    "'noexcept' is for a virtual method": "classes:\n  C:\n    methods:\n      f: {noexcept: true}  #!",
    "the base 'Bse' is not a declared class; did you mean 'Base'?": "classes:\n  Base:\n  C: {bases: Bse}  #!",
    "the base 'Base' is final": "classes:\n  Base: {final: true}\n  C: {bases: Base}  #!",
    "'C' derives from itself": "classes:\n  C: {bases: C}  #!",
    "Python can't put the bases of 'C' in order": "classes:\n  A:\n  B: {bases: A}\n  C: {bases: [A, B]}  #!",
    "Python can't put the bases of 'E' in order": "exceptions:\n  E: {base: [Exception, ValueError]}  #!",
    "a constructor goes under the class's 'init'": "classes:\n  C:\n    methods:\n      __init__:  #!",
    "a handle's constructor needs 'cpp' or 'expr'": "classes:\n  C:\n    destructor: free\n    init: {}  #!",
    "no obvious meaning for '__repr__'": "classes:\n  C:\n    methods:\n      __repr__:  #!",
    "calls '__add__' with 1 argument(s) besides self, not 0": "classes:\n  C:\n    methods:\n      __add__:  #!",
    "'expr' is not for a virtual method": "classes:\n  C:\n    methods:\n      f: {virtual: true, expr: 1}  #!",
    "must have the same length": "classes:\n  C:\n    buffer: {data: p, shape: [1], strides: [1, 2]}  #!",
    "'ValueErorr' is not a built-in or declared exception; did you mean 'ValueError'?": """
        exceptions:
          E: {base: ValueErorr}  #!""",
    # Limits
    "nested more than 32 levels": "templates: " + "[" * 100_000 + "  #!",
    "more than 1,000,000 values": "templates: [&a0 [x, x], "
    + ", ".join(f"&a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]" for n in range(25))
    + "]  #!",
    "at most 1,000 characters": "constants:\n  c: " + "int | " * 500 + "int  #!",
    "at most 16 levels": "constants:\n  c: " + "list[" * 17 + "int" + "]" * 17 + "  #!",
    "more than 256 parts": "types:\n  A: tuple[int, int, int, int, int, int]\n  B: tuple[A, A, A, A, A, A]\n"
    "  C: tuple[B, B, B, B, B, B]  #!",
    "at most 64 arguments": "functions:\n  f:\n    args: {" + ", ".join(f"a{n}: int" for n in range(65)) + "}  #!",
    "at most 256 overloads": "functions:\n  f:  #!\n    for_each: {"
    + ", ".join(f"T{n}: [int, str]" for n in range(40)) + "}",
    "at most 200 characters": "functions:\n  " + "f" * 201 + ":  #!",
}  # fmt: skip


@pytest.mark.parametrize("message", CASES)
def test_message_and_line(declare, message):
    text = "module: m\n" + textwrap.dedent(CASES[message]).lstrip("\n") + "\n"
    (marked,) = (number for number, line in enumerate(text.split("\n"), 1) if line.endswith("#!"))
    (fault,) = faults_of(declare(text))
    assert message in fault.message
    assert fault.position.line == marked


def test_all_faults_are_listed_at_once_with_their_columns(declare):
    path = declare(
        """\
module: m
functions:
  f:
    args: {a: Int, b: {type: int, default: x}}
    returns: strr
  g: {dco: text}
  h: {aliases: g}
"""
    )
    assert [fault.position[1:] for fault in faults_of(path)] == [(4, 15), (4, 44), (5, 14), (6, 7), (7, 3)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.yaml": ""}, "the file is empty"),
        ({"a.yaml": "doc: text"}, "a declaration file needs 'module'"),
        ({"a.yaml": "- module: m"}, "expected a declaration file: a map of keys, not a list"),
        ({"a.yaml": "module: ../m"}, "is not a valid name"),
        ({"a.yaml": "#" * (2**24 + 1)}, "larger than 16 MiB"),
        ({"a.yaml": "module: m", "b.yaml": "module: n"}, "'n' is not inside 'm'"),
        ({"a.yaml": "module: m", "b.yaml": "module: m.x.y"}, "no file declares 'm.x'"),
        ({"a.yaml": "module: m", "b/a.yaml": "module: m"}, "would have the same name"),
        ({"a.yaml": "module: m\nfunctions: {x: {}}", "b.yaml": "module: m.x"}, "the name 'x' is already used"),
        ({"a.yaml": "module: m\npublic_name: p", "b.yaml": "module: m\npublic_name: q"}, "already has the public name"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_of_whole_files(declare, files, message):
    (fault,) = faults_of(*(declare(text, name) for name, text in files.items()))
    assert message in fault.message


def test_unreadable_files(tmp_path):
    (tmp_path / "latin.yaml").write_bytes("module: m\ndoc: café".encode("latin-1"))
    missing, latin = faults_of(tmp_path / "absent.yaml", tmp_path / "latin.yaml")
    assert "No such file" in missing.message
    assert (latin.position.line, latin.message) == (2, "the file is not UTF-8; save it as UTF-8")
