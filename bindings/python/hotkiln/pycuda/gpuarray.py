"""Arrays in device memory, and the functions that make, choose from and reduce them."""

from __future__ import annotations

import builtins
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

import hotkiln as hk

from .._dtypes import DType
from ._arithmetic import common_dtype, formula, result_for
from ._copies import memset_d8
from ._gpuarray import GPUArray, reduced, to_gpu, to_gpu_async
from ._host_memory import order_of
from ._layout import splay, strides_in, strides_like
from ._memory import mem_alloc
from ._rearranging import concatenate, multi_put, multi_take, multi_take_put, stack, take
from ._storage import Allocator, compute, warn_of_mixed_orders
from ._vectors import vec

__all__ = [
    "GPUArray",
    "all",
    "any",
    "arange",
    "concatenate",
    "dot",
    "empty",
    "empty_like",
    "if_positive",
    "logical_and",
    "logical_not",
    "logical_or",
    "max",
    "maximum",
    "min",
    "minimum",
    "multi_put",
    "multi_take",
    "multi_take_put",
    "ones",
    "ones_like",
    "reshape",
    "splay",
    "stack",
    "subset_dot",
    "subset_max",
    "subset_min",
    "subset_sum",
    "sum",
    "take",
    "to_gpu",
    "to_gpu_async",
    "transpose",
    "vec",
    "where",
    "zeros",
    "zeros_like",
]

empty = GPUArray
_get_common_dtype = common_dtype  # private in PyCUDA, yet programs import it


def _zeroed(array: GPUArray) -> GPUArray:
    if array.size:
        memset_d8(array.ptr, 0, array.nbytes)
    return array


def zeros(
    shape: Any, dtype: Any = np.float64, allocator: Allocator = mem_alloc, order: str = "C"
) -> GPUArray:
    return _zeroed(GPUArray._result(shape, dtype, allocator, order=order))


def ones(
    shape: Any, dtype: Any = np.float64, allocator: Allocator = mem_alloc, order: str = "C"
) -> GPUArray:
    return GPUArray._result(shape, dtype, allocator, order=order).fill(1)


def _like(make: Callable[..., GPUArray], model: Any, dtype: Any, order: str) -> GPUArray:
    dtype = np.dtype(model.dtype if dtype is None else dtype)
    if order == "K":
        strides = strides_like(model, dtype.itemsize)
    else:
        order = order_of(model) if order == "A" else order
        strides = strides_in(order, tuple(model.shape), dtype.itemsize)
    return make(model.shape, dtype, getattr(model, "allocator", None), strides=strides)


def empty_like(other_ary: Any, dtype: Any = None, order: str = "K") -> GPUArray:
    return _like(GPUArray, other_ary, dtype, order)


def zeros_like(other_ary: Any, dtype: Any = None, order: str = "K") -> GPUArray:
    return _zeroed(_like(GPUArray._result, other_ary, dtype, order))


def ones_like(other_ary: Any, dtype: Any = None, order: str = "K") -> GPUArray:
    return _like(GPUArray._result, other_ary, dtype, order).fill(1)


