"""An array's elements as Python's numbers, lists and text. Each of these waits for the device."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

import hotkiln as hk

from . import _display
from ._dtypes import HostArray, bfloat16, name_of

if TYPE_CHECKING:
    from ._array import Array


def values_of(x: Array) -> HostArray:
    """As `numpy()`, with bfloat16 as float32."""
    host = x.numpy()
    if x.dtype != bfloat16:
        return host
    return np.array(host.view(np.uint16).astype(np.uint32) << np.uint32(16)).view(np.float32)


def _edges(x: Array, count: int) -> HostArray:
    """The first and last `count` items of each long axis, around one that is never shown."""
    long_axes = [axis for axis, extent in enumerate(x.shape) if extent > 2 * count]
    axes: list[tuple[int, int]] = []
    for axis, (extent, stride) in enumerate(zip(x.shape, x.strides, strict=True)):
        if axis in long_axes:
            axes += [(2, (extent - count) * stride), (count, stride)]
        elif extent > 1:
            axes.append((extent, stride))
    layout = [extent for extent, _ in axes], [stride for _, stride in axes]
    edges = values_of(hk._views.laid_over(x, x.dtype, layout=layout))
    edges = edges.reshape([min(extent, 2 * count) for extent in x.shape])
    for axis in long_axes:
        edges = edges.take([*range(count), 0, *range(count, 2 * count)], axis)
    return edges


def _text(x: Array, separator: str, prefix: str = "") -> str:
    options = np.get_printoptions()
    if x.size <= options["threshold"]:
        return np.array2string(values_of(x), separator=separator, prefix=prefix)
    count = max(options["edgeitems"], 1)
    edges = _edges(x, count)
    return np.array2string(edges, separator=separator, prefix=prefix, threshold=0, edgeitems=count)


def _only_item(x: Array, wanted: str) -> Any:
    if x.size != 1:
        raise TypeError(f"an array of {x.size} elements cannot be {wanted}: choose one element")
    return values_of(x).item()


class HostValues:
    """A base class of Array."""

    __slots__ = ()

    def item(self: Any, *position: Any) -> Any:
        """As a Python value: the only element, or that at a flat position or coordinates."""
        if not position:
            if self.size != 1:
                raise ValueError(f"an array of {self.size} elements needs a position for item()")
            return values_of(self).item()
        key = position[0] if isinstance(position[0], tuple) else position
        if len(key) == 1 and self.ndim != 1:
            flat = range(self.size)[key[0]]
            key = np.unravel_index(flat, self.shape)
        return self[(*key, ...)].item()

    def tolist(self: Any) -> Any:
        """The elements as nested lists of Python values."""
        return values_of(self).tolist()

    def tobytes(self: Any) -> bytes:
        """The elements' bytes in C order."""
        return bytes(self.numpy().tobytes())

    def __bool__(self: Any) -> bool:
        if self.size != 1:
            raise ValueError(
                f"an array of {self.size} elements has no truth value: use any() or all()"
            )
        return bool(values_of(self))

    def __int__(self: Any) -> int:
        return int(_only_item(self, "an int"))

    def __float__(self: Any) -> float:
        return float(_only_item(self, "a float"))

    def __complex__(self: Any) -> complex:
        return complex(_only_item(self, "a complex"))

    def __index__(self: Any) -> int:
        if self.ndim or self.dtype.kind not in "iu":
            raise TypeError("only a 0-dimensional array of integers can stand for an integer")
        return int(self)

    def __round__(self: Any, ndigits: SupportsIndex | None = None) -> Any:
        return round(_only_item(self, "rounded to a number"), ndigits)

    def __format__(self: Any, spec: str) -> str:
        if spec and self.ndim:
            raise TypeError("only a 0-dimensional array takes a format: choose one element")
        return format(self.item(), spec) if spec else str(self)

    def __str__(self: Any) -> str:
        return _text(self, " ") if self.ndim else str(values_of(self))

    def __repr__(self: Any) -> str:
        details = f"shape={self.shape}, dtype={name_of(self.dtype)}, device='{self.device}'"
        return f"Array({_text(self, ', ', 'Array(')}, {details})"

    def _repr_html_(self: Any) -> str:
        return _display.array_html(self)
