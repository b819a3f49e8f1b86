"""sort, argsort, topk and partition against NumPy's stable sort."""

import numpy as np
import pytest
from array_cases import (
    ALL,
    ONE_OF_EACH_SIZE,
    assert_same,
    axis_of,
    dtypes,
    pairs,
    random_values,
    shapes,
    strided_pair,
    to_device,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from sort_cases import KINDS, assert_taken, awkward, stable_order

import hotkiln as hk


def check_sort(host, dtype, descending):
    device, order = to_device(host, dtype), stable_order(host, -1, descending)
    assert_same(hk.argsort(device, descending=descending), order)
    assert_taken(hk.sort(device, descending=descending), device, host, order)


def check_topk(device, host, k, largest, axis=-1):
    values, indices = hk.topk(device, k, axis, largest=largest)
    order = stable_order(host, axis, largest).take(range(k), axis)
    assert_same(indices, order)
    assert_taken(values, device, host, order, axis)


def test_nan_comes_last():
    assert_same(hk.sort([0.77, 0, np.nan, 0.5]), [0, 0.5, 0.77, np.nan])


@settings(max_examples=80)
@given(st.data(), pairs(dtypes(ONE_OF_EACH_SIZE), shapes(min_dims=1), KINDS), st.booleans())
def test_any_axis_and_strides(data, x, descending):
    axis = data.draw(st.none() | axis_of(x.host.ndim))
    order = stable_order(x.host, axis, descending)
    assert_same(hk.argsort(x.device, axis, descending=descending), order)
    assert_taken(hk.sort(x.device, axis, descending=descending), x.device, x.host, order, axis)
    values, indices = hk.sort_with_indices(x.device, axis, descending=descending)
    assert_same(indices, order)
    assert_taken(values, x.device, x.host, order, axis)
    carried = data.draw(pairs("complex64", x.host.shape))
    keys, values = hk.sort_by_key(x.device, carried.device, axis, descending=descending)
    assert_taken(keys, x.device, x.host, order, axis)
    assert_taken(values, carried.device, carried.host, order, axis)
    k = data.draw(st.integers(0, order.shape[axis or 0]))
    check_topk(x.device, x.host, k, descending, axis)


@pytest.mark.parametrize("dtype", ALL)
def test_every_dtype_has_numpys_order(dtype):
    for descending in (False, True):
        check_sort(awkward((2, 700), dtype), dtype, descending)


@pytest.mark.parametrize("length", [1, 2, 31, 64, 65, 96, 257, 1025, 4097, 16384])
def test_short_rows(length):
    check_sort(awkward((max(2, 600 // length), length), "float32"), "float32", length % 2 == 1)


@pytest.mark.parametrize(
    ("dtype", "shape", "descending"),
    [
        ("float32", (2, 11 * 8192 + 77), False),
        ("float32", (3, 3 * 8192), True),
        ("int8", (16385,), True),
        ("float16", (2, 20001), False),
        ("int64", (17000,), False),
        ("complex128", (5000,), True),
    ],
)
def test_long_rows(dtype, shape, descending):
    check_sort(awkward(shape, dtype), dtype, descending)


def test_long_rows_of_one_digit():
    ramp = np.arange(40000, dtype=np.float32)
    check_sort(np.stack([ramp, -ramp, 0 * ramp, np.nan * ramp]), "float32", False)


@pytest.mark.parametrize("dtype", [*ONE_OF_EACH_SIZE, "complex64"])
def test_topk_of_unaligned_rows(dtype):
    x = strided_pair(awkward(3 * 2501, dtype), dtype, margins=[1])
    for k, largest in [(1, True), (7, False), (70, True)]:
        check_topk(hk.reshape(x.device, (3, -1)), x.host.reshape(3, -1), k, largest)


@pytest.mark.parametrize(("length", "k"), [(65, 8), (16384, 32), (9000, 1024), (9000, 1025)])
def test_topk_of_orderly_rows(length, k):
    ramp = np.arange(length, dtype=np.float32)
    rows = np.stack([ramp, -ramp, 0 * ramp, ramp % 1024, ramp % 1024 // 128, np.nan * ramp])
    for largest in (False, True):
        check_topk(hk.asarray(rows), rows, k, largest)


@pytest.mark.parametrize("length", [2 * 8192 + 3, 100_000])
def test_topk_of_a_row_in_pieces(length):
    row = random_values(np.random.default_rng(1), length, "float32", "ties")
    row[-2] = 9
    check_topk(hk.asarray(row), row, 20, True)


@pytest.mark.parametrize(("shape", "k"), [((140_001,), 5000), ((14, 10_000), 1025)])
def test_topk_of_more_than_a_block_holds(shape, k):
    x = awkward(shape, "float32")
    for largest in (False, True):
        check_topk(hk.asarray(x), x, k, largest)


def test_topk_where_the_worst_value_wins():
    row = np.full(3000, np.nan, np.float32)
    row[[5, 2999]] = 1
    check_topk(hk.asarray(row), row, 10, False)


@given(st.data(), pairs("float32", shapes(min_dims=1, min_side=1), "special"))
def test_partition(data, x):
    axis = data.draw(axis_of(x.host.ndim))
    positions = axis_of(x.host.shape[axis])
    kth = data.draw(positions | st.lists(positions, min_size=1))
    expected = np.sort(x.host, axis)
    order = hk.argpartition(x.device, kth, axis).numpy()
    for parted in (
        hk.partition(x.device, kth, axis).numpy(),
        np.take_along_axis(x.host, order, axis),
    ):
        for position in np.ravel(kth) % x.host.shape[axis]:
            sides = np.split(parted, [position, position + 1], axis)
            sorted_sides = np.concatenate([np.sort(side, axis) for side in sides], axis)
            np.testing.assert_array_equal(sorted_sides, expected)


def test_a_result_never_shares_the_input():
    x = hk.asarray([3.0])
    assert hk.sort(x)._info.address != x._info.address


def test_no_dimensions():
    assert_same(hk.sort(hk.asarray(3.0), axis=None), [3.0])
    assert_same(hk.argsort(hk.asarray(3.0)), [0])


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: hk.sort(x, 2), IndexError, "axis 2 is out of range"),
        (lambda x: hk.sort(hk.asarray(1.0)), IndexError, "0 dimensions"),
        (lambda x: hk.sort(x, kind="bubble"), ValueError, "kind must be"),
        (lambda x: hk.sort_by_key(x, [1]), ValueError, "need the keys'"),
        (lambda x: hk.topk(x, 4), ValueError, "from 0 to the axis's 3"),
        (lambda x: hk.topk(x, -1), ValueError, "k is -1"),
        (lambda x: hk.topk(x, 1.0), TypeError, "k must be an integer"),
        (lambda x: hk.partition(x, [0, 3]), ValueError, "kth is 3"),
        (lambda x: hk.argpartition(x, 0.5), TypeError, "kth must be an integer"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        call(hk.zeros((2, 3)))
