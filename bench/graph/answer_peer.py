"""Times NetworKit or igraph from an edge list to the size of its largest component.

usage: answer_peer.py NetworKit|igraph FILE THREADS
"""

import sys
import time
from collections.abc import Callable


def with_networkit(threads: int) -> Callable[[str], int]:
    import networkit

    networkit.setNumberOfThreads(threads)

    def largest(path: str) -> int:
        graph = networkit.graphio.EdgeListReader(" ", 0, directed=False).read(path)
        found = networkit.components.ConnectedComponents(graph).run()
        return int(max(found.getComponentSizes().values()))

    return largest


def with_igraph() -> Callable[[str], int]:
    import igraph

    def largest(path: str) -> int:
        graph = igraph.Graph.Read_Edgelist(path, directed=False)
        return int(max(graph.connected_components().sizes()))

    return largest


def main() -> None:
    package, path, threads = sys.argv[1:]
    largest = with_networkit(int(threads)) if package == "NetworKit" else with_igraph()
    start = time.perf_counter()
    size = largest(path)
    print(f"Seconds: {time.perf_counter() - start}\nLargest: {size}")


if __name__ == "__main__":
    main()
