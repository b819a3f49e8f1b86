"""The neighbour estimators, against scikit-learn's."""

import numpy as np
import pytest
from estimator_cases import QUERIES, assert_same, blobs, pair

from hotkiln import estimators
from hotkiln.estimators import _radius

WEIGHTS = ["uniform", "distance", lambda distances: np.exp(-distances)]


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "kd_tree", "leaf_size": 5, "n_jobs": 1},
        {"p": 1},
        {"metric": "cityblock"},
        {"p": None, "metric_params": {"p": 1}},
        {"metric": "cosine"},
    ],
)
def test_searches_and_graphs(options):
    radius = 0.3 if options.get("metric") == "cosine" else 2.5
    ours, theirs = (e.fit(blobs()[0]) for e in pair("NearestNeighbors", radius=radius, **options))
    assert ours.effective_metric_ == theirs.effective_metric_
    for X in QUERIES, None:
        assert_same(ours.kneighbors(X), theirs.kneighbors(X), 1e-12)
        assert_same(ours.kneighbors(X, 2, False), theirs.kneighbors(X, 2, False))
        for graph in "kneighbors_graph", "radius_neighbors_graph":
            for mode in "connectivity", "distance":
                found, expected = (getattr(each, graph)(X, mode=mode) for each in (ours, theirs))
                assert type(found) is type(expected)
                assert_same(found.toarray(), expected.toarray(), 1e-12)


def test_float32_rows_have_float64_distances():
    X = blobs()[0].astype("float32")
    ours, theirs = (each.fit(X) for each in pair("NearestNeighbors"))
    assert_same(ours.kneighbors(), theirs.kneighbors(), 1e-12)


@pytest.mark.parametrize("radius", [0, 1, 3, np.inf])
def test_radii_that_hold_no_row_some_or_all(radius, monkeypatch):
    monkeypatch.setattr(_radius, "_MOST_PAIRS", 900)
    X = blobs(300)[0].round()  # so that many rows are exactly on the boundary
    queries = QUERIES[:8].round()
    ours, theirs = (each.fit(X) for each in pair("NearestNeighbors"))
    distances, indices = ours.radius_neighbors(queries, radius)
    expected = theirs.radius_neighbors(queries, radius, sort_results=True)
    assert distances.shape == indices.shape == (8,)
    assert_same(list(distances), list(expected[0]), 1e-12)
    assert_same(list(map(np.sort, indices)), list(map(np.sort, expected[1])))


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize(("classes", "k"), [(3, 4), (30, 2)])
def test_votes_with_ties_and_zero_distances(weights, classes, k):
    X, y = blobs(classes=classes)
    X[1] = X[2] = X[5]  # the first of these does not have the lowest class
    labels = np.array([f"class {number:02}" for number in range(classes)])[::-1][y]
    queries = np.concatenate([QUERIES, X[10:20]])
    if k > 3:
        queries[0] = X[5]
    options = {"n_neighbors": k, "weights": weights, "algorithm": "brute"}
    ours, theirs = (each.fit(X, labels) for each in pair("KNeighborsClassifier", **options))
    # Which of several equal rows is the k-th neighbour is up to each of scikit-learn's algorithms.
    distances = theirs.kneighbors(queries, k + 1)[0]
    queries = queries[distances[:, -1] > distances[:, -2] + 1e-6]
    theirs.set_params(algorithm="kd_tree").fit(X, labels)
    shares = theirs.predict_proba(queries)
    assert weights != "uniform" or ((shares == shares.max(1, keepdims=True)).sum(1) > 1).any()
    assert_same(ours.predict_proba(queries), shares, 1e-12)
    assert_same(ours.predict(queries), theirs.predict(queries))


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("shape", [(90,), (90, 1), (90, 3)])
def test_regression(weights, shape):
    X, y = blobs()[0], np.random.default_rng(0).standard_normal(shape)
    queries = np.concatenate([QUERIES, X[:5]])
    ours, theirs = (each.fit(X, y) for each in pair("KNeighborsRegressor", weights=weights))
    assert_same(ours.predict(queries), theirs.predict(queries), 1e-12)
    assert ours.score(None, y) == pytest.approx(theirs.score(None, y))


def test_several_outputs_with_any_integers():
    X, y = blobs()
    y = np.stack([np.array([2**62, -7, 5])[y], np.arange(90) % 2], axis=1)
    ours, theirs = (each.fit(X, y) for each in pair("KNeighborsClassifier"))
    assert_same(ours.classes_, theirs.classes_)
    for queries in QUERIES, None:
        assert_same(ours.predict(queries), theirs.predict(queries))
        assert_same(ours.predict_proba(queries), theirs.predict_proba(queries), 1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "chebyshev"}, "metric='chebyshev' is not supported"),
        ({"metric": "precomputed"}, "metric='precomputed' is not supported"),
        ({"metric": max}, "metric=.* is not supported"),
        ({"p": 3}, "p=3 is not supported"),
        ({"metric_params": {"w": np.ones(4)}}, r"metric_params \['w'\] is not supported"),
        ({"n_neighbors": 91}, "n_neighbors = 91, n_samples_fit = 90"),
        ({"weights": np.zeros_like}, "zero weights"),
        ({"weights": "rank"}, "'weights' parameter"),
    ],
)
def test_refusals_name_the_option(options, message):
    with pytest.raises(ValueError, match=message):
        estimators.KNeighborsClassifier(**options).fit(*blobs()).predict(QUERIES)


@pytest.mark.parametrize("radius", [-1, np.nan, "wide", [1, 2]])
def test_a_bad_radius_is_refused(radius):
    with pytest.raises(ValueError, match="radius must be"):
        estimators.NearestNeighbors().fit(blobs()[0]).radius_neighbors(QUERIES, radius)
