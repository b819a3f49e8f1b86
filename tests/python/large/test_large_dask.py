"""hotkiln.dask on a cluster of worker processes, over loopback."""

import gc
import os
import pickle
import signal
import time
from pathlib import Path

import dask.array as da
import distributed
import numpy as np
import pytest
from kmeans_reference import assert_nearest, blobs
from large_cases import assert_same_arrays, lead_kmeans
from logistic_reference import log_probabilities, objective, problem
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import hotkiln as hk
from hotkiln._distributed import Share
from hotkiln.dask import KMeans, LogisticRegression, NearestNeighbors, _shares

HERE = Path(__file__).parent
BLOCKS = (0, 130, 7, 0, 63, 100)


@pytest.fixture(scope="module")
def client(device):
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "env": {"HOTKILN_DEVICE": device.id},
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def in_blocks(array):
    return da.from_array(array, chunks=(BLOCKS, *array.shape[1:]))


def bytes_on_devices(client):
    return client.run(lambda: hk.Device().memory_stats().pool_used)


def datasets_on_workers(client):
    def find(dask_worker):
        return [id(held._dataset) for held in dask_worker.data.values() if isinstance(held, Share)]

    return client.run(find)


def check_kmeans(client):
    data, weights = blobs(1, 300, 13), np.arange(300) % 4
    start, held = np.vstack([data[:5], data[:1] + 1000]), []
    expected = hk.kmeans(data, 6, init=start, weights=weights)
    model = KMeans(6, init=start).fit(
        da.from_array(data, chunks=(BLOCKS, (6, 7))),
        sample_weight=weights,
        progress=lambda _: held.append((datasets_on_workers(client), bytes_on_devices(client))),
    )
    found = model.cluster_centers_, model.labels_.compute()
    assert_same_arrays(found, (expected.centers, expected.labels))
    assert (model.n_iter_, model.converged_) == (expected.n_iter, True)
    assert model.inertia_ == pytest.approx(expected.inertia, 1e-12)
    assert [len(own) for own in held[0][0].values()] == [1, 1]
    for datasets, used in held:
        assert datasets == held[0][0] and min(used.values()) > data.nbytes / 4
    deadline = time.monotonic() + 20
    while any(bytes_on_devices(client).values()):
        assert time.monotonic() < deadline, "the workers still hold the rows"
        time.sleep(0.05)

    seeded = KMeans(4, random_state=1, max_iter=1).fit(in_blocks(data)[in_blocks(weights) > 0])
    assert_nearest(seeded.predict(data).compute(), data, seeded.cluster_centers_)
    assert clone(seeded).get_params() == seeded.get_params()
    assert not hasattr(pickle.loads(pickle.dumps(seeded)), "labels_")


def check_neighbours(client):
    data = blobs(2, 300, 24)
    data[::10] = data[0]
    model = NearestNeighbors(4).fit(in_blocks(data))
    queries = da.from_array(data[:30] + 1, chunks=((12, 0, 18), 24))
    assert_same_arrays(da.compute(*model.kneighbors(queries)), hk.knn(data, data[:30] + 1, 4))
    found = model.kneighbors(n_neighbors=9, return_distance=False)
    assert (found.compute() == hk.knn(data, k=9)[1]).all()
    assert model.kneighbors(data[:0])[0].compute().shape == (0, 4)
    with pytest.raises(ValueError, match="n_neighbors is 300, but .* from 1 to 299"):
        model.kneighbors(n_neighbors=300)
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(model)


def check_logistic_regression(client):
    data, codes = problem(300, 7, 3)
    names = np.array(["ant", "bee", "cat"], object)  # as a data frame has them
    model = LogisticRegression(C=0.1, class_weight={"bee": 2}).fit(in_blocks(data), names[codes])
    weights = np.where(codes == 1, 2.0, 1)
    expected = hk.logistic_regression(data, codes, C=0.1, weights=weights)
    value, gradient = objective(data, codes, model.coef_, model.intercept_, 0.1, 0, weights)
    assert gradient <= 1e-4 and value == pytest.approx(expected.objective, 1e-6)
    logs = log_probabilities(data, model.coef_, model.intercept_)
    rows = in_blocks(data)
    np.testing.assert_allclose(model.predict_proba(rows).compute(), np.exp(logs), atol=1e-5)
    assert (model.predict(rows).compute() == names[logs.argmax(1)]).all()
    assert model.score(rows, names[codes]) == pytest.approx((logs.argmax(1) == codes).mean())


