"""Running totals by a program's own associative expression."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np

import hotkiln as hk

from ._errors import warn
from ._folds import Texts, carrier_of, suits_engines
from ._gpuarray import GPUArray
from ._loops import ElementwiseKernel
from ._storage import running_on, view_at
from .compyte.dtypes import dtype_to_ctype

__all__ = ["ExclusiveScanKernel", "InclusiveScanKernel"]

_RUN = 32  # elements for each thread in a pass


class _ScanKernel:
    _is_exclusive: bool

    def __init__(
        self,
        dtype: Any,
        scan_expr: str,
        neutral: object = None,
        name_prefix: str = "scan",
        options: Iterable[str] | None = None,
        preamble: str = "",
        devices: object = None,
    ) -> None:
        if self._is_exclusive and neutral is None:
            raise ValueError("an exclusive scan starts with the neutral element: give one")
        self.dtype = np.dtype(dtype)
        self._texts = texts = Texts(self.dtype, [], preamble)
        texts.define("combine", scan_expr, a="out_type", b="out_type")
        if self._is_exclusive:
            texts.define("neutral", neutral)
        self._name, self._options = name_prefix, options
        self._engine: hk.Scan | None = None
        if suits_engines([self.dtype], options):
            carrier = carrier_of(self.dtype).name
            self._engine = hk.Scan(
                f"{carrier} pycuda_term",
                carrier,
                "pycuda_term",
                texts.engine_combine,
                texts.engine_call("neutral") if self._is_exclusive else None,
                exclusive=self._is_exclusive,
                preamble=texts.engine_preamble,
            )

    def __call__(
        self, input_ary: GPUArray, output_ary: Any = None, allocator: Any = None, stream: Any = None
    ) -> GPUArray:
        """Works in place, unless `output_ary` is an array or "new"."""
        out: GPUArray = input_ary if output_ary is None else output_ary
        if isinstance(output_ary, str) and output_ary == "new":
            layout = allocator or input_ary.allocator, input_ary.strides
            out = GPUArray._result(input_ary.shape, input_ary.dtype, *layout)
        if out.shape != input_ary.shape:
            raise ValueError(f"the output has the shape {out.shape}, not {input_ary.shape}")
        for array in (input_ary, out):
            if not array.flags.forc:
                raise RuntimeError("a scan needs contiguous arrays: pass a copy()")
            if array.dtype.itemsize != self.dtype.itemsize:
                raise TypeError(f"the scan is for {self.dtype}, and is given {array.dtype}")
            if array.dtype != self.dtype and {array.dtype.kind, self.dtype.kind} != {"i", "u"}:
                warn(f"the scan reads an array of {array.dtype} as {self.dtype}")
        if out.size and not self._scan_by_engine(input_ary, out, stream):
            self._scan_in_passes(input_ary, out, self._is_exclusive, stream)
        return out

    def _scan_by_engine(self, terms: GPUArray, out: GPUArray, stream: Any) -> bool:
        if self._engine is not None:
            with running_on(stream) as queue:
                carrier = carrier_of(self.dtype)
                source, target = (view_at(x.ptr, (x.size,), carrier, queue) for x in (terms, out))
                try:
                    self._engine(source, out=target)
                except hk.CompileError:  # the program's names may clash with the engine's
                    self._engine = None
        return self._engine is not None

    @functools.cached_property
    def _pass(self) -> ElementwiseKernel:
        """Thread i totals run i, or with `writes` scans it, from the total of the runs before."""
        kind = dtype_to_ctype(self.dtype)
        arguments = (
            f"{kind} *totals, {kind} *terms, {kind} *out, size_t count, bool writes, bool exclusive"
        )
        start = "pycuda_neutral()" if self._is_exclusive else "terms[0]"
        operation = f"""
            bool is_started = writes && i > 0;
            out_type total = is_started ? totals[i - 1] : {start};
            for (size_t k = i * {_RUN}; k < count && k < (i + 1) * {_RUN}; k++) {{
                const out_type term = terms[k], before = total;
                total = is_started ? pycuda_combine(total, term) : term;
                is_started = true;
                if (writes) out[k] = exclusive ? before : total;
            }}
            if (!writes) totals[i] = total"""
        settings = self._name, False, self._options
        return ElementwiseKernel(arguments, operation, *settings, preamble=self._texts.source)

    def _scan_in_passes(self, terms: GPUArray, out: GPUArray, exclusive: bool, stream: Any) -> None:
        """For what the engine does not take."""
        totals = GPUArray._result(-(-terms.size // _RUN), self.dtype)
        if totals.size > 1:
            self._pass(totals, terms, out, terms.size, False, False, stream=stream)
            self._scan_in_passes(totals, totals, False, stream)
        self._pass(totals, terms, out, terms.size, True, exclusive, stream=stream)


class InclusiveScanKernel(_ScanKernel):
    """Each result includes its own element. `scan_expr` joins `a` and the later `b`."""

    _is_exclusive = False


class ExclusiveScanKernel(_ScanKernel):
    """Each result is of the elements before its own, so the first is `neutral`."""

    _is_exclusive = True
