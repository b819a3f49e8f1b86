"""Two-dimensional convolution."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from ._array import Array
from ._ffi import CData, ffi, integer, lib, new_struct
from ._operation import Operation, handle_of

Pair: TypeAlias = "SupportsIndex | Sequence[SupportsIndex]"
Padding: TypeAlias = "str | SupportsIndex | Sequence[Pair]"

_PADDING_MODES = {
    "valid": lib.HK_PADDING_GIVEN,
    "same": lib.HK_PADDING_SAME,
    "full": lib.HK_PADDING_FULL,
}


def conv2d(
    x: Any,
    w: Any,
    /,
    bias: Any = None,
    stride: Pair = 1,
    padding: Padding = 0,
    dilation: Pair = 1,
    groups: SupportsIndex = 1,
    *,
    flip: bool = False,
    connections: Any = None,
    out: Any = None,
) -> Array:
    """As PyTorch's conv2d: a correlation, unless `flip` asks for the true convolution.

    `x` is (..., inputs, H, W) and `w` is (outputs, inputs / groups, rows, columns). A 2-d `w`
    filters each image of an `x` of (..., H, W). `padding` is "valid", "same", "full", a count of
    zeros, one for rows and one for columns, or ((top, bottom), (left, right)).

    `connections` lists pairs of an input plane and an output plane. `w` then has a 2-d kernel for
    each pair.
    """
    options, _table = _options(stride, padding, dilation, groups, flip, connections)
    with Operation(x, w, optional=[bias], out=out) as op:
        return op.result(lib.hk_conv2d, *map(handle_of, op.arrays), options, op.out)


def conv2d_weight_gradient(
    x: Any,
    gradient: Any,
    /,
    kernel_size: Pair,
    stride: Pair = 1,
    padding: Padding = 0,
    dilation: Pair = 1,
    groups: SupportsIndex = 1,
    *,
    flip: bool = False,
    connections: Any = None,
    out: Any = None,
) -> Array:
    """The derivative of `sum(gradient * conv2d(x, w, ...))` by `w`, summed over the images."""
    options, _table = _options(stride, padding, dilation, groups, flip, connections)
    sides = _integer_pair(kernel_size, "kernel_size")
    with Operation(x, gradient, out=out) as op:
        handles = map(handle_of, op.arrays)
        return op.result(lib.hk_conv2d_weight_gradient, *handles, *sides, options, op.out)


def _pair(given: Any, what: str) -> list[Any]:
    if not isinstance(given, (list, tuple)) and not getattr(given, "ndim", 0):
        return [given, given]
    if len(given) not in (1, 2):
        raise ValueError(f"{what} must be one value or two, not {len(given)}")
    return [given[0], given[-1]]


def _integer_pair(given: Any, what: str) -> list[int]:
    return [integer(value, what) for value in _pair(given, what)]


def _options(
    stride: Pair,
    padding: Padding,
    dilation: Pair,
    groups: SupportsIndex,
    flip: bool,
    connections: Any,
) -> tuple[CData, CData]:
    """The options, and the memory that they point to."""
    options = new_struct("hk_conv2d_options")
    options.stride = _integer_pair(stride, "stride")
    options.dilation = _integer_pair(dilation, "dilation")
    options.groups = integer(groups, "groups")
    options.flip = bool(flip)
    if not isinstance(padding, str):
        sides = [_integer_pair(axis, "padding") for axis in _pair(padding, "padding")]
        options.padding_before, options.padding_after = zip(*sides, strict=True)
    elif padding in _PADDING_MODES:
        options.padding_mode = _PADDING_MODES[padding]
    else:
        raise ValueError(f"padding must be 'valid', 'same', 'full' or numbers, not {padding!r}")
    if connections is None:
        return options, None
    pairs = np.asarray(connections)
    if pairs.shape[1:] != (2,) or pairs.dtype.kind not in "iu" or not pairs.size:
        raise ValueError("connections must be pairs of integers: an input and an output plane")
    options.connections = table = ffi.from_buffer("int64_t[]", np.ascontiguousarray(pairs, "int64"))
    options.connection_count = len(pairs)
    return options, table
