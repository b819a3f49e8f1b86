"""Pointwise operators one at a time: layouts, promotion, scalars, `out` and Python's operators."""

import enum
import itertools
import operator
import threading

import numpy as np
import pytest
from array_cases import (
    ALL,
    ONE_OF_EACH_SIZE,
    assert_close,
    assert_same,
    pairs,
    random_values,
    shapes,
    shapes_that_broadcast_to,
    strided_pair,
    to_device,
    to_host,
)
from hypothesis import given, settings
from hypothesis import strategies as st

import hotkiln as hk

needs_numpy_2 = pytest.mark.skipif(np.__version__ < "2", reason="the reference is NumPy 2")
NUMPY_DTYPES = [dtype for dtype in ALL if dtype != "bfloat16"]


def values(shape, dtype="float32", kind="plain", seed=0):
    return random_values(np.random.default_rng(seed), shape, dtype, kind)


@settings(max_examples=60)
@given(st.data(), shapes(max_side=20), st.sampled_from(["int16", "float32"]), st.booleans())
def test_any_strides_broadcast_and_out(data, shape, dtype, has_out):
    a, b = (data.draw(pairs(dtype, shapes_that_broadcast_to(shape))) for _ in range(2))
    if not has_out:
        assert_same(a.device - b.device, a.host - b.host)
        return
    out = data.draw(pairs(dtype, shape, writable=True))
    assert hk.subtract(a.device, b.device, out=out.device) is out.device
    assert_same(out.device, np.subtract(a.host, b.host, out=out.host))


LAYOUTS = {
    "several blocks and a tail": ((9001,), {}, (9001,)),
    "unaligned": ((9001,), {"margins": [1]}, (9001,)),
    "a row": ((37, 256), {}, (256,)),
    "a column": ((37, 256), {}, (37, 1)),
    "ragged rows": ((1001, 3), {}, (3,)),
    "large tiles": ((131, 70), {"order": [1, 0]}, (131, 70)),
    "small tiles, in a batch": ((3, 45, 20), {"order": [2, 0, 1], "steps": [1, -1, 1]}, (45, 1)),
    "a short transposed axis": ((3, 1000), {"order": [1, 0]}, (3, 1000)),
    "many axes": ((2,) * 10, {"order": list(range(10))[::-1]}, (2, 1) * 5),
}


