"""Virtual methods of every kind, nested and static members, statuses, containers, and types from another extension."""

import copy
import enum
import pickle
import sys
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st


@pytest.fixture(scope="session")
def features(features_folder):
    import features

    return features


@pytest.fixture(scope="session")
def neighbour(neighbour_folder):
    import neighbour

    return neighbour


def test_overloaded_virtual_methods(features):
    class Jazz(features.Pianist):
        def play(self, what):
            return f"<{super().play(what)}>"

        def play_note(self, note, next):
            return f"{note.pitch} then {next}"

    assert features.Pianist().perform() == "pitch 1, name a, 61"
    assert Jazz().perform() == "<pitch 1>, <name a>, 60 then None"


def test_a_protected_method_can_be_overridden_and_called(features):
    class Keen(features.Pianist):
        def warm_up(self):
            return 2 * super().warm_up()

    assert (features.Pianist().rehearse(), Keen().rehearse()) == (11, 21)


@pytest.mark.parametrize(("result", "loudness", "errors"), [(7, 70, []), (2**40, 50, [OverflowError])])
def test_a_noexcept_method_reports_an_error_and_falls_back(features, monkeypatch, result, loudness, errors):
    class Loud(features.Pianist):
        def volume(self):
            return result

    reported = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: reported.append(report.exc_type))
    assert (Loud().loudness(), reported) == (loudness, errors)


def test_results_that_are_pointers_and_references_stay_valid(features):
    class Fickle(features.Player):
        calls = 0

        def instrument(self):
            self.calls += 1
            return str(self.calls) * 30

        title = instrument

        def favourite(self):
            return features.Note()

    billing = Fickle().billing()
    assert (billing[:60], sorted(billing[60:])) == ("1" * 30 + "2" * 30, sorted("34" * 30))
    assert Fickle().raise_favourite() == 61


def test_equal_results_are_kept_once(features):
    class Steady(features.Player):
        def instrument(self):
            return "".join(["oboe"] * 9)

        title = instrument

    player = Steady()
    blocks = sys.getallocatedblocks()
    for _ in range(1000):
        player.billing()
    assert sys.getallocatedblocks() - blocks < 100


def test_an_override_returns_what_cpp_wants_filled(features):
    class Tuner(features.Pianist):
        def tune(self, log):
            done, strings, log = super().tune(log)
            return not done, strings * 3, log + "!"

    class Careless(features.Pianist):
        def tune(self, log):
            return True

    assert (features.Pianist().prepare(), Tuner().prepare()) == ("log:tuned1+", "log:tuned!3-")
    with pytest.raises(TypeError, match="a tuple of 3 values"):
        Careless().prepare()


def test_abstract_classes_cannot_be_constructed(features):
    for each in (features.Player, features.Student):
        with pytest.raises(TypeError, match="abstract"):
            each()


def test_nested_classes_and_enums(features):
    mixer, channel = features.Mixer(), features.Mixer.Channel
    assert (type(mixer.channel), mixer.mode) == (channel, features.Mixer.Mode.stereo)
    assert (channel.__name__, channel.__qualname__, channel.Effect.__qualname__) == (
        "Channel",
        "Mixer.Channel",
        "Mixer.Channel.Effect",
    )
    assert pickle.loads(pickle.dumps((features.Mixer.master, mixer.mode)))[0].gain == 9
    assert not hasattr(features, "Channel")


def test_static_fields_are_cpps_own(features):
    mixer = features.Mixer
    for target, latency in ((mixer, 4), (mixer(), 5), (features.Console, 6), (type("Own", (mixer,), {}), 7)):
        target.latency = latency
        assert (mixer.latency, mixer().twice_latency) == (latency, 2 * latency)
    mixer.vendor = "".join(["v"] * 40)
    assert ["#" * 40 for _ in range(9)] and mixer.vendor == "v" * 40
    with pytest.raises(AttributeError, match="read-only"):
        mixer.channels = 1
    with pytest.raises(OverflowError):
        mixer.latency = 2**40
    assert mixer.channels == 8


def test_a_bit_field(features):
    mixer = features.Mixer()
    mixer.muted = True
    assert mixer.muted is True


def test_integer_enums(features):
    effect = features.Mixer.Channel.Effect
    assert issubclass(features.Level, enum.IntEnum) and issubclass(effect, enum.IntFlag)
    assert features.of_level(5) is features.Level.high == 5
    assert features.of_effect(3) == effect.echo | effect.chorus
    with pytest.raises(ValueError, match="is 2, which is no value of Level"):
        features.of_level(2)


def test_complex_numbers(features):
    numbers = [features.of_complex(each) for each in (1j, 2, 0.5, np.complex64(1 + 1j))]
    assert (numbers, features.of_complex()) == ([1j, 2, 0.5, 1 + 1j], 1 + 2j)
    with pytest.raises(OverflowError):
        features.of_complex64(1e300j)
    with pytest.raises(TypeError):
        features.of_complex("1")


@given(st.timedeltas(timedelta(days=-(10**8)), timedelta(days=10**8)))
def test_durations_make_the_round_trip(features, length):
    assert features.of_timedelta(length) == length
    assert features.seconds_in(length) == pytest.approx(length.total_seconds(), rel=1e-15)


