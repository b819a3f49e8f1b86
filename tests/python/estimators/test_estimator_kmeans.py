"""KMeans, against scikit-learn's."""

import numpy as np
import pytest
from estimator_cases import QUERIES, assert_same, blobs, pair, results, usual_pair
from sklearn.exceptions import ConvergenceWarning

from hotkiln.estimators import KMeans


@pytest.mark.parametrize("dtype", ["float64", "float32", "uint8"])
@pytest.mark.parametrize("weights", [None, np.linspace(0, 3, 90)])
def test_a_fit_from_the_same_start(dtype, weights):
    X, queries = ((rows * 20 + 100).astype(dtype) for rows in (blobs()[0], QUERIES))
    both = pair("KMeans", n_clusters=3, init=X[:3] + 0.3)
    ours, theirs = (each.fit(X, sample_weight=weights) for each in both)
    assert_same([ours.cluster_centers_, ours.labels_], [theirs.cluster_centers_, theirs.labels_])
    assert_same(results(ours, queries), results(theirs, queries), 1e-4)
    assert ours.n_iter_ == theirs.n_iter_
    assert ours.inertia_ == pytest.approx(theirs.inertia_, rel=1e-5)
    assert ours.score(X, sample_weight=weights) == pytest.approx(-theirs.inertia_, rel=1e-5)


def test_a_function_gives_the_start_of_each_run_and_the_best_wins():
    def some_rows(X, k, random_state):
        return X[random_state.permutation(len(X))[:k]]

    X = blobs()[0]
    ours, theirs = (e.fit(X) for e in pair("KMeans", init=some_rows, random_state=0, max_iter=3))
    assert_same(ours.cluster_centers_, theirs.cluster_centers_)
    assert ours.set_params(n_init=1).fit(X).inertia_ > theirs.inertia_ * 1.001


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_random_state_decides_the_seeds(init):
    X = blobs()[0]
    states = 1, np.random.RandomState(1), 2
    first, same, other = (KMeans(init=init, n_init=1, random_state=s).fit(X) for s in states)
    assert first.inertia_ == same.inertia_ != other.inertia_
    assert first.set_params(n_init=4, random_state=2).fit(X).inertia_ < other.inertia_


def test_named_features_out():
    pytest.importorskip("pandas")
    both = (each.set_output(transform="pandas") for each in usual_pair("KMeans"))
    ours, theirs = (each.fit_transform(blobs()[0]) for each in both)
    assert list(ours.columns) == list(theirs.columns) == ["kmeans0", "kmeans1", "kmeans2"]
    assert_same(ours, theirs)


def test_warnings_and_refusals(capsys):
    X = blobs()[0]
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(2\)"):
        KMeans(3, random_state=0).fit(X[[0, 1, 0, 1]])
    with pytest.warns(RuntimeWarning, match="n_init=5"):
        fitted = KMeans(3, init=X[:3], n_init=5, verbose=1).fit(X)
    assert capsys.readouterr().out.count("Iteration") == fitted.n_iter_
    with pytest.raises(ValueError, match=r"initial centers \(2, 4\)"):
        KMeans(3, init=X[:2]).fit(X)
    with pytest.raises(ValueError, match="n_samples=2 should be >= n_clusters=3"):
        KMeans(3).fit(X[:2])
