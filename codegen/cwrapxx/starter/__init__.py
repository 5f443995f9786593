"""A small project that `pip install .` builds."""

from __future__ import annotations

import json
import keyword
import re
from importlib import metadata
from pathlib import Path

import jinja2

from cwrapxx.faults import UsageError
from cwrapxx.reading.schema import json_schema

_TEMPLATES = {
    ".gitignore": "gitignore",
    "CMakeLists.txt": "CMakeLists.txt",
    "README.md": "README.md",
    "pyproject.toml": "pyproject.toml",
    "declarations/core.yaml": "core.yaml",
    "include/core.h": "core.h",
    "src/{name}/__init__.py": "package.py",
}


def create_project(folder: Path) -> None:
    name = folder.resolve().name.replace("-", "_")
    if not re.fullmatch(r"[A-Za-z]([A-Za-z0-9_]*[A-Za-z0-9])?", name) or keyword.iskeyword(name):
        raise UsageError(f"{name!r} can't be the name of a Python package; use letters, digits and underscores")
    if folder.exists() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty")
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), keep_trailing_newline=True)
    values = {"name": name, "namespace": f"{name}_core", "requirement": json.dumps(_requirement())}
    files = {path: environment.get_template(f"{source}.jinja").render(values) for path, source in _TEMPLATES.items()}
    files |= {"src/{name}/py.typed": "", "declarations/schema.json": json.dumps(json_schema(), indent=2) + "\n"}
    for path, text in files.items():
        target = folder / path.format(name=name)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, "utf-8")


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
