"""The command line."""

from __future__ import annotations

import argparse
import json
import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from cwrapxx import __version__
from cwrapxx.building import CMAKE_DIR, BuildOptions, build
from cwrapxx.comparing import compare
from cwrapxx.faults import DeclarationError, UsageError
from cwrapxx.generator import load, plugins_for, render
from cwrapxx.plugins import load_plugin
from cwrapxx.reading.schema import json_schema
from cwrapxx.scanning import ScanOptions, scan, update
from cwrapxx.starter import create_project

_FAULTS_SHOWN = 200


def main(arguments: Sequence[str] | None = None) -> int:
    given = _parser().parse_args(arguments)
    try:
        given.plugins = [load_plugin(reference) for reference in given.plugins]
        return int(given.run(given) or 0)
    except DeclarationError as error:
        print(*error.faults[:_FAULTS_SHOWN], sep="\n", file=sys.stderr)
        if len(error.faults) > _FAULTS_SHOWN:
            print(f"and {len(error.faults) - _FAULTS_SHOWN} more", file=sys.stderr)
    except (UsageError, OSError) as error:
        print(f"cwrapxx: error: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1


def _generate(given: argparse.Namespace) -> int:
    output = render(load(given.declarations, given.plugins), plugins_for(given.out, given.plugins))
    if not given.check:
        output.write(given.out)
    elif differences := output.differences(given.out):
        print(differences, end="")
        raise UsageError(f"{given.out} is stale; run the same command without --check")
    return 0


def _build(given: argparse.Namespace) -> None:
    options = BuildOptions(
        sources=given.source,
        include_dirs=given.I,
        library_dirs=given.L,
        libraries=given.l,
        definitions=given.D,
        jobs=given.jobs,
    )
    build(given.declarations, given.out, options, given.plugins)


def _diff(given: argparse.Namespace) -> int:
    changes = compare(load([given.old], given.plugins), load([given.new], given.plugins))
    print("\n".join(map(str, changes)) or "no changes")
    return any(change.breaking for change in changes)


def _scan_options(given: argparse.Namespace) -> ScanOptions:
    return ScanOptions(
        headers=given.headers,
        namespace=given.namespace,
        include_dirs=given.I,
        definitions=given.D,
        library_dirs=given.L,
        libraries=given.l,
        pep8=given.pep8,
        extern_c=given.extern_c,
    )


def _scan(given: argparse.Namespace) -> None:
    options = replace(_scan_options(given), module=given.module)
    if not given.update and not given.check:
        print(scan(options, given.out))
        return
    drift = update(options, given.out, write=given.update)
    print("\n".join(map(str, drift)) or "no changes")
    if given.check and drift:
        raise UsageError(f"{given.out} and the headers have drifted apart; run the same command with --update")
    if any(each.is_edited for each in drift):
        raise UsageError(f"{given.out} has edited entries that are out of date; change them, and update again")


def _init(given: argparse.Namespace) -> None:
    options = _scan_options(given)
    if not options.headers and (given.source or any(vars(options).values())):
        raise UsageError("these options are for a project that is made --from headers")
    if coverage := create_project(given.name, options, given.source):
        print(coverage)
    print(f"Created {given.name}. To build it: pip install {shlex.quote(str(given.name.resolve()))}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="cwrapxx", description="Python bindings for C and C++, from YAML.")
    parser.add_argument("--version", action="version", version=f"cwrapxx {__version__}")
    parser.set_defaults(plugins=[])
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[[argparse.Namespace], int | None], summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(run=run)
        return added

    generating = command("generate", _generate, "write the glue, stubs and docs")
    building = command("build", _build, "generate, and compile an importable module")
    comparing = command("diff", _diff, "list the changes to an API, and fail if one breaks callers")
    comparing.add_argument("old", metavar="OLD", help="a YAML file, or a folder of them")
    comparing.add_argument("new", metavar="NEW", help="the same, in the later version")
    starting = command("init", _init, "create a project that `pip install` builds")
    starting.add_argument("name", type=Path, metavar="NAME", help="its folder, which also names the package")
    starting.add_argument(
        "--from", dest="headers", nargs="+", type=Path, default=[], metavar="HEADER", help="bind these headers"
    )
    scanning = command("scan", _scan, "write declarations from C or C++ headers, or keep them in step")
    scanning.add_argument("headers", nargs="*", type=Path, metavar="HEADER", help="a file, or a name to #include")
    scanning.add_argument("--module", default="", metavar="NAME", help="the module's import name")
    scanning.add_argument("--out", type=Path, required=True, metavar="FILE.yaml", help="the declaration file")
    mode = scanning.add_mutually_exclusive_group()
    mode.add_argument("--update", action="store_true", help="bring the file up to date, and keep its edits")
    mode.add_argument("--check", action="store_true", help="write nothing, and fail if the file is out of date")
    for each in (scanning, starting):
        each.add_argument("--namespace", default="", metavar="NS", help="bind only this namespace")
        each.add_argument("--pep8", action="store_true", help="spell functions, arguments and constants as Python does")
        each.add_argument("--extern-c", action="store_true", help='the headers are C, and lack extern "C"')
    command("schema", lambda _: print(json.dumps(json_schema(), indent=2)), "print the JSON Schema of declarations")
    command("cmake-dir", lambda _: print(CMAKE_DIR), "print the folder that find_package(cwrapxx) needs")

    for each in (generating, building):
        each.add_argument("declarations", nargs="+", metavar="DECL", help="a YAML file, or a folder of them")
        each.add_argument("--out", type=Path, required=True, metavar="DIR", help="where the outputs go")
    for each in (generating, building, comparing):
        each.add_argument(
            "--plugin", action="append", dest="plugins", default=[], metavar="FILE.py:OBJECT", help="use a plugin"
        )
    generating.add_argument(
        "--c-abi", action="append_const", dest="plugins", const="cwrapxx.backends.c:C_ABI", help="write a C library too"
    )
    generating.add_argument("--check", action="store_true", help="write nothing, and fail with a diff if DIR is stale")
    building.add_argument("-j", "--jobs", type=int, metavar="N", help="compile at most this many files at once")
    for flag, kind, placeholder, summary in (
        ("--source", Path, "FILE", "compile this C or C++ file too"),
        ("-I", Path, "DIR", "look for headers here too"),
        ("-L", Path, "DIR", "look for libraries here"),
        ("-l", str, "LIB", "use this library"),
        ("-D", str, "NAME[=VALUE]", "define a macro"),
    ):
        for each in (building, starting) if flag == "--source" else (building, starting, scanning):
            each.add_argument(flag, type=kind, action="append", default=[], metavar=placeholder, help=summary)
    return parser
