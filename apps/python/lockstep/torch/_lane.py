"""Runs one group's calls in the order in which they were made, asynchronous or not."""

from __future__ import annotations

import atexit
import collections
import contextlib
import os
import queue
import threading
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist

from lockstep._errors import Error

Job = Callable[[], None]

_LATE_CALLBACK = (
    "a future's callback that makes a call must be attached before the group's next call, or "
    "timing would decide which of the two comes first"
)


class Work(dist.Work):
    """The handle of an asynchronous call."""

    def __init__(self, lane: Lane, job: Job, outputs: list[torch.Tensor]) -> None:
        super().__init__()
        self._lane = lane
        self._job: Job | None = job
        self._outputs = outputs
        self._error: Exception | None = None
        self._future: Any = torch.futures.Future()
        self._is_done = False
        self._running = threading.Lock()  # unlike the future's wait, a lock's can be interrupted
        self._running.acquire()

    def run(self) -> None:
        """Carries out the call, and then the future's callbacks."""
        job, self._job = self._job, None
        assert job is not None
        try:
            job()
        except BaseException as error:
            cause = str(error) or type(error).__name__
            # The caller has gone on, so the others would match its next call with this one.
            self._lane.fail(cause)
            if not isinstance(error, Exception):
                self._error = Error(f"the collective was ended by {cause}")
                raise
            self._error = error
        finally:
            self._is_done = True
            self._running.release()
            if self._error is None:
                self._future.set_result(self._outputs)
            else:
                self._future.set_exception(self._error)

    def wait(self, timeout: timedelta | None = None) -> bool:
        if not (self._is_done or timeout):
            self._lane.help_until(self)
        if not self._is_done:
            seconds = timeout.total_seconds() if timeout else -1
            if self._running.acquire(timeout=min(seconds, threading.TIMEOUT_MAX)):
                self._running.release()
            else:
                raise Error(
                    f"the collective did not end within {seconds:g} s, and is still running"
                )
        if self._error is not None:
            raise self._error
        return True

    def is_completed(self) -> bool:
        return self._is_done

    def is_success(self) -> bool:
        return self._error is None

    def exception(self) -> Exception | None:
        return self._error

    def result(self) -> list[torch.Tensor]:
        self.wait()
        return self._outputs

    def get_future(self) -> Any:
        return self._future


class Lane:
    """A queue of calls, with a thread that starts with the first asynchronous one."""

    def __init__(self, fail: Callable[[str], None]) -> None:
        self.fail = fail
        self._unfinished: collections.deque[Work] = collections.deque()
        self._turn = threading.Lock()  # held while the first of those runs
        self._runner: int | None = None
        self._callbacks_are_late = False  # those that the running call's future has left
        self._alarms: queue.SimpleQueue[bool] = queue.SimpleQueue()  # one a call; False to end
        self._thread: threading.Thread | None = None
        self._starting = threading.Lock()
        self._is_closed = False
        self._pid = os.getpid()

    def run(self, job: Job) -> None:
        """Returns when the job is done. With nothing ahead of it, it never leaves this thread."""
        if not self._unfinished:
            job()
            return
        try:
            self.submit(job, []).wait()
        except KeyboardInterrupt:
            self.fail("KeyboardInterrupt")
            raise

    def submit(self, job: Job, outputs: list[torch.Tensor]) -> Work:
        work = Work(self, job, outputs)
        # A future's callback may make a call and wait for it, as PowerSGD's hook does. That call
        # goes ahead of the queue, which is also its place if the future was complete beforehand.
        # Once closed, and in the child of a fork, there is no thread and the job raises.
        if self._runner == threading.get_ident() or self._has_no_thread():
            if self._callbacks_are_late and self._runner == threading.get_ident():
                self.fail(_LATE_CALLBACK)
                raise Error(_LATE_CALLBACK)
            work.run()
            return work
        if self._thread is None:
            self._start()
        with contextlib.suppress(IndexError):
            self._unfinished[-1].get_future().add_done_callback(self._note_late_callbacks)
        self._unfinished.append(work)
        self._alarms.put(True)
        return work

    def help_until(self, work: Work) -> None:
        """Runs calls here unless another thread is at it. Waking one takes longer than most."""
        if self._runner == threading.get_ident():
            raise Error("a future's callback cannot wait for a call that is queued behind it")
        while not work.is_completed() and self._turn.acquire(blocking=False):
            try:
                self._run_first()
            finally:
                self._turn.release()

    def close(self) -> None:
        """Returns once the calls already made have ended."""
        if self._has_no_thread():
            return
        self._is_closed = True
        if self._thread is not None:
            self._alarms.put(False)
            if self._runner != threading.get_ident():
                self._thread.join()
            atexit.unregister(self._abandon)

    def _has_no_thread(self) -> bool:
        return self._is_closed or os.getpid() != self._pid

    def _start(self) -> None:
        with self._starting:
            if self._thread is None:
                self._thread = threading.Thread(target=self._serve, name="lockstep", daemon=True)
                self._thread.start()
                atexit.register(self._abandon)

    def _serve(self) -> None:
        while self._alarms.get():
            with self._turn:
                self._run_first()

    def _run_first(self) -> None:
        if not self._unfinished:  # a waiter has seen to it
            return
        self._runner = threading.get_ident()
        try:
            self._unfinished[0].run()
        finally:
            self._unfinished.popleft()
            self._runner = None
            self._callbacks_are_late = False

    def _note_late_callbacks(self, _: object) -> None:
        """Callbacks run in the order of attaching, so any after this came after the next call."""
        if self._runner == threading.get_ident():  # or else the future was already complete
            self._callbacks_are_late = True

    def _abandon(self) -> None:
        """A thread that is still in C++ when the interpreter ends would abort the process."""
        if not all(work.is_completed() for work in list(self._unfinished)):
            self.fail("the program ended without waiting for an asynchronous collective")
        self.close()
