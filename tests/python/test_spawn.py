"""lockstep.spawn. The ranks' functions are local, so that no rank has to import pytest."""

import os
import signal
import subprocess
import sys
import threading

import pytest

import lockstep


def test_results_come_by_rank_and_a_closure_travels():
    offset = 10

    def body(group, scale, *, name):
        return name, os.getpid(), group.all_reduce(group.rank + offset) * scale, bytes(1 << 20)

    first, second = lockstep.spawn(body, 2, 2, name="job")
    assert (first[0], first[2]) == (second[0], second[2]) == ("job", 42)
    assert len({first[1], second[1], os.getpid()}) == 3 and len(second[3]) == 1 << 20


def test_a_rank_can_pickle_the_scripts_classes(run_python):
    script = """
        import dataclasses, pickle, lockstep

        @dataclasses.dataclass
        class Model:
            width: int

        [saved] = lockstep.spawn(lambda group, model: pickle.dumps(model), 1, Model(3))
        print(pickle.loads(saved))
    """
    assert run_python(script).stdout == "Model(width=3)\n"


def test_the_cause_is_raised_and_the_others_are_ended(tmp_path):
    def body(group):
        (tmp_path / str(os.getpid())).touch()
        with group.split(0) as part:
            try:
                group.barrier()
                if group.rank == 2:
                    raise KeyError("the cause")
                if group.rank == 0:
                    part.barrier()
                threading.Event().wait()
            finally:
                if group.rank == 1:
                    (tmp_path / str(os.getpid())).write_text("unwound")

    with pytest.raises(KeyError, match="the cause") as caught:
        lockstep.spawn(body, 3)
    assert "in rank 2" in str(caught.value.__cause__)
    assert 'raise KeyError("the cause")' in str(caught.value.__cause__)
    assert sorted(file.read_text() for file in tmp_path.iterdir()) == ["", "", "unwound"]
    assert not any(os.path.exists(f"/proc/{file.name}") for file in tmp_path.iterdir())


def test_a_killed_rank_is_the_cause():
    def body(group):
        if group.rank == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        group.barrier()

    with pytest.raises(lockstep.Error, match=r"rank 1 was ended by signal 9"):
        lockstep.spawn(body, 2)


def test_an_exception_that_cannot_travel_keeps_its_text():
    def body(_):
        raise ValueError("with a lock", threading.Lock())

    with pytest.raises(lockstep.Error, match="rank 0 raised ValueError: .*with a lock"):
        lockstep.spawn(body, 1)


def test_bad_arguments_start_nothing():
    with pytest.raises(ValueError, match="at least one rank"):
        lockstep.spawn(print, 0)
    with pytest.raises(TypeError, match="a function"):
        lockstep.spawn(None, 2)


def test_a_module_that_spawns_on_import_does_not_multiply(tmp_path, monkeypatch):
    (tmp_path / "eager.py").write_text(
        "import lockstep\ndef body(group): pass\nlockstep.spawn(body, 1)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(lockstep.Error, match="while it is imported"):
        __import__("eager")


STUCK = """
import os, time, lockstep
def body(group):
    os.write(1, b"%d\\n" % os.getpid())
    group.barrier() if group.rank == 0 else time.sleep(600)
lockstep.spawn(body, 2)
"""


@pytest.mark.parametrize("ending", ["ctrl-c", "kill"])
def test_no_rank_outlives_its_parent(ending):
    with subprocess.Popen(
        [sys.executable, "-c", STUCK],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as parent:
        assert all(int(parent.stdout.readline()) for _ in range(2))
        if ending == "kill":
            parent.kill()
        else:
            os.killpg(parent.pid, signal.SIGINT)
        # The pipes end only when the ranks, which share them, have ended too.
        _, errors = parent.communicate(timeout=60)
    assert errors.count(b"Traceback") == errors.count(b"KeyboardInterrupt") == (ending == "ctrl-c")
