"""Fused functions give, bit for bit, what they give unfused."""

import math

import numpy as np
import pytest
from array_cases import (
    assert_close,
    assert_same,
    name_of,
    pairs,
    random_values,
    shapes,
    shapes_that_broadcast_to,
    to_device,
    to_host,
)
from hypothesis import given, settings
from hypothesis import strategies as st

import hotkiln as hk
from hotkiln._ffi import ffi, lib


def array(shape, dtype="float32", kind="plain", seed=0):
    return to_device(random_values(np.random.default_rng(seed), shape, dtype, kind), dtype)


def assert_identical(actual, expected):
    assert_same(actual, to_host(expected), name_of(expected))


def programs_requested():
    stats = ffi.new("hk_cache_stats *", {"struct_size": ffi.sizeof("hk_cache_stats")})
    lib.hk_cache_get_stats(stats)
    return stats.compiles + stats.disk_hits + stats.memory_hits


def chain(x, y):
    return hk.tanh(x * y + x) * 0.3


@pytest.mark.parametrize("dtype", ["int8", "float16", "bfloat16", "float32", "float64"])
def test_each_step_rounds_as_it_does_alone(dtype):
    x, y = array(999, dtype, "special"), array(999, dtype, seed=1)
    assert_identical(hk.fuse(chain)(x, y), chain(x, y))


@settings(max_examples=12)
@given(st.data(), shapes(max_side=20))
def test_any_layout(data, shape):
    x, y = (data.draw(pairs("int32", shapes_that_broadcast_to(shape))) for _ in range(2))
    assert_same(hk.fuse(lambda x, y: x * y - x)(x.device, y.device), x.host * y.host - x.host)


@pytest.mark.unchecked  # a checked module asks for the program of its checks too
def test_one_kernel_serves_all_sizes_and_scalars(device):
    function = hk.fuse(lambda x, scale, shift=1: x * (scale * 2) - shift + x)
    x = array(1000, "uint16")
    before = programs_requested()
    device.trim_pool()
    used = device.memory_stats().pool_used
    assert_same(function(x, 3), to_host(x) * 7 - 1)
    assert device.memory_stats().pool_peak == used + x.nbytes
    assert_same(function(hk.asarray([5], "uint16"), scale=2, shift=3), np.array([22], "uint16"))
    assert programs_requested() == before + 1
    assert function(x, 0.5).dtype == np.float64


def test_python_values_and_captured_arrays_are_read_on_each_call():
    weights, settings = hk.asarray([1, 2]), {"negate": False}

    @hk.fuse
    def function(x, times):
        for _ in range(times):
            x = x * (weights + 1)
        return -x if settings["negate"] else x

    assert_same(function(np.array([1, 1]), 1), [2, 3])
    weights += 1
    settings["negate"] = True
    assert_same(function(np.array([1, 1]), 2), [-9, -16])


def test_several_outputs_keep_their_own_shapes_and_dtypes():
    def function(x, row):
        return {"sum": x + row, "pair": (hk.where(x > 0, x, 0).astype("int8"), row * 2), "x": x}

    x, row = array((5, 8)), array(8, "float64")
    actual, expected = hk.fuse(function)(x, row), function(x, row)
    assert actual["x"] is x
    for got, right in zip(
        (actual["sum"], *actual["pair"]), (expected["sum"], *expected["pair"]), strict=True
    ):
        assert_identical(got, right)


def test_writing_to_arguments():
    def step(position, velocity, force):
        before = position + 0
        velocity += force * 0.1
        hk.add(position, velocity, out=position)
        before *= force
        return position, before

    fused, plain = ([array(99, "float16", seed=s) for s in range(2)] for _ in range(2))
    force = array(99, "float64")
    actual, expected = hk.fuse(step)(*fused, force), step(*plain, force)
    assert actual[0] is fused[0]
    for got, right in zip((*fused, actual[1]), (*plain, expected[1]), strict=True):
        assert_identical(got, right)


