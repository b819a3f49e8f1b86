"""Functions whose result shares the elements of their argument."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, cast

import numpy as np

from . import _dtypes
from ._array import Array, adopt, describe, make_array
from ._creation import Shape, asarray, dimensions
from ._dtypes import CODES, DType, is_record
from ._ffi import CData, check, create, entries, ffi, integer, is_sequence, lib
from ._operation import Axes, axis_list, axis_number
from ._tracing import Traced

_BYTE = np.dtype(np.uint8)
_MOST_VIEWS = 2**24


def _check_view_count(count: int) -> None:
    if count > _MOST_VIEWS:
        raise ValueError(
            f"that makes {count} views, and the limit is 2^24: index the array instead"
        )


def as_array(x: Any) -> Array:
    return x if type(x) is Array else asarray(x)


def laid_over(
    model: Array, dtype: DType, shift: int = 0, layout: tuple[Sequence[int], ...] | None = None
) -> Array:
    """Elements of `dtype` from `shift` bytes into `model`, by default in its shape and strides."""
    buffer = model._info.buffer
    offset = model.address - lib.hk_buffer_address(buffer) + (shift if model.size else 0)
    described = describe(dtype, *(layout or (model.shape, model.strides)))
    return make_array(dtype, lib.hk_array_from_buffer, buffer, offset, *described, model.read_only)


def _view(function: Callable[..., int], x: Any, *args: object) -> Array:
    """A view of records is that of their first bytes, which have no extra axis."""
    x = as_array(x)
    if is_record(x.dtype):
        return laid_over(_view(function, laid_over(x, _BYTE), *args), x.dtype)
    return adopt(create("array", function, x._handle, *args))


def _named_axes(axes: Axes) -> tuple[CData, int]:
    if axes is None:
        raise TypeError("an axis must be an integer, not None")
    return axis_list(axes)


def reshape(x: Any, /, shape: Shape, order: str = "C", *, copy: bool | None = None) -> Array:
    """The same elements in another shape: a view if the strides allow, or else a copy."""
    x, extents = as_array(x), dimensions(shape)
    if order == "F":
        return permute_dims(reshape(permute_dims(x), extents[::-1], copy=copy))
    if order != "C":
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    if is_record(x.dtype):  # so that a refusal counts records, and not their bytes
        stand_in = laid_over(x, _BYTE, layout=(x.shape, (0,) * x.ndim))
        extents = list(reshape(stand_in, extents).shape)
    mode = (
        lib.HK_COPY_IF_NEEDED if copy is None else lib.HK_COPY_ALWAYS if copy else lib.HK_COPY_NEVER
    )
    _, ndim, sizes, _ = describe(x.dtype, extents)
    stream = x.device.current_stream
    return make_array(x.dtype, lib.hk_reshape, stream._handle, x._handle, ndim, sizes, mode)


def ravel(x: Any, /, order: str = "C") -> Array:
    """The elements as a contiguous vector: a view if they lie so already."""
    flat = reshape(x, -1, order)
    return flat if flat.contiguous else flat.copy()


def permute_dims(x: Any, /, axes: Axes = None) -> Array:
    """The axes in another order, by default the reverse."""
    return _view(lib.hk_permute_dims, x, *axis_list(axes))


def matrix_transpose(x: Any, /) -> Array:
    """Swaps the last two axes."""
    x = as_array(x)
    if x.ndim < 2:
        raise ValueError(f"a matrix transpose needs 2 dimensions or more, not {x.ndim}")
    return swapaxes(x, -1, -2)


def swapaxes(x: Any, /, axis1: SupportsIndex, axis2: SupportsIndex) -> Array:
    """Swaps two axes."""
    return _view(lib.hk_swapaxes, x, axis_number(axis1), axis_number(axis2))


def moveaxis(x: Any, /, source: Axes, destination: Axes) -> Array:
    """Moves axes to new places. The others keep their order."""
    (sources, count), (destinations, other_count) = map(_named_axes, (source, destination))
    if count != other_count:
        raise ValueError(f"source names {count} axes, and destination {other_count}")
    return _view(lib.hk_moveaxis, x, sources, destinations, count)


def squeeze(x: Any, /, axis: Axes = None) -> Array:
    """Drops axes of extent 1, by default all of them."""
    return _view(lib.hk_squeeze, x, *axis_list(axis))


def expand_dims(x: Any, /, axis: Axes = 0) -> Array:
    """Adds axes of extent 1, at these places in the result."""
    return _view(lib.hk_expand_dims, x, *_named_axes(axis))


def flip(x: Any, /, axis: Axes = None) -> Array:
    """Reverses the elements along axes, by default all of them."""
    return _view(lib.hk_flip, x, *axis_list(axis))


def broadcast_to(x: Any, /, shape: Shape) -> Array:
    """A read-only view that repeats the elements to fill `shape`."""
    extents = dimensions(shape)
    return _view(lib.hk_broadcast_to, x, len(extents), extents)


def broadcast_shapes(*shapes: Shape) -> tuple[int, ...]:
    """The shape that all of these broadcast to."""
    ndim, widest = ffi.new("int32_t *"), ffi.new("int64_t[]", _dtypes.MAX_DIMS)
    for extents in map(dimensions, shapes):
        check(lib.hk_broadcast_shapes(len(extents), extents, ndim, widest))
    return tuple(widest[0 : ndim[0]])


def broadcast_arrays(*arrays: Any) -> tuple[Array, ...]:
    """The arrays with one shape. Those that lacked it become read-only views."""
    given = [as_array(x) for x in arrays]
    shape = broadcast_shapes(*(x.shape for x in given))
    return tuple(x if x.shape == shape else broadcast_to(x, shape) for x in given)


def diagonal(
    x: Any, /, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1
) -> Array:
    """A diagonal, as the last axis of a view that can be written to."""
    axes = axis_number(axis1), axis_number(axis2)
    return _view(lib.hk_diagonal, x, integer(offset, "offset"), *axes)


def sliding_window_view(x: Any, /, window_shape: Shape, axis: Axes = None) -> Array:
    """A read-only view of every window, with the window's axes last."""
    windows, (axes, count) = dimensions(window_shape), axis_list(axis)
    if axis is not None and count != len(windows):
        raise ValueError(f"there are {len(windows)} windows for {count} axes")
    return _view(lib.hk_sliding_window_view, x, windows, axes, len(windows))


