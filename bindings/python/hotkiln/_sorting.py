"""Sorting, selection and searching.

NaN is above every number, -0 equals +0, and equal elements keep their order.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, SupportsIndex

import numpy as np

from ._array import Array
from ._ffi import integer, lib
from ._operation import Operation, handle_of, one_axis

_KINDS = (None, "quicksort", "mergesort", "heapsort", "stable")


class Selection(NamedTuple):
    """Elements, and their indices along the axis that they were taken from."""

    values: Array
    indices: Array


def _check_kind(kind: str | None) -> None:
    if kind not in _KINDS:
        raise ValueError(f"kind must be one of {_KINDS}, not {kind!r}; all give a stable sort")


def _values_or_indices(function: Any, x: Any, *args: object, indices: bool) -> Array:
    with Operation(x) as op:
        wanted = (not indices, indices)
        return op.chosen_results(wanted, function, handle_of(op.arrays[0]), *args)[0]


def sort(
    x: Any,
    /,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """A sorted copy. It is always stable, whatever `kind` and `stable` say."""
    _check_kind(kind)
    return _values_or_indices(lib.hk_sort, x, one_axis(axis), bool(descending), indices=False)


def argsort(
    x: Any,
    /,
    axis: SupportsIndex | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool | None = True,
) -> Array:
    """The indices that sort `x`. It is always stable, whatever `kind` and `stable` say."""
    _check_kind(kind)
    if getattr(x, "ndim", None) == 0 and axis in (0, -1):  # NumPy allows it, though not in sort
        axis = None
    return _values_or_indices(lib.hk_sort, x, one_axis(axis), bool(descending), indices=True)


def sort_with_indices(
    x: Any, /, axis: SupportsIndex | None = -1, *, descending: bool = False
) -> Selection:
    """`sort` and `argsort`, for the price of one."""
    with Operation(x) as op:
        args = handle_of(op.arrays[0]), one_axis(axis), bool(descending)
        return Selection(*op.results(2, lib.hk_sort, *args))


def sort_by_key(
    keys: Any, values: Any, /, axis: SupportsIndex | None = -1, *, descending: bool = False
) -> tuple[Array, Array]:
    """The sorted keys, and `values`, which have their shape, in the same order."""
    with Operation(keys, values) as op:
        args = *map(handle_of, op.arrays), one_axis(axis), bool(descending)
        sorted_keys, sorted_values = op.results(2, lib.hk_sort_by_key, *args)
    return sorted_keys, sorted_values


def topk(
    x: Any,
    /,
    k: SupportsIndex,
    axis: SupportsIndex | None = -1,
    *,
    largest: bool = True,
    sorted: bool = True,
) -> Selection:
    """The `k` largest or smallest elements along an axis. A tie goes to the lower index.

    They come best first even if `sorted` is false.
    """
    with Operation(x) as op:
        args = handle_of(op.arrays[0]), integer(k, "k"), one_axis(axis), bool(largest)
        return Selection(*op.results(2, lib.hk_topk, *args))


def _partition(x: Any, kth: Any, axis: SupportsIndex | None, *, indices: bool) -> Array:
    given = np.ravel(kth.numpy() if isinstance(kth, Array) else kth)
    positions = [integer(position, "kth") for position in given]
    args = positions, len(positions), one_axis(axis)
    return _values_or_indices(lib.hk_partition, x, *args, indices=indices)


def partition(x: Any, /, kth: Any, axis: SupportsIndex | None = -1) -> Array:
    """A copy with the elements at `kth`, one position or several, where a sort would put them."""
    return _partition(x, kth, axis, indices=False)


def argpartition(x: Any, /, kth: Any, axis: SupportsIndex | None = -1) -> Array:
    """The indices that partition `x`."""
    return _partition(x, kth, axis, indices=True)


def searchsorted(
    x1: Any, x2: Any, /, side: Literal["left", "right"] = "left", sorter: Any = None
) -> Array:
    """Where each of `x2` would go in the ascending 1-D array `x1`, or in `x1[sorter]`."""
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    with Operation(x1, x2, optional=[sorter]) as op:
        table, values, order = map(handle_of, op.arrays)
        return op.result(lib.hk_searchsorted, table, values, side == "right", order)


def isin(x1: Any, x2: Any, /, assume_unique: bool = False, invert: bool = False) -> Array:
    """Whether each element of `x1` equals one of `x2`. `assume_unique` changes nothing."""
    with Operation(x1, x2) as op:
        return op.result(lib.hk_isin, *map(handle_of, op.arrays), bool(invert))
