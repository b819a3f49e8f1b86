"""Strategies and comparisons that the tests of array operations share.

A case is a `Pair`: a device array and its NumPy twin, with the same values and the same steps
between elements. NumPy has no bfloat16, so that twin is float32 and holds values that fit.
"""

import math
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st

import hotkiln as hk
from hotkiln._array import describe, make_array
from hotkiln._ffi import lib

SIGNED = ("int8", "int16", "int32", "int64")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
INTEGERS = SIGNED + UNSIGNED
FLOATS = ("float16", "bfloat16", "float32", "float64")
COMPLEX = ("complex64", "complex128")
REAL = ("bool", *INTEGERS, *FLOATS)
ALL = REAL + COMPLEX
ONE_OF_EACH_SIZE = ("uint8", "float16", "float32", "int64", "complex128")

EPSILON = {"float16": 2.0**-10, "bfloat16": 2.0**-7, "float32": 2.0**-23, "float64": 2.0**-52}
EPSILON |= {"complex64": EPSILON["float32"], "complex128": EPSILON["float64"]}


class Pair(NamedTuple):
    device: hk.Array
    host: np.ndarray

    def __repr__(self):
        return f"Pair({name_of(self.device)}, strides={self.device.strides}, {self.host!r})"


def name_of(array):
    return "bfloat16" if array.dtype == hk.bfloat16 else array.dtype.name


def to_bfloat16(values):
    """Rounds to the nearest bfloat16, and gives that as float32."""
    wide = np.array(values, np.float32)
    bits = wide.view(np.uint32).astype(np.uint64)
    rounded = ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16 << 16).astype(np.uint32).view(np.float32)
    return np.where(np.isnan(wide), wide, rounded)


def to_device(host, dtype=None):
    """A contiguous device array. It compiles nothing, even for bfloat16."""
    if dtype != "bfloat16":
        return hk.asarray(host, dtype)
    bits = np.array(to_bfloat16(host).view(np.uint32) >> 16, np.uint16)
    return hk.asarray(bits.view(hk.bfloat16))


def to_host(array):
    """As `numpy()`, with bfloat16 as float32."""
    host = array.numpy()
    if host.dtype != hk.bfloat16:
        return host
    return np.array(host.view(np.uint16).astype(np.uint32) << 16).view(np.float32)


def random_values(rng, shape, dtype, kind="plain"):
    """Host values of one of these kinds:

    plain: normal floats, and integers within 100 of zero
    ties: a handful of small whole numbers
    special: plain, mixed with the type's limits, and with NaN, infinities and both zeros
    """
    if dtype == "bool":
        return np.array(rng.random(shape) < 0.5)
    if dtype in COMPLEX:
        part = "float32" if dtype == "complex64" else "float64"
        values = np.empty(shape, dtype)
        values.real, values.imag = (random_values(rng, shape, part, kind) for _ in range(2))
        return values
    held = "float32" if dtype == "bfloat16" else dtype
    if dtype in FLOATS and kind != "ties":
        values = np.array(rng.normal(0, 3, shape), held)
    else:
        reach = 3 if kind == "ties" else 100
        values = np.array(rng.integers(0 if dtype in UNSIGNED else -reach, reach + 1, shape), held)
    if kind == "special":
        values = np.where(rng.random(shape) < 0.3, rng.choice(_specials(held), shape), values)
    return to_bfloat16(values) if dtype == "bfloat16" else values


def _specials(dtype):
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        return np.array([limits.min, limits.min + 1, 0, 1, limits.max - 1, limits.max], dtype)
    limits = np.finfo(dtype)
    finite = [0.0, -0.0, 1, -1, 0.5, limits.max, limits.min, limits.tiny, limits.smallest_subnormal]
    return np.array([np.nan, np.inf, -np.inf, *finite], dtype)


