"""`build`, `init` and the CMake function, as a user runs them."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from support import FIXTURES, IMPORT_PATH, MANUAL, python

import cwrapxx
from cwrapxx.cli import main


@pytest.fixture(scope="module")
def geometry(tmp_path_factory):
    """A built copy of the manual's example, in a path with spaces."""
    folder = shutil.copytree(FIXTURES / "geometry", tmp_path_factory.mktemp("work") / "my project")
    cwrapxx.build([folder], folder / "out dir")
    return folder


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def compiled_by_building(folder):
    objects = {path: path.stat().st_mtime_ns for path in folder.rglob("*.o")}
    python("-m", "cwrapxx", "build", "geometry.yaml", "--out", "out dir", cwd=folder)
    return [path.name for path in folder.rglob("*.o") if objects.get(path) != path.stat().st_mtime_ns]


def test_a_changed_declaration_changes_module_stub_and_docs(geometry):
    out = geometry / "out dir"
    script = "from geometry import *; p = Polygon([(0, 0), (2, 0), (0, 2)]); print({})"
    before = script.format("p.size, p.scale(2).area(), distance(p, 7, 4), distance(p, p), hasattr(p, 'resize')")
    assert python("-c", before, cwd=out).stdout == "3 8.0 5.0 0.0 False\n"
    assert compiled_by_building(geometry) == []

    edit(geometry / "geometry.yaml", "      scale:\n", "      resize:\n        cpp: scale\n        doc: Grows it.\n")
    edit(geometry / "geometry.yaml", "factor: float", "factor: {type: float, default: 3}")
    assert compiled_by_building(geometry) == ["Polygon.cpp.o"]
    after = script.format("p.resize().area(), p.resize.__doc__, hasattr(p, 'scale')")
    assert python("-c", after, cwd=out).stdout == "18.0 Grows it. False\n"
    for path in ("geometry.pyi", "docs/geometry.md"):
        text = (out / path).read_text("utf-8")
        assert re.search(r"resize\((self, )?factor: float = 3.0\)[^#]*Grows it.", text)
        assert "scale" not in text


FAULTY = [
    "{cpp: no_such_function}",
    "{cpp: min_distance, args: {a: str, b: str}}",
    "{cpp: min_distance, args: {a: Polygon, b: Polygon}, returns: int}",
    "{cpp: min_distance, args: {a: Polygon, x: int, y: int}}",
    "{cpp: toupper, args: {letter: int}}",
    "{cpp: toupper, args: {letter: int}, before: 'int wide = 1L << letter', after: result = wide}",
]


def test_a_compiler_error_points_to_the_declaration(geometry):
    path = geometry / "geometry.yaml"
    original = path.read_text("utf-8")
    path.write_text(original + "".join(f"  faulty{n}: {each}\n" for n, each in enumerate(FAULTY)), "utf-8")
    try:
        with pytest.raises(cwrapxx.UsageError) as caught:
            cwrapxx.build([path], geometry / "out dir")
    finally:
        path.write_text(original, "utf-8")
    first = len(original.splitlines()) + 1
    blamed = set(map(int, re.findall(r"geometry.yaml:(\d+):\d+: error", str(caught.value))))
    assert blamed == set(range(first, first + len(FAULTY)))


UNSAFE = {
    "in another type than is declared": [
        ("void f(std::optional<int>);", "{args: {x: int | None}}"),
        ("void f(std::tuple<float, int>);", "{args: {x: 'tuple[float, int32]'}}"),
        ("void f(std::function<short()>);", "{args: {x: 'Callable[[], int]'}}"),
    ],
    "C++ holds a whole number": [("", "{args: {x: {type: 'list[float]', cpp_type: 'std::vector<int>'}}, expr: 0}")],
    "to this span would be lost": [("", "{args: {x: {type: 'list[int]', cpp_type: 'std::span<int>'}}, expr: 0}")],
    "to this copy would be lost": [
        ("", "{args: {x: {type: 'NDArray[float, 1, writable]', cpp_type: 'std::vector<double>'}}, expr: 0}")
    ],
    "C++ can write to this array": [
        ("", "{args: {x: {type: 'NDArray[float, 1]', cpp_type: 'std::span<double>'}}, expr: 0}")
    ],
    "other numbers than the declared dtype": [("std::vector<float> f();", "{returns: 'NDArray[float, 1]'}")],
}


def test_what_cannot_be_made_safe_does_not_compile(declare, tmp_path):
    cases = [(message, *case) for message, listed in UNSAFE.items() for case in listed]
    headers = "".join(f"#include <{name}>\n" for name in ("functional", "optional", "span", "tuple", "vector"))
    declare(headers + "\n".join(cpp.replace(" f(", f" f{n}(") for n, (_, cpp, _) in enumerate(cases)), "unsafe.h")
    functions = "".join(f"  f{number}: {declared}\n" for number, (_, _, declared) in enumerate(cases))
    with pytest.raises(cwrapxx.UsageError) as caught:
        cwrapxx.build([declare(f"module: m\nincludes: unsafe.h\nfunctions:\n{functions}")], tmp_path / "out")
    report = str(caught.value)
    assert [message for message in UNSAFE if message not in report] == []
    assert set(re.findall(r"api.yaml:(\d+):", report)) == {str(4 + number) for number in range(len(cases))}


