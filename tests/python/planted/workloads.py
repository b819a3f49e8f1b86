"""Small runs through every built-in kernel. No size is a multiple of a tile or a block, and every
result is checked."""

import functools
from types import SimpleNamespace

import numpy as np

import hotkiln as hk
from hotkiln._ffi import check, lib

from .array_workloads import ARRAY_WORKLOADS


def points(rows, features, dtype="float32", seed=0):
    values = np.random.default_rng(seed).standard_normal((rows, features))
    return (np.clip(40 * values + 128, 0, 255) if dtype == "uint8" else values).astype(dtype)


def transposed(array):
    interface = {"version": 3, "typestr": array.dtype.str, "data": (array.address, False)}
    interface.update(shape=array.shape[::-1], strides=array.strides[::-1])
    hk.synchronize()
    return hk.asarray(SimpleNamespace(__cuda_array_interface__=interface, owner=array))


def arrays():
    for dtype, size in [("int16", 1003), ("float32", 5), ("complex128", 257)]:
        assert (hk.full(size, 3, dtype).numpy() == 3).all()
    for shape, source, target in [
        ((37, 29), "uint8", "uint8"),
        ((37, 29), "float32", "float16"),
        ((3, 2, 5, 2, 3, 2), "float64", "float64"),
        ((11, 3, 7), "int64", "complex64"),
    ]:
        host = (np.arange(np.prod(shape)) % 100).astype(source).reshape(shape)
        array = hk.asarray(host)
        np.testing.assert_array_equal(array.astype(target).numpy(), host)
        np.testing.assert_array_equal(transposed(array).astype(target).numpy(), host.T)


def distances(queries, data, metric):
    """Smaller is nearer."""
    queries, data = queries.astype("f8"), data.astype("f8")
    if metric in ("l1", "l2"):
        order = 1 if metric == "l1" else 2
        return np.array([np.linalg.norm(data - query, order, axis=1) for query in queries])
    if metric == "dot":
        return -queries @ data.T
    norms = np.outer(np.linalg.norm(queries, axis=1), np.linalg.norm(data, axis=1))
    return 1 - queries @ data.T / norms


def search(data, queries, k, metric="l2", **options):
    _, indices = hk.knn(data, queries, k, metric=metric, **options)
    table = distances(data if queries is None else queries, data, metric)
    if queries is None:
        np.fill_diagonal(table, np.inf)
    found = np.take_along_axis(table, indices, axis=1)
    np.testing.assert_allclose(found, np.sort(table, axis=1)[:, :k], rtol=1e-9, atol=1e-12)


def search_random(*problems):
    for rows, queries, features, k, dtype, metric in problems:
        search(points(rows, features, dtype), points(queries, features, dtype, 1), k, metric)


def knn_self_join():
    search(points(301, 19), None, 3)  # enough queries for the narrow blocks of the refinement


def knn_tight_clusters():
    """They fill the lists of the tensor cores, so the queries go on to the direct filter."""
    data = points(30011, 8) * 1e-4
    data[::2] += 100
    search(data, data[:9], 64)


def knn_equal_rows():
    """They fill the list of the direct filter."""
    search(np.ones((17011, 2), "f4"), np.ones((1, 2), "f4"), 64)


def knn_streamed():
    """The neighbours from each batch of rows are merged."""
    search(points(30011, 19), points(11, 19, seed=1), 5, memory_limit=2 << 20)