def check_errors(client):
    data = blobs(3, 300, 13)
    model = KMeans(3, init=data[:3], max_iter=1).fit(in_blocks(data))
    bad = data.copy()
    bad[210] = np.nan
    filtered = in_blocks(data).map_blocks(lambda block: block[:100])
    for work, words in [
        (lambda: KMeans(3).fit(in_blocks(bad)), "row 210 of data holds NaN"),
        (lambda: model.predict(in_blocks(bad)).compute(), "starts at row 200: row 10 of data"),
        (lambda: KMeans(301).fit(in_blocks(data)), "k is 301"),
        (lambda: KMeans(3).fit(in_blocks(data[:, 0])), "X must have 2 dimensions"),
        (lambda: KMeans(3).fit(data, sample_weight=[1, 2]), "a vector of 300 values"),
        (lambda: model.predict(data[:, 1:]), "X has 12 features, but the fit had 13"),
        (lambda: LogisticRegression().fit(data, np.zeros(300)), "at least 2 classes"),
        (lambda: LogisticRegression().fit(data, data[:, 0]), "Unknown label type"),
        (lambda: LogisticRegression().fit(data, np.arange(300).clip(0, 30.5)), "Unknown label"),
        (lambda: NearestNeighbors().fit(filtered), "block 1 of X has 100 rows, but .* say 130"),
        (lambda: NearestNeighbors().fit(data[:0]), "no rows"),
        (lambda: NearestNeighbors(metric="l3").fit(data), "no metric"),
    ]:
        with pytest.raises(ValueError, match=words):
            work()
    with pytest.raises(TypeError, match="real numbers"):
        NearestNeighbors().fit(data * 1j)
    with pytest.raises(ZeroDivisionError):
        NearestNeighbors().fit(in_blocks(data).map_blocks(lambda _: 1 / 0, meta=data[:0]))
    with pytest.raises(hk.OutOfMemoryError, match="and has 1000"):
        KMeans(3, memory_limit=1000).fit(data)


def check_a_killed_worker(client):
    data = blobs(4, 300, 13, count=5)
    expected = hk.kmeans(data, 4, init=data[:4], tol=None)
    before = client.run(os.getpid)
    others = blobs(2, 300, 24)
    neighbours = NearestNeighbors(4).fit(in_blocks(others))
    block = client.scatter(data, workers=[min(before, key=before.get)], hash=False)
    scattered = _shares.Shares(da.from_delayed(block, data.shape, data.dtype), memory_limit=None)

    def kill(step):
        if step.iteration == expected.n_iter - 1:  # so the last count of changes needs its labels
            os.kill(min(before.values()), signal.SIGKILL)

    model = KMeans(4, init=data[:4], tol=None).fit(in_blocks(data), progress=kill)
    assert model.n_iter_ == expected.n_iter > 2
    found = model.cluster_centers_, model.labels_.compute()
    assert_same_arrays(found, (expected.centers, expected.labels))
    assert set(before) - set(client.nthreads())
    assert_same_arrays(
        da.compute(*neighbours.kneighbors(others[:30])), hk.knn(others, others[:30], 4)
    )
    with pytest.raises(RuntimeError, match="a worker dies with scattered blocks"):
        lead_kmeans(scattered.exchange, 4, data[:4])


@pytest.mark.gpu
def test_two_workers_stream_on_one_card(client):
    data = blobs(5, 1_000_000, 64)
    expected = hk.kmeans(data, 50, init=data[:50], max_iter=5)
    rows = da.from_array(data, chunks=(150_000, 64))
    model = KMeans(50, init=data[:50], max_iter=5, memory_limit=data.nbytes // 4).fit(rows)
    found = model.cluster_centers_, model.labels_.compute()
    assert_same_arrays(found, (expected.centers, expected.labels))
    search = NearestNeighbors(10).fit(rows).kneighbors(data[:500] + 1)
    assert_same_arrays(da.compute(*search), hk.knn(data, data[:500] + 1, 10))


def test_on_one_cluster(client):
    """One test, since each process that pytest-xdist gives a part would start its own cluster."""
    for check in (
        check_kmeans,
        check_neighbours,
        check_logistic_regression,
        check_errors,
        check_a_killed_worker,
    ):
        check(client)
        gc.collect()


def test_blocks_stay_where_they_are_unless_that_is_uneven():
    share_out = _shares.share_out
    assert share_out([5, 5, 5, 5], ["b", "a", "a", "b"], "ab") == {"a": [1, 2], "b": [0, 3]}
    assert share_out([5, 5, 5, 5], ["a"] * 4, "ab") == {"a": [0, 1], "b": [2, 3]}
    assert share_out([1, 9, 0], ["", "z", "b"], "ab") == {"a": [1], "b": [0, 2]}


def test_pickles_of_format_1_load_and_need_no_cluster():
    clusters, classes = pickle.loads((HERE / "dask_estimators_format_1.pickle").read_bytes())
    rows = np.float32([[0] * 13, [9] * 13])
    predicted = clusters.predict(rows), classes.predict(rows[:, :7])
    labels, names = da.compute(*predicted, scheduler="synchronous")
    assert labels.tolist() == [0, 1] and names.tolist() == ["low", "high"]
    with pytest.raises(NotFittedError):
        clone(clusters).predict(rows)


def test_a_fit_with_no_cluster_says_how_to_get_one(monkeypatch):
    def none():
        raise ValueError("No clients found")

    monkeypatch.setattr(distributed.Client, "current", none)
    with pytest.raises(ValueError, match="start a distributed.Client first"):
        KMeans(2).fit(np.zeros((5, 2)))
