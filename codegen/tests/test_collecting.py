"""Cycles that pass through C++ objects."""

import gc
import threading
import weakref

import pytest


@pytest.fixture(autouse=True)
def _nothing_is_left_over():
    gc.collect()


def through_a_field(safety):
    button = safety.Button()
    button.on_click = lambda times: id(button) % times


def through_an_argument(safety):
    button = safety.Button()
    button.listen(lambda: button)


def through_a_nested_field(safety):
    dialog = safety.Dialog()
    dialog.ok.on_click = lambda times: id(dialog) % times
    dialog.ok.listen(lambda: dialog)


def through_a_bound_method(safety):
    class Toggle(safety.Button):
        def toggle(self, times):
            return times

    toggle = Toggle()
    toggle.on_click = toggle.toggle


@pytest.mark.parametrize("tie", [through_a_field, through_an_argument, through_a_nested_field, through_a_bound_method])
def test_a_callback_that_refers_to_its_owner_is_collected(safety, tie):
    gc.disable()
    try:
        tie(safety)
        assert safety.Button.alive == 1
    finally:
        gc.enable()
    gc.collect()
    assert safety.Button.alive == 0


def test_objects_that_keep_each_other_alive_are_collected(safety):
    class Smart(safety.Engine):
        pass

    car, before = safety.Car(), safety.Engine.alive
    car.engine = engine = Smart()
    engine.car = car
    del car, engine
    gc.collect()
    assert safety.Engine.alive == before


def test_a_living_cycle_is_left_alone(safety):
    button = safety.Button()
    button.on_click = callback = lambda times, owner=button: times + (owner is not None)
    assert button.on_click is callback
    del button
    gc.collect()
    assert callback.__defaults__[0].click(2) == 3


def test_a_field_can_hold_a_cpp_function(safety):
    button = safety.Button()
    assert button.on_click is None
    button.use_doubling()
    assert button.on_click(21) == 42
    with pytest.raises(OverflowError):
        button.on_click(2**40)


def test_a_destructor_finds_its_callback_whole(safety):
    calls = []

    def tie():
        button = safety.Button()
        button.on_exit(lambda: calls.append(type(button).__name__))

    tie()
    gc.collect()
    assert calls == ["Button"]


def test_finalizers_in_the_cycle_can_still_use_the_object(safety):
    clicks = []

    class Window:
        def __init__(self):
            self.button = safety.Button()
            self.button.on_click = self.clicked

        def clicked(self, times):
            return times

        def __del__(self):
            clicks.append(self.button.click(3))

    Window()
    gc.collect()
    assert (clicks, safety.Button.alive) == ([3], 0)


def test_an_object_that_a_finalizer_revives_lives_on(safety):
    saved = []

    class Phoenix(safety.Button):
        def clicked(self, times):
            return times

    class Rescuer:
        def __del__(self):
            saved.append(self.button)

    button = Phoenix()
    button.on_click = button.clicked
    button.rescuer = Rescuer()
    button.rescuer.button = button
    del button
    gc.collect()
    assert saved.pop().click(4) == 4
    gc.collect()
    assert safety.Button.alive == 0


def test_so_does_one_that_holds_nothing_and_is_revived_with_its_holder(safety):
    saved = []

    class Pooled:
        def __del__(self):
            saved.append(self)

    pooled = Pooled()
    pooled.me, pooled.rope = pooled, safety.Rope(1)
    pooled.link = pooled.rope.first()
    del pooled
    gc.collect()
    assert saved.pop().link.number == 0


@pytest.mark.parametrize(("share", "call"), [("press", "click_pressed"), ("remember", "call_remembered")])
def test_what_cpp_shares_is_not_collected(safety, share, call):
    button = safety.Button()
    button.on_click = lambda times, owner=button: times + (owner.on_click is not None)
    getattr(safety, share)(button)
    del button
    gc.collect()
    assert getattr(safety, call)() == 2
    safety.press(None)
    gc.collect()
    assert safety.Button.alive == 0


@pytest.mark.parametrize(
    "kind",
    [lambda safety: safety.Pump, lambda safety: safety.SealedPump, lambda safety: type("Own", (safety.Pump,), {})],
)
def test_a_class_says_what_it_holds_and_its_thread_is_joined(safety, kind):
    calls, started = [], threading.Event()

    def tie():
        pump = kind(safety)()
        pump.start(lambda: (calls.append(pump is not None), started.set()))
        return weakref.ref(pump)

    alive = tie()
    started.wait()
    while safety.Pump.alive:  # The cycle is reachable whenever the thread is inside the callback.
        gc.collect()
    assert alive() is None
    assert set(calls) == {True}


@pytest.mark.parametrize("kind", [lambda safety: safety.Pump, lambda safety: type("Own", (safety.Pump,), {})])
def test_it_is_not_asked_while_cpp_shares_the_object(safety, kind):
    pump = kind(safety)()
    safety.borrow_pump(pump)
    safety.Pump.visits = 0
    gc.collect()
    assert safety.Pump.visits == 0
    safety.borrow_pump(None)
    gc.collect()
    assert safety.Pump.visits > 0


def test_a_tool_may_hold_everything_that_the_collector_tracks(safety):
    button = safety.Button()
    button.listen(print)
    inner = [each for each in gc.get_referents(button) if not isinstance(each, type)]
    del button
    gc.collect()
    assert (len(inner), safety.Button.alive) == (1, 0)
