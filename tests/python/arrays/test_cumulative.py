"""Running totals and differences against NumPy."""

import numpy as np
import pytest
from array_cases import (
    COMPLEX,
    FLOATS,
    assert_close,
    assert_same,
    axis_of,
    pairs,
    shapes,
    to_device,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from line_cases import KINDS, LAYOUTS, each, laid_out, quietly, total_name, widened

import hotkiln as hk

few = settings(max_examples=12)


def after_initial(totals, axis, initial):
    widths = [(int(a == axis % totals.ndim), 0) for a in range(totals.ndim)]
    return np.pad(totals, widths, constant_values=initial)


TOTALS = {
    "sum": ["bool", "uint8", "bfloat16", "float32", "complex128"],
    "prod": ["int32", "float64"],
}


@pytest.mark.parametrize(("name", "dtype"), each(TOTALS))
@few
@given(data=st.data(), include_initial=st.booleans())
def test_sums_and_products(name, dtype, data, include_initial):
    is_exact = dtype not in FLOATS + COMPLEX
    x = data.draw(pairs(dtype, shapes(min_dims=1), KINDS if is_exact else "plain"))
    axis = data.draw(axis_of(x.host.ndim))
    expected = getattr(np, f"cum{name}")(x.host if is_exact else widened(x.host), axis)
    if include_initial:
        expected = after_initial(expected, axis, int(name == "prod"))
    actual = getattr(hk, f"cumulative_{name}")(x.device, axis=axis, include_initial=include_initial)
    scale = abs(widened(x.host)).sum(axis).max(initial=0) if name == "sum" else 0
    assert_close(actual, expected, total_name(dtype), ulps=2 if name == "sum" else 8, scale=scale)


@pytest.mark.parametrize(
    ("name", "dtype"), each({"max": ["float32", "complex64"], "min": ["int8", "float16"]})
)
@few
@given(data=st.data())
def test_extremes(name, dtype, data):
    x = data.draw(pairs(dtype, shapes(min_dims=1), KINDS))
    axis = data.draw(axis_of(x.host.ndim))
    expected = quietly(getattr(np, f"{name}imum").accumulate, x.host, axis)
    assert_same(getattr(hk, f"cumulative_{name}")(x.device, axis), expected, dtype)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    (x, host), axis = laid_out(layout, kind="ties")
    assert_same(hk.cumsum(x, axis), host.cumsum(axis))
    expected = after_initial(host.cumsum(axis), axis, 0)
    assert_same(hk.cumulative_sum(x, axis=axis, include_initial=True), expected)


@pytest.mark.parametrize("dtype", ["bool", "float16"])
def test_chunks_of_other_sizes(dtype):
    (x, host), _ = laid_out("one long row", dtype, "ties")
    assert_same(hk.cumsum(x), widened(host).cumsum().astype(total_name(dtype)))


def test_three_levels_of_look_back_are_pairwise_and_repeat():
    host = np.random.default_rng(0).random(1030 * 8192 + 1, "float32")
    x = to_device(host)
    totals = hk.cumsum(x)
    np.testing.assert_allclose(totals.numpy()[::64], host.cumsum(dtype="float64")[::64], 2.0**-21)
    assert np.array_equal(totals.numpy(), hk.cumsum(x).numpy())


def test_other_forms():
    host = np.array([[100, 100], [100, 1]], "int8")
    assert_same(hk.cumsum(to_device(host), dtype="int8"), host.cumsum(dtype="int8"))
    assert_same(
        hk.cumprod(np.array([True, False, True]), 0, "bool"), np.array([True, False, False])
    )
    assert_same(hk.cumulative_sum(np.float32(3)), np.array([3], "float32"))
    assert np.signbit(hk.cumsum(np.array([-0.0, -0.0], "float32")).numpy()).all()

    x = hk.ones(5000, "float32")
    hk.cumsum(x, out=hk.flip(x))
    assert_same(x, np.arange(5000, 0, -1, "float32"))


@pytest.mark.parametrize("dtype", ["bool", "uint8"])
@few
@given(data=st.data(), n=st.integers(0, 4))
def test_diff(dtype, data, n):
    x = data.draw(pairs(dtype, shapes(min_dims=1, max_dims=2)))
    axis = data.draw(axis_of(x.host.ndim))
    assert_same(hk.diff(x.device, n, axis), np.diff(x.host, n, axis))


def test_diff_with_ends():
    host = np.array([[1, 4, 9], [2, 3, 5]])
    ends = {"prepend": 0, "append": host[:, :2]}
    assert_same(hk.diff(to_device(host), n=2, **ends), np.diff(host, n=2, **ends))


def test_refusals():
    with pytest.raises(ValueError, match="negative"):
        hk.diff(hk.zeros(2), -1)
    with pytest.raises(ValueError, match="one dimension or more"):
        hk.diff(hk.zeros(()))
    with pytest.raises(ValueError, match="needs an axis"):
        hk.cumulative_sum(hk.zeros((2, 2)))
    with pytest.raises(IndexError, match="out of range"):
        hk.cumsum(hk.zeros(2), 1)
    with pytest.raises(ValueError, match="out has the shape"):
        hk.cumulative_sum(hk.zeros(2), include_initial=True, out=hk.zeros(2))
