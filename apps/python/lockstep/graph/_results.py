"""What the algorithms return."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, fields
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lockstep._arguments import whole
from lockstep.graph._graph import Graph

Value = TypeVar("Value", bound=np.generic)


@dataclass(frozen=True, eq=False, repr=False)
class VertexValues(Generic[Value]):
    """A value for each vertex: the array `values`, with the array `names` beside it.

    NumPy's functions take it as its values, and so does a loop. `result[name]` is one vertex's,
    and `name in result` says whether there is such a vertex.
    """

    graph: Graph
    values: NDArray[Value]

    @property
    def names(self) -> NDArray[Any]:
        """The graph's names, in the order of `values`."""
        return self.graph.names

    def to_dict(self) -> dict[Any, Any]:
        """Each name's value, as NetworkX would return them."""
        return dict(zip(self.names.tolist(), self.values.tolist(), strict=True))

    def top(self, count: int = 10) -> list[tuple[Any, Any]]:
        """The names and values of the largest few. Of equal ones, the first vertex comes first."""
        order = np.argsort(np.negative(self.values), kind="stable")[: whole("count", count)]
        return list(zip(self.names[order].tolist(), self.values[order].tolist(), strict=True))

    def __getitem__(self, name: Hashable) -> Value:
        value: Value = self.values[self.graph.index(name)]
        return value

    def __contains__(self, name: Hashable) -> bool:
        try:
            self.graph.index(name)
        except KeyError:
            return False
        return True

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Value]:
        return iter(self.values)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is None:  # which NumPy 1 does not take
            return np.asarray(self.values, dtype=dtype)
        return np.array(self.values, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        values = np.array2string(self.values, threshold=6, precision=4, separator=", ")
        others = "".join(f", {each.name}={getattr(self, each.name)}" for each in fields(self)[2:])
        return f"{type(self).__name__}(values={values}{others})"


@dataclass(frozen=True, eq=False, repr=False)
class Ranks(VertexValues[np.floating[Any]]):
    """PageRank's scores, which sum to 1, and whether its last superstep met the tolerance."""

    supersteps: int
    converged: bool


@dataclass(frozen=True, eq=False, repr=False)
class Distances(VertexValues[Value]):
    """Distances from a source, and how many vertices it reached, itself included."""

    reached: int


@dataclass(frozen=True, eq=False, repr=False)
class Groups(VertexValues[np.int32]):
    """A division into `count` groups, each of which is known by the index of some vertex."""

    count: int

    def groups(self) -> list[NDArray[Any]]:
        """The names in each group, the largest group first."""
        order = np.argsort(self.values, kind="stable")
        cuts = np.flatnonzero(np.diff(self.values[order])) + 1
        parts = np.split(self.names[order], cuts) if len(order) else []
        return sorted(parts, key=len, reverse=True)


@dataclass(frozen=True, eq=False, repr=False)
class Communities(Groups):
    """Groups, with their modularity."""

    modularity: float
