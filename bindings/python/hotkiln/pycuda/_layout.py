"""Strides, contiguity and launch shapes."""

from __future__ import annotations

import functools
import numbers
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ._context import Device, likely_device

_BLOCK = 128
_BLOCKS_PER_MULTIPROCESSOR = 32


class ArrayFlags(NamedTuple):
    c_contiguous: bool
    f_contiguous: bool
    forc: bool


def shape_of(shape: Any) -> tuple[int, ...]:
    is_sequence = hasattr(shape, "__iter__") and getattr(shape, "ndim", 1) > 0
    sizes = tuple(shape) if is_sequence else (shape,)
    try:
        return tuple(map(operator.index, sizes))
    except TypeError:  # programs pass `n / 2`
        if not all(isinstance(size, numbers.Real) and size % 1 == 0 for size in sizes):
            raise
    return tuple(map(int, sizes))


def _packed(shape: Sequence[int], itemsize: int, inner_first: Iterable[int]) -> tuple[int, ...]:
    strides = [0] * len(shape)
    for axis in inner_first:
        strides[axis] = itemsize
        itemsize *= shape[axis] or 1
    return tuple(strides)


@functools.lru_cache(maxsize=1024)
def strides_in(order: str, shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    axes = range(len(shape))
    return _packed(shape, itemsize, axes if order == "F" else reversed(axes))


def strides_like(array: Any, itemsize: int) -> tuple[int, ...]:
    """Strides with no gaps, and the axes in the order that they have in `array`'s memory."""
    shape, flags = tuple(array.shape), array.flags
    if flags.forc or 0 in array.strides:
        is_fortran = flags.f_contiguous and not flags.c_contiguous
        return strides_in("F" if is_fortran else "C", shape, itemsize)
    axes = sorted(range(len(shape)), key=lambda axis: (abs(array.strides[axis]), -axis))
    return _packed(shape, itemsize, axes)


@functools.lru_cache(maxsize=1024)
def flags_of(shape: tuple[int, ...], strides: tuple[int, ...], itemsize: int) -> ArrayFlags:
    def is_in(order: str) -> bool:
        axes = zip(shape, strides, strides_in(order, shape, itemsize), strict=True)
        return 0 in shape or all(size == 1 or own == packed for size, own, packed in axes)

    return ArrayFlags(is_in("C"), is_in("F"), is_in("C") or is_in("F"))


@functools.cache
def multiprocessors_of(ordinal: int) -> int:
    return int(Device(ordinal).multiprocessor_count)


def splay(n: int, dev: Device | None = None) -> tuple[tuple[int, int], tuple[int, int, int]]:
    """The grid and block for a kernel whose threads stride over `n` elements."""
    device = likely_device() if dev is None else dev._device
    most = _BLOCKS_PER_MULTIPROCESSOR * multiprocessors_of(device.ordinal)
    return (max(min(-(-int(n) // _BLOCK), most), 1), 1), (_BLOCK, 1, 1)
