"""Graphs, series and fingerprints in each form that Python gives them."""

import pickle
import tracemalloc

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

import mercer
from mercer import kernels

RANDOM = np.random.default_rng(0)
Y = np.arange(40) % 2
GRAPHS = [nx.gnp_random_graph(8 + i % 3, 0.2 + 0.4 * y, seed=i) for i, y in enumerate(Y)]
SERIES = [RANDOM.normal(2 * y, size=(5 + i % 4, 2)) for i, y in enumerate(Y)]
BITS = RANDOM.random((40, 70)) < 0.1 + 0.5 * Y[:, None]
WORDS = ["".join(RANDOM.choice(list("abc" if y else "cde"), 8)) for y in Y]


def labelled(graph, labels):
    nx.set_node_attributes(graph, dict(zip(graph, labels, strict=True)), "label")
    return graph


def test_every_form_of_a_graph_gives_the_same_values():
    graphs = [
        labelled(nx.path_graph("xyz"), "aba"),
        labelled(nx.cycle_graph(3), "aab"),
        labelled(nx.path_graph(3), "abc"),
    ]
    pairs = [(nx.to_numpy_array(g), [g.nodes[n]["label"] for n in g]) for g in graphs]
    sparse = [[scipy.sparse.csr_matrix(a), dict(enumerate(labels))] for a, labels in pairs]
    lists = [(a.astype(int).tolist(), labels) for a, labels in pairs]
    for X in (graphs, pairs, sparse, lists):
        values = kernels.weisfeiler_lehman(1)(X, graphs)
        assert_array_equal(values, [[10, 6, 5], [6, 10, 3], [5, 3, 6]])
    assert kernels.shortest_path()([np.ones((2, 2)) - np.eye(2)], [nx.path_graph(3)]) == 8


def test_every_form_of_a_series_gives_the_same_values():
    padded = np.array([[0, 1, 2], [0, 2, np.nan]])
    for X in ([[0, 1, 2], [0, 2]], padded, padded[:, :, None], padded[:, None, :]):
        assert_allclose(kernels.global_alignment(1)(X)[0], [1, 0.5311120], atol=1e-7)


def test_channels_that_may_be_steps_get_a_warning():
    with pytest.warns(UserWarning, match="2 steps of 30 channels"):
        kernels.global_alignment(1)(RANDOM.normal(size=(3, 2, 30)))


def test_labels_are_compared_by_their_values():
    def is_same(first, second):
        pair = [labelled(nx.empty_graph(1), [label]) for label in (first, second)]
        return kernels.weisfeiler_lehman(0)(pair)[0, 1] == 1

    long = np.zeros(2000)
    changed = long + (np.arange(2000) == 1000)
    assert is_same(1, 1.0) and is_same((1, 2), np.array([1.0, 2.0])) and is_same(long, long.copy())
    assert is_same(0.1, np.float32(0.1)) and is_same({"a", "b"}, {"b", "a"})
    assert not is_same(long, changed) and not is_same(1, "1") and not is_same(0.1, 0.2)


def test_rounding_makes_no_matrix_asymmetric():
    exact = np.array([[0, 0.3, 0], [0.3, 0, 0.3], [0, 0.3, 0]])
    rounded = np.array([[0, 0.1 + 0.2, 6e-17], [0.3, 0, 0.3], [0, 0.3, 0]])
    values = kernels.weisfeiler_lehman(edge_labels=1)([exact, rounded])
    assert_array_equal(values, np.full((2, 2), values[0, 0]))


def test_what_a_kernel_leaves_out_of_a_graph_is_named():
    graph = nx.Graph([(0, 1, {"weight": 2.0}), (1, 2, {"weight": 0.5})])
    nx.set_node_attributes(graph, 1.5, "charge")
    with pytest.warns(UserWarning, match="edge attribute 'weight', the node attribute 'charge'"):
        kernels.shortest_path()([graph])
    with pytest.warns(UserWarning, match="the weights in the adjacency matrices"):
        kernels.shortest_path()([nx.to_numpy_array(graph)])


def test_bool_and_uint8_are_not_copied_to_double():
    shared = BITS.astype(float) @ BITS.T
    expected = shared / (BITS.sum(1)[:, None] + BITS.sum(1) - shared)
    for X in (BITS, BITS.astype(np.uint8), np.asfortranarray(BITS), BITS.astype(float)):
        assert_allclose(kernels.tanimoto()(X), expected)
    counts = np.array([[3, 1, 0], [1, 2, 2]], dtype=np.uint8)
    assert_allclose(kernels.ruzicka()(counts)[0, 1], 2 / 7)
    large = np.tile(BITS, (100, 30))
    tracemalloc.start()
    kernels.tanimoto()(large, large[:2])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < large.nbytes / 2


