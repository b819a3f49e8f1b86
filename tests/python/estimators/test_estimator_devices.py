"""Device arrays: the results of host data, with nothing large going through the host."""

import pickle

import numpy as np
import pytest
from estimator_cases import (
    ANSWERS,
    QUERIES,
    THEIRS,
    assert_same,
    blobs,
    pair,
    results,
    usual_pair,
)
from sklearn.model_selection import cross_val_score

import hotkiln as hk
from hotkiln import estimators


class Foreign:
    """Another library's array, which offers only its shape and the CUDA Array Interface."""

    def __init__(self, host):
        self.array, self.shape = hk.asarray(host), host.shape
        hk.synchronize()
        self.__cuda_array_interface__ = {
            "version": 3,
            "shape": host.shape,
            "typestr": host.dtype.str,
            "data": (self.array.address, True),
        }


@pytest.fixture(
    params=[
        "hotkiln",
        "interface",
        pytest.param("torch", marks=pytest.mark.gpu),
        pytest.param("cupy", marks=pytest.mark.gpu),
    ]
)
def upload(request):
    if request.param == "interface":
        return Foreign
    library = pytest.importorskip(request.param)
    if request.param == "torch":
        return lambda host: library.tensor(host, device="cuda")
    return library.asarray


@pytest.mark.parametrize("name", THEIRS)
def test_device_arrays_stay_on_the_device(name, upload, monkeypatch):
    (X, y), (ours, theirs) = blobs(), usual_pair(name)
    weights = np.linspace(0.5, 2, len(ANSWERS))
    download = hk.Array.numpy

    def download_a_few_values(array, **options):
        assert array.size <= 3
        return download(array, **options)

    with monkeypatch.context() as patch:
        patch.setattr(hk.Array, "numpy", download_a_few_values)
        found = results(ours.fit(upload(X), upload(y)), upload(QUERIES))
        if hasattr(ours, "score"):
            score = ours.score(upload(QUERIES), upload(ANSWERS), upload(weights))
    assert all(isinstance(result, hk.Array) for result in found.values())
    expected = results(theirs.fit(X, y), QUERIES)
    assert_same(found, expected)
    if hasattr(ours, "score"):
        assert score == pytest.approx(theirs.score(QUERIES, ANSWERS, weights))

    found = results(ours, QUERIES)
    assert all(isinstance(result, np.ndarray) for result in found.values())
    assert_same(found, expected)


def test_starting_centres_and_weights_on_the_device(upload):
    X, weights = blobs()[0], np.linspace(0.5, 2, 90)
    ours = estimators.KMeans(3, init=upload(X[:3]))
    ours.fit(upload(X), sample_weight=upload(weights))
    theirs = pair("KMeans", n_clusters=3, init=X[:3])[1].fit(X, sample_weight=weights)
    assert_same(ours.cluster_centers_, theirs.cluster_centers_)
    assert isinstance(pickle.loads(pickle.dumps(ours)).init, np.ndarray)


@pytest.mark.parametrize("name", ["KNeighborsClassifier", "LogisticRegression"])
def test_device_rows_with_host_labels_and_the_reverse(name):
    (X, y), (ours, theirs) = blobs(), usual_pair(name)
    words = np.array(["pear", "fig", "apple"])
    expected = theirs.fit(X, y).predict(QUERIES)
    assert_same(ours.fit(X, hk.asarray(y)).predict(QUERIES), expected)
    ours.fit(hk.asarray(X), words[y])
    assert_same(ours.predict(hk.asarray(QUERIES)), words[expected])
    assert ours.score(hk.asarray(QUERIES), words[ANSWERS]) == theirs.score(QUERIES, ANSWERS)


@pytest.mark.parametrize("name", ["KNeighborsClassifier", "KNeighborsRegressor"])
def test_scores_of_several_outputs_one_of_them_constant(name):
    X, y = blobs()
    y, answers = (np.stack([labels % 2, labels * 0], axis=1) for labels in (y, ANSWERS))
    ours, theirs = pair(name)
    ours.fit(hk.asarray(X), hk.asarray(y))
    for truth in answers, answers + np.array([0, 1]):
        score = ours.score(hk.asarray(QUERIES), hk.asarray(truth))
        assert score == pytest.approx(theirs.fit(X, y).score(QUERIES, truth))


def test_cross_validation_splits_device_arrays():
    (X, y), (ours, theirs) = blobs(), pair("KNeighborsClassifier")
    scores = cross_val_score(ours, hk.asarray(X), hk.asarray(y), cv=2, error_score="raise")
    assert_same(scores, cross_val_score(theirs, X, y, cv=2))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.ones(4), np.arange(4), "Expected 2D array"),
        (np.ones((0, 4)), np.arange(0), "at least 1 sample"),
        (np.ones((4, 4), complex), np.arange(4), "Complex"),
        (np.ones((4, 4)), np.arange(3), "inconsistent numbers of samples"),
        (np.ones((4, 4)), np.ones((4, 2)), "1d array"),
        (np.ones((4, 4)), np.arange(4) / 2, "continuous"),
        (np.ones((4, 4)), np.array([0, 1, 1, np.nan]), "NaN"),
    ],
)
def test_bad_device_arrays_are_refused(X, y, message):
    with pytest.raises(ValueError, match=message):
        estimators.LogisticRegression().fit(hk.asarray(X), hk.asarray(y))
