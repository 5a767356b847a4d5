"""PageRank on a million directed edges, against NetworkX, NetworKit and igraph.

Each has its own graph already, works in float64, and stops once an iteration changes the ranks by
1e-9 in total; igraph has a solver of its own. The time includes getting the scores into Python.
"""

import argparse
from collections.abc import Callable
from typing import Any

import igraph
import networkit
import networkx
import numpy as np
from rounds import race

import lockstep

TOLERANCE = 1e-9


def compare(recipe: str, rounds: int) -> None:
    ours = lockstep.graph.generate(recipe, directed=True)
    count = ours.vertex_count
    sources, targets, _ = ours.edges()
    pairs = np.column_stack([sources, targets])

    in_networkx = networkx.DiGraph()
    in_networkx.add_nodes_from(range(count))
    in_networkx.add_edges_from(pairs.tolist())
    in_networkit = networkit.Graph(count, directed=True)
    in_networkit.addEdges((sources.astype(np.uint64), targets.astype(np.uint64)))
    in_igraph = igraph.Graph(count, pairs, directed=True)

    def by_networkit() -> Any:
        sinks = networkit.centrality.SinkHandling.DistributeSinks
        ranking = networkit.centrality.PageRank(in_networkit, tol=TOLERANCE, distributeSinks=sinks)
        ranking.norm = networkit.centrality.Norm.L1_NORM
        return ranking.run().scores()

    def from_arrays() -> Any:
        built = lockstep.graph.from_edges(sources, targets, vertex_count=count)
        return lockstep.graph.pagerank(built, tolerance=TOLERANCE)

    contenders: dict[str, Callable[[], Any]] = {
        "Lockstep": lambda: lockstep.graph.pagerank(ours, tolerance=TOLERANCE),
        "Lockstep, also building from edge arrays": from_arrays,
        "NetworKit": by_networkit,
        "igraph": in_igraph.pagerank,
        "NetworkX": lambda: [*networkx.pagerank(in_networkx, tol=TOLERANCE / count).values()],
    }
    scores = np.array([np.asarray(run()) for run in contenders.values()])
    distance = np.abs(scores - scores[0]).sum(axis=1).max()
    if not distance < 10 * TOLERANCE:
        raise SystemExit(f"on {recipe}, some scores differ from Lockstep's by {distance} in total")
    title = f"{recipe}: {ours.edge_count} edges; scores differ by at most {distance:.1e} in total"
    race(title, contenders, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", nargs="*", default=["kron:16", "uniform:16"])
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    for recipe in options.recipes:
        compare(recipe, options.rounds)


if __name__ == "__main__":
    main()
