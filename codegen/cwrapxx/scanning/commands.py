"""Writing a declaration file from headers, and bringing one up to date."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path

from cwrapxx.faults import DeclarationError, Faults, Position, Text, UsageError
from cwrapxx.reading.yaml_tree import read_tree
from cwrapxx.resolving import names
from cwrapxx.scanning import layout
from cwrapxx.scanning.declaring.tree import Plan
from cwrapxx.scanning.keeping.document import Document
from cwrapxx.scanning.keeping.ledger import Ledger, ledger_path, read_ledger
from cwrapxx.scanning.keeping.updating import Drift, Update
from cwrapxx.scanning.options import ScanOptions


@dataclass(frozen=True)
class Coverage:
    covered: int
    total: int
    """The public functions and methods of the headers."""
    left_out: Mapping[str, str]
    """Functions, fields and constants, each with the reason."""
    guesses: int

    def __str__(self) -> str:
        lines = [f"left out: {source}\n    {reason}" for source, reason in self.left_out.items()]
        share = f" ({100 * self.covered // self.total}%)" if self.total else ""
        lines.append(f"Declared {self.covered} of {self.total} public functions and methods{share}.")
        if self.guesses:
            lines.append(f"Guesses about ownership and sizes, marked '# Check:' in the file: {self.guesses}.")
        return "\n".join(lines)


def scan(options: ScanOptions, file: Path) -> Coverage:
    """Writes a new declaration file."""
    if file.exists():
        raise UsageError(f"{file} exists; use --update to keep what it holds, or delete it")
    files, coverage = scanned_files(options, file)
    write_files(files)
    return coverage


def scanned_files(options: ScanOptions, file: Path, preamble: str = "") -> tuple[dict[Path, str], Coverage]:
    plan, files = _plan(options, file)
    text = layout.text_of(layout.document(plan.tree()))
    files |= {ledger_path(file): Ledger.of(plan, options).text(file), file: preamble + text}
    return files, Coverage(len(plan.covered & plan.counted), len(plan.counted), plan.left_out, text.count("# Check: "))


def update(options: ScanOptions, file: Path, *, write: bool = True) -> list[Drift]:
    """Options that are not given are those of the last scan."""
    read_tree(file, Faults())  # For its messages about a file that can't be read.
    document, ledger = Document(file.read_bytes().decode(), str(file)), read_ledger(file)
    given = {each.name: value for each in fields(options) if (value := getattr(options, each.name))}
    options = replace(ledger.options, **given)
    if (module := document.find(("module",), {})) and isinstance(module.value, str):
        options = replace(options, module=str(module.value))
    plan, files = _plan(options, file, document.namespace)
    merged = Update(document, ledger, plan)
    if write:
        files |= {file: document.text, ledger_path(file): Ledger(options, merged.entries, plan.left_out).text(file)}
        write_files(files)
    return merged.drift


def _plan(options: ScanOptions, file: Path, namespace: str = "") -> tuple[Plan, dict[Path, str]]:
    if not options.headers or not options.module:
        raise UsageError("name the headers to scan, and the Python module with --module")
    if file.suffix not in (".yaml", ".yml"):
        raise UsageError(f"{file} must be named *.yaml")
    try:
        names.module_name(Text(options.module, Position("")))
    except DeclarationError as error:
        raise UsageError(f"--module: {error.faults[0].message}") from None
    try:
        from cwrapxx.scanning.planning import plan_file
    except ModuleNotFoundError as error:
        if not str(error.name).startswith("clang"):
            raise
        raise UsageError("scan needs libclang; install cwrapxx with its extra, as in cwrapxx[scan]") from None
    return plan_file(options, file, namespace)


def write_files(files: Mapping[Path, str]) -> None:
    """None is replaced until all are written."""
    changed = {path.resolve(): text.encode() for path, text in files.items()}
    changed = {path: data for path, data in changed.items() if not path.exists() or path.read_bytes() != data}
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}") for path in changed}
    try:
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(changed[path])
            if path.exists():
                draft.chmod(path.stat().st_mode)
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
