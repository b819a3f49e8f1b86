"""knn_cuda against scikit-learn and NumPy."""

import numpy as np
import pytest
from kmcuda_reference import NO_NEIGHBOR, blobs, distances, unit
from sklearn.neighbors import NearestNeighbors

from libKMCUDA import kmeans_cuda, knn_cuda


def search(k, rows, **options):
    return knn_cuda(k, rows, np.full((2, 6), np.nan), np.zeros(len(rows), int), **options)


def test_the_usual_call_gives_scikit_learns_neighbours():
    rows = blobs(300)
    neighbors = knn_cuda(10, rows, *kmeans_cuda(rows, 5, seed=0))
    assert neighbors.dtype == np.uint32
    theirs = NearestNeighbors(n_neighbors=10).fit(rows.astype(float)).kneighbors()[1]
    np.testing.assert_array_equal(neighbors, theirs)


@pytest.mark.parametrize(("dtype", "metric"), [("float16", "L2"), ("float32", "angular")])
def test_a_row_is_left_out_by_index_so_its_duplicate_is_found(dtype, metric):
    rows = unit(blobs(200)).astype(dtype)
    rows[150] = rows[20]
    apart = distances(rows, rows, metric)
    np.fill_diagonal(apart, np.inf)
    neighbors = search(4, rows, metric=metric)
    np.testing.assert_array_equal(neighbors, apart.argsort(kind="stable")[:, :4])
    assert (neighbors[20, 0], neighbors[150, 0]) == (150, 20)


@pytest.mark.parametrize(
    ("dtype", "count", "invalid", "k"),
    [
        ("float32", 50, [0, 7, 8, 49], 5),
        ("float16", 6, [1, 2], 5),
        ("float32", 4, [], 6),
        ("float32", 3, [0, 2], 2),
        ("float32", 2, [0, 1], 1),
        ("float32", 1, [], 1),
    ],
)
def test_nan_rows_and_surplus_slots_have_no_neighbour(dtype, count, invalid, k):
    rows = blobs(count, dtype)
    rows[invalid[::2], 0], rows[invalid[1::2], 5] = np.nan, -np.inf
    valid = np.setdiff1d(np.arange(count), invalid)
    found = valid[distances(rows[valid], rows[valid]).argsort()][:, 1 : k + 1]
    expected = np.full((count, k), NO_NEIGHBOR)
    expected[valid, : found.shape[1]] = found
    np.testing.assert_array_equal(search(k, rows), expected)


def test_the_log(capfd):
    search(2, blobs(10))
    assert capfd.readouterr().out == ""
    search(2, blobs(10), verbosity=1)
    assert capfd.readouterr().out == "searching for the nearest neighbors...\n"
