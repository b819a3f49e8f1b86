"""Rows that have k equal rows before them are hidden, once they have filled a query's list."""

from pathlib import Path

import numpy as np
import pytest
from knn_reference import assert_exact, normal

import hotkiln as hk

ROWS, COPIES, K = 3000, 2000, 4
MANY_QUERIES = 2600  # each then has a short list


def with_copies(features, dtype="float32"):
    """The first query, and two thirds of the rows here and there, are one point."""
    data, queries = (
        normal(1, ROWS, features, dtype=dtype),
        normal(2, MANY_QUERIES, features, dtype=dtype),
    )
    data[np.random.default_rng(3).random(ROWS) < 2 / 3] = queries[0]
    return data, queries


@pytest.mark.parametrize(("features", "dtype"), [(9, "float32"), (9, "uint8"), (2, "float64")])
def test_the_lowest_copies_are_found(features, dtype):
    data, queries = with_copies(features, dtype)
    distances, indices = hk.Index(data).search(queries, K)
    assert indices[0].tolist() == np.flatnonzero((data == queries[0]).all(1))[:K].tolist()
    assert_exact((distances[:60], indices[:60]), data, queries[:60], K)


def test_a_self_join_keeps_one_more():
    data = normal(1, MANY_QUERIES, 9)
    data[600:] = 9
    distances, indices = hk.knn(data, k=K)
    assert indices[600].tolist() == [601, 602, 603, 604]
    assert (indices[605:] == [600, 601, 602, 603]).all() and not distances[600:].any()


def hashes(rows):
    """As kernel_src/ml/knn/hash_rows.cu has them."""
    numbers = np.arange(1, rows.shape[1] + 1, dtype="uint64")
    bits = rows.astype(float).view("uint64") + numbers * np.uint64(0x9E3779B97F4A7C15)
    for _ in range(2):
        bits = (bits ^ bits >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
    return bits.sum(axis=1) >> np.uint64(32)


def colliding(stranger_at):
    """Copies of one row, and among them another row with the same hash."""
    pool = normal(4, 300_000, 5)
    order = np.argsort(hashes(pool))
    first = np.flatnonzero(np.diff(hashes(pool)[order]) == 0)[0]
    data = np.concatenate([np.tile(pool[order[first]], (COPIES, 1)), 50 + pool[:200]])
    data[stranger_at] = pool[order[first + 1]]
    return data, np.concatenate([data[[0, stranger_at]], 50 + pool[200 : 198 + MANY_QUERIES]])


def test_what_is_hidden_and_what_is_not(run_python):
    """A stranger among the first K of a hash stops the hiding; a later one only stays itself."""
    code = """
        import sys
        import hotkiln as hk
        from knn_reference import assert_exact
        from test_knn_copies import K, colliding
        for stranger_at in 2, 900:
            data, queries = colliding(stranger_at)
            distances, indices = hk.knn(data, queries, K)
            assert_exact((distances[:9], indices[:9]), data, queries[:9], K)
            print("next", file=sys.stderr)
        hk.knn(data, [[1e9] * 5] * 9, K)  # deferred for their size, which hiding cannot cure
    """
    log = run_python(code, {"HOTKILN_LOG": "info"}, cwd=Path(__file__).parent).stderr
    early, late, outliers = log.split("next")
    assert "hidden" not in early + outliers
    assert f"k-NN: {COPIES - K - 1} rows are hidden" in late
    assert "direct filter" not in late
