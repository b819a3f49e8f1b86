"""Every row of the pointwise table, in every dtype, against its reference.

A kernel for each row and dtype would take minutes to compile, so for each dtype the rows are fused
into a few kernels. test_pointwise.py runs rows alone, and test_fuse.py shows that both agree.
"""

import itertools
import pickle

import numpy as np
import pytest
from array_cases import ALL, EPSILON, name_of, random_values, to_bfloat16, to_device, to_host
from pointwise_cases import ROWS

import hotkiln as hk
from hotkiln._ffi import decode, lib

ROWS_IN_A_KERNEL = 22
# The other integers go to the same floats, so for them inexact rows need only the right dtype.
ONE_INTEGER_FOR_EACH_FLOAT = ("int8", "uint16", "int64")
# For equal operands, NumPy's choice between the two zeros depends on the host.
ANY_ZERO = ("maximum", "minimum", "fmax", "fmin", "clip", "nextafter")
# With infinite or huge parts, NumPy's results for these are accidents of its formulas.
PLAIN_IF_COMPLEX = ("pow", "exp2", "expm1", "multiply", "square", "divide", "reciprocal", "rsqrt")
PLAIN_IF_COMPLEX += ("lerp", "addcmul", "addcdiv", "sign")

pytestmark = pytest.mark.skipif(np.__version__ < "2", reason="the reference is NumPy 2")


def function_of(name):
    if name in ("real", "imag"):
        return lambda x: getattr(x, name)
    return getattr(hk, name)


def reference_of(name, operands, dtype):
    """None if NumPy refuses the dtype. Inexact functions are computed in double precision."""
    row = ROWS[name]
    with np.errstate(all="ignore"):
        try:
            expected = row.reference(*operands)
        except TypeError:
            return None
        if expected.dtype.kind in "fc" and ulps_of(name, dtype):
            wide = row.reference(*(x.astype(np.promote_types(x.dtype, float)) for x in operands))
            expected = wide.astype(expected.dtype)
    if dtype == "bfloat16" and name == "nan_to_num":
        expected = np.clip(expected, -(2 - 2.0**-7) * 2.0**127, (2 - 2.0**-7) * 2.0**127)
    return to_bfloat16(expected) if dtype == "bfloat16" and expected.dtype.kind == "f" else expected


def ulps_of(name, dtype):
    return ROWS[name].complex_ulps if "complex" in dtype else ROWS[name].ulps


def check(name, dtype, actual, expected, operands):
    wanted = dtype if dtype == "bfloat16" and expected.dtype.kind == "f" else expected.dtype.name
    assert name_of(actual) == wanted, name
    got, ulps = to_host(actual), ulps_of(name, dtype) if wanted in EPSILON else 0
    with np.errstate(all="ignore"):
        size = (
            np.fmax(*(np.nan_to_num(abs(p), posinf=0) for p in (expected.real, expected.imag)))
            if ulps
            else 0
        )
        for part, right in (got.real, expected.real), (got.imag, expected.imag):
            is_right = (part == right) | ((part != part) & (right != right))
            if ulps:
                # C leaves the sign of an infinite part open when the other part is NaN.
                is_right |= np.isnan(expected) & np.isinf(right) & np.isinf(part)
                floor = np.float64(np.finfo(got.dtype).tiny) + ROWS[name].scale
                is_right |= abs(part - right) <= ulps * EPSILON[wanted] * (size + floor)
            elif right.dtype.kind == "f" and name not in ANY_ZERO:
                is_right &= (right != 0) | (np.signbit(part) == np.signbit(right))
            wrong = np.flatnonzero(~is_right)[:4]
            assert wrong.size == 0, (
                f"{name}{[x[wrong] for x in operands]}: {got[wrong]}, not {expected[wrong]}"
            )


def kind_of(name, dtype):
    if name == "pow" and dtype.startswith("int"):
        return "unsigned"
    return "plain" if "complex" in dtype and name in PLAIN_IF_COMPLEX else ROWS[name].kind


def operands_of(kind, dtype):
    rng = np.random.default_rng(6)
    values = [random_values(rng, 3001, dtype, kind) for _ in range(4)]
    if kind == "unsigned":
        values[1] = abs(values[1])
    values[1][::7] = values[0][::7] if kind != "unsigned" else 0
    return values


@pytest.mark.parametrize("dtype", ALL)
def test_each_row_matches_its_reference(dtype):
    names = [name for name in ROWS if (name, dtype) != ("nextafter", "bfloat16")]
    hosts = {kind: operands_of(kind, dtype) for kind in {kind_of(name, dtype) for name in names}}
    devices = {kind: [to_device(x, dtype) for x in values] for kind, values in hosts.items()}

    def operands(name, by_kind):
        return by_kind[kind_of(name, dtype)][: ROWS[name].arity]

    expected = {name: reference_of(name, operands(name, hosts), dtype) for name in names}
    for name in [name for name in names if expected[name] is None]:
        with pytest.raises(TypeError, match=f"{name} does not take"):
            function_of(name)(*operands(name, devices))
        del expected[name]

    if dtype not in (*EPSILON, *ONE_INTEGER_FOR_EACH_FLOAT):
        for name in [name for name in expected if ROWS[name].ulps and name != "pow"]:
            empty = (x[:0] for x in operands(name, devices))
            assert function_of(name)(*empty).dtype == expected.pop(name).dtype, name

    @hk.fuse
    def apply(chosen, kinds, *arrays):
        by_kind = {kind: arrays[4 * i : 4 * i + 4] for i, kind in enumerate(kinds)}
        return {name: function_of(name)(*operands(name, by_kind)) for name in chosen}

    kernel_count = -(-len(expected) // ROWS_IN_A_KERNEL)
    for chosen in (list(expected)[first::kernel_count] for first in range(kernel_count)):
        arrays = [x for values in devices.values() for x in values]
        for name, actual in apply(chosen, list(devices), *arrays).items():
            check(name, dtype, actual, expected[name], operands(name, hosts))


def test_each_row_has_a_test_and_a_documented_function():
    rows = itertools.takewhile(bool, map(lib.hk_operator_at, itertools.count()))
    assert [decode(lib.hk_operator_get_info(row).name) for row in rows] == list(ROWS)
    for name in ROWS:
        function = getattr(hk, name)
        assert name in hk.__all__
        assert function.__name__ == name
        assert function.__doc__
        assert pickle.loads(pickle.dumps(function)) is function
    assert (hk.arcsin, hk.power, hk.mod, hk.invert) == (
        hk.asin,
        hk.pow,
        hk.remainder,
        hk.bitwise_invert,
    )
