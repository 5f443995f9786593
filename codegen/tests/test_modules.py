"""Submodules, constants and exceptions."""

import pickle

import pytest
from support import python


def test_a_submodule_can_be_imported_first(kit_folder):
    script = "from kit._C.forms import *; print(sorted(name for name in dir() if name[0] != '_'))"
    names = ["Array", "clear", "negate", "split_signs", "sum", "view", "zeros"]
    assert python("-c", script, cwd=kit_folder).stdout == f"{names}\n"


def test_constants(kit, objects):
    assert (kit.version, kit.VERSION, kit.primes, kit.origin) == ("1.10", "1.10", [2, 3, 5], objects.Point(0, 0))
    assert list(kit.ranks.items()) == [("z", 1), ("a", 2)]


def test_code_runs_on_import(kit):
    assert kit._answer == 42
    assert not [name for name in kit.__all__ if name.startswith("_")]


def test_public_names(kit, objects):
    assert repr(objects.Point) == "<class 'kit.objects.Point'>"
    assert repr(kit.ParseError) == "<class 'kit.ParseError'>"
    assert pickle.loads(pickle.dumps(objects.flip_all)) is objects.flip_all


def test_new_exception_classes(kit):
    assert kit.ParseError.__bases__ == (kit.KitError, ValueError)
    assert kit.KitError.__doc__ == "The base of all errors here."
    for how, expected, message in [
        ("error", kit.KitError, "oops"),
        ("parse", kit.ParseError, "oops"),
        ("status", kit.StatusError, "status 7"),
    ]:
        with pytest.raises(expected) as raised:
            kit.fail(how)
        assert (raised.type, raised.value.args) == (expected, (message,))


@pytest.mark.parametrize(
    ("how", "expected"),
    [("missing", KeyError), ("absent", KeyError), ("invalid", ValueError), ("range", IndexError)],
)
@pytest.mark.parametrize(("message", "shown"), [("é".encode(), "é"), (b"caf\xe9", "caf\\xe9")])
def test_built_in_exceptions_keep_any_message(kit, how, expected, message, shown):
    with pytest.raises(expected) as raised:
        kit.fail(how, message)
    assert (raised.type, raised.value.args) == (expected, (shown,))


def test_inline_code_raises_an_exception_that_has_no_cpp_class(kit, objects):
    with pytest.raises(kit.TicketError, match="negative"):
        objects.Ticket(-1)


def test_nothing_that_is_thrown_ends_the_process(kit):
    with pytest.raises(MemoryError):
        kit.fail("memory")
    with pytest.raises(RuntimeError, match="unknown exception"):
        kit.fail("a plain int")


def test_translators_registered_with_pybind11_apply(kit):
    kit._register_translator()
    with pytest.raises(ZeroDivisionError, match="oops"):
        kit.fail("foreign")
