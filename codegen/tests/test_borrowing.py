"""Objects that point into others: what is kept alive, and what expires."""

import copy
import gc
import sys
import weakref

import numpy as np
import pytest


def churn():
    """Overwrites memory that has been freed."""
    return ["#" * size for size in range(200) for _ in range(20)]


def test_a_field_keeps_what_it_points_to(safety):
    car, before = safety.Car(), safety.Engine.alive
    car.plate, car.engine, car.drivers = "".join(["p"] * 50), safety.Engine(), ["".join(["d"] * 50)]
    churn()
    assert (car.plate, car.power(), car.drivers) == ("p" * 50, 90, ["d" * 50])
    car.engine = safety.Engine()
    assert safety.Engine.alive == before + 1
    car.engine = None
    assert safety.Engine.alive == before


def test_so_does_a_property(safety):
    car, before = safety.Car(), safety.Engine.alive
    for _ in range(2):
        car.registration, car.fitted = "".join(["p"] * 50), safety.Engine()
    churn()
    assert (car.plate, car.power(), safety.Engine.alive) == ("p" * 50, 90, before + 1)


def set_through_a_borrowed_object(safety, car):
    garage = safety.Garage()
    garage.car.engine = safety.Engine()
    return garage, lambda: garage.car.power()


def assign_to_a_field(safety, car):
    garage = safety.Garage()
    garage.car = car
    garage.car.plate = "the first member has the address of the whole"
    return garage, lambda: garage.car.power()


def share_before_setting(safety, car):
    garage, visitor = safety.Garage(), safety.Car()
    garage.visitor = visitor
    visitor.engine = safety.Engine()
    return garage, lambda: garage.visitor.power()


def make_a_copy(safety, car):
    twin = copy.copy(car)
    return twin, twin.power


def copy_in_cpp(safety, car):
    twin = car.twin()
    return twin, twin.power


def move_inside_a_vector(safety, car):
    garage = safety.Garage()
    garage.park()
    garage.park().engine = safety.Engine()
    garage.leave()
    garage.park().engine = None  # It lies where the other car did.
    return garage, lambda: garage.front().power()


@pytest.mark.parametrize(
    "store",
    [
        set_through_a_borrowed_object,
        assign_to_a_field,
        share_before_setting,
        make_a_copy,
        copy_in_cpp,
        move_inside_a_vector,
    ],
)
def test_a_pointer_stays_valid_wherever_its_object_goes(safety, store):
    gc.collect()
    car, before = safety.Car(), safety.Engine.alive
    car.engine = safety.Engine()
    holder, power = store(safety, car)
    car.engine = None
    gc.collect()
    assert (safety.Engine.alive, power()) == (before + 1, 90)
    del holder, power
    gc.collect()
    assert safety.Engine.alive == before


def test_walking_a_long_list_takes_constant_memory(safety):
    link = safety.Rope(100_000).first()
    blocks = sys.getallocatedblocks()
    while link.number < 99_999:
        link = link.next()
    assert sys.getallocatedblocks() - blocks < 200
    assert safety.Rope.alive == 1
    del link
    assert safety.Rope.alive == 0


def test_a_long_chain_of_views_is_released_without_recursion(safety):
    cursor = safety.Rope(100_000).cursor()
    while cursor.number < 99_999:
        cursor = cursor.advanced()
    del cursor
    assert safety.Rope.alive == 0


def test_an_iterator_of_views_ends(safety):
    assert [each.number for each in list(safety.Rope(3).cursor())] == [0, 1, 2]


def test_what_a_callback_is_lent_expires_with_it(safety):
    rope, seen = safety.Rope(3), []
    rope.each(lambda link: seen.append((link, link.next(), copy.copy(link))))
    lent, reached, copied = seen[1]
    for each in (lent, reached):
        with pytest.raises(ReferenceError, match="lent it to a callback"):
            each.next()
    assert copied.number == 1


def test_a_lent_object_that_its_owner_returns_keeps_the_owner_alive(safety):
    rope, seen = safety.Rope(1), []
    first = rope.first
    rope.each(lambda link: seen.extend([link, first()]))
    alive = weakref.ref(rope)
    rope = first = None
    assert seen[0] is seen[1]
    assert (seen[0].number, alive() is not None) == (0, True)
    seen.clear()
    assert alive() is None


def test_a_callback_can_change_what_it_is_lent(safety):
    rope = safety.Rope(2)
    rope.each(lambda link: setattr(link, "number", 9))
    assert rope.first().number == 9


def test_a_callback_cannot_free_what_cpp_is_walking_through(safety):
    rope, other = safety.Rope(3), safety.Rope(3)
    with pytest.raises(RuntimeError, match="is lending its parts"):
        rope.each(lambda link: rope.cut())
    rope.each(lambda link: other.cut())
    assert rope.first().next().number == 1
    rope.cut()


def test_a_functions_result_may_point_into_any_of_its_objects(safety):
    rope = safety.Rope(5)
    last, alive = safety.longer(safety.Rope(1), rope), weakref.ref(rope)
    del rope
    assert (alive() is not None, last.number) == (True, 4)
    alive().cut()
    with pytest.raises(ReferenceError):
        last.next()


def test_an_invalidating_method_ends_what_was_borrowed(safety):
    panel = safety.Panel()
    first = panel.add()
    items = iter(panel)
    panel.adopt(first)
    for use in (lambda: first.level, first.turn, lambda: safety.peek(first), lambda: next(items), first.__init__):
        with pytest.raises(ReferenceError, match="owner has changed"):
            use()
    panel.at(0).turn()
    for dial in panel:
        dial.turn()
    assert [dial.level for dial in panel.dials] == [3, 2]


def test_it_does_so_however_far_the_borrowing_went(safety):
    rope = safety.Rope(100)
    links, cursor = [rope.first()], rope.cursor().advanced()
    while link := links[-1].next():
        links.append(link)
    rope.cut()
    for each in (*links, cursor):
        with pytest.raises(ReferenceError):
            _ = each.number


def test_it_reaches_through_fields_and_spares_the_others(safety):
    desk = safety.Desk()
    left, right, panel = desk.left.add(), desk.right.add(), desk.left
    desk.left.add()
    assert (right.level, panel.count()) == (1, 2)
    with pytest.raises(ReferenceError):
        left.read()


@pytest.mark.parametrize(
    "assign",
    [lambda safety, desk: setattr(desk.left, "dials", []), lambda safety, desk: setattr(desk, "left", safety.Panel())],
)
def test_assigning_a_field_ends_what_was_borrowed_from_it(safety, assign):
    desk = safety.Desk()
    dial = desk.left.add()
    assign(safety, desk)
    with pytest.raises(ReferenceError):
        dial.read()


def test_so_does_replacing_what_a_unique_pointer_owns(safety):
    twig = safety.Twig()
    leaf = twig.leaf
    twig.leaf = safety.Leaf()
    assert twig.leaf.veins == 5
    with pytest.raises(ReferenceError):
        _ = leaf.veins


def test_memory_does_not_move_while_it_is_exported(safety):
    panel = safety.Panel()
    view = np.asarray(panel)
    for move in (panel.add, lambda: setattr(panel, "marks", range(100))):
        with pytest.raises(BufferError, match="still shows the memory"):
            move()
    assert view.tolist() == [3, 1, 2]
    del view
    panel.marks = range(100)
