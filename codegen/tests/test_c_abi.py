"""The C back end, on compiled libraries that C calls."""

import re
import subprocess
import sys

import pytest
from support import FIXTURES, IMPORT_PATH, MANUAL, python, tree

import cwrapxx
from cwrapxx.backends.c import C_ABI
from cwrapxx.building import CMAKE_DIR

HERE = FIXTURES / "c_abi"
STRICT = ["-Wall", "-Wextra", "-Werror"]
C99 = ["cc", "-std=c99", "-pedantic", *STRICT]
SANITISED = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
CASES = re.findall(r"^  CASE\((\w+)\);", (HERE / "shop_caller.c").read_text("utf-8"), re.MULTILINE)


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_of(*declarations):
    return cwrapxx.render(cwrapxx.load(declarations), [C_ABI]).files


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    out = tmp_path_factory.mktemp("shop")
    python("-m", "cwrapxx", "generate", HERE / "shop.yaml", "--out", out, "--c-abi")
    run(*C99, *SANITISED, f"-I{out}/c/include", "-c", HERE / "shop_caller.c", "-o", out / "caller.o")
    run(
        "c++",
        "-std=c++20",
        *STRICT,
        *SANITISED,
        f"-I{HERE}",
        out / "c/library.cpp",
        out / "caller.o",
        "-o",
        out / "run",
    )
    return out


@pytest.mark.parametrize("case", CASES)
def test_c_gets_right_results_and_nothing_leaks(shop, case):
    run(shop / "run", case)


def test_the_manuals_example_builds_with_cmake_and_links_no_python(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", IMPORT_PATH)
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.18)
        project(example C CXX)
        find_package(cwrapxx REQUIRED)
        cwrapxx_add_c_library(geometry DECLARATIONS "{FIXTURES}/geometry/geometry.yaml")
        target_include_directories(geometry PRIVATE "{FIXTURES}/geometry")
        add_executable(caller "{HERE}/geometry_caller.c")
        target_link_libraries(caller geometry)
    """)
    build = tmp_path / "build"
    cmake = [sys.executable, "-m", "cmake"]
    run(*cmake, "-S", tmp_path, "-B", build, f"-Dcwrapxx_DIR={CMAKE_DIR}", f"-DPython_EXECUTABLE={sys.executable}")
    run(*cmake, "--build", build)
    assert run(build / "caller") == "4 18 5 0\n"
    assert not re.search(r" _?Py", run("nm", "-D", build / "libgeometry.so"))


def test_the_manual_shows_real_prototypes():
    header = files_of(FIXTURES / "geometry" / "geometry.yaml")["c/include/geometry.h"]
    shown = re.findall(r"^(?:geometry_error\*|void) .*;$", (MANUAL / "c-abi.md").read_text("utf-8"), re.MULTILINE)
    assert shown and [line for line in shown if line not in header] == []


def test_docs_reach_the_header_unchanged(shop):
    header = (shop / "c/include/shop.h").read_text("utf-8")
    for line in ('C:\\users\\new """ )" */ /* {{ x }} naïve 音', "ends in a backslash \\", "ends in a trigraph ??/"):
        assert header.count(line) == 3


def test_each_language_sees_only_its_own_declarations(shop):
    header, stub = ((shop / name).read_text("utf-8") for name in ("c/include/shop.h", "stubs/shop.pyi"))
    assert "shop_for_c(" in header and "for_c" not in stub
    assert "shop_Shelf_iter" not in header and "Iterator[Item]" in stub


def test_submodules_extend_the_prefix(declare):
    root = declare("module: pack._C\nc_prefix: pk\n")
    inner = declare("module: pack._C.inner\nfunctions: {reset: {}, _private: {args: {x: object}}}", "inner.yaml")
    assert re.findall(r"^pk_error\* (.*);", files_of(root, inner)["c/include/pk.h"], re.MULTILINE) == [
        "pk_inner_reset(void)"
    ]


def test_a_record_is_the_class_of_its_cpp_type(declare):
    text = "module: m\nclasses: {Array: {cpp: 'at::Tensor', c: only}}\nfunctions: {f: {args: {x: torch.Tensor}}}"
    assert "m_error* m_f(m_Array* x);" in files_of(declare(text))["c/include/m.h"]


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ("functions: {f: {args: {x: object}}}", "can't express the type object"),
        ("functions: {f: {args: {x: 'list[dict[str, object]]'}}}", "can't express the type object"),
        ("functions: {f: {args: {x: 'Callable[[], None]'}}}", "can't express the type Callable"),
        ("functions: {f: {returns: 'Iterator[int]'}}", "can't express the type Iterator"),
        ("functions: {f: {returns: 'list[None]'}}", "can't express the type None"),
        ("functions: {f: {args: {x: torch.Tensor}}}", "declare a class for at::Tensor"),
        ("functions: {f: {wrapper: g}}", "hand-written 'wrapper'"),
        ("functions: {f: {record: R}}", "can't express a recorded call"),
        ("functions: {f: {expr: 'py::print(1)'}}", "needs Python (py::print)"),
        ("functions: {f: {returns: A}}\nclasses: {A: {c: false}}", "'A', which has 'c: false'"),
        ("functions: {f: {returns: A}}\nclasses: {A: {c: only}}", "'A' is for C only"),
        ("functions: {f: {returns: A}}\ntypes: {A: {alias: 'int | tuple[A, A]', cpp: A}}", "holds itself"),
        ("functions: {A_free: {}}\nclasses: {A: {}}", "'m_A_free' is already that of"),
        ("functions: {open: {cpp: m_open}}", "set another 'c_prefix'"),
    ],
)
def test_what_c_cannot_express_is_an_error_at_its_line(declare, declared, message):
    path = declare(f"module: m\n{declared}\n")
    with pytest.raises(cwrapxx.DeclarationError) as caught:
        files_of(path)
    ((position, text),) = caught.value.faults
    assert (position.file, position.line) == (str(path), 2) and message in text


def test_all_faults_are_listed_and_nothing_is_written(declare, tmp_path):
    path = declare("module: m\nfunctions:\n  f: {returns: 'list[object]'}\n  g: {returns: 'list[object]'}\n")
    done = python("-m", "cwrapxx", "generate", path, "--out", tmp_path / "out", "--c-abi", check=False)
    assert done.returncode == 1
    assert re.findall(r"api.yaml:(\d+):\d+: error: .*'c: false'", done.stderr) == ["3", "4"]
    assert not (tmp_path / "out").exists()


def test_a_narrowing_call_does_not_compile_and_the_error_names_the_line(declare, tmp_path):
    declare("inline void take(int) {}", "take.h")
    path = declare("module: m\nincludes: take.h\nfunctions:\n  take: {args: {x: int}}\n")
    cwrapxx.generate([path], tmp_path, [C_ABI])
    command = ["c++", "-std=c++20", "-fsyntax-only", f"-I{tmp_path}", tmp_path / "c/library.cpp"]
    assert re.search(r"api.yaml:4:\d+: error", subprocess.run(command, capture_output=True, text=True).stderr)


def test_output_is_repeatable(shop, tmp_path):
    python("-m", "cwrapxx", "generate", HERE / "shop.yaml", "--out", tmp_path, "--c-abi", PYTHONHASHSEED="7")
    assert tree(tmp_path / "c") == tree(shop / "c")
