"""Ctrl-C ends every wait and computation, and other threads run meanwhile.

Each piece of work here would never end by itself, and the signal comes from a Python thread, which
can run only if the GIL has been released.
"""

import os
import signal
import sys
import threading
import time
from contextlib import contextmanager

import gymnasium
import pytest

import lockstep
from lockstep import graph, rl


@contextmanager
def signalled_within(function, number=signal.SIGINT):
    """Signals once the main thread is in the Python function of that name."""
    main = threading.main_thread().ident

    def send():
        while sys._current_frames()[main].f_code.co_name != function:
            time.sleep(0.001)
        time.sleep(0.03)  # so that it has usually reached the native code
        os.kill(os.getpid(), number)

    sender = threading.Thread(target=send, daemon=True)
    sender.start()
    yield
    sender.join()


@contextmanager
def interrupted_within(function):
    with signalled_within(function), pytest.raises(KeyboardInterrupt):
        yield


@pytest.fixture(autouse=True)
def default_handler():
    """A shell starts its background jobs with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def wait_until_idle():
    """Returns only if the cancelled work has really stopped."""
    while True:
        before = time.process_time()
        time.sleep(0.05)
        if time.process_time() - before < 0.002:
            return


def test_a_barrier_breaks_so_that_the_others_hear_of_it():
    gate = lockstep.Barrier(2)
    with interrupted_within("wait"):
        gate.wait()
    with pytest.raises(lockstep.BrokenBarrierError, match="interrupt|Interrupt"):
        gate.wait()


def test_a_member_may_wait_again():
    barrier = lockstep.DynamicBarrier()
    early, late = barrier.join("early"), barrier.join("late")
    early.arrive()
    with interrupted_within("wait"):
        early.wait()
    with interrupted_within("observe"):
        barrier.observe(0)
    late.arrive()
    assert early.wait(timeout=0)


def test_a_handler_that_does_not_raise_leaves_the_wait_going():
    gate = lockstep.Barrier(2)
    signal.signal(signal.SIGINT, lambda *_: threading.Thread(target=gate.wait).start())
    with signalled_within("wait"):
        gate.wait()
    assert not gate.broken


def test_a_graph_algorithm():
    lattice = graph.generate("grid:100")
    with interrupted_within("pagerank"):
        graph.pagerank(lattice, iterations=10**15)
    wait_until_idle()
    assert graph.wcc(lattice).count == 1


@pytest.mark.parametrize("search", [graph.bfs, graph.sssp])
def test_searches_that_are_cancelled_at_any_moment_leave_nothing_behind(search):
    skewed = graph.generate("kron:13", weighted=True)
    hub = skewed.out_degrees().argmax()
    expected = search(skewed, hub).to_dict()
    for _ in range(5):
        with interrupted_within(search.__name__):
            while True:
                search(skewed, hub, workers=3)
    assert search(skewed, hub, workers=3).to_dict() == expected


def test_training():
    with interrupted_within("train"):
        rl.train("CartPole-v1", steps=10**15)
    wait_until_idle()


def test_an_evaluation():
    policy = rl.train("Acrobot-v1", steps=1)
    with interrupted_within("evaluate"):
        policy.evaluate("Acrobot-v1", episodes=10**7)
    wait_until_idle()


def test_an_environment_that_hangs():
    class Hanging(gymnasium.Wrapper):
        def step(self, action):
            time.sleep(1000)

    with interrupted_within("step"):
        rl.train(lambda: Hanging(gymnasium.make("CartPole-v1")))
    wait_until_idle()


def test_a_read_from_a_silent_pipe(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    writer = os.open(pipe, os.O_RDWR)
    with interrupted_within("load"):
        graph.load(pipe)
    assert graph.generate("grid:2").edge_count == 4
    os.close(writer)