def unstack(x: Any, /, *, axis: SupportsIndex = 0) -> tuple[Array, ...]:
    """A view for each position along the axis."""
    x = as_array(x)
    if not x.ndim:
        raise ValueError("a 0-dimensional array cannot be unstacked")
    x = moveaxis(x, axis, 0)
    _check_view_count(len(x))
    return tuple(_view(lib.hk_slice_at, x, 0, index) for index in range(len(x)))


def array_split(x: Any, /, indices_or_sections: Shape, axis: SupportsIndex = 0) -> list[Array]:
    """Views between the given positions, or so many views of nearly equal length."""
    x = as_array(x)
    extent = len(moveaxis(x, axis, 0))
    given: Any = indices_or_sections
    if is_sequence(given):
        positions = entries(given, "indices_or_sections", _MOST_VIEWS - 1)
        cuts = [integer(position, "a position") for position in positions]
    else:
        count = integer(given, "the number of sections")
        if count < 1:
            raise ValueError(f"the number of sections must be positive, not {count}")
        _check_view_count(count)
        length, longer = divmod(extent, count)
        cuts = [section * length + min(section, longer) for section in range(1, count)]
    bounds = zip([0, *cuts], [*cuts, extent], strict=True)
    return [_view(lib.hk_slice, x, axis_number(axis), start, stop, 1) for start, stop in bounds]


def split(x: Any, /, indices_or_sections: Shape, axis: SupportsIndex = 0) -> list[Array]:
    """As array_split, but a number of sections must divide the axis."""
    parts = array_split(x, indices_or_sections, axis)
    if not is_sequence(indices_or_sections) and parts[0].shape != parts[-1].shape:
        raise ValueError(f"the axis has no {len(parts)} equal sections: use array_split")
    return parts


def as_numbers(x: Any) -> Array:
    array = as_array(x)
    if is_record(array.dtype):
        raise TypeError("this operation needs numbers, not records")
    return array


def real(x: Any, /) -> Array:
    """The real parts, as a view."""
    if type(x) is Traced:
        return cast(Array, x.real)
    return _view(lib.hk_real, as_numbers(x))


def imag(x: Any, /) -> Array:
    """The imaginary parts, as a view. Those of an array that is not complex are read-only."""
    if type(x) is Traced:
        return cast(Array, x.imag)
    x = as_numbers(x)
    return adopt(create("array", lib.hk_imag, x.device.current_stream._handle, x._handle))


def view_as(x: Array, spec: Any) -> Array:
    dtype = _dtypes.normalise(spec)
    if dtype.itemsize == x.itemsize:
        return laid_over(x, dtype)
    if not is_record(x.dtype) and not is_record(dtype):
        return _view(lib.hk_view_as, x, CODES[dtype])
    if not x.ndim or x.strides[-1] != x.itemsize or x.shape[-1] * x.itemsize % dtype.itemsize:
        raise ValueError("the last axis must be contiguous, and hold whole elements of the dtype")
    shape = (*x.shape[:-1], x.shape[-1] * x.itemsize // dtype.itemsize)
    return laid_over(x, dtype, layout=(shape, (*x.strides[:-1], dtype.itemsize)))


def field_of(records: Array, name: str) -> Array:
    fields: Any = records.dtype.fields
    if name not in fields:
        raise ValueError(f"the records have no field {name!r}: they have {', '.join(fields)}")
    member, offset = fields[name][:2]
    one = np.empty(member.shape, member.base)
    layout = (*records.shape, *one.shape), (*records.strides, *one.strides)
    return laid_over(records, _dtypes.normalise(member.base), offset, layout)
