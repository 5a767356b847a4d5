"""Getting graphs in and out."""

import gzip
import pickle
import warnings

import networkx as nx
import numpy as np
import pytest
import scipy.sparse

import lockstep
from lockstep import graph


def named_edges(built):
    sources, targets, weights = built.edges()
    columns = [built.names[sources], built.names[targets], *([] if weights is None else [weights])]
    return list(zip(*(each.tolist() for each in columns), strict=True))


def test_a_table_with_named_columns(tmp_path):
    file = tmp_path / "roads.csv.gz"
    file.write_bytes(gzip.compress("km;a;b\n1,5;Köln;Bonn\n2;Bonn;Mainz\n".encode()))
    columns = {"from_column": "a", "to_column": 3}
    roads = graph.load(file, **columns, weight_column="km", decimal=",", separator=";")
    assert named_edges(roads) == [("Bonn", "Mainz", 2), ("Köln", "Bonn", 1.5)]
    assert graph.sssp(roads, "Köln")["Mainz"] == 3.5
    bare = graph.load(str(file), **columns, weighted=False, directed=False)
    assert repr(bare) == "<Graph: undirected, 3 vertices, 2 edges>"


def test_a_missing_weight_can_be_filled_in(tmp_path):
    file = tmp_path / "roads.csv"
    file.write_text("from,to,weight\na,b,2\nb,c,\n")
    roads = graph.load(file, weighted=True, missing_weight=0.5)
    assert named_edges(roads) == [("a", "b", 2), ("b", "c", 0.5)]
    with pytest.raises(lockstep.LoadError, match="not negative"):
        graph.load(file, missing_weight=-1)


@pytest.mark.parametrize(
    "text, names",
    [(b"10 2\n", [2, 10]), (b"-1 5\n", [-1, 5]), (b"007 8\n", ["007", "8"])],
)
def test_a_files_names_are_numbers_only_if_nothing_is_lost(tmp_path, text, names):
    (tmp_path / "edges").write_bytes(text)
    loaded = graph.load(tmp_path / "edges", header=False)
    assert sorted(loaded.names.tolist()) == names
    assert [loaded.index(name) for name in loaded.names] == [0, 1]
    assert not loaded.names.flags.writeable


def test_labels_and_the_binary_format(tmp_path):
    (tmp_path / "two.net").write_text('*Vertices 2\n1 "one"\n2 "two"\n*Arcs\n2 1 0.25\n')
    graph.load(tmp_path / "two.net").save(tmp_path / "two.lsg")
    for copy in (mapped := graph.load(tmp_path / "two.lsg")), pickle.loads(pickle.dumps(mapped)):
        assert (named_edges(copy), copy.labels.tolist()) == ([(2, 1, 0.25)], ["one", "two"])
    with pytest.warns(UserWarning, match="by their indexes"):
        graph.from_edges(["a"], ["b"]).save(tmp_path / "ab.lsg")


def test_a_doubt_about_a_file_is_a_warning_that_may_be_made_fatal(tmp_path):
    (tmp_path / "edges").write_text("x y\n1 2\n2 3\n")
    with pytest.warns(UserWarning, match="skipped as a header") as caught:
        graph.load(tmp_path / "edges")
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning):
        graph.load(tmp_path / "edges")


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int64, np.uint64, ">i4"])
def test_edge_arrays_of_any_integers_and_strides(dtype):
    pairs = np.array([[3, 1], [9, 9], [0, 1], [9, 9], [3, 1]], dtype=dtype)[::2]
    for built in graph.from_edges(pairs), graph.from_edges(*pairs.T):
        assert named_edges(built) == [(0, 1), (3, 1)]
        assert built.out_degrees().tolist() == [1, 0, 0, 1]
        assert built.in_degrees().tolist() == [0, 2, 0, 0]
    assert graph.from_edges(pairs, vertex_count=6).vertex_count == 6


