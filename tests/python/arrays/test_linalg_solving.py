"""LU factors, linear systems and determinants against NumPy and SciPy."""

import pickle

import numpy as np
import pytest
import scipy.linalg
from array_cases import (
    EPSILON,
    assert_close,
    assert_same,
    name_of,
    pairs,
    random_values,
    shapes,
    shapes_that_broadcast_to,
    to_device,
)
from hypothesis import assume, given
from hypothesis import strategies as st

import hotkiln as hk
from hotkiln import linalg


def matrices(shape, dtype="float64"):
    return random_values(np.random.default_rng(sum(shape)), shape, dtype)


def check_solution(a, x, b, dtype):
    """The residual is as small as a backward stable method leaves it."""
    assert (name_of(x), x.shape) == (dtype, np.linalg.solve(a, b).shape)
    a, x = a.astype(complex), x.numpy().astype(complex)
    if b.ndim == 1:
        x, b = x[..., None], b[:, None]
    bound = 8 * EPSILON[dtype] * np.max(abs(a) @ abs(x), axis=-2, keepdims=True, initial=0)
    assert np.all(abs(a @ x - b) <= bound)


@pytest.mark.parametrize(
    ("dtype", "shape"),
    [
        ("float64", (300, 3, 3)),
        ("float64", (2, 1, 1)),
        ("float64", (3, 33, 33)),
        ("float64", (3, 70, 70)),
        ("float64", (2, 150, 150)),  # in panels
        ("float64", (5, 40)),
        ("float64", (2, 30000, 18)),  # too tall for shared memory
        ("complex128", (2, 9, 9)),
    ],
)
def test_factors_are_scipys(dtype, shape):
    a = matrices(shape, dtype)
    lu, piv = (array.numpy() for array in linalg.lu_factor(a))
    assert (lu.dtype, piv.dtype) == (dtype, "int32")
    factor = scipy.linalg.get_lapack_funcs("getrf", (a,))
    for index in np.ndindex(shape[:-2]):
        expected_lu, expected_piv, _ = factor(a[index])
        np.testing.assert_array_equal(piv[index], expected_piv)
        np.testing.assert_allclose(lu[index], expected_lu, rtol=0, atol=1e-10)


def test_the_first_of_equal_pivots_wins():
    a = scipy.linalg.hadamard(64).astype(float)[::-1]
    for actual, expected in zip(linalg.lu_factor(a), scipy.linalg.lu_factor(a), strict=True):
        assert_same(actual, expected)


@given(st.data(), shapes(max_dims=3, max_side=3), st.integers(0, 12), st.integers(-1, 5))
def test_solve_takes_any_shapes_and_strides(data, batch, n, columns):
    a = data.draw(pairs("float64", (*data.draw(shapes_that_broadcast_to(batch)), n, n)))
    assume(not a.host.size or np.all(np.linalg.matrix_rank(a.host) == n))
    shape = (*data.draw(shapes_that_broadcast_to(batch)), n, columns) if columns >= 0 else (n,)
    b = data.draw(pairs("float64", shape))
    check_solution(a.host, linalg.solve(a.device, b.device), b.host, "float64")


@pytest.mark.parametrize(
    ("dtype", "n", "columns"),
    [("float64", 150, 70), ("float64", 100, 1), ("float32", 20, 3), ("complex64", 20, 3)],
)
def test_solve_and_inv(dtype, n, columns):
    a, b = matrices((2, n, n), dtype), matrices((n, columns), dtype)
    check_solution(a, linalg.solve(a, b), b, dtype)
    check_solution(a, linalg.inv(a), np.eye(n), dtype)


@pytest.mark.parametrize("trans", [0, 1, 2])
def test_lu_solve(trans):
    a, b = matrices((2, 9, 9), "complex128"), matrices((3, 1, 9, 2))
    system = [a, a.swapaxes(1, 2), a.swapaxes(1, 2).conj()][trans]
    check_solution(system, linalg.lu_solve(linalg.lu_factor(a), b, trans), b, "complex128")


def test_lu_solve_takes_scipys_factors_and_changes_nothing():
    a, b = matrices((40, 40)), matrices((40,))
    given_b = to_device(b)
    check_solution(a.T, linalg.lu_solve(scipy.linalg.lu_factor(a), given_b, 1), b, "float64")
    assert_same(given_b, b)


