"""Barriers and collectives among the processes of one machine."""

from __future__ import annotations

import functools
import math
import operator
import sys
from collections.abc import Sequence
from types import TracebackType
from typing import Any, Literal, NoReturn, TypeVar

from lockstep import _native
from lockstep._arrays import Memory, Shape, kind_of

Array = TypeVar("Array")
Operation = Literal[
    "sum", "product", "min", "max", "mean", "exact_sum", "bit_and", "bit_or", "bit_xor"
]
Counts = Sequence[int] | None
Site = tuple[str, int]


@functools.cache
def describe(verb: str, item: tuple[str, int], operation: str | None = None) -> _native.Call:
    """What the ranks compare, and which kernel combines their items."""
    if not isinstance(operation, str | None):
        raise TypeError(f"op must be a name such as 'sum' or 'max', not {operation!r}")
    return _native.Call(verb, *item, operation)


def _site(depth: int) -> Site:
    """The file and line so many calls out from the caller, for messages."""
    try:
        frame = sys._getframe(depth + 1)
    except ValueError:  # called straight from C, as by atexit
        return "?", 0
    return frame.f_code.co_filename, frame.f_lineno


def _seconds(name: str, value: float | None) -> float:
    if value is not None and not value > 0:
        raise ValueError(f"{name} must be a positive number of seconds or None, not {value}")
    return math.inf if value is None else value


