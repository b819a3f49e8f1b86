"""Fits against NumPy in float64 and scikit-learn, and what the functions accept."""

import pickle
import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kmeans_reference import assert_nearest, blobs, check_fit, keys_of, lloyd
from sklearn.cluster import KMeans

import hotkiln as hk

HERE = Path(__file__).parent


def assert_follows_scikit_learn(data, start, weights=None, **options):
    fit = check_fit(data, len(start), init=start, weights=weights, **options)
    theirs = KMeans(len(start), init=start.astype(float), n_init=1, **options)
    theirs.fit(data.astype(float), sample_weight=weights)
    assert fit.n_iter == theirs.n_iter_
    np.testing.assert_array_equal(fit.labels, theirs.labels_)
    rtol = 1e-11 if fit.centers.dtype == float else 1e-7
    np.testing.assert_allclose(fit.centers, theirs.cluster_centers_, rtol=rtol, atol=1e-12)
    np.testing.assert_allclose(fit.inertia, theirs.inertia_, rtol=1e-9)
    return fit


@pytest.mark.parametrize(
    ("rows", "features", "k"),
    [(1500, 2, 30), (1500, 13, 40), (1100, 128, 150), (700, 250, 20), (300, 401, 9), (90, 13, 1)],
)
def test_a_fit_follows_scikit_learn(rows, features, k):
    data = blobs(1, rows, features)
    assert assert_follows_scikit_learn(data, data[:k]).converged


@pytest.mark.parametrize(
    ("dtype", "result"),
    [("float16", "float32"), ("uint8", "float32"), ("float64", "float64"), ("int64", "float64")],
)
def test_each_type_is_read_as_it_is(dtype, result):
    data = blobs(2, 900, 13, dtype=dtype)
    start = data[:17] + np.random.default_rng(0).random((17, 13))  # so that integers do not tie
    assert assert_follows_scikit_learn(data, start).centers.dtype == result


def test_tol_and_max_iter_mean_what_they_do_in_scikit_learn():
    data = 1000 + blobs(3, 2000, 2) * np.float32([1, 30])
    data = data.astype(float)
    counts = [
        assert_follows_scikit_learn(data, data[:25], tol=tol).n_iter for tol in (0, 1e-3, 0.1)
    ]
    assert counts[0] > counts[1] > counts[2]
    assert not assert_follows_scikit_learn(data, data[:25], max_iter=3).converged
    assert hk.kmeans(data, 25, init=data[:25], tol=None).n_iter == counts[0]


def test_no_iteration_gives_the_starting_centres():
    data = blobs(4, 300, 13)
    fit = check_fit(data, 5, init=data[:5], max_iter=0)
    assert fit.n_iter == 0 and (fit.centers == data[:5]).all()


def test_weights_follow_scikit_learn():
    data, weights = blobs(5, 1200, 13), np.random.default_rng(5).exponential(size=1200)
    weights[100::7] = 0
    assert_follows_scikit_learn(data, data[:20], weights)


@pytest.mark.parametrize(("features", "weighted"), [(2, False), (13, True)])
def test_cosine_is_spherical_k_means(features, weighted):
    rng = np.random.default_rng(6)
    data = (blobs(6, 1000, features) * 10.0 ** rng.integers(-8, 8, (1000, 1))).astype("float32")
    weights = rng.random(1000) if weighted else None
    fit = check_fit(data, 9, init=data[:9], metric="cosine", weights=weights, max_iter=6, tol=None)
    expected, _ = lloyd(data, data[:9], fit.n_iter, "cosine", weights)
    np.testing.assert_allclose(fit.centers, expected, atol=1e-7)


@pytest.mark.parametrize("features", [2, 13])
def test_pruning_skips_rows_and_changes_no_iteration(features):
    data, steps = blobs(7, 3000, features), []
    fit = hk.kmeans(data, 20, init=data[:20], tol=None, progress=steps.append)
    centres, history = lloyd(data, data[:20], fit.n_iter)
    changed = [3000] + [(a != b).sum() for a, b in pairwise(history)]
    assert [step.changed for step in steps] == changed and changed[-1] == 0
    assert steps[0].skipped == 0 and max(step.skipped for step in steps) > 2000
    np.testing.assert_allclose(fit.centers, centres, rtol=1e-7)


