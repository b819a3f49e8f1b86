"""The functions that read and write chosen elements: take, put, masks and scattered additions."""

from __future__ import annotations

from typing import Any, Literal, SupportsIndex, TypeAlias

import numpy as np
from numpy.exceptions import AxisError

import hotkiln as hk

from ._array import Array
from ._dtypes import is_record
from ._ffi import lib
from ._operation import Operation, axis_number
from ._subscripts import Access, get_item, index_data
from ._views import as_numbers, ravel, reshape, unstack

Mode: TypeAlias = Literal["raise", "wrap", "clip"]


def own_axis(x: Array, axis: SupportsIndex, *, added: int = 0) -> int:
    """The axis as C counts it. Records have one more there, which must stay out of reach."""
    number, ndim = axis_number(axis), x.ndim + added
    if not is_record(x.dtype):
        return number
    if not -ndim <= number < ndim:
        raise AxisError(f"axis {number} is out of range for an array of {ndim} dimensions")
    return number % ndim


def add_at(x: Any, key: Any, values: Any, /) -> None:
    """As `x[key] += values`, but an element is added to each time that it is chosen.

    This is NumPy's `add.at`. The result is the same on every run.
    """
    with Access(x) as access:
        access.call(lib.hk_add_at, *access.subscripts(key), access.addends(values)._handle)


def _in_range(indices: Array, extent: int, mode: Mode) -> Array:
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    if indices.dtype == bool:
        indices = indices.astype(np.uint8)
    if mode == "raise" or not extent or indices.dtype.kind not in "iu":
        return indices
    wide = indices.astype(np.int64, copy=False)
    bounded: Array = hk.remainder(wide, extent) if mode == "wrap" else hk.clip(wide, 0, extent - 1)
    return bounded


def take(
    x: Any,
    /,
    indices: Any,
    axis: SupportsIndex | None = None,
    out: Any = None,
    mode: Mode = "raise",
) -> Array:
    """The slices at `indices` along an axis, or with no axis the elements at flat positions."""
    with Operation(x, index_data(indices), out=out, records=True) as op:
        x, indices = op.arrays
        if axis is None or not x.ndim:
            x, axis = reshape(x, -1), 0 if axis is None else axis
        axis = own_axis(x, axis)
        indices = _in_range(indices, x.shape[axis] if -x.ndim <= axis < x.ndim else 0, mode)
        return op.result(lib.hk_take, x._handle, indices._handle, axis, op.out, like=x)


def compress(
    condition: Any, x: Any, /, axis: SupportsIndex | None = None, out: Any = None
) -> Array:
    """The slices along an axis at which the vector `condition` is true."""
    with Operation(condition, x, out=out, records=True) as op:
        condition, x = op.arrays
        if axis is None:
            x, axis = reshape(x, -1), 0
        axis = own_axis(x, axis)
        return op.result(lib.hk_compress, condition._handle, x._handle, axis, op.out, like=x)


def extract(condition: Any, x: Any, /) -> Array:
    """The elements at which `condition` is true, with both flattened."""
    with Operation(condition, x, records=True) as op:
        condition, x = op.arrays
        if condition.shape == x.shape:
            return get_item(x, condition.astype(bool, copy=False))
        return compress(ravel(condition), x)


def _for_bytes(x: Array, indices: Array) -> Array:
    return reshape(indices, (*indices.shape, 1)) if is_record(x.dtype) else indices


def take_along_axis(x: Any, /, indices: Any, axis: SupportsIndex | None = -1) -> Array:
    """From each line along the axis, the elements at that line's own indices."""
    with Operation(x, index_data(indices), records=True) as op:
        x, indices = op.arrays
        if axis is None:
            x, axis = reshape(x, -1), 0
        indices = _for_bytes(x, indices)
        axis = own_axis(x, axis)
        return op.result(lib.hk_take_along_axis, x._handle, indices._handle, axis, like=x)


def put_along_axis(x: Any, /, indices: Any, values: Any, axis: SupportsIndex | None = -1) -> None:
    """Writes to the elements that take_along_axis reads."""
    with Access(x) as access:
        indices = access.indices(indices)
        if axis is None:
            put(access.x, indices, hk.broadcast_to(access.values(values), indices.shape))
        else:
            indices, axis = _for_bytes(access.x, indices), own_axis(access.x, axis)
            access.call(lib.hk_put_along_axis, indices._handle, access.values(values)._handle, axis)


def add_along_axis(x: Any, /, indices: Any, values: Any, axis: SupportsIndex = -1) -> None:
    """Adds to the elements that take_along_axis reads, as add_at does: PyTorch's scatter_add_."""
    with Access(x) as access:
        handles = access.indices(indices)._handle, access.addends(values)._handle
        access.call(lib.hk_add_along_axis, *handles, axis_number(axis))


def put(x: Any, indices: Any, values: Any, /, mode: Mode = "raise") -> None:
    """Writes to flat positions. The values start over if they run out."""
    with Access(x) as access:
        as_numbers(access.x)
        indices = _in_range(access.indices(indices), access.x.size, mode)
        access.call(lib.hk_put, indices._handle, access.values(values)._handle)


def place(x: Any, mask: Any, values: Any, /) -> None:
    """Writes the values in turn where `mask` is true, starting over if they run out."""
    with Access(x) as access:
        as_numbers(access.x)
        access.call(lib.hk_place, access.indices(mask)._handle, access.values(values)._handle)


def nonzero(x: Any, /) -> tuple[Array, ...]:
    """For each axis, the coordinates of the elements that are not zero."""
    with Operation(x) as op:
        return unstack(op.result(lib.hk_nonzero, op.arrays[0]._handle))


def flatnonzero(x: Any, /) -> Array:
    """The flat positions of the elements that are not zero."""
    with Operation(x) as op:
        return op.result(lib.hk_flatnonzero, op.arrays[0]._handle)


def argwhere(x: Any, /) -> Array:
    """A row of coordinates for each element that is not zero."""
    with Operation(x) as op:
        return op.result(lib.hk_argwhere, op.arrays[0]._handle)
