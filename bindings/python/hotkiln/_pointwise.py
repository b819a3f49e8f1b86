"""The pointwise functions. Each row of the C table that is not written out here becomes one."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Protocol

import hotkiln as hk

from ._array import Array
from ._ffi import CData, address_of, decode, ffi, integer, lib, native
from ._operand import ScalarOperation
from ._operation import Operation
from ._operators import operator_named
from ._tracing import Reduced, Traced

_quickly = native.apply_quickly
_UNBOUNDED = 1 << 1024  # C takes an integer beyond float64 for no bound
_ADDCDIV, _ADDCMUL, _ANGLE, _CLIP, _ISCLOSE, _NAN_TO_NUM, _ROUND, _WHERE = map(
    operator_named,
    ("addcdiv", "addcmul", "angle", "clip", "isclose", "nan_to_num", "round", "where"),
)


class Function(Protocol):
    """What type checkers see of a function from the table."""

    def __call__(self, *operands: Any, out: Any = None) -> Array: ...


def apply(operator: int, out: Any, *operands: Any) -> Array:
    result: Array | None = _quickly(operator, out, *operands)
    if result is not None:
        return result
    if type(out) is tuple and len(out) == 1:
        (out,) = out
    for value in (*operands, out):
        if type(value) is Traced or type(value) is Reduced:
            traced: Array = value._apply(operator, out, operands)
            return traced
    with ScalarOperation(operands, out=out) as op:
        row = ffi.cast("hk_operator *", operator)
        return op.result(lib.hk_pointwise, row, op.operands, len(operands), op.out)


def where(condition: Any, x1: Any = None, x2: Any = None, /, *, out: Any = None) -> Any:
    """x1 where the condition is true, else x2. With the condition alone, it is `nonzero`."""
    if x1 is None and x2 is None and out is None:
        return hk.nonzero(condition)
    if x1 is None or x2 is None:
        raise ValueError("where takes both of x1 and x2, or neither")
    return apply(_WHERE, out, condition, x1, x2)


def clip(
    x: Any,
    /,
    min: Any = None,
    max: Any = None,
    out: Any = None,
    *,
    a_min: Any = None,
    a_max: Any = None,
) -> Array:
    """x, kept between the bounds that are given. `a_min` and `a_max` are NumPy's names for them."""
    if (min is not None and a_min is not None) or (max is not None and a_max is not None):
        raise TypeError("a bound is given twice: use min and max, or a_min and a_max")
    low = min if min is not None else a_min if a_min is not None else -_UNBOUNDED
    high = max if max is not None else a_max if a_max is not None else _UNBOUNDED
    return apply(_CLIP, out, x, low, high)


def round(x: Any, /, decimals: int = 0, out: Any = None) -> Array:
    """Rounds to that many decimals, and halves to even."""
    return apply(_ROUND, out, x, integer(decimals, "decimals"))


def angle(x: Any, /, *, out: Any = None) -> Array:
    """The argument of a complex number, in radians."""
    return apply(_ANGLE, out, x)  # `out` is a keyword, since NumPy's second parameter is `deg`


def divmod(x1: Any, x2: Any, /) -> tuple[Array, Array]:
    """x1 // x2 and x1 % x2."""
    return hk.floor_divide(x1, x2), hk.remainder(x1, x2)


def addcmul(x: Any, x1: Any, x2: Any, /, value: Any = 1, *, out: Any = None) -> Array:
    """x + value * x1 * x2."""
    return apply(_ADDCMUL, out, x, x1, x2, value)


def addcdiv(x: Any, x1: Any, x2: Any, /, value: Any = 1, *, out: Any = None) -> Array:
    """x + value * x1 / x2."""
    return apply(_ADDCDIV, out, x, x1, x2, value)


def nan_to_num(
    x: Any, /, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Array:
    """Replaces NaN and the infinities, which by default become the largest finite numbers."""
    above, below = math.inf if posinf is None else posinf, -math.inf if neginf is None else neginf
    return apply(_NAN_TO_NUM, None if copy else x, x, nan, above, below)


def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Array:
    """Whether abs(a - b) <= atol + rtol * abs(b)."""
    return apply(_ISCLOSE, None, a, b, rtol, atol, bool(equal_nan))


def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere. It waits for the answer."""
    return bool(hk.all(isclose(a, b, rtol, atol, equal_nan)))


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    """Whether the shapes and all elements are equal. It waits for the answer."""
    with Operation(a1, a2) as op:
        a, b = op.arrays
        if a.shape != b.shape:
            return False
        return bool(hk.all((a == b) | ((a != a) & (b != b)) if equal_nan else a == b))


def _function_of(row: CData) -> Any:
    operator = address_of(row)

    def unary(x: Any, /, out: Any = None) -> Array:
        return apply(operator, out, x)

    def binary(x1: Any, x2: Any, /, out: Any = None) -> Array:
        return apply(operator, out, x1, x2)

    def ternary(x1: Any, x2: Any, x3: Any, /, out: Any = None) -> Array:
        return apply(operator, out, x1, x2, x3)

    info = lib.hk_operator_get_info(row)
    function: Any = (unary, binary, ternary)[info.operand_count - 1]
    function.__name__ = function.__qualname__ = decode(info.name)
    function.__doc__ = decode(info.summary)
    return function


def _all_functions() -> dict[str, Callable[..., Any]]:
    written = where, clip, round, addcmul, addcdiv, nan_to_num, isclose, allclose, array_equal
    functions: dict[str, Any] = {function.__name__: function for function in written}
    functions |= {"angle": angle, "around": round, "divmod": divmod}
    index = 0
    while row := lib.hk_operator_at(index):
        index += 1
        info = lib.hk_operator_get_info(row)
        name = decode(info.name)
        if name not in (*functions, "real", "imag"):  # outside fused functions, these are views
            aliases = decode(info.aliases).split() if info.aliases else []
            functions |= dict.fromkeys([name, *aliases], _function_of(row))
    return functions


FUNCTIONS = _all_functions()
