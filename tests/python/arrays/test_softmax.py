"""softmax and log_softmax against SciPy."""

import numpy as np
import pytest
import scipy.special
from array_cases import assert_close, assert_same, axis_of, pairs, shapes, to_device
from hypothesis import given, settings
from hypothesis import strategies as st
from line_cases import LAYOUTS, each, inexact_name, laid_out, quietly, widened

import hotkiln as hk


def check(name, x, host, axis, dtype="float32"):
    """Rounding x - max moves the exponential by as many epsilons as that gap is wide."""
    expected = quietly(getattr(scipy.special, name), widened(host), axis)
    ulps = 2 if "16" in dtype else 4 if name == "log_softmax" else 20
    assert_close(getattr(hk, name)(x, axis), expected, dtype, ulps=ulps, scale=name != "softmax")


CASES = {"softmax": ["int16", "float16", "float32"], "log_softmax": ["bfloat16", "float64"]}


@pytest.mark.parametrize(("name", "dtype"), each(CASES))
@settings(max_examples=12)
@given(data=st.data())
def test_small_arrays(name, dtype, data):
    x = data.draw(pairs(dtype, shapes(min_dims=1, min_side=1)))
    check(name, *x, data.draw(axis_of(x.host.ndim)), inexact_name(dtype))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    pair, axis = laid_out(layout)
    check("softmax", *pair, axis)


@pytest.mark.parametrize("layout", ["rows of a warp", "a few long rows"])
def test_logarithm_of_halves(layout):
    pair, axis = laid_out(layout, "float16")
    check("log_softmax", *pair, axis, "float16")


@pytest.mark.parametrize("length", [3, 40_000])
def test_extreme_values(length):
    host = np.full((5, length), -np.inf, "float32")
    host[:4, -2:] = [[1e30, 1e30], [-1e30, -np.inf], [np.nan, 0], [np.inf, 0]]
    check("softmax", to_device(host), host, 1)


def test_in_place_empty_and_scalar():
    x = hk.full((2, 4), 7, "float32")
    assert hk.softmax(x, out=x) is x
    assert_same(x, np.full((2, 4), 0.25, "float32"))
    assert hk.softmax(hk.zeros((3, 0), "float32")).shape == (3, 0)
    assert_same(hk.softmax(np.float32(5)), np.float32(1))


def test_refusals():
    with pytest.raises(TypeError, match="real numbers"):
        hk.softmax(hk.zeros(3, "complex64"))
    with pytest.raises(IndexError, match="out of range"):
        hk.log_softmax(hk.zeros(3), 1)
