"""Graph algorithms on all cores, whose results have the same bits on any number of them.

    graph = lockstep.graph.load("roads.csv")
    ranks = lockstep.graph.pagerank(graph)
    ranks.values, ranks.names  # two NumPy arrays

`workers` is the number of threads everywhere; the default is one for each usable core.
"""

from lockstep.graph._algorithms import (
    bfs,
    cdlp,
    count_triangles,
    lcc,
    leiden,
    louvain,
    modularity,
    pagerank,
    sssp,
    wcc,
)
from lockstep.graph._graph import Graph
from lockstep.graph._results import Communities, Distances, Groups, Ranks, VertexValues
from lockstep.graph._sources import from_edges, from_networkx, from_scipy, generate, load

__all__ = [
    "Communities",
    "Distances",
    "Graph",
    "Groups",
    "Ranks",
    "VertexValues",
    "bfs",
    "cdlp",
    "count_triangles",
    "from_edges",
    "from_networkx",
    "from_scipy",
    "generate",
    "lcc",
    "leiden",
    "load",
    "louvain",
    "modularity",
    "pagerank",
    "sssp",
    "wcc",
]
