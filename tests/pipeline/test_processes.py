"""`map(func, processes=n)`. The oracle is the same pipeline without `processes`.

Callables are local, so that a worker needn't import this module, and with it torch, which is slow.
"""

import dataclasses
import enum
import gc
import itertools
import os
import random
import signal
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from streams import eventually, field, outcome, plain, run_script, saved

import torchdataxx as tdx
from torchdataxx import functional as F


def counts(count=40):
    return tdx.immediate_dataset({f"{n:03}": {"n": n, "path": f"{n}.wav"} for n in range(count)})


def with_pid():
    return lambda item: item | {"pid": os.getpid()}


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def is_gone(pid):
    return not Path(f"/proc/{pid}").exists()


def test_every_kind_of_value_crosses_as_it_does_to_a_thread(corpus):
    class Mood(enum.Enum):
        GLAD = 1

    @dataclasses.dataclass
    class Note:
        n: int

        def twice(self):
            return 2 * self.n

    method = Note.twice
    dtypes = [torch.bool, torch.uint8, torch.int16, torch.bfloat16, torch.float64, torch.complex64]
    extras = {str(dtype): torch.arange(6).reshape(2, 3).to(dtype) for dtype in dtypes} | {
        "scalar": torch.tensor(3),
        "empty": torch.zeros(0, 2),
        "blob": bytes(range(256)) * 4000,
        "none": None,
        "odd text": "é\udcff\0",
        "huge": 2**70,
        "file": Path("a/b"),
        "nested": [torch.ones(2), {"a": (1, 2)}],
        "mood": Mood.GLAD,
    }
    clips = tdx.corpora.ljspeech(corpus)
    rows = clips.zip(tdx.immediate_dataset(dict.fromkeys(clips.keys, extras))).iterate(seed=0)
    items = rows.map(F.read_audio_transform(mono=True, sample_rate=16000)).map(
        tdx.features.log_mel("whisper", pad_to=48000)
    )
    items = items.map(F.read_audio_transform(wave_key="raw", sr_key="raw_sr"))
    native = F.roll("wave", 0, 5)

    def change(item, rng):
        item["raw"] *= rng.random()
        item["mel"] = item["mel"] + 1  # and it is still padded
        views = {"strided": item["wave"][::500], "array": item["wave"][:3].numpy(), "threads": torch.get_num_threads()}
        return native(item) | views | {"note": Note(int(rng.integers(99)))}

    ours, theirs = (
        list(items.map(change, rng=True, processes=processes).batch(5).stack().queue(1, 2)) for processes in (1, 0)
    )
    assert list(map(list, ours)) == list(map(list, theirs)) and plain(ours) == plain(theirs)
    assert ours[0]["threads"].tolist() == [1] * 5 and ours[0]["mel_lens"].max() < ours[0]["mel"].size(1)
    assert type(ours[0]["note"][0]) is Note and Note.twice is method


