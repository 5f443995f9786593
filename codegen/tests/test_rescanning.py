"""`scan --check` and `scan --update`, after a person has edited the file and the header has changed."""

import shutil

import pytest
from support import faults_of

from cwrapxx.cli import main
from cwrapxx.scanning import ScanOptions, update

HEADER = """\
struct Box { int width() const; };
int kept(int a);
int excluded(int a);
int changes(int a);
int goes(int a);
"""


class Project:
    def __init__(self, folder, capsys):
        self.header, self.file, self._capsys = folder / "api.h", folder / "api.yaml", capsys
        self.header.write_text(HEADER)
        assert main(["scan", str(self.header), "--module", "api", "--out", str(self.file)]) == 0

    def scan(self, mode):
        self._capsys.readouterr()
        status = main(["scan", "--out", str(self.file), mode])
        return status, self._capsys.readouterr().out

    def state(self):
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in self.file.parent.iterdir()}


def edited(data, *changes):
    for old, new in changes:
        assert old.encode() in data
        data = data.replace(old.encode(), new.encode())
    return data


def edit(path, *changes):
    path.write_bytes(edited(path.read_bytes(), *changes))


def line(name, type_="int32"):
    return f"  {name}: {{args: {{a: {type_}}}, returns: int}}\n"


@pytest.fixture
def project(tmp_path, capsys):
    return Project(tmp_path, capsys)


def test_an_update_keeps_edits_byte_for_byte(project):
    mine = "  # Why we keep it: café.\n  kept:   # Odd  spacing\n      args: { a : 'int32' }\n\n      returns: int\n"
    edit(project.file, ("module:", "\ufeff# Mine.\nmodule:"), (line("kept"), mine), (line("excluded"), ""))
    edit(project.file, ("  Box:\n", "  Crate:\n    cpp: Box  # Renamed.\n"), ("\n", "\r\n"))
    before = project.state()
    assert project.scan("--update") == (0, "no changes\n")
    assert project.state() == before

    edit(project.header, ("changes(int a)", "changes(double a)"), ("int goes(int a);", "int comes(Box a);"))
    edit(project.header, ("const; }", "const; void fill(); }"))
    before = project.state()
    status, report = project.scan("--check")
    named = {each for each in report.splitlines() if not each.startswith(" ")}
    assert (status, named) == (1, {"new: comes", "new: Box.fill", "changed: changes", "gone: goes"})
    assert "was: int changes(int a)\n    now: int changes(double a)" in report
    assert project.state() == before

    assert project.scan("--update") == (0, report)
    width = "      width: {returns: int}\n"
    changes = [(line("changes"), line("changes", "float")), (line("goes"), line("comes", "Crate"))]
    changes = [[text.replace("\n", "\r\n") for text in each] for each in (*changes, (width, f"{width}      fill:\n"))]
    assert project.file.read_bytes() == edited(before[project.file][0], *changes)
    assert project.scan("--check") == (0, "no changes\n")
    assert faults_of(project.file) == []


def test_an_edited_entry_is_reported_until_it_is_mended(project):
    edit(project.file, ("  changes: {", "  changes: {doc: Mine., "), ("  goes: {", "  went: {cpp: goes, "))
    edit(project.header, ("changes(int a)", "changes(double a)"), ("int goes(int a);", ""))
    mine = project.file.read_bytes()
    for mode in ("--update", "--check"):
        status, report = project.scan(mode)
        assert status == 1
        assert "changed: changes" in report
        assert "gone: goes" in report
        assert project.file.read_bytes() == mine

    edit(project.file, ("Mine., args: {a: int32}", "Mine., args: {a: float32}"), ("cpp: goes", "expr: a"))
    assert project.scan("--check") == (0, "no changes\n")


def test_classes_come_and_go(project):
    edit(project.header, ("struct Box { int width() const; };", "enum Size { big }; struct Bag { Size size; };"))
    more = project.header.with_name("more.h")
    more.write_text("int more();")
    assert main(["scan", str(project.header), str(more), "--out", str(project.file), "--update"]) == 0
    text = project.file.read_text()
    assert "Box" not in text
    assert "includes: [api.h, more.h]" in text
    assert "  Bag:\n    init: {}\n    fields:\n      size: Size\n" in text
    assert faults_of(project.file) == []


def test_a_file_that_was_written_by_hand_gains_what_it_lacks(declare, capsys):
    header, file = declare("int f(); int g();", "api.h"), declare("module: api\nfunctions: {f: {returns: int}}")
    assert main(["scan", str(header), "--out", str(file), "--update"]) == 0
    assert file.read_text() == "module: api\nfunctions: {g: {returns: int}, f: {returns: int}}\n\nincludes: [api.h]\n"


def test_drift_is_found_behind_renames_copies_and_properties(declare, tmp_path, capsys):
    header = declare(
        """namespace v {
        template <class T> struct Basic { T x; };
        using Vec = Basic<float>;
        struct Box { int width() const; int depth() const; };
        int renamed(int a); int copied(int a); int kept(int a); int logs(int a, ...);
        }""",
        "first/api.h",
    )
    file = header.with_suffix(".yaml")
    assert main(["scan", str(header), "--module", "api", "--out", str(file)]) == 0
    edit(file, ("  Box:\n", "  Crate:\n    cpp: v::Box\n"), ("  renamed: {", "  other: {cpp: '::v::renamed', "))
    edit(file, ("      depth: {returns: int}\n", "    properties:\n      depth: int\n"))
    edit(file, (line("kept"), line("kept") + line("early") + line("twin").replace("{args", "{cpp: copied, args")))

    # The old folder's header stays as it was.
    second = shutil.copytree(header.parent, tmp_path / "second")
    header, file = second / header.name, second / file.name
    edit(header, ("<float>", "<double>"), ("int width", "double width"), ("int depth", "double depth"))
    edit(header, ("renamed(int a)", "renamed()"), ("int copied(int a);", "int early(int a, int b);"))
    edit(header, ("int logs(int a, ...);", "} namespace w { int far();"))
    capsys.readouterr()
    assert main(["scan", "--out", str(file), "--update"]) == 1
    assert {each for each in capsys.readouterr().out.splitlines() if not each.startswith(" ")} == {
        *(
            f"changed: {name}"
            for name in ("Vec.cpp", "Vec.init", "Vec.x", "Box.width", "Box.depth", "renamed", "early")
        ),
        "gone: copied",
        "gone: int v::logs(int a, ...)",
        "new: far",
    }
    assert "cpp: Basic<double>" in file.read_text()
    assert line("kept") in file.read_text()
    remaining = update(ScanOptions(), file, write=False)
    assert {each.name for each in remaining} == {"early", "renamed", "Box.depth", "copied"}