@pytest.mark.parametrize(
    ("first", "second", "result"),
    [
        ("int8", "float32", "float64"),
        ("bool", "bool", "float64"),
        ("float16", "bfloat16", "float32"),
        ("float32", "complex64", "complex64"),
    ],
)
def test_other_dtypes_are_promoted(first, second, result):
    x = linalg.solve(to_device(np.array([[0, 1], [1, 1]]), first), to_device(np.ones(2), second))
    assert_same(x, np.array([0, 1], result))


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("shape", [(5, 2, 6, 6), (1, 1), (3, 0, 0), (0, 3, 3)])
def test_determinants(dtype, shape):
    a = matrices(shape, dtype)
    assert_close(linalg.det(a), np.linalg.det(a), ulps=1e3)
    for actual, expected in zip(linalg.slogdet(a), np.linalg.slogdet(a), strict=True):
        assert_close(actual, expected, ulps=1e3, scale=1)


def test_a_determinant_overflows_only_at_the_end():
    assert_close(linalg.det(np.diag([1e300, 1e300, -1e-300, 1e-300])), -1.0)
    assert_same(linalg.det(np.diag([1e300, -1e300])), -np.inf)
    sign, logabsdet = linalg.slogdet(np.diag([1e300, -1e300]))
    assert_same(sign, -1.0)
    assert_close(logabsdet, 600 * np.log(10))


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_the_first_singular_matrix_is_named(dtype):
    a = matrices((3, 4, 5, 5), dtype)
    a[1, 2, 3] = a[1, 2, 0]
    a[2, 0] = 0
    for call in lambda: linalg.solve(a, np.ones(5)), lambda: linalg.inv(a):
        with pytest.raises(np.linalg.LinAlgError, match=r"at \(1, 2\) is singular") as raised:
            call()
    assert type(pickle.loads(pickle.dumps(raised.value))) is linalg.LinAlgError
    assert isinstance(raised.value, hk.Error)
    assert_same(linalg.det(a[1, 2]), np.zeros((), dtype))
    sign, logabsdet = linalg.slogdet(a[2, 0])
    assert (sign.numpy(), logabsdet.numpy()) == (0, -np.inf)


def test_a_large_singular_matrix_is_refused():
    a = matrices((150, 150))
    a[:, 140] = 0
    with pytest.raises(linalg.LinAlgError, match="the matrix is singular"):
        linalg.inv(a)


def test_nan_spreads_in_its_own_matrix_only():
    a = np.array([[[0, 1], [np.nan, 1]], [[2, 0], [0, 4]]])
    assert_same(linalg.solve(a, np.ones(2)), [[np.nan, np.nan], [0.5, 0.25]])
    assert_same(linalg.det(a), [np.nan, 8])


def test_diagonal_and_trace_take_the_last_two_axes():
    a = matrices((2, 3, 4), "int64")
    assert_same(linalg.diagonal(a, offset=1), np.diagonal(a, 1, -2, -1))
    assert_same(linalg.trace(a, offset=-1), np.trace(a, -1, -2, -1))


@pytest.mark.parametrize("n", [0, 1, 2, 7, 12, 2**62 + 1, -1, -5])
def test_matrix_power(n):
    a = np.array([[[1, 1], [1, 0]], [[2, 0], [3, -1]]]).swapaxes(1, 2)
    x = hk.asarray(a)
    power = linalg.matrix_power(x, n)
    assert_close(power, np.linalg.matrix_power(a, n))
    assert power.address != x.address


EYE = np.eye(3)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: linalg.inv(np.ones((2, 3))), np.linalg.LinAlgError, "square"),
        (lambda: linalg.matrix_power(np.ones((2, 3)), 0), np.linalg.LinAlgError, "square"),
        (lambda: linalg.matrix_power(0 * EYE, -2), np.linalg.LinAlgError, "singular"),
        (lambda: linalg.matrix_power(EYE, 2.0), TypeError, "integer"),
        (lambda: linalg.det(np.ones(3)), np.linalg.LinAlgError, "at least 2 dimensions"),
        (lambda: linalg.solve(EYE, np.ones((2, 3))), ValueError, r"\(3,\) or \(..., 3, k\)"),
        (lambda: linalg.solve(EYE, 1), ValueError, "need a b"),
        (lambda: linalg.solve(np.ones((2, 3, 3)), np.ones((4, 3, 1))), ValueError, "leading axes"),
        (lambda: linalg.lu_solve((EYE, [0, 1, 3]), EYE), IndexError, "pivot"),
        (lambda: linalg.lu_solve((EYE, [-1, 1, 2]), EYE), IndexError, "pivot"),
        (lambda: linalg.lu_solve((EYE, [0, 1]), EYE), ValueError, "the pivots have the shape"),
        (lambda: linalg.lu_solve((EYE, EYE[0]), EYE), TypeError, "integers"),
        (lambda: linalg.lu_solve((EYE, [0, 1, 2]), EYE, 3), ValueError, "trans"),
        (lambda: linalg.lu_solve(EYE, EYE), TypeError, "pair"),
    ],
)
def test_bad_arguments_are_refused(call, error, words):
    with pytest.raises(error, match=words):
        call()
