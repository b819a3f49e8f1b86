"""The functions that make arrays, named as in the Python array API standard."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import Any, Literal, SupportsIndex, TypeAlias, cast

import numpy as np

from . import _dtypes
from ._array import MEMORY_KINDS, Array, describe, host_data, host_pointer, make_array, upload
from ._device import Device, DeviceLike
from ._dtypes import DType
from ._ffi import entries, ffi, integer, lib, one_or_more
from ._interop import Borrowed, unwrap
from ._tracing import Traced

Shape: TypeAlias = "SupportsIndex | Iterable[SupportsIndex]"
Memory: TypeAlias = Literal["device", "pinned", "managed"]


def asarray(
    source: Any,
    /,
    dtype: Any = None,
    *,
    device: DeviceLike = None,
    copy: bool | None = None,
    memory: Memory | None = None,
) -> Array:
    """An Array with the data of `source`.

    Host data is copied to the current device. A device array of hotkiln, PyTorch, CuPy, JAX or
    another library is shared, unless `dtype`, `device` or `memory` differ or `copy` is true.
    `copy=False` makes any copy an error.
    """
    dtype = None if dtype is None else _dtypes.normalise(dtype)
    if type(source) is Traced:  # inside a fused function
        converted = source if dtype is None else source.astype(dtype, copy=bool(copy))
        return cast(Array, converted.copy() if copy else converted)
    if holds_device_arrays(source) and copy is not False:
        stacked = _stack(source, dtype, device)
        return asarray(stacked, dtype, device=device, memory=memory)
    array = unwrap(source)
    if isinstance(array, Array):
        device = array.device if device is None else Device(device)
        fits = device is array.device and memory in (None, array.memory)
        if fits and not copy and (dtype is None or dtype == array.dtype):
            return array
    if copy is False:
        raise ValueError("copy=False, but the data needs a copy to be on that device as asked")
    with Borrowed() as borrowed:
        borrowed.add(source, array)
        if isinstance(array, Array) and device is not array.device:
            array = array.numpy()
        return _copy(array, dtype, Device(device), memory or "device")


def array(
    source: Any,
    /,
    dtype: Any = None,
    *,
    device: DeviceLike = None,
    copy: bool | None = True,
    memory: Memory | None = None,
) -> Array:
    """As asarray, but a copy by default."""
    return asarray(source, dtype, device=device, copy=copy, memory=memory)


def holds_device_arrays(source: Any) -> bool:
    """Whether this is a list or tuple that starts or ends with an Array, at any depth.

    NumPy fetches any that lie elsewhere, which is slower and gives the same.
    """
    for end in (0, -1):
        item, depth = source, 0
        while isinstance(item, (list, tuple)) and item and depth < _dtypes.MAX_DIMS:
            item, depth = item[end], depth + 1
        if depth and isinstance(item, Array):
            return True
    return False


def _stack(parts: Iterable[Any], dtype: DType | None, device: DeviceLike) -> Array:
    from ._manipulation import stack  # that module needs this one

    is_kept = dtype is None and device is None  # so host data goes where the arrays are
    return stack(
        part if is_kept and not holds_device_arrays(part) else asarray(part, dtype, device=device)
        for part in parts
    )


def _copy(source: Any, dtype: DType | None, device: Device, memory: Memory) -> Array:
    on_host = not isinstance(source, Array)
    if on_host:
        source = host_data(source, dtype)
    dtype = source.dtype if dtype is None else dtype
    if memory != "device":
        array = empty(source.shape, dtype, device=device, memory=memory)
        array.assign(source)
        return array
    array = upload(device.current_stream, source) if on_host else source
    return array.astype(dtype, copy=not on_host)


def from_dlpack(source: Any, /, *, device: DeviceLike = None, copy: bool | None = None) -> Array:
    """As asarray, for objects that have `__dlpack__`."""
    if not hasattr(source, "__dlpack__"):
        raise TypeError(f"{type(source).__name__} has no __dlpack__: asarray takes other data")
    return asarray(source, device=device, copy=copy)


def empty(
    shape: Shape, dtype: Any = None, *, device: DeviceLike = None, memory: Memory = "device"
) -> Array:
    """An uninitialised array, of float64 by default."""
    dtype = _dtypes.normalise(dtype)
    return make_array(dtype, lib.hk_array_empty, *_allocation(shape, dtype, device, memory))


def zeros(
    shape: Shape, dtype: Any = None, *, device: DeviceLike = None, memory: Memory = "device"
) -> Array:
    """An array of zeros, of float64 by default."""
    dtype = _dtypes.normalise(dtype)
    allocation = _allocation(shape, dtype, device, memory)
    return make_array(dtype, lib.hk_array_full, *allocation, ffi.NULL)


def ones(
    shape: Shape, dtype: Any = None, *, device: DeviceLike = None, memory: Memory = "device"
) -> Array:
    """An array of ones, of float64 by default."""
    return full(shape, 1, _dtypes.normalise(dtype), device=device, memory=memory)


def full(
    shape: Shape,
    fill_value: Any,
    dtype: Any = None,
    *,
    device: DeviceLike = None,
    memory: Memory = "device",
) -> Array:
    """An array filled with one value, whose own dtype is the default."""
    dtype = None if dtype is None else _dtypes.normalise(dtype)
    value = host_data(fill_value, dtype)
    if value.ndim:
        raise ValueError(f"fill_value must be one value, not an array of shape {value.shape}")
    if dtype is not None and value.dtype != dtype:
        value = asarray(value, dtype, device=device).numpy()
    if _dtypes.is_record(value.dtype):
        array = empty(shape, value.dtype, device=device, memory=memory)
        array.assign(value)
        return array
    allocation = _allocation(shape, value.dtype, device, memory)
    return make_array(value.dtype, lib.hk_array_full, *allocation, host_pointer(value))


def empty_like(
    x: Any, /, dtype: Any = None, *, device: DeviceLike = None, memory: Memory = "device"
) -> Array:
    """As empty, with the shape of `x`, and by default its dtype and device."""
    shape, dtype, device = _like(x, dtype, device)
    return empty(shape, dtype, device=device, memory=memory)


def zeros_like(
    x: Any, /, dtype: Any = None, *, device: DeviceLike = None, memory: Memory = "device"
) -> Array:
    """As zeros, with the shape of `x`, and by default its dtype and device."""
    shape, dtype, device = _like(x, dtype, device)
    return zeros(shape, dtype, device=device, memory=memory)


def ones_like(
    x: Any, /, dtype: Any = None, *, device: DeviceLike = None, memory: Memory = "device"
) -> Array:
    """As ones, with the shape of `x`, and by default its dtype and device."""
    return full_like(x, 1, dtype, device=device, memory=memory)


def full_like(
    x: Any,
    /,
    fill_value: Any,
    dtype: Any = None,
    *,
    device: DeviceLike = None,
    memory: Memory = "device",
) -> Array:
    """As full, with the shape of `x`, and by default its dtype and device."""
    shape, dtype, device = _like(x, dtype, device)
    return full(shape, fill_value, dtype, device=device, memory=memory)


def _like(x: Any, dtype: Any, device: DeviceLike) -> tuple[tuple[int, ...], Any, DeviceLike]:
    model = unwrap(x)
    if not isinstance(model, Array):
        model = np.asarray(model)
    elif device is None:
        device = model.device
    return model.shape, model.dtype if dtype is None else dtype, device


def integers(given: Shape, what: str) -> list[int]:
    return [integer(number, what) for number in entries(one_or_more(given), what)]


def dimensions(shape: Shape) -> list[int]:
    given = islice(one_or_more(shape), _dtypes.MAX_DIMS + 1)
    sizes = [integer(size, "a dimension") for size in given]
    if len(sizes) > _dtypes.MAX_DIMS:
        raise ValueError(f"an array has 0 to {_dtypes.MAX_DIMS} dimensions, and the shape has more")
    return sizes


def _allocation(shape: Shape, dtype: DType, device: DeviceLike, memory: str) -> tuple[object, ...]:
    """The parameters that hk_array_empty and hk_array_full begin with."""
    if memory not in MEMORY_KINDS:
        raise ValueError(f"memory must be 'device', 'pinned' or 'managed', not {memory!r}")
    code, ndim, sizes, _ = describe(dtype, dimensions(shape))
    return Device(device).current_stream._handle, MEMORY_KINDS[memory], code, ndim, sizes
