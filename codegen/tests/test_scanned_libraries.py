"""Whole libraries, scanned and built with no edit, under AddressSanitizer. `make test-scan` runs these."""

import os
import re
from pathlib import Path

import pytest
from support import FIXTURES, MANUAL, passes_stubtest, python, sanitised

import cwrapxx
from cwrapxx.scanning import ScanOptions, scan, update

pytestmark = pytest.mark.skipif(not os.environ.get("CWRAPXX_LIBRARIES"), reason="takes minutes; run make test-scan")

LEVELDB = sorted(set(Path("/usr/include/leveldb").glob("*.h")) - {Path("/usr/include/leveldb/c.h")})
LIBRARIES = {
    "tinyxml2": (["tinyxml2.h"], []),
    "leveldb": (LEVELDB, []),
    "re2": (["re2/re2.h", "re2/set.h", "re2/filtered_re2.h"], []),
    "z": (["zlib.h"], []),
    "jsoncpp": (["json/json.h"], ["/usr/include/jsoncpp"]),
    "cmark": (["cmark.h"], []),
}


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_library_does_its_first_job(name, tmp_path, monkeypatch):
    headers, folders = ([*map(Path, each)] for each in LIBRARIES[name])
    file, out = tmp_path / "api.yaml", tmp_path / "out"
    coverage = scan(ScanOptions(headers=headers, include_dirs=folders, module=name), file)
    print(coverage)
    assert coverage.covered >= 0.9 * coverage.total

    monkeypatch.setenv("CXXFLAGS", "-O0 -fsanitize=address")
    cwrapxx.build([file], out, cwrapxx.BuildOptions(include_dirs=folders, libraries=[name]))
    python(FIXTURES / "scanning" / "jobs" / f"with_{name}.py", cwd=tmp_path, **sanitised(out))
    for example in re.findall(rf"```python\n(import {name}\n.*?)```", (MANUAL / "scanning.md").read_text(), re.S):
        python("-c", example, **sanitised(out))
    assert passes_stubtest(name, out)
    assert update(ScanOptions(), file, write=False) == []