@pytest.mark.parametrize(
    ("kernel", "X"),
    [
        (kernels.normalize(kernels.wl_assignment()) + 0.01 * kernels.shortest_path(), GRAPHS),
        (kernels.global_alignment(sigma=3, band=6), SERIES),
        (kernels.tanimoto(), BITS),
        (kernels.normalize(kernels.subsequence(2)), WORDS),
    ],
)
def test_estimators_take_them(kernel, X, tmp_path):
    model = mercer.SVC(kernel=kernel, tol=1e-6).fit(X, Y)
    values = model.decision_function(X)
    peer = SVC(kernel="precomputed", tol=1e-6).fit(kernel(X), Y)
    assert_allclose(values, peer.decision_function(kernel(X)), atol=1e-3)
    assert_allclose(kernel(model.support_vectors_, X), kernel(X)[model.support_], atol=1e-12)
    mercer.save(model, tmp_path / "model")
    for copy in (mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.decision_function(X), values)
    assert cross_val_score(mercer.SVC(kernel=kernel, rank=20), X, Y, cv=3).mean() > 0.8
    assert mercer.tune(mercer.SVC(kernel=kernel), X, Y, folds=3).best_score > 0.8
    assert mercer.GaussianProcess(kernel=kernel).fit(X, Y).predict(X, return_std=True)[1].min() >= 0
    assert mercer.check_mercer(kernel, X).witness is None


@pytest.mark.parametrize(
    ("kernel", "X", "cause"),
    [
        ("shortest_path()", [nx.path_graph(2), nx.DiGraph()], "graph 1 .* directed"),
        ("shortest_path()", [np.triu(np.ones((3, 3)))], "symmetric"),
        ("shortest_path()", [(np.eye(3), "ab")], "2 labels for 3 nodes"),
        ("shortest_path()", np.ones((3, 3)), "square adjacency matrix"),
        ("shortest_path()", nx.path_graph(2), "one graph"),
        ("global_alignment()", [[0, np.nan, 2]], "step 1 .* is NaN"),
        ("global_alignment()", [1.0, 2.0], "has shape"),
    ],
)
def test_bad_samples_are_named(kernel, X, cause):
    with pytest.raises(ValueError, match=cause):
        kernels.Kernel(kernel)(X)


def test_support_vectors_keep_edges_labelled_zero():
    rings = [nx.cycle_graph(size) for size in range(3, 9)]
    for ring in rings:
        nx.set_edge_attributes(ring, {edge: edge[0] % 2 for edge in ring.edges}, "label")
    model = mercer.SVC(kernel="weisfeiler_lehman(edge_labels=1)").fit(rings, [0, 1] * 3)
    expected = model.decision_function(rings)[model.support_]
    assert model.decision_function(model.support_vectors_) == pytest.approx(expected)


def test_graphs_with_a_kernel_on_vectors_name_the_cause():
    with pytest.raises(ValueError, match="holds graphs"):
        mercer.SVC().fit([nx.path_graph(3), nx.cycle_graph(4)], [0, 1])


@pytest.mark.parametrize("kernel", ["weisfeiler_lehman(edge_labels=1)", "shortest_path()"])
def test_every_way_to_hold_an_adjacency_matrix_gives_the_same_gram(kernel):
    random = np.random.default_rng(0)
    weights = (1, 2) if "edge" in kernel else (1,)
    uppers = [np.triu(random.choice((0, 0, 0, *weights), (n, n))) for n in (5, 9, 300)]
    matrices = [upper + np.triu(upper, 1).T for upper in uppers]
    labels = [random.integers(3, size=len(matrix)) for matrix in matrices]

    def gram(hold_matrix, hold_labels):
        pairs = zip(map(hold_matrix, matrices), map(hold_labels, labels), strict=True)
        return mercer.Gram(kernel, list(pairs)).matrix()

    expected = gram(np.ndarray.tolist, lambda own: [(label,) for label in own])
    holders = (np.array, np.float32, np.asfortranarray, scipy.sparse.csr_array)
    for hold_matrix in holders:
        for hold_labels in (np.array, np.uint8, np.float64, list, lambda own: own.astype(str)):
            assert_array_equal(gram(hold_matrix, hold_labels), expected)
