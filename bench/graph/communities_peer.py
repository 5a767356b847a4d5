"""Times one of NetworKit's community detections, and saves its labels as 32-bit numbers.

Arguments: louvain or leiden, the number of threads, a graph in GAP's ".sg" format, the label file.
"""

import sys
import time

import networkit
import numpy as np


def read_graph(path: str) -> networkit.Graph:
    with open(path, "rb") as file:
        file.read(1)  # whether it is directed
        arcs, vertices = (int(size) for size in np.fromfile(file, np.int64, 2))
        offsets = np.fromfile(file, np.int64, vertices + 1)
        targets = np.fromfile(file, np.uint32, arcs).astype(np.uint64)
    sources = np.repeat(np.arange(vertices, dtype=np.uint64), np.diff(offsets))
    once = sources <= targets
    graph = networkit.Graph(vertices)
    graph.addEdges((sources[once], targets[once]))
    return graph


def main() -> None:
    method, threads, graph_path, label_path = sys.argv[1:]
    networkit.setNumberOfThreads(int(threads))
    graph = read_graph(graph_path)
    detector = {"louvain": networkit.community.PLM, "leiden": networkit.community.ParallelLeiden}

    start = time.perf_counter()
    detection = detector[method](graph)
    detection.run()
    print("Seconds:", time.perf_counter() - start)

    _, labels = np.unique(detection.getPartition().getVector(), return_inverse=True)
    labels.astype(np.uint32).tofile(label_path)


if __name__ == "__main__":
    main()
