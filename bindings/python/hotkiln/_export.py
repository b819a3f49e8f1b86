"""Lending an array to other libraries, by DLPack or the CUDA Array Interface."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._dtypes import bfloat16, is_record
from ._ffi import address_of, check, integer, lib, native

DLPACK_CPU, DLPACK_CUDA, DLPACK_CUDA_HOST, DLPACK_CUDA_MANAGED = 1, 2, 3, 13
LEGACY_STREAM = 1  # what DLPack and the CUDA Array Interface call the default stream

_NUMPY_2_1 = tuple(map(int, np.__version__.split(".")[:2])) >= (2, 1)


def _copy_in_same_memory(array: Any) -> Any:
    """The consumer has been told the kind of memory already, by __dlpack_device__."""
    from ._creation import asarray  # that module needs this one

    return asarray(array, copy=True, memory=array.memory)


class Exporter:
    """A base class of Array."""

    __slots__ = ()

    def __dlpack_device__(self: Any) -> tuple[int, int]:
        if self._device.kind == "cpu":
            return DLPACK_CPU, 0
        if self.memory == "pinned":
            return DLPACK_CUDA_HOST, 0
        kind = DLPACK_CUDA_MANAGED if self.memory == "managed" else DLPACK_CUDA
        return kind, self._device.ordinal

    def __dlpack__(
        self: Any,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if is_record(self._dtype):
            raise BufferError("DLPack cannot describe records")
        versioned = max_version is not None and max_version[0] >= 1
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            if dl_device[0] != DLPACK_CPU or copy is False:
                raise BufferError(
                    f"an array on {self._device} cannot go to the DLPack device {dl_device}"
                    + (" without a copy" if copy is False else "")
                )
            host: Any = self.numpy()
            options = {"max_version": max_version} if _NUMPY_2_1 else {}
            return native.mark_copied(host.__dlpack__(**options))
        consumer = LEGACY_STREAM if stream is None else integer(stream, "stream")
        exported = _copy_in_same_memory(self) if copy else self
        status, capsule = native.to_capsule(address_of(exported._handle), consumer, versioned)
        try:
            check(status)
        except (TypeError, ValueError) as error:
            raise BufferError(str(error)) from None
        return native.mark_copied(capsule) if copy else capsule

    @property
    def __cuda_array_interface__(self: Any) -> dict[str, Any]:
        if self._device.kind != "gpu":
            raise AttributeError("an array on the CPU device has no __cuda_array_interface__")
        if self._dtype == bfloat16:
            raise AttributeError("__cuda_array_interface__ cannot describe bfloat16: use DLPack")
        # The default stream outlives any consumer, and serves those that ignore "stream" too.
        stream = self._device._default_stream
        access = lib.HK_ACCESS_READ if self.read_only else lib.HK_ACCESS_WRITE
        check(lib.hk_buffer_use(self._info.buffer, stream._handle, access))
        return {
            "version": 3,
            "shape": self.shape,
            "strides": None if self.contiguous else self.strides,
            "typestr": self._dtype.str,
            "descr": self._dtype.descr,
            "data": (self.address if self.size else 0, self.read_only),
            "stream": LEGACY_STREAM,
        }
