"""Starts ranks as processes, and sees them all end."""

from __future__ import annotations

import contextlib
import io
import json
import marshal
import operator
import os
import secrets
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from multiprocessing.connection import Pipe, wait
from types import CodeType
from typing import Any, TypeVar

import cloudpickle

from lockstep import _rank_main
from lockstep._errors import Error
from lockstep._rank_main import Failure

Result = TypeVar("Result")

_POLL = 0.05  # seconds between looks at the processes, whose own children may hold a pipe open
_PATIENCE = 2.0  # for the cause to be reported, once one of its consequences has been
_GRACE = 2.0  # for `finally` blocks, between SIGTERM and SIGKILL

_BOOT = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from lockstep._rank_main import main; main(*map(int, sys.argv[2:]))"
)


class RankTraceback(Exception):
    """Shows, as the cause of an exception from `spawn`, where the rank raised it."""


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.script_classes: dict[str, type] = {}

    def reducer_override(self, value: object) -> Any:
        script = sys.modules["__main__"]
        if isinstance(value, type) and value is getattr(script, value.__qualname__, object):
            self.script_classes[value.__qualname__] = value
        # cloudpickle drops a function's file name, which tracebacks and mismatches need.
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def _pickled(*values: object) -> bytes:
    """After the values come the main module's classes that were met in them, by name."""
    file = io.BytesIO()
    pickler = _Pickler(file)
    pickler.dump((*values, pickler.script_classes))
    return file.getvalue()


class _Rank:
    def __init__(self, number: int, environment: dict[str, str]) -> None:
        self.number = number
        self.is_done = False
        self.pickled_result = b""
        self.failure: Failure | None = None
        self.pipe, theirs = Pipe()
        path = json.dumps([entry for entry in sys.path if isinstance(entry, str)])
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, path, str(theirs.fileno()), str(os.getpid())],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=environment,
            )

    def look(self) -> None:
        """Takes the rank's report, or notices that there will be none."""
        has_ended = self.process.poll() is not None
        if self.pipe.poll():
            with contextlib.suppress(EOFError, OSError):
                report = self.pipe.recv()
                if isinstance(report, Failure):
                    self.failure = report
                else:
                    self.pickled_result = report
                self.is_done = True
                return
        elif not has_ended:
            return
        self.failure = Failure.of_death(f"rank {self.number} {self._ending()}")
        self.is_done = True

    def _ending(self) -> str:
        try:
            status = self.process.wait(_GRACE)
        except subprocess.TimeoutExpired:
            return "closed its pipe to the parent"
        if status >= 0:
            return f"exited with status {status} before it returned"
        hint = ", perhaps for lack of memory" if status == -signal.SIGKILL else ""
        return f"was ended by signal {-status} ({signal.strsignal(-status)}){hint}"


def spawn(fn: Callable[..., Result], n: int, /, *args: Any, **kwargs: Any) -> list[Result]:
    """Calls `fn(group, *args, **kwargs)` in `n` new processes, and returns the results by rank.

    `group` is each one's `ProcessGroup`. The processes are fresh interpreters, so it is safe after
    importing JAX or TensorFlow. The function, its arguments and its result travel by cloudpickle:
    lambdas and a notebook's functions work, and the main module is not run again. Unless
    OMP_NUM_THREADS is set, it is set to each rank's share of the CPUs.

    If ranks fail, the exception that was the cause of the others is raised here, with that rank's
    traceback as its `__cause__`. A rank that dies is an `Error`. However the call ends, Ctrl-C
    included, its processes have ended first.
    """
    n = operator.index(n)
    if n < 1:
        raise ValueError(f"spawn needs at least one rank, not {n}")
    if not callable(fn):
        raise TypeError(f"spawn takes a function and then the number of ranks, not {fn!r}")
    if _rank_main.is_loading():
        raise Error(
            "a module calls lockstep.spawn while it is imported, so each rank that imports it "
            "would start more; put the call under `if __name__ == '__main__':`"
        )
    # A script imports lockstep.torch for its effect alone, so `fn` would not bring it along.
    job = _pickled(sys.modules.get("lockstep.torch"), fn, args, kwargs)
    name = f"spawn-{secrets.token_hex(12)}"
    share = max(1, len(os.sched_getaffinity(0)) // n)
    environment = {"OMP_NUM_THREADS": str(share), **os.environ}

    ranks: list[_Rank] = []
    try:
        for number in range(n):
            with _interrupts_held():
                ranks.append(_Rank(number, environment))
        for rank in ranks:
            with contextlib.suppress(OSError):  # it has died, which `look` reports
                rank.pipe.send((name, rank.number, n, sys.argv))
                rank.pipe.send_bytes(job)
        failure = _first_cause(ranks)
        if failure is None:
            for rank in ranks:
                rank.process.wait()
    finally:
        with _interrupts_held():
            _end(ranks)
    if failure is not None:
        raise failure.exception() from (RankTraceback(failure.trace) if failure.trace else None)
    return [cloudpickle.loads(rank.pickled_result) for rank in ranks]


def _first_cause(ranks: list[_Rank]) -> Failure | None:
    give_up = float("inf")
    while True:
        for rank in ranks:
            if not rank.is_done:
                rank.look()
        first = min((rank.failure for rank in ranks if rank.failure), default=None)
        running = [rank.pipe for rank in ranks if not rank.is_done]
        if not running or time.monotonic() > give_up:
            return first
        if first is not None:
            # One more look in any case, for a report that was sent during this round of them.
            patience = _PATIENCE if first.may_be_consequence else 0
            give_up = min(give_up, time.monotonic() + patience)
        wait(running, _POLL)


def _end(ranks: list[_Rank]) -> None:
    for rank in ranks:
        if not rank.is_done:
            rank.process.terminate()
        rank.pipe.close()
    deadline = time.monotonic() + _GRACE
    for rank in ranks:
        try:
            rank.process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            rank.process.kill()
    for rank in ranks:
        rank.process.wait()


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """Puts Ctrl-C off, here and in the processes started meanwhile, which inherit the mask."""
    caught: list[int] = []
    handler = signal.getsignal(signal.SIGINT)
    # The mask alone would leave the signal to another thread, and Python would still raise here.
    is_ours = callable(handler) and threading.current_thread() is threading.main_thread()
    if is_ours:
        signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        if is_ours:
            signal.signal(signal.SIGINT, handler)
        if caught:
            signal.raise_signal(signal.SIGINT)
