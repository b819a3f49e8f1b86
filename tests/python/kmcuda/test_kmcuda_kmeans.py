"""kmeans_cuda against kmcuda's loop in NumPy, and against scikit-learn."""

import sys
import time

import numpy as np
import pytest
from kmcuda_reference import blobs, distances, lloyd, logged_counts, nearest, unit
from sklearn.cluster import KMeans

from libKMCUDA import kmeans_cuda, supports_fp16

SEEDINGS = ["k-means++", "random", "afk-mc2"]


@pytest.fixture
def follows_the_reference(capfd):
    def fit(rows, start, tolerance=0.0, metric="L2"):
        centroids, labels, distance = kmeans_cuda(
            rows, len(start), tolerance, start, 0.1, metric, True, 0, 0, 1
        )
        expected, counts = lloyd(rows, start, tolerance, metric)
        assert logged_counts(capfd.readouterr().out) == counts
        assert (centroids.dtype, labels.dtype) == (rows.dtype, np.uint32)
        np.testing.assert_allclose(centroids, expected, np.finfo(rows.dtype).eps, atol=1e-7)
        np.testing.assert_array_equal(labels, nearest(rows, centroids, metric))
        members = labels < len(start)
        own = distances(rows[members], centroids, metric)[np.arange(members.sum()), labels[members]]
        assert distance == pytest.approx(own.mean(), rel=2e-7)
        return centroids, labels, counts

    return fit


@pytest.mark.parametrize("tolerance", [0, 0.01, 0.1])
def test_the_loop_stops_by_reassignments(follows_the_reference, tolerance):
    rows = blobs()
    assert len(follows_the_reference(rows, rows[:12], tolerance)[2]) > 2


def test_the_threshold_is_reached_in_float32(capfd):
    """The second assignment moves 1 row of 100, and float32's 0.01 is just under a hundredth."""
    rows = np.zeros((100, 6), "float32")
    rows[:, 0] = [0] * 50 + [4] + [10] * 49
    kmeans_cuda(rows, 2, 0.01, init=rows[[0, 50]], verbosity=1)
    output = capfd.readouterr().out
    assert output.startswith("reassignments threshold: 1\n")
    assert logged_counts(output) == [100, 1]


def test_a_converged_fit_is_scikit_learns():
    rows = blobs()
    centroids, labels = kmeans_cuda(rows, 12, tolerance=0, init=rows[:12])
    theirs = KMeans(12, init=rows[:12].astype(float), n_init=1, tol=0).fit(rows.astype(float))
    np.testing.assert_array_equal(labels, theirs.labels_)
    np.testing.assert_allclose(centroids, theirs.cluster_centers_, atol=1e-6)


def test_a_tolerance_of_one_predicts(follows_the_reference):
    start = blobs(12, seed=1)
    np.testing.assert_array_equal(follows_the_reference(blobs(), start, 1.0)[0], start)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_the_angular_metric(follows_the_reference, dtype):
    rows = unit(blobs()).astype(dtype)
    follows_the_reference(rows, rows[:12], 0.01, "cos")


def test_an_angular_fit_ends_though_rounding_keeps_moving_its_rows(capfd):
    rng = np.random.default_rng(0)
    rows = unit((blobs(3)[rng.integers(3, size=150)] * rng.uniform(1, 9, (150, 1))).astype("f4"))
    centroids, labels = kmeans_cuda(rows, 30, 0, rows[:30], metric="cos", verbosity=1)
    assert len(logged_counts(capfd.readouterr().out)) <= 101
    np.testing.assert_allclose(centroids[labels], rows, atol=1e-6)


def test_float16_labels_belong_to_the_rounded_centroids(follows_the_reference):
    rows = blobs(dtype="float16") + 300  # halves are a quarter apart, and their squares overflow
    centroids, labels, _ = follows_the_reference(rows, rows[:12])
    assert supports_fp16 is True
    assert (labels != nearest(rows, lloyd(rows, rows[:12], 0)[0])).any()
    assert centroids.dtype == np.float16


def test_emptied_clusters_become_nan_for_good(follows_the_reference):
    rows = blobs()
    start = rows[:12].copy()
    start[0], start[7] = 1000, start[3]
    rows[50, 2] = np.nan
    centroids, labels, _ = follows_the_reference(rows, start)
    assert np.isnan(centroids[[0, 7]]).all() and labels[50] == 12
    again = follows_the_reference(rows, centroids, 1.0)
    np.testing.assert_array_equal(again[0], centroids)
    np.testing.assert_array_equal(again[1], labels)


