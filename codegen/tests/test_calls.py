"""Arguments, overloads, escape hatches and the errors of wrong calls."""

import inspect
import math
import pydoc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import python


def describe_in_python(a, /, b=2.0, dim=-1, *, n_threads=16, label="none"):
    return a, b, dim, n_threads, label


KEYWORDS = st.fixed_dictionaries({}, optional={**dict.fromkeys(["a", "b", "dim", "n_threads", "x"], st.just(7))})


@given(st.lists(st.integers(0, 9), max_size=5), KEYWORDS)
def test_arguments_bind_as_in_python(calls, positional, keywords):
    try:
        expected = describe_in_python(*positional, **keywords)
    except TypeError:
        with pytest.raises(TypeError):
            calls.describe(*positional, **keywords)
    else:
        assert calls.describe(*positional, **keywords) == expected


def test_signature_and_help(calls):
    assert inspect.signature(calls.describe) == inspect.signature(describe_in_python)
    assert "Says what it was given." in pydoc.render_doc(calls.describe)
    assert "b: The second." in calls.describe.__doc__


def test_help_shows_a_default_that_inspect_cannot(values):
    assert "of_colour(x: Colour = Colour.green) -> Colour" in pydoc.render_doc(values.of_colour)


def test_aliases(calls):
    assert calls.describeAll is calls.describe
    assert calls.describe(1, axis=3, nThreads=4) == describe_in_python(1, dim=3, n_threads=4)
    assert calls.describe(1, **{"".join(["ax", "is"]): 3})[2] == 3  # A keyword that is not interned.


def test_defaults(calls, objects):
    expected = ([1, 2], (1.0, "x"), (7,), {"on": True}, math.inf, 3, "None", objects.Point(1, 2))
    assert calls.defaults() == expected
    assert type(calls.defaults()[5]) is int
    assert inspect.signature(calls.defaults).parameters["sizes"].default == [1, 2]


@pytest.mark.parametrize(
    ("call", "fault"),
    [
        (lambda f: f(), "missing argument 'a'"),
        (lambda f: f(1, 2, 3, 4), "too many positional arguments (4 for at most 3)"),
        (lambda f: f(1, colour=2), "unexpected keyword argument 'colour'"),
        (lambda f: f(1, **{"\ud800": 2}), "unexpected keyword argument '\\ud800'"),
        (lambda f: f(1, dim=2, axis=2), "multiple values for argument 'dim'"),
        (lambda f: f(1, label=b""), "argument 'label' must be str, not bytes"),
    ],
)
def test_a_wrong_call_names_its_fault(calls, call, fault):
    with pytest.raises(TypeError) as raised:
        call(calls.describe)
    assert str(raised.value).splitlines()[0] == f"kit.calls.describe(): {fault}"


def test_a_wrong_call_lists_what_was_received_and_what_is_accepted(forms):
    with pytest.raises(TypeError) as raised:
        forms.zeros([1, "2"], fill=None)
    assert str(raised.value).splitlines() == [
        "kit.forms.zeros(): argument 'shape' must be Sequence[int], not list containing str",
        "Received: (list, fill=None)",
        "Accepted:",
        "  zeros(shape: Sequence[int], fill: float = 0.0) -> Array",
        "  zeros(*shape: int, fill: float = 0.0) -> Array",
    ]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (True, "bool"), (np.True_, "bool"), (1, "int8"), (1000, "int"), (np.int64(1000), "int"), (2**70, "float"),
        (1.0, "float"), (np.float32(1), "float"), ("a", "str"), (Path("a"), "Path"), ([1], "ints"), ((1,), "ints"),
        ([1, 2.0], "floats"), (None, "object"), (["a"], "object"),
    ],
)  # fmt: skip
def test_the_most_specific_overload_wins_whatever_the_order(calls, value, expected):
    assert calls.kind(value) == calls.kind(x=value) == expected


def test_a_derived_class_beats_its_base(calls, objects):
    class Cat(objects.Animal):
        pass

    assert [calls.kind(objects.Dog()), calls.kind(Cat()), calls.kind(1, 2)] == ["Dog", "Animal", "two"]


def test_one_declaration_for_several_types(calls):
    assert [calls.width(1), calls.width(1 << 20), calls.width(1.0)] == [2, 8, -8]


def test_variadic_arguments(calls):
    assert [calls.total(1), calls.total(start=1), calls.total(1, 2, 3, scale=10)] == [1, 1, 60]
    with pytest.raises(TypeError, match="'numbers' must be int, not str"):
        calls.total(1, 2, "3")


def test_hidden_constants_and_out_parameters(calls):
    assert calls.divide(17, 5) == divmod(17, 5)
    assert [calls.parse("7"), calls.parse("x")] == [(True, 7), (False, 0)]
    with pytest.raises(ValueError, match="division by zero"):
        calls.divide(1, 0)


def test_code_before_and_after_the_call(calls):
    assert calls.traced(1) == 22


def test_returning_an_argument(calls):
    marker = object()
    assert calls.second(1, b=marker) is marker


def test_a_hand_written_wrapper(calls):
    assert calls.count_arguments(1, "a", None) == 3
    assert str(inspect.signature(calls.count_arguments)) == "(*things)"


def test_guards(calls, objects):
    assert calls.present() == calls.partly(5) == 1
    assert not hasattr(calls, "_absent")
    assert not hasattr(objects, "_Missing")
    with pytest.raises(TypeError) as raised:
        calls.partly("text")
    assert "x: str" not in str(raised.value)


def test_the_gil_is_released_on_request(calls):
    assert (calls.has_gil(), calls.has_gil_released()) == (True, False)


def test_daemon_threads_that_return_during_shutdown(kit_folder):
    script = """
import threading, time
from kit.calls import pause
from kit.objects import Worker

class SlowToDie:
    def __del__(self, pause=pause):
        pause(0.2)

def spin():
    while True:
        pause(0.001)

for _ in range(3):
    threading.Thread(target=spin, daemon=True).start()
worker = Worker(lambda: time.sleep(0.001))
slow = SlowToDie()
time.sleep(0.05)
print("done")
"""
    done = python("-c", script, cwd=kit_folder)
    assert (done.stdout, done.stderr) == ("done\n", "")