def test_screening_against_the_centres_that_moved_changes_no_iteration(run_python):
    """A device with more multiprocessors needs a larger fit for this to pay."""
    code = """
        import hotkiln as hk
        from kmeans_reference import blobs
        from sklearn.cluster import KMeans
        k = int(130 * max(4, hk.Device().multiprocessors) ** 0.5)
        for features in (2, 13):
            data = blobs(1, 50 * k, features, count=k // 4, spread=100 / features**2)
            ours = hk.kmeans(data, k, init=data[:k], max_iter=18, tol=0)
            theirs = KMeans(k, init=data[:k].astype(float), n_init=1, max_iter=18, tol=0)
            assert abs(ours.centers - theirs.fit(data.astype(float)).cluster_centers_).max() < 1e-5
    """
    log = run_python(code, {"HOTKILN_LOG": "debug"}, cwd=HERE).stderr
    assert len(re.findall(r": [1-9]\d* rows screened", log)) > 5


@given(
    rows=st.integers(1, 300),
    features=st.sampled_from([2, 5, 13, 16, 120]),
    k=st.integers(1, 200),
    metric=st.sampled_from(["l2", "cosine"]),
    offset=st.sampled_from([0, 1e4]),
)
def test_padding_never_wins(rows, features, k, metric, offset):
    """The centres lie to one side, so a row of zeros would be nearer than any."""
    data, centres = blobs(rows, rows, features) + offset, blobs(k, k, features) + offset + 50
    distances, labels = hk.kmeans_assign(data, centres, metric=metric)
    keys = assert_nearest(labels, data, centres, metric)
    expected = np.sqrt(keys) if metric == "l2" else keys
    np.testing.assert_allclose(distances, expected, rtol=2e-7, atol=1e-13)


def test_more_strips_than_the_scores_can_number():
    centres = np.random.default_rng(8).random((70_000, 2), "float32")
    data = centres[-40:] + np.float32(1e-3)
    labels = hk.kmeans_assign(data, centres)[1]
    np.testing.assert_array_equal(labels, keys_of(data, centres).argmin(axis=1))
    assert labels.max() > 2**16 > labels.min()


def test_results_are_where_the_data_is():
    data = blobs(9, 400, 13)
    on_host, on_device = hk.kmeans(data, 6), hk.kmeans(hk.asarray(data), 6)
    assert isinstance(on_device.centers, hk.Array) and isinstance(on_device.labels, hk.Array)
    np.testing.assert_array_equal(on_device.centers.numpy(), on_host.centers)
    np.testing.assert_array_equal(on_device.predict(data), on_host.labels)
    np.testing.assert_array_equal(on_host.predict(hk.asarray(data)).numpy(), on_host.labels)
    np.testing.assert_array_equal(hk.kmeans(np.asfortranarray(data), 6).centers, on_host.centers)
    assert on_host.predict(data[:0]).shape == (0,)


def test_a_fit_pickles_with_its_arrays_on_the_host():
    fit = hk.kmeans(hk.asarray(blobs(9, 400, 13)), 6)
    loaded = pickle.loads(pickle.dumps(fit))
    np.testing.assert_array_equal(loaded.labels, fit.labels.numpy())
    assert (loaded.inertia, loaded.n_iter, loaded.metric) == (fit.inertia, fit.n_iter, "l2")


def test_the_first_pickle_format_still_loads():
    stored = (HERE / "fit_format_1.pickle").read_bytes()
    fit = pickle.loads(stored)
    assert fit.centers.tolist() == [[0, 1], [10, 1]] and fit.labels.tolist() == [0, 0, 1, 1]
    assert (fit.inertia, fit.n_iter, fit.converged) == (4, 2, True)
    assert fit.predict(np.float32([[9, 9]])) == [1]
    with pytest.raises(ValueError, match="newer hotkiln"):
        hk.KMeansFit.__new__(hk.KMeansFit).__setstate__({"format": 2})


