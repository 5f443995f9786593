"""The command line."""

from __future__ import annotations

import argparse
import json
import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from cwrapxx import __version__
from cwrapxx.building import CMAKE_DIR, BuildOptions, build
from cwrapxx.comparing import compare
from cwrapxx.faults import DeclarationError, UsageError
from cwrapxx.generator import load, plugins_for, render
from cwrapxx.plugins import load_plugin
from cwrapxx.reading.schema import json_schema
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


def _init(given: argparse.Namespace) -> None:
    create_project(given.name)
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
        ("-I", Path, "DIR", "look for headers here, as well as beside the declarations"),
        ("-L", Path, "DIR", "look for libraries here"),
        ("-l", str, "LIB", "link this library"),
        ("-D", str, "NAME[=VALUE]", "define a macro"),
    ):
        building.add_argument(flag, type=kind, action="append", default=[], metavar=placeholder, help=summary)
    return parser
