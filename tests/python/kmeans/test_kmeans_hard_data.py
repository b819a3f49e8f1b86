"""Data that breaks a 16-bit product, a float32 sum or a naive loop, and large data."""

import math
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from kmeans_reference import assert_nearest, blobs, check_fit, keys_of, lloyd
from sklearn.cluster import KMeans

import hotkiln as hk

either_filter = pytest.mark.parametrize("features", [2, 13])


def hard_data(kind, rows, features):
    rng = np.random.default_rng(1)
    values = blobs(1, rows, features, dtype="float64")
    if kind == "far from the origin":
        return 1e9 + 1e-3 * values
    if kind == "tight clusters far apart":
        return 1e-4 * values + 1e4 * rng.standard_normal((3, features))[rng.integers(3, size=rows)]
    if kind == "features of all scales":
        return values * np.logspace(-12, 12, features)
    if kind == "rows of all scales":
        return values * 10.0 ** rng.uniform(-20, 20, (rows, 1))
    if kind == "outliers":
        values[::97] *= 1e140
        return values
    return values * {"tiny": 1e-140, "huge": 1e140}[kind]


KINDS = ["far from the origin", "tight clusters far apart", "features of all scales"]
KINDS += ["rows of all scales", "outliers", "tiny", "huge"]


@either_filter
@pytest.mark.parametrize("kind", KINDS)
def test_hard_data_gets_float64s_labels(kind, features):
    data = hard_data(kind, 600, features)
    check_fit(data, 70, max_iter=4, tol=None)
    check_fit(data, 70, init=data[:70], max_iter=4, tol=None, metric="cosine")


@pytest.mark.parametrize("features", [2, 13, 128])
def test_rows_on_a_boundary_go_to_the_right_side(features):
    """Rows are near the midpoint of two centres, at every distance down to float64's rounding."""
    rng = np.random.default_rng(2)
    centres = rng.standard_normal((90, features))
    first = rng.integers(90, size=1500)
    second = np.argsort(keys_of(centres, centres), axis=1)[first, 1]
    shares = 0.5 + rng.choice([-1, 1], (1500, 1)) * 10.0 ** rng.uniform(-14, -1, (1500, 1))
    data = shares * centres[first] + (1 - shares) * centres[second]
    assert_nearest(hk.kmeans_assign(data, centres)[1], data, centres)


@pytest.mark.parametrize(
    ("row", "near", "far"),
    [(0.49, [251] * 12 + [250], -250), (0, [250.51] * 12 + [250], -250.49)],
    ids=["the row", "the centres"],
)
def test_rounding_that_all_points_the_wrong_way(row, near, far):
    """Offsets are in float16's steps at 20, and the data's scale leaves the values as they are."""
    signs = np.random.default_rng(3).choice([-1.0, 1.0], (8, 13))
    signs = np.concatenate([signs, -signs])  # so that centring moves nothing
    data, near, far = (signs * (20 + np.array(steps) / 64) for steps in (row, near, far))
    centres = np.concatenate([far, near])
    as_halves = keys_of(data.astype("float16"), centres.astype("float16")).argmin(axis=1)
    assert (as_halves < 16).all() and (keys_of(data, centres).argmin(axis=1) >= 16).all()
    assert_nearest(hk.kmeans_assign(data, centres)[1], data, centres)


def test_a_strips_number_in_a_score_hides_no_rival():
    """With 2^16 centres it takes 12 bits. Rivals share a column, so only strips tell them apart."""
    rng = np.random.default_rng(4)
    data, centres = 4.0 * np.indices((4, 4)).reshape(2, -1).T, 50 + rng.random((2**16, 2))
    first, second = 16 * rng.choice(2**12, (2, 16), replace=False)
    centres[first], centres[second] = data + np.array([1.3, 0]), data - np.array([1.3 + 3e-5, 0])
    np.testing.assert_array_equal(hk.kmeans_assign(data, centres)[1], first)


@either_filter
def test_ties_go_to_the_lower_index(features):
    rng = np.random.default_rng(4)
    data, centres = (rng.integers(3, size=(n, features)).astype("float32") for n in (500, 300))
    labels = hk.kmeans_assign(data, centres)[1]
    np.testing.assert_array_equal(labels, keys_of(data, centres).argmin(axis=1))


@either_filter
def test_zero_rows_and_centres_under_cosine(features):
    data = blobs(5, 400, features)
    centres = np.abs(data[:6])
    data[::9] = centres[3] = 0
    distances, labels = hk.kmeans_assign(data, centres, metric="cosine")
    assert_nearest(labels, data, centres, "cosine")
    assert (labels[::9] == 0).all() and (distances[::9] == 1).all() and (labels == 3).any()
    fit = check_fit(data, 6, init=centres, metric="cosine")
    np.testing.assert_allclose(np.linalg.norm(fit.centers, axis=1), 1, rtol=1e-6)


