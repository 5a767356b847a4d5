"""What runs in each process that `spawn` starts."""

from __future__ import annotations

import contextlib
import ctypes
import dataclasses
import math
import os
import signal
import sys
import time
import traceback
from multiprocessing.connection import Connection
from types import FrameType
from typing import NoReturn

import cloudpickle

from lockstep._errors import Error
from lockstep._process_group import ProcessGroup

_LOADING = "LOCKSTEP_RANK_IS_LOADING"
_PR_SET_PDEATHSIG = 1


@dataclasses.dataclass(order=True)
class Failure:
    """How a rank failed. Of several, the least is the likeliest to have caused the others."""

    may_be_consequence: bool
    when: float
    summary: str
    trace: str = ""
    pickled: bytes = b""

    @staticmethod
    def of_death(summary: str) -> Failure:
        return Failure(False, -math.inf, summary)

    @staticmethod
    def of(rank: int, error: BaseException) -> Failure:
        when = time.monotonic()
        name = traceback.format_exception_only(error)[0].strip()
        inside = error.__traceback__ and error.__traceback__.tb_next
        lines = traceback.format_exception(type(error), error, inside)
        trace = f"in rank {rank}\n{''.join(lines).rstrip()}"
        failure = Failure(isinstance(error, Error), when, f"rank {rank} raised {name}", trace)
        if isinstance(error, Exception):  # SystemExit must not end the parent in silence
            with contextlib.suppress(Exception):
                failure.pickled = cloudpickle.dumps(error)
        return failure

    def exception(self) -> BaseException:
        """The rank's own exception if it survives pickling, and otherwise one with its text."""
        try:
            error: BaseException = cloudpickle.loads(self.pickled)
        except Exception:
            return Error(self.summary)
        return error


def is_loading() -> bool:
    """Whether this process is a rank that is still importing what its function needs."""
    return _LOADING in os.environ


def _unwind(number: int, _: FrameType | None) -> NoReturn:
    raise SystemExit(128 + number)


def main(descriptor: int, parent: int) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:
        return
    # A terminal sends Ctrl-C to all of us. The parent acts on it, and sends SIGTERM.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    signal.signal(signal.SIGTERM, _unwind)
    os.set_inheritable(descriptor, False)
    with Connection(descriptor) as pipe, contextlib.suppress(EOFError, ConnectionError):
        _serve(pipe)


def _serve(pipe: Connection) -> None:
    name, rank, size, sys.argv = pipe.recv()
    job = pipe.recv_bytes()
    me = os.getpid()
    group = None
    try:
        # Joining comes first, so that a rank that dies in a slow import is noticed by the others.
        group = ProcessGroup(name, rank, size, join_timeout=None)
        os.environ[_LOADING] = "1"
        _, fn, args, kwargs, script_classes = cloudpickle.loads(job)
        del os.environ[_LOADING], job
        # Plain pickle, which torch.save and all_gather_object use, looks for them there.
        vars(sys.modules["__main__"]).update(script_classes)
        result = cloudpickle.dumps(fn(group, *args, **kwargs))
    except BaseException as error:
        if os.getpid() != me:  # the function forked, and this is its child
            raise
        failure = Failure.of(rank, error)
        try:
            # Before the others hear of it, so that the parent gets the cause before its effects.
            pipe.send(failure)
        finally:
            if group is not None:
                group.fail(failure.summary.removeprefix(f"rank {rank} raised "))
    else:
        group.close()
        if os.getpid() == me:
            pipe.send(result)
