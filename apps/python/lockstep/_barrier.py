"""The barrier for a fixed number of threads."""

import threading
from collections.abc import Callable

from lockstep import _native
from lockstep._arguments import seconds, whole


class _Series:
    """The phases between two resets."""

    def __init__(self, parties: int) -> None:
        self.barrier = _native.Barrier(parties)
        self.arrivals = 0
        self.is_broken = False


class Barrier:
    """A barrier for `parties` threads, with the interface of `threading.Barrier`.

    The last thread to arrive calls `action` before any is released. `timeout` is the default for
    `wait`. A broken barrier's error says why it broke and how many threads were missing, and a wait
    that has lasted a minute is reported on standard error.
    """

    def __init__(
        self, parties: int, action: Callable[[], object] | None = None, timeout: float | None = None
    ) -> None:
        self._parties = whole("parties", parties, least=1)
        self._action = action
        self._timeout = timeout
        self._series = _Series(self._parties)
        # Held during the action, so that threads beyond `parties` arrive in the next phase.
        self._arriving = threading.Lock()

    def wait(self, timeout: float | None = None) -> int:
        """Waits for the others, and returns this thread's place among them, from 0.

        Raises `BrokenBarrierError` if the barrier is or becomes broken. A timeout breaks it, as do
        Ctrl-C and an exception from the action; those two come out of their own thread's call.
        """
        limit = seconds(self._timeout if timeout is None else timeout)
        series = self._series
        try:
            with self._arriving:
                series = self._series
                place = series.arrivals % self._parties
                token = series.barrier.arrive(self._action)
                series.arrivals += 1
            series.barrier.wait(token, limit)
        except BaseException as cause:
            self._break(series, f"a thread's wait ended with {type(cause).__name__}")
            raise
        return place

    def reset(self) -> None:
        """Returns the barrier to its first state. Waiting threads get `BrokenBarrierError`."""
        with self._arriving:
            ended, self._series = self._series, _Series(self._parties)
        self._break(ended, "reset() was called")

    def abort(self) -> None:
        """Breaks the barrier, so that all waits raise `BrokenBarrierError` until it is reset."""
        self._break(self._series, "")

    @property
    def parties(self) -> int:
        """The number of threads that a phase needs."""
        return self._parties

    @property
    def n_waiting(self) -> int:
        """The number of threads that have arrived in this phase."""
        series = self._series
        return 0 if series.is_broken else series.arrivals % self._parties

    @property
    def broken(self) -> bool:
        """Whether the barrier is broken."""
        return self._series.is_broken

    def __repr__(self) -> str:
        state = "broken" if self.broken else f"waiters={self.n_waiting}/{self.parties}"
        return f"<lockstep.Barrier at {id(self):#x}: {state}>"

    @staticmethod
    def _break(series: _Series, why: str) -> None:
        series.is_broken = True
        series.barrier.abort(why)
