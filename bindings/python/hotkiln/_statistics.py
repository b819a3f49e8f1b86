"""Order statistics, distinct values and counts."""

from __future__ import annotations

from typing import Any, NamedTuple, SupportsIndex

from ._array import Array
from ._ffi import integer, lib
from ._operation import Axes, Operation, axis_list, handle_of, one_axis
from ._sorting import Selection


class ModeResult(NamedTuple):
    """The most common value, and how often it occurs."""

    mode: Array
    count: Array  # type: ignore[assignment]  # SciPy's name, which hides tuple's method


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


def kthvalue(
    x: Any, /, k: SupportsIndex, axis: SupportsIndex | None = -1, *, keepdims: bool = False
) -> Selection:
    """The `k`-th smallest element along an axis, and its index. The smallest has `k` = 1."""
    with Operation(x) as op:
        args = handle_of(op.arrays[0]), integer(k, "k"), one_axis(axis), bool(keepdims)
        return Selection(*op.results(2, lib.hk_kthvalue, *args))


def median(
    x: Any,
    /,
    axis: Axes = None,
    out: Any = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The middle element, or the mean of the two, or NaN if there is one. `x` never changes."""
    with Operation(x, out=out) as op:
        args = handle_of(op.arrays[0]), *axis_list(axis), bool(keepdims), op.out
        return op.result(lib.hk_median, *args)


def _mode(x: Any, axis: Axes, keepdims: bool, *, indices: bool) -> list[Array]:
    with Operation(x) as op:
        args = handle_of(op.arrays[0]), *axis_list(axis), bool(keepdims)
        return op.chosen_results((True, not indices, indices), lib.hk_mode, *args)


def mode(x: Any, /, axis: Axes = 0, *, keepdims: bool = False) -> ModeResult:
    """The smallest of the most common values, and its count, as `scipy.stats.mode` gives them."""
    return ModeResult(*_mode(x, axis, keepdims, indices=False))


def mode_with_indices(x: Any, /, axis: Axes = 0, *, keepdims: bool = False) -> Selection:
    """The mode, and the index of its first occurrence."""
    return Selection(*_mode(x, axis, keepdims, indices=True))


def unique(
    x: Any,
    /,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: SupportsIndex | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or slices along `axis`, always in order. It blocks."""
    wanted = True, bool(return_index), bool(return_inverse), bool(return_counts)
    with Operation(x) as op:
        args = handle_of(op.arrays[0]), one_axis(axis), bool(equal_nan)
        results = op.chosen_results(wanted, lib.hk_unique, *args)
    return tuple(results) if len(results) > 1 else results[0]


def unique_values(x: Any, /) -> Array:
    """The distinct elements, in order. Each NaN is distinct."""
    values: Array = unique(x, equal_nan=False)
    return values


def unique_counts(x: Any, /) -> UniqueCountsResult:
    """As `unique_values`, with how often each occurs."""
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: Any, /) -> UniqueInverseResult:
    """As `unique_values`, with each element's index among them."""
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


def unique_all(x: Any, /) -> UniqueAllResult:
    """As `unique_values`, with their first indices in `x`, the inverse indices and the counts."""
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


def bincount(x: Any, /, weights: Any = None, minlength: SupportsIndex = 0) -> Array:
    """How often each integer from 0 up occurs, or the float64 sum of its weights. It blocks."""
    with Operation(x, optional=[weights]) as op:
        args = *map(handle_of, op.arrays), integer(minlength, "minlength")
        return op.result(lib.hk_bincount, *args)
