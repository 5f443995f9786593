"""Who owns what, and for how long."""

import gc
import weakref

import pytest
from support import python


@pytest.mark.parametrize(
    "reach",
    [
        lambda owner: owner.view(),
        lambda owner: owner.window,
        lambda owner: owner.part,
        lambda owner: owner.borrow(),
        lambda owner: owner.look_closely(),
        lambda owner: owner.find(True),
        lambda owner: owner.parts()[0],
    ],
)
def test_the_owner_stays_alive(objects, reach):
    before = objects.Owner.alive()
    reached = reach(objects.Owner())
    assert objects.Owner.alive() == before + 1
    assert (reached.read() if isinstance(reached, objects.View) else reached.number) == 42
    del reached
    assert objects.Owner.alive() == before


def test_references_are_borrowed_and_const_ones_copied(objects):
    owner = objects.Owner()
    borrowed, copies = owner.borrow(), [owner.look(), owner.copy()]
    owner.part.number = 1
    assert [borrowed.number, *(each.number for each in copies)] == [1, 42, 42]
    assert borrowed.owner() is owner
    assert owner.find(False) is None


def test_a_taken_pointer_is_deleted(objects):
    before = objects.Owner.alive()
    owner = objects.Owner.create()
    assert objects.Owner.alive() == before + 1
    del owner
    assert objects.Owner.alive() == before


def test_self_keeps_an_argument_alive(objects):
    watcher, owner = objects.Watcher(), objects.Owner()
    watcher.watch(owner)
    alive = weakref.ref(owner)
    del owner
    assert alive() is not None
    del watcher
    assert alive() is None


def test_a_python_subclass_that_only_cpp_holds(objects):
    class Cat(objects.Animal):
        def sound(self):
            return "meow"

    class Puppy(objects.Dog):
        def greet(self, times):
            return f"<{super().greet(times)}>"

    zoo = objects.Zoo()
    for kind in (Cat, Puppy, objects.Dog):
        zoo.add(kind())
    gc.collect()
    assert zoo.chorus() == "meow.<woof<.>>woof."
    assert [type(animal) for animal in zoo.animals()] == [Cat, Puppy, objects.Dog]
    alive = weakref.ref(zoo.animals()[0])
    del zoo
    assert alive() is None


def test_faulty_overrides_raise(objects):
    class Mute(objects.Bird):
        pass

    class Numeric(objects.Animal):
        def sound(self):
            return 1

    with pytest.raises(TypeError, match="abstract"):
        objects.Animal()
    with pytest.raises(NotImplementedError, match=r"Bird.sound\(\)"):
        Mute().greet(1)
    with pytest.raises(TypeError, match="wrong type, int"):
        Numeric().greet(1)


def test_cpp_takes_a_unique_object_only_when_it_is_called(objects):
    ticket = objects.issue(5)
    with pytest.raises(TypeError):
        objects.redeem(ticket, "no number")
    assert objects.redeem(ticket, 1) == 6
    with pytest.raises(TypeError, match=r"C\+\+ has taken the object"):
        objects.redeem(ticket, 1)


def test_cpp_cannot_take_an_object_that_another_relies_on(objects):
    watcher, ticket = objects.Watcher(), objects.Ticket(1)
    watcher.hold(ticket)
    with pytest.raises(ValueError, match="tied to the life of another"):
        objects.redeem(ticket, 0)
    del watcher
    assert objects.redeem(ticket, 0) == 1


def test_opaque_handles_are_freed_once(objects):
    counter = objects.Counter(1)
    counter.add(2)
    clone = counter.clone()
    clone.add(4)
    assert (counter.value, clone.value, objects.Counter.live()) == (3, 7, 2)
    objects.discard(clone)
    assert objects.Counter.live() == 1
    del counter, clone
    assert objects.Counter.live() == 0
    with pytest.raises(RuntimeError, match="null pointer"):
        objects.Counter(-1)


def test_deleting_an_object_that_joins_a_thread_which_calls_python(kit_folder):
    script = """
import faulthandler
from kit.objects import Worker
faulthandler.dump_traceback_later(30, exit=True)
calls = []
worker = Worker(lambda: calls.append(1))
del worker
print(len(calls) > 0)
"""
    assert python("-c", script, cwd=kit_folder).stdout == "True\n"
