"""Random declarations: valid ones give valid stubs and repeatable output, and damaged ones give faults."""

import ast
import contextlib
import itertools
import sys

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from support import FIXTURES, python

import cwrapxx

# Most of these mean something to Python, C++, YAML or a stub.
WORDS = """
    a b size str int float list dict tuple object property staticmethod overload final Self Any Final Enum Sequence
    Mapping PathLike class lambda None new delete self source name value on no null result module _hidden
"""
NAMES = st.sampled_from(WORDS.split())
DOCS = st.text(st.sampled_from("a \n\t\\\"'{}%#|*/é音\r\x7f\u2028"), max_size=12).map(lambda text: f"x{text}")
DEFAULTS = {"bool": "true", "int": "-3", "uint8": "255", "float": "1e-3", "str": "it's", "bytes": "é", "Path": "a/b"}
DEFAULTS |= {"object": "None", "Colour": "red", "Thing": "Thing()", "Tree": ["1", ["2"]]}
TYPES = st.recursive(
    st.sampled_from(sorted(DEFAULTS)),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["list[{}]", "dict[str, {}]", "tuple[{}, {}]", "tuple[{}, ...]", "{} | None", "{} | {}"]),
        inner,
        inner,
    ),
    max_leaves=4,
)


@st.composite
def signatures(draw, count):
    arguments = {
        name: {"type": draw(TYPES)} for name in draw(st.lists(NAMES, min_size=count, max_size=count, unique=True))
    }
    for argument in arguments.values():
        argument["doc"] = draw(DOCS)
    if arguments:
        last = argument
        last[draw(st.sampled_from(["keyword_only", "positional_only"]))] = draw(st.booleans())
        if last["type"] in DEFAULTS and draw(st.booleans()):
            last["default"] = DEFAULTS[last["type"]]
    return {"args": arguments, "returns": draw(TYPES)}


@st.composite
def functions(draw):
    # Two apart, so that no overload can take all the calls of another.
    counts = draw(st.lists(st.sampled_from([0, 2, 4]), min_size=1, max_size=2, unique=True))
    return {"doc": draw(DOCS), "overloads": [draw(signatures(count)) for count in counts]}


@st.composite
def declarations(draw):
    members, own = (iter(draw(st.lists(NAMES, min_size=4, max_size=4, unique=True))) for _ in range(2))
    values = draw(st.lists(NAMES.filter(lambda name: name[0] != "_"), max_size=3, unique=True))
    thing = {
        "doc": draw(DOCS),
        "final": draw(st.booleans()),
        "init": {},
        "fields": {next(own): draw(TYPES)},
        "properties": {next(own): {"type": draw(TYPES), "doc": draw(DOCS)}},
        "methods": {next(own): {**draw(functions()), "static": draw(st.booleans()), "aliases": next(own)}},
    }
    return {
        "doc": draw(DOCS),
        "types": {"Tree": {"alias": "int | list[Tree]", "cpp": "Tree"}},
        "enums": {"Colour": {"values": ["red", *values], "flags": draw(st.booleans())}},
        "classes": {"Thing": thing},
        "functions": {next(members): draw(functions()), next(members): {**draw(functions()), "aliases": next(members)}},
        "constants": {next(members): {"type": draw(TYPES), "doc": draw(DOCS)}},
    }


def test_valid_declarations_give_valid_stubs_and_repeatable_output(tmp_path):
    numbers = itertools.count()

    @settings(max_examples=60)
    @given(declarations())
    def generate(declaration):
        name = f"m{next(numbers)}"
        path = tmp_path / "api.yaml"
        path.write_text(yaml.safe_dump({"module": name, **declaration}, sort_keys=False), "utf-8")
        first, second = (cwrapxx.render(cwrapxx.load([path])).files for _ in range(2))
        assert first == second
        stub = first[f"stubs/{name}.pyi"]
        assert ast.get_docstring(ast.parse(stub), clean=False).rstrip() == declaration["doc"].rstrip()
        (tmp_path / f"{name}.pyi").write_text(stub, "utf-8")

    generate()
    assert "Success: no issues found in 60" in python("-m", "mypy", "--strict", ".", cwd=tmp_path).stdout
    assert "0 errors" in python("-m", "pyright", "--pythonpath", sys.executable, ".", cwd=tmp_path).stdout


def test_damaged_declarations_give_faults_or_output_but_no_crash(tmp_path):
    files = {path.name: path.read_text("utf-8") for path in sorted((FIXTURES / "kit").glob("*.yaml"))}
    outcomes = []

    @settings(max_examples=60)
    @given(st.randoms(use_true_random=True))
    def generate(random):
        for name, text in files.items():
            (tmp_path / name).write_text(text, "utf-8")
        name = random.choice(sorted(files))
        words = files[name].split(" ")
        filled = [place for place, word in enumerate(words) if word.strip()]
        target = random.choice(filled)
        # A word with the same ending is likely to leave the YAML valid.
        words[target] = random.choice([words[place] for place in filled if words[place][-1] == words[target][-1]])
        (tmp_path / name).write_text(" ".join(words), "utf-8")
        outcomes.append("refused")
        with contextlib.suppress(cwrapxx.DeclarationError):
            stubs = [text for path, text in cwrapxx.render(cwrapxx.load([tmp_path])).files.items() if ".pyi" in path]
            assert all(map(ast.parse, stubs))
            outcomes[-1] = "generated"

    generate()
    assert set(outcomes) == {"refused", "generated"}
