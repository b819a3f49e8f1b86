"""Matrix products against NumPy."""

import numpy as np
import pytest
from array_cases import (
    ALL,
    EPSILON,
    assert_close,
    assert_same,
    dtypes,
    pairs,
    random_values,
    shapes,
    shapes_that_broadcast_to,
    strided_pair,
    to_device,
    to_host,
)
from hypothesis import given
from hypothesis import strategies as st

import hotkiln as hk


def operands(dtype, *shapes, kind="plain"):
    rng = np.random.default_rng(len(shapes))
    return [random_values(rng, shape, dtype, kind) for shape in shapes]


def check(actual, function, dtype, *hosts):
    """The error is a few roundings of the result, and of the root of the terms' summed squares."""
    if dtype not in EPSILON:
        return assert_same(actual, function(*hosts))
    wide = [host.astype(np.result_type(host, np.float64)) for host in hosts]
    spread = np.sqrt(np.max(function(*(abs(host) ** 2 for host in wide)), initial=0))
    if dtype in ("float16", "bfloat16"):
        return assert_close(actual, function(*wide), dtype, ulps=0.51, scale=spread / 16)
    return assert_close(actual, function(*wide), dtype, ulps=8, scale=4 * spread)


def check_matmul(dtype, shape_a, shape_b, transposes=""):
    hosts = operands(dtype, shape_a, shape_b)
    a, b = (
        to_device(host.swapaxes(-1, -2), dtype) if name in transposes else to_device(host, dtype)
        for name, host in zip("ab", hosts, strict=True)
    )
    a, b = (hk.matrix_transpose(x) if name in transposes else x for name, x in (("a", a), ("b", b)))
    check(hk.matmul(a, b), np.matmul, dtype, *hosts)


@st.composite
def factors(draw, dtype):
    batch = draw(shapes(max_dims=3, max_side=3))
    rows, depth, columns = draw(shapes(3, 3, max_side=24, max_size=24**3))
    shape_a = (*draw(shapes_that_broadcast_to(batch)), rows, depth)
    shape_b = (*draw(shapes_that_broadcast_to(batch)), depth, columns)
    vectors = draw(st.sampled_from(["", "", "", "a", "b", "ab"]))
    a = draw(pairs(dtype, (depth,) if "a" in vectors else shape_a))
    return a, draw(pairs(dtype, (depth,) if "b" in vectors else shape_b))


@given(factors("float32"))
def test_matmul_takes_any_shapes_and_strides(case):
    a, b = case
    check(hk.matmul(a.device, b.device), np.matmul, "float32", a.host, b.host)


@pytest.mark.parametrize("dtype", ALL)
def test_matmul_takes_every_dtype(dtype):
    check_matmul(dtype, (13, 21), (21, 11))
    check_matmul(dtype, (5, 32), (32,))


@pytest.mark.parametrize(
    ("dtype", "shape_a", "shape_b", "transposes"),
    [
        ("float32", (1100, 19), (19, 1030), ""),  # the largest tile, with ragged edges
        ("float32", (2200, 9), (9, 260), "ab"),  # more than one band of tiles
        ("float32", (40, 3001), (3001, 37), "b"),  # split along the depth
        ("float32", (9, 40), (40, 700), ""),  # as its own transpose
        ("float32", (50003,), (50003,), ""),
        ("float32", (3000,), (3000, 64), ""),
        ("float32", (1100, 1000), (1000, 3), ""),  # b is packed
        ("float32", (3, 20000), (20000, 3), "a"),
        ("float32", (5000, 3, 3), (5000, 3, 3), ""),
        ("float32", (7, 5, 30, 8), (8, 20), ""),  # the batch becomes rows
        ("float32", (2, 1, 2, 1, 2, 1, 3, 3), (2, 1, 2, 1, 2, 3, 3), ""),  # too many axes to merge
        ("float16", (500, 128), (128, 509), "b"),  # on the tensor cores, read in place
        ("float16", (2, 1, 70, 45), (3, 45, 40), "a"),  # packed and padded
        ("float16", (30, 9000), (9000, 24), ""),  # split
        ("bfloat16", (130, 100), (100, 136), ""),
        ("bool", (3, 40000), (40000,), ""),
        ("complex128", (70, 600), (600, 66), ""),
    ],
)
def test_each_way_to_multiply(dtype, shape_a, shape_b, transposes):
    check_matmul(dtype, shape_a, shape_b, transposes)


