"""unique, searchsorted, isin and bincount against NumPy."""

import math

import numpy as np
import pytest
from array_cases import assert_same, axis_of, dtypes, name_of, pairs, shapes, to_device
from hypothesis import given
from hypothesis import strategies as st
from sort_cases import KINDS, awkward

import hotkiln as hk

MIXED = [
    ("float32", "float32"),
    ("int8", "uint8"),
    ("float32", "int64"),
    ("float16", "bfloat16"),
    ("complex64", "float32"),
    ("bool", "bool"),
]


def check_unique(device, host, **options):
    expected = np.unique(host, True, True, True, **options)
    values, *rest = hk.unique(device, True, True, True, **options)
    assert_same(values, expected[0], name_of(device))
    for found, wanted in zip(rest, expected[1:], strict=True):
        assert_same(found, wanted)
    assert_same(hk.unique(device, **options), expected[0], name_of(device))


@given(pairs(dtypes(["bool", "bfloat16", "float32", "complex64"]), kind=KINDS), st.booleans())
def test_unique(x, equal_nan):
    check_unique(x.device, x.host, equal_nan=equal_nan)


@given(st.data(), pairs(dtypes(["bool", "float32"]), shapes(2, 3, min_side=1), KINDS))
def test_unique_slices(data, x):
    check_unique(x.device, x.host, axis=data.draw(axis_of(x.host.ndim)))


@pytest.mark.parametrize("shape", [(3000, 3), (0, 3), (3, 0), (9,)])
def test_unique_rows(shape):
    x = np.random.default_rng(0).integers(-4, 4, shape).astype(np.float32)
    check_unique(hk.asarray(x), x, axis=0)


def test_unique_over_many_tiles():
    x = awkward(9000, "float32")
    check_unique(hk.asarray(x), x)


def test_the_standards_forms_keep_nans_apart():
    x = np.array([[2, np.nan, 2], [np.nan, 1, 2]], np.float32)
    expected = np.unique(x, True, True, True, equal_nan=False)
    names = ("values", "indices", "inverse_indices", "counts")
    assert hk.unique_all(x)._fields == names
    for found in hk.unique_all(x), hk.unique_counts(x), hk.unique_inverse(x):
        for name in found._fields:
            assert_same(getattr(found, name), expected[names.index(name)])
    assert_same(hk.unique_values(x), expected[0])


@pytest.mark.parametrize(("first", "second"), MIXED)
@given(data=st.data(), kind=KINDS, side=st.sampled_from(["left", "right"]))
def test_searchsorted_and_isin(first, second, data, kind, side):
    table = data.draw(pairs(first, shapes(1, 1, max_side=40), kind))
    values = data.draw(pairs(second, kind=kind))
    expected = np.searchsorted(np.sort(table.host), values.host, side)
    in_order = to_device(np.sort(table.host), first)
    assert_same(hk.searchsorted(in_order, values.device, side), expected)
    sorter = np.argsort(table.host)
    assert_same(hk.searchsorted(table.device, values.device, side, sorter), expected)

    invert = side == "right"
    is_in = (values.host[..., None] == table.host).any(-1)
    assert_same(hk.isin(values.device, table.device, invert=invert), is_in != invert)


def test_isin_is_exact_between_signed_and_unsigned():
    unsigned = np.array([2**64 - 1, 2**62, 2**62 + 1, 0], np.uint64)
    signed = np.array([-1, 2**62 + 1, 0])
    assert_same(hk.isin(unsigned, signed), [False, False, True, True])
    assert_same(hk.isin(signed, unsigned), [False, True, True])


@pytest.mark.parametrize(
    ("dtype", "length", "bins"),
    [("bool", 9, 2), ("uint8", 40_000, 256), ("int32", 20_001, 30_000), ("int32", 0, 1)],
)
def test_bincount(dtype, length, bins):
    rng = np.random.default_rng(0)
    x = rng.integers(0, bins, length).astype(dtype)
    x[length // 2 :] = bins - 1
    for minlength in (0, bins + 3):
        assert_same(hk.bincount(hk.flip(x), minlength=minlength), np.bincount(x, None, minlength))
    weights = rng.integers(-(2**20), 2**20, length).astype(np.float32)
    assert_same(hk.bincount(x, weights), np.bincount(x, weights), "float64")


def test_weighted_counts_are_accurate_and_repeat():
    rng = np.random.default_rng(0)
    x, weights = rng.integers(0, 3, 20_000).astype(np.int32), rng.random(20_000)
    sums = hk.bincount(x, weights).numpy()
    np.testing.assert_allclose(sums, [math.fsum(weights[x == i]) for i in range(3)], rtol=1e-14)
    assert_same(hk.bincount(x, weights), sums)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: hk.searchsorted([[1]], 1), ValueError, "must have 1 dimension"),
        (lambda: hk.searchsorted([1], 1, "up"), ValueError, "side must be"),
        (lambda: hk.searchsorted([1, 2], 1, sorter=[0]), ValueError, "an index for each of 2"),
        (lambda: hk.searchsorted([1, 2], 1, sorter=[0, 2]), ValueError, "out of range"),
        (lambda: hk.searchsorted([1, 2], 1, sorter=[-1, 0]), ValueError, "out of range"),
        (lambda: hk.searchsorted([1], 1, sorter=[0.0]), TypeError, "must hold integers"),
        (lambda: hk.unique([1], axis=1), IndexError, "axis 1 is out of range"),
        (lambda: hk.bincount([1, -2]), ValueError, "negative element -2"),
        (lambda: hk.bincount([2**63 - 1]), ValueError, "use unique_counts"),
        (lambda: hk.bincount([1.0]), TypeError, "counts integers"),
        (lambda: hk.bincount([[1]]), ValueError, "needs 1 dimension"),
        (lambda: hk.bincount([1], minlength=-1), ValueError, "minlength"),
        (lambda: hk.bincount([1], [1, 2]), ValueError, "one for each of 1"),
        (lambda: hk.bincount([1], [1j]), TypeError, "must be real"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        call()