def test_large_numbers_as_names():
    built = graph.from_edges([10**15, -4], [-4, 7], relabel=True)
    assert graph.bfs(built, 10**15).to_dict() == {-4: 1, 7: 2, 10**15: 0}


@pytest.mark.parametrize("kind", ["csr_array", "csc_matrix", "coo_array", "dok_array"])
@pytest.mark.parametrize("directed", [True, False])
def test_scipy_there_and_back(kind, directed):
    dense = np.array([[1, 2, 0], [2, 0, 0.1], [7 if directed else 0, 0.1, 0]])
    built = graph.from_scipy(getattr(scipy.sparse, kind)(dense), directed=directed)
    assert built.edge_count == (6 if directed else 3)
    np.testing.assert_array_equal(built.to_scipy().toarray(), dense)


def test_a_multigraph_keeps_its_lone_nodes_and_counts_its_parallel_edges():
    theirs = nx.MultiDiGraph([("a", 1), ("a", 1), ("a", 2.5)])
    theirs.add_node((0, 0))
    ranks = graph.pagerank(graph.from_networkx(theirs))
    assert ranks.to_dict() == pytest.approx(nx.pagerank(theirs, tol=1e-12))


@pytest.mark.parametrize(
    "call, kind, text",
    [
        (lambda: graph.load("no such file"), lockstep.LoadError, "no such file"),
        (lambda: graph.load(b"no \xff file"), lockstep.LoadError, r"no \\xff file"),
        (lambda: graph.load("a\0b"), ValueError, "null byte"),
        (lambda: graph.load("f", format="dot"), ValueError, "format must be one of 'edges'"),
        (lambda: graph.load("f", separator="::"), ValueError, "one ASCII character"),
        (lambda: graph.generate("ring:3"), lockstep.Error, "kron"),
        (lambda: graph.from_edges([0, 1], [1]), ValueError, "equally long"),
        (lambda: graph.from_edges([[0, 1, 2]]), ValueError, r"shape \(edges, 2\)"),
        (lambda: graph.from_edges([0.5], [1]), TypeError, "not float64"),
        (lambda: graph.from_edges([2**63], [1], relabel=True), TypeError, "of one type"),
        (lambda: graph.from_edges(["a", np.nan], ["b", "a"]), TypeError, "edge 1 has nan"),
        (lambda: graph.from_edges([1, 2], [None, 1]), TypeError, "edge 0 has None"),
        (lambda: graph.from_edges(np.array([[1, np.nan]], object)), TypeError, "edge 0 has nan"),
        (lambda: graph.from_edges([("1", "a"), ("a", 1)]), TypeError, "edge 1 has 1;"),
        (lambda: graph.from_edges(["1"], [1]), TypeError, "all strings or all integers"),
        (lambda: graph.from_edges([0], np.ma.array([1], mask=True)), ValueError, "masked"),
        (lambda: graph.from_edges([0], [1], np.ma.array([1], mask=True)), ValueError, "masked"),
        (lambda: graph.from_networkx(nx.Graph(), weight=max), TypeError, "cannot be a function"),
        (lambda: graph.from_edges([-1], [1]), ValueError, "relabel=True"),
        (lambda: graph.from_edges([2**32], [1]), ValueError, "relabel=True"),
        (lambda: graph.from_edges([5], [1], vertex_count=2), lockstep.Error, "only 2 vertices"),
        (lambda: graph.from_edges([0], [1], [1, 2]), lockstep.Error, "2 weights for 1 edges"),
        (lambda: graph.from_edges([0], [1], [1j]), TypeError, "real numbers"),
        (lambda: graph.from_scipy(np.eye(2)), TypeError, "sparse"),
        (lambda: graph.from_scipy(scipy.sparse.eye(2, 3)), ValueError, "square"),
        (lambda: graph.from_scipy(scipy.sparse.eye(2, k=1), directed=False), ValueError, "symm"),
    ],
)
def test_bad_input(call, kind, text):
    with pytest.raises(kind, match=text):
        call()
