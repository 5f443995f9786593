"""Names and text that mean something else in YAML, Python, C++ or a template."""

import ast
import inspect

AWKWARD = 'C:\\users\\new """ )" */ {{ x }} {% y %} a | b ??/ naïve 音 "'


def test_reserved_words_get_an_underscore_everywhere(traps, kit_folder):
    assert traps.keywords(lambda_=1, class_=2, new=3, self_=4, result=5) == [1, 2, 3, 4, 5]
    assert (traps.import_(), traps.Shadow().delete()) == (1, 5)
    for path in ("stubs/kit/_C/traps.pyi", "docs/kit.traps.md"):
        text = (kit_folder / path).read_text("utf-8")
        assert "keywords(lambda_: int, class_: int, new: int, self_: int, result: int)" in text
        assert "None_" in text
        assert "name_" in text


def test_yaml_words_stay_text(traps):
    assert [member.name for member in traps.Switch] == ["on", "off", "yes", "no", "null", "None_", "name_"]
    assert traps.on() == ("no", "1.10", "null", traps.Switch.None_)


def test_awkward_text_reaches_the_module(traps):
    documented = (traps, traps.Switch, traps.Shadow, traps.Shadow.str, traps.awkward)
    assert [each.__doc__ for each in documented] == [AWKWARD] * 5
    assert traps.awkward() == inspect.signature(traps.awkward).parameters["text"].default == AWKWARD


def test_awkward_text_reaches_stub_and_docs(kit_folder):
    stub = ast.parse((kit_folder / "stubs/kit/_C/traps.pyi").read_text("utf-8"))
    documented = (node for node in ast.walk(stub) if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef))
    assert [doc for doc in map(ast.get_docstring, documented) if doc] == [AWKWARD] * 5
    (function,) = (node for node in stub.body if isinstance(node, ast.FunctionDef) and node.name == "awkward")
    assert ast.literal_eval(function.args.defaults[0]) == AWKWARD
    assert (kit_folder / "docs/kit.traps.md").read_text("utf-8").splitlines().count(AWKWARD) == 5


def test_classes_that_return_each_other(traps):
    assert isinstance(traps.Shadow().twin().shadow(), traps.Shadow)


def test_no_cpp_name_or_address_appears_in_a_signature(kit_folder):
    for path in [*(kit_folder / "stubs").rglob("*.pyi"), *(kit_folder / "docs").glob("*.md")]:
        text = path.read_text("utf-8")
        assert "::" not in text
        assert " at 0x" not in text
