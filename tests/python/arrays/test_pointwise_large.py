"""Pointwise kernels over more than 2^32 elements. The small sizes run the same code anywhere."""

import numpy as np
import pytest

import hotkiln as hk

SIDES = [300, pytest.param(2**16 + 64, marks=pytest.mark.gpu)]
RAMP = hk.Elementwise("", "uint8 z", "i % 251")


def ramp(rows, columns):
    return RAMP(out=hk.empty((rows, columns), "uint8"))


def check(actual, expected_at):
    """Compares the first, a middle and the last row with a function of the row and the columns."""
    rows, columns = actual.shape
    for row in 0, rows // 2 + 1, rows - 1:
        expected = expected_at(row, np.arange(columns)).astype("uint8")
        np.testing.assert_array_equal(actual[row].numpy(), expected)


@pytest.mark.parametrize("side", SIDES)
def test_contiguous_with_a_tail(side):
    x = ramp(side + 1, side + 1)
    check(x + x, lambda row, column: (row * (side + 1) + column) % 251 * 2)


@pytest.mark.parametrize("extra", [0, 1])
@pytest.mark.parametrize("side", SIDES)
def test_a_broadcast_row(side, extra):
    width = side + extra
    x = ramp(side, width)
    check(x - x[0], lambda row, column: (row * width + column) % 251 - column % 251)


@pytest.mark.parametrize("side", SIDES)
def test_transposed(side):
    x = ramp(side, side)
    check(x.T.copy(), lambda row, column: (column * side + row) % 251)
    fused = hk.fuse(lambda a, b: a * 3 + b)(x.T, x)
    check(fused, lambda row, column: (column * side + row) % 251 * 3 + (row * side + column) % 251)
