"""The scikit-learn estimators, on host data that does not fit."""

import numpy as np
import pytest
from kmeans_reference import blobs
from large_cases import assert_same_arrays, only_free
from logistic_reference import problem
from sklearn.base import clone

from hotkiln.estimators import KMeans, LogisticRegression


def test_kmeans(placed):
    data, weights = blobs(2, 6000, 13), np.arange(6000) % 3
    expected = KMeans(3, init=data[:3], max_iter=1).fit(data, sample_weight=weights)
    assert not placed()
    with only_free(500_000):
        found = clone(expected).fit(data, sample_weight=weights)
        assert placed()[-1][1] > 0
        labels = found.predict(data)
        assert placed()[-1][1] > 0
        assert found.score(data, sample_weight=weights) == pytest.approx(-expected.inertia_, 1e-6)
    assert_same_arrays(
        (found.cluster_centers_, found.labels_, labels),
        (expected.cluster_centers_, expected.labels_, expected.labels_),
    )


@pytest.mark.parametrize(("solver", "features"), [("lbfgs", 7), ("liblinear", 6)])
def test_logistic_regression(solver, features, placed):
    data, codes = problem(1500, features, 2)
    names = np.array(["no", "yes"])[codes]
    expected = LogisticRegression(solver=solver, intercept_scaling=2).fit(data, names)
    with only_free(data.nbytes):
        found = clone(expected).fit(data, names)
        assert placed()[-1][1] > 0
        predicted = expected.predict(data)
        assert placed()[-1][1] > 0
    assert (predicted == expected.predict(data)).all()
    for ours, right in (found.coef_, expected.coef_), (found.intercept_, expected.intercept_):
        assert (ours.shape, ours.dtype) == (right.shape, right.dtype)
        np.testing.assert_allclose(ours, right, atol=1e-3)
