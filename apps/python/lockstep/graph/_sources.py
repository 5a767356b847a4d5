"""The ways to get a graph."""

import warnings
from types import NoneType
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lockstep import _native
from lockstep._arguments import AnyPath, encoded, whole, worker_count
from lockstep.graph._graph import Graph, array_of_names

Duplicates: TypeAlias = Literal["sum", "min"] | None

_MAX_VERTICES = 2**31 - 1


def load(
    path: AnyPath,
    *,
    format: str | None = None,
    directed: bool | None = None,
    weighted: bool | None = None,
    duplicates: Duplicates = None,
    separator: str | None = None,
    header: bool | None = None,
    from_column: str | int | None = None,
    to_column: str | int | None = None,
    weight_column: str | int | None = None,
    missing_weight: float | None = None,
    decimal: Literal[".", ","] | None = None,
    workers: int | None = None,
) -> Graph:
    """Reads a graph file, gzipped or not. Whatever is left as None is taken from the file.

    `format` is "edges" (which covers CSV and TSV), "mtx", "metis", "dimacs", "graphalytics",
    "pajek", "gml", "graphml" or "binary". A file that does not state its direction is directed.
    `weighted=False` ignores weights, and True requires them. Columns go by their name in the
    header, or by their number from 1. The weights of a repeated edge add up, unless
    `duplicates="min"`. An edge that lacks a weight, where others have one, gets `missing_weight`.

    Vertices are in the natural order of their names. Raises `lockstep.LoadError`, and warns of
    anything that the file's author may not have meant. An option that such a message spells
    `--from-column` is `from_column` here.
    """
    columns = {"from_column": from_column, "to_column": to_column, "weight_column": weight_column}
    settings: dict[str, object] = {
        "format": format,
        "directed": directed,
        "weighted": weighted,
        "separator": separator,
        "header": header,
        "missing_weight": missing_weight,
        "decimal": decimal,
        **{key: str(column) for key, column in columns.items() if column is not None},
    }

    def warn(message: str) -> None:
        warnings.warn(message, stacklevel=3)

    least = _keeps_least(duplicates)
    native = _native.load_graph(encoded(path), settings, least, warn, worker_count(workers))
    return Graph(native, sums_unasked=duplicates is None)


def from_edges(
    sources: ArrayLike,
    targets: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    *,
    directed: bool = True,
    vertex_count: int | None = None,
    relabel: bool = False,
    duplicates: Duplicates = None,
    workers: int | None = None,
) -> Graph:
    """Builds a graph from two arrays of ends, or from one of shape (edges, 2).

    Integers are the vertices' indexes, so the graph has the vertices from 0 to the largest, or
    `vertex_count` of them. Strings are names, as are integers with `relabel=True`; the vertices are
    then the names that occur, in ascending order. The weights of a repeated edge add up, unless
    `duplicates="min"`.
    """
    starts, stops = _ends(sources, targets)
    names = None
    if relabel or starts.dtype.kind in "OSUT" or stops.dtype.kind in "OSUT":
        if vertex_count is not None:
            raise ValueError("vertex_count is for edges between indexes, not between names")
        names, indexes = np.unique(_joined_names(starts, stops), return_inverse=True)
        names = names if names.dtype.kind in "iu" else array_of_names(names.tolist())
        starts, stops, vertex_count = indexes[: len(starts)], indexes[len(starts) :], len(names)
    native = _build(starts, stops, weights, vertex_count, directed, duplicates, workers)
    return Graph(native, names, sums_unasked=duplicates is None)


def from_scipy(
    matrix: Any, *, directed: bool = True, weighted: bool = True, workers: int | None = None
) -> Graph:
    """Builds a graph with an edge from i to j for each stored `matrix[i, j]`, even a zero.

    The matrix is any square SciPy sparse array or matrix, and symmetric unless `directed`.
    """
    if not hasattr(matrix, "tocoo"):
        raise TypeError(f"expected a SciPy sparse array or matrix, not {type(matrix).__name__}")
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"an adjacency matrix is square, and this one's shape is {matrix.shape}")
    entries = matrix.tocoo()
    kept: Any = slice(None)
    if not directed:
        if (entries != entries.T).nnz:
            raise ValueError("the matrix is not symmetric; add its transpose, or keep it directed")
        kept = entries.row <= entries.col
    ends = entries.row[kept], entries.col[kept]
    weights = entries.data[kept] if weighted else None
    return Graph(_build(*ends, weights, matrix.shape[0], directed, "sum", workers))


def from_networkx(
    graph: Any,
    *,
    weight: str | None = "weight",
    duplicates: Duplicates = None,
    workers: int | None = None,
) -> Graph:
    """Builds a graph whose names are a NetworkX graph's nodes, in their order.

    It is weighted if any edge has the attribute `weight`, and the other edges then weigh 1. The
    weights of a multigraph's parallel edges add up, unless `duplicates="min"`.
    """
    if not hasattr(graph, "is_multigraph"):
        raise TypeError(f"expected a NetworkX graph, not {type(graph).__name__}")
    if callable(weight):
        raise TypeError("weight must name an attribute of the edges, and cannot be a function")
    indexes = {node: index for index, node in enumerate(graph)}
    starts, stops, weights = [], [], []
    for start, stop, attributes in graph.edges(data=True):
        starts.append(indexes[start])
        stops.append(indexes[stop])
        weights.append(attributes.get(weight))
    # Parallel edges count several times in NetworkX's algorithms, so they need weights too.
    is_weighted = graph.is_multigraph() or any(each is not None for each in weights)
    native = _build(
        np.array(starts, dtype=np.int64),
        np.array(stops, dtype=np.int64),
        [1 if each is None else each for each in weights] if is_weighted else None,
        len(indexes),
        graph.is_directed(),
        duplicates,
        workers,
    )
    return Graph(native, array_of_names(list(indexes)), sums_unasked=duplicates is None)


