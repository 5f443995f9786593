"""Scanned declarations, built with no edit and run under AddressSanitizer."""

import shutil
import textwrap

import pytest
from support import FIXTURES, passes_stubtest, python, sanitised

import cwrapxx
from cwrapxx.cli import main
from cwrapxx.scanning import ScanOptions, scan


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return shutil.copytree(FIXTURES / "scanning", tmp_path_factory.mktemp("scanning") / "my library")


@pytest.fixture(scope="module")
def coverage(folder):
    scan(ScanOptions(headers=[folder / "pot.h"], module="garden.pots"), folder / "pots.yaml")
    return scan(ScanOptions(headers=[folder / "garden.h"], module="garden"), folder / "garden.yaml")


@pytest.fixture(scope="module")
def run(folder, coverage):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CXXFLAGS", "-O0 -fsanitize=address", prepend=" ")
        patch.setenv("CFLAGS", "-fsanitize=address")
        cwrapxx.build([folder], folder / "out", cwrapxx.BuildOptions(sources=[folder / "pot.c"]))

    def run_script(script):
        start = "import gc\nfrom garden import *\nfrom garden.pots import *\nfrom unittest import TestCase\n"
        start += "raises = TestCase().assertRaises\n"
        python("-c", start + textwrap.dedent(script), **sanitised(folder / "out"))

    return run_script


def test_what_is_left_out_has_a_reason(coverage):
    assert {source: reason.partition(":")[0] for source, reason in coverage.left_out.items()} == {
        "void garden::log(const char*, ...)": "it takes a variable number of arguments",
        "int garden::Pair<int>::length() const": "its glue doesn't compile",
    }
    assert (coverage.covered, coverage.total) == (35, 37)


def test_the_stubs_match(run, folder):
    assert passes_stubtest("garden", folder / "out")


def test_functions_and_constants(run):
    run("""
        assert (GARDEN_VERSION, GARDEN_BEDS, kDepth) == ("1.2", 5, 0.5)
        assert Light.shade | Light.sun == 5
        assert [kind(1), kind(0.1), kind(), kind(Season.spring)] == ["int", "double", "summer", "spring"]
        assert (count("banana"), count("banana", "n"), rows(), rows([7])) == (3, 2, 3, 1)
        raises(ValueError, count, "banana", "an")
        assert (get_sizes(), shout("hi"), total([1, 2.5])) == ((4, 0.25), "hi!", 3.5)
        assert (heights(), heights(limit=2)) == ({"oak": 9}, {"oak": 2})
        assert apply(lambda x: x + 1) == apply_plain(lambda x: x + 1) == 21
        assert [apply_plain(abs) for _ in range(100)] == [20] * 100
        raises(RuntimeError, lambda: [apply_plain(lambda x: x) for _ in range(100)])
        raises(Frost, freeze)
        assert "hidden" not in dir()
    """)


def test_classes(run):
    run(r"""
        plant = Plant()
        assert (plant.name, plant.height, str(plant)) == ("weed", 6, "a weed")
        assert plant + 1 == Plant(height=7) != plant
        assert 'A plant: "green" #1, with a \\ and a brace {.' in Plant.__doc__
        bed = Bed()
        bed.add("rose")
        bed.add(plant)
        bed[-1] = Plant("iris")
        assert [(each.name, each.height) for each in bed] == [("rose", Bed.Soil.sand), ("iris", 6)]
        assert Tool() <= Tool() and Tool().mark == "ok"
        pair = Ints()
        pair.second = 4
        assert pair.sum() == 4
    """)


def test_results_outlive_their_dropped_owners(run):
    run("""
        def planted():
            bed = Bed()
            bed.add("a name that is too long to be stored in place")
            return bed

        pointer = planted().find("a name that is too long to be stored in place")
        reference, handle, made = planted().first(), planted().label(), Label(Plant("rose"))
        second = taller(Plant("short", 1), Plant("tall", 2))
        gc.collect()
        assert pointer.name == reference.name == handle.text() == planted()[0].name
        assert (made.text(), second.name) == ("rose", "tall")

        bed = planted()
        first, label = bed.first(), bed.label()
        bed.add("another")
        raises(ReferenceError, lambda: first.name)
        raises(ReferenceError, label.text)
    """)


