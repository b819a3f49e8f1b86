"""One row for each pointwise operator: its reference on the host, and how close it must come."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special


class Row(NamedTuple):
    reference: Callable
    ulps: int = 0  # 0 means the same values, and the same signs of zero
    arity: int = 1
    kind: str = "special"  # of the values; see random_values
    complex_ulps: int = 0
    scale: float = 0  # where terms cancel, the error is relative to this, their usual size


def _as_float(function):
    """For functions that take no complex numbers, and go to the dtype that sqrt does."""

    def reference(x):
        if x.dtype.kind == "c":
            raise TypeError("real numbers only")
        return function(x.astype(np.float64)).astype(np.sqrt(x).dtype)

    return reference


def _together(function, *, floats):
    """For functions whose operands all go to one dtype first."""

    def reference(*operands):
        dtype = np.result_type(*operands)
        if dtype.kind in "biu":
            dtype = (
                np.float64
                if floats
                else np.promote_types(dtype, "int8" if dtype.kind == "b" else dtype)
            )
        held = np.float32 if dtype == np.float16 else dtype
        return function(*(x.astype(held) for x in operands)).astype(dtype)

    return reference


def _reciprocal(x):
    """NumPy's integer 1 / 0 depends on the host."""
    inverse = np.reciprocal(x)
    return inverse if x.dtype.kind in "fc" else np.where(x == 0, inverse.dtype.type(0), inverse)


def _same_dtype(function):
    """NumPy keeps integers and bools as they are only from version 2.1."""
    return lambda x: x if x.dtype.kind in "biu" else function(x)


def _log1p(x):
    """NumPy's complex one loses its accuracy near 0, and overflows."""
    if x.dtype.kind != "c":
        return np.log1p(x)
    return np.where(abs(x) < 1e-5, x - x * x / 2 + x * x * x / 3, np.log(_plus_one(x)))


def _plus_one(z):
    """Adding 1 + 0j would lose the sign of an imaginary zero."""
    z = z.copy()
    z.real += 1
    return z


def _binary(reference, ulps=0, **options):
    return Row(reference, ulps, 2, **options)


