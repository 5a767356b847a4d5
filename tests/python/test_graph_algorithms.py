"""Each algorithm against NetworkX, on graphs whose names are not their indexes."""

import math
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest

import lockstep
from lockstep import graph


def sample(directed):
    drawn = nx.gnm_random_graph(120, 260, seed=1, directed=directed)
    weights = random.Random(2)
    for *_, attributes in drawn.edges(data=True):
        attributes["weight"] = weights.uniform(0.5, 9)
    return nx.relabel_nodes(drawn, {v: ("v", 7 * v % 120) for v in drawn})


@pytest.fixture(params=[False, True], ids=["undirected", "directed"])
def both(request):
    theirs = sample(request.param)
    return graph.from_networkx(theirs), theirs


SOURCE = ("v", 14)


@pytest.mark.parametrize("sources", [None, {SOURCE: 3, ("v", 5): 1}])
def test_pagerank(both, sources):
    ours, theirs = both
    expected = nx.pagerank(theirs, personalization=sources, tol=1e-15, max_iter=1000)
    ranks = graph.pagerank(ours, sources=sources)
    assert ranks.converged
    assert ranks.to_dict() == pytest.approx(expected, abs=1e-11)
    assert [name for name, _ in ranks.top(5)] == sorted(expected, key=expected.get)[:-6:-1]

    narrow = graph.pagerank(ours, sources=sources, dtype=np.float32)
    assert narrow.values.dtype == np.float32
    np.testing.assert_allclose(narrow, ranks, atol=1e-6)


def test_a_result_contains_names_and_not_values():
    depths = graph.bfs(graph.from_edges(["a"], ["b"]), "a")
    assert "b" in depths and "c" not in depths and 0 not in depths


def test_distances(both):
    ours, theirs = both
    depths = nx.single_source_shortest_path_length(theirs, SOURCE)
    lengths = nx.single_source_dijkstra_path_length(theirs, SOURCE)
    assert 1 < len(depths) < len(theirs)
    assert graph.bfs(ours, SOURCE).to_dict() == {v: depths.get(v, -1) for v in theirs}
    assert graph.sssp(ours, SOURCE).to_dict() == {v: lengths.get(v, math.inf) for v in theirs}
    assert graph.bfs(ours, SOURCE).reached == graph.sssp(ours, SOURCE).reached == len(depths)


def test_components(both):
    ours, theirs = both
    found = graph.wcc(ours)
    expected = set(map(frozenset, nx.connected_components(theirs.to_undirected())))
    assert set(map(frozenset, found.groups())) == expected
    assert found.count == len(expected) > 1
    assert len(found.groups()[0]) == max(map(len, expected))


def test_triangles():
    theirs = sample(directed=False)
    ours = graph.from_networkx(theirs)
    assert graph.count_triangles(ours) == sum(nx.triangles(theirs).values()) // 3 > 0
    assert graph.lcc(ours).to_dict() == pytest.approx(nx.clustering(theirs))


def test_label_propagation():
    theirs = sample(directed=False)
    labels = {v: index for index, v in enumerate(theirs)}
    for _ in range(3):
        votes = {v: Counter(labels[u] for u in theirs[v]) or {labels[v]: 1} for v in theirs}
        labels = {v: min(cast, key=lambda x: (-cast[x], x)) for v, cast in votes.items()}
    assert graph.cdlp(graph.from_networkx(theirs), iterations=3).to_dict() == labels


@pytest.mark.parametrize("method", [graph.louvain, graph.leiden])
def test_communities(method):
    theirs = sample(directed=False)
    ours = graph.from_networkx(theirs)
    found = method(ours, resolution=1.5)
    quality = nx.community.modularity(theirs, map(set, found.groups()), resolution=1.5)
    peer = nx.community.louvain_communities(theirs, resolution=1.5, seed=1)
    assert found.modularity == pytest.approx(quality)
    assert quality > nx.community.modularity(theirs, peer, resolution=1.5) - 0.02
    assert graph.modularity(ours, found.values.astype(str), resolution=1.5) == found.modularity


def test_the_bits_depend_on_neither_the_workers_nor_other_threads():
    skewed = graph.generate("kron:11")

    def bits(workers):
        results = graph.pagerank(skewed, workers=workers), graph.leiden(skewed, workers=workers)
        return [each.values.tobytes() for each in results]

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(bits, [2, 2, 5])) == [bits(1)] * 3


def test_results_act_as_arrays_and_outlive_their_graph():
    depths = graph.bfs(graph.from_edges(["b", "c"], ["c", "a"]), "b")
    assert (depths.names.tolist(), list(depths), len(depths)) == (["a", "b", "c"], [2, 0, 1], 3)
    assert (depths["a"], np.mean(depths), np.argmax(depths)) == (2, 1, 0)
    assert repr(depths) == "Distances(values=[2, 0, 1], reached=3)"
    values = np.asarray(depths)
    assert values is depths.values
    del depths
    values += 1
    assert values.tolist() == [3, 1, 2]


@pytest.mark.parametrize("name", ["pagerank", "wcc", "cdlp", "louvain", "leiden", "lcc"])
def test_a_graph_without_vertices(name):
    assert getattr(graph, name)(graph.from_edges([])).to_dict() == {}


def test_doubtful_results_warn():
    twice = [0, 0], [1, 1], [2, 3]
    with pytest.warns(UserWarning, match="duplicates='min'"):
        assert graph.sssp(graph.from_edges(*twice), 0)[1] == 5
    assert graph.sssp(graph.from_edges(*twice, duplicates="min"), 0)[1] == 2
    with pytest.warns(RuntimeWarning, match="not converged after 1 iter"):
        graph.pagerank(graph.from_edges(*twice), max_iterations=1)


@pytest.mark.parametrize(
    "call, kind, text",
    [
        (lambda g: graph.pagerank(g, damping=2), lockstep.Error, "damping"),
        (lambda g: graph.pagerank(g, sources=[]), ValueError, "sources is empty"),
        (lambda g: graph.pagerank(g, sources=np.eye(2)[1]), TypeError, "takes names"),
        (lambda g: graph.pagerank(g, sources=g.names == 1), TypeError, "takes names"),
        (lambda g: graph.pagerank(g, devices=["none:0"]), lockstep.Error, "none"),
        (lambda g: graph.pagerank(g, dtype=int), TypeError, "float32 or float64"),
        (lambda g: graph.pagerank(nx.Graph()), TypeError, "from_networkx"),
        (lambda g: graph.bfs(g, 9), KeyError, "no vertex named 9; the first are 0, 1"),
        (lambda g: graph.sssp(g, 0), lockstep.Error, "negative"),
        (lambda g: graph.wcc(g, workers=0), ValueError, "workers must be at least 1"),
        (lambda g: graph.cdlp(g, iterations=1.5), TypeError, "iterations must be a whole"),
        (lambda g: graph.modularity(g, [0]), ValueError, "one for each vertex"),
    ],
)
def test_bad_arguments(call, kind, text):
    with pytest.raises(kind, match=text):
        call(graph.from_edges([0], [1], [-1]))