def cluster(data, k, metric="l2", max_iter=3, **options):
    fit = hk.kmeans(data, k, metric=metric, max_iter=max_iter, tol=None, progress=False, **options)
    sample = slice(None, None, 1 + len(data) // 1500)
    table = distances(data[sample], fit.centers, metric)
    found = table[np.arange(len(table)), fit.labels[sample]]
    np.testing.assert_allclose(found, table.min(axis=1), rtol=1e-9, atol=1e-12)
    return fit


def kmeans_tensor():
    cluster(points(701, 21), 70)


def kmeans_long_rows():
    weights = np.arange(301) % 4
    cluster(points(301, 301, "float16"), 5, "cosine", init="afk-mc2", weights=weights)


def kmeans_direct():
    data = points(1003, 3, "float64")
    cluster(data, 9).predict(data[:77])


def kmeans_crowded():
    """Equal centres and tight clusters leave the filter too many candidates."""
    data = points(301, 9) * 1e-4
    data[::2] += 100
    cluster(data, 60, init=np.repeat(data[:30], 2, axis=0))
    cluster(points(301, 9, "uint8"), 7, init="random")


def kmeans_screening():
    """Only a large fit screens rows against the few centres that move, here those of a cloud."""
    k = int(400 * hk.Device().multiprocessors ** 0.5) | 1
    settled, cloud = np.round(100 * points(k - 20, 9)), 30 * points(999, 9, seed=1)
    data = np.concatenate([np.repeat(settled, 5, axis=0), cloud])
    cluster(data, k, max_iter=5, init=np.concatenate([settled, cloud[:20]]))


def kmeans_merge():
    """Only the C API merges shards."""
    for shape, dtype, merged in [((301, 2), "int32", np.maximum), ((5, 2, 37), "int64", np.add)]:
        ours, theirs = np.random.default_rng(0).integers(100, size=(2, *shape), dtype=dtype)
        total, part = hk.asarray(ours), hk.asarray(theirs)
        check(lib.hk_kmeans_merge(total.device.current_stream._handle, total._handle, part._handle))
        np.testing.assert_array_equal(total.numpy(), merged(ours, theirs))


def classify(rows, features, classes, dtype, **options):
    data, labels = points(rows, features, dtype), np.arange(rows) % classes
    fit = hk.logistic_regression(data, labels, max_iter=3, warn=False, progress=False, **options)
    coef = fit.coef.astype("f8")
    scores = data @ coef.T + fit.intercept
    logs = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
    np.testing.assert_allclose(fit.predict_log_proba(data), logs, atol=1e-4)
    # Balanced weights have a mean of 1, and are all 1 for classes of equal size.
    objective = ((coef**2).sum() / 2 - logs[np.arange(rows), labels].sum()) / rows
    np.testing.assert_allclose(fit.objective, objective, rtol=1e-4)
    assert objective < np.log(classes)


def logistic_fused():
    classify(303, 45, 3, "float32", class_weights="balanced")


def logistic_products():
    """The fused kernel has no registers for so many classes."""
    classify(111, 7, 37, "float64")


def _searches(*problems):
    return functools.partial(search_random, *problems)


# A name starts with its folder in kernel_src.
WORKLOADS = {
    "array": arrays,
    "knn_tensor_few_queries": _searches(
        (4501, 11, 21, 3, "float32", "l2"), (333, 41, 70, 40, "float16", "cosine")
    ),
    "knn_tensor_many_queries": _searches(
        (301, 101, 33, 5, "uint8", "l2"), (203, 131, 301, 2, "float64", "dot")
    ),
    "knn_self_join": knn_self_join,
    "knn_direct": _searches(
        (4501, 1, 100, 5, "float32", "l2"),
        (701, 7, 19, 5, "float64", "cosine"),
        (701, 21, 3, 5, "uint8", "dot"),
    ),
    "knn_manhattan": _searches((701, 21, 19, 5, "float32", "l1"), (301, 3, 45, 5, "uint8", "l1")),
    "knn_tight_clusters": knn_tight_clusters,
    "knn_equal_rows": knn_equal_rows,
    "knn_streamed": knn_streamed,
    "kmeans_tensor": kmeans_tensor,
    "kmeans_long_rows": kmeans_long_rows,
    "kmeans_direct": kmeans_direct,
    "kmeans_crowded": kmeans_crowded,
    "kmeans_merge": kmeans_merge,
    "kmeans_screening": kmeans_screening,
    "logistic_fused": logistic_fused,
    "logistic_products": logistic_products,
    **ARRAY_WORKLOADS,
}
TOO_LARGE_FOR_RACECHECK = {"kmeans_screening", "sort_full_tiles"}