def test_the_build_says_what_to_declare(declare, tmp_path):
    headers = "#pragma once\n#include <memory>\n#include <vector>\n"
    declare(headers + "struct Box { std::vector<std::unique_ptr<int>> items; };", "box.h")
    text = "module: m\nincludes: box.h\nclasses:\n  Box: {init: {}}"
    with pytest.raises(cwrapxx.UsageError, match=r"(?s)api.yaml:4:.*give it 'copy: false'"):
        cwrapxx.build([declare(text)], tmp_path / "out")
    assert (
        main(["build", str(declare(text.replace("init: {}", "copy: false"))), "--out", str(tmp_path / "out"), "-j1"])
        == 0
    )


def test_the_tutorial(tmp_path):
    """A block after a bold file name is written to that file, or changes it, and the other blocks are run."""
    blocks = re.findall(r"(?:\*\*`(\S+)`\*\*[^\n]*\n\n)?```(\w+)\n(.*?)```", (MANUAL / "tutorial.md").read_text(), re.S)
    environment = os.environ | {"PYTHONPATH": IMPORT_PATH}
    prelude = f'set -e; python() {{ "{sys.executable}" "$@"; }}; cwrapxx() {{ python -m cwrapxx "$@"; }}\n'
    output, steps = "", 0
    for name, language, text in blocks:
        if language == "diff":
            for change in text.split("...\n"):
                sides = (re.findall(rf"^[ {sign}](.*\n)", change, re.M) for sign in "-+")
                edit(tmp_path / name, *map("".join, sides))
        elif name:
            (tmp_path / name).write_text(text)
        elif language == "sh" and not text.startswith("pip"):
            done = subprocess.run(
                ["bash", "-c", prelude + text], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            output, steps = done.stdout + done.stderr, steps + 1
            assert done.returncode == 0 or "# fails" in text, output
        elif language == "pycon":
            (tmp_path / "session.txt").write_text(text)
            python("-m", "doctest", "../session.txt", cwd=tmp_path / "out")
        elif language == "text":
            assert output == text
    assert steps >= 4


def test_the_starter_project_installs_and_regenerates(tmp_path):
    project, site = tmp_path / "my-demo", tmp_path / "site"
    assert main(["init", str(project)]) == 0
    work = tmp_path / "work"
    options = ["--no-build-isolation", "--no-index", "--target", site, f"--config-settings=build-dir={work}"]
    options.append("--config-settings=cmake.build-type=None")  # Not optimised.
    python("-m", "pip", "install", project, *options)
    (site / "usage.py").write_text("import my_demo\nprint(my_demo.greet('you'), my_demo.Counter().add(2).total + 1)\n")
    assert python("usage.py", cwd=site).stdout == "Hello, you! 3\n"
    assert "Success" in python("-m", "mypy", "--strict", "usage.py", cwd=site).stdout
    assert (site / "my_demo" / "py.typed").exists()

    edit(project / "declarations" / "core.yaml", "  greet:\n", "  welcome:\n    cpp: greet\n")
    subprocess.run(["cmake", "--build", work], check=True, env=os.environ | {"PYTHONPATH": IMPORT_PATH})
    assert python("-c", "import _core; print(_core.welcome('back'))", cwd=work).stdout == "Hello, back!\n"
    assert "def welcome" in (project / "src" / "my_demo" / "_core.pyi").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["init", "2fast"], "can't be the name of a Python package"),
        (["init", "taken"], "taken is not empty"),
        (["build", "taken", "--out", "out", "--source", "absent.cpp"], "absent.cpp does not exist"),
        (["build", "taken", "--out", "out", "-j", "0"], "must be at least 1"),
        (["generate", ".", "--out", "out"], "there are no declaration files"),
        (["generate", "taken", "--out", "taken/api.yaml"], "Not a directory"),
        (["generate", "taken", "--out", "out", "--plugin", "absent.py:x"], "can't load the plugin"),
        (["generate", "taken", "--out", "out", "--plugin", "json:loads"], "has no cwrapxx.Plugin named 'loads'"),
    ],
)
def test_a_wrong_command_names_the_cause(declare, tmp_path, monkeypatch, capsys, arguments, message):
    declare("module: m", "taken/api.yaml")
    monkeypatch.chdir(tmp_path)
    assert main(arguments) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


def test_the_plugin_of_the_manual(declare, tmp_path):
    plugin, declaration = re.findall(r"```(?:python|yaml)\n(.*?)```", (MANUAL / "extending.md").read_text(), re.S)[-2:]
    declare(plugin, "house_style.py")
    declare(declaration, "clock.yaml")
    python("-m", "cwrapxx", "build", "clock.yaml", "--out", "out", "--plugin", "house_style.py:plugin", cwd=tmp_path)
    assert python("-c", "import clock; print(clock.twiceAsLong(1.5))", cwd=tmp_path / "out").stdout == "3.0\n"
    assert (tmp_path / "out" / "index" / "functions.txt").read_text().splitlines()[1:] == ["clock.twice_as_long"]
