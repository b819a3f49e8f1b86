"""Matrix products."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, SupportsIndex

from ._array import Array
from ._ffi import CData, ffi, integer, is_sequence, lib, one_or_more
from ._operand import is_scalar, operands_of
from ._operation import Axes, Operation, axis_list, axis_number


def _product(function: Callable[..., int], a: Any, b: Any, out: Any) -> Array:
    with Operation(a, b, out=out) as op:
        return op.result(function, op.arrays[0]._handle, op.arrays[1]._handle, op.out)


def matmul(x1: Any, x2: Any, /, out: Any = None) -> Array:
    """`x1 @ x2`. 16-bit floats are summed in float32, and float32 is never rounded to TF32."""
    return _product(lib.hk_matmul, x1, x2, out)


def dot(a: Any, b: Any, out: Any = None) -> Array:
    """The sum of products over the last axis of `a` and the second last, or only, axis of `b`."""
    return _product(lib.hk_dot, a, b, out)


def outer(a: Any, b: Any, out: Any = None) -> Array:
    """The matrix of each element of `a` times each element of `b`."""
    return _product(lib.hk_outer, a, b, out)


def inner(a: Any, b: Any, /) -> Array:
    """The sum of products over the last axis of each."""
    with Operation(a, b) as op:
        return op.result(lib.hk_inner, op.arrays[0]._handle, op.arrays[1]._handle)


def tensordot(x1: Any, x2: Any, /, axes: SupportsIndex | Iterable[Axes] = 2) -> Array:
    """The sum of products over pairs of axes.

    `axes` is a count of the last axes of `x1` and the first of `x2`, or the axes of each.
    """
    if is_sequence(axes):
        lists = [axis_list(each) for each in islice(one_or_more(axes), 3)]
        if len(lists) != 2 or lists[0][1] != lists[1][1] or ffi.NULL in (lists[0][0], lists[1][0]):
            raise ValueError("axes must be a count, or two sequences of axes that are equally long")
        (first, count), (second, _) = lists
    else:
        first, second, count = ffi.NULL, ffi.NULL, integer(axes, "axes", bits=32)  # type: ignore[arg-type]
    with Operation(x1, x2) as op:
        a, b = op.arrays
        return op.result(lib.hk_tensordot, a._handle, b._handle, first, second, count)


def cross(x1: Any, x2: Any, /, *, axis: SupportsIndex = -1) -> Array:
    """The cross products of vectors of 3 elements along `axis`."""
    with Operation(x1, x2) as op:
        a, b = op.arrays
        return op.result(lib.hk_cross, a._handle, b._handle, axis_number(axis))


def _scale(value: complex, what: str) -> CData:
    """NULL stands for a 1 that takes no part in promotion."""
    if not is_scalar(value):
        raise TypeError(f"{what} must be a number, not {type(value).__name__}")
    return ffi.NULL if type(value) is int and value == 1 else operands_of([value])


def _add_product(
    function: Callable[..., int], operands: tuple[Any, ...], beta: complex, alpha: complex, out: Any
) -> Array:
    scales = _scale(beta, "beta"), _scale(alpha, "alpha")
    with Operation(*operands, out=out) as op:
        return op.result(function, *(array._handle for array in op.arrays), *scales, op.out)


def addmm(
    addend: Any, a: Any, b: Any, /, *, beta: complex = 1, alpha: complex = 1, out: Any = None
) -> Array:
    """`beta * addend + alpha * (a @ b)` in one pass, for any shapes that matmul takes.

    The addend broadcasts to the product's shape, and may be `out`. If beta is 0, it is not read.
    """
    return _add_product(lib.hk_addmm, (addend, a, b), beta, alpha, out)


def addr(
    addend: Any, a: Any, b: Any, /, *, beta: complex = 1, alpha: complex = 1, out: Any = None
) -> Array:
    """As addmm, with the outer product of two vectors."""
    return _add_product(lib.hk_addr, (addend, a, b), beta, alpha, out)


def addbmm(
    addend: Any, a: Any, b: Any, /, *, beta: complex = 1, alpha: complex = 1, out: Any = None
) -> Array:
    """As addmm, with the sum of `a[i] @ b[i]` over the first of their three axes."""
    return _add_product(lib.hk_addbmm, (addend, a, b), beta, alpha, out)
