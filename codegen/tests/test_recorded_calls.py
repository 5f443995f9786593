"""`record`: C++ is told the name, the arguments and the defaults of a call."""


def test_arguments_come_in_declared_order_with_their_defaults(recorded):
    assert recorded.roll("wave") == "kit.recorded:roll key=wave shift=1/1 limit=none/none got wave"
    given = recorded.rotate(limit=2, by=-3, key="k", verbose=True)
    assert given == "kit.recorded:roll key=k shift=-3/1 limit=2/none got k"


def test_each_overload_records_its_own_arguments(recorded):
    assert recorded.pad(1.5) == "kit.recorded:pad width=1.5/3"
    assert recorded.pad([7], 2.0) == "kit.recorded:pad widths=7;/1;2; fill=2/0"


def test_members_are_named_after_their_class(recorded):
    effect = recorded.Effect(5)
    assert effect.origin == "kit.recorded:Effect depth=5/2"
    assert effect.then(recorded.Gain(4)) == "kit.recorded:Effect.chain gain=x4/x0.5"
    assert effect.mute(1) == "kit.recorded:Effect.mute seconds=1"
    assert recorded.Effect.preset() == "kit.recorded:Effect.preset"


def test_a_function_can_decline_the_record_of_its_file(recorded):
    assert recorded.unrecorded(call=4) == 4
