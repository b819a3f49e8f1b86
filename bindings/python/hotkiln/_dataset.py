"""Host data that is streamed through a device, or shared out among several."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ._array import Array, describe, host_pointer
from ._device import Device, DeviceLike, Stream
from ._dtypes import HostArray
from ._errors import OutOfMemoryError
from ._ffi import CData, ProcessLocal, T, check, create, ffi, integer, lib, new_struct
from ._operands import on_device, on_host

Devices: TypeAlias = "Sequence[DeviceLike] | None"

_MOST_ROWS_AT_ONCE = 2**31 - 1


class Placement:
    """The `devices` and `memory_limit` of a call."""

    __slots__ = ("_devices", "memory_limit")

    def __init__(self, devices: Devices = None, memory_limit: int | None = None) -> None:
        if devices is not None and (isinstance(devices, str) or not isinstance(devices, Iterable)):
            raise TypeError('devices must be a list, such as ["gpu:0", "gpu:1"]')
        self._devices = [] if devices is None else [Device(device) for device in devices]
        if devices is not None and not self._devices:
            raise ValueError("devices is empty: list at least one, or give None")
        self.memory_limit = 0 if memory_limit is None else integer(memory_limit, "memory_limit")
        if memory_limit is not None and self.memory_limit <= 0:
            raise ValueError("memory_limit must be a positive number of bytes, or None")

    @property
    def devices(self) -> list[Device]:
        return self._devices or [Device()]

    @property
    def stream(self) -> Stream:
        """Where the model is."""
        return self.devices[0].current_stream

    def run(self, rows: Any, whole: Callable[[], T], in_parts: Callable[[], T], *others: Any) -> T:
        """Works on all of `rows` at once if they may go to one device, and turn out to fit.

        `others` are the other operands, which only `in_parts` brings over from another device.
        """
        if isinstance(rows, Array):
            if self._devices or self.memory_limit:
                raise ValueError(
                    f"devices and memory_limit are for host data, and data is on {rows.device}: "
                    "leave them out, or give a NumPy array"
                )
            return whole()
        is_long = isinstance(rows, np.ndarray) and rows.shape[:1] > (_MOST_ROWS_AT_ONCE,)
        homes = {other.device for other in others if isinstance(other, Array)}
        is_on_one = not self._devices or (len(self._devices) == 1 and homes <= {*self._devices})
        if is_on_one and not self.memory_limit and not is_long:
            try:
                with self._devices[0] if self._devices else nullcontext():
                    return whole()
            except OutOfMemoryError:
                pass  # its frames hold device arrays until this block is left
        return in_parts()

    def model(self, value: Any, what: str) -> Array:
        """A part of a model, on the first device."""
        if isinstance(value, Array) and value.device is not self.devices[0]:
            value = value.numpy()
        return on_device(value, self.stream, what)


class Described:
    """A host array as an hk_host_array, which is valid as long as this object."""

    def __init__(self, value: Any, what: str) -> None:
        self.array = on_host(value, what)
        dtype, ndim, shape, _ = describe(self.array.dtype, self.array.shape)
        self._axes = ffi.new("int64_t[]", shape), ffi.new("int64_t[]", self.array.strides)
        fields = host_pointer(self.array), dtype, ndim, *self._axes
        self.pointer = ffi.new("hk_host_array *", fields)


class Block(NamedTuple):
    data: Any
    labels: Any = None
    weights: Any = None
    first_row: int = 0


class Dataset(ProcessLocal):
    """An hk_dataset, and the host arrays that it reads. `with` frees its device memory at once."""

    def __init__(self, placement: Placement, blocks: Iterable[Block]) -> None:
        options = new_struct("hk_dataset_options", memory_limit=placement.memory_limit)
        devices = [device._handle for device in placement.devices]
        self.handle: CData = create(
            "dataset", lib.hk_dataset_create, devices, len(devices), options
        )
        self._held: list[Described] = []
        self.rows = 0
        for block in blocks:
            data = self._hold(block.data, "data")
            columns = [
                ffi.NULL if value is None else self._hold(value, what).pointer
                for what, value in (("labels", block.labels), ("weights", block.weights))
            ]
            check(lib.hk_dataset_add(self.handle, block.first_row, data.pointer, *columns))
            self.rows += len(data.array)
            self.features, self.dtype = data.array.shape[1], data.array.dtype

    def _hold(self, value: Any, what: str) -> Described:
        self._held.append(Described(value, what))
        return self._held[-1]

    def __enter__(self) -> Dataset:
        return self

    def __exit__(self, *exception: object) -> None:
        ffi.release(self.handle)


def real_dtype(*dtypes: np.dtype[Any]) -> np.dtype[Any]:
    """Of the distances, centres or scores that inputs of these dtypes give."""
    is_wide = any(dtype.itemsize >= (8 if dtype.kind == "f" else 4) for dtype in dtypes)
    return np.dtype(np.float64 if is_wide else np.float32)


def output(array: HostArray, ctype: str = "void") -> CData:
    return ffi.cast(f"{ctype} *", host_pointer(array))
