"""Copying, joining, repeating and rolling arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Literal, SupportsIndex

import numpy as np

import hotkiln as hk

from ._array import Array, require_convertible
from ._creation import Shape, asarray, dimensions, integers
from ._device import DeviceLike
from ._dtypes import is_record, name_of
from ._ffi import integer, lib
from ._indexing import own_axis
from ._operation import Axes, Operation, axis_list, dtype_code
from ._subscripts import Access, index_data
from ._views import as_array, expand_dims, reshape


def astype(x: Any, /, dtype: Any, *, copy: bool = True, device: DeviceLike = None) -> Array:
    """Converts as NumPy does. With `copy=False`, an array that needs no change is not copied."""
    return asarray(as_array(x), dtype, device=device, copy=copy or None)


def copy(x: Any, /) -> Array:
    """A contiguous, writable copy."""
    return asarray(x, copy=True)


def ascontiguousarray(x: Any, /, dtype: Any = None) -> Array:
    """The array in C order, as a kernel's pointer needs it: itself if it is so already."""
    array = atleast_1d(asarray(x, dtype))
    return array if array.contiguous else array.copy()


def copyto(
    target: Any,
    source: Any,
    /,
    casting: Literal["no", "equiv", "safe", "same_kind", "unsafe"] = "same_kind",
    where: Any = True,
) -> None:
    """Overwrites `target` with `source`, which broadcasts to it, at the elements `where` says."""
    with Access(target) as access:
        x = access.x
        is_weak = type(source) in (int, float, complex) and not is_record(x.dtype)
        dtype = hk.result_type(x.dtype, source) if is_weak else None
        values = access.values(source, convert=is_record(x.dtype) or (is_weak and dtype == x.dtype))
        if values.dtype != x.dtype and not hk.can_cast(values.dtype, x.dtype, casting=casting):
            raise TypeError(
                f"cannot copy {name_of(values.dtype)} to {name_of(x.dtype)} with "
                f"casting={casting!r}: convert it with astype"
            )
        if where is True:
            access.call(lib.hk_copyto, values._handle)
        else:
            hk.where(access.indices(where), values.astype(x.dtype, copy=False), x, out=x)


def _with_dimensions(x: Any, ndim: int) -> Array:
    x = as_array(x)
    return x if x.ndim >= ndim else expand_dims(x, range(ndim - x.ndim))


def atleast_1d(x: Any, /) -> Array:
    """The array, with a leading axis if it has none."""
    return _with_dimensions(x, 1)


def atleast_2d(x: Any, /) -> Array:
    """The array, with leading axes added until it has two."""
    return _with_dimensions(x, 2)


def _join(
    function: Callable[..., int], op: Operation, parts: list[Array], axis: int, dtype: Any
) -> Array:
    for part in parts:
        require_convertible(part.dtype, parts[0].dtype)
    if parts and is_record(parts[0].dtype) and dtype is not None:
        raise TypeError("records cannot be converted on the device: leave dtype out")
    handles = [part._handle for part in parts]
    like = parts[0] if parts else None
    return op.result(function, handles, len(parts), axis, dtype_code(dtype), op.out, like=like)


def concat(
    arrays: Iterable[Any], /, axis: SupportsIndex | None = 0, out: Any = None, *, dtype: Any = None
) -> Array:
    """Joins arrays along an axis that they have. With no axis they are flattened first."""
    with Operation(*arrays, out=out, records=True) as op:
        parts = [reshape(part, -1) for part in op.arrays] if axis is None else op.arrays
        axis = own_axis(parts[0], axis) if parts and axis is not None else 0
        return _join(lib.hk_concat, op, parts, axis, dtype)


def stack(
    arrays: Iterable[Any], /, axis: SupportsIndex = 0, out: Any = None, *, dtype: Any = None
) -> Array:
    """Joins arrays of one shape along a new axis."""
    with Operation(*arrays, out=out, records=True) as op:
        axis = own_axis(op.arrays[0], axis, added=1) if op.arrays else 0
        return _join(lib.hk_stack, op, op.arrays, axis, dtype)


def vstack(arrays: Iterable[Any], /, *, dtype: Any = None) -> Array:
    """Joins arrays along their first axis, taking a vector as a row."""
    with Operation(*arrays, records=True) as op:
        return concat(map(atleast_2d, op.arrays), dtype=dtype)


def hstack(arrays: Iterable[Any], /, *, dtype: Any = None) -> Array:
    """Joins vectors end to end, and other arrays along their second axis."""
    with Operation(*arrays, records=True) as op:
        parts = [atleast_1d(part) for part in op.arrays]
        return concat(parts, int(bool(parts) and parts[0].ndim > 1), dtype=dtype)


def roll(x: Any, /, shift: Shape, axis: Axes = None) -> Array:
    """Moves the elements along axes, or in flat order. Those that leave come in again."""
    with Operation(x, records=True) as op:
        (x,), shifts = op.arrays, integers(shift, "shift")
        if axis is None:
            shifts = [step * x.itemsize for step in shifts] if is_record(x.dtype) else shifts
            return op.result(
                lib.hk_roll, x._handle, shifts, axis_list(None)[0], len(shifts), like=x
            )
        pairs = np.broadcast_arrays(shifts, integers(axis, "axis"))
        shifts, axes = (part.tolist() for part in pairs)
        numbers = axis_list([own_axis(x, number) for number in axes])
        return op.result(lib.hk_roll, x._handle, shifts, *numbers, like=x)


def repeat(x: Any, /, repeats: Any, axis: SupportsIndex | None = None) -> Array:
    """Repeats each slice along an axis, or each element: all equally, or each by its own count."""
    is_one = isinstance(repeats, (int, np.integer))
    with Operation(x, *([] if is_one else [index_data(repeats)]), records=True) as op:
        x, counts = op.arrays[0], op.arrays[-1]
        if axis is None or not x.ndim:
            x, axis = reshape(x, -1), 0 if axis is None else axis
        function = lib.hk_repeat if is_one else lib.hk_repeat_each
        times = integer(repeats, "repeats") if is_one else counts._handle
        return op.result(function, x._handle, times, own_axis(x, axis), like=x)


def tile(x: Any, /, reps: Shape) -> Array:
    """Repeats the whole array along each axis."""
    with Operation(x, records=True) as op:
        (x,), counts = op.arrays, dimensions(reps)
        counts += [1] * is_record(x.dtype)
        return op.result(lib.hk_tile, x._handle, len(counts), counts, like=x)


def resize(x: Any, /, new_shape: Shape) -> Array:
    """A new array of that shape, with the elements cut short or started over."""
    with Operation(x, records=True) as op:
        (x,), extents = op.arrays, dimensions(new_shape)
        extents += [x.itemsize] * is_record(x.dtype)
        return op.result(lib.hk_resize, x._handle, len(extents), extents, like=x)


def meshgrid(
    *arrays: Any, indexing: Literal["xy", "ij"] = "xy", copy: bool = True, sparse: bool = False
) -> tuple[Array, ...]:
    """The coordinates of a grid's points, from those along each axis."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', not {indexing!r}")
    places = list(range(len(arrays)))
    if indexing == "xy":
        places[:2] = places[1::-1]
    with Operation(*arrays, records=True) as op:
        grids = [
            reshape(x, [-1 if axis == place else 1 for axis in range(len(arrays))])
            for x, place in zip(op.arrays, places, strict=True)
        ]
        whole = grids if sparse else hk.broadcast_arrays(*grids)
        return tuple(grid.copy() if copy else grid for grid in whole)