def test_bools_multiply_by_and_and_or():
    rng = np.random.default_rng(0)
    a, b = rng.random((13, 21)) < 0.2, rng.random((21, 11)) < 0.2
    assert_same(hk.matmul(a, b), a @ b)
    assert_same(hk.matmul(np.ones((5, 256), bool), np.ones(256, bool)), np.ones(5, bool))


@pytest.mark.parametrize("dtype", ["int8", "int64", "uint32"])
def test_integers_wrap_around(dtype):
    a, b = operands(dtype, (13, 21), (21, 11), kind="special")
    assert_same(hk.matmul(a, b), a @ b)


@pytest.mark.parametrize(("dtype", "depth"), [("float32", 21), ("float16", 45)])
def test_nan_and_infinity_stay_in_their_rows_and_columns(dtype, depth):
    a, b = operands(dtype, (30, depth), (depth, 31), kind="ties")
    a[-1, -1], a[3, 0], b[-1, -1] = np.inf, np.nan, -np.inf
    with np.errstate(invalid="ignore"):
        assert_same(hk.matmul(a, b), (a[:, :, None] * b).sum(1))


def test_float32_keeps_all_its_digits():
    (a,) = operands("float32", (64, 64))
    assert_same(hk.matmul(a, np.eye(64, dtype="float32")), a)


@pytest.mark.parametrize("columns", [1, 12])
def test_a_long_sum_is_accurate_and_repeats(columns):
    a = to_device(np.full((columns, 200_000), 0.1, "float32"))
    b = to_device(np.ones((200_000, columns), "float32"))
    product = hk.matmul(a, b)
    assert_close(product, np.full((columns, columns), 20_000.0), "float32", ulps=800)
    assert_same(hk.matmul(a, b), to_host(product))


@pytest.mark.parametrize(("first", "second"), [("int8", "float32"), ("uint8", "int8")])
def test_dtypes_are_promoted(first, second):
    (a,), (b,) = operands(first, (5, 32), kind="ties"), operands(second, (32,), kind="ties")
    assert_same(hk.matmul(a, b), a @ b)


def test_no_depth_gives_zeros():
    for rows in 2, 40:
        a = np.ones((rows, 0), "float32")
        assert_same(hk.matmul(a, a.T), np.zeros((rows, rows), "float32"))


def test_the_operators():
    a, b = operands("float32", (20, 20), (20, 20), kind="ties")
    x = y = to_device(a)
    assert_same(x @ b, a @ b)
    assert_same(b @ x, b @ a)
    x @= b
    assert_same(y, a @ b)


def test_out_may_be_a_factor_or_strided_or_wider():
    a, b = operands("float32", (20, 20), (20, 20), kind="ties")
    x = to_device(a)
    assert hk.matmul(x, b, out=x) is x
    assert_same(x, a @ b)
    out = strided_pair(np.zeros((20, 20)), steps=[-1, 2]).device
    assert_same(hk.matmul(a, b, out=out), (a @ b).astype(float))


@pytest.mark.parametrize(
    ("dtype", "shape_t", "shape_a", "shape_b"),
    [
        ("float32", (11,), (2, 13, 21), (21, 11)),
        ("float32", (2, 1, 3), (2, 5, 3), (2, 3, 3)),
        ("float32", (5,), (5, 32), (32,)),
        ("float32", (), (9000,), (9000, 3)),
        ("float32", (13, 11), (13, 0), (0, 11)),
        ("float16", (40, 1), (40, 64), (64, 35)),
        ("int16", (13, 11), (13, 21), (21, 11)),
    ],
)
def test_addmm(dtype, shape_t, shape_a, shape_b):
    t, a, b = operands(dtype, shape_t, shape_a, shape_b, kind="ties")
    assert_same(hk.addmm(t, a, b, beta=-3, alpha=2), -3 * t + 2 * (a @ b))


