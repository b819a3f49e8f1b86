"""Reductions, scans and softmax at sizes that only a GPU has the time for."""

import numpy as np
import pytest
import scipy.special
from array_cases import assert_close, assert_same
from line_cases import widened

import hotkiln as hk

pytestmark = pytest.mark.gpu

PAST_32_BITS = 2**32 + 1
SIDE = 16384


def test_reductions_past_32_bits():
    x = hk.ones(PAST_32_BITS + 2, "uint8")
    x[PAST_32_BITS] = 9
    assert int(hk.sum(x)) == x.size + 8
    assert int(hk.sum(x[1:])) == x.size + 7
    assert int(hk.argmax(x)) == PAST_32_BITS
    assert int(hk.count_nonzero(x)) == x.size


def test_results_past_32_bits():
    x = hk.zeros(PAST_32_BITS, "bool")
    x[-1] = True
    found = hk.any(hk.broadcast_to(x, (2, PAST_32_BITS)), 0)
    assert (int(hk.count_nonzero(found)), bool(found[-1])) == (1, True)


@pytest.mark.parametrize("start", [0, 1])
def test_cumulative_sum_past_32_bits(start):
    """Each of the totals is checked, on the device."""
    ones = hk.ones(PAST_32_BITS + start, "uint8")[start:]
    wrong = hk.Reduction("uint16 x", "int64", "x != (unsigned short)(i + 1)", "a + b", "0")
    assert int(wrong(hk.cumulative_sum(ones, dtype="uint16"))) == 0


def test_totals_past_32_bits():
    sixteenths = hk.Scan("uint8 x", "uint8", "x", "a + b", "0", state="uint64", finish="a >> 28")
    totals = sixteenths(hk.ones(PAST_32_BITS, "uint8"))
    assert int(hk.sum(totals)) == sum(max(PAST_32_BITS + 1 - (k << 28), 0) for k in range(1, 17))


@pytest.fixture(scope="module")
def square():
    host = np.random.default_rng(0).random((SIDE, SIDE), "float32")
    return hk.asarray(host), host


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_sums_are_pairwise(square, axis):
    x, host = square
    assert_close(hk.sum(x, axis), host.sum(axis, "float64"), "float32", ulps=2)
    assert_same(hk.sum(x, axis), hk.sum(x, axis).numpy())


def test_a_long_scan_is_pairwise_and_repeats(square):
    x, host = square
    totals = hk.cumsum(x)
    assert_close(totals[SIDE - 1 :: SIDE], host.sum(1, "float64").cumsum(), "float32", ulps=4)
    for _ in range(20):
        assert not hk.any(hk.cumsum(x) != totals)


@pytest.mark.parametrize("axis", [0, 1])
def test_lines_of_a_square(square, axis):
    x, host = square
    some = (slice(None), slice(None, None, 1021))[:: -1 if axis else 1]
    lines = widened(host[some])
    assert_close(hk.cumsum(x, axis)[some], lines.cumsum(axis), "float32", ulps=4)
    assert_close(hk.softmax(x, axis)[some], scipy.special.softmax(lines, axis), "float32", ulps=8)


def test_a_look_back_with_more_levels_than_warps():
    rows = SIDE * SIDE // 30
    totals = hk.cumsum(hk.ones((rows, 17), "int8"), 0, "int32")
    assert not hk.any(totals != hk.arange(1, rows + 1, dtype="int32")[:, None])
