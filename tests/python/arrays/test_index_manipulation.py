"""Joining, repeating and rolling, and the functions that make ranges and triangles."""

import numpy as np
import pytest
from array_cases import ALL, assert_close, assert_same, axis_of, pairs, shapes, to_device
from hypothesis import given
from hypothesis import strategies as st

import hotkiln as hk


@given(st.data(), shapes(min_dims=1, max_dims=3))
def test_joining(data, shape):
    axis = data.draw(axis_of(len(shape)))
    alike = data.draw(st.lists(pairs(shape=shape), min_size=1, max_size=3))
    other = list(shape)
    other[axis] = data.draw(st.integers(0, 3))
    uneven = [*alike, data.draw(pairs("int16", tuple(other)))]
    for name, parts, *args in [
        ("concatenate", uneven, axis),
        ("concatenate", uneven, None),
        ("stack", alike, data.draw(axis_of(len(shape) + 1))),
        ("vstack", alike),
        ("hstack", alike),
    ]:
        devices, hosts = zip(*parts, strict=True)
        assert_same(getattr(hk, name)(devices, *args), getattr(np, name)(hosts, *args))


def test_joining_promotes_and_fills_an_out_that_overlaps():
    parts = [np.ones(1, dtype) for dtype in ("int8", "uint8", "float16")]
    assert_same(hk.concat(parts), np.concatenate(parts))
    x = hk.arange(6)
    assert hk.concat([x[4:], x[:4]], out=x) is x
    assert x.tolist() == [4, 5, 0, 1, 2, 3]


@given(st.data(), pairs(shape=shapes(min_dims=1, max_dims=3, max_side=5)))
def test_rolling_and_repeating(data, pair):
    axes = data.draw(st.lists(axis_of(pair.host.ndim), min_size=1, max_size=3))
    shifts = [data.draw(st.integers(-20, 20)) for _ in axes]
    counts = [data.draw(st.integers(0, 3)) for _ in range(pair.host.shape[axes[0]])]
    for name, *args in [
        ("roll", shifts, axes),
        ("roll", shifts[0], axes),
        ("roll", shifts[0]),
        ("repeat", data.draw(st.integers(0, 3)), axes[0]),
        ("repeat", [2]),
        ("repeat", np.array(counts, int), axes[0]),
        ("tile", data.draw(shapes(max_side=2))),
        ("resize", data.draw(shapes())),
    ]:
        result = getattr(hk, name)(pair.device, *args)
        assert_same(result, getattr(np, name)(pair.host, *args))
        assert not result.size or result.address != pair.device.address


@given(pairs(shape=shapes(min_dims=1), kind="special"), st.integers(-8, 8))
def test_triangles_and_diagonals(pair, k):
    for name in ("tril", "triu", *["diag"] * (pair.host.ndim <= 2)):
        assert_same(getattr(hk, name)(pair.device, k), getattr(np, name)(pair.host, k))


def test_trace_and_meshgrid():
    host = np.arange(60, dtype=np.int8).reshape(3, 4, 5)
    assert_same(hk.asarray(host).trace(1, 2, 0), host.trace(1, 2, 0))
    for count in range(4):
        vectors = [np.arange(2 + i, dtype=np.float32) for i in range(count)]
        for options in ({}, {"indexing": "ij"}, {"sparse": True}):
            grids = hk.meshgrid(*vectors, **options), np.meshgrid(*vectors, **options)
            for both in zip(*grids, strict=True):
                assert_same(*both)


@pytest.mark.parametrize("dtype", ALL)
def test_each_dtype_is_made(dtype):
    twin = "float32" if dtype == "bfloat16" else dtype
    assert_same(hk.eye(3, 4, -1, dtype), np.eye(3, 4, -1, twin), dtype)
    if dtype != "bool":
        assert_same(hk.arange(100, 3, -7, dtype), np.arange(100, 3, -7).astype(twin), dtype)


numbers = st.integers(-50, 50) | st.floats(-50, 50)


@given(numbers, numbers, st.sampled_from([1, -2, 0.1, -0.37, 2.5]), st.data())
def test_arange_has_numpys_bits(start, stop, step, data):
    for dtype in (None, data.draw(st.sampled_from(["float32", "float16", "int32"]))):
        assert_same(hk.arange(start, stop, step, dtype), np.arange(start, stop, step, dtype))