def test_addmm_in_place_and_its_scalars():
    t, a, b = operands("float32", (13, 13), (13, 21), (21, 13), kind="ties")
    x = to_device(t)
    assert_same(hk.addmm(x, a, b, out=x), t + a @ b)
    assert_same(hk.addmm(hk.matrix_transpose(x), a, b, out=x), (t + a @ b).T + a @ b)
    assert_same(hk.addmm(t * np.nan, a, b, beta=0, alpha=0.5), 0.5 * (a @ b))
    assert_same(hk.addmm(t, a, b, beta=1j, alpha=2 - 1j), 1j * t + (2 - 1j) * (a @ b))


def test_addr_and_addbmm():
    t, a, b = operands("float32", (13, 11), (3, 13, 7), (3, 7, 11), kind="ties")
    assert_same(hk.addbmm(t, a, b, beta=2, alpha=3), 2 * t + 3 * (a @ b).sum(0))
    u, v = a[0, :, 0], b[0, 0]
    assert_same(hk.addr(t, u, v, beta=2, alpha=3), 2 * t + 3 * np.outer(u, v))


@pytest.mark.parametrize("name", ["dot", "inner", "outer"])
@pytest.mark.parametrize("shape_a", [(), (3,), (2, 3), (4, 2, 3), (0, 3)])
@pytest.mark.parametrize("shape_b", [(), (3,), (3, 3), (2, 3, 3)])
def test_dot_inner_and_outer(name, shape_a, shape_b):
    a, b = operands("float32", shape_a, shape_b, kind="ties")
    assert_same(getattr(hk, name)(a, b), getattr(np, name)(a, b))


@pytest.mark.parametrize(
    "axes", [0, 1, (0, 2), ([2, 0], [0, -1]), ([], []), ((1, 0, 2), (1, 2, 0))]
)
def test_tensordot(axes):
    a, b = operands("float32", (2, 3, 4), (4, 3, 2), kind="ties")
    assert_same(hk.tensordot(a, b, axes=axes), np.tensordot(a, b, axes))


@given(st.data(), dtypes(["int16", "float32", "complex128"]), shapes(max_dims=3, max_side=4))
def test_cross(data, dtype, batch):
    shape = (*batch, 3)
    axis = data.draw(st.integers(-len(shape), len(shape) - 1))
    shape = np.moveaxis(np.empty(shape), -1, axis).shape
    a = data.draw(pairs(dtype, shape, "ties"))
    b = data.draw(
        pairs(dtype, data.draw(st.sampled_from([shape, (3,)])) if axis == -1 else shape, "ties")
    )
    assert_same(hk.linalg.cross(a.device, b.device, axis=axis), np.cross(a.host, b.host, axis=axis))


def test_a_vector_crossed_with_itself_is_zero():
    (a,) = operands("float32", (100, 3))
    assert_same(hk.cross(a, a), np.zeros_like(a))


M = np.ones((2, 3), "float32")


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: hk.matmul(M, M), ValueError, r"\(2, 3\) and \(2, 3\)"),
        (lambda: hk.matmul(M, 2), ValueError, "at least 1 dimension"),
        (lambda: hk.matmul(np.ones((2, 2, 2)), np.ones((3, 2, 2))), ValueError, "leading axes"),
        (lambda: hk.matmul(M, M.T, out=hk.zeros(4)), ValueError, "out has the shape"),
        (lambda: hk.matmul(M, M.T, out=hk.zeros((2, 2), "int32")), TypeError, "cannot hold"),
        (lambda: hk.addmm(M, M, M.T), ValueError, "the addend"),
        (lambda: hk.addmm(0, M, M.T, alpha="2"), TypeError, "alpha"),
        (lambda: hk.addr(M, M, M), ValueError, "two vectors"),
        (lambda: hk.addbmm(M, M, M), ValueError, "3 dimensions"),
        (lambda: hk.tensordot(M, M, 1), ValueError, "extents differ"),
        (lambda: hk.tensordot(M, M, 3), ValueError, "3 axes"),
        (lambda: hk.tensordot(M, M, ([0, 0], [0, 0])), ValueError, "twice"),
        (lambda: hk.tensordot(M, M, ([0], [0, 1])), ValueError, "equally long"),
        (lambda: hk.cross(M, M, axis=0), ValueError, "3 elements"),
        (lambda: hk.cross(M > 0, M > 0), TypeError, "bools"),
    ],
)
def test_bad_arguments_are_refused(call, error, words):
    with pytest.raises(error, match=words):
        call()
