"""Which devices a call uses, and whether its rows go there at once or in parts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from typing import Any, TypeAlias

import numpy as np

from ._array import Array
from ._device import Device, DeviceLike, Stream
from ._errors import OutOfMemoryError
from ._ffi import T, entries, integer
from ._matrices import on_device

Devices: TypeAlias = "Sequence[DeviceLike] | None"

_MOST_ROWS_AT_ONCE = 2**31 - 1
_MOST_DEVICES = 256


class Placement:
    """The `devices` and `memory_limit` of a call."""

    __slots__ = ("_devices", "memory_limit")

    def __init__(self, devices: Devices = None, memory_limit: int | None = None) -> None:
        if devices is not None and (isinstance(devices, str) or not isinstance(devices, Iterable)):
            raise TypeError('devices must be a list, such as ["gpu:0", "gpu:1"]')
        given = [] if devices is None else entries(devices, "devices", _MOST_DEVICES)
        self._devices = [Device(device) for device in given]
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
