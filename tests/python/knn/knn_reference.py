"""A float64 search by direct differences, and the comparison with it."""

import numpy as np

import hotkiln as hk

METRICS = ["l2", "l1", "cosine", "dot"]


def normal(seed, *shape, dtype="float32"):
    values = np.random.default_rng(seed).standard_normal(shape)
    if np.dtype(dtype).kind in "iu":
        limits = np.iinfo(dtype)
        values = np.clip(50 * values + (128 if limits.min == 0 else 0), limits.min, limits.max)
    return values.astype(dtype)


def keys_and_bounds(data, query, metric):
    """Each row's key, smallest best, and how far docs/knn.md lets rounding move it."""
    unit = (data.shape[1] + 4) * 2.0**-52
    if metric in ("l2", "l1"):
        keys = (np.abs(data - query) ** (2 if metric == "l2" else 1)).sum(axis=1)
        return keys, unit * keys
    products = data * query
    if metric == "dot":
        return -products.sum(axis=1), unit * np.abs(products).sum(axis=1)
    norms = np.linalg.norm(data, axis=1) * np.linalg.norm(query)
    cosines = np.divide(products.sum(axis=1), norms, out=np.zeros(len(data)), where=norms > 0)
    return 1 - cosines, np.where(norms > 0, 2 * unit, 0)


def assert_exact(result, data, queries, k, metric="l2"):
    distances, indices = result
    data = np.asarray(data, dtype=np.float64)
    rows = data if queries is None else np.asarray(queries, dtype=np.float64)
    assert distances.shape == indices.shape == (len(rows), k)
    assert indices.dtype == np.int64
    for number, query in enumerate(rows):
        keys, bounds = keys_and_bounds(data, query, metric)
        if queries is None:
            keys[number] = np.inf
        expected, found = np.argsort(keys, kind="stable")[:k], indices[number]
        where = f"query {number}: {found} for {expected}"
        assert len(set(found)) == k and found.min() >= 0, where
        swapped = found != expected
        ours, theirs = found[swapped], expected[swapped]
        assert (np.abs(keys[ours] - keys[theirs]) < bounds[ours] + bounds[theirs]).all(), where
        _assert_equal_rows_are_in_order(data, found, where)

        given = distances[number].astype(np.float64)
        assert metric == "dot" or (given >= 0).all()
        given = given**2 if metric == "l2" else -given if metric == "dot" else given
        output_rounding = 2 * np.finfo(distances.dtype).eps * np.abs(keys[found])
        assert (np.abs(given - keys[found]) <= bounds[found] + output_rounding).all(), where


def _assert_equal_rows_are_in_order(data, found, where):
    same_as_next = (data[found[1:]] == data[found[:-1]]).all(axis=1)
    assert (np.diff(found)[same_as_next] > 0).all(), where


def check(data, queries, k, metric="l2"):
    result = hk.knn(data, queries, k, metric=metric)
    assert_exact(result, data, queries, k, metric)
    return result