def arange(*args: Any, stream: Any = None, allocator: Any = None, **kwargs: Any) -> GPUArray:
    """arange([start,] stop[, step][, dtype]). The bounds are converted to the dtype first."""
    if args and isinstance(args[-1], (np.dtype, type, str)):
        return arange(*args[:-1], dtype=args[-1], stream=stream, allocator=allocator, **kwargs)

    def bind(start: Any = 0, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
        if stop is None and not args:
            raise ValueError("arange needs a stop")
        return np.array((0, start, step) if stop is None else (start, stop, step)), dtype

    bounds, dtype = bind(*args, **kwargs)
    typed = bounds.astype(bounds.dtype if dtype is None else dtype)
    start, stop, step = typed
    if not step:
        raise ValueError(f"the step is 0 as {typed.dtype}")
    if typed.dtype.kind in "iu":  # the stop may lie beyond the dtype
        size = len(range(*map(int, bounds)))
    else:
        size = builtins.max(math.ceil(((stop - start) / step).real), 0)
    result = GPUArray._result(size, typed.dtype, allocator)
    steps = formula("T start, T step", "T z", "start + hk::convert<T>(i) * step")
    return compute(steps, result, start, step, stream=stream)


def transpose(a: GPUArray, axes: Any = None) -> GPUArray:
    return a.transpose(axes)


def reshape(a: GPUArray, *shape: Any, order: str = "C") -> GPUArray:
    return a.reshape(*shape, order=order)


def _choice(condition: str) -> Callable[..., GPUArray]:
    def choose(criterion: Any, then_: Any, else_: Any, out: Any = None, stream: Any = None) -> Any:
        if out is None:
            out = result_for(common_dtype(then_, else_), then_, else_, criterion)
        function = formula("C c, T x, T y", "T z", f"{condition} ? x : y")
        return compute(function, out, criterion, then_, else_, stream=stream)

    return choose


def _extremum(function: Callable[..., Any]) -> Callable[..., GPUArray]:
    """The result has the first array's dtype, and NaN loses to any number."""

    def choose(a: Any, b: Any, out: Any = None, stream: Any = None) -> Any:
        return compute(
            function, result_for(None, a, b) if out is None else out, a, b, stream=stream
        )

    return choose


if_positive, where = _choice("c > 0"), _choice("c != C{}")
maximum, minimum = _extremum(hk.fmax), _extremum(hk.fmin)


def _logical(function: Callable[..., Any], out: Any, allocator: Any, *operands: Any) -> GPUArray:
    if out is None and builtins.any(isinstance(x, GPUArray) for x in operands):
        out = result_for(bool, *operands, allocator=allocator)
    return compute(function, GPUArray((), bool, allocator) if out is None else out, *operands)


def logical_and(x1: Any, x2: Any, /, out: Any = None, *, allocator: Any = None) -> GPUArray:
    return _logical(hk.logical_and, out, allocator, x1, x2)


def logical_or(x1: Any, x2: Any, /, out: Any = None, *, allocator: Any = None) -> GPUArray:
    return _logical(hk.logical_or, out, allocator, x1, x2)


def logical_not(x: Any, /, out: Any = None, *, allocator: Any = None) -> GPUArray:
    return _logical(hk.logical_not, out, allocator, x)


def any(a: GPUArray, stream: Any = None, allocator: Any = None) -> GPUArray:
    return a.any(stream, allocator)


def all(a: GPUArray, stream: Any = None, allocator: Any = None) -> GPUArray:
    return a.all(stream, allocator)


def subset_sum(
    subset: Any, a: GPUArray, dtype: Any = None, stream: Any = None, allocator: Any = None
) -> GPUArray:
    dtype = a.dtype if dtype is None else dtype
    return reduced(functools.partial(hk.sum, dtype=dtype), dtype, [a], stream, allocator, subset)


def sum(a: GPUArray, dtype: Any = None, stream: Any = None, allocator: Any = None) -> GPUArray:
    """In `a`'s own dtype by default, however narrow."""
    return subset_sum(None, a, dtype, stream, allocator)


@functools.cache
def _sum_of_products(dtype: DType) -> hk.Reduction:
    return hk.Reduction("T x, T y", dtype.name, "x * y", "a + b", "0", name="dot")


def subset_dot(
    subset: Any,
    a: GPUArray,
    b: GPUArray,
    dtype: Any = None,
    stream: Any = None,
    allocator: Any = None,
) -> GPUArray:
    if subset is None and a.size != b.size:
        raise ValueError(f"the arrays must have one size, not {a.size} and {b.size}")
    if a.flags.forc and b.flags.forc:
        warn_of_mixed_orders(a, b)
    else:
        a, b = concatenate([a]), concatenate([b])  # both in C order
    dtype = common_dtype(a, b) if dtype is None else np.dtype(dtype)
    return reduced(_sum_of_products(dtype), dtype, [a, b], stream, allocator, subset)


def dot(
    a: GPUArray, b: GPUArray, dtype: Any = None, stream: Any = None, allocator: Any = None
) -> GPUArray:
    """The sum of all products, whatever the shape. Nothing is conjugated."""
    return subset_dot(None, a, b, dtype, stream, allocator)


def subset_max(subset: Any, a: GPUArray, stream: Any = None) -> GPUArray:
    return reduced(hk.nanmax, a.dtype, [a], stream, subset=subset)


def subset_min(subset: Any, a: GPUArray, stream: Any = None) -> GPUArray:
    return reduced(hk.nanmin, a.dtype, [a], stream, subset=subset)


def max(a: GPUArray, stream: Any = None) -> GPUArray:
    return subset_max(None, a, stream)


def min(a: GPUArray, stream: Any = None) -> GPUArray:
    return subset_min(None, a, stream)
