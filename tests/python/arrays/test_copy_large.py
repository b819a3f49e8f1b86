"""Fills, conversions and transfers past 2^32 elements. The small size runs anywhere."""

import numpy as np
import pytest

import hotkiln as hk

sizes = pytest.mark.parametrize(
    "size", [2**14 + 48, pytest.param(2**32 + 48, marks=pytest.mark.gpu)]
)
PERIOD = 251


@sizes
def test_to_the_device_and_back(size):
    rows = size // PERIOD + 1
    pattern = np.arange(PERIOD, dtype="uint8")
    host = np.empty((rows, PERIOD), "uint8")
    host[:] = pattern
    x = hk.asarray(host)
    del host
    wrong = hk.Reduction("uint8 x", "int64", f"x != i % {PERIOD}", "a + b", "0")
    assert int(wrong(x)) == 0
    back = x.numpy()
    for start in range(0, rows, 2**20):
        assert (back[start : start + 2**20] == pattern).all()


@sizes
def test_filling_copying_and_converting(size):
    x = hk.full(size, 3, "uint8")
    x[-1] = 200
    assert int(hk.sum(x.copy())) == 3 * size + 197
    assert int(hk.sum(x.astype("int8"))) == 3 * size - 59
    backwards = x[::-1].copy()
    assert (backwards.item(0), int(hk.sum(backwards))) == (200, 3 * size + 197)
