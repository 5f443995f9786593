"""Writes that would be lost or forbidden, and copies."""

import copy
import json
import operator
import pickle

import numpy as np
import pytest


@pytest.fixture(params=["by_reference", "by_pointer", "by_sharing"])
def fixed(safety, request):
    return getattr(safety.Panel(), request.param)()


WRITES = {
    "field": lambda safety, dial: setattr(dial, "level", 5),
    "property": lambda safety, dial: setattr(dial, "doubled", 10),
    "method": lambda safety, dial: dial.turn(),
    "expression": lambda safety, dial: dial.turn_inline(),
    "algorithm": lambda safety, dial: dial.shuffle(),
    "operator": lambda safety, dial: operator.iadd(dial, 1),
    "reference": lambda safety, dial: safety.poke(dial),
    "pointer": lambda safety, dial: safety.poke_at(dial),
    "shared": lambda safety, dial: safety.poke_shared(dial),
    "list": lambda safety, dial: safety.poke_all([dial]),
}


@pytest.mark.parametrize("write", WRITES)
def test_a_const_object_refuses_writes_and_a_copy_takes_them(safety, fixed, write):
    with pytest.raises(TypeError, match="read-only"):
        WRITES[write](safety, fixed)
    assert (fixed.level, fixed.label) == (1, "dial")
    own = copy.copy(fixed)
    WRITES[write](safety, own)
    assert (own.level, own.label) != (1, "dial") == (fixed.level, fixed.label)


def test_a_const_object_can_be_read(safety, fixed):
    assert (fixed.read(), fixed.as_float(), fixed.read_inline(), fixed.checked(), fixed.doubled) == (1, 1, 2, 1, 2)
    assert [peek(fixed) for peek in (safety.peek, safety.peek_at, safety.peek_shared)] == [1, 1, 1]
    assert repr(fixed) == "safety.Dial(level=1)"
    panel = safety.Panel()
    panel.adopt(fixed)
    panel.main, panel.dials = fixed, [fixed]
    assert panel.count() == 1


def test_a_const_object_gets_the_const_overload(safety, fixed):
    own = safety.Dial()
    assert (fixed.touch(), fixed[5], own.touch(), own[5]) == (1, 1, 2, 7)


def test_an_object_in_read_only_memory(safety):
    with pytest.raises(TypeError, match="read-only"):
        safety.factory_setting().value = 1
    own = copy.copy(safety.factory_setting())
    own.value = 1
    assert (own.value, safety.factory_setting().value) == (1, 7)


def test_const_and_writable_objects_for_one_cpp_object_stay_apart(safety):
    panel = safety.Panel()
    writable, fixed, shared, fixed_shared = panel.main, panel.by_pointer(), panel.spare, panel.by_sharing()
    writable.level = shared.level = 4
    assert (fixed.level, fixed_shared.level) == (4, 4)
    for each in (fixed, fixed_shared):
        with pytest.raises(TypeError, match="read-only"):
            each.turn()


def test_the_parts_of_a_const_object_are_const(safety):
    fixed = safety.Panel().frozen()
    for write in (lambda: fixed.main.turn(), lambda: fixed.add(), lambda: setattr(fixed, "marks", [])):
        with pytest.raises(TypeError, match="read-only"):
            write()
    assert not np.asarray(fixed).flags.writeable


@pytest.mark.parametrize(
    "change",
    [
        lambda panel: panel.marks.append(1),
        lambda panel: panel.marks.sort(),
        lambda panel: operator.setitem(panel.marks, 0, 1),
        lambda panel: operator.setitem(panel.groups, "b", []),
        lambda panel: panel.groups["a"].clear(),
        lambda panel: panel.flags.add(2),
        lambda panel: setattr(panel.dials[0], "level", 2),
    ],
)
def test_a_change_to_the_copy_of_a_field_raises(safety, change):
    panel = safety.Panel()
    panel.add()
    with pytest.raises(TypeError, match="assign the field"):
        change(panel)


def test_so_does_a_change_to_the_copy_of_a_container_that_a_callback_is_lent(safety):
    seen = []
    safety.Panel().edit_marks(seen.append)
    assert seen == [[3, 1, 2]]
    with pytest.raises(TypeError, match="would be lost"):
        safety.Panel().edit_marks(lambda marks: marks.sort())


def test_the_value_of_a_field_is_otherwise_a_plain_container(safety):
    panel = safety.Panel()
    assert (panel.marks, panel.groups, panel.flags) == ([3, 1, 2], {"a": [1]}, {1})
    assert (repr(panel.flags), json.dumps(panel.groups)) == ("{1}", '{"a": [1]}')
    for own in (copy.deepcopy(panel.groups), pickle.loads(pickle.dumps(panel.groups))):
        own["a"].append(2)
        assert own == {"a": [1, 2]}
    panel.marks += [4]
    panel.flags |= {5}
    assert (panel.marks, panel.flags) == ([3, 1, 2, 4], {1, 5})


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_copyable_classes_can_be_copied_unasked(safety, duplicate):
    class Turbo(safety.Engine):
        def power(self):
            return self.boost[0]

    dial, turbo, car = safety.Dial(), Turbo(), safety.Car()
    duplicate(dial).turn()
    turbo.boost = [200]
    car.engine = twin = duplicate(turbo)
    assert (dial.level, type(twin), car.power()) == (1, Turbo, 200)
    assert (twin.boost is turbo.boost) == (duplicate is copy.copy)


def test_deepcopy_follows_the_fields_that_cpp_would_share(safety):
    panel = safety.Panel()
    shallow, deep = copy.copy(panel), copy.deepcopy(panel)
    panel.spare.turn()
    assert (shallow.spare.level, deep.spare.level) == (2, 1)


def test_a_declared_copy_of_self_is_another_object(safety):
    first = copy.copy(safety.factory_setting())
    second = copy.copy(first)
    second.value = 2
    assert (first.value, second.value) == (7, 2)


def test_a_class_whose_copy_would_be_wrong_refuses(safety):
    for each in (safety.Forest(), safety.Tree(), safety.Block(), safety.Rope(2), safety.Pump()):
        with pytest.raises(TypeError, match="can't be copied"):
            copy.copy(each)
