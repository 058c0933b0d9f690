from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import graphveil as gv


def mixing(graph):
    return np.mean(np.not_equal(*graph.communities[graph.edges.T]))


@pytest.mark.parametrize(
    ("min_community", "edges", "communities"),
    [
        (10, [17022, 17448, 17874, 18158, 18510, 18839], [25] * 6),
        (30, [17311, 17777, 18039, 18414, 18587, 18673], [18] * 6),
        (60, [17234, 17969, 18173, 18504, 18721, 18835], [12] + [13] * 5),
    ],
)
def test_the_papers_graphs(min_community, edges, communities):
    graphs = [gv.paper_lfr(mu, min_community) for mu in (0.01, 0.1, 0.2, 0.3, 0.4, 0.5)]
    assert [graph.n_edges for graph in graphs] == edges
    assert [len(graph.labels) for graph in graphs] == communities


def test_the_papers_features_are_drawn_as_the_authors_drew_them():
    graph, random = gv.paper_lfr(0.3, 30, sigma_c=5), np.random.RandomState(7)
    centroids = random.multivariate_normal(np.zeros(32), 5 * np.eye(32), 18)
    features = [random.multivariate_normal(centroids[label], np.eye(32)) for label in graph.communities]
    np.testing.assert_allclose(graph.features, features, rtol=0, atol=1e-12)
    assert (len(graph.members(17)), graph.members(17)[0]) == (38, 34)


def test_values_off_the_papers_grid():
    graph = gv.paper_lfr(0.25, 20, 0.3)
    assert np.bincount(graph.communities).min() >= 20
    assert mixing(gv.paper_lfr(0.2)) < mixing(graph) < mixing(gv.paper_lfr(0.3))
    with pytest.raises(ValueError, match="raise min_community or mu"):
        gv.paper_lfr(0.01, 5)
    assert gv.paper_lfr(graph_seed=1).n_edges != gv.paper_lfr().n_edges


@pytest.mark.parametrize(
    "arguments",
    [
        *({"mu": 0.01, "seed": seed} for seed in range(10)),
        *({"mu": mu} for mu in (0, 0.3, 0.5, 1)),
        {"n": 5000, "mu": 0.3, "average_degree": 6},
        {"mu": 0.01, "min_community": 60, "max_community": 100, "max_degree": 100},
        {"n": 100, "mu": 0.5, "average_degree": 15, "min_community": 10, "community_exponent": 1.5},
    ],
)
def test_lfr_delivers_its_mixing_degree_and_sizes(arguments):
    graph = gv.lfr(**arguments)
    assert mixing(graph) == pytest.approx(arguments["mu"], abs=0.02)
    assert graph.degrees.mean() == pytest.approx(arguments.get("average_degree", 25), rel=0.05)
    assert np.bincount(graph.communities).min() >= arguments.get("min_community", 10)


def test_lfr_is_seeded_heavy_tailed_and_takes_sigma_c_as_a_deviation():
    graph = gv.lfr(sigma_c=3, seed=4)
    assert graph.fingerprint == gv.lfr(sigma_c=3, seed=4).fingerprint != gv.lfr(sigma_c=3, seed=5).fingerprint
    assert graph.degrees.max() > 4 * np.median(graph.degrees)
    assert graph.centroids.std() == pytest.approx(3, rel=0.1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"average_degree": 50, "max_community": 20}, "average_degree 50 .* max_community is 20"),
        ({"n": 100, "min_community": 60, "max_community": 70}, "cannot be split"),
        ({"n": 60, "min_community": 60, "average_degree": 10}, "cannot carry"),
        ({"mu": 1.5}, "mu must be"),
        ({"n": 10}, "average_degree must be"),
        ({"max_degree": 5}, "max_degree must be"),
    ],
)
def test_lfr_names_the_conflict(arguments, message):
    with pytest.raises(ValueError, match=message):
        gv.lfr(**arguments)


def test_a_seed_gives_the_graph_that_networkit_gave_in_any_thread():
    """The recorded runs were made on graphs whose edges NetworKit 11.3 drew."""
    with ThreadPoolExecutor(3) as pool:
        graphs = pool.map(lambda seed: gv.lfr(1000, 0.3, None, seed=seed), [0, 1, 2] * 2)
    assert [graph.fingerprint[:8] for graph in graphs] == ["3404c986", "10c17066", "0ec04271"] * 2