SHAPES = {
    "items": lambda items, mapped: mapped(items),
    "then filtered and queued": lambda items, mapped: mapped(items).filter(F.in_range("r", 3)).batch(3).queue(2, 2),
    "held after a queue": lambda items, mapped: mapped(items).queue(1, 1).bucket_by_duration(30, key="r"),
    "batches": lambda items, mapped: mapped(items.batch(4).distribute(1, 2)).skip_errors(),
    "mixed": lambda items, mapped: tdx.mix(dict.fromkeys("ab", mapped(items)), seed=0).rotary_cache("_ref", "source"),
}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_the_stream_and_its_checkpoints_are_those_without_processes(shape):
    def draw(item, rng):
        return item | {"r": int(rng.integers(1, 10)) + 0 // (item["n"] % 13)}

    def build(processes):
        return shape(counts().permute_sample(seed=0, epochs=1), lambda s: s.map(draw, rng=True, processes=processes))

    def rest(sampler, count):
        return [outcome(sampler, "ZeroDivisionError") for _ in range(count)]

    expected, threads, processes = rest(build(0), 60), build(0), build(2)
    assert rest(processes, 3) == rest(threads, 3)
    state = saved(processes)
    assert state == saved(threads) and repr(processes) == repr(threads)
    assert rest(processes, 57) == expected[3:]
    for sampler in (processes, threads):
        sampler.load_state_dict(state)
        assert rest(sampler, 20) == expected[3:23]


def test_errors_are_those_without_processes():
    class Fussy(Exception):
        def __init__(self, n, why):
            super().__init__(f"{n} is {why}")
            self.n = n

    class Locked(Exception):
        pass

    def fail(item):
        if item["n"] == 0:
            Path(item["path"]).read_bytes()
        if item["n"] == 1:
            raise Fussy(1, "odd")
        if item["n"] == 2:
            return [item]
        if item["n"] == 3:
            raise Locked("locked") from None
        if item["n"] == 4:
            error = ValueError("with a lock")
            error.lock = threading.Lock()
            raise error
        sys.exit(7)

    def errors(processes):
        sampler, caught = counts(6).iterate().map(fail, processes=processes), []
        for _ in range(5):
            with pytest.raises(tdx.PipelineError) as raised:
                sampler.sample()
            caught.append(raised.value)
        with pytest.raises(SystemExit, match="7"):
            sampler.sample()
        return caught

    ours, theirs = errors(1), errors(0)
    assert [(str(error), vars(error)) for error in ours] == [(str(error), vars(error)) for error in theirs]
    causes = [error.__cause__ for error in ours]
    assert list(map(type, causes)) == [FileNotFoundError, Fussy, TypeError, Locked, RuntimeError]
    assert (causes[0].filename, causes[1].n, str(causes[1])) == ("0.wav", 1, "1 is odd")
    assert 'raise Fussy(1, "odd")' in str(causes[1].__cause__)


def test_a_value_that_cannot_be_pickled_fails_only_its_item():
    sampler = counts(4).iterate().map(lambda item: item | {"a": threading.Lock() if item["n"] == 0 else None})
    sampler = sampler.map(lambda item: item | {"b": threading.Lock() if item["n"] == 1 else None}, processes=1)
    assert [outcome(sampler, "cannot pickle") for _ in range(2)] == ["error"] * 2
    assert sampler.sample()["n"] == 2


def test_what_cannot_run_in_a_process_is_refused():
    items, lock = counts().iterate(), threading.Lock()
    with pytest.raises(TypeError, match=r"cannot send this callable.*_thread.lock"):
        items.map(lambda item: lock, processes=1)
    with pytest.raises(ValueError, match=r"processes is for Python callables; select"):
        items.map(F.select(["n"]), processes=1)
    for processes in (-1, 257):
        with pytest.raises(ValueError, match="processes must be from 0 to 256"):
            items.map(dict, processes=processes)

    class Unloadable:
        __call__ = dict

        def __reduce__(self):
            return __import__, ("only_in_the_parent",)

    with pytest.raises(RuntimeError, match=r"could not start: ModuleNotFoundError.*only_in_the_parent"):
        items.map(Unloadable(), processes=1).skip_errors(None).sample()


def test_wrappers_and_subclasses_run_there_too():
    class Tagger(tdx.ItemTransform):
        def __call__(self, item):
            return item | {"tagger": os.getpid()}

    wrapper = tdx.ItemTransform(lambda item, rng: item | {"r": rng.random()}, rng=True)
    items = counts(3).iterate(seed=0)
    ours = list(items.map(wrapper, processes=1).map(Tagger(), processes=1))
    assert field(ours, "r") == field(items.map(wrapper), "r") and os.getpid() not in field(ours, "tagger")


@pytest.mark.parametrize("finish", [lambda s: s, lambda s: s.batch(1).queue(1, 1).flatten()], ids=["alone", "queued"])
def test_all_processes_work_at_once_whatever_the_queue(finish, tmp_path):
    def meet(item):
        (tmp_path / str(os.getpid())).touch()
        deadline = time.monotonic() + 30
        while len(list(tmp_path.iterdir())) < 3 and time.monotonic() < deadline:
            time.sleep(0.005)
        return {"met": len(list(tmp_path.iterdir())), "hash": hash("text")}

    items = list(finish(counts(9).iterate().map(meet, processes=3)))
    assert field(items, "met") == [3] * 9 and len(set(field(items, "hash"))) == 1


def test_other_ranks_items_never_reach_a_worker():
    sampler = counts().iterate().map(with_pid(), processes=1).batch(4).distribute(0, 5)
    assert len(list(sampler)) == 2 and sampler.stats().stages[1].items == 8


@pytest.mark.parametrize(
    ("die", "cause"),
    [
        (lambda: os._exit(3), "exited with code 3"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), r"signal 9 \(Killed\).*memory"),
        (lambda: os.kill(os.getpid(), signal.SIGTERM) if os.fork() else time.sleep(60), "signal 15"),
    ],
    ids=["exit", "kill", "with a child that holds the socket"],
)
def test_a_death_names_its_cause_and_loses_no_item(die, cause, tmp_path):
    def fragile(item):
        if item["n"] == 5 and not (tmp_path / "mended").exists():
            die()
        return item

    sampler = counts(9).iterate().map(fragile, processes=1).skip_errors(None)
    assert [sampler.sample()["n"] for _ in range(5)] == [0, 1, 2, 3, 4]
    with pytest.raises(RuntimeError, match=rf"worker process of map\(fragile\) .*{cause}.*key '005'") as raised:
        sampler.sample()
    assert not isinstance(raised.value, tdx.PipelineError)
    (tmp_path / "mended").touch()
    assert [sampler.sample()["n"] for _ in range(4)] == [5, 6, 7, 8]


