"""Indexing past 2^32 elements. Each case runs small too, so that its code is tested anywhere."""

import numpy as np
import pytest

import hotkiln as hk

sizes = pytest.mark.parametrize(
    "size", [2**14 + 48, pytest.param(2**32 + 48, marks=pytest.mark.gpu)]
)
PERIOD = 251


def pattern(size):
    """Element i is i % PERIOD."""
    return hk.resize(hk.arange(PERIOD, dtype="uint8"), size)


@sizes
def test_gathering_and_scattering_far_elements(size):
    x = pattern(size)
    far = np.array([size - 1, 5, size - 40, size // 2 + 1, size - 1])
    assert x[far].tolist() == x[far - size].tolist() == (far % PERIOD).tolist()
    assert x.reshape(-1, 16)[far // 16, far % 16].tolist() == (far % PERIOD).tolist()
    x[far] = [1, 2, 3, 4, 5]
    hk.add_at(x, far, 10)
    assert [x.item(place) for place in far] == [25, 12, 13, 14, 25]
    with pytest.raises(IndexError, match=f"index {size} "):
        x[[size]]


@sizes
def test_gathering_and_scattering_a_long_result(size):
    rows = pattern(size).reshape(2, -1)[:, 1:]
    swapped = rows[[1, 0]]
    assert hk.array_equal(swapped, rows[::-1])
    rows[[0, 1]] = swapped
    assert hk.array_equal(swapped, rows)


@sizes
def test_masks(size):
    x = pattern(size)
    last = (size - 1) % PERIOD
    assert hk.array_equal(hk.flatnonzero(x == last), hk.arange(last, size, PERIOD))
    assert hk.argwhere(x.reshape(2, -1) == last)[-1].tolist() == [1, size // 2 - 1]
    mask = hk.ones(size, bool)
    mask[:3] = False
    chosen = x[mask]
    del mask
    assert hk.array_equal(chosen, x[3:])


@sizes
def test_ranges_and_joining(size):
    x = hk.arange(size, dtype="uint8")
    assert x[-3:].tolist() == [45, 46, 47]
    assert hk.roll(x, 2)[[0, 1, 2, -1]].tolist() == [46, 47, 0, 45]


@pytest.mark.parametrize("size", [20_011, pytest.param(2**25 + 3, marks=pytest.mark.gpu)])
def test_many_blocks_agree_with_numpy_and_with_themselves(size):
    rng = np.random.default_rng(0)
    host, indices = rng.random(size, np.float32), rng.integers(0, size // 50, size)
    x, keys = hk.asarray(host), hk.asarray(indices)
    np.testing.assert_array_equal(x[x < 0.5].numpy(), host[host < 0.5])
    for spread in (1, 8):
        target, expected = hk.zeros(size * spread, "float32"), np.zeros(size * spread, np.float32)
        target[keys * (49 * spread)] = x
        expected[indices * (49 * spread)] = host
        np.testing.assert_array_equal(target.numpy(), expected)
    sums = [hk.zeros(size // 50, "float32") for _ in range(2)]
    for total in sums:
        hk.add_at(total, keys, x)
    assert sums[0].tobytes() == sums[1].tobytes()
    np.testing.assert_allclose(sums[0].numpy(), np.bincount(indices, host, size // 50), rtol=2e-6)
