"""Workers run side by side, stay bounded, and never hang the process."""

import gc
import os
import threading
import time
import weakref

import pytest
import torch
from streams import eventually, field, numbers, queued, run_script, take, worker_threads

import torchdataxx as tdx
from torchdataxx import functional as F

needs_proc = pytest.mark.skipif(not os.access("/proc/self/task", os.R_OK), reason="counts threads in /proc")

LOOKING = {
    "nothing": lambda s: s,
    "filter": lambda s: s.filter(F.in_range("n")),
    "bucket": lambda s: s.bucket("n", [(0, 99, 4)]),
    "bucket_by_duration": lambda s: s.bucket_by_duration(9),
    "segment": lambda s: s.segment("x", 3, 0),
    "rotary_cache": lambda s: s.rotary_cache("_ref", "speaker"),
}


@pytest.mark.parametrize("build", LOOKING.values(), ids=LOOKING)
def test_work_upstream_of_any_stage_runs_on_all_threads(build):
    meeting = threading.Barrier(4, timeout=20)

    def meet(item):
        if item["n"] < 4:
            meeting.wait()
        return item

    assert list(build(numbers(40).iterate().map(meet)).queue(4, 4))


@pytest.mark.parametrize("name", ["nothing", "filter"])
def test_one_slow_item_holds_up_no_other_worker(name):
    sixth_done = threading.Event()

    def work(item):
        if item["n"] == 6:
            sixth_done.set()
        assert item["n"] != 0 or sixth_done.wait(20)
        return item

    assert field(LOOKING[name](numbers(9).iterate().map(work)).queue(2, 8)) == list(range(9))


def test_work_ahead_is_bounded_by_the_queue():
    done = []
    sampler = numbers(50).iterate().map(lambda item: done.append(1) or item).queue(2, 3)
    sampler.sample()
    assert eventually(lambda: len(done) == 1 + 2 + 3)
    time.sleep(0.1)
    assert len(done) == 6


@needs_proc
def test_close_with_del_and_the_end_stop_the_workers():
    gc.collect()
    others = worker_threads()
    sampler = numbers(9).iterate().map(dict).queue(2, 1).filter(bool).queue(3, 1)
    with sampler:
        first = sampler.sample()
        assert eventually(lambda: worker_threads() == others + 5)
    assert eventually(lambda: worker_threads() <= others)
    assert field([first, sampler.sample()]) == [0, 1]  # it starts again where it stood
    assert len(list(sampler)) == 9
    assert eventually(lambda: worker_threads() <= others)
    sampler.sample()
    del sampler
    assert eventually(lambda: worker_threads() <= others)


class Owner:
    def same(self, item):
        return item


def own_one_sampler(owner):
    owner.batches = numbers(9).sample().map(owner.same).queue(4, 4)


def own_samplers_that_share_stages(owner):
    owner.items = numbers(9).sample().map(owner.same).filter(owner.same)
    owner.batches = tdx.mix({"a": owner.items, "b": owner.items}).batch(2).queue(4, 4)


def own_a_loop(owner):
    own_one_sampler(owner)
    owner.loop = iter(owner.batches)
    next(owner.loop)


@needs_proc
@pytest.mark.parametrize("build", [own_one_sampler, own_samplers_that_share_stages, own_a_loop])
def test_a_sampler_whose_callable_refers_to_its_owner_is_collected(build):
    gc.collect()
    others, owner = worker_threads(), Owner()
    build(owner)
    owner.batches.sample()
    assert eventually(lambda: worker_threads() == others + 4)
    del owner
    assert eventually(lambda: gc.collect() is None or worker_threads() <= others)
    assert eventually(lambda: gc.collect() is None or not any(type(one) is Owner for one in gc.get_objects()))


@pytest.mark.parametrize(
    "keep", [lambda owner: owner.items, lambda owner: owner.items.batch(1), lambda owner: iter(owner.batches)]
)
def test_the_owner_lives_while_anything_reaches_its_callable(keep):
    owner = Owner()
    own_samplers_that_share_stages(owner)
    gc.collect()
    kept, alive = keep(owner), weakref.ref(owner)
    del owner
    gc.collect()
    assert next(iter(kept)) and alive().batches.sample()


def test_close_does_not_wait_for_a_stuck_callable_and_ends_another_threads_draw():
    entered, release, errors = threading.Event(), threading.Event(), []
    sampler = numbers(3).iterate().map(lambda item: (entered.set(), release.wait(60), item)[2]).queue(1, 1)

    def consume():
        with pytest.raises(RuntimeError) as raised:
            sampler.sample()
        errors.append(raised)

    consumer = threading.Thread(target=consume)
    consumer.start()
    entered.wait()
    sampler.close()
    consumer.join(20)
    release.set()
    assert "closed" in str(errors[0].value)
    assert sampler.sample()["n"] == 0