@pytest.mark.parametrize(
    ("shape", "k", "options", "error", "message"),
    [
        ((10, 2), 11, {}, ValueError, "k is 11, but must be from 1 to 10"),
        ((10, 2), 0, {}, ValueError, "k is 0"),
        ((10, 2), 2.0, {}, TypeError, "k must be an integer"),
        ((10,), 2, {}, ValueError, "data must have 2 dimensions"),
        ((0, 2), 1, {}, ValueError, "data has no rows"),
        ((10, 0), 1, {}, ValueError, "data has 0 features"),
        ((10, 2), 2, {"init": "best"}, ValueError, 'no init "best": use "k-means'),
        ((10, 2), 2, {"init": None}, TypeError, "init must be a name"),
        (
            (10, 2),
            2,
            {"init": np.ones((3, 2))},
            ValueError,
            "init has 3 starting centres, but k is 2",
        ),
        ((10, 2), 2, {"init": np.ones((2, 3))}, ValueError, "init has 3 features, but data has 2"),
        ((10, 2), 2, {"init": [[0, 0], [0, np.nan]]}, ValueError, "centre 1 holds NaN"),
        ((10, 2), 2, {"metric": "dot"}, ValueError, 'no metric "dot": use "l2" or "cosine"'),
        ((10, 2), 2, {"weights": np.ones(9)}, ValueError, "weights must be a vector of 10"),
        ((10, 2), 2, {"weights": 3.0 - np.arange(10)}, ValueError, "weight of row 4 is negative"),
        ((10, 2), 2, {"weights": np.zeros(10)}, ValueError, "all weights are zero"),
        (
            (10, 2),
            1,
            {"weights": np.zeros(10), "init": [[0, 0.0]]},
            ValueError,
            "all weights are zero",
        ),
        ((10, 2), 2, {"max_iter": -1}, ValueError, "max_iter is -1"),
        ((10, 2), 2, {"n_init": 0}, ValueError, "n_init is 0"),
        ((10, 2), 2, {"tol": -1}, ValueError, "tol must not be negative"),
        ((10, 2), 2, {"tol": np.nan}, ValueError, "tol is NaN"),
        ((10, 2), 2, {"seed": -1}, ValueError, "seed must not be negative"),
        ((10, 2), 2, {"seed": 2**64}, ValueError, "seed does not fit in 64 bits"),
        ((10, 2), 2, {"chain_length": 0}, ValueError, "chain_length is 0"),
        ((10, 2), 2, {"progress": "yes"}, TypeError, "progress must be a bool or a function"),
    ],
)
def test_bad_arguments_are_refused(shape, k, options, error, message):
    with pytest.raises(error, match=message):
        hk.kmeans(np.ones(shape, "float32"), k, **options)


@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e200])
@pytest.mark.parametrize("features", [2, 13])
def test_unusable_values_are_refused_naming_the_first_row(features, value):
    data = blobs(1, 900, features, dtype="float64" if value == 1e200 else "float32")
    data[[321, 899], -1] = value
    with pytest.raises(ValueError, match="row 321 of data holds NaN, infinity"):
        hk.kmeans(data, 3)
    with pytest.raises(ValueError, match="row 321 of data"):
        hk.kmeans_assign(data, data[:3])


def test_what_the_progress_function_raises_ends_the_fit():
    seen = []

    def watch(step):
        seen.append(step.iteration)
        if step.iteration == 2:
            raise LookupError("enough")

    with pytest.raises(LookupError, match="enough"):
        hk.kmeans(blobs(3, 2000, 2), 25, progress=watch)
    assert seen == [1, 2]


def test_the_bar_shows_when_asked_or_for_a_long_fit_in_a_terminal(capsys, monkeypatch):
    pytest.importorskip("tqdm")

    def shows_bar(**options):
        hk.kmeans(blobs(3, 300, 2), 5, **options)
        return "k-means" in capsys.readouterr().err

    assert shows_bar(progress=True, n_init=2)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("hotkiln._progress._SECONDS_BEFORE_BAR", 1000)
    assert not shows_bar()
    monkeypatch.setattr("hotkiln._progress._SECONDS_BEFORE_BAR", 0)
    assert shows_bar() and not shows_bar(progress=False)
    monkeypatch.setattr("sys.stderr.isatty", lambda: False)
    assert not shows_bar()


def test_ctrl_c_ends_a_fit_of_many_short_iterations(run_python):
    code = """
        import os, signal, threading
        import hotkiln as hk
        from kmeans_reference import blobs
        signal.signal(signal.SIGINT, signal.default_int_handler)
        data = blobs(1, 500, 2)
        expected = hk.kmeans(data, 9).inertia
        for progress in (False, lambda step: None):
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                hk.kmeans(data, 9, n_init=10**9, progress=progress)
            except KeyboardInterrupt:
                print(hk.kmeans(data, 9).inertia == expected)
    """
    assert run_python(code, cwd=HERE).stdout == "True\nTrue\n"


@pytest.mark.parametrize("arch", [70, 75])
def test_the_paths_of_other_gpus(arch, run_python):
    code = """
        import hotkiln as hk
        from kmeans_reference import blobs, check_fit
        check_fit(blobs(1, 500, 100), 140, max_iter=3)
        assert hk.Device().sm == 70 or check_fit(blobs(1, 200, 300), 7, init="random", max_iter=2)
        print(hk.Device().sm)
    """
    assert run_python(code, {"HOTKILN_ARCH": arch}, cwd=HERE).stdout == f"{arch}\n"