def strided_pair(values, dtype=None, *, order=None, steps=None, margins=None, repeated=()):
    """`values` as a view of a larger array, on the device and on the host.

    In memory the axes lie in `order`, slowest first. Each has a step, which may be negative, and a
    margin of unused elements before it. The `repeated` axes have stride 0, and their first values.
    """
    values = np.asarray(values)
    axes = range(values.ndim)
    order, steps, margins = order or axes, steps or [1] * len(axes), margins or [0] * len(axes)
    stored = values[(*(slice(1) if axis in repeated else slice(None) for axis in axes), ...)]
    extents = [stored.shape[axis] * abs(steps[axis]) + margins[axis] for axis in order]
    base = np.full(extents, 77).astype(values.dtype)
    view = base.transpose(np.argsort(order))[(*(slice(margin, None) for margin in margins), ...)]
    view = view[(*(slice(None, None, step) for step in steps), ...)]
    view[...] = stored
    if repeated:
        view = np.broadcast_to(view, values.shape)

    whole = to_device(base, dtype)
    first = (view.ctypes.data - base.ctypes.data) // base.itemsize if view.size else 0
    strides = [stride // base.itemsize * whole.itemsize for stride in view.strides]
    layout = describe(whole.dtype, view.shape, strides)
    place = whole._info.buffer, first * whole.itemsize
    return Pair(make_array(whole.dtype, lib.hk_array_from_buffer, *place, *layout, False), view)


def dtypes(names=ALL):
    """Each dtype is a compile or more, so a quick test takes few."""
    return st.sampled_from(names)


@st.composite
def shapes(draw, min_dims=0, max_dims=4, min_side=0, max_side=7, max_size=2000):
    """An extent of 0 is rare, since it empties the whole array."""
    sides = st.integers(max(min_side, 1), max_side)
    shape = draw(st.lists(sides, min_size=min_dims, max_size=max_dims))
    while math.prod(shape) > max_size and max(shape) > max(min_side, 1):
        shape[shape.index(max(shape))] = max(max(shape) // 2, min_side)
    if shape and min_side == 0 and draw(st.integers(0, 9)) == 9:
        shape[draw(st.integers(0, len(shape) - 1))] = 0
    return tuple(shape)


@st.composite
def shapes_that_broadcast_to(draw, shape):
    kept = shape[draw(st.integers(0, len(shape))) :] if draw(st.booleans()) else shape
    return tuple(1 if draw(st.integers(0, 3)) == 3 else extent for extent in kept)


def axis_of(ndim):
    return st.integers(-ndim, ndim - 1)


@st.composite
def axes_of(draw, ndim):
    """None, one axis, or a tuple of different ones."""
    order = draw(st.permutations(range(ndim)))
    several = tuple(axis - ndim * draw(st.booleans()) for axis in order)
    return draw(st.sampled_from([None, *several[:1], several[: draw(st.integers(0, ndim))]]))


def _value(draw, given):
    return draw(given) if isinstance(given, st.SearchStrategy) else given


@st.composite
def pairs(draw, dtype="float32", shape=None, kind="plain", *, writable=False):
    """A Pair that is contiguous, or has any order, steps, offset and repeated axes.

    `dtype`, `shape` and `kind` are values or strategies. A `writable` pair repeats no axis.
    """
    dtype, kind = _value(draw, dtype), _value(draw, kind)
    shape = _value(draw, shapes() if shape is None else shape)
    values = random_values(np.random.default_rng(draw(st.integers(0, 2**16))), shape, dtype, kind)
    if draw(st.integers(0, 2)) == 0:
        return Pair(to_device(values, dtype), values)
    return strided_pair(
        values,
        dtype,
        order=draw(st.permutations(range(len(shape)))),
        steps=[draw(st.sampled_from([1, 1, -1, 2, -3])) for _ in shape],
        margins=[draw(st.sampled_from([0, 0, 1, 3])) for _ in shape],
        repeated=[a for a in range(len(shape)) if not writable and draw(st.integers(0, 9)) == 9],
    )


def _check_form(actual, expected, dtype):
    assert isinstance(actual, hk.Array), type(actual)
    wanted = dtype or expected.dtype.name
    assert (name_of(actual), actual.shape) == (wanted, expected.shape), (
        f"{name_of(actual)} {actual.shape}, and not {wanted} {expected.shape}"
    )
    return to_host(actual)


def assert_same(actual, expected, dtype=None):
    """The shape, the dtype and the values are equal, with NaN equal to NaN.

    `dtype` names the expected one where the twin cannot: for bfloat16.
    """
    expected = np.asarray(expected)
    host = _check_form(actual, expected, dtype)
    expected = to_bfloat16(expected) if dtype == "bfloat16" else expected
    np.testing.assert_array_equal(host.real, expected.real)
    if host.dtype.kind == "c":
        np.testing.assert_array_equal(host.imag, expected.imag)


def assert_close(actual, expected, dtype=None, *, ulps=4, scale=0.0):
    """As assert_same, within `ulps` epsilons of each value plus `scale`. Integers must be equal.

    With `dtype`, `expected` may be a wider reference.
    """
    expected = np.asarray(expected)
    if name_of(actual) not in EPSILON:
        return assert_same(actual, expected, dtype)
    host = _check_form(actual, expected, dtype)
    tolerance = ulps * EPSILON[name_of(actual)]
    floor = tolerance * (scale + float(np.finfo(host.dtype).tiny))
    with np.errstate(all="ignore"):
        narrowed = expected.astype(host.dtype)
        wide = np.promote_types(host.dtype, np.float64)
        reference = np.where(np.isfinite(narrowed), expected, narrowed).astype(wide)
        np.testing.assert_allclose(host.astype(wide), reference, rtol=tolerance, atol=floor)
