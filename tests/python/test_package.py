"""The package as a whole: its import, its threads, fork and exit, and its stubs and docstrings."""

import inspect
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import lockstep


def test_the_stub_is_that_of_the_module(tmp_path):
    fresh = tmp_path / "_native.pyi"
    command = [sys.executable, "-m", "nanobind.stubgen", "-q", "-m", "lockstep._native"]
    subprocess.run([*command, "-o", fresh], check=True)
    kept = Path(lockstep.__file__).with_name("_native.pyi")
    assert kept.read_text() == fresh.read_text(), "build the target python_stubs"


@pytest.mark.parametrize("module", [lockstep, lockstep.graph, lockstep.rl])
def test_everything_public_has_a_docstring(module):
    public = {name: getattr(module, name) for name in module.__all__}
    for owner, kind in list(public.items()):
        for name, member in vars(kind).items() if inspect.isclass(kind) else ():
            if name[0] != "_" and (inspect.isfunction(member) or isinstance(member, property)):
                public[f"{owner}.{name}"] = member
    assert [name for name, thing in public.items() if not thing.__doc__] == []


def test_importing_starts_no_thread_and_nothing_changes_the_affinity(run_python):
    script = """
        import os
        threads = lambda: len(os.listdir("/proc/self/task"))
        cpus = os.sched_getaffinity(0)
        import lockstep
        assert threads() == 1
        import numpy
        with_numpy = threads()
        import lockstep.graph, lockstep.rl
        assert threads() == with_numpy
        during = []
        note = lambda _: during.append(os.sched_getaffinity(0))
        lockstep.rl.train("CartPole-v1", steps=1, on_update=note)
        assert during == [cpus] == [os.sched_getaffinity(0)]
    """
    run_python(script)


def test_workers_keep_to_an_affinity_that_has_narrowed(run_python):
    script = """
        import os
        import lockstep
        lockstep.graph.generate("grid:3", workers=2)
        one = {min(os.sched_getaffinity(0))}
        os.sched_setaffinity(0, one)
        lockstep.graph.generate("grid:3", workers=2)
        tasks = os.listdir("/proc/self/task")
        ours = [t for t in tasks if open(f"/proc/self/task/{t}/comm").read() == "lockstep-1\\n"]
        assert one in [os.sched_getaffinity(int(task)) for task in ours]
    """
    run_python(script)


def test_children_of_a_fork_compute_before_and_after_their_parent_has(run_python):
    script = """
        import multiprocessing
        import lockstep

        def work(graph=None):
            graph = graph or inherited
            ranks = lockstep.graph.pagerank(graph, workers=2).values.tobytes()
            depths = lockstep.graph.bfs(graph, 0, workers=2).values.tobytes()
            return ranks, depths, lockstep.rl.train("CartPole-v1", steps=1, workers=2).hash

        def fresh(_):
            return work(lockstep.graph.generate("kron:8"))

        fork = multiprocessing.get_context("fork")
        with fork.Pool(1) as pool:
            [first] = pool.map(fresh, [0])
        inherited = lockstep.graph.generate("kron:8")
        assert work() == first
        with fork.Pool(2) as pool:
            assert pool.map(work, [None, inherited]) == [first, first]
        assert work() == first
    """
    run_python(script)


@pytest.mark.parametrize(
    "work",
    [
        "gate.wait()",
        "lockstep.graph.wcc(graph)",
        "lockstep.rl.train('CartPole-v1', on_update=lambda _: busy.set())",
    ],
)
def test_the_interpreter_may_end_while_daemon_threads_are_busy(run_python, work):
    script = f"""
        import threading, time
        import lockstep

        class Lingerer:  # gives the threads time to ask for the GIL of an ending interpreter
            def __del__(self, sleep=time.sleep):
                sleep(0.05)

        time.lingerer = Lingerer()
        busy, gate = threading.Event(), lockstep.Barrier(2)
        graph = lockstep.graph.generate("grid:9")

        def work():
            while True:
                {work}
                busy.set()

        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        busy.wait()
    """
    assert run_python(script).stderr == ""


def test_errors_have_the_text_of_the_command_and_can_be_pickled(tmp_path):
    file = tmp_path / "bad.mtx"
    file.write_bytes(b"%%MatrixMarket matrix coordinate pattern general\n2 2 2\n1 2\n1 x\n")
    with pytest.raises(lockstep.LoadError) as caught:
        lockstep.graph.load(file)
    command = [sys.executable, "-m", "lockstep", "graph", "info", os.fspath(file)]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == 1
    assert ended.stderr.endswith(f": {caught.value}\n")

    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy), copy.line) == (lockstep.LoadError, str(caught.value), 4)
