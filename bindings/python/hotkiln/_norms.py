"""Norms, distances and dot products."""

from __future__ import annotations

import math
from typing import Any, SupportsIndex

from ._array import Array
from ._ffi import lib
from ._operation import Axes, Operation, axis_list, axis_number, handle_of, real_number
from ._views import as_array, squeeze


def vector_norm(x: Any, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    """sum(abs(x) ** ord) ** (1 / ord). The order 0 counts nonzeros; infinities give extremes."""
    with Operation(x) as op:
        how = *axis_list(axis), bool(keepdims), real_number(ord, "a vector norm's order")
        return op.result(lib.hk_vector_norm, handle_of(op.arrays[0]), *how)


def _matrix_norm(x: Array, ord: float | str | None, axes: tuple[int, int], keepdims: bool) -> Array:
    if ord is None or ord in ("fro", "f"):
        return vector_norm(x, axis=axes, keepdims=keepdims)
    if isinstance(ord, str) or abs(ord) not in (1, math.inf):
        raise ValueError(
            f"a matrix norm's order must be 'fro', 1, -1, inf or -inf, not {ord!r}; 2, -2 and "
            "'nuc' need singular values, which hotkiln does not compute"
        )
    summed, compared = axes if abs(ord) == 1 else axes[::-1]
    sums = vector_norm(x, axis=summed, keepdims=True, ord=1)
    extremes = vector_norm(sums, axis=compared, keepdims=True, ord=math.copysign(math.inf, ord))
    squeezed = squeeze(extremes, axes)  # which also refuses an axis that is given twice
    return extremes if keepdims else squeezed


def matrix_norm(x: Any, /, *, keepdims: bool = False, ord: float | str = "fro") -> Array:
    """Of the last two axes. `ord` is "fro", 1, -1, inf or -inf."""
    return _matrix_norm(as_array(x), ord, (-2, -1), keepdims)


def norm(
    x: Any, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False
) -> Array:
    """A vector norm over one axis, or a matrix norm over two, as NumPy's `linalg.norm`."""
    array = as_array(x)
    if axis is None and ord is None:
        return vector_norm(array, keepdims=keepdims)
    axes, count = axis_list(range(array.ndim) if axis is None else axis)
    if count == 2:
        return _matrix_norm(array, ord, (axes[0], axes[1]), keepdims)
    if count != 1:
        raise ValueError(f"norm takes one axis or two, not {count}: vector_norm takes any number")
    if isinstance(ord, str):
        raise ValueError(f"the order {ord!r} is for matrices: give a vector a number")
    return vector_norm(array, axis=axes[0], keepdims=keepdims, ord=2 if ord is None else ord)


def dist(x: Any, y: Any, /, ord: float = 2, *, axis: Axes = None, keepdims: bool = False) -> Array:
    """The vector norm of x - y, with no array for the difference. Integers do not wrap around."""
    with Operation(x, y) as op:
        how = *axis_list(axis), bool(keepdims), real_number(ord, "a vector norm's order")
        return op.result(lib.hk_dist, *map(handle_of, op.arrays), *how)


def renorm(
    x: Any, /, ord: float, axis: SupportsIndex, max_norm: float, *, out: Any = None
) -> Array:
    """Scales down each slice at one index of `axis` to a norm of at most `max_norm`."""
    how = real_number(ord, "the order"), axis_number(axis), real_number(max_norm, "max_norm")
    with Operation(x, out=out) as op:
        return op.result(lib.hk_renorm, handle_of(op.arrays[0]), *how, op.out)


def vecdot(x1: Any, x2: Any, /, out: Any = None, *, axis: SupportsIndex = -1) -> Array:
    """The sum of conj(x1) * x2 along `axis`. The other axes broadcast."""
    with Operation(x1, x2, out=out) as op:
        return op.result(lib.hk_vecdot, *map(handle_of, op.arrays), axis_number(axis), True, op.out)
