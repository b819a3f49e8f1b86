"""Products and systems of the sizes that only a GPU has the time for."""

from types import SimpleNamespace

import numpy as np
import pytest
from array_cases import EPSILON, assert_same, to_bfloat16, to_device, to_host

import hotkiln as hk

pytestmark = pytest.mark.gpu


def uniform(rng, shape, dtype):
    """Mostly positive, so that sums grow and their rounding shows."""
    values = rng.random(shape, "float32") - np.float32(0.25)
    return to_bfloat16(values) if dtype == "bfloat16" else values.astype(dtype)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
@pytest.mark.parametrize(
    ("rows", "depth", "columns"),
    [
        (4096, 4096, 4096),
        (3001, 1001, 2003),
        (1400, 512, 1400),
        (200, 100_000, 300),
        (100_000, 100, 12),
        (4096, 4096, 1),
        (1, 4096, 4096),
    ],
)
def test_large_products(dtype, rows, depth, columns):
    rng = np.random.default_rng(0)
    a, b = uniform(rng, (rows, depth), dtype), uniform(rng, (depth, columns), dtype)
    x, y = to_device(a, dtype), to_device(b, dtype)
    product = to_host(hk.matmul(x, y))
    picked = np.r_[0, rows - 1, rng.integers(rows, size=60)]
    expected = a[picked].astype(float) @ b.astype(float)
    tolerance = EPSILON[dtype] * (0.6 if x.itemsize == 2 else 80)
    np.testing.assert_allclose(product[picked], expected, rtol=tolerance, atol=tolerance)
    ones = hk.ones(columns, dtype=x.dtype)
    biased = to_host(hk.addmm(ones, x, y, alpha=-2))[picked]
    np.testing.assert_allclose(biased, 1 - 2 * expected, rtol=tolerance, atol=4 * tolerance)
    np.testing.assert_array_equal(to_host(hk.matmul(x, y)), product)


def lying(way, values):
    """The same stack of matrices on the device, with that layout."""
    if way == "by columns":
        return hk.asarray(np.ascontiguousarray(values.swapaxes(-1, -2))).mT
    if way == "inside another":
        wider = np.pad(values, [(0, 0)] * (values.ndim - 2) + [(8, 8)] * 2, constant_values=np.nan)
        return hk.asarray(wider)[..., 8:-8, 8:-8]
    return (
        hk.asarray(values[..., ::-1, :].copy())[..., ::-1, :]
        if way == "upside down"
        else hk.asarray(values)
    )


@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize(
    ("shape_a", "shape_b"),
    [
        ((2200, 328), (328, 4200)),
        ((1304, 72), (72, 1400)),
        ((136, 40_008), (40_008, 264)),
        ((3, 1, 520, 200), (9, 200, 488)),
        ((2, 1, 4, 264, 136), (9, 1, 136, 248)),
    ],
)
def test_large_tiles_read_each_layout_and_stop_at_its_edges(dtype, shape_a, shape_b):
    """Small integers, so that only the last rounding can differ from NumPy's."""
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-2, 3, shape).astype(dtype) for shape in (shape_a, shape_b))
    expected = (a.astype("float32") @ b.astype("float32")).astype(dtype)
    for way_a, way_b in [
        ("by rows", "by columns"),
        ("by columns", "by columns"),
        ("by columns", "by rows"),
        ("inside another", "inside another"),
        ("upside down", "upside down"),
    ]:
        assert_same(lying(way_a, a) @ lying(way_b, b), expected)


def test_large_tiles_read_rows_that_overlap_interleave_or_repeat(device):
    rng = np.random.default_rng(0)
    line, b = (rng.integers(-2, 3, shape).astype("float16") for shape in (2**20, (64, 256)))
    x, y = hk.asarray(line), hk.asarray(b)
    for shape, strides in [
        ((9000, 64), (16, 2)),
        ((8, 2000, 64), (128, 1024, 2)),
        ((9000, 64), (0, 2)),
    ]:
        interface = {**x.__cuda_array_interface__, "shape": shape, "strides": strides}
        a = hk.asarray(SimpleNamespace(__cuda_array_interface__=interface))
        device.trim_pool()
        before = device.memory_stats().pool_used
        product = a @ y
        assert device.memory_stats().pool_peak - before < 2 * product.size + a.size  # no copy of a
        same = np.lib.stride_tricks.as_strided(line, shape, strides)
        assert_same(product, (same.astype("float32") @ b).astype("float16"))


@pytest.mark.parametrize(("dtype", "depth"), [("int8", 3), ("float16", 64)])
def test_a_result_of_over_2_to_the_32_elements(dtype, depth, side=66_000):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-3, 4, shape).astype(dtype) for shape in ((side, depth), (depth, side)))
    rows = hk.split(hk.matmul(a, b), [2, side - 2])
    assert_same(rows[0], a[:2] @ b)
    assert_same(rows[2], a[-2:] @ b)


def test_a_depth_of_over_2_to_the_32(depth=2**32 + 11):
    ones = hk.ones(depth, dtype="uint8")
    assert_same(hk.matmul(ones, ones), np.uint8(depth % 256))


@pytest.mark.parametrize(
    ("dtype", "shape"),
    [
        ("float32", (3000, 3000)),
        ("float64", (4100, 4100)),
        ("complex64", (8, 300, 300)),
        ("float32", (20_000, 16, 16)),
    ],
)
def test_large_systems(dtype, shape):
    rng = np.random.default_rng(0)
    a, b = (rng.standard_normal(each).astype(dtype) for each in (shape, (*shape[:-1], 40)))
    x = hk.linalg.solve(a, b).numpy()
    wide = a.astype(np.result_type(dtype, float))
    bound = 100 * EPSILON[dtype] * np.max(abs(wide) @ abs(x), axis=-2, keepdims=True)
    assert np.all(abs(wide @ x - b) <= bound)
