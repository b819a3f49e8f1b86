"""Sorting with a full GPU, where tiles wait for each other, and past 2^32 elements."""

import numpy as np
import pytest
from array_cases import assert_same
from sort_cases import assert_taken, awkward, stable_order

import hotkiln as hk

pytestmark = pytest.mark.gpu

MANY = 1 << 22
HUGE = 1 << 32


def repeated(pattern, size):
    """The whole repeats of `pattern` that first pass `size`, and how many they are."""
    repeats = size // len(pattern) + 1
    return hk.reshape(hk.broadcast_to(hk.asarray(pattern), (repeats, len(pattern))), -1), repeats


@pytest.mark.parametrize(
    ("dtype", "rows"),
    [("float32", 1), ("float32", 64), ("float32", 1024), ("int64", 1), ("complex128", 3)],
)
def test_sort_and_select(dtype, rows):
    host = awkward((rows, MANY // rows + 3), dtype)
    x, order = hk.asarray(host), stable_order(host)
    for _ in range(3):
        assert_same(hk.argsort(x), order)
        assert_taken(hk.sort(x), x, host, order)
    for k in (1, 32, 500, 2000):
        assert_same(hk.topk(x, k, largest=False).indices, order[:, :k])
    middle = host.shape[1] // 2
    assert_same(hk.kthvalue(x, middle + 1).indices, order[:, middle])


def test_full_tiles_of_many_waves():
    host = np.random.default_rng(0).standard_normal(16 * MANY, np.float32)
    assert np.array_equal(hk.sort(host).numpy(), np.sort(host))


def test_argsort_with_wide_offsets():
    pattern = np.random.default_rng(0).permutation(251).astype(np.uint8)
    x, repeats = repeated(pattern, HUGE // 4)
    order = hk.argsort(x)
    places = np.r_[np.random.default_rng(1).integers(0, x.size, 1000), 0, x.size - 1]
    assert_same(order[places], np.argsort(pattern)[places // repeats] + places % repeats * 251)


def test_more_elements_than_32_bits_count():
    pattern = np.random.default_rng(0).permutation(251).astype(np.uint8)
    x, repeats = repeated(pattern, HUGE + 1000)
    counts = np.r_[np.full(251, repeats), 1]
    counts[pattern[-1]] -= 1
    x[-1] = 251

    assert_same(hk.bincount(x), counts)
    assert_same(hk.unique_counts(x).counts, counts)
    assert_same(hk.topk(x, 2).indices, [x.size - 1, pattern.argmax()])
    assert_same(hk.kthvalue(x, x.size - 1).indices, x.size - 251 + pattern.argmax())
    assert_same(hk.median(x), 125.0)
    in_order = hk.sort(x)
    ends = np.cumsum(counts)
    assert_same(hk.searchsorted(in_order, np.arange(252, dtype=np.uint8), "right"), ends)
    assert_same(in_order[ends - 1], np.arange(252, dtype=np.uint8))
    assert bool(hk.all(in_order[:-1] <= in_order[1:]))
