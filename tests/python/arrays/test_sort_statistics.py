"""kthvalue, median and mode against NumPy and SciPy."""

import warnings

import numpy as np
import pytest
import scipy.stats
from array_cases import (
    assert_same,
    axes_of,
    axis_of,
    dtypes,
    name_of,
    pairs,
    random_values,
    shapes,
    to_device,
)
from hypothesis import given
from hypothesis import strategies as st
from sort_cases import KINDS, assert_taken, awkward, stable_order

import hotkiln as hk


def numpy_median(x, *args, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return np.median(x, *args, **options)


def check_kthvalue(device, host, k, axis):
    order = stable_order(host, axis).take([k - 1], axis)
    values, indices = hk.kthvalue(device, k, axis, keepdims=True)
    assert_same(indices, order)
    assert_taken(values, device, host, order, axis)


@given(st.data(), pairs("float32", shapes(min_dims=1, min_side=1), KINDS))
def test_kthvalue(data, x):
    axis = data.draw(axis_of(x.host.ndim))
    k = data.draw(st.integers(1, x.host.shape[axis]))
    check_kthvalue(x.device, x.host, k, axis)
    assert_same(hk.kthvalue(x.device, k, axis).values, np.sort(x.host, axis).take(k - 1, axis))


@pytest.mark.parametrize(
    ("dtype", "shape"),
    [("float32", (140_001,)), ("int16", (30, 4500)), ("complex128", (2, 66_000))],
)
def test_kthvalue_of_long_rows(dtype, shape):
    x = awkward(shape, dtype)
    for k in (1, shape[-1] * 4 // 7, shape[-1]):
        check_kthvalue(to_device(x, dtype), x, k, -1)


@pytest.mark.parametrize("dtype", ["bool", "uint64", "float16", "bfloat16", "float32", "complex64"])
@given(data=st.data(), keepdims=st.booleans())
def test_median(dtype, data, keepdims):
    x = data.draw(pairs(dtype, shapes(min_side=1), "plain" if "complex" in dtype else KINDS))
    axes = data.draw(axes_of(x.host.ndim))
    expected = numpy_median(x.host, axes, keepdims=keepdims)
    named = "bfloat16" if dtype == "bfloat16" else None
    assert_same(hk.median(x.device, axes, keepdims=keepdims), expected, named)


@pytest.mark.parametrize("length", [44_000, 44_001])
def test_median_of_long_rows(length):
    x = random_values(np.random.default_rng(0), (3, length), "float32")
    x[1] = x[1].round()
    x[2, 17] = -np.nan
    assert_same(hk.median(x, 1), numpy_median(x, 1))


def test_median_of_nothing():
    assert_same(hk.median(hk.zeros((2, 0), "float32"), 1), np.full(2, np.nan, np.float32))
    assert_same(hk.median(hk.zeros((0, 2), "float32"), 1), np.zeros(0, np.float32))


def test_median_into_its_own_input():
    host = random_values(np.random.default_rng(0), (4, 4), "float32")
    x = hk.asarray(host)
    out = hk.unstack(x)[1]
    assert hk.median(x, 1, out) is out
    host[1] = np.median(host, 1)
    assert_same(x, host)


@given(st.data(), pairs(dtypes(["int64", "float32"]), shapes(1, min_side=1), KINDS), st.booleans())
def test_mode(data, x, keepdims):
    axis = data.draw(st.none() | axis_of(x.host.ndim))
    expected = scipy.stats.mode(x.host, axis, keepdims=keepdims)
    found = hk.mode(x.device, axis, keepdims=keepdims)
    assert_same(found.mode, expected.mode, name_of(x.device))
    assert_same(found.count, expected.count, "int64")

    kept = scipy.stats.mode(x.host, axis, keepdims=True).mode
    is_mode = (x.host == kept) | (np.isnan(x.host) & np.isnan(kept))
    indices = hk.mode_with_indices(x.device, axis, keepdims=keepdims).indices
    assert_same(indices, is_mode.argmax(axis, keepdims=keepdims))


def test_mode_of_long_runs_over_two_axes():
    x = np.random.default_rng(0).integers(0, 4, (50, 3, 70))
    x[:, 1] = 2
    expected = scipy.stats.mode(x.transpose(1, 0, 2).reshape(3, -1), 1)
    for found, wanted in zip(hk.mode(x, (0, 2)), expected, strict=True):
        assert_same(found, wanted, "int64")


def test_bad_arguments():
    for k in (0, 4):
        with pytest.raises(ValueError, match="from 1 to the axis's 3"):
            hk.kthvalue([1, 2, 3], k)
    with pytest.raises(ValueError, match="empty axis has no mode"):
        hk.mode(hk.zeros((0, 2)))
    with pytest.raises(ValueError, match="out has the shape"):
        hk.median([1, 2], out=hk.zeros(2))