def test_threads_that_share_a_sampler_get_each_item_once():
    sampler, drawn = numbers(400).permute_sample(seed=0).queue(2, 2), []
    consumers = [threading.Thread(target=lambda: drawn.extend(take(sampler, 100))) for _ in range(4)]
    for consumer in consumers:
        consumer.start()
    for consumer in consumers:
        consumer.join()
    assert sorted(field(drawn)) == list(range(400))


def test_threads_that_drain_one_iterator_get_one_epoch():
    for _ in range(20):
        loop, drawn = iter(numbers(200).iterate()), []
        consumers = [threading.Thread(target=drawn.extend, args=[loop]) for _ in range(4)]
        for consumer in consumers:
            consumer.start()
        for consumer in consumers:
            consumer.join()
        assert sorted(field(drawn)) == list(range(200))


@pytest.mark.parametrize("n_threads", [0, 2])
def test_a_callable_that_draws_from_its_own_sampler_raises(n_threads):
    sampler = queued(numbers(3).iterate().map(lambda item: sampler.sample()), n_threads)
    with pytest.raises(RuntimeError, match="inside its own draw"):
        sampler.sample()


def test_a_worker_may_drop_its_own_sampler():
    holder, drawn, dropped = [], threading.Event(), threading.Event()

    def drop(item):
        if item["n"] == 1 and drawn.wait(20):
            holder.clear()
            dropped.set()
        return item

    holder.append(numbers(3).iterate().map(drop).queue(1, 1))
    holder[0].sample()
    drawn.set()
    assert dropped.wait(20)


def test_workers_start_no_thread_pools_and_leave_the_main_threads_alone():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        assert field(numbers(4).iterate().map(lambda item: {"n": torch.get_num_threads()}).queue(2, 2)) == [1] * 4
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)


def test_a_worker_keeps_its_thread_locals():
    local = threading.local()

    def count(item):
        local.count = getattr(local, "count", 0) + 1
        return {"n": local.count}

    assert field(numbers(4).iterate().map(count).queue(1, 1)) == [1, 2, 3, 4]


def test_ctrl_c_ends_any_wait_and_loses_nothing():
    printed = run_script("""
        data = tdx.immediate_dataset({str(n): {"n": n} for n in range(10**5)})
        release = threading.Event()
        stuck = data.iterate().map(lambda item: release.wait(100) and item)
        waits = {
            "queue": stuck.queue(2, 2),
            "callable": stuck,
            "planning": data.sample().filter(tdx.functional.in_range("n", 0, 0)).batch(10**9),
        }

        def interrupted(action):
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                action()
            except KeyboardInterrupt:
                return True

        print([interrupted(sampler.sample) for sampler in waits.values()])
        print(interrupted(lambda: sum(map(len, data.sample().queue(2, 2)))))
        release.set()
        print(waits["queue"].sample()["n"], waits["callable"].sample()["n"])
    """)
    assert printed.split("\n") == ["[True, True, True]", "True", "0 0"]


def test_a_signal_handler_can_save_the_state_during_a_draw():
    printed = run_script("""
        release = threading.Event()
        sampler = tdx.immediate_dataset({"a": {}}).iterate().map(lambda item: release.wait(100) and item).queue(1, 1)
        signal.signal(signal.SIGALRM, lambda *_: (print(sampler.state_dict()["epoch"]), release.set()))
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        print(sampler.sample())
    """)
    assert printed == "0\n{'key': 'a'}"


def test_the_interpreter_exits_while_workers_run():
    printed = run_script("""
        data = tdx.immediate_dataset({str(n): {"x": torch.ones(100), "o": [n]} for n in range(9)})
        native = data.sample().batch(4).stack().queue(4, 2)
        busy = data.sample().map(lambda item: item | {"y": item["x"] * 2}).filter(bool).queue(4, 10**6)
        counter = itertools.count()
        sleepy = data.sample().map(lambda item: (time.sleep(100 * bool(next(counter))), item)[1]).queue(1, 2)
        threading.Thread(target=lambda: all(data.sample().queue(2, 2)), daemon=True).start()
        print(len([sampler.sample() for sampler in (native, busy, sleepy)]))
    """)
    assert printed == "3"


def test_the_interpreter_exits_while_a_worker_is_busy_in_torch():
    printed = run_script("""
        def compute(item):
            while item["key"] == "b":
                torch.ones(200, 200) @ torch.ones(200, 200)
            return item

        sampler = tdx.immediate_dataset({"a": {}, "b": {}}).iterate().map(compute).queue(2, 1)
        print(sampler.sample()["key"])
    """)
    assert printed == "a"


def test_a_forked_child_continues_the_stream():
    printed = run_script("""
        data = tdx.immediate_dataset({f"{n:02}": {"n": n, "x": torch.ones(10**5)} for n in range(50)})
        sampler = data.iterate().map(lambda item: item).filter(bool).queue(4, 4)
        for n in range(20):
            assert sampler.sample()["n"] == n
            child = os.fork()
            if child == 0:
                good = sampler.sample()["n"] == n + 1
                del sampler
                os._exit(not good)
            assert os.waitpid(child, 0)[1] == 0
        print("done")
    """)
    assert printed == "done"