@pytest.mark.parametrize(("dtype", "outlier"), [("float32", 1e30), ("float64", 1e140)])
def test_an_outlier_costs_the_other_means_no_digit(dtype, outlier):
    data = blobs(6, 800, 13, dtype=dtype)
    data[:, 1] *= 1e-20
    data[799] = outlier
    start = data[[0, 1, 2, 799]]
    labels = keys_of(data, start).argmin(axis=1)
    means = [[math.fsum(c) / len(c) for c in data[labels == i].T.tolist()] for i in range(4)]
    fit = hk.kmeans(data, 4, init=start, max_iter=1)
    np.testing.assert_allclose(fit.centers, means, rtol=np.finfo(dtype).eps)


def test_the_order_of_the_rows_changes_no_bit():
    data, order = blobs(7, 1500, 13, dtype="float64"), np.random.default_rng(7).permutation(1500)
    fits = [hk.kmeans(rows, 11, init=data[:11], tol=None) for rows in (data, data[order])]
    np.testing.assert_array_equal(fits[0].centers, fits[1].centers)
    np.testing.assert_array_equal(fits[0].labels[order], fits[1].labels)


@either_filter
@pytest.mark.parametrize("start", ["far", "equal"])
def test_an_empty_cluster_is_relocated_as_in_scikit_learn(start, features):
    data = blobs(8, 900, features)
    centres = data[:8].copy()
    centres[5] = 1e9 if start == "far" else centres[2]
    fit = check_fit(data, 8, init=centres)
    theirs = KMeans(8, init=centres.astype(float), n_init=1).fit(data.astype(float))
    np.testing.assert_array_equal(fit.labels, theirs.labels_)
    assert fit.n_iter == theirs.n_iter_ and len(set(fit.labels)) == 8


def test_many_empty_clusters_take_the_farthest_rows_in_order():
    data = blobs(9, 3000, 13)
    start = np.repeat(data[:1], 40, axis=0)
    farthest = np.argsort(-keys_of(data, start[:1])[:, 0])[:39]
    fit = hk.kmeans(data, 40, init=start, max_iter=1)
    np.testing.assert_array_equal(fit.centers[1:], data[farthest])
    rest = np.delete(data, farthest, axis=0).astype(float)
    np.testing.assert_allclose(fit.centers[0], rest.mean(axis=0), rtol=1e-7)


@pytest.mark.parametrize("init", ["k-means++", "afk-mc2", "random"])
@pytest.mark.parametrize(("metric", "weighted"), [("l2", False), ("l2", True), ("cosine", False)])
def test_fewer_distinct_rows_than_k(init, metric, weighted):
    data = np.tile(blobs(10, 7, 13, dtype="float64"), (60, 1))
    weights = np.random.default_rng(0).random(420) if weighted else None
    fit = hk.kmeans(data, 20, init=init, metric=metric, weights=weights, tol=None)
    assert fit.converged and fit.n_iter < 10 and np.isfinite(fit.centers).all()
    assert fit.inertia <= (1e-12 if metric == "cosine" else 1e-25 if weighted else 0)


def test_rounding_alone_keeps_no_fit_going():
    """A weighted mean of one row can differ from the row in its last digit."""
    data, weights = blobs(11, 300, 13, dtype="float64"), np.random.default_rng(0).random(300)
    weights[::3] = 0
    assert hk.kmeans(data, 260, weights=weights, tol=0, seed=1).n_iter < 4


def test_crowded_rows_go_on_to_more_careful_filters(run_python):
    """Each remedy must be enough for the data that it is meant for."""
    code = """
        import sys
        import numpy as np
        import hotkiln as hk
        from kmeans_reference import assert_nearest, blobs
        rows = blobs(1, 400, 13, dtype="float64")
        sides = np.where(np.arange(400)[:, None] % 2, 1, -1)
        for data in (rows, rows[np.arange(400) % 3], rows + 1e3 * sides, rows + 1e12 * sides):
            centres = data[:300] * (1 + 1e-15)
            assert_nearest(hk.kmeans_assign(data, centres)[1], data, centres)
            print("done", file=sys.stderr)
    """
    log = run_python(code, {"HOTKILN_LOG": "info"}, cwd=Path(__file__).parent).stderr
    remedies = ["hiding equal centres", "the direct filter", "float64 alone"]
    taken = [[remedy for remedy in remedies if remedy in part] for part in log.split("done")[:4]]
    assert taken == [remedies[:count] for count in range(4)]


def test_values_that_stand_for_missing_crowd_only_their_own_rows(run_python):
    code = """
        from kmeans_reference import blobs, check_fit
        some = slice(0, None, 50)
        for where, value in [(0, 1e12), ((some, 3), 1e20), (some, -9999)]:
            data = blobs(1, 1000, 13)
            data[where] = value
            check_fit(data, 200, init=data[1:201] + 0.01, max_iter=3)
    """
    log = run_python(code, {"HOTKILN_LOG": "info"}, cwd=Path(__file__).parent).stderr
    assert "too many candidates" not in log


