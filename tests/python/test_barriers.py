import gc
import os
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

import lockstep


def on_threads(count, work):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))


def until(condition):
    while not condition():
        time.sleep(0.001)


@pytest.mark.parametrize("Barrier", [threading.Barrier, lockstep.Barrier])
class TestLikeThreadings:
    def test_each_phase_has_one_action_and_each_place_once(self, Barrier):
        arrived, seen = [], []
        gate = Barrier(3, action=lambda: seen.append(len(arrived)))

        def cross(_):
            places = []
            for phase in range(100):
                arrived.append(phase)
                places.append(gate.wait())
                assert len(seen) > phase
            return places

        assert all(
            sorted(places) == [0, 1, 2] for places in zip(*on_threads(3, cross), strict=True)
        )
        assert seen == list(range(3, 301, 3))
        assert (gate.parties, gate.n_waiting, gate.broken) == (3, 0, False)

    def test_more_threads_than_parties_pass_in_turn(self, Barrier):
        gate = Barrier(2, action=lambda: time.sleep(0.001))
        assert sorted(on_threads(12, lambda _: gate.wait())) == [0] * 6 + [1] * 6

    @pytest.mark.parametrize("verb", ["abort", "reset"])
    def test_waiters_are_woken_with_an_error(self, Barrier, verb):
        gate = Barrier(3)
        with ThreadPoolExecutor(2) as pool:
            waits = [pool.submit(gate.wait) for _ in range(2)]
            until(lambda: gate.n_waiting == 2)
            getattr(gate, verb)()
        assert all(isinstance(each.exception(), threading.BrokenBarrierError) for each in waits)
        assert (gate.broken, gate.n_waiting) == (verb == "abort", 0)
        gate.reset()
        assert sorted(on_threads(3, lambda _: gate.wait())) == [0, 1, 2]

    @pytest.mark.parametrize("default, given", [(0.001, None), (1000, 0), (None, -1)])
    def test_a_timeout_breaks_it(self, Barrier, default, given):
        gate = Barrier(2, timeout=default)
        for timeout in given, 1000:
            with pytest.raises(threading.BrokenBarrierError):
                gate.wait(timeout)
            assert gate.broken

    def test_an_action_that_raises_breaks_it(self, Barrier):
        gate = Barrier(2, action=lambda: 1 / 0)
        with ThreadPoolExecutor(1) as pool:
            first = pool.submit(gate.wait)
            until(lambda: gate.n_waiting == 1)
            with pytest.raises(ZeroDivisionError):
                gate.wait()
        assert isinstance(first.exception(), threading.BrokenBarrierError)
        assert gate.broken


def test_a_timeout_says_how_many_were_missing():
    with pytest.raises(lockstep.BrokenBarrierError, match=r"2 of 3 .*timed out"):
        lockstep.Barrier(3).wait(0)


def test_a_stall_of_the_main_thread_is_reported(run_python):
    script = """
        import os, threading
        import lockstep
        report, writer = os.pipe()
        errors = os.dup(2)
        os.dup2(writer, 2)
        barrier = lockstep.DynamicBarrier()
        early, late = barrier.join("early"), barrier.join("late")
        threading.Thread(target=lambda: (print(os.read(report, 999)), late.leave())).start()
        early.arrive_and_wait()
        os.dup2(errors, 2)
    """
    ended = run_python(script, env={**os.environ, "LOCKSTEP_STALL_TIMEOUT": "0.1"})
    assert 'member "late" had not arrived' in ended.stdout


def test_members_leave_with_their_blocks_even_by_an_exception():
    phases = []
    barrier = lockstep.DynamicBarrier(on_phase=phases.append)
    members = [barrier.join(name) for name in "abc"]

    def take_part(i):
        with pytest.raises(ZeroDivisionError), members[i] as member:
            for phase in range(i + 1):
                assert member.arrive_and_wait() == (phase, "took_part")
            raise ZeroDivisionError

    on_threads(3, take_part)
    assert ["".join(phase.took_part) for phase in phases] == ["abc", "bc", "c"]
    assert (barrier.phase, barrier.members) == (3, 0)


@pytest.mark.parametrize(
    "rule, cause, status",
    [
        ({"quorum_count": 1}, "quorum", "missed"),
        ({"quorum_share": 0.5, "late": "evict"}, "quorum", "evicted"),
        ({"deadline": 0.001}, "deadline", "missed"),
    ],
)
def test_a_phase_may_close_without_a_member(rule, cause, status):
    phases = []
    barrier = lockstep.DynamicBarrier(**rule, on_phase=phases.append)
    with barrier.join("quick") as quick, barrier.join("slow") as slow:
        quick.arrive_and_wait()
        assert slow.arrive() == lockstep.Arrival(0, status)
    assert phases == [lockstep.Phase(0, cause, ("quick",), ("slow",))]


def test_a_block_that_raises_aborts_the_barrier():
    with pytest.raises(KeyError), lockstep.DynamicBarrier() as barrier:
        early, _late = barrier.join("early"), barrier.join("late")
        early.arrive()
        assert not early.wait(timeout=0.001) and not barrier.observe(0, timeout=0)
        raise KeyError("lost")
    with pytest.raises(lockstep.BrokenBarrierError, match='"late" had not arrived.*lost'):
        early.wait()


def test_a_listener_that_raises_breaks_the_barrier():
    member = lockstep.DynamicBarrier(on_phase=lambda _: 1 / 0).join("only")
    with pytest.raises(ZeroDivisionError):
        member.arrive()
    with pytest.raises(lockstep.BrokenBarrierError, match="ZeroDivisionError"):
        member.arrive()


def test_misuse_is_refused():
    barrier = lockstep.DynamicBarrier(on_phase=lambda _: member.wait())
    member = barrier.join("a")
    with pytest.raises(lockstep.Error, match='"a"'):
        barrier.join("a")
    with pytest.raises(lockstep.Error, match="already arriving or waiting"):
        member.arrive()
    with pytest.raises(lockstep.Error, match="share"):
        lockstep.DynamicBarrier(quorum_share=2)
    with pytest.raises(ValueError, match="parties must be at least 1"):
        lockstep.Barrier(0)


def test_a_barrier_whose_callback_refers_to_it_is_collected():
    class Owner:
        def __init__(self):
            self.barriers = (
                lockstep.Barrier(1, self.hear),
                lockstep.DynamicBarrier(on_phase=self.hear),
            )
            self.member = self.barriers[1].join("a")

        def hear(self, *_):
            pass

    owner = weakref.ref(Owner())
    gc.collect()
    assert owner() is None
