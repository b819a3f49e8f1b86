"""Copies of a launch's arguments for variants to work on, and judging what they leave there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .._array import Array
from .._creation import asarray
from .._device import Device
from .._dtypes import HostArray, bfloat16
from .._ffi import check, decode, ffi, lib
from .._host_values import values_of
from .._interop import Borrowed
from .._kernel import Kernel


def _span(array: Array | HostArray) -> tuple[int, int]:
    start = array.address if isinstance(array, Array) else array.ctypes.data
    return start, start + array.nbytes


def writable_positions(kernel: Kernel) -> set[int]:
    """Of its parameters that are pointers, and not to const."""
    positions = set()
    parameter = ffi.new("hk_kernel_parameter *", [ffi.sizeof("hk_kernel_parameter")])
    for index in range(kernel._properties.parameter_count):
        check(lib.hk_kernel_get_parameter(kernel._handle, index, parameter))
        spelled = decode(parameter.type)
        is_const = spelled.startswith("const ") and spelled.count("*") == 1
        if parameter.is_pointer and not is_const:
            positions.add(index)
    return positions


class Scratch:
    """`args` stand in for the user's, whose arrays no variant ever sees."""

    def __init__(self, args: Sequence[Any], device: Device) -> None:
        self.args = list(args)
        self._originals: dict[int, Array] = {}
        self._spans: dict[int, tuple[int, int]] = {}
        with Borrowed(device.current_stream) as borrowed:
            for position, arg in enumerate(args):
                array = borrowed.take(arg)
                if isinstance(array, Array) or (isinstance(array, np.ndarray) and array.ndim):
                    self._stand_in_for(array, position, device)

    def _stand_in_for(self, array: Array | HostArray, position: int, device: Device) -> None:
        if not (array.contiguous if isinstance(array, Array) else array.flags.c_contiguous):
            raise ValueError(f"args[{position}] is not contiguous in C order: pass a copy")
        start, end = span = _span(array)
        for earlier, other in self._spans.items():
            if other == span and self.args[earlier].dtype == array.dtype:
                self.args[position] = self.args[earlier].reshape(array.shape)
                self._originals[position] = self._originals[earlier].reshape(array.shape)
                return
            if start < other[1] and other[0] < end:
                raise ValueError(f"args[{earlier}] and args[{position}] overlap: tune on copies")
        self._spans[position] = span
        self._originals[position] = asarray(array, device=device, copy=True)
        self.args[position] = self._originals[position].copy()

    def outputs_of(self, kernel: Kernel) -> list[int]:
        writable = writable_positions(kernel)
        for position in writable:
            if position < len(self.args) and isinstance(self.args[position], (int, np.integer)):
                raise TypeError(f"args[{position}] is a raw address, which cannot be protected")
        return sorted(writable & self._originals.keys())

    def restore(self, positions: Sequence[int] | None = None) -> None:
        for position in self._originals if positions is None else positions:
            self.args[position].assign(self._originals[position])

    def read(self, position: int) -> HostArray:
        return values_of(self.args[position])

    def has_changed(self, position: int) -> bool:
        return bool(self.args[position].tobytes() != self._originals[position].tobytes())

    def as_expected(self, expected: Mapping[int, Any]) -> dict[int, HostArray]:
        if not isinstance(expected, Mapping) or not expected:
            raise TypeError("expected must be a dict from places in args to their right content")
        wanted = {}
        for position, given in expected.items():
            if position not in self._originals:
                raise ValueError(f"expected names args[{position!r}], which is no array")
            is_on_host = isinstance(given, (np.ndarray, list, tuple))
            wanted[position] = np.asarray(given) if is_on_host else values_of(asarray(given))
            shape = self.args[position].shape
            if wanted[position].shape != shape:
                raise ValueError(
                    f"expected[{position}] has the shape {wanted[position].shape}, "
                    f"and args[{position}] {shape}"
                )
        return wanted

    def mismatch(
        self, wanted: Mapping[int, HostArray], rtol: float | None, atol: float | None
    ) -> str | None:
        for position, right in wanted.items():
            found = self.read(position)
            is_bfloat = self.args[position].dtype == bfloat16
            wrong = _differences(found, right, 2**-5 if is_bfloat and rtol is None else rtol, atol)
            if wrong.any():
                first = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
                return (
                    f"args[{position}] is wrong in {wrong.sum()} of {wrong.size} elements, first "
                    f"at {list(first)}: {found[first]!s} in place of {right[first]!s}"
                )
        return None


# By a real number's bytes: room for another order of summation.
_TOLERANCES = {2: 4e-3, 4: 1e-4, 8: 1e-10}


def _differences(
    found: HostArray, right: HostArray, rtol: float | None, atol: float | None
) -> HostArray:
    if found.dtype.names:
        fields = [_differences(found[name], right[name], rtol, atol) for name in found.dtype.names]
        return np.asarray(np.any([f.reshape(*found.shape, -1).any(-1) for f in fields], axis=0))
    if found.dtype.kind not in "fc":
        return np.asarray(found != right)
    if rtol is None:
        rtol = _TOLERANCES[found.real.itemsize]
    if atol is None:  # a sum that cancels keeps the rounding error of a typical one
        sizes = np.abs(right[np.isfinite(right) & (right != 0)])
        atol = rtol * float(np.quantile(sizes, 0.5, method="lower")) if sizes.size else 0.0
    with np.errstate(all="ignore"):
        return ~np.isclose(found, right, rtol=rtol, atol=atol, equal_nan=True)