def test_a_fit_that_changes_filter_counts_its_changes_once():
    data, steps = blobs(1, 900, 13, dtype="float64"), []
    data[::2] += 3e3
    fit = hk.kmeans(data, 200, init=data[:200], tol=None, progress=steps.append)
    centres, history = lloyd(data, data[:200], fit.n_iter)
    assert max(step.skipped for step in steps) > 0
    changed = [900] + [(a != b).sum() for a, b in pairwise(history)]
    assert [step.changed for step in steps] == changed
    np.testing.assert_allclose(fit.centers, centres, rtol=1e-12, atol=1e-12)


def peak_bytes(device, work):
    device.trim_pool()
    before = device.memory_stats().pool_used
    work()
    return device.memory_stats().pool_peak - before


def test_a_row_costs_its_packed_copy_and_a_few_words(device):
    def peak(rows, k):
        data = hk.asarray(blobs(1, rows, 13))
        return peak_bytes(device, lambda: hk.kmeans(data, k, init="random", max_iter=3))

    packed_row, words = 32, 56
    for k in (8, 256):
        assert 0 < peak(12_000, k) - peak(4000, k) <= 8000 * (packed_row + words)


def test_with_no_room_for_the_direct_filter_the_keys_decide(device):
    values = blobs(1, 1000, 128, dtype="float64")
    easy, hard = hk.asarray(values), hk.asarray(values + 1e4 * (np.arange(1000)[:, None] % 2))
    centres = hk.asarray(hard.numpy()[:80])
    needed = peak_bytes(device, lambda: hk.kmeans_assign(easy, values[:80]))
    assert peak_bytes(device, lambda: hk.kmeans_assign(hard, centres)) > needed
    device.set_pool_limit(device.memory_stats().pool_used + needed)
    try:
        labels = hk.kmeans_assign(hard, centres)[1].numpy()
    finally:
        device.set_pool_limit(None)
    assert_nearest(labels, hard.numpy(), centres.numpy())


@pytest.mark.gpu
@pytest.mark.parametrize(("rows", "features", "k"), [(100_000, 64, 10_000), (1_500_000, 16, 64)])
def test_large_fits_are_exact_repeatable_and_small(rows, features, k, device):
    values = np.random.default_rng(1).random((rows, features), "float32")
    data, fits = hk.asarray(values), []
    for _ in range(2):
        used = peak_bytes(device, lambda: fits.append(hk.kmeans(data, k, max_iter=15)))
        assert used < values.nbytes + 80 * rows + 64 * k * features
    centres, labels = fits[0].centers.numpy(), fits[0].labels.numpy()
    np.testing.assert_array_equal(fits[1].centers.numpy(), centres)
    np.testing.assert_array_equal(hk.knn(centres, data, 1)[1].numpy()[:, 0], labels)
    assert_nearest(labels[-100:], values[-100:], centres)


@pytest.mark.gpu
@pytest.mark.parametrize("k", [40, 1100])
@pytest.mark.parametrize("features", [12, 30, 90, 128, 210, 256, 270, 700])
def test_every_tile_over_several_jobs_for_a_block(features, k):
    """Late iterations search listed rows, and screen others."""
    values = blobs(1, 120_001, features, count=k // 3, spread=1)
    fit = hk.kmeans(values, k, init=values[:k], max_iter=12, tol=None)
    centres = fit.centers.astype(float)
    scores = (centres**2).sum(1) - 2 * values[::5].astype(float) @ centres.T
    np.testing.assert_array_equal(fit.labels[::5], scores.argmin(1))
    np.testing.assert_array_equal(hk.knn(fit.centers, values, 1)[1][:, 0], fit.labels)


@pytest.mark.gpu
def test_more_than_2_to_the_31_elements(device):
    if device.memory_stats().free < 12e9:
        pytest.skip("needs 12 GB of free device memory")
    rows, features, k = 12_500_000, 256, 50
    source = """
        __global__ void fill(unsigned char *data, long long late) {
            long long row = blockIdx.x, feature = threadIdx.x;
            data[row * 256 + feature] = (row % 50 * 5 + feature * 3) % 250 + (row >= late) * 5;
        }"""
    data = hk.empty((rows, features), dtype="uint8")
    hk.Module(source)["fill"](data, rows * 4 // 5, grid=rows, block=256)
    patterns = (np.arange(k)[:, None] * 5 + np.arange(features) * 3) % 250
    fit = hk.kmeans(data, k, init=patterns.astype(float), max_iter=2)
    np.testing.assert_array_equal(fit.labels.numpy(), np.arange(rows, dtype="int32") % k)
    np.testing.assert_array_equal(fit.centers.numpy(), patterns + 1)
    assert fit.inertia == features * rows * (4 * 1**2 + 4**2) // 5
