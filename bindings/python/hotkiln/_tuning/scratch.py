"""Copies of a launch's arrays, for variants to work on."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._array import Array
from .._creation import empty
from .._dtypes import HostArray
from .._ffi import decode
from .._host_values import values_of
from .._kernel import Kernel

WIDEST_ALIGNMENT = 16


def _span(array: Array | HostArray) -> tuple[int, int]:
    start = array.address if isinstance(array, Array) else array.ctypes.data
    return start, start + array.nbytes


def _pointers(kernel: Kernel) -> dict[int, bool]:
    """By position, whether the kernel may write through the pointer."""
    pointers = {}
    for index, parameter in enumerate(kernel._parameters()):
        if parameter.is_pointer:
            spelled = decode(parameter.type)
            pointers[index] = not (spelled.startswith("const ") and spelled.count("*") == 1)
    return pointers


class Scratch:
    """`args` stand in for the user's, whose arrays no variant ever sees."""

    def __init__(self, args: Sequence[Any], kernel: Kernel) -> None:
        if len(args) != kernel._properties.parameter_count:
            raise TypeError(f"{kernel.signature} is given {len(args)} arguments")
        self.args = list(args)
        self.originals: dict[int, Array] = {}
        self.outputs: list[int] = []
        self._spans: dict[int, tuple[int, int]] = {}
        for position, is_writable in _pointers(kernel).items():
            if isinstance(args[position], (Array, np.ndarray)):
                self._stand_in_for(args[position], position, kernel)
                self.outputs += [position] * is_writable
            elif is_writable and isinstance(args[position], (int, np.integer)):
                raise TypeError(f"args[{position}] is a raw address, which cannot be protected")

    def _stand_in_for(self, array: Array | HostArray, position: int, kernel: Kernel) -> None:
        if not (array.contiguous if isinstance(array, Array) else array.flags.c_contiguous):
            raise ValueError(f"args[{position}] is not contiguous in C order: pass a copy")
        start, end = span = _span(array)
        for earlier, other in self._spans.items():
            if other == span and self.args[earlier].dtype == array.dtype:
                self.args[position] = self.args[earlier].reshape(array.shape)
                self.originals[position] = self.originals[earlier].reshape(array.shape)
                return
            if start < other[1] and other[0] < end:
                raise ValueError(f"args[{earlier}] and args[{position}] overlap: tune on copies")
        self._spans[position] = span
        # No better aligned than the user's, or the winner could fault on that.
        shifts = range(WIDEST_ALIGNMENT if isinstance(array, Array) else 0)
        shift = next((s for s in shifts if (s * array.itemsize - start) % WIDEST_ALIGNMENT == 0), 0)
        padded = empty(shift + array.size, array.dtype, device=kernel.device)
        self.args[position] = padded[shift:].reshape(array.shape)
        self.args[position].assign(array)
        self.originals[position] = self.args[position].copy()

    def restore(self, positions: Iterable[int]) -> None:
        for position in positions:
            self.args[position].assign(self.originals[position])

    def read(self, position: int) -> HostArray:
        return values_of(self.args[position])