@given(st.integers(-50, 50), st.floats(-50, 50, width=32), st.integers(0, 70), st.booleans())
def test_spaced_values(start, stop, num, endpoint):
    args = start, stop, num, endpoint
    for dtype in (None, "float32", "int32"):
        assert_same(hk.linspace(*args, dtype=dtype), np.linspace(*args, dtype=dtype))
    assert_close(hk.logspace(*args, base=1.5), np.logspace(*args, base=1.5))


def test_ranges_at_the_limits():
    assert hk.arange(5000).tolist() == list(range(5000))
    for args in [(2**63 - 3, 2**63 - 1), (-(2**63), 2**63 - 1, 2**62), (3, 3), (0, 1, 2**62)]:
        assert hk.arange(*args).tolist() == list(range(*args))
    assert hk.arange(2**64 - 1, 2**64 - 3, -1, "uint64").tolist() == [2**64 - 1, 2**64 - 2]
    assert hk.arange(hk.asarray(2), np.int8(4)).tolist() == [2, 3]
    assert_close(hk.linspace(1j, 2, 7), np.linspace(1j, 2, 7))


def test_copyto_broadcasts_and_minds_its_casting():
    x = hk.zeros((2, 3), "int16")
    hk.copyto(x, [1, 2, 3])
    hk.copyto(x, 9, where=[[True], [False]])
    hk.copyto(x[1, :1], 7.5, "unsafe")
    assert x.tolist() == [[9, 9, 9], [7, 2, 3]]
    for source, casting in [(0.5, "same_kind"), (np.int32(1), "safe")]:
        with pytest.raises(TypeError, match="cannot copy"):
            hk.copyto(x, source, casting)


def test_asarray_of_device_arrays_stacks_them():
    x = hk.arange(3, dtype="int32")
    assert_same(hk.asarray([x, x[::-1]]), np.array([[0, 1, 2], [2, 1, 0]], np.int32))
    assert_same(hk.asarray([[x[1], 2.5], [3, x[0]]]), [[1, 2.5], [3, 0]])
    assert_same(hk.asarray((x, [7, 8, 9]), "int8"), np.array([[0, 1, 2], [7, 8, 9]], np.int8))
    assert_same(hk.asarray([to_device([1.5], "bfloat16")]), [[1.5]], "bfloat16")
    assert hk.ascontiguousarray(x) is x and hk.astype(x, "int32", copy=False) is x
    assert hk.ascontiguousarray(x[::2]).contiguous and hk.copy(x).address != x.address


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: hk.concat([]), ValueError, "at least one"),
        (lambda x: hk.concat([x, x.T]), ValueError, r"array 1 has the shape \(3, 2\)"),
        (lambda x: hk.concat([x, x[0]]), ValueError, r"array 1 has the shape \(3,\)"),
        (lambda x: hk.concat([x[0, 0]]), ValueError, "0-dimensional"),
        (lambda x: hk.concat([x], dtype="int8"), TypeError, "cannot hold"),
        (lambda x: hk.stack([x, x[:1]]), ValueError, "stacked arrays"),
        (lambda x: hk.repeat(x, -1), ValueError, "-1 times"),
        (lambda x: hk.repeat(x, [2, -1], 0), ValueError, "-1 times"),
        (lambda x: hk.repeat(x, [2**62, 2**62], 0), ValueError, "too large"),
        (lambda x: hk.repeat(x, [1, 2], 1), ValueError, "1 or 3 integers"),
        (lambda x: hk.repeat(x, 1.5), TypeError, "must be integers"),
        (lambda x: hk.tile(x, 2**62), ValueError, "too large"),
        (lambda x: hk.roll(x, 1, 2), IndexError, "axis 2"),
        (lambda x: hk.arange(0, 1, 0), ValueError, "step"),
        (lambda x: hk.arange(np.inf), ValueError, "no end"),
        (lambda x: hk.arange(np.nan), ValueError, "no end"),
        (lambda x: hk.arange(300, 302, dtype="int8"), OverflowError, "300"),
        (lambda x: hk.linspace(0, 1, -1), ValueError, "negative"),
        (lambda x: hk.linspace(x, 1), TypeError, "one number"),
        (lambda x: hk.eye(-1), ValueError, "negative"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call(hk.zeros((2, 3), "float32"))


def test_parts_and_conversions_can_be_fused():
    @hk.fuse
    def product(z):
        return hk.astype(hk.real(z) * hk.copy(hk.imag(hk.asarray(z))), "int32")

    assert_same(product(hk.asarray([2 + 3j, 1.5 - 3j])), np.array([6, -4], np.int32))
