"""Running totals and differences along one axis."""

from __future__ import annotations

from typing import Any, SupportsIndex

from ._array import Array
from ._ffi import integer, lib
from ._operation import Operation, axis_number, dtype_code, handle_of
from ._views import ravel


def _only_axis(axis: SupportsIndex | None, ndim: int) -> int:
    if axis is None and ndim > 1:
        raise ValueError(f"an array of {ndim} dimensions needs an axis to scan along")
    return 0 if axis is None else axis_number(axis)


def _cumulative(
    code: int,
    x: Any,
    axis: SupportsIndex | None,
    out: Any,
    dtype: Any = None,
    include_initial: bool = False,
    *,
    flattens: bool = False,
) -> Array:
    with Operation(x, out=out) as op:
        array = ravel(op.arrays[0]) if flattens and axis is None else op.arrays[0]
        how = _only_axis(axis, array.ndim), bool(include_initial), dtype_code(dtype)
        return op.result(lib.hk_cumulative, code, handle_of(array), *how, op.out)


def cumulative_sum(
    x: Any,
    /,
    axis: SupportsIndex | None = None,
    dtype: Any = None,
    out: Any = None,
    *,
    include_initial: bool = False,
) -> Array:
    """Running sums, after a 0 if `include_initial`. Only a vector needs no `axis`."""
    return _cumulative(lib.HK_REDUCE_SUM, x, axis, out, dtype, include_initial)


def cumsum(
    x: Any, /, axis: SupportsIndex | None = None, dtype: Any = None, out: Any = None
) -> Array:
    """As `cumulative_sum`, but with no `axis` it flattens the array."""
    return _cumulative(lib.HK_REDUCE_SUM, x, axis, out, dtype, flattens=True)


def cumulative_prod(
    x: Any,
    /,
    axis: SupportsIndex | None = None,
    dtype: Any = None,
    out: Any = None,
    *,
    include_initial: bool = False,
) -> Array:
    """Running products, after a 1 if `include_initial`. Only a vector needs no `axis`."""
    return _cumulative(lib.HK_REDUCE_PROD, x, axis, out, dtype, include_initial)


def cumprod(
    x: Any, /, axis: SupportsIndex | None = None, dtype: Any = None, out: Any = None
) -> Array:
    """As `cumulative_prod`, but with no `axis` it flattens the array."""
    return _cumulative(lib.HK_REDUCE_PROD, x, axis, out, dtype, flattens=True)


def cumulative_min(x: Any, /, axis: SupportsIndex | None = None, *, out: Any = None) -> Array:
    """The least element so far, as NumPy's `minimum.accumulate`."""
    return _cumulative(lib.HK_REDUCE_MIN, x, axis, out)


def cumulative_max(x: Any, /, axis: SupportsIndex | None = None, *, out: Any = None) -> Array:
    """The greatest element so far, as NumPy's `maximum.accumulate`."""
    return _cumulative(lib.HK_REDUCE_MAX, x, axis, out)


def diff(
    x: Any,
    /,
    n: SupportsIndex = 1,
    axis: SupportsIndex = -1,
    prepend: Any = None,
    append: Any = None,
) -> Array:
    """Each element less the one before it, `n` times over. For bools, whether the two differ."""
    with Operation(x, optional=(prepend, append)) as op:
        array, *ends = map(handle_of, op.arrays)
        return op.result(lib.hk_diff, array, axis_number(axis), integer(n, "n"), *ends)
