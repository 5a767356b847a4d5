"""What each collective of torch.distributed does with its tensors, in a process group's terms."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from lockstep import _native
from lockstep._arrays import TorchMemory
from lockstep._process_group import Site, describe

Tensors = Sequence[Tensor]


def _lengths(tensors: Tensors) -> list[int]:
    return [tensor.numel() for tensor in tensors]


def _joined(tensors: Tensors) -> Tensor:
    return torch.cat([tensor.detach().reshape(-1) for tensor in tensors])


def _room_for(tensors: Tensors) -> Tensor:
    return tensors[0].new_empty(sum(_lengths(tensors)))


def _deal(flat: Tensor, tensors: Tensors) -> None:
    with torch.inference_mode():  # which may write to a tensor that was made in any mode
        for tensor, part in zip(tensors, flat.split(_lengths(tensors)), strict=True):
            tensor.copy_(part.view(tensor.shape))


class Collectives:
    """The blocking collectives, as called from one place with one timeout."""

    __slots__ = ("_group", "_site", "_timeout")

    def __init__(self, group: _native.Group, site: Site, timeout: float) -> None:
        self._group = group
        self._site = site
        self._timeout = timeout

    def barrier(self) -> None:
        self._group.barrier(self._site, self._timeout)

    def all_reduce(self, tensor: Tensor, op: str) -> None:
        if tensor.is_sparse:
            self._sum_sparse(tensor, op)
        else:
            self._in_place("all_reduce", tensor, op)

    def all_reduce_each(self, tensors: Tensors, op: str) -> None:
        if len({tensor.dtype for tensor in tensors}) > 1:
            raise TypeError("the tensors of one all_reduce must have one type")
        flat = _joined(tensors)
        self._in_place("all_reduce", flat, op)
        _deal(flat, tensors)

    def reduce(self, tensor: Tensor, op: str, root: int) -> None:
        if root == self._group.rank:
            self._in_place("reduce", tensor, op, root)
        else:
            self._collect("reduce", tensor, None, op, root)

    def broadcast(self, tensor: Tensor, root: int) -> None:
        self._in_place("broadcast", tensor, None, root, writes=root != self._group.rank)

    def all_gather(self, outputs: Tensors, inputs: Tensors) -> None:
        for output, tensor in zip(outputs, inputs, strict=True):
            self._collect("all_gather", tensor, output)

    def all_gather_lists(self, lists: Sequence[Tensors], inputs: Tensors) -> None:
        for outputs, tensor in zip(lists, inputs, strict=True):
            counts, flat = self._uneven(outputs), _room_for(outputs)
            self._collect("all_gather", tensor, flat, counts=counts)
            _deal(flat, outputs)

    def gather(self, output: Tensor, tensor: Tensor, root: int) -> None:
        self._collect("gather", tensor, output if root == self._group.rank else None, root=root)

    def gather_list(self, outputs: Tensors, tensor: Tensor, root: int) -> None:
        if root != self._group.rank:
            self._collect("gather", tensor, None, root=root)
            return
        self._require_even("gather", outputs)
        flat = _room_for(outputs)
        self._collect("gather", tensor, flat, root=root)
        _deal(flat, outputs)

    def scatter_list(self, output: Tensor, inputs: Tensors, root: int) -> None:
        if root == self._group.rank:
            self._require_even("scatter", inputs)
        self._collect("scatter", _joined(inputs) if inputs else None, output, root=root)

    def reduce_scatter(self, outputs: Tensors, inputs: Tensors, op: str) -> None:
        for output, tensor in zip(outputs, inputs, strict=True):
            self._collect("reduce_scatter", tensor, output, op)

    def reduce_scatter_list(self, output: Tensor, inputs: Tensors, op: str) -> None:
        self._collect("reduce_scatter", _joined(inputs), output, op, counts=self._uneven(inputs))

    def all_to_all(
        self, output: Tensor, tensor: Tensor, output_rows: list[int], input_rows: list[int]
    ) -> None:
        # Always with counts, because one rank's splits may be even and another's not.
        sent, received = self._items(tensor, input_rows), self._items(output, output_rows)
        self._collect("all_to_all", tensor, output, counts=sent, receive_counts=received)

    def all_to_all_lists(self, outputs: Tensors, inputs: Tensors) -> None:
        flat = _room_for(outputs)
        self.all_to_all(flat, _joined(inputs), _lengths(outputs), _lengths(inputs))
        _deal(flat, outputs)

    def _sum_sparse(self, tensor: Tensor, op: str) -> None:
        """For the gradients of Embedding(sparse=True). Each rank adds up all ranks' entries."""
        if op != "sum":
            raise NotImplementedError(f"the lockstep back end has no {op} of sparse tensors")
        own = tensor.detach().coalesce()
        counts = torch.empty(self._group.size, dtype=torch.int64)
        self._collect("all_gather", torch.tensor([len(own.values())]), counts)
        rows = counts.tolist()

        def gathered(part: Tensor) -> Tensor:
            whole = part.new_empty((sum(rows), *part.shape[1:]))
            self._collect("all_gather", part, whole, counts=self._items(part, rows))
            return whole

        indices, values = gathered(own.indices().T).T, gathered(own.values())
        total = torch.sparse_coo_tensor(indices, values, tensor.shape, check_invariants=True)
        with torch.no_grad():
            tensor.copy_(total.coalesce())

    def _uneven(self, tensors: Tensors) -> list[int] | None:
        if len(tensors) != self._group.size:
            raise ValueError(f"the list has {len(tensors)} tensors for {self._group.size} ranks")
        lengths = _lengths(tensors)
        return lengths if len(set(lengths)) > 1 else None

    def _require_even(self, verb: str, tensors: Tensors) -> None:
        if lengths := self._uneven(tensors):
            raise ValueError(f"the tensors of a {verb} must be equally large, not {lengths}")

    def _items(self, tensor: Tensor, rows: list[int]) -> list[int]:
        size = self._group.size
        if not rows:
            if tensor.dim() == 0 or len(tensor) % size:
                raise ValueError(
                    f"the first dimension of {tuple(tensor.shape)} does not divide among {size} "
                    "ranks; pass split sizes"
                )
            rows = [len(tensor) // size] * size
        if min(rows) < 0:
            raise ValueError(f"split sizes cannot be negative, as in {rows}")
        return [count * math.prod(tensor.shape[1:]) for count in rows]

    def _in_place(
        self,
        verb: str,
        tensor: Tensor,
        op: str | None,
        root: int | None = None,
        writes: bool = True,
    ) -> None:
        memory = TorchMemory(tensor, writes)
        call = describe(verb, memory.item, op)
        self._group.collect(call, memory.data, memory.data, self._site, self._timeout, root)
        if writes:
            memory.result()

    def _collect(
        self,
        verb: str,
        tensor: Tensor | None,
        output: Tensor | None,
        op: str | None = None,
        root: int | None = None,
        counts: list[int] | None = None,
        receive_counts: list[int] | None = None,
    ) -> None:
        source = None if tensor is None else TorchMemory(tensor, False)
        target = None if output is None else TorchMemory(output, True)
        items = {memory.item for memory in (source, target) if memory}
        if len(items) > 1:
            names = " and ".join(sorted(name for name, _ in items))
            raise TypeError(f"the input and output of {verb} must have one type, not {names}")
        self._group.collect(
            describe(verb, items.pop(), op),
            source and source.data,
            target and target.data,
            self._site,
            self._timeout,
            root,
            counts,
            receive_counts,
        )
        if target:
            target.result()
