"""The class that PyTorch calls. The names are those in its c10d/py/PyBackend.hpp.

It is a `Backend` and not a `ProcessGroup`, which would save a few microseconds a call. That way
PyTorch's own group stays in front, with its dispatcher, profiler and mix of back ends by device.
"""

from __future__ import annotations

import functools
import math
import os
import sys
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, NoReturn, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from lockstep import _native
from lockstep._process_group import Site
from lockstep.torch._collectives import Collectives
from lockstep.torch._lane import Lane, Work
from lockstep.torch._rendezvous import agree_on_name

Item = TypeVar("Item")
Tensors = list[Tensor]
Lists = list[list[Tensor]]

_OPERATIONS = {
    dist.ReduceOp.SUM.value: "sum",
    dist.ReduceOp.AVG.value: "mean",
    dist.ReduceOp.PRODUCT.value: "product",
    dist.ReduceOp.MIN.value: "min",
    dist.ReduceOp.MAX.value: "max",
    dist.ReduceOp.BAND.value: "bit_and",
    dist.ReduceOp.BOR.value: "bit_or",
    dist.ReduceOp.BXOR.value: "bit_xor",
}
_LIBRARIES = (os.path.dirname(torch.__file__) + os.sep, os.path.dirname(__file__) + os.sep)
_JOIN_TIMEOUT = 60.0  # by then the store has shown that every rank is on its way


def _unsupported(what: str) -> NoReturn:
    raise NotImplementedError(
        f"the lockstep back end does not support {what}; for that, use a group made by "
        'new_group(backend="gloo")'
    )


def _op(options: Any) -> str:
    code = options.reduceOp.op
    return _OPERATIONS.get(code.value) or _unsupported(f"ReduceOp.{code.name}")


def _only(items: Sequence[Item]) -> Item:
    return items[0] if len(items) == 1 else _unsupported("several tensors a rank in one call")


def _flat(lists: Lists) -> Tensors:
    return [tensor for tensors in lists for tensor in tensors]


def _users_site() -> Site:
    frame = sys._getframe(2)
    while frame.f_code.co_filename.startswith(_LIBRARIES) and (outer := frame.f_back):
        frame = outer
    return frame.f_code.co_filename, frame.f_lineno


def _seconds(timeout: timedelta) -> float:
    return timeout.total_seconds() if timeout > timedelta(0) else math.inf