ROWS = {
    "add": _binary(np.add),
    "subtract": _binary(np.subtract),
    "multiply": _binary(np.multiply, complex_ulps=2),
    "divide": _binary(np.divide, complex_ulps=4),
    "floor_divide": _binary(np.floor_divide),
    "remainder": _binary(np.remainder),
    "fmod": _binary(np.fmod),
    "pow": _binary(np.power, 4, complex_ulps=64),
    "negative": Row(np.negative),
    "positive": Row(np.positive),
    "abs": Row(np.abs, complex_ulps=4),
    "fabs": Row(np.fabs),
    "sign": Row(np.sign, complex_ulps=4),
    "square": Row(np.square, complex_ulps=2),
    "reciprocal": Row(_reciprocal, complex_ulps=4),
    "gcd": _binary(np.gcd),
    "lcm": _binary(np.lcm),
    "lerp": Row(
        _together(lambda a, b, w: a + w * (b - a), floats=True), arity=3, complex_ulps=16, scale=10
    ),
    "addcmul": Row(
        _together(lambda t, a, b, s: t + s * a * b, floats=False),
        arity=4,
        complex_ulps=16,
        scale=10,
    ),
    "addcdiv": Row(
        _together(lambda t, a, b, s: t + s * a / b, floats=True), arity=4, complex_ulps=16, scale=10
    ),
    "sqrt": Row(np.sqrt, complex_ulps=4),
    "rsqrt": Row(lambda x: 1 / np.sqrt(x), 2, complex_ulps=8),
    "cbrt": Row(np.cbrt, 2),
    "hypot": _binary(np.hypot, 3),
    "exp": Row(np.exp, 3, complex_ulps=8),
    "exp2": Row(np.exp2, 3, complex_ulps=16),
    "expm1": Row(np.expm1, 3, complex_ulps=8),
    "log": Row(np.log, 3, complex_ulps=4),
    "log2": Row(np.log2, 3, complex_ulps=4),
    "log10": Row(np.log10, 3, complex_ulps=4),
    "log1p": Row(_log1p, 3, complex_ulps=16),
    "logaddexp": _binary(np.logaddexp, 8, scale=1),
    "sigmoid": Row(_as_float(special.expit), 4),
    "erf": Row(_as_float(special.erf), 3),
    "erfc": Row(_as_float(np.vectorize(math.erfc)), 6),
    "lgamma": Row(
        _as_float(lambda x: np.where(np.isinf(x), np.inf, special.gammaln(x))),
        8,
        kind="ties",
        scale=1,
    ),
    "sin": Row(np.sin, 3, complex_ulps=8),
    "cos": Row(np.cos, 3, complex_ulps=8),
    "tan": Row(np.tan, 4, complex_ulps=16),
    "asin": Row(np.arcsin, 4, complex_ulps=8),
    "acos": Row(np.arccos, 4, complex_ulps=8),
    "atan": Row(np.arctan, 3, complex_ulps=8),
    "atan2": _binary(np.arctan2, 4),
    "sinh": Row(np.sinh, 4, complex_ulps=8),
    "cosh": Row(np.cosh, 4, complex_ulps=8),
    "tanh": Row(np.tanh, 4, complex_ulps=16),
    "asinh": Row(np.arcsinh, 4, complex_ulps=8),
    "acosh": Row(np.arccosh, 4, complex_ulps=8),
    "atanh": Row(np.arctanh, 4, complex_ulps=8),
    "deg2rad": Row(np.deg2rad, 1),
    "rad2deg": Row(np.rad2deg, 1),
    "floor": Row(_same_dtype(np.floor)),
    "ceil": Row(_same_dtype(np.ceil)),
    "trunc": Row(_same_dtype(np.trunc)),
    "rint": Row(np.rint),
    "round": Row(_same_dtype(np.round)),
    "frac": Row(lambda x: np.modf(x)[0]),
    "copysign": _binary(np.copysign),
    "signbit": Row(np.signbit),
    "nextafter": _binary(np.nextafter),
    "heaviside": _binary(np.heaviside),
    "real": Row(np.real),
    "imag": Row(np.imag),
    "conj": Row(np.conj),
    "angle": Row(lambda x: np.angle(x.astype(np.sqrt(x).dtype)), 4, complex_ulps=4),
    "equal": _binary(np.equal),
    "not_equal": _binary(np.not_equal),
    "less": _binary(np.less),
    "less_equal": _binary(np.less_equal),
    "greater": _binary(np.greater),
    "greater_equal": _binary(np.greater_equal),
    "isnan": Row(np.isnan),
    "isinf": Row(np.isinf),
    "isposinf": Row(np.isposinf),
    "isneginf": Row(np.isneginf),
    "isfinite": Row(np.isfinite),
    "isclose": _binary(np.isclose),
    "where": Row(np.where, arity=3),
    "maximum": _binary(np.maximum),
    "minimum": _binary(np.minimum),
    "fmax": _binary(np.fmax),
    "fmin": _binary(np.fmin),
    "clip": Row(lambda x, low, high: np.minimum(np.maximum(x, low), high), arity=3),
    "nan_to_num": Row(np.nan_to_num),
    "logical_and": _binary(np.logical_and),
    "logical_or": _binary(np.logical_or),
    "logical_xor": _binary(np.logical_xor),
    "logical_not": Row(np.logical_not),
    "bitwise_and": _binary(np.bitwise_and),
    "bitwise_or": _binary(np.bitwise_or),
    "bitwise_xor": _binary(np.bitwise_xor),
    "bitwise_invert": Row(np.invert),
    "bitwise_left_shift": _binary(np.left_shift),
    "bitwise_right_shift": _binary(np.right_shift),
}