def test_workers_serve_every_epoch_and_end_with_their_own_sampler():
    base = counts().permute_sample(seed=0, epochs=1).map(with_pid(), processes=1)
    first, second = base.batch(2), base.batch(2)
    (pid,) = {item["pid"] for limit in (3, None, 3) for batch in itertools.islice(first, limit) for item in batch}
    other = second.sample()[0]["pid"]
    first.close()
    assert is_gone(pid) and is_running(other)
    assert first.sample()[0]["pid"] not in (pid, other)
    del second
    assert is_gone(other)


def test_a_sampler_that_its_callables_owner_holds_is_collected():
    class Owner:
        def __init__(self, items):
            self.items = items.map(self.tag, processes=1)

        def tag(self, item):
            return {"pid": os.getpid()}

    pid = Owner(counts().sample()).items.sample()["pid"]
    gc.collect()
    assert eventually(lambda: is_gone(pid))


def test_close_ends_a_stuck_worker_and_what_it_started(tmp_path):
    def stick(item):
        child = subprocess.Popen(["sleep", "60"])
        (tmp_path / f"{os.getpid()} {child.pid}").touch()
        child.wait()

    sampler = counts().iterate().map(stick, processes=1)
    closer = threading.Thread(target=lambda: eventually(lambda: any(tmp_path.iterdir()), 60) and sampler.close())
    closer.start()
    with pytest.raises(RuntimeError, match="closed during this draw"):
        sampler.sample()
    closer.join()
    assert eventually(lambda: not any(map(is_running, next(tmp_path.iterdir()).name.split())))


def test_ctrl_c_and_fork_disturb_neither_the_stream_nor_the_workers():
    script = """
        def slow(item):
            time.sleep(0.002)
            return item | {"pid": os.getpid()}

        items = tdx.immediate_dataset({f"{n:04}": {"n": n} for n in range(5000)}).iterate().map(slow, processes=1)
        pid = items.sample()["pid"]
        threading.Timer(0.05, os.killpg, (0, signal.SIGINT)).start()  # as a terminal does
        try:
            while True:
                items.sample()
        except KeyboardInterrupt:
            state = items.state_dict()
        ours = items.sample()
        items.load_state_dict(state)
        for draws in (True, False):
            if os.fork() == 0:
                theirs = items.sample() if draws else None
                sys.exit(draws and (theirs["n"] != ours["n"] or theirs["pid"] == pid))
            assert os.wait()[1] == 0
        print([(item["n"] - ours["n"], item["pid"] - pid) for item in (items.sample(), items.sample())])
    """
    assert run_script(script, start_new_session=True) == "[(0, 0), (1, 0)]"


def test_a_script_needs_no_guard_and_its_workers_end_when_it_is_killed(tmp_path):
    (tmp_path / "beside.py").write_text("def backtrack():\n    __import__('re').match('(a*)*b', 'a' * 99)\n")
    script = """
        import os, beside, torchdataxx as tdx
        print("started", flush=True)

        def hold_the_gil(item):
            os.write(1, b"%d\\n" % os.getpid())
            beside.backtrack()

        tdx.immediate_dataset({"a": {}}).sample().map(hold_the_gil, processes=2).sample()
    """
    (tmp_path / "script.py").write_text(textwrap.dedent(script))
    with subprocess.Popen([sys.executable, tmp_path / "script.py"], stdout=subprocess.PIPE, text=True) as parent:
        try:
            first, *pids = (parent.stdout.readline().strip() for _ in range(3))
            assert first == "started" and all(map(is_running, pids))
        finally:
            parent.kill()
    assert eventually(lambda: not any(map(is_running, pids)))


def test_workers_never_share_a_generators_numbers():
    own = torch.Generator().manual_seed(0)
    draws = [random.random, random.Random(0).random, np.random.rand, np.random.RandomState(0).rand]
    draws += [np.random.default_rng(0).random, lambda: torch.rand(1, generator=own, dtype=torch.float64).item()]
    items = counts(20).iterate().map(lambda _: {"numbers": [draw() for draw in draws]}, processes=1)
    with items:
        first = field(items, "numbers")
    with items:
        numbers = list(itertools.chain(*first, *field(items, "numbers")))
    assert len(set(numbers)) == len(numbers) == 240


def test_an_error_keeps_its_type_though_its_text_holds_an_address():
    with counts().iterate().map(lambda item: item[object()], processes=1) as items, pytest.raises(Exception) as caught:
        items.sample()
    assert isinstance(caught.value.__cause__, KeyError)
