"""Data for the estimators' tests, and each estimator beside scikit-learn's."""

import numpy as np
from sklearn import cluster, linear_model, neighbors

from hotkiln import estimators

THEIRS = {
    "KMeans": cluster.KMeans,
    "NearestNeighbors": neighbors.NearestNeighbors,
    "KNeighborsClassifier": neighbors.KNeighborsClassifier,
    "KNeighborsRegressor": neighbors.KNeighborsRegressor,
    "LogisticRegression": linear_model.LogisticRegression,
}

# With these, both libraries give the same results on `blobs`.
OPTIONS = {
    "KMeans": {"n_clusters": 3, "init": np.eye(3, 4) * 2},
    "NearestNeighbors": {"n_neighbors": 3},
    "KNeighborsClassifier": {"weights": "distance"},
    "KNeighborsRegressor": {"weights": "distance"},
    "LogisticRegression": {"tol": 1e-9, "max_iter": 500},
}


def pair(name, **options):
    """Ours and scikit-learn's."""
    return getattr(estimators, name)(**options), THEIRS[name](**options)


def usual_pair(name):
    return pair(name, **OPTIONS[name])


def blobs(rows=90, classes=3, features=4, seed=0):
    """Overlapping classes. RandomState's numbers are the same in every NumPy, as fixtures need."""
    labels = np.arange(rows) % classes
    noise = np.random.RandomState(seed).standard_normal((rows, features))
    return noise + 2 * np.eye(classes, features)[labels], labels


QUERIES, ANSWERS = blobs(30, seed=1)


def results(estimator, queries):
    """What each of its methods for new rows gives."""
    found = {
        method: getattr(estimator, method)(queries)
        for method in ("predict", "predict_proba", "decision_function", "transform")
        if hasattr(estimator, method)
    }
    if hasattr(estimator, "kneighbors"):
        found["distances"], found["indices"] = estimator.kneighbors(queries)
    return found


def assert_same(ours, theirs, tolerance=1e-5):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        ours, theirs = list(ours.values()), list(theirs.values())
    if isinstance(theirs, (list, tuple)):
        for one, other in zip(ours, theirs, strict=True):
            assert_same(one, other, tolerance)
        return
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    if theirs.dtype.kind == "f":
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(ours, theirs)