class ProcessGroup:
    """This process's place among `size` that meet through shared memory.

    `lockstep.spawn` makes the processes and their group. Others that were started separately join
    by giving the same `name`, each with its own `rank`; the constructor returns once all have, or
    raises `Error` after `join_timeout` seconds. A call that waits longer than `timeout` raises
    `Error` too.

    All ranks make the same calls in the same order. If one dies, leaves, is interrupted or makes a
    different call, the others' calls raise an `Error` that names it, and so do all later ones. A
    call with a bad argument raises at once, and has then not happened. Calls from several threads
    take turns.

    An array is a number, or anything in the CPU's memory that offers DLPack or the buffer protocol.
    Every collective returns its result, which goes into `out` if given. Otherwise `all_reduce`,
    `reduce`, `scan` and `broadcast` work in place, except on numbers and on the arrays of JAX and
    TensorFlow, and the others make a new array of the same framework. Blocks lie along the first
    axis, and `counts` gives each rank's number of rows if they differ.
    """

    __module__ = "lockstep"
    __slots__ = ("__weakref__", "_group", "_timeout")

    def __init__(
        self,
        name: str,
        rank: int,
        size: int,
        *,
        timeout: float | None = None,
        join_timeout: float | None = 60.0,
    ) -> None:
        rank, size = operator.index(rank), operator.index(size)
        if not 0 <= rank < size:
            raise ValueError(
                f"the rank must be at least 0 and below the size, not {rank} of {size}"
            )
        self._timeout = _seconds("timeout", timeout)
        self._group = _native.Group(name, rank, size, _seconds("join_timeout", join_timeout))

    @property
    def rank(self) -> int:
        """This process's number, from 0."""
        return self._group.rank

    @property
    def size(self) -> int:
        """How many processes there are."""
        return self._group.size

    @property
    def timeout(self) -> float | None:
        """The seconds that a call may wait before it fails the group, or None for no limit."""
        return None if self._timeout == math.inf else self._timeout

    @timeout.setter
    def timeout(self, seconds: float | None) -> None:
        self._timeout = _seconds("timeout", seconds)

    def barrier(self) -> None:
        """Returns once every rank has called it."""
        self._group.barrier(_site(1), self._timeout)

    def all_reduce(self, array: Array, op: Operation = "sum", *, out: Any = None) -> Array:
        """Combines the ranks' arrays item by item. Every rank gets the same bits."""
        result: Array = self._alike("all_reduce", array, out, op)
        return result

    def reduce(
        self, array: Array, op: Operation = "sum", root: int = 0, *, out: Any = None
    ) -> Array | None:
        """Like `all_reduce`, but only the root gets a result. The others return None."""
        result: Array | None = self._alike("reduce", array, out, op, self._root(root))
        return result

    def scan(self, array: Array, op: Operation = "sum", *, out: Any = None) -> Array:
        """Combines the arrays of the ranks up to and including this one."""
        result: Array = self._alike("scan", array, out, op)
        return result

    def broadcast(self, array: Array, root: int = 0) -> Array:
        """Gives every rank the root's array. The others pass one of the same shape and type."""
        kind = kind_of(array)
        is_root = self._root(root) == self.rank
        memory = kind(array, kind.is_mutable and not is_root)
        if not (kind.is_mutable or is_root):
            memory = memory.empty(memory.shape)
        call = describe("broadcast", memory.item)
        self._group.collect(call, memory.data, memory.data, _site(1), self._timeout, root)
        return array if is_root else memory.result()

    def all_gather(self, array: Any, *, counts: Counts = None, out: Any = None) -> Any:
        """Joins the ranks' arrays along the first axis, in rank order. A number is one row."""
        return self._gather("all_gather", array, None, counts, out)

    def gather(self, array: Any, root: int = 0, *, counts: Counts = None, out: Any = None) -> Any:
        """Like `all_gather`, but only the root gets a result. The others return None."""
        return self._gather("gather", array, self._root(root), counts, out)

    def scatter(self, array: Any, root: int = 0, *, counts: Counts = None, out: Any = None) -> Any:
        """Gives each rank its block of the root's array.

        The others pass None and `out`, or an array of the root's shape and type, which is not read.
        """
        site = _site(1)
        if self._root(root) == self.rank or array is not None:
            return self._scatter("scatter", array, None, root, counts, out, site)
        if out is None:
            raise ValueError("scatter needs the shape and type: pass out=, or an array like root's")
        target = kind_of(out)(out, True)
        items = self._items(counts, target.shape)
        call = describe("scatter", target.item)
        self._group.collect(call, None, target.data, site, self._timeout, root, items)
        return target.result()

    def reduce_scatter(
        self, array: Any, op: Operation = "sum", *, counts: Counts = None, out: Any = None
    ) -> Any:
        """Combines the ranks' arrays, and gives each rank its block of the result."""
        return self._scatter("reduce_scatter", array, op, None, counts, out, _site(1))

    def all_to_all(
        self,
        array: Any,
        *,
        send_counts: Counts = None,
        receive_counts: Counts = None,
        out: Any = None,
    ) -> Any:
        """Block j of rank i's array becomes block i of rank j's result."""
        if (send_counts is None) != (receive_counts is None):
            raise ValueError("all_to_all takes both send_counts and receive_counts, or neither")
        source = kind_of(array)(array, False)
        sent = self._items(send_counts, source.shape)
        received = self._items(receive_counts, source.shape)
        if receive_counts is None:
            rows = self._block_rows("all_to_all", source.shape) * self.size
        else:
            rows = sum(receive_counts)
        target = _target(source, out, (rows, *source.shape[1:]))
        call, site = describe("all_to_all", source.item), _site(1)
        self._group.collect(
            call, source.data, target.data, site, self._timeout, None, sent, received
        )
        return target.result()

    def split(self, colour: int) -> ProcessGroup:
        """A collective call that makes a group of each set of ranks with the same colour.

        The ranks keep their order. The new group may be used on another thread, and fails when
        this one does.
        """
        part = ProcessGroup.__new__(ProcessGroup)
        part._timeout = self._timeout
        part._group = self._group.split(operator.index(colour), _site(1), self._timeout)
        return part

    def fail(self, cause: str) -> None:
        """Makes every rank's calls raise an `Error` with this cause. Any thread may call it."""
        self._group.fail(cause)

    def close(self) -> None:
        """Leaves, without waiting for the others. A call on another thread is made to fail."""
        self._group.close()

    def __enter__(self) -> ProcessGroup:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        """Leaves. After an exception, the other ranks are told what it was."""
        if error is not None:
            self.fail(f"{type(error).__name__}: {error}".removesuffix(": "))
        self.close()

    def __repr__(self) -> str:
        return f"<lockstep.ProcessGroup: rank {self.rank} of {self.size}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a ProcessGroup belongs to one process, and cannot be pickled or copied")

    def _root(self, root: int) -> int:
        if not 0 <= operator.index(root) < self.size:
            raise ValueError(f"the root is {root}, but the ranks are 0 to {self.size - 1}")
        return root

    def _items(self, counts: Counts, shape: Shape) -> list[int] | None:
        if counts is None:
            return None
        if len(counts) != self.size or min(counts) < 0:
            raise ValueError(f"counts must be {self.size} numbers of rows, not {list(counts)}")
        row = math.prod(shape[1:])
        return [operator.index(count) * row for count in counts]

    def _block_rows(self, verb: str, shape: Shape) -> int:
        if not shape or shape[0] % self.size:
            raise ValueError(
                f"{verb} cannot divide the first axis of shape {tuple(shape)} evenly among "
                f"{self.size} ranks; pass counts"
            )
        return shape[0] // self.size

    def _alike(self, verb: str, array: Any, out: Any, op: str, root: int | None = None) -> Any:
        kind = kind_of(array)
        target: Memory | None
        if root is not None and root != self.rank:
            source, target = kind(array, False), None
        elif out is None and kind.is_mutable:
            source = target = kind(array, True)
        else:
            source = kind(array, False)
            target = _target(source, out, source.shape)
        call, site = describe(verb, source.item, op), _site(2)
        self._group.collect(call, source.data, target and target.data, site, self._timeout, root)
        return target and target.result()

    def _gather(self, verb: str, array: Any, root: int | None, counts: Counts, out: Any) -> Any:
        source = kind_of(array)(array, False)
        shape = source.shape or (1,)
        items = self._items(counts, shape)
        rows = shape[0] * self.size if counts is None else sum(counts)
        target = _target(source, out, (rows, *shape[1:])) if root in (None, self.rank) else None
        call, site = describe(verb, source.item), _site(2)
        self._group.collect(
            call, source.data, target and target.data, site, self._timeout, root, items
        )
        return target and target.result()

    def _scatter(
        self,
        verb: str,
        array: Any,
        op: str | None,
        root: int | None,
        counts: Counts,
        out: Any,
        site: Site,
    ) -> Any:
        source = kind_of(array)(array, False)
        items = self._items(counts, source.shape)
        rows = self._block_rows(verb, source.shape) if counts is None else counts[self.rank]
        target = _target(source, out, (rows, *source.shape[1:]))
        call = describe(verb, source.item, op)
        self._group.collect(call, source.data, target.data, site, self._timeout, root, items)
        return target.result()


def _target(source: Memory, out: Any, shape: Shape) -> Memory:
    if out is None:
        return source.empty(shape)
    target = kind_of(out)(out, True)
    if target.item != source.item:
        raise TypeError(f"out= holds {target.item[0]}, but the result is of {source.item[0]}")
    if math.prod(target.shape) != math.prod(shape):
        raise ValueError(f"out= has shape {tuple(target.shape)}, but the result has {tuple(shape)}")
    return target