def test_clusters_can_empty_in_several_iterations(follows_the_reference):
    rows, start = np.zeros((8, 6), "float32"), np.zeros((5, 6), "float32")
    rows[:, 0], start[:, 0] = [0, 0, 0, 1, 9, 10, 10, 10], [-50, -3.5, 5, 13.5, np.nan]
    centroids = follows_the_reference(rows, start)[0]
    np.testing.assert_array_equal(centroids[:, 0], [np.nan, 0.25, np.nan, 9.75, np.nan])


@pytest.mark.parametrize("init", SEEDINGS)
def test_seeds_are_different_finite_rows(init):
    rows = blobs()
    rows[::2, 0], rows[1::4, 5], rows[3::8, 1] = np.nan, np.nan, np.inf
    centroids, labels = kmeans_cuda(rows, 12, tolerance=1, init=init, seed=5)
    assert len(set(map(bytes, centroids)) & set(map(bytes, rows[7::8]))) == 12
    np.testing.assert_array_equal(labels, nearest(rows, centroids))


@pytest.mark.parametrize(
    "spellings",
    [
        ("k-means++", "kmeans++", None, ("kmeans++", 10**6)),
        ("afk-mc2", "afkmc2", ("afkmc2",), ("afkmc2", 0), ("afkmc2", 200)),
        ("random", ("random",)),
    ],
)
def test_the_seed_and_the_method_decide_the_start(spellings):
    def start(init, seed):
        return kmeans_cuda(blobs(), 5, 1, init, seed=seed)[0].tobytes()

    assert len({start(init, 3) for init in spellings} | {start(spellings[0], 3 - 2**32)}) == 1
    others = [init for init in [*SEEDINGS, ("afkmc2", 1)] if init not in spellings]
    assert start(spellings[0], 3) not in {start(spellings[0], 4), *(start(o, 3) for o in others)}


def test_the_default_seed_is_the_time(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1234.5)
    np.testing.assert_equal(kmeans_cuda(blobs(), 5, 1), kmeans_cuda(blobs(), 5, 1, seed=1234))


def test_the_defaults_fit_as_well_as_scikit_learn(capfd):
    rows = blobs()
    centroids, labels = kmeans_cuda(rows, 12, seed=3)
    assert capfd.readouterr().out == ""
    assert centroids.shape == (12, 6) and centroids.flags.c_contiguous
    theirs = KMeans(12, n_init=1, random_state=0).fit(rows)
    assert ((rows - centroids[labels]) ** 2).sum() < 1.05 * theirs.inertia_
    alone = np.empty(1)
    assert {sys.getrefcount(rows), sys.getrefcount(centroids), sys.getrefcount(labels)} == {
        sys.getrefcount(alone)
    }


def test_fewer_distinct_rows_than_clusters():
    rows = np.tile(blobs(3), (10, 1))
    centroids, labels = kmeans_cuda(rows, 5, seed=0)
    np.testing.assert_array_equal(centroids[labels], rows)
    assert np.isnan(centroids).all(axis=1).sum() == 2


@pytest.mark.parametrize(
    "convert",
    [
        *(lambda rows, t=t: rows.astype(t) for t in ("f8", "u1", "i2", "i8", ">f4")),
        np.ndarray.tolist,
        np.asfortranarray,
        lambda rows: np.repeat(rows, 2, axis=0)[::2],
    ],
)
def test_any_real_matrix_is_taken_as_float32(convert):
    rows = np.random.default_rng(0).integers(200, size=(40, 6)).astype("float32")
    centroids, labels = kmeans_cuda(convert(rows), 3, 0.5, convert(rows[:3]))
    assert centroids.dtype == np.float32
    np.testing.assert_allclose(centroids, lloyd(rows, rows[:3], 0.5)[0], 1e-7)
    np.testing.assert_array_equal(labels, nearest(rows, centroids))


def test_the_log(capfd):
    kmeans_cuda(blobs(), 5, 1, "random", average_distance=True, verbosity=1)
    assert capfd.readouterr().out.splitlines() == [
        "reassignments threshold: 600",
        "randomly picking initial centroids...",
        "done",
        "iteration 1: 600 reassignments",
        "calculating the average distance...",
    ]
    kmeans_cuda(blobs(), 5, 1, "random", verbosity=2)
    assert capfd.readouterr().out.endswith("reassignments\nreturn kmcudaSuccess\n")
