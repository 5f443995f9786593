"""The C library, from C and from Go."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

ROOT = Path(__file__).parents[2]
LIBRARY = ROOT / "build" / "jit"
EXAMPLE_OUTPUT = (
    "speech: Tensor\nnoise: Tensor\ngain: float\nmixed: 1.5 2 2.5\nerror: mix() is missing value for argument 'noise'."
)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module", autouse=True)
def _library():
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    run("make", "VENV=", "c-library", cwd=ROOT, env=os.environ | {"PATH": path})


def run_under_leak_sanitizer(source, folder, *arguments):
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsanitize=leak"]
    library = [f"-I{LIBRARY}", f"-L{LIBRARY}", f"-Wl,-rpath,{LIBRARY}", "-ltdx_jit"]
    run("cc", *flags, source, *library, "-o", folder / "program")
    return run(folder / "program", *arguments, cwd=folder)


def test_the_c_example_runs_and_leaks_nothing(tmp_path):
    assert run_under_leak_sanitizer(ROOT / "examples/c/main.c", tmp_path).startswith(EXAMPLE_OUTPUT)


def test_a_leak_would_be_noticed(tmp_path):
    source = (ROOT / "examples/c/main.c").read_text()
    (tmp_path / "leaky.c").write_text(
        source.replace("tdx_jit_list_Argument_free(arguments);", "arguments.items = NULL;")
    )
    with pytest.raises(AssertionError, match="LeakSanitizer: detected memory leaks"):
        run_under_leak_sanitizer(tmp_path / "leaky.c", tmp_path)


@pytest.mark.skipif(not shutil.which("go") and not os.environ.get("CI"), reason="needs go")
def test_the_go_example_runs():
    assert run("go", "run", "examples/go/main.go", cwd=ROOT).startswith(EXAMPLE_OUTPUT)


@pytest.mark.filterwarnings("ignore:.*torch.jit.*:DeprecationWarning")
def test_a_model_agrees_with_torch_and_errors_have_no_backtrace(model_path, tmp_path):
    output = run_under_leak_sanitizer(Path(__file__).with_name("run_model.c"), tmp_path, model_path, "saved.pt")
    results, *errors, _ = output.split("<end>\n")
    summary, values, text = results.split("\n", 2)
    assert summary == "2 methods; Tuple[Tensor, Tuple[Tensor, int]]"
    for path in (model_path, tmp_path / "saved.pt"):
        hidden, (best, _) = torch.jit.load(path)(torch.arange(8.0).view(2, 4), (0.5, 2))
        assert [float.fromhex(value) for value in values.split()] == hidden.flatten().tolist()
        assert text.split()[0] == str(int(best))

    expected = [
        ("RuntimeError", "expected ident but found 'eof'"),
        ("RuntimeError", "Method 'absent' is not defined."),
        ("RuntimeError", "Expected a value of type 'Tensor' for argument 'frames'"),
        ("FileNotFoundError", "absent.pt"),
        ("ValueError", "data is NULL"),
        ("RuntimeError", "negative dimension"),
    ]
    for error, (kind, message) in zip(errors, expected, strict=True):
        assert error.startswith(kind) and message in error and "frame #" not in error


def test_the_library_needs_no_python():
    needed = run("readelf", "--dynamic", LIBRARY / "libtdx_jit.so")
    assert "libtorch_cpu" in needed and "libpython" not in needed and "libtorch_python" not in needed
