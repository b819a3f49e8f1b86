"""The functions that make ranges, diagonals and triangles."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

import hotkiln as hk

from ._array import Array, adopt
from ._device import Device, DeviceLike
from ._ffi import create, integer, lib
from ._operation import Operation, axis_number, dtype_code


def _make(function: Callable[..., int], device: DeviceLike, *args: object) -> Array:
    return adopt(create("array", function, Device(device).current_stream._handle, *args))


def _number(value: Any, what: str) -> Any:
    """A Python number. Python's own integers stay exact."""
    if isinstance(value, (int, float, complex)):
        return value
    if getattr(value, "ndim", None) != 0:
        raise TypeError(f"{what} must be one number, not {type(value).__name__}")
    return value.item()


def arange(
    start: Any = None,
    stop: Any = None,
    step: Any = 1,
    dtype: Any = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """From `start` up to `stop`, which is left out. One number alone is `stop`."""
    start, stop = (0, start) if stop is None else (0 if start is None else start, stop)
    step = 1 if step is None else step
    numbers = _number(start, "start"), _number(stop, "stop"), _number(step, "step")
    if not all(isinstance(number, int) for number in numbers):
        return _make(lib.hk_arange, device, *map(float, numbers), dtype_code(dtype))
    start, stop, step = map(operator.index, numbers)
    if dtype_code(dtype) == lib.HK_UINT64 and max(start, stop) >> 63:
        offsets = arange(0, stop - start, step, device=device)
        shifted: Array = hk.add(offsets.view(np.uint64), start)
        return shifted
    whole = integer(start, "start"), integer(stop, "stop"), integer(step, "step")
    return _make(lib.hk_arange_int, device, *whole, dtype_code(dtype))


def linspace(
    start: Any,
    stop: Any,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    *,
    dtype: Any = None,
    device: DeviceLike = None,
) -> Array:
    """`num` evenly spaced values from `start` to `stop`."""
    start, stop, count = _number(start, "start"), _number(stop, "stop"), integer(num, "num")
    if isinstance(start, complex) or isinstance(stop, complex):
        values = linspace(start.real, stop.real, count, endpoint, dtype=complex, device=device)
        values.imag = linspace(start.imag, stop.imag, count, endpoint, device=device)
        return values if dtype is None else values.astype(dtype, copy=False)
    spacing = float(start), float(stop), count, bool(endpoint)
    return _make(lib.hk_linspace, device, *spacing, dtype_code(dtype))


def logspace(
    start: Any,
    stop: Any,
    num: SupportsIndex = 50,
    endpoint: bool = True,
    base: Any = 10.0,
    dtype: Any = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """`base` to the powers that linspace gives."""
    ends = float(_number(start, "start")), float(_number(stop, "stop"))
    spacing = *ends, integer(num, "num"), bool(endpoint), float(_number(base, "base"))
    return _make(lib.hk_logspace, device, *spacing, dtype_code(dtype))


def eye(
    n_rows: SupportsIndex,
    n_cols: SupportsIndex | None = None,
    /,
    k: SupportsIndex = 0,
    dtype: Any = None,
    *,
    device: DeviceLike = None,
) -> Array:
    """Ones on the diagonal that is `k` above the main one, and zeros elsewhere."""
    rows = integer(n_rows, "the number of rows")
    columns = rows if n_cols is None else integer(n_cols, "the number of columns")
    return _make(lib.hk_eye, device, rows, columns, integer(k, "k"), dtype_code(dtype))


def identity(n: SupportsIndex, /, dtype: Any = None, *, device: DeviceLike = None) -> Array:
    """The identity matrix."""
    return eye(n, dtype=dtype, device=device)


def _by_diagonal(function: Callable[..., int], x: Any, k: SupportsIndex) -> Array:
    with Operation(x) as op:
        return op.result(function, op.arrays[0]._handle, integer(k, "k"))


def diag(x: Any, /, k: SupportsIndex = 0) -> Array:
    """A matrix with a vector on its diagonal `k`, or a view of a matrix's diagonal `k`."""
    return _by_diagonal(lib.hk_diag, x, k)


def tril(x: Any, /, k: SupportsIndex = 0) -> Array:
    """A copy with zeros above the diagonal `k` of the last two axes."""
    return _by_diagonal(lib.hk_tril, x, k)


def triu(x: Any, /, k: SupportsIndex = 0) -> Array:
    """A copy with zeros below the diagonal `k` of the last two axes."""
    return _by_diagonal(lib.hk_triu, x, k)


def trace(
    x: Any,
    /,
    offset: SupportsIndex = 0,
    axis1: SupportsIndex = 0,
    axis2: SupportsIndex = 1,
    dtype: Any = None,
    out: Any = None,
) -> Array:
    """The sum of a diagonal."""
    diagonal = integer(offset, "offset"), axis_number(axis1), axis_number(axis2)
    with Operation(x, out=out) as op:
        return op.result(lib.hk_trace, op.arrays[0]._handle, *diagonal, dtype_code(dtype), op.out)
