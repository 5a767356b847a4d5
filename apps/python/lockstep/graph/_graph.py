"""The graph, and the names of its vertices."""

import numbers
import warnings
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lockstep import _native
from lockstep._arguments import AnyPath, encoded, worker_count


def array_of_names(names: Sequence[Hashable]) -> NDArray[Any]:
    """Of int64 if all are such numbers, and otherwise of the objects themselves."""
    if all(type(name) is int and abs(name) < 2**63 for name in names):
        return np.array(names, dtype=np.int64)
    return np.fromiter(names, dtype=object, count=len(names))


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


class Graph:
    """A graph that never changes, from `load`, `generate` or one of the `from_` functions.

    Its vertices have indexes from 0, which are their places in every array, and `names`. Functions
    take vertices by name. Any number of threads may use a graph at once.
    """

    def __init__(
        self, native: _native.Graph, names: NDArray[Any] | None = None, sums_unasked: bool = False
    ) -> None:
        if not isinstance(native, _native.Graph):
            raise TypeError("make a Graph with load, from_edges, from_scipy or from_networkx")
        self._native = native
        self._own_names = names  # None where the native graph has them
        self._has_unasked_sums = sums_unasked and self.weighted and native.merged_duplicates() > 0

    @property
    def vertex_count(self) -> int:
        """The number of vertices, which is below 2**31."""
        return self._native.vertex_count()

    @property
    def edge_count(self) -> int:
        """Distinct edges, self-loops included. An undirected edge counts once."""
        return self._native.edge_count()

    @property
    def directed(self) -> bool:
        """Whether edges lead one way."""
        return self._native.directed()

    @property
    def weighted(self) -> bool:
        """Whether edges have weights. Algorithms that can use them then do."""
        return self._native.weighted()

    @cached_property
    def names(self) -> NDArray[Any]:
        """Each vertex's name. A file's are int64 if all are whole numbers, and otherwise str."""
        names = self._own_names
        if names is None:
            names = self._native.names_as_numbers()
        if names is None:
            names = np.array(self._native.words(labels=False), dtype=object)
        return _read_only(names)

    @cached_property
    def labels(self) -> NDArray[Any] | None:
        """The text by which a Pajek, GML or GraphML file shows each vertex, if it has any."""
        if not self._native.has_labels():
            return None
        return _read_only(np.array(self._native.words(labels=True), dtype=object))

    def index(self, name: Hashable) -> int:
        """The index of the vertex of this name. Raises `KeyError` if there is none."""
        if self._own_names is not None:
            found = self._indexes.get(name)
        elif isinstance(name, numbers.Integral):
            found = self._native.find(str(int(name)).encode())
        elif isinstance(name, str) and self.names.dtype != object:
            found = self._native.find(name.encode(errors="backslashreplace"))
        else:
            found = self._indexes.get(name)
        if found is None:
            examples = ", ".join(map(repr, self.names[:3].tolist()))
            hint = f"the first are {examples}" if examples else "it has none"
            raise KeyError(f"the graph has no vertex named {name!r}; {hint}")
        return found

    def out_degrees(self) -> NDArray[np.int64]:
        """How many edges leave each vertex, or in an undirected graph meet it."""
        return np.diff(self._native.offsets(inward=False)).astype(np.int64)

    def in_degrees(self) -> NDArray[np.int64]:
        """How many edges enter each vertex, or in an undirected graph meet it."""
        return np.diff(self._native.offsets(inward=True)).astype(np.int64)

    def edges(self) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64] | None]:
        """Each edge's source and target as indexes, in ascending order, and the weights if any."""
        sources = np.repeat(np.arange(self.vertex_count, dtype=np.int32), self.out_degrees())
        targets = self._native.targets().astype(np.int32)
        once = slice(None) if self.directed else sources <= targets
        return sources[once], targets[once], self._native.weights()[once] if self.weighted else None

    def to_scipy(self) -> Any:
        """The adjacency matrix as a `scipy.sparse.csr_array`, symmetric if undirected."""
        from scipy.sparse import csr_array

        targets = self._native.targets()
        index = np.int32 if len(targets) < 2**31 else np.int64
        offsets = self._native.offsets(inward=False).astype(index)
        shape = (self.vertex_count, self.vertex_count)
        return csr_array((self._native.weights(), targets.astype(index), offsets), shape=shape)

    def save(self, path: AnyPath, *, workers: int | None = None) -> None:
        """Writes the binary format, which `load` maps into memory. A failure keeps any old file.

        Names that came from Python rather than from a file are not stored, and a warning says so.
        """
        own = self._own_names
        if own is not None and own.tolist() != list(range(len(own))):
            message = "the file will name the vertices by their indexes; keep `names` beside it"
            warnings.warn(message, stacklevel=2)
        self._native.save(encoded(path), worker_count(workers))

    @cached_property
    def _indexes(self) -> dict[Hashable, int]:
        return {name: index for index, name in enumerate(self.names.tolist())}

    def __getstate__(self) -> tuple[Any, ...]:
        return self.edges(), self.directed, self.names, self.labels, self._has_unasked_sums

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        edges, directed, names, self.labels, self._has_unasked_sums = state
        ends = np.column_stack(edges[:2]).view(np.uint32)
        self._native = _native.graph_of_edges(len(names), ends, edges[2], directed, False, 0)
        self._own_names = names

    def __repr__(self) -> str:
        kind = ("directed" if self.directed else "undirected") + ", weighted" * self.weighted
        return f"<Graph: {kind}, {self.vertex_count} vertices, {self.edge_count} edges>"
