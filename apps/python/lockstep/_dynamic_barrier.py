"""The barrier whose members come and go."""

import weakref
from collections.abc import Callable
from typing import Literal, NamedTuple, Self

from lockstep import _native
from lockstep._arguments import seconds, whole

_STATUSES: tuple[Literal["took_part", "missed", "evicted"], ...] = (
    "took_part",
    "missed",
    "evicted",
)
_CAUSES: tuple[Literal["everyone", "quorum", "deadline"], ...] = ("everyone", "quorum", "deadline")


class Arrival(NamedTuple):
    """The phase that an arrival was meant for, and whether it came before that closed."""

    phase: int
    status: Literal["took_part", "missed", "evicted"]


class Phase(NamedTuple):
    """All that timing decided about a phase. The members' names ascend."""

    number: int
    closed_by: Literal["everyone", "quorum", "deadline"]
    took_part: tuple[str, ...]
    missed: tuple[str, ...]


class DynamicBarrier:
    """A barrier whose named members come and go, and whose phases need not wait for all of them.

        with barrier.join("loader") as member:
            member.arrive_and_wait()

    A phase closes once all its members have arrived; or `quorum_count` of them, and at least the
    share `quorum_share`; or `deadline` seconds after the first. A member who is late stays, or with
    `late="evict"` is dropped. `on_phase` is called as each phase closes, on the thread that closed
    it and before any is released. If it raises, the barrier breaks.

    As a context manager, the barrier is aborted if its block raises.
    """

    def __init__(
        self,
        *,
        quorum_count: int = 0,
        quorum_share: float = 0.0,
        deadline: float | None = None,
        late: Literal["keep", "evict"] = "keep",
        on_phase: Callable[[Phase], object] | None = None,
    ) -> None:
        if late not in ("keep", "evict"):
            raise ValueError(f"late must be 'keep' or 'evict', not {late!r}")
        self._on_phase = on_phase
        # The collector cannot see into the native barrier, so that must not keep this one alive.
        owner = weakref.ref(self)

        def tell(number: int, cause: int, came: tuple[str, ...], missed: tuple[str, ...]) -> None:
            if (barrier := owner()) and barrier._on_phase is not None:
                barrier._on_phase(Phase(number, _CAUSES[cause], came, missed))

        self._native = _native.DynamicBarrier(
            whole("quorum_count", quorum_count),
            quorum_share,
            deadline,
            late == "evict",
            None if on_phase is None else tell,
        )

    def join(self, name: str) -> "Member":
        """Adds a member, from the phase under way. Raises `Error` if one has that name."""
        if not isinstance(name, str):
            raise TypeError(f"a member's name must be a str, not {name!r}")
        return Member(self, name)

    def observe(self, phase: int, timeout: float | None = None) -> bool:
        """Waits until `phase` has ended, without taking part. Returns False on a timeout."""
        return self._native.observe(whole("phase", phase), seconds(timeout))

    def abort(self, why: str = "") -> None:
        """Breaks the barrier for good. Its waits raise a `BrokenBarrierError` that quotes `why`."""
        self._native.abort(why.encode(errors="backslashreplace").decode())

    @property
    def phase(self) -> int:
        """The phase under way, from 0."""
        return self._native.phase()

    @property
    def members(self) -> int:
        """How many members there are."""
        return self._native.members()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, cause: BaseException | None, _traceback: object) -> None:
        if cause is not None:
            self.abort(repr(cause))

    def __repr__(self) -> str:
        return f"<lockstep.DynamicBarrier: phase={self.phase}, members={self.members}>"


class Member:
    """A place at a `DynamicBarrier`, from its `join`. One thread at a time acts for it.

    It leaves at the end of its `with` block, however that ends, so the others never wait for it.
    """

    def __init__(self, barrier: DynamicBarrier, name: str) -> None:
        self._native = barrier._native.join(name)
        self._barrier = barrier
        self._name = name

    def arrive(self) -> Arrival:
        """Arrives without waiting. Raises `Error` for a second arrival in a phase."""
        phase, status = self._native.arrive()
        return Arrival(phase, _STATUSES[status])

    def wait(self, timeout: float | None = None) -> bool:
        """Waits for the end of the last arrival's phase. Returns False on a timeout.

        After a timeout or Ctrl-C nothing has changed, and the wait may be repeated.
        """
        return self._native.wait(seconds(timeout))

    def arrive_and_wait(self) -> Arrival:
        """Arrives, and waits for the phase to end."""
        arrival = self.arrive()
        self.wait()
        return arrival

    def leave(self) -> None:
        """Leaves without waiting. An arrival that was made still counts."""
        self._native.leave()

    @property
    def name(self) -> str:
        """As given to `join`."""
        return self._name

    @property
    def phase(self) -> int:
        """The phase that its next arrival is meant for."""
        return self._native.phase()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.leave()

    def __repr__(self) -> str:
        return f"<lockstep.Member {self.name!r}>"