def test_a_duration_must_fit_its_unit(features):
    assert features.of_milliseconds(timedelta(seconds=-1.5)) == -features.of_timedelta()
    with pytest.raises(ValueError, match="finer than the unit"):
        features.of_milliseconds(timedelta(microseconds=1500))
    for function, length in ((features.of_milliseconds, timedelta(days=30)), (features.of_timedelta, timedelta.max)):
        with pytest.raises(OverflowError):
            function(length)


@given(st.datetimes(datetime(1700, 1, 1), datetime(2200, 1, 1)), st.sampled_from([None, timezone(timedelta(hours=-7))]))
def test_times_make_the_round_trip(features, time, zone):
    time = time.replace(tzinfo=zone)
    assert features.of_datetime(time) == time.astimezone(timezone.utc)
    assert features.timestamp(time.replace(microsecond=0)) == time.replace(microsecond=0).timestamp()


def test_a_span_of_a_list(features):
    assert features.mean(range(4)) == 1.5


def test_a_status_becomes_an_exception(features):
    assert (features.look_up(0), features.write_some(3)) == ("found", 3)
    for call, error, message in (
        (lambda: features.look_up(404), KeyError, "code 404"),
        (lambda: features.look_up(500), features.OutcomeError, "code 500"),
        (lambda: features.write_some(-1), OSError, "can't write -1"),
    ):
        with pytest.raises(error, match=message):
            call()


def test_containers_that_cpp_fills_or_changes(features):
    assert features.divisors(6) == [1, 2, 3, 6]
    assert features.double_all([1, 2]) == (2, [2, 4])


STEPS = st.tuples(
    st.sampled_from(["append", "extend", "insert", "pop", "clear", "__getitem__", "__setitem__", "__delitem__"]),
    st.integers(-4, 4),
    st.integers(-128, 127),
)


@given(st.lists(STEPS))
def test_a_container_class_behaves_as_a_list(features, steps):
    def outcome(target, method, index, item):
        arguments = {"append": [item], "extend": [[item, 1]], "insert": [index, item], "__setitem__": [index, item]}
        try:
            return getattr(target, method)(*arguments.get(method, [] if method == "clear" else [index])), list(target)
        except IndexError:
            return "IndexError"

    ours, theirs = features.Bytes([1, 2]), [1, 2]
    assert [outcome(ours, *step) for step in steps] == [outcome(theirs, *step) for step in steps]


def test_a_container_class_is_shared_with_cpp(features):
    score = features.Score()
    score.notes.extend([features.Note(), features.Note()])
    score.notes[0].pitch = 1
    features.transpose(score.notes)
    for index, note in enumerate(score.notes):
        note.pitch *= 2
        score.notes[index] = note
    assert repr(score.notes) == "features.Notes([features.Note(pitch=4), features.Note(pitch=122)])"
    first, twin = score.notes[0], copy.copy(score.notes)
    assert score.notes.pop().pitch == 122
    with pytest.raises(ReferenceError):
        _ = first.pitch
    assert len(twin) == 2
    with pytest.raises(OverflowError):
        features.Bytes().append(128)


def test_a_container_class_for_a_map(features):
    marks = features.Score().marks
    marks["b"] = marks["a"] = features.Note()
    marks["a"].pitch = 1
    marks.values()[1].pitch = 2
    assert (list(marks), "a" in marks, "c" in marks) == (["a", "b"], True, False)
    assert {key: note.pitch for key, note in marks.items()} == {"a": 1, "b": 2}
    del marks["a"]
    assert repr(marks) == "features.Marks({'b': features.Note(pitch=2)})"
    with pytest.raises(KeyError, match="'a'"):
        marks["a"]


def test_two_extensions_share_a_class_by_reference(features, neighbour):
    notes = features.Notes([features.Note()])
    first = neighbour.first_of(notes)
    assert first is notes[0]
    assert (neighbour.sharpen(first), notes[0].pitch) == (61, 61)
    assert [type(neighbour.middle_c()), type(neighbour.hire())] == [features.Note, features.Pianist]
    assert neighbour.opposite() is features.Level.high
    assert neighbour.Organist().billing().startswith("organuntitled")


def test_const_and_expiry_hold_across_extensions(features, neighbour):
    notes = features.Notes([features.Note()])
    first = neighbour.first_of(notes)
    with pytest.raises(TypeError, match="read-only"):
        neighbour.sharpen(first.frozen())
    notes.clear()
    with pytest.raises(ReferenceError):
        neighbour.sharpen(first)


def test_classes_are_shared_with_hand_written_pybind11(features, neighbour):
    import by_hand

    drum, note, chord = by_hand.Drum(), features.Note(), by_hand.Chord()
    assert neighbour.hit(drum) is drum
    assert (drum.hits, neighbour.new_drum().hits) == (1, 7)
    by_hand.flatten(note)
    assert (note.pitch, neighbour.sharpen(chord), chord.pitch) == (59, 61, 61)


def test_a_projects_own_type_hides_a_new_built_in_one(neighbour):
    assert neighbour.swap((1, 2)) == (2, 1)