@pytest.mark.parametrize("dtype", ["uint8", "float32", "complex128"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_way_through_memory(layout, dtype):
    shape, strides, other_shape = LAYOUTS[layout]
    a, b = strided_pair(values(shape, dtype), **strides), values(other_shape, dtype, seed=1)
    assert_same(a.device + to_device(b), a.host + b)


@pytest.mark.parametrize("dtype", ONE_OF_EACH_SIZE)
def test_transposed_copies(dtype):
    a = strided_pair(values((131, 70), dtype), order=[1, 0])
    assert_same(a.device.copy(), a.host)


def test_several_transposed_operands_share_a_tile():
    a, b, c = (strided_pair(values((50, 70), "complex128", seed=s), order=[1, 0]) for s in range(3))
    assert_close(
        hk.lerp(a.device, b.device, c.device), a.host + c.host * (b.host - a.host), scale=99
    )


@pytest.mark.parametrize(
    ("target", "source"),
    [
        (np.s_[1:], np.s_[:-1]),
        (np.s_[:-1], np.s_[1:]),
        (np.s_[:], np.s_[::-1]),
        (np.s_[:], np.s_[:1]),
        (np.s_[:], np.s_[:]),
    ],
)
def test_overlap_is_as_if_the_input_were_copied(target, source):
    host = values(5000)
    x = to_device(host)
    x[target] += x[source]
    host[target] += host[source]
    assert_same(x, host)


def test_a_square_adds_its_own_transpose():
    host = values((70, 70))
    x = to_device(host)
    x += x.T
    assert_same(x, host + host.T)


@needs_numpy_2
@pytest.mark.parametrize("name", ["add", "divide", "atan2", "bitwise_left_shift", "less"])
def test_result_dtypes_are_numpys(name):
    """Empty operands compile nothing."""
    arrays = [np.empty(0, dtype) for dtype in NUMPY_DTYPES]
    scalars = [True, 1, 1.0, 1j, np.int8(1), np.float32(1), np.float64(1)]
    for a, b in itertools.chain(
        itertools.product(arrays, arrays + scalars), itertools.product(scalars, arrays)
    ):
        try:
            expected = getattr(np, name)(a, b)
        except TypeError:
            with pytest.raises(TypeError, match="does not take"):
                getattr(hk, name)(a, b)
        else:
            assert getattr(hk, name)(a, b).dtype == expected.dtype, (a, b)


def test_bfloat16_promotes_as_float16_does():
    x = hk.empty(0, "bfloat16")
    assert (x * 2.5).dtype == (x + hk.empty(0, "int8")).dtype == hk.bfloat16
    assert (x + hk.empty(0, "float16")).dtype == np.float32
    assert (x + 1j).dtype == np.complex64
    steps = hk.nextafter(to_device([1, 0, -2], "bfloat16"), 5)
    assert_same(steps, [1 + 2.0**-7, 2.0**-133, -2 + 2.0**-7], "bfloat16")


@needs_numpy_2
def test_scalars_take_the_dtype_before_the_operation():
    half = values(50, "float16")
    assert_same(to_device(half) * 0.1, half * 0.1)
    assert_same(to_device(half) * np.float32(0.1), half * np.float32(0.1))
    assert_same(to_device(half) + 10**30, np.full(50, np.inf, "float16"))
    assert_same(hk.asarray([1], "uint64") + (2**64 - 2), np.array([2**64 - 1], "uint64"))
    assert_same(hk.asarray([1], "int8") + enum.IntEnum("Level", "LOW").LOW, np.array([2], "int8"))
    assert_same(hk.add(1, 2.5), 3.5)


def test_integers_out_of_range():
    x = hk.asarray([0, 200, 255], "uint8")
    for scalar in -1, 256, 2**70:
        with pytest.raises(OverflowError, match="out of bounds for uint8"):
            x + scalar
    assert_same(x > -1, [True] * 3)
    assert_same(x == 456, [False] * 3)
    assert_same(operator.gt(2**70, x), [True] * 3)
    assert_same(x / 1000, [0, 0.2, 0.255])
    assert_same(hk.clip(x, -5, 300), np.array([0, 200, 255], "uint8"))
    assert hk.clip(x[:0] > 0, max=True).dtype == bool
    assert_same(hk.clip(x, max=100), np.array([0, 100, 100], "uint8"))


def test_int64_compares_exactly_with_uint64():
    signed, unsigned = [-1, 2**63 - 1, 2**62 + 1, 5], [2**64 - 1, 2**63, 2**62, 5]
    a, b = hk.asarray(signed, "int64"), hk.asarray(unsigned, "uint64")
    for compare in operator.lt, operator.eq, operator.ge:
        assert_same(compare(a, b), list(map(compare, signed, unsigned)))
    assert_same(b > np.int64(-1), [True] * 4)


def test_integers_refuse_negative_powers():
    x = hk.asarray([2, 3], "int32")
    for exponent in -1, np.int8(-1), hk.asarray([1, -1], "int32"):
        with pytest.raises(ValueError, match="negative integer powers"):
            x**exponent
    assert_same(x**x, np.array([4, 27], "int32"))


def test_usual_float_powers_round_once():
    host = abs(values(500))
    for exponent, expected in (2, host * host), (0.5, np.sqrt(host)), (-1, 1 / host), (1, host):
        assert_same(to_device(host) ** exponent, expected)
        assert_same(hk.fuse(operator.pow)(host, exponent), expected)


@pytest.mark.parametrize(
    "name", ["sqrt", "log", "arcsin", "arccos", "arctan", "arccosh", "arctanh"]
)
def test_the_sign_of_zero_picks_the_side_of_a_branch_cut(name):
    parts = [(x, zero) for x in (-3, -0.5, 0.5, 3) for zero in (0.0, -0.0)]
    z = np.array([complex(*p) for p in parts] + [complex(*p[::-1]) for p in parts])
    actual, expected = getattr(hk, name)(z), getattr(np, name)(z)
    assert_close(actual, expected, ulps=8)
    assert np.array_equal(np.signbit(to_host(actual).view(float)), np.signbit(expected.view(float)))


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"]
)
def test_operators_plain_reflected_and_in_place(name):
    plain, in_place = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")
    a, b = np.array([7, 9, 12], "uint32"), np.array([2, 3, 5], "uint32")
    x = to_device(a)
    assert_same(plain(x, b), plain(a, b))
    assert_same(plain(b, x), plain(b, a))
    assert_same(getattr(x, f"__r{name}__")(to_device(b)), plain(b, a))
    assert in_place(x, to_device(b)) is x
    assert_same(x, plain(a, b))


def test_other_operators():
    host = np.array([-7, 0, 12], "int32")
    x = to_device(host)
    for function in operator.neg, operator.pos, operator.invert, abs, lambda x: divmod(x, 5)[1]:
        assert_same(function(x), function(host))
    for compare in operator.le, operator.ne, operator.gt:
        assert_same(compare(x, 0), compare(host, 0))
    assert_same(hk.divmod(x, 5)[0], host // 5)
    assert_same(np.int32(1) + x, 1 + host)
    assert_same([1, 2, 3] * x, [1, 2, 3] * host)
    assert operator.eq(x, None) is False
    with pytest.raises(TypeError, match="unsupported operand"):
        x - "1"
    with pytest.raises(TypeError, match="unhashable"):
        hash(x)


def test_numpy_ufuncs_stay_on_the_device_where_they_can():
    host = np.array([1.0, 4.0])
    x, total = to_device(host), np.ones(2)
    assert_same(np.sqrt(x), [1.0, 2.0])
    total += x
    assert total.tolist() == [2, 5]
    assert np.add.reduce(x) == 5


@needs_numpy_2
def test_functions_with_options():
    host = np.array([np.nan, np.inf, -np.inf, 1.2345, 1250], "float32")
    x = to_device(host)
    options = {"nan": 7, "posinf": 8}
    assert_same(hk.nan_to_num(x, **options), np.nan_to_num(host, **options))
    for decimals in 2, -2:
        assert_same(hk.round(x, decimals), np.round(host, decimals))
    assert_same(hk.round(hk.asarray([1250, 1351]), -2), [1200, 1400])
    assert_same(hk.clip(x, 0), np.clip(host, 0, None))
    assert_same(hk.where(x > 1, x, 0), np.where(host > 1, host, 0))
    assert_same(hk.isclose(x, x + 0.5, atol=0.1, rtol=1e-3), [False, True, True, False, True])
    assert (hk.allclose(x, x), hk.allclose(x, x, equal_nan=True)) == (False, True)
    assert (hk.array_equal(x, x), hk.array_equal(x, x, equal_nan=True)) == (False, True)
    assert not hk.array_equal(hk.zeros(2), hk.zeros((1, 2)))


def test_out_casts_within_a_kind_after_rounding():
    half = values(50, "float16")
    out = hk.empty((2, 50), "float64")
    assert_same(hk.multiply(half, half, out), np.tile((half * half).astype(float), (2, 1)))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: x + hk.zeros(2), ValueError, r"\(3,\) and \(2,\) do not broadcast"),
        (lambda x: operator.iadd(x, 0.5), TypeError, "float64, which out's int32 cannot hold"),
        (lambda x: operator.iadd(x, hk.zeros((2, 3), "int32")), ValueError, "out has the shape"),
        (lambda x: hk.add(x, x, out=np.zeros(3)), TypeError, "out must be a device array"),
        (lambda x: hk.add(x, x, out=hk.broadcast_to(x, (2, 3))), ValueError, "write to a copy"),
        (lambda x: -(x > 0), TypeError, "negative does not take bools"),
        (lambda x: hk.add(x, None), TypeError, "not None"),
        (lambda x: x + hk.zeros(3, [("a", "i1")]), TypeError, "not records"),
        (lambda x: hk.where(x, x), ValueError, "both of x1 and x2"),
    ],
)
def test_bad_calls(call, error, words):
    with pytest.raises(error, match=words):
        call(hk.zeros(3, "int32"))


def test_results_are_freed_at_once(device):
    x = hk.zeros(1000, "float32")
    before = device.memory_stats().pool_used
    assert (x + x + x).shape == (1000,)
    assert device.memory_stats().pool_used == before


def test_threads_compute_on_their_own_streams():
    x, results = hk.ones(3000, "int64"), {}

    def work(step):
        with hk.Stream():
            total = x
            for _ in range(20):
                total = total + step
            results[step] = total

    threads = [threading.Thread(target=work, args=(step,)) for step in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for step in range(4):
        assert_same(results[step], np.full(3000, 1 + 20 * step))
