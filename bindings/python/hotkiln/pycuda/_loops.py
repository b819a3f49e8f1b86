"""Kernels that run a program's own statement for each index."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from . import _vectors  # noqa: F401  (declarations may name its types)
from ._context import likely_device
from ._errors import warn
from ._function import Function
from ._layout import splay
from ._unsupported import refuse_textures
from .compiler import SourceModule
from .compyte.dtypes import ScalarArg, VectorArg, parse_c_arg

Declarations: TypeAlias = "str | Iterable[VectorArg | ScalarArg]"

# Programs use these variables' names. A text may end in a comment or a directive.
_KERNEL = """\
#include <pycuda-complex.hpp>
{preamble}
extern "C" __global__ void {name}({parameters}) {{
    size_t tid = threadIdx.x, cta_start = size_t(blockIdx.x) * blockDim.x;
    size_t total_threads = size_t(gridDim.x) * blockDim.x;
    {index_type} i;
    {loop_prep}
    ;
    for ({loop}) {{
        {operation}
        ;
    }}
    {after_loop}
    ;
}}
"""
_WHOLE_LOOP = "i = cta_start + tid; i < n; i += total_threads"
_RANGE_LOOP = (
    "i = start + long(cta_start + tid) * step; step < 0 ? i > stop : i < stop; "
    "i += long(total_threads) * step"
)


def parse(arguments: Declarations) -> list[VectorArg | ScalarArg]:
    if not isinstance(arguments, str):
        return list(arguments)
    plain = re.sub(r"//[^\n]*|/\*.*?\*/", " ", arguments, flags=re.DOTALL)
    return [parse_c_arg(each) for each in plain.split(",") if each.strip()]


def _module(
    arguments: Declarations,
    operation: str,
    name: str = "kernel",
    keep: bool = False,
    options: Iterable[str] | None = None,
    preamble: str = "",
    loop_prep: str = "",
    after_loop: str = "",
    *,
    use_range: bool = False,
) -> SourceModule:
    if not (isinstance(name, str) and name.isidentifier()):
        raise ValueError(f"{name!r} is no name for a kernel: use letters, digits and underscores")
    source = _KERNEL.format(
        preamble=preamble,
        name=name,
        parameters=", ".join(each.declarator() for each in parse(arguments)),
        index_type="long" if use_range else "size_t",
        loop_prep=loop_prep,
        loop=_RANGE_LOOP if use_range else _WHOLE_LOOP,
        operation=operation,
        after_loop=after_loop,
    )
    return SourceModule(source, options=options, keep=keep, no_extern_c=True)


def get_elwise_module(*args: Any, **kwargs: Any) -> SourceModule:
    """As get_elwise_kernel, but `arguments` must include `n`."""
    return _module(*args, **kwargs)


def get_elwise_range_module(*args: Any, **kwargs: Any) -> SourceModule:
    """As get_elwise_kernel, but `arguments` must include `start`, `stop` and `step`."""
    return _module(*args, **kwargs, use_range=True)


def get_elwise_kernel_and_types(
    arguments: Declarations,
    operation: str,
    name: str = "kernel",
    keep: bool = False,
    options: Iterable[str] | None = None,
    use_range: bool = False,
    **kwargs: str,
) -> tuple[SourceModule, Function, list[VectorArg | ScalarArg]]:
    bounds = [ScalarArg(np.intp, bound) for bound in ("start", "stop", "step")]
    declared = parse(arguments) + (bounds if use_range else [ScalarArg(np.uintp, "n")])
    module = _module(declared, operation, name, keep, options, use_range=use_range, **kwargs)
    function = module.get_function(name).prepare("".join(each.struct_char for each in declared))
    return module, function, declared


def get_elwise_kernel(
    arguments: Declarations,
    operation: str,
    name: str = "kernel",
    keep: bool = False,
    options: Iterable[str] | None = None,
    **kwargs: Any,
) -> Function:
    """A prepared function that takes the arguments, and then the count of elements."""
    return get_elwise_kernel_and_types(arguments, operation, name, keep, options, **kwargs)[1]


def without_extras(declared: Sequence[object], args: tuple[Any, ...]) -> tuple[Any, ...]:
    warn(f"the kernel takes {len(declared)} of these {len(args)} arguments: the rest are dropped")
    return args[: len(declared)]


def leading_array(declared: Sequence[VectorArg | ScalarArg], args: Sequence[Any]) -> Any:
    """The first array argument, which gives the count of elements. It checks them all."""
    if len(args) != len(declared):
        raise TypeError(f"the kernel takes {len(declared)} arguments, and is given {len(args)}")
    first = None
    for parameter, arg in zip(declared, args, strict=True):
        if isinstance(parameter, VectorArg):
            if not hasattr(arg, "gpudata"):
                raise TypeError(f"`{parameter.name}` must be a GPUArray, not {type(arg).__name__}")
            if hasattr(arg, "flags") and not arg.flags.forc:
                raise RuntimeError(f"`{parameter.name}` is not contiguous: pass a copy()")
            first = arg if first is None else first
    if first is None:
        raise RuntimeError("the kernel needs an array argument, to have a count of elements")
    return first


class ElementwiseKernel:
    """Runs `operation` for each index `i` of the first array. It compiles on its first call.

    `preamble` goes before the kernel, `loop_prep` before each thread's loop and `after_loop` after.
    """

    def __init__(
        self,
        arguments: Declarations,
        operation: str,
        name: str = "kernel",
        keep: bool = False,
        options: Iterable[str] | None = None,
        **kwargs: str,
    ) -> None:
        named = {"arguments": arguments, "operation": operation, "name": name}
        self.gen_kwargs: dict[str, Any] = {**named, "keep": keep, "options": options, **kwargs}
        self._compiled: dict[tuple[bool, object], Any] = {}

    get_texref = staticmethod(refuse_textures)

    def generate_stride_kernel_and_types(self, use_range: bool) -> Any:
        key = use_range, likely_device()
        if key not in self._compiled:
            self._compiled[key] = get_elwise_kernel_and_types(
                use_range=use_range, **self.gen_kwargs
            )
        return self._compiled[key]

    def __call__(
        self, *args: Any, range: slice | None = None, slice: slice | None = None, stream: Any = None
    ) -> None:
        """`range` gives the indices as they are. `slice` is applied to the first array's."""
        if range is not None and slice is not None:
            raise TypeError("give range or slice, not both")
        use_range = range is not None or slice is not None
        _, function, declared = self.generate_stride_kernel_and_types(use_range)
        declared = declared[: -3 if use_range else -1]
        if len(args) > len(declared):
            args = without_extras(declared, args)
        size = leading_array(declared, args).size
        bounds: tuple[int, ...] = (size,)
        if use_range:
            bounds = _bounds(range, size) if slice is None else slice.indices(size)
            size = _count(*bounds)
        if size:
            function.prepared_async_call(*splay(size), stream, *args, *bounds)


def _bounds(indices: Any, size: int) -> tuple[int, int, int]:
    stop = size if indices.stop is None else indices.stop
    return indices.start or 0, stop, 1 if indices.step is None else indices.step


def _count(*bounds: int) -> int:
    return len(range(*bounds))
