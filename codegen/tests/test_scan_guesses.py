"""What scan writes where names, comments and defaults invite a wrong guess."""

import re

import pytest
import yaml
from support import FIXTURES

from cwrapxx.scanning import ScanOptions, scan


class Scanned:
    def __init__(self, file):
        coverage = scan(ScanOptions(headers=[FIXTURES / "scanning" / "misleading.h"], module="m"), file)
        self.reasons = {re.search(r"(\w+)\(", source)[1]: reason for source, reason in coverage.left_out.items()}
        self.text = file.read_text()
        tree = yaml.safe_load(self.text)
        self.functions, self.classes = tree["functions"], tree["classes"]

    def note(self, name):
        return re.search(rf"^ +{name}:.*", self.text, re.MULTILINE)[0].partition("# Check: ")[2]

    def arguments(self, name):
        return self.functions[name]["args"]


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    return Scanned(tmp_path_factory.mktemp("guesses") / "m.yaml")


def test_only_a_plain_promise_gives_python_the_result(scanned):
    for name in ("denied", "about_another", "conditional", "by_other_means", "release"):
        assert scanned.functions[name]["returns"] == "Item | None"
        assert "borrowed" in scanned.note(name)
    assert scanned.functions["pool_load_shared"]["returns"]["ownership"] == "borrow"
    assert scanned.functions["granted"]["returns"]["ownership"] == "take"
    assert scanned.note("granted") == "Python frees the result."


def test_cpp_takes_only_what_it_is_said_to_free(scanned):
    entries = ((name, each.get("args", {})) for name, each in scanned.functions.items() if each)
    taken = {(name, key) for name, arguments in entries for key, each in arguments.items() if "Unique[" in str(each)}
    assert taken == {("place", "item"), ("destroy", "item"), ("pool_free", "p"), ("pool_close", "p")}
    assert all(map(scanned.note, ("place", "destroy", "pool_close", "pool_release", "free_buffers")))


def test_what_could_crash_is_left_out(scanned):
    expected = {
        "copy_bytes": "several arrays",
        "write_all": "'elem_size' times 'count'",
        "sort_all": "'nmemb' times 'size'",
        "rgba": "may not be the length",
        "draw": "may not be the length",
        "strided": "a multiple of 'n'",
        "sum_all": "an array of objects",
        "get_matrix": "size of the array 'out'",
        "bounds": "size of the array 'xyz'",
        "register_item": "could keep it alive",
        "set_default": "could keep it alive",
        "best": "point into the list",
        "Holder": "pointing to 'counter'",
    }
    assert scanned.reasons.keys() == expected.keys()
    for name, words in expected.items():
        assert words in scanned.reasons[name]


def test_only_a_length_is_hidden(scanned):
    assert [list(scanned.arguments(name)) for name in ("mean", "put")] == [["values"], ["key"]]
    for name in ("log_line", "dial", "label", "repeat"):
        text, number = scanned.arguments(name).values()
        assert (text["type"], number) == ("str", "int32")
        assert ("before" in scanned.functions[name]) == bool(scanned.note(name)) == (name == "repeat")
    assert scanned.functions["repeat"]["includes"] == "stdexcept"
    assert "one number" in scanned.note("get_depth")


def test_an_input_is_not_hidden_by_a_name(scanned):
    for name, argument in (("to_upper", "text"), ("get_token", "pos"), ("append", "result")):
        assert scanned.arguments(name)[argument]["inout"]


def test_a_default_keeps_its_value(scanned):
    for name in ("zero", "made", "called", "derived", "member"):
        without, given = scanned.functions[name]["overloads"]
        assert "args" not in without
        assert "default" not in str(given)
    assert scanned.arguments("word") == {"name": {"type": "str", "default": "None"}}


def test_numbers_that_cpp_keeps_come_from_a_buffer(scanned):
    holder = scanned.classes["Holder"]
    assert holder["init"] == {
        "args": {"numbers": {"type": "Buffer", "pass": "numbers.span<const int>()"}},
        "keep_alive": "numbers",
    }
    span = "data.span<const float>()"
    assert holder["methods"]["set_data"] == {
        "args": {"data": {"type": "Buffer", "pass": f"{span}.data(), cwrapxx::size_as<int>({span})"}},
        "keep_alive": "data",
    }


def test_what_may_grow_a_vector_invalidates_its_items(scanned):
    methods = scanned.classes["List"]["methods"]
    assert {name for name, each in methods.items() if "invalidates" in each} == {"grow", "__iadd__", "with_room"}
