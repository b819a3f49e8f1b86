"""The algorithms on data past 2^32 elements. The small size runs the same code anywhere.

They are in this folder for its fixture, which makes room on the GPU.
"""

import numpy as np
import pytest

import hotkiln as hk

FEATURES = 256
row_counts = pytest.mark.parametrize(
    "rows", [128, pytest.param(2**32 // FEATURES + 128, marks=pytest.mark.gpu)]
)


@row_counts
def test_knn(rows):
    data = hk.random.default_rng(1).integers(256, size=(rows, FEATURES), dtype="uint8")
    planted = np.r_[np.linspace(0, rows - 65, 32).astype(int), rows - 64 : rows]
    queries = data[planted].numpy() ^ np.uint8(1)
    for chosen in slice(None), slice(-1, None):  # one query takes another kernel
        distances, indices = hk.knn(data, queries[chosen], 1)
        np.testing.assert_array_equal(indices[:, 0], planted[chosen])
        assert (distances == 16).all()


@row_counts
def test_kmeans(rows):
    """Only the last rows, which lie past 2^32, are in the third cluster."""
    data = hk.full((rows, FEATURES), 10, "uint8")
    data[1::2], data[-64:] = 100, 200
    start = np.repeat([[11.0], [101.0], [201.0]], FEATURES, axis=1)
    fit = hk.kmeans(data, 3, init=start, max_iter=2, progress=False)
    np.testing.assert_array_equal(fit.centers.numpy(), start - 1)
    expected = np.r_[np.arange(rows - 64) % 2, np.full(64, 2)]
    np.testing.assert_array_equal(fit.labels.numpy(), expected)
    assert fit.inertia == 0
