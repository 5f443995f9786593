import importlib
import os
import shutil
import subprocess
import sys
import sysconfig

import pybind11
import pytest
from hypothesis import HealthCheck, settings
from support import EIGEN, FIXTURES, REPOSITORY

import cwrapxx

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _warnings_are_errors():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CXXFLAGS", f"-Wall -Wextra -Werror -isystem {EIGEN}", prepend=" ")
        yield


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """Builds declarations into a folder that modules can then be imported from."""

    def build(declarations, **options):
        out = tmp_path_factory.mktemp(declarations.stem)
        cwrapxx.build([declarations], out, cwrapxx.BuildOptions(**options))
        sys.path.insert(0, str(out))
        return out

    return build


@pytest.fixture(scope="session")
def kit_folder(compiled):
    out = compiled(FIXTURES / "kit", sources=[FIXTURES / "kit" / "counter.c"])
    # The package that re-exports the extension under its public names.
    (out / "kit" / "__init__.py").write_text("from kit._C import *\n")
    for name in ("values", "calls", "objects", "forms", "traps", "recorded"):
        (out / "kit" / f"{name}.py").write_text(f"from kit._C.{name} import *\n")
    return out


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


@pytest.fixture(scope="session")
def neighbour_folder(compiled, features_folder):
    out = compiled(FIXTURES / "neighbour")
    headers = [f"-isystem{pybind11.get_include()}", f"-isystem{sysconfig.get_path('include')}"]
    command = [os.environ.get("CXX", "c++"), "-std=c++20", "-shared", "-fPIC", "-fvisibility=hidden", *headers]
    subprocess.run([*command, FIXTURES / "neighbour" / "by_hand.cpp", "-o", out / "by_hand.so"], check=True)
    shutil.copy(FIXTURES / "neighbour" / "by_hand.pyi", out / "stubs")
    return out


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
