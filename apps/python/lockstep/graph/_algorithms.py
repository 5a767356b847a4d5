"""The algorithms."""

import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from lockstep import _native
from lockstep._arguments import optional_whole, whole, worker_count
from lockstep.graph._graph import Graph
from lockstep.graph._results import Communities, Distances, Groups, Ranks, VertexValues


def pagerank(
    graph: Graph,
    *,
    damping: float = 0.85,
    tolerance: float | None = None,
    iterations: int | None = None,
    max_iterations: int = 1000,
    sources: Mapping[Any, float] | Iterable[Hashable] | None = None,
    dtype: DTypeLike = np.float64,
    devices: Sequence[str] = (),
    workers: int | None = None,
) -> Ranks:
    """PageRank. Rank follows the weights, and that of vertices without out-edges is spread evenly.

    It stops once an iteration changes the ranks by at most `tolerance` in total; by default, once
    none changes by a relative 1e-12, or 1e-6 with `dtype=np.float32`. It warns if `max_iterations`
    were too few. `iterations` runs exactly so many instead.

    `sources` personalises the ranks: jumps go to these names, or to a mapping's keys in proportion
    to its values. `devices`, such as ["cuda:0"], run it in place of the CPU.
    """
    native = _native_of(graph)
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise TypeError(f"dtype must be float32 or float64, not {np.dtype(dtype)}")
    run = _native.pagerank32 if np.dtype(dtype) == np.float32 else _native.pagerank64
    values, done, converged = run(
        native,
        damping,
        tolerance,
        optional_whole("iterations", iterations),
        whole("max_iterations", max_iterations),
        [] if sources is None else _teleports(graph, sources),
        [devices] if isinstance(devices, str) else list(devices),
        worker_count(workers),
    )
    if not converged and iterations is None:
        message = f"PageRank had not converged after {done} iterations; raise max_iterations"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return Ranks(graph, values, done, converged)


def bfs(graph: Graph, source: Hashable, *, workers: int | None = None) -> Distances[np.int32]:
    """The fewest edges from the vertex named `source` to each, or -1 where no path leads."""
    depths, reached = _native.bfs(_native_of(graph), graph.index(source), worker_count(workers))
    return Distances(graph, depths.view(np.int32), reached)


def sssp(
    graph: Graph, source: Hashable, *, delta: float | None = None, workers: int | None = None
) -> Distances[np.float64]:
    """The shortest path's length from the vertex named `source` to each, or infinity.

    Weights are lengths, and the distances have the bits of Dijkstra's. `delta`, the span of
    distances that are worked on together, changes only the time.
    """
    found = _native.sssp(_native_of(graph), graph.index(source), delta, worker_count(workers))
    if graph._has_unasked_sums:
        warnings.warn(
            "the weights of this graph's repeated edges were added up, which makes paths longer; "
            "build it with duplicates='min', or with 'sum' if that is meant",
            stacklevel=2,
        )
    return Distances(graph, *found)


def wcc(graph: Graph, *, workers: int | None = None) -> Groups:
    """Weakly connected components. Each vertex's value is the smallest index in its own."""
    labels, count = _native.wcc(_native_of(graph), worker_count(workers))
    return Groups(graph, labels.view(np.int32), count)


def cdlp(graph: Graph, *, iterations: int = 10, workers: int | None = None) -> Groups:
    """Communities by label propagation, as LDBC Graphalytics defines it. Weights are ignored."""
    rounds = whole("iterations", iterations)
    labels, count = _native.cdlp(_native_of(graph), rounds, worker_count(workers))
    return Groups(graph, labels.view(np.int32), count)


def louvain(
    graph: Graph,
    *,
    resolution: float = 1.0,
    seed: int = 0,
    iterations: int | None = None,
    workers: int | None = None,
) -> Communities:
    """Communities by the Louvain method. Each vertex's value is the smallest index in its own.

    Directions are ignored. A `resolution` above 1 favours smaller communities. `iterations` is the
    most passes of the whole method, each of which starts from the last one's result.
    """
    return _communities(graph, False, resolution, seed, iterations, workers)


def leiden(
    graph: Graph,
    *,
    resolution: float = 1.0,
    seed: int = 0,
    iterations: int | None = None,
    workers: int | None = None,
) -> Communities:
    """Communities by the Leiden method: as `louvain`, and each community is connected."""
    return _communities(graph, True, resolution, seed, iterations, workers)


def modularity(
    graph: Graph, labels: ArrayLike, *, resolution: float = 1.0, workers: int | None = None
) -> float:
    """The modularity of a division, given as a label of any kind for each vertex in order."""
    native = _native_of(graph)
    given = np.asarray(labels)
    if given.shape != (graph.vertex_count,):
        raise ValueError(
            f"labels must have the shape ({graph.vertex_count},), one for each vertex, "
            f"not {given.shape}"
        )
    # Each is known by its first vertex, as in `louvain`, whose modularity then has the same bits.
    _, firsts, places = np.unique(given, return_index=True, return_inverse=True)
    indexes = firsts.astype(np.uint32)[places]
    return _native.modularity(native, indexes, resolution, worker_count(workers))


def count_triangles(graph: Graph, *, workers: int | None = None) -> int:
    """How many sets of three vertices have an edge, in either direction, between every two."""
    return _native.count_triangles(_native_of(graph), worker_count(workers))


def lcc(graph: Graph, *, workers: int | None = None) -> VertexValues[np.float64]:
    """Each vertex's local clustering coefficient, as LDBC Graphalytics defines it."""
    return VertexValues(graph, _native.lcc(_native_of(graph), worker_count(workers)))


def _native_of(graph: Graph) -> _native.Graph:
    if not isinstance(graph, Graph):
        kind = f"{type(graph).__module__}.{type(graph).__name__}"
        raise TypeError(
            f"expected a lockstep.graph.Graph, not {kind}; "
            "make one with load, from_edges, from_scipy or from_networkx"
        )
    return graph._native


def _teleports(
    graph: Graph, sources: Mapping[Any, float] | Iterable[Hashable]
) -> list[tuple[int, float]]:
    if isinstance(sources, Mapping):
        weighted = [(graph.index(name), float(weight)) for name, weight in sources.items()]
    elif isinstance(sources, str) or not isinstance(sources, Iterable):
        weighted = [(graph.index(sources), 1.0)]
    elif isinstance(sources, (np.ndarray, VertexValues)) and np.asarray(sources).dtype.kind in "bf":
        # Its zeros and ones would pass for the vertices 0 and 1.
        raise TypeError(
            "sources takes names, not a value for each vertex; pass dict(zip(graph.names, values))"
        )
    else:
        weighted = [(graph.index(name), 1.0) for name in sources]
    if not weighted:
        raise ValueError("sources is empty; name a vertex, or pass None to jump anywhere")
    return weighted


def _communities(
    graph: Graph,
    refines: bool,
    resolution: float,
    seed: int,
    iterations: int | None,
    workers: int | None,
) -> Communities:
    options = resolution, whole("seed", seed), optional_whole("iterations", iterations)
    labels, count, quality = _native.communities(
        _native_of(graph), refines, *options, worker_count(workers)
    )
    return Communities(graph, labels.view(np.int32), count, quality)
