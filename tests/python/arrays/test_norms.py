"""Norms, distances and dot products against NumPy."""

import math

import numpy as np
import pytest
from array_cases import (
    COMPLEX,
    FLOATS,
    assert_close,
    assert_same,
    axes_of,
    pairs,
    random_values,
    shapes,
    shapes_that_broadcast_to,
    to_device,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from line_cases import laid_out, quietly, real_name, widened

import hotkiln as hk
from hotkiln.linalg import matrix_norm, norm, vector_norm

few = settings(max_examples=12)


def reference_norm(host, ord, axis=None, keepdims=False):
    sizes = abs(widened(host))
    if math.isinf(ord):
        return (np.max if ord > 0 else np.min)(sizes, axis, keepdims=keepdims)
    if ord == 0:
        return np.sum(sizes != 0, axis, float, keepdims=keepdims)
    return quietly(lambda: np.sum(sizes**ord, axis, keepdims=keepdims) ** (1 / ord))


@pytest.mark.parametrize(
    ("ord", "dtype"),
    [
        (2, "float32"),
        (2, "complex128"),
        (1, "float32"),
        (0, "int8"),
        (np.inf, "float32"),
        (-np.inf, "complex64"),
        (3.5, "float32"),
        (-1, "float32"),
    ],
)
@few
@given(data=st.data())
def test_vector_norm(ord, dtype, data):
    x = data.draw(pairs(dtype, shapes(min_side=1), st.sampled_from(["plain", "ties"])))
    how = {"axis": data.draw(axes_of(x.host.ndim)), "keepdims": data.draw(st.booleans())}
    expected = reference_norm(x.host, ord, **how)
    assert_close(vector_norm(x.device, ord=ord, **how), expected, real_name(dtype), ulps=8)


@pytest.mark.parametrize("ord", [None, "fro", 1, -1, np.inf, -np.inf])
def test_matrix_norms(ord):
    host = random_values(np.random.default_rng(0), (3, 4, 5), "float32")
    assert_close(norm(host[0], ord), np.linalg.norm(host[0], ord))
    assert_close(norm(host, ord, (2, 0), True), np.linalg.norm(host, ord, (2, 0), True))
    assert_close(matrix_norm(host, ord=ord or "fro"), np.linalg.norm(host, ord, (1, 2)))


def test_norm_of_vectors_and_of_nothing():
    host = random_values(np.random.default_rng(0), (3, 4, 5), "float32")
    assert_close(norm(host), np.linalg.norm(host))
    assert_close(norm(host, 1, -2), np.linalg.norm(host, 1, -2))
    assert_same(norm(hk.zeros(0, "float32"), np.inf), np.float32(0))


def test_dist():
    assert_same(hk.dist(np.array([0, 9], "uint8"), np.array([3, 5], "uint8")), np.float64(5))
    (x, host), _ = laid_out("columns")
    assert_close(
        hk.dist(x, host[0], 1, axis=1), reference_norm(widened(host) - host[0], 1, 1), "float32"
    )


@pytest.mark.parametrize(("dtype", "ord"), [("float16", 2), ("float32", 1)])
def test_renorm(dtype, ord):
    host = np.array([[0.5, 6e4, 0, 3], [0.25, -6e4, 0, 4]], dtype)
    expected = host / np.maximum(reference_norm(host, ord, 0) / 2, 1)
    x = to_device(host)
    assert_close(hk.renorm(x, ord, 1, 2.0), expected, dtype)
    assert hk.renorm(x, ord, -1, 2.0, out=x) is x
    assert_close(x, expected, dtype)


@pytest.mark.parametrize(
    ("left", "right"),
    [("bool", "bool"), ("int8", "uint8"), ("float16", "float16"), ("complex64", "float64")],
)
@few
@given(data=st.data())
def test_vecdot(left, right, data):
    shape, length = data.draw(shapes(max_dims=2)), data.draw(st.integers(0, 40))
    x = data.draw(pairs(left, (*shape, length)))
    y = data.draw(pairs(right, (*data.draw(shapes_that_broadcast_to(shape)), length)))
    dtype = np.promote_types(left, right).name
    products = (widened(x.host).conj() if dtype in FLOATS + COMPLEX else x.host) * y.host
    scale = 1e-3 * length if dtype == "float16" else 100 * length
    assert_close(
        hk.vecdot(x.device, y.device), products.sum(-1, products.dtype), dtype, ulps=1, scale=scale
    )


def test_vecdot_along_the_first_axis_of_each():
    (x, host), _ = laid_out("columns", "float32", "ties")
    assert_same(hk.vecdot(x, host[:, 0], axis=0), host[:, 0] @ host)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: norm(x, 2), ValueError, "singular values"),
        (lambda x: norm(x, "fro", 0), ValueError, "for matrices"),
        (lambda x: norm(x, 1, (0, -2)), ValueError, "twice"),
        (lambda x: norm(hk.zeros((2, 2, 2)), 1), ValueError, "one axis or two"),
        (lambda x: vector_norm(x, ord=np.nan), ValueError, "NaN"),
        (lambda x: vector_norm(hk.zeros(0), ord=-np.inf), ValueError, "no elements"),
        (lambda x: hk.dist(x, hk.zeros(2)), ValueError, "broadcast"),
        (lambda x: hk.vecdot(x, hk.zeros(1)), ValueError, "one length"),
        (lambda x: hk.renorm(x, 0, 0, 1), ValueError, "above 0"),
        (lambda x: hk.renorm(x, 2, 0, -1), ValueError, "max_norm"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call(hk.zeros((2, 3), "float32"))