def test_arguments_that_cpp_keeps_or_frees(run):
    run("""
        class Measurer(Gardener):
            def tend(self, plant):
                return len(plant.name)

        bed = Bed()
        bed.add("rose")
        bed.hire(Measurer())
        gc.collect()
        assert bed.tend() == 4

        shed, tool = Shed(), Tool()
        shed.set_tool(tool)
        assert shed.tool().weight == 3
        del shed
        raises(TypeError, lambda: tool.weight)
    """)


def test_c_handles(run):
    run("""
        def filled():
            made = pot_create()
            assert pot_fill(made, bytes([1, 2, 3])) == 3
            return made

        inside, other = pot_seed(filled()), pot_create()
        pot_set_saucer(other, pot_seed(filled()))
        gc.collect()
        assert seed_weight(inside) == pot_saucer_weight(other) == 6
        raises(OverflowError, pot_fill, other, bytes(2**16))

        whole = filled()
        inside = pot_seed(whole)
        pot_free(whole)
        raises(TypeError, pot_free, whole)
        raises(ReferenceError, seed_weight, inside)
    """)


def test_pep8_and_a_namespace(declare, tmp_path):
    header = "namespace a { const int kMaxSize = 1; struct B { int itemCount(int maxLen); }; } void other();"
    options = ScanOptions(headers=[declare(header, "a.h")], module="a", namespace="a", pep8=True)
    scan(options, tmp_path / "a.yaml")
    stub = cwrapxx.render(cwrapxx.load([tmp_path / "a.yaml"])).files["stubs/a.pyi"]
    assert "def item_count(self, max_len: int)" in stub
    assert "MAX_SIZE" in stub
    assert "other" not in stub


def test_a_project_from_a_header_installs(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES / "scanning", tmp_path / "work"))
    assert main(["init", "pots", "--from", "pot.h", "--source", "pot.c"]) == 0
    options = ["--no-build-isolation", "--no-index", "--target", "site", "--config-settings=cmake.build-type=None"]
    python("-m", "pip", "install", "./pots", *options)
    assert python("-c", "import pots; print(pots.pot_fill(pots.pot_create(), b'ab'))", cwd="site").stdout == "2\n"
    monkeypatch.chdir("pots")
    assert main(["scan", "--out", "declarations/core.yaml", "--check"]) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("scan broken.h --module m --out new.yaml", "broken.h:2:1: error: unknown type name 'strng'"),
        ("init project --from broken.h", "unknown type name 'strng'"),
        ("scan absent.h --module m --out new.yaml", "absent.h is not a file"),
        ("scan good.h --module m --out old.yaml", "old.yaml exists; use --update"),
        ("scan good.h --out new.yaml", "--module"),
        ("scan good.h --module 2m --out new.yaml", "not a valid name"),
        ("scan good.h --module m --out new.yaml --namespace x", "nothing in the namespace x"),
        ("scan good.h --module m --out new.yaml -l absent", "there is no libabsent.so"),
        ("scan --out new.yaml --update", "can't read the file"),
        ("init project -l z", "--from"),
    ],
)
def test_a_wrong_command_names_the_cause_and_writes_nothing(declare, tmp_path, monkeypatch, capsys, arguments, message):
    files = [declare("int f();\nstrng g();", "broken.h"), declare("int f();", "good.h"), declare("# Mine", "old.yaml")]
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 1
    assert message in capsys.readouterr().err
    assert sorted(tmp_path.iterdir()) == files


def test_only_scan_needs_libclang(declare, tmp_path):
    script = "import sys; sys.modules['clang'] = None; from cwrapxx.cli import main; sys.exit(main(sys.argv[1:]))"
    python("-c", script, "generate", declare("module: m"), "--out", tmp_path / "out")
    done = python("-c", script, "scan", "zlib.h", "--module", "z", "--out", tmp_path / "z.yaml", check=False)
    assert "cwrapxx[scan]" in done.stderr
