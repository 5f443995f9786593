"""Members, special methods and protocols."""

import copy
import inspect
import operator
import pickle
import weakref

import numpy as np
import pytest


def test_constructors_and_factories(objects):
    point = objects.Point
    assert point(1, 2) == point((1, 2)) == point(y=2, x=1) == objects.Vector(1, 2)
    assert point.unit() == point(0).makeUnit() == point(1, 1)
    assert str(inspect.signature(objects.Countdown)) == "(left)"
    assert str(inspect.signature(objects.Countdown.__init__)) == "(self, /, left)"
    assert point.__doc__ == "A point."
    with pytest.raises(TypeError, match=r"kit.objects.Point\(\): argument 'y' must be float, not str"):
        point(1, "2")
    with pytest.raises(TypeError, match="No constructor"):
        objects.View()


def test_fields_and_properties(objects):
    point = objects.Point(3, 4)
    assert (point.x, point.height, point.length, point.twice_x) == (3, 4, 5, 6)
    point.length = 10
    assert (point.x, point.y) == (6, 8)
    point.twice_x = 2
    point.x += 1
    assert repr(point) == "kit.objects.Point(x=2.0, y=8.0)"
    assert objects.Point.x.__doc__ == "Across."
    with pytest.raises(AttributeError):
        point.y = 1
    with pytest.raises(AttributeError):
        del point.x
    with pytest.raises(TypeError, match="must be float"):
        point.x = "1"


def test_setting_a_field_copies_the_object(forms):
    labelled, array = forms._Labelled(), forms.Array([1, 2])
    labelled.array, labelled.label = array, ("a", 1)
    assert (labelled.array.values, array.values, labelled.label) == ([1, 2], [1, 2], ("a", 1))


def test_operators(objects):
    point = objects.Point
    a = same = point(1, 2)
    assert (a + a, 3 * a, -a, a.inner(a)) == (point(2, 4), point(3, 6), point(-1, -2), 5)
    a += point(1, 1)
    assert a is same
    assert a == point(2, 3)
    assert a != "text"
    assert sorted([a, -a]) == [-a, a]
    assert [bool(a), bool(point(0))] == [True, False]
    with pytest.raises(TypeError, match="unsupported operand"):
        operator.add(a, 1)
    with pytest.raises(TypeError, match="unhashable"):
        hash(a)


def test_container_protocols(objects):
    bag = objects.Bag([3, 1])
    assert bag.add(3) is bag
    bag[1] = 2
    assert (len(bag), 2 in bag, 1 in bag, bag[0], bag["a"], bag(scale=2)) == (3, True, False, 3, "a!", 16)
    assert (list(bag), list(bag.distinct()), hash(bag), repr(bag)) == ([3, 2, 3], [2, 3], 3, "Bag of 3")
    with pytest.raises(IndexError):
        bag[3]


def test_iterators(objects):
    countdown = objects.Countdown(3)
    assert iter(countdown) is countdown
    assert (list(countdown), list(countdown)) == ([3, 2, 1], [])
    bag = objects.Bag([1, 2])
    items, alive = iter(bag), weakref.ref(bag)
    assert next(items) == 1
    for number in range(3, 1000):  # Moves the vector's memory.
        bag.add(number)
    del bag
    assert alive() is not None
    assert (list(items), list(items)) == (list(range(2, 1000)), [])


def test_context_manager(objects):
    with pytest.raises(ZeroDivisionError), objects.Bag([]) as bag:
        assert not bag.closed
        raise ZeroDivisionError
    assert bag.closed


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_pickling(objects, protocol):
    point = objects.Point(0, 0.5)
    assert pickle.loads(pickle.dumps(point, protocol)) == copy.deepcopy(point) == point
    assert list(pickle.loads(pickle.dumps(objects.Bag([1, 2]), protocol))) == [1, 2]
    with pytest.raises(TypeError, match="pickle"):
        pickle.dumps(objects.Owner(), protocol)


def test_a_strided_buffer_is_shared(objects):
    matrix = objects.Matrix()
    array = np.asarray(matrix)
    assert array.dtype == np.float32
    assert np.array_equal(array, np.arange(6).reshape(2, 3).T)
    array[1, 1] = 9
    assert memoryview(matrix)[1, 1] == 9
    with pytest.raises(BufferError, match="contiguous"):
        np.frombuffer(matrix)


def test_a_copied_buffer_outlives_changes(objects):
    bag = objects.Bag([1, 2])
    view = memoryview(bag)
    for number in range(1000):
        bag.add(number)
    assert (view.tolist(), view.readonly, view.format) == ([1, 2], True, "q")
    assert memoryview(objects.Bag([])).tolist() == []


def test_objects_in_containers_are_copies(objects):
    point = objects.Point(1, 2)
    assert objects.flip_all([point]) == [-point]
    assert point.x == 1


def test_none_is_null_only_where_declared(objects):
    assert [objects.x_or_zero(None), objects.x_or_zero(objects.Point(2))] == [0, 2]
    with pytest.raises(TypeError, match="not NoneType"):
        objects.Zoo().add(None)


def test_inheritance(objects):
    dog = objects.adopt()
    assert type(dog) is objects.Dog
    assert (dog.greet(2), dog.tag) == ("woofwoof.", 9)
    assert dog.me() is dog
    assert objects.Dog().uses() == 2
    with pytest.raises(TypeError, match="not an acceptable base type"):
        type("Sack", (objects.Bag,), {})


def test_a_python_class_with_two_declared_bases(objects):
    class Both(objects.Point, objects.Countdown):
        def __init__(self):
            objects.Point.__init__(self, 3, 4)
            objects.Countdown.__init__(self, 2)

    assert (Both().length, list(Both())) == (5, [2, 1])


def test_objects_without_a_value_raise(objects):
    class Forgetful(objects.Point):
        def __init__(self):
            pass

    for empty in (Forgetful(), objects.Point.__new__(objects.Point)):
        with pytest.raises(TypeError, match=r"__init__\(\) was not called"):
            objects.x_or_zero(empty)
    with pytest.raises(TypeError, match="already initialized"):
        objects.Point(1).__init__(2)
    with pytest.raises(TypeError, match="can't be initialized as"):
        objects.Animal.__init__(objects.Dog.__new__(objects.Dog))


def test_hand_written_code_can_use_pybind11_casts(objects, values):
    through, dog = objects.through_pybind11, objects.Dog()
    assert through(objects.Point(1, 2)) == objects.Point(-1, -2)
    assert through(dog) is dog
    assert through(None).greet(1) == "woof."
    assert through(objects.Ticket(1)).number == 2
    assert through(values.Colour.deep_blue) is values.Colour.deep_blue