class Backend(torch._C._distributed_c10d.Backend):
    """One group. Each subgroup is another, with shared memory of its own."""

    def __init__(self, store: Any, rank: int, size: int, timeout: timedelta) -> None:
        super().__init__(rank, size)
        self._timeout = _seconds(timeout)
        name = agree_on_name(store, rank, size, self._timeout)
        self._group = _native.Group(name, rank, size, _JOIN_TIMEOUT)
        self._lane = Lane(self._group.fail)
        self._calls = 0

    def _call(
        self, options: Any, outputs: Tensors, method: Callable[..., None], *arguments: object
    ) -> Work | None:
        """As with NCCL, a blocking call has no handle."""
        self._calls += 1
        timeout = options.timeout.total_seconds()  # negative unless the caller gave one
        here = Collectives(self._group, _users_site(), timeout if timeout > 0 else self._timeout)
        job = functools.partial(method, here, *arguments)
        if options.asyncOp:
            return self._lane.submit(job, outputs)
        self._lane.run(job)
        return None

    def allreduce(self, tensors: Tensors, options: Any) -> Work | None:
        return self._call(options, tensors, Collectives.all_reduce, _only(tensors), _op(options))

    allreduce_sparse = allreduce

    def allreduce_coalesced(self, tensors: Tensors, options: Any) -> Work | None:
        return self._call(options, tensors, Collectives.all_reduce_each, tensors, _op(options))

    def reduce(self, tensors: Tensors, options: Any) -> Work | None:
        arguments = _only(tensors), _op(options), options.rootRank
        return self._call(options, tensors, Collectives.reduce, *arguments)

    def broadcast(self, tensors: Tensors, options: Any) -> Work | None:
        return self._call(options, tensors, Collectives.broadcast, _only(tensors), options.rootRank)

    def allgather(self, outputs: Lists, inputs: Tensors, options: Any) -> Work | None:
        return self._call(options, _flat(outputs), Collectives.all_gather_lists, outputs, inputs)

    def allgather_coalesced(self, by_rank: Lists, inputs: Tensors, options: Any) -> Work | None:
        by_input = [list(outputs) for outputs in zip(*by_rank, strict=True)]
        return self._call(options, _flat(by_rank), Collectives.all_gather_lists, by_input, inputs)

    def all_gather_single(self, output: Tensor, tensor: Tensor, options: Any) -> Work | None:
        return self.all_gather_single_coalesced([output], [tensor], options)

    def all_gather_single_coalesced(
        self, outputs: Tensors, inputs: Tensors, options: Any
    ) -> Work | None:
        return self._call(options, outputs, Collectives.all_gather, outputs, inputs)

    def gather(self, outputs: Lists, inputs: Tensors, options: Any) -> Work | None:
        arguments = _flat(outputs), _only(inputs), options.rootRank
        return self._call(options, _flat(outputs), Collectives.gather_list, *arguments)

    def gather_single(self, output: Tensor, tensor: Tensor, options: Any) -> Work | None:
        return self._call(options, [output], Collectives.gather, output, tensor, options.rootRank)

    def scatter(self, outputs: Tensors, inputs: Lists, options: Any) -> Work | None:
        arguments = _only(outputs), _flat(inputs), options.rootRank
        return self._call(options, outputs, Collectives.scatter_list, *arguments)

    def reduce_scatter(self, outputs: Tensors, inputs: Lists, options: Any) -> Work | None:
        arguments = _only(outputs), _only(inputs), _op(options)
        return self._call(options, outputs, Collectives.reduce_scatter_list, *arguments)

    def reduce_scatter_single(self, output: Tensor, tensor: Tensor, options: Any) -> Work | None:
        return self.reduce_scatter_single_coalesced([output], [tensor], options)

    def reduce_scatter_single_coalesced(
        self, outputs: Tensors, inputs: Tensors, options: Any
    ) -> Work | None:
        arguments = outputs, inputs, _op(options)
        return self._call(options, outputs, Collectives.reduce_scatter, *arguments)

    def alltoall(self, outputs: Tensors, inputs: Tensors, options: Any) -> Work | None:
        return self._call(options, outputs, Collectives.all_to_all_lists, outputs, inputs)

    def all_to_all_single(
        self,
        output: Tensor,
        tensor: Tensor,
        output_rows: list[int],
        input_rows: list[int],
        options: Any,
    ) -> Work | None:
        arguments = output, tensor, output_rows, input_rows
        return self._call(options, [output], Collectives.all_to_all, *arguments)

    def barrier(self, options: Any) -> Work | None:
        return self._call(options, [], Collectives.barrier)

    def monitored_barrier(self, options: Any, wait_all_ranks: bool) -> None:
        """Any barrier that times out here names all the missing ranks."""
        options.asyncOp = False
        self.barrier(options)

    def send(self, *_: object) -> NoReturn:
        _unsupported("send")

    def recv(self, *_: object) -> NoReturn:
        _unsupported("recv")

    recv_anysource = recv

    def getBackendName(self) -> str:
        return "lockstep"

    def _get_sequence_number_for_group(self) -> int:
        return self._calls

    def set_timeout(self, timeout: timedelta) -> None:
        self._timeout = _seconds(timeout)

    def abort(self) -> None:
        self._group.fail("it aborted the group")
        self.shutdown()

    def shutdown(self) -> None:
        try:
            self._lane.close()
        finally:
            self._group.close()
