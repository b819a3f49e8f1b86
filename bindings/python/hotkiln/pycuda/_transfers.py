"""Copies between GPUArrays and NumPy's arrays, in any layout."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._dtypes import HostArray
from ._copies import memcpy_dtod_async, memcpy_dtoh_async, memcpy_htod_async
from ._host_memory import order_of, pagelocked_empty
from ._layout import strides_like
from ._memory import DeviceAllocation
from ._storage import Storage, device_dtype, running_on, view_of, warn_of_mixed_orders


def host_like(array: Storage, *, pagelocked: bool) -> HostArray:
    strides = strides_like(array, array.dtype.itemsize)
    axes = sorted(range(array.ndim), key=lambda axis: -strides[axis])
    shape = [array.shape[axis] for axis in axes]
    host: HostArray = (pagelocked_empty if pagelocked else np.empty)(shape, array.dtype)
    return host if axes == sorted(axes) else host.transpose(np.argsort(axes))


def _memory_of(array: Any) -> Any:
    """An allocation rather than its address, so that a copy can be checked against its size."""
    if not isinstance(array, Storage):
        return array
    return array.gpudata if isinstance(array.gpudata, DeviceAllocation) else array.ptr


def _copy_bytes(target: Any, source: Any, stream: Any) -> None:
    ends = _memory_of(target), _memory_of(source)
    if not isinstance(target, Storage):
        memcpy_dtoh_async(*ends, stream)
    elif not isinstance(source, Storage):
        memcpy_htod_async(*ends, stream)
    else:
        memcpy_dtod_async(*ends, source.size * source.dtype.itemsize, stream)


def transfer(target: Any, source: Any, stream: Any = None, *, wait: bool = False) -> None:
    """Copies between arrays of one size and dtype, of which one at least is on the device."""
    if not source.size:
        return
    if target.flags.forc and source.flags.forc:
        warn_of_mixed_orders(target, source)
        _copy_bytes(target, source, stream)
    else:
        _copy_elements(target, source, stream)
    if wait:
        with running_on(stream) as queue:
            queue.synchronize()


def _copy_elements(target: Any, source: Any, stream: Any) -> None:
    with running_on(stream) as queue:
        if not isinstance(target, Storage):
            values = view_of(source, queue).numpy().view(target.dtype)
            target[...] = values.reshape(target.shape)
        elif isinstance(source, Storage):
            view_of(target, queue).assign(view_of(source, queue).reshape(target.shape))
        else:
            packed = np.asarray(source.reshape(target.shape), order=order_of(target))  # type: ignore[call-overload]
            if target.flags.forc:
                _copy_bytes(target, packed, stream)
            else:
                view_of(target, queue).assign(packed.view(device_dtype(target.dtype)))
            queue.synchronize()  # `packed` is about to be freed