def generate(
    recipe: str,
    *,
    seed: int = 0,
    directed: bool = False,
    weighted: bool = False,
    workers: int | None = None,
) -> Graph:
    """Makes a synthetic graph, whose weights are whole numbers from 1 to 255.

    "kron:S" and "uniform:S" have 2**S vertices and draw 16 edges for each, the first skewed like a
    social network. "grid:N" is an N by N lattice.
    """
    options = whole("seed", seed), bool(directed), bool(weighted), worker_count(workers)
    return Graph(_native.generate_graph(recipe, *options))


def _keeps_least(duplicates: Duplicates) -> bool:
    if duplicates not in (None, "sum", "min"):
        raise ValueError(f"duplicates must be 'sum' or 'min', not {duplicates!r}")
    return duplicates == "min"


def _unmasked(given: ArrayLike) -> NDArray[Any]:
    if isinstance(given, np.ma.MaskedArray) and np.any(given.mask):
        raise ValueError("the array has masked items; drop those edges first")
    return np.asarray(given)


def _as_array(given: ArrayLike) -> NDArray[Any]:
    """Unlike `np.asarray`, it does not make a string of a NaN or a number that is among strings."""
    array = _unmasked(given)
    if array.dtype.kind == "U" and not isinstance(given, np.ndarray):
        objects = np.asarray(given, dtype=object)
        if not all(issubclass(kind, str) for kind in set(map(type, objects.flat))):
            return objects
    return array


def _joined_names(starts: NDArray[Any], stops: NDArray[Any]) -> NDArray[Any]:
    is_mixed = (starts.dtype.kind in "SUT") != (stops.dtype.kind in "SUT")
    both = np.concatenate([starts, stops], dtype=object if is_mixed else None)
    if len(both) and both.dtype.kind in "fc":  # as int64 with uint64 also gives
        raise TypeError(
            f"names must be strings, or integers of one type, not {starts.dtype} and {stops.dtype}"
        )
    kinds = set(map(type, both)) if both.dtype == object else set()
    odd: set[type] = {kind for kind in kinds if issubclass(kind, (float, np.floating, NoneType))}
    if not odd and any(issubclass(kind, str) for kind in kinds):
        odd = {kind for kind in kinds if not issubclass(kind, str)}
    if odd:
        place = next(place for place, name in enumerate(both) if type(name) in odd)
        raise TypeError(
            f"names must be all strings or all integers, but edge {place % len(starts)} has "
            f"{both[place]!r}; drop the edges with a missing end, and give the rest one type"
        )
    return both


def _ends(sources: ArrayLike, targets: ArrayLike | None) -> tuple[NDArray[Any], NDArray[Any]]:
    first = _as_array(sources)
    if targets is None:
        if first.shape != (0,) and (first.ndim != 2 or first.shape[1] != 2):
            raise ValueError(f"without targets, edges need the shape (edges, 2), not {first.shape}")
        first, second = first.reshape(-1, 2).T
        return first, second
    second = _as_array(targets)
    if first.ndim != 1 or first.shape != second.shape:
        raise ValueError(
            "sources and targets must be one-dimensional and equally long, "
            f"not of shapes {first.shape} and {second.shape}"
        )
    return first, second


def _build(
    starts: NDArray[Any],
    stops: NDArray[Any],
    weights: ArrayLike | None,
    vertex_count: int | None,
    directed: bool,
    duplicates: Duplicates,
    workers: int | None,
) -> _native.Graph:
    largest = -1
    for side in (starts, stops) if len(starts) else ():
        if side.dtype.kind not in "iu":
            raise TypeError(f"the ends of edges must be integers or strings, not {side.dtype}")
        low, high = int(side.min()), int(side.max())
        if low < 0 or high >= _MAX_VERTICES:
            raise ValueError(
                f"{low if low < 0 else high} is not a vertex's index, from 0 to "
                f"{_MAX_VERTICES - 1}; pass relabel=True to take the numbers as names"
            )
        largest = max(largest, high)
    ends = np.empty((len(starts), 2), dtype=np.uint32)
    ends[:, 0], ends[:, 1] = starts, stops
    count = largest + 1 if vertex_count is None else whole("vertex_count", vertex_count)
    least = _keeps_least(duplicates)
    return _native.graph_of_edges(
        count, ends, _as_weights(weights), bool(directed), least, worker_count(workers)
    )


def _as_weights(weights: ArrayLike | None) -> NDArray[np.float64] | None:
    if weights is None:
        return None
    given = _unmasked(weights)
    if given.ndim != 1 or given.dtype.kind not in "biufO":
        raise TypeError(
            f"weights must be a row of real numbers, not {given.dtype} of shape {given.shape}"
        )
    return np.require(given, np.float64, ["C_CONTIGUOUS", "ALIGNED"])
