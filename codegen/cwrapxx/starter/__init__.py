"""A small project that `pip install .` builds."""

from __future__ import annotations

import json
import keyword
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import jinja2

from cwrapxx.faults import UsageError
from cwrapxx.reading.schema import json_schema
from cwrapxx.scanning.commands import Coverage, scanned_files, write_files
from cwrapxx.scanning.headers.toolchain import system_include_dirs
from cwrapxx.scanning.options import ScanOptions

_TEMPLATES = {
    ".gitignore": "gitignore",
    "CMakeLists.txt": "CMakeLists.txt",
    "README.md": "README.md",
    "pyproject.toml": "pyproject.toml",
    "src/{name}/__init__.py": "package.py",
}
_EXAMPLE = {"declarations/core.yaml": "core.yaml", "include/core.h": "core.h"}
_SCHEMA_LINE = "# yaml-language-server: $schema=schema.json\n"


def create_project(folder: Path, options: ScanOptions | None = None, sources: Sequence[Path] = ()) -> Coverage | None:
    """It binds the headers of `options`, or else a small example."""
    name = folder.resolve().name.replace("-", "_")
    if not re.fullmatch(r"[A-Za-z]([A-Za-z0-9_]*[A-Za-z0-9])?", name) or keyword.iskeyword(name):
        raise UsageError(f"{name!r} can't be the name of a Python package; use letters, digits and underscores")
    if folder.exists() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty")
    files = {folder / "src" / name / "py.typed": ""}
    files[folder / "declarations" / "schema.json"] = json.dumps(json_schema(), indent=2) + "\n"
    templates, settings, coverage = _TEMPLATES | _EXAMPLE, {}, None
    if options and options.headers:
        options = _with_header_folders(replace(options, module=f"{name}._core", public_name=name))
        templates, settings = _TEMPLATES, _build_settings(options, sources, folder)
        scanned, coverage = scanned_files(options, folder / "declarations" / "core.yaml", _SCHEMA_LINE)
        files |= scanned
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), keep_trailing_newline=True, trim_blocks=True
    )
    values = {"name": name, "namespace": f"{name}_core", "requirement": json.dumps(_requirement()), "scan": settings}
    for path, source in templates.items():
        files[folder / path.format(name=name)] = environment.get_template(f"{source}.jinja").render(values)
    write_files(files)
    return coverage


def _with_header_folders(options: ScanOptions) -> ScanOptions:
    """The glue then includes each header by its name, and only CMakeLists.txt says where that is."""
    known = [each.resolve() for each in (*options.include_dirs, *system_include_dirs())]
    files = (each for each in options.headers if each.is_file())
    folders = (each.parent for each in files if not any(map(each.resolve().is_relative_to, known)))
    return replace(options, include_dirs=list(dict.fromkeys([*options.include_dirs, *folders])))


def _build_settings(options: ScanOptions, sources: Sequence[Path], folder: Path) -> dict[str, str]:
    """Each as arguments for CMake."""

    def quoted(texts: Iterable[str]) -> str:
        return " ".join('"' + re.sub(r'([\\"$;])', r"\\\1", each) + '"' for each in texts)

    def paths(given: Sequence[Path]) -> str:
        if missing := next((each for each in given if not each.exists()), None):
            raise UsageError(f"{missing} does not exist")
        places = (each if each.is_absolute() else os.path.relpath(each.resolve(), folder.resolve()) for each in given)
        return quoted(Path(each).as_posix() for each in places)

    return {
        "languages": "C CXX" if any(each.suffix == ".c" for each in sources) else "CXX",
        "sources": paths(sources),
        "include_directories": paths(options.include_dirs),
        "compile_definitions": quoted(options.definitions),
        "link_directories": paths(options.library_dirs),
        "link_libraries": quoted(options.libraries),
    }


def _requirement() -> str:
    """How pip's isolated build gets this generator: from wherever this copy came."""
    source_tree = Path(__file__).parents[2]
    if (source_tree / "pyproject.toml").is_file():
        return f"cwrapxx @ {source_tree.as_uri()}"
    installed = metadata.distribution("cwrapxx")
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if not origin:
        return f"cwrapxx>={installed.version}"
    url = origin["url"]
    if revision := origin.get("vcs_info"):
        url = f"{revision['vcs']}+{url}@{revision['commit_id']}"
    return f"cwrapxx @ {url}" + (f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else "")
