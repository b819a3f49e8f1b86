"""Views have NumPy's values, and share memory exactly where NumPy's do."""

import numpy as np
import pytest
from array_cases import assert_same, axes_of, axis_of, pairs, shapes, shapes_that_broadcast_to
from hypothesis import given, settings
from hypothesis import strategies as st

import hotkiln as hk


def assert_same_view(view, expected, pair):
    assert_same(view, expected)
    if expected.size:
        assert view.address - pair.device.address == expected.ctypes.data - pair.host.ctypes.data
        stepped = [axis for axis, extent in enumerate(expected.shape) if extent > 1]
        assert [view.strides[a] for a in stepped] == [expected.strides[a] for a in stepped]


@st.composite
def shapes_of_size(draw, size):
    extents = []
    while size > 1 and len(extents) < 4:
        extents.append(draw(st.sampled_from([d for d in range(1, size + 1) if size % d == 0])))
        size //= extents[-1]
    return [*extents, size]


@settings(max_examples=200)
@given(st.data(), pairs())
def test_reshape_is_a_view_where_numpys_is(data, pair):
    shape = data.draw(shapes_of_size(pair.host.size))
    if data.draw(st.booleans()):
        shape[data.draw(axis_of(len(shape)))] = -1
    order = data.draw(st.sampled_from("CCF"))
    expected = pair.host.reshape(shape, order=order)
    if np.shares_memory(expected, pair.host) or not expected.size:
        assert_same_view(hk.reshape(pair.device, shape, order, copy=False), expected, pair)
    else:
        assert_same(pair.device.reshape(*shape, order=order), expected)
        with pytest.raises(ValueError, match="no view"):
            hk.reshape(pair.device, shape, order, copy=False)
    assert_same(pair.device.ravel(), pair.host.ravel())
    assert pair.device.ravel().contiguous


@settings(max_examples=100)
@given(st.data(), pairs(shape=shapes(min_dims=2)))
def test_views_of_axes(data, pair):
    ndim, draw = pair.host.ndim, data.draw
    first, second, *_ = order = draw(st.permutations(range(ndim)))
    ones = tuple(axis for axis, extent in enumerate(pair.host.shape) if extent == 1)
    calls = [
        ("transpose", order),
        ("transpose",),
        ("swapaxes", first, second - ndim),
        ("moveaxis", (first, second), draw(st.permutations(range(-ndim, 0)))[:2]),
        ("moveaxis", first, -1),
        ("flip", draw(axes_of(ndim))),
        ("squeeze",),
        ("squeeze", ones[:1]),
        ("expand_dims", draw(axis_of(ndim + 1))),
        ("expand_dims", (-1, first)),
        ("diagonal", draw(st.integers(-8, 8)), first, second),
    ]
    for name, *args in calls:
        expected = getattr(np, name)(pair.host, *args)
        assert_same_view(getattr(hk, name)(pair.device, *args), expected, pair)
    assert_same_view(pair.device.T, pair.host.T, pair)
    assert_same_view(pair.device.mT, pair.host.swapaxes(-1, -2), pair)
    windows = [draw(st.integers(0, pair.host.shape[axis])) for axis in (first, second)]
    expected = np.lib.stride_tricks.sliding_window_view(pair.host, windows, (first, second))
    assert_same_view(hk.sliding_window_view(pair.device, windows, (first, second)), expected, pair)


@given(st.data(), pairs(shape=shapes(min_dims=1)))
def test_splitting(data, pair):
    axis = data.draw(axis_of(pair.host.ndim))
    cuts = data.draw(st.integers(1, 9) | st.lists(st.integers(-8, 8), max_size=3))
    expected = [*np.array_split(pair.host, cuts, axis), *np.moveaxis(pair.host, axis, 0)[..., None]]
    unstacked = [part[..., None] for part in hk.unstack(pair.device, axis=axis)]
    for part, twin in zip(
        hk.array_split(pair.device, cuts, axis) + unstacked, expected, strict=True
    ):
        assert_same_view(part, twin, pair)


@given(st.data(), shapes())
def test_broadcasting(data, shape):
    a, b = (data.draw(pairs(shape=shapes_that_broadcast_to(shape))) for _ in range(2))
    view = hk.broadcast_to(a.device, shape)
    assert_same_view(view, np.broadcast_to(a.host, shape), a)
    assert view.read_only
    twins = np.broadcast_arrays(a.host, b.host)
    assert hk.broadcast_shapes(a.host.shape, b.host.shape) == twins[0].shape
    for both in zip(hk.broadcast_arrays(a.device, b.device), twins, strict=True):
        assert_same(*both)


def test_parts_and_other_dtypes_share_the_bytes():
    host = (np.arange(12) + 1j * np.arange(12, 24)).astype(np.complex64).reshape(3, 4)
    x = hk.asarray(host)
    x.imag[1] = host.imag[1] = 5
    x.real = host.real = host.imag[::-1].copy()
    assert_same(x, host)
    for dtype in ("float32", "int64", "complex128", "uint8"):
        assert_same(x[::2].view(dtype), host[::2].view(dtype))
    assert_same(x.real.imag, host.real.imag)
    assert x.real.imag.read_only and x.flatten().address != x.address


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: x.reshape(5, -1), ValueError, r"6 elements into the shape \(5, -1\)"),
        (lambda x: x.reshape(-1, -1), ValueError, "one -1"),
        (lambda x: x.reshape(2**62, 4, -1), ValueError, "cannot reshape"),
        (lambda x: x[:0].reshape(0, -1), ValueError, "cannot reshape"),
        (lambda x: x.reshape(6, *[1] * 32), ValueError, "0 to 32 dimensions"),
        (lambda x: x.transpose(0, 0), ValueError, "twice"),
        (lambda x: x.transpose(0), ValueError, "names 1 axes"),
        (lambda x: x.swapaxes(0, 2), IndexError, "axis 2 is out of range"),
        (lambda x: x.squeeze(0), ValueError, "extent 2"),
        (lambda x: x[0].mT, ValueError, "2 dimensions"),
        (lambda x: x.T.view("int8"), ValueError, "contiguous"),
        (lambda x: x.view("int64"), ValueError, "12 bytes"),
        (lambda x: hk.expand_dims(x, range(31)), ValueError, "at most 32"),
        (lambda x: hk.broadcast_to(x, (3, 3)), ValueError, "does not broadcast"),
        (lambda x: hk.broadcast_shapes(2, 3), ValueError, "do not broadcast"),
        (lambda x: hk.sliding_window_view(x, 4, 1), ValueError, "window of 4"),
        (lambda x: hk.split(x, 2, 1), ValueError, "equal sections"),
        (lambda x: hk.diagonal(x, 0, 1, -1), ValueError, "twice"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call(hk.zeros((2, 3), "float32"))
