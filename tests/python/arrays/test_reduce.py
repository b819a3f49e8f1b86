"""Reductions against NumPy. Each pair of a reduction and a dtype is a compile."""

import math

import numpy as np
import pytest
import scipy.special
from array_cases import (
    ALL,
    COMPLEX,
    FLOATS,
    assert_close,
    assert_same,
    axes_of,
    axis_of,
    pairs,
    random_values,
    shapes,
    strided_pair,
    to_device,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from line_cases import (
    KINDS,
    LAYOUTS,
    each,
    inexact_name,
    laid_out,
    quietly,
    real_name,
    total_name,
    widened,
)

import hotkiln as hk

few = settings(max_examples=12)


def draw_case(data, dtype, kind):
    x = data.draw(pairs(dtype, kind=kind))
    return x, {"axis": data.draw(axes_of(x.host.ndim)), "keepdims": data.draw(st.booleans())}


EXACT = {
    "max": ["bool", "int8", "uint64", "bfloat16", "float32", "complex64"],
    "min": ["int64", "uint16", "float16"],
    "nanmax": ["float32", "complex128"],
    "nanmin": ["int64", "float64"],
    "all": ["bool", "float16"],
    "any": ["bool", "complex64"],
    "count_nonzero": ["int16", "float32"],
}


@pytest.mark.parametrize(("name", "dtype"), each(EXACT))
@few
@given(data=st.data())
def test_exact_reductions(name, dtype, data):
    x, how = draw_case(data, dtype, KINDS)
    try:
        expected = quietly(getattr(np, name), x.host, **how)
    except ValueError:
        with pytest.raises(ValueError, match="no elements"):
            getattr(hk, name)(x.device, **how)
        return
    actual = getattr(hk, name)(x.device, **how)
    if dtype in COMPLEX and name[-3:] in ("min", "max"):  # any NaN of several may win
        np.testing.assert_array_equal(actual.numpy(), expected, strict=True)
    else:
        assert_same(actual, expected, dtype if name[-3:] in ("min", "max") else None)


POSITIONS = {"argmax": ["bool", "int64", "float32", "complex64"], "argmin": ["uint8", "bfloat16"]}


@pytest.mark.parametrize(("name", "dtype"), each(POSITIONS))
@few
@given(data=st.data())
def test_positions_of_extremes(name, dtype, data):
    x = data.draw(pairs(dtype, shapes(min_dims=1, min_side=1), KINDS))
    how = {
        "axis": data.draw(st.none() | axis_of(x.host.ndim)),
        "keepdims": data.draw(st.booleans()),
    }
    assert_same(getattr(hk, name)(x.device, **how), getattr(np, name)(x.host, **how))


TOTALS = {
    "sum": ALL,
    "mean": ["uint8", "float16", "float32", "complex128"],
    "nansum": ["int32", "float32", "complex64"],
    "nanmean": ["bfloat16", "float64"],
}


@pytest.mark.parametrize(("name", "dtype"), each(TOTALS))
@few
@given(data=st.data())
def test_sums_and_means(name, dtype, data):
    function = getattr(np, name)
    result = total_name(dtype) if "sum" in name else inexact_name(dtype)
    if result not in FLOATS + COMPLEX:
        x, how = draw_case(data, dtype, KINDS)
        return assert_same(getattr(hk, name)(x.device, **how), function(x.host, **how))
    x, how = draw_case(data, dtype, "plain")
    if "nan" in name and dtype in FLOATS + COMPLEX:
        x = strided_pair(np.where(x.host.real > 1, np.nan, x.host), dtype)
    scale = np.nanmax(quietly(function, abs(widened(x.host)), **how), initial=0)
    expected = quietly(function, widened(x.host), **how)
    assert_close(getattr(hk, name)(x.device, **how), expected, result, ulps=2, scale=scale)


@pytest.mark.parametrize("dtype", ["int16", "float32", "complex128"])
@few
@given(data=st.data())
def test_prod(dtype, data):
    x = data.draw(pairs(dtype, shapes(max_size=20)))
    axis = data.draw(axes_of(x.host.ndim))
    expected = np.prod(widened(x.host) if dtype in FLOATS else x.host, axis)
    assert_close(hk.prod(x.device, axis), expected, total_name(dtype), ulps=20)


@pytest.mark.parametrize(
    ("name", "dtype"),
    each({"var": ["int8", "float32", "complex64"], "std": ["float16", "float64"]}),
)
@few
@given(data=st.data(), correction=st.sampled_from([0, 1, 0.5, 3]))
def test_var_and_std(name, dtype, data, correction):
    x, how = draw_case(data, dtype, "plain")
    expected = quietly(getattr(np, name), widened(x.host), ddof=correction, **how)
    actual = getattr(hk, name)(x.device, correction=correction, **how)
    assert_close(actual, expected, real_name(dtype), ulps=16, scale=0.25)  # NumPy's mean rounds


@pytest.mark.parametrize("dtype", ["int32", "bfloat16", "float32"])
@few
@given(data=st.data())
def test_logsumexp(dtype, data):
    x = data.draw(pairs(dtype, shapes(min_dims=1, min_side=1), KINDS))
    axis = data.draw(axes_of(x.host.ndim))
    expected = quietly(scipy.special.logsumexp, widened(x.host), axis)
    assert_close(hk.logsumexp(x.device, axis), expected, inexact_name(dtype), scale=1)


def test_logsumexp_at_its_ends():
    x = to_device(np.array([[0, -40], [-np.inf, -np.inf], [np.inf, np.inf], [1e30, 1e30]], "f4"))
    assert_close(hk.logsumexp(x, 1), [math.exp(-40), -np.inf, np.inf, 1e30], "float32")
    assert_same(hk.logsumexp(hk.zeros(0, "float32")), np.float32(-np.inf))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    (x, host), axis = laid_out(layout, kind="ties")
    assert_same(hk.sum(x, axis), host.sum(axis))
    assert_same(hk.argmax(x, axis), host.argmax(axis))
    assert_same(hk.argmax(x), host.argmax())
    assert_close(hk.var(x, axis), widened(host).var(axis), "float32", ulps=8)


@pytest.mark.parametrize("dtype", ["int8", "float16", "float64"])
def test_chunks_of_each_size(dtype):
    for layout in ("one long row", "columns"):
        (x, host), axis = laid_out(layout, dtype)
        assert_same(hk.argmin(x, axis), host.argmin(axis))


@pytest.mark.parametrize("axes", [(0, 2), (0, 2, 3), (1, 3)])
@pytest.mark.parametrize("shape", [(9, 5, 40, 24), (300, 21, 3, 1)])
def test_axes_that_do_not_merge(shape, axes):
    host = random_values(np.random.default_rng(0), shape, "float32", "ties")
    assert_same(hk.sum(to_device(host), axes), host.sum(axes))


def test_many_axes():
    host = random_values(np.random.default_rng(0), (2,) * 19, "int8")
    axes = tuple(range(0, 19, 2))
    assert_same(hk.sum(to_device(host), axes), host.sum(axes))


def test_several_axes_give_a_flat_position():
    host = random_values(np.random.default_rng(0), (4, 5, 6), "float32")
    expected = host.transpose(1, 0, 2).reshape(5, -1).argmax(1)
    assert_same(hk.argmax(to_device(host), (2, 0)), expected)


def test_three_passes():
    host = np.random.default_rng(0).integers(-100, 100, (270_000, 33), "int8")
    assert_same(hk.sum(to_device(host), 0), host.sum(0))


@pytest.mark.parametrize(("shape", "axis"), [((1 << 22,), 0), ((1 << 17, 32), 0)])
def test_sums_are_pairwise_and_repeat(shape, axis):
    """Added in turn, these tenths would be wrong by thousands of units in the last place."""
    tenths = hk.full(shape, 0.1, "float32")
    expected = np.full(shape[1:], shape[0] * float(np.float32(0.1)))
    assert_close(hk.sum(tenths, axis), expected, "float32", ulps=4)
    x = to_device(np.random.default_rng(0).standard_normal(shape, "float32"))
    assert hk.sum(x, axis).numpy().tobytes() == hk.sum(x, axis).numpy().tobytes()


def test_halves_are_added_in_float32():
    assert_same(hk.sum(hk.ones(5000, "float16")), np.float16(5000))
    assert_same(hk.mean(hk.full(5000, 60000, "float16")), np.float16(60000))


@pytest.mark.parametrize("layout", ["one long row", "columns"])
def test_variance_far_from_zero(layout):
    pair, axis = laid_out(layout)
    host = pair.host + np.float32(3e6)
    assert_close(hk.var(to_device(host), axis), widened(host).var(axis), "float32", ulps=8)


def test_nan_and_infinity():
    inf, nan = np.inf, np.nan
    host = np.array([[nan, 1, nan], [1, inf, 2], [inf, -inf, 0], [-inf] * 3, [3e19, 0, 1]], "f4")
    for name in ("sum", "mean", "prod", "max", "argmax", "nanmax", "nansum"):
        assert_close(getattr(hk, name)(to_device(host), 1), quietly(getattr(np, name), host, 1))
    assert_same(hk.var(to_device(host[:4]), 1), np.full(4, nan, "f4"))
    assert_same(hk.argmax(to_device(np.array([0, 1, 1, 1]))), np.int64(1))


@pytest.mark.parametrize(
    ("name", "values", "dtype"),
    [
        ("sum", np.array([100, 100, 100], "int8"), "int8"),
        ("sum", np.array([1.9, 2.9, -0.9], "float32"), "int32"),
        ("sum", np.array([2**24, 1, 1], "float32"), "float64"),
        ("sum", np.array([True, True]), "bool"),
        ("mean", np.array([-1, -2], "int32"), "int32"),
        ("var", np.array([1, 2, 4], "int32"), "float32"),
    ],
)
def test_dtype(name, values, dtype):
    expected = getattr(np, name)(values, dtype=dtype)
    assert_close(getattr(hk, name)(to_device(values), dtype=dtype), expected)


def test_out():
    host = np.array([[2**24, 1], [1, 2], [1, 3]], "float32")
    wide = hk.empty(2, "float64")
    assert hk.sum(to_device(host), 0, out=wide) is wide
    assert_same(wide, widened(host).sum(0))

    x = to_device(host)
    column = hk.unstack(x, axis=1)[0]
    hk.sum(x, 1, out=column)
    assert_same(x, np.stack([host.sum(1), host[:, 1]], 1))


def test_other_forms():
    assert_same(hk.sum([[1, 2], [3, 4]], 0, None, None, True), np.array([[4, 6]]))
    assert_same(hk.amax(np.float32(3), axis=-1), np.float32(3))
    assert_same(hk.var(np.array([1, 3], "float32"), ddof=1), np.float32(2))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: hk.sum(x, 2), IndexError, "axis 2 is out of range"),
        (lambda x: hk.sum(x, (1, -1)), ValueError, "twice"),
        (lambda x: hk.sum(x, 1.0), TypeError, "must be an integer"),
        (lambda x: hk.sum(None), TypeError, "not None"),
        (lambda x: hk.sum(x, 0, out=hk.empty(2)), ValueError, "out has the shape"),
        (lambda x: hk.mean(x, 0, out=hk.empty(3, "int32")), TypeError, "cannot hold"),
        (lambda x: hk.sum(x, dtype=[("a", "f4")]), TypeError, "record"),
        (lambda x: hk.nansum(x, dtype="int32"), TypeError, "would lose the NaNs"),
        (lambda x: hk.var(x, dtype="int32"), TypeError, "floating dtype"),
        (lambda x: hk.var(x, ddof=1, correction=1), ValueError, "give one"),
        (lambda x: hk.std(x, ddof="1"), TypeError, "real number"),
        (lambda x: hk.argmin(hk.zeros((0, 3)), 0), ValueError, "argmin of no elements"),
        (lambda x: hk.logsumexp(hk.zeros(3, "complex64")), TypeError, "real numbers"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call(hk.zeros((2, 3), "float32"))
