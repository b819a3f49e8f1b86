"""Joining, gathering and scattering GPUArrays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

import hotkiln as hk

from ._gpuarray import GPUArray
from ._storage import Allocator, flat_view, running_on, view_of

Arrays = Sequence[GPUArray]


def _axis_in(axis: int, ndim: int) -> int:
    if not -ndim <= axis < ndim:
        raise ValueError(f"the axis {axis} is out of range for {ndim} dimensions")
    return axis % ndim


def _joined(arrays: Arrays, axis: int, allocator: Allocator | None, order: str) -> GPUArray:
    shapes = {(x.ndim, x.shape[:axis], x.shape[axis + 1 :]) for x in arrays}
    if len(shapes) > 1:
        raise ValueError(f"the arrays' shapes may differ only along the axis {axis}")
    ((_, before, after),) = shapes
    shape = *before, sum(x.shape[axis] for x in arrays), *after
    dtype = np.result_type(*{x.dtype for x in arrays})
    result = GPUArray._result(shape, dtype, allocator or arrays[0].allocator, order=order)
    start = 0
    with running_on(None) as queue:
        whole = view_of(result, queue)
        for x in arrays:
            end = start + x.shape[axis]
            whole[(slice(None),) * axis + (slice(start, end),)].assign(view_of(x, queue))
            start = end
    return result


def _some(arrays: Iterable[GPUArray]) -> list[GPUArray]:
    listed = list(arrays)
    if not listed:
        raise ValueError("there must be at least one array to join")
    return listed


def concatenate(arrays: Arrays, axis: int = 0, allocator: Allocator | None = None) -> GPUArray:
    arrays = _some(arrays)
    return _joined(arrays, _axis_in(axis, arrays[0].ndim), allocator, "C")


def stack(arrays: Arrays, axis: int = 0, allocator: Allocator | None = None) -> GPUArray:
    """Joins along a new axis. Unless that is the first, the result is in Fortran order."""
    arrays = _some(arrays)
    axis = _axis_in(axis, arrays[0].ndim + 1)
    if len({x.shape for x in arrays}) > 1:
        raise ValueError("the arrays to stack must have one shape")
    layers = [x[(slice(None),) * axis + (None,)] for x in arrays]
    return _joined(layers, axis, allocator, "F" if axis else "C")


def _outputs(arrays: Arrays, out: Arrays | None, shape: Any) -> Arrays:
    if out is None:
        if shape is None:
            raise ValueError("give dest_shape or out")
        return [GPUArray(shape, x.dtype, x.allocator) for x in arrays]
    if len(out) != len(arrays):
        raise ValueError(f"there are {len(arrays)} arrays, and {len(out)} in out")
    if not all(x.flags.forc for x in out):
        raise RuntimeError("the arrays in out must be contiguous")
    return out


def multi_take(
    arrays: Arrays, indices: GPUArray, out: Arrays | None = None, stream: Any = None
) -> Arrays:
    out = _outputs(arrays, out, indices.shape)
    with running_on(stream) as queue:
        chosen = view_of(indices, queue)
        for source, target in zip(arrays, out, strict=True):
            view_of(target, queue).assign(hk.take(flat_view(source, queue), chosen))
    return out


def take(
    a: GPUArray, indices: GPUArray, out: GPUArray | None = None, stream: Any = None
) -> GPUArray:
    """The elements at those places in `a`'s memory."""
    return multi_take([a], indices, None if out is None else [out], stream)[0]


def multi_put(
    arrays: Arrays,
    dest_indices: GPUArray,
    dest_shape: Any = None,
    out: Arrays | None = None,
    stream: Any = None,
) -> Arrays:
    out = _outputs(arrays, out, dest_shape)
    with running_on(stream) as queue:
        places = flat_view(dest_indices, queue)
        for source, target in zip(arrays, out, strict=True):
            flat_view(target, queue)[places] = flat_view(source, queue)[: places.size]
    return out


def multi_take_put(
    arrays: Arrays,
    dest_indices: GPUArray,
    src_indices: GPUArray,
    dest_shape: Any = None,
    out: Arrays | None = None,
    stream: Any = None,
    src_offsets: Sequence[int] | None = None,
) -> Arrays:
    """For each array, out[dest_indices] = array[src_indices + its offset]."""
    if src_indices.shape != dest_indices.shape:
        raise ValueError(
            f"there are {src_indices.shape} places to take and {dest_indices.shape} to put"
        )
    if src_offsets is not None:
        arrays = [x.ravel()[start:] for x, start in zip(arrays, src_offsets, strict=True)]
    taken = multi_take(arrays, src_indices, stream=stream)
    return multi_put(taken, dest_indices, dest_shape, out, stream)
