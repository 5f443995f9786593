"""What several test files need."""

import os
import subprocess
import sys
from pathlib import Path

import cwrapxx

FIXTURES = Path(__file__).parent / "fixtures"
REPOSITORY = Path(__file__).parents[2]
MANUAL = REPOSITORY / "docs" / "cwrapxx"
EIGEN = Path("/usr/include/eigen3")
GENERATOR = Path(cwrapxx.__file__).parents[1]
IMPORT_PATH = os.pathsep.join(filter(None, [str(GENERATOR), os.environ.get("PYTHONPATH")]))


def python(*arguments, cwd=None, check=True, **environment):
    """Runs Python in a new process that can import the generator."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": IMPORT_PATH} | environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def tree(folder):
    """The text of every file under a folder."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in files}


def faults_of(*files):
    try:
        cwrapxx.load(files)
    except cwrapxx.DeclarationError as error:
        return error.faults
    return []


def sanitised(folder):
    """The environment for modules in a folder that are built with AddressSanitizer.

    Python isn't built with its libraries, so they are loaded ahead of it. clang's glue runs with GCC's too.
    """
    names = ("libasan.so", "libstdc++.so")
    found = (subprocess.check_output(["g++", f"-print-file-name={name}"], text=True) for name in names)
    return {
        "PYTHONPATH": str(folder),
        "PYTHONMALLOC": "malloc",
        "LD_PRELOAD": " ".join(path.strip() for path in found),
        "ASAN_OPTIONS": "detect_leaks=0:detect_stack_use_after_return=1",
    }


def passes_stubtest(module, folder):
    """For a module that is built with AddressSanitizer."""
    environment = sanitised(folder) | {"PYTHONMALLOC": "pymalloc"}
    return "Success" in python("-m", "mypy.stubtest", module, cwd=folder, **environment).stdout
