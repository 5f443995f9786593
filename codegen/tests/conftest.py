import importlib
import os
import shutil
import subprocess
import sys
import sysconfig

import pybind11
import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings
from support import EIGEN, FIXTURES, REPOSITORY

import cwrapxx

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _compiler_flags():
    """Optimising would double the time of the tests. The caller's own CXXFLAGS come last, and can turn it on."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CXXFLAGS", f"-O0 -Wall -Wextra -Werror -isystem {EIGEN}", prepend=" ")
        yield


@pytest.fixture(scope="session")
def compiled(tmp_path_factory, worker_id):
    """Builds declarations into a folder that modules can then be imported from. pytest's workers share it."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent

    def build(declarations, *more, finish=None, **options):
        out = shared / f"built-{declarations.stem}"

        def build_once():
            with FileLock(out.with_suffix(".lock")):
                if not (out / "done").exists():
                    cwrapxx.build([declarations, *more], out, cwrapxx.BuildOptions(**options))
                    if finish:
                        finish(out)
                    (out / "done").touch()

        # The first build runs alone, so that the others find the runtime in ccache.
        with FileLock(shared / "first.lock"):
            if not any(shared.glob("built-*/done")):
                build_once()
        build_once()
        sys.path.insert(0, str(out))
        return out

    return build


def _add_public_names(out):
    (out / "kit" / "__init__.py").write_text("from kit._C import *\n")
    for name in ("values", "calls", "objects", "forms", "traps", "recorded"):
        (out / "kit" / f"{name}.py").write_text(f"from kit._C.{name} import *\n")


@pytest.fixture(scope="session")
def kit_folder(compiled):
    more = [] if os.environ.get("CWRAPXX_SPLIT") else [FIXTURES / "kit_as_one_unit.yaml"]
    return compiled(FIXTURES / "kit", *more, finish=_add_public_names, sources=[FIXTURES / "kit" / "counter.c"])


def _kit_module(fixture_name, module_name):
    return pytest.fixture(lambda kit_folder: importlib.import_module(module_name), scope="session", name=fixture_name)


_kit = _kit_module("kit", "kit._C")
_values = _kit_module("values", "kit._C.values")
_calls = _kit_module("calls", "kit._C.calls")
_objects = _kit_module("objects", "kit._C.objects")
_forms = _kit_module("forms", "kit._C.forms")
_recorded = _kit_module("recorded", "kit._C.recorded")
_traps = _kit_module("traps", "kit._C.traps")


@pytest.fixture(scope="session")
def safety_folder(compiled):
    return compiled(FIXTURES / "safety")


@pytest.fixture(scope="session")
def safety(safety_folder):
    return importlib.import_module("safety")


@pytest.fixture(scope="session")
def conversions(safety):
    return safety.conversions


@pytest.fixture(scope="session")
def grids_folder(compiled):
    return compiled(FIXTURES / "arrays")


@pytest.fixture(scope="session")
def features_folder(compiled):
    return compiled(FIXTURES / "features")


def _add_hand_written_module(out):
    headers = [f"-isystem{pybind11.get_include()}", f"-isystem{sysconfig.get_path('include')}"]
    command = [os.environ.get("CXX", "c++"), "-std=c++20", "-shared", "-fPIC", "-fvisibility=hidden", *headers]
    subprocess.run([*command, FIXTURES / "neighbour" / "by_hand.cpp", "-o", out / "by_hand.so"], check=True)
    shutil.copy(FIXTURES / "neighbour" / "by_hand.pyi", out / "stubs")


@pytest.fixture(scope="session")
def neighbour_folder(compiled, features_folder):
    return compiled(FIXTURES / "neighbour", finish=_add_hand_written_module)


@pytest.fixture(scope="session")
def xxh_folder(compiled):
    return compiled(REPOSITORY / "examples" / "xxhash" / "xxh.yaml", libraries=["xxhash"])


@pytest.fixture
def declare(tmp_path):
    """Writes a declaration file."""

    def write(text, name="api.yaml"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
        return path

    return write
