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
