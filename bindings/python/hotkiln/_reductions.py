"""Reductions over any set of axes, and softmax."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, SupportsIndex, cast

from ._array import Array
from ._ffi import lib
from ._operation import Axes, Operation, axis_list, axis_number, dtype_code, handle_of, real_number
from ._sorting import Selection
from ._tracing import Traced


def _reduce(code: int, x: Any, axis: Axes, keepdims: bool, out: Any, dtype: Any = None) -> Array:
    if type(x) is Traced:  # inside a fused function, a stand-in takes the array's place
        return cast(Array, x._reduce(code, axis, keepdims=keepdims, dtype=dtype, out=out))
    with Operation(x, out=out) as op:
        how = *axis_list(axis), bool(keepdims), dtype_code(dtype)
        return op.result(lib.hk_reduce, code, handle_of(op.arrays[0]), *how, op.out)


def sum(
    x: Any, /, axis: Axes = None, dtype: Any = None, out: Any = None, keepdims: bool = False
) -> Array:
    """Bools and integers are added in 64 bits, unless `dtype` says otherwise."""
    return _reduce(lib.HK_REDUCE_SUM, x, axis, keepdims, out, dtype)


def prod(
    x: Any, /, axis: Axes = None, dtype: Any = None, out: Any = None, keepdims: bool = False
) -> Array:
    """Bools and integers are multiplied in 64 bits, unless `dtype` says otherwise."""
    return _reduce(lib.HK_REDUCE_PROD, x, axis, keepdims, out, dtype)


def mean(
    x: Any, /, axis: Axes = None, dtype: Any = None, out: Any = None, keepdims: bool = False
) -> Array:
    """That of bools or integers is float64."""
    return _reduce(lib.HK_REDUCE_MEAN, x, axis, keepdims, out, dtype)


def nansum(
    x: Any, /, axis: Axes = None, dtype: Any = None, out: Any = None, keepdims: bool = False
) -> Array:
    """The sum of the elements that are not NaN."""
    return _reduce(lib.HK_REDUCE_NANSUM, x, axis, keepdims, out, dtype)


def nanmean(
    x: Any, /, axis: Axes = None, dtype: Any = None, out: Any = None, keepdims: bool = False
) -> Array:
    """The mean of the elements that are not NaN."""
    return _reduce(lib.HK_REDUCE_NANMEAN, x, axis, keepdims, out, dtype)


def min(x: Any, /, axis: Axes = None, out: Any = None, keepdims: bool = False) -> Array:
    """The least element, or NaN if there is one."""
    return _reduce(lib.HK_REDUCE_MIN, x, axis, keepdims, out)


def max(x: Any, /, axis: Axes = None, out: Any = None, keepdims: bool = False) -> Array:
    """The greatest element, or NaN if there is one."""
    return _reduce(lib.HK_REDUCE_MAX, x, axis, keepdims, out)


def nanmin(x: Any, /, axis: Axes = None, out: Any = None, keepdims: bool = False) -> Array:
    """The least element that is not NaN."""
    return _reduce(lib.HK_REDUCE_NANMIN, x, axis, keepdims, out)


def nanmax(x: Any, /, axis: Axes = None, out: Any = None, keepdims: bool = False) -> Array:
    """The greatest element that is not NaN."""
    return _reduce(lib.HK_REDUCE_NANMAX, x, axis, keepdims, out)


def argmin(x: Any, /, axis: Axes = None, out: Any = None, keepdims: bool = False) -> Array:
    """The index of the first NaN or else the first least element; flat, for several axes."""
    return _reduce(lib.HK_REDUCE_ARGMIN, x, axis, keepdims, out)


def argmax(x: Any, /, axis: Axes = None, out: Any = None, keepdims: bool = False) -> Array:
    """The index of the first NaN or else the first greatest element; flat, for several axes."""
    return _reduce(lib.HK_REDUCE_ARGMAX, x, axis, keepdims, out)


def _with_indices(code: int, x: Any, axis: Axes, keepdims: bool) -> Selection:
    with Operation(x) as op:
        args = code, handle_of(op.arrays[0]), *axis_list(axis), bool(keepdims)
        return Selection(*op.results(2, lib.hk_reduce_with_indices, *args))


def min_with_indices(x: Any, /, axis: Axes = None, *, keepdims: bool = False) -> Selection:
    """`min` and `argmin`, from one pass."""
    return _with_indices(lib.HK_REDUCE_MIN, x, axis, keepdims)


def max_with_indices(x: Any, /, axis: Axes = None, *, keepdims: bool = False) -> Selection:
    """`max` and `argmax`, from one pass."""
    return _with_indices(lib.HK_REDUCE_MAX, x, axis, keepdims)


def all(x: Any, /, axis: Axes = None, out: Any = None, keepdims: bool = False) -> Array:
    """Whether no element is zero."""
    return _reduce(lib.HK_REDUCE_ALL, x, axis, keepdims, out)


def any(x: Any, /, axis: Axes = None, out: Any = None, keepdims: bool = False) -> Array:
    """Whether some element is not zero."""
    return _reduce(lib.HK_REDUCE_ANY, x, axis, keepdims, out)


def count_nonzero(x: Any, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """NaN counts too."""
    return _reduce(lib.HK_REDUCE_COUNT_NONZERO, x, axis, keepdims, None)


def logsumexp(x: Any, /, axis: Axes = None, *, keepdims: bool = False, out: Any = None) -> Array:
    """log(sum(exp(x))), without overflow."""
    return _reduce(lib.HK_REDUCE_LOGSUMEXP, x, axis, keepdims, out)


def _spread(
    function: Callable[..., int],
    x: Any,
    axis: Axes,
    dtype: Any,
    out: Any,
    ddof: float,
    keepdims: bool,
    correction: float | None,
) -> Array:
    if correction is not None and ddof != 0:
        raise ValueError("ddof and correction mean the same: give one of them")
    fewer = real_number(ddof if correction is None else correction, "the correction")
    with Operation(x, out=out) as op:
        how = *axis_list(axis), bool(keepdims), fewer, dtype_code(dtype)
        return op.result(function, handle_of(op.arrays[0]), *how, op.out)


def var(
    x: Any,
    /,
    axis: Axes = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float | None = None,
) -> Array:
    """The variance. Its divisor is the count less `correction`, which NumPy calls `ddof`."""
    return _spread(lib.hk_var, x, axis, dtype, out, ddof, keepdims, correction)


def std(
    x: Any,
    /,
    axis: Axes = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float | None = None,
) -> Array:
    """The square root of `var`."""
    return _spread(lib.hk_std, x, axis, dtype, out, ddof, keepdims, correction)


def softmax(x: Any, /, axis: SupportsIndex = -1, *, out: Any = None) -> Array:
    """exp(x) / sum(exp(x)) along `axis`, without overflow."""
    with Operation(x, out=out) as op:
        return op.result(lib.hk_softmax, handle_of(op.arrays[0]), axis_number(axis), op.out)


def log_softmax(x: Any, /, axis: SupportsIndex = -1, *, out: Any = None) -> Array:
    """x - logsumexp(x) along `axis`."""
    with Operation(x, out=out) as op:
        return op.result(lib.hk_log_softmax, handle_of(op.arrays[0]), axis_number(axis), op.out)
