"""Reductions from a program's own C expressions."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

import hotkiln as hk

from ._folds import Texts, carried, carried_dtype, carrier_of, suits_engines
from ._gpuarray import GPUArray
from ._layout import splay
from ._loops import Declarations, ElementwiseKernel, leading_array, parse, without_extras
from ._storage import running_on, view_at
from .compyte.dtypes import ScalarArg, VectorArg, dtype_to_ctype

__all__ = [
    "ReductionKernel",
    "get_dot_kernel",
    "get_minmax_kernel",
    "get_minmax_neutral",
    "get_subset_dot_kernel",
    "get_subset_minmax_kernel",
    "get_subset_sum_kernel",
    "get_sum_kernel",
]

_RUN = 32  # terms for each thread in a pass


class ReductionKernel:
    """Evaluates `map_expr` for each index `i` of the first array, and joins the values with
    `reduce_expr`, an expression in `a` and `b`. It compiles on its first call."""

    def __init__(
        self,
        dtype_out: Any,
        neutral: object,
        reduce_expr: str,
        map_expr: str | None = None,
        arguments: Declarations | None = None,
        name: str = "reduce_kernel",
        keep: bool = False,
        options: Iterable[str] | None = None,
        preamble: str = "",
        allocator: Any = None,
    ) -> None:
        self.dtype_out = dtype = np.dtype(dtype_out)
        self._declared = parse([VectorArg(dtype, "in")] if arguments is None else arguments)
        first = next((each for each in self._declared if isinstance(each, VectorArg)), None)
        if first is None:
            raise ValueError("a reduction needs an array argument, to have a count of elements")
        self._texts = texts = Texts(dtype, self._declared, preamble)
        texts.define("neutral", neutral)
        texts.define("combine", reduce_expr, a="out_type", b="out_type")
        texts.define("map", map_expr or f"{first.name}[i]", i="size_t", n="size_t")
        self._settings = name, keep, options
        self._allocator = allocator
        self._engine: hk.Reduction | None = None
        if not keep and suits_engines([dtype, *map(carried_dtype, self._declared)], options):
            self._engine = hk.Reduction(
                f"complex128 pycuda_unread, {texts.engine_inputs}",
                carrier_of(dtype).name,
                texts.engine_call("map", "i", "n"),
                texts.engine_combine,
                texts.engine_call("neutral"),
                preamble=texts.engine_preamble,
            )

    def __call__(
        self, *args: Any, stream: Any = None, out: Any = None, allocator: Any = None
    ) -> GPUArray:
        """Gives a 0-d array, or `out` with the result in its first element."""
        if len(args) > len(self._declared):
            args = without_extras(self._declared, args)
        first = leading_array(self._declared, args)
        if out is None:
            allocator = allocator or self._allocator or getattr(first, "allocator", None)
            out = GPUArray._result((), self.dtype_out, allocator)
        elif out.dtype != self.dtype_out or not out.size:
            raise ValueError(f"out must have an element of {self.dtype_out}")
        if not self._reduce_by_engine(args, first, out, stream):
            self._reduce_in_passes(args, first.size, out, stream)
        return out  # type: ignore[no-any-return]

    def _reduce_by_engine(self, args: Sequence[Any], first: Any, out: Any, stream: Any) -> bool:
        if self._engine is not None:
            with running_on(stream) as queue:
                target = view_at(out.ptr, (), carrier_of(self.dtype_out), queue)
                # By this input the engine sizes each thread's run, so that a warp's loads coalesce.
                address = int(first.gpudata or 0)
                word = np.dtype(f"V{math.gcd(first.dtype.itemsize, address, 16)}")
                unread = view_at(address, (first.size,), carrier_of(word), queue)
                try:
                    self._engine(unread, *map(carried, self._declared, args), out=target)
                except hk.CompileError:  # the program's names may clash with the engine's
                    self._engine = None
        return self._engine is not None

    @functools.cached_property
    def _pass(self) -> ElementwiseKernel:
        """Element i of pycuda_out gets every n-th term: of the map, or else of the last pass."""
        texts, dtype = self._texts, self.dtype_out
        own: list[VectorArg | ScalarArg] = [
            VectorArg(dtype, "pycuda_out"),
            VectorArg(dtype, "pycuda_in"),
            ScalarArg(np.uintp, "pycuda_count"),
            ScalarArg(bool, "pycuda_maps"),
        ]
        term = (
            f"pycuda_maps ? {texts.call('map', 'pycuda_k', 'pycuda_count')} : pycuda_in[pycuda_k]"
        )
        operation = f"""
            out_type pycuda_total = {texts.call("neutral")};
            for (size_t pycuda_k = i; pycuda_k < pycuda_count; pycuda_k += n)
                pycuda_total = {texts.call("combine", "pycuda_total", term)};
            pycuda_out[i] = pycuda_total"""
        arguments = own + self._declared
        return ElementwiseKernel(arguments, operation, *self._settings, preamble=texts.source)

    def _reduce_in_passes(self, args: Sequence[Any], size: int, out: Any, stream: Any) -> None:
        """For what the engine does not take."""
        result = GPUArray((), self.dtype_out, gpudata=out.ptr)
        terms, maps = result, True
        while maps or terms is not result:
            (blocks, _), (threads, _, _) = splay(size)
            width = min(-(-size // _RUN), blocks * threads)
            totals = GPUArray._result(width, self.dtype_out) if width > 1 else result
            self._pass(totals, terms, size, maps, *args, stream=stream)
            terms, size, maps = totals, width, False


@functools.cache
def _of_products(
    dtype: Any, neutral: str, reduce_expr: str, subset: Any, *factors: Any
) -> ReductionKernel:
    """Reduces the product of arrays, which follow an array of indices if `subset` is a dtype."""
    arrays = [VectorArg(dtype if each is None else each, f"x{k}") for k, each in enumerate(factors)]
    index = "i" if subset is None else "subset[i]"
    product = " * ".join(f"out_type({each.name}[{index}])" for each in arrays)
    indices = [] if subset is None else [VectorArg(subset, "subset")]
    return ReductionKernel(dtype, neutral, reduce_expr, product, indices + arrays)


def get_subset_sum_kernel(dtype_out: Any, dtype_subset: Any, dtype_in: Any) -> ReductionKernel:
    dtype_out = dtype_in if dtype_out is None else dtype_out
    return _of_products(dtype_out, "0", "a + b", dtype_subset, dtype_in)


def get_sum_kernel(dtype_out: Any, dtype_in: Any) -> ReductionKernel:
    return get_subset_sum_kernel(dtype_out, None, dtype_in)


def get_subset_dot_kernel(
    dtype_out: Any, dtype_subset: Any, dtype_a: Any = None, dtype_b: Any = None
) -> ReductionKernel:
    dtype_out = dtype_a if dtype_out is None else dtype_out
    dtype_b = dtype_a if dtype_b is None else dtype_b
    return _of_products(dtype_out, "0", "a + b", dtype_subset, dtype_a, dtype_b)


def get_dot_kernel(dtype_out: Any, dtype_a: Any = None, dtype_b: Any = None) -> ReductionKernel:
    return get_subset_dot_kernel(dtype_out, None, dtype_a, dtype_b)


def get_minmax_neutral(what: str, dtype: Any) -> str:
    if what not in ("min", "max"):
        raise ValueError(f"what must be 'min' or 'max', not {what!r}")
    if np.dtype(dtype).kind == "f":
        return "INFINITY" if what == "min" else "-INFINITY"
    limits = np.iinfo(dtype)
    return f"({dtype_to_ctype(dtype)})({(limits.max if what == 'min' else limits.min) % 2**64}ull)"


def get_subset_minmax_kernel(what: str, dtype: Any, dtype_subset: Any) -> ReductionKernel:
    neutral = get_minmax_neutral(what, dtype)
    return _of_products(dtype, neutral, f"{what}(a, b)", dtype_subset, dtype)


def get_minmax_kernel(what: str, dtype: Any) -> ReductionKernel:
    return get_subset_minmax_kernel(what, dtype, None)
