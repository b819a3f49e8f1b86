"""Host data that is streamed through a device, or shared out among several."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from ._array import describe, host_pointer
from ._dtypes import HostArray
from ._ffi import CData, ProcessLocal, check, create, ffi, lib, new_struct
from ._matrices import on_host
from ._placement import Placement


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


def output(array: HostArray, ctype: str = "void") -> CData:
    return ffi.cast(f"{ctype} *", host_pointer(array))