def test_a_conversion_that_does_not_copy_is_its_array():
    def step(x):
        same, other = x.astype("int64", copy=False), hk.asarray(x, "int8")
        temporary = (x * 2).astype("int64", copy=False)
        same += 10
        other += 20
        temporary += 30
        return x + 0, other, temporary

    x = hk.asarray([1, 2], "int64")
    assert [part.tolist() for part in hk.fuse(step)(x)] == [[11, 12], [21, 22], [32, 34]]
    assert x.tolist() == [11, 12]


def test_a_fused_function_inside_another_joins_its_kernel():
    inner, x = hk.fuse(chain), array(50)
    assert_identical(hk.fuse(lambda x: inner(x, 2) + 1)(x), chain(x, 2) + 1)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("sum", {}),
        ("sum", {"axis": 0, "dtype": "float64"}),
        ("mean", {"axis": (0, 2), "keepdims": True}),
        ("prod", {"axis": 0}),
        ("min", {"axis": -1}),
        ("max", {}),
        ("argmax", {"axis": 1}),
        ("any", {"axis": 1}),
        ("all", {}),
    ],
)
def test_a_final_reduction(name, options):
    x, y = array((3, 40, 70)), array((40, 1), seed=1)
    terms = (to_host(x) * to_host(y) + 2).clip(0)
    actual = hk.fuse(lambda x, y: getattr(hk, name)(hk.clip(x * y + 2, 0), **options))(x, y)
    assert_close(actual, getattr(np, name)(terms, **options), ulps=16)


def test_reductions_as_methods_and_beside_other_outputs():
    total, doubled = hk.fuse(lambda x: (x.sum(0), x * 2))(hk.asarray([[1, 2], [3, 4]]))
    assert_same(total, [4, 6])
    assert_same(doubled, [[2, 4], [6, 8]])
    assert_same(hk.fuse(lambda x: (x**x).sum())(hk.asarray([2, 3])), 31)
    found = hk.fuse(lambda x: ((-x).argmin(), (-x).argmax()))(hk.asarray([2, 3]))
    assert [int(index) for index in found] == [1, 0]


def repeated(step, count):
    def function(x):
        for _ in range(count):
            x = step(x)
        return x

    return function


@pytest.mark.parametrize(
    ("function", "error", "words"),
    [
        (lambda x: x if x > 0 else -x, TypeError, "cannot branch"),
        (math.sqrt, TypeError, "in place of math's"),
        (lambda x: x[0], TypeError, "only pointwise operations"),
        (hk.sort, TypeError, "only pointwise operations"),
        (lambda x: x.reshape(3), AttributeError, "`reshape` cannot be fused"),
        (lambda x: x - x.mean(), TypeError, "must be the last step"),
        (lambda x: hk.exp(x.sum()), TypeError, "must be the last step"),
        (lambda x: x + hk.zeros(2), ValueError, "do not broadcast"),
        (lambda x: x.__iadd__(0.5), TypeError, "int64 cannot hold"),
        (lambda x: x.real.__iadd__(1), TypeError, "do not share writes"),
        (lambda x: (x.real, x.__iadd__(1)), TypeError, "do not share writes"),
        (lambda x: (y := -x).astype(int, copy=False).__iadd__(1) + y, TypeError, "share writes"),
        (lambda x: x ** (x - 2), ValueError, "negative integer powers"),
        (repeated(lambda x: -x, 513), ValueError, "512 operations"),
        (repeated(lambda x: x + 1, 128), ValueError, "128 inputs"),
        (repeated(lambda x: x + hk.zeros(3), 31), ValueError, "32 arrays"),
    ],
)
def test_what_cannot_be_fused(function, error, words):
    with pytest.raises(error, match=words):
        hk.fuse(function)(hk.asarray([1, 2, 3]))


def test_a_value_that_escapes_is_refused_and_holds_no_memory(device):
    kept, before = [], device.memory_stats().pool_used
    hk.fuse(lambda x: kept.append(-x))(hk.zeros(3))
    assert device.memory_stats().pool_used == before
    with pytest.raises(TypeError, match="outside that call"):
        kept[0] + 1
