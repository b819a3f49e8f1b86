"""The array class: transfers, views and conversions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

import hotkiln as hk

from .._dtypes import HostArray
from ._arguments import quick
from ._arithmetic import Arithmetic, result_for
from ._layout import shape_of, strides_in, strides_like
from ._memory import mem_alloc
from ._storage import (
    Allocator,
    Storage,
    compute,
    convert,
    device_dtype,
    flat_view,
    running_on,
    view_of,
)
from ._transfers import host_like, transfer
from ._unsupported import refuse_textures


def _is_async(async_: bool, keywords: dict[str, Any]) -> bool:
    """`async` was the keyword's name before Python reserved it."""
    async_ = keywords.pop("async", async_)
    if keywords:
        raise TypeError(f"unexpected keyword arguments: {', '.join(keywords)}")
    return bool(async_)


def _as_array(source: Any) -> Any:
    return source if isinstance(source, Storage) else np.asarray(source)


def _is_basic_index(item: Any) -> bool:
    is_integer = isinstance(item, (int, np.integer)) and not isinstance(item, bool)
    return is_integer or item is None or item is Ellipsis or isinstance(item, slice)


class GPUArray(Arithmetic):
    """An n-dimensional array in device memory, which `allocator` gives unless `gpudata` does."""

    def _require_match(self, other: Any, dtype_error: type[Exception]) -> None:
        if other.size != self.size:
            raise ValueError(f"the arrays must have one size, not {self.size} and {other.size}")
        if other.dtype != self.dtype:
            raise dtype_error(f"the arrays must have one dtype, not {self.dtype} and {other.dtype}")

    def set(self, ary: Any, async_: bool = False, stream: Any = None, **kwargs: Any) -> None:
        """Copies from an array of the same size and dtype."""
        ary = _as_array(ary)
        self._require_match(ary, ValueError)
        is_async = _is_async(async_, kwargs)
        transfer(self, ary, stream if is_async else None, wait=not is_async)

    def set_async(self, ary: Any, stream: Any = None) -> None:
        self.set(ary, True, stream)

    def get(
        self,
        ary: Any = None,
        pagelocked: bool = False,
        async_: bool = False,
        stream: Any = None,
        **kwargs: Any,
    ) -> HostArray:
        """Copies into `ary`, or into a new NumPy array."""
        host: HostArray = host_like(self, pagelocked=pagelocked) if ary is None else ary
        self._require_match(host, TypeError)
        is_async = _is_async(async_, kwargs)
        # Programs read a new array at once: CUDA's copy to pageable memory waits.
        wait = not is_async or (ary is None and not pagelocked)
        transfer(host, self, stream if is_async else None, wait=wait)
        return host

    def get_async(self, stream: Any = None, ary: Any = None) -> HostArray:
        return self.get(ary, async_=True, stream=stream)

    def _copy(self, stream: Any) -> GPUArray:
        result: GPUArray = result_for(None, self)
        transfer(result, self, stream)
        return result

    def copy(self) -> GPUArray:
        return self._copy(None)

    def __reduce__(self) -> tuple[Any, ...]:
        return to_gpu, (self.get(),)

    def __str__(self) -> str:
        return str(self.get())

    def __repr__(self) -> str:
        return repr(self.get())

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a 0-dimensional array has no len()")
        return self.shape[0]

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(f"the truth of {self.size} elements is ambiguous: use any() or all()")
        return bool(self.get())

    def fill(self, value: Any, stream: Any = None) -> GPUArray:
        with running_on(stream) as queue:
            if isinstance(value, Storage):
                value = view_of(value, queue)
            elif self.dtype.names and isinstance(value, tuple):
                value = np.array(value, self.dtype).view(device_dtype(self.dtype))
            else:
                value = np.asarray(value).astype(self.dtype).view(device_dtype(self.dtype))
            view_of(self, queue)[...] = value
        return self

    def astype(self, dtype: Any, stream: Any = None) -> GPUArray:
        if np.dtype(dtype) == self.dtype:
            return self._copy(stream)
        result: GPUArray = result_for(dtype, self)
        return compute(convert, result, self, stream=stream)

    def reverse(self, stream: Any = None) -> GPUArray:
        """A copy with the elements in the opposite order."""
        result: GPUArray = result_for(None, self)
        with running_on(stream) as queue:
            view_of(result, queue).assign(hk.flip(view_of(self, queue)))
        return result

    def any(self, stream: Any = None, allocator: Allocator | None = None) -> GPUArray:
        return reduced(hk.any, bool, [self], stream, allocator)

    def all(self, stream: Any = None, allocator: Allocator | None = None) -> GPUArray:
        return reduced(hk.all, bool, [self], stream, allocator)

    def _part(self, part: Callable[[hk.Array], hk.Array]) -> GPUArray:
        result: GPUArray = result_for(self._real_dtype(), self)
        return compute(lambda z, out: out.assign(part(z)), result, self)

    @property
    def real(self) -> GPUArray:
        """A copy, unless the array is real."""
        return self._part(hk.real) if self.dtype.kind == "c" else self

    @property
    def imag(self) -> GPUArray:
        return self._part(hk.imag) if self.dtype.kind == "c" else result_for(None, self).fill(0)

    def conj(self, out: GPUArray | None = None) -> GPUArray:
        if out is None and self.dtype.kind != "c":
            return self
        return compute(hk.conj, result_for(None, self) if out is None else out, self)

    conjugate = conj
    bind_to_texref = bind_to_texref_ext = refuse_textures

    def _view(self, shape: Any, strides: Any, dtype: Any = None, offset: int = 0) -> GPUArray:
        owner = self.base if isinstance(self.base, Storage) and type(self.gpudata) is int else self
        dtype = self.dtype if dtype is None else dtype
        return GPUArray(shape, dtype, self.allocator, owner, self.ptr + offset, strides)

    def reshape(self, *shape: Any, order: str = "C") -> GPUArray:
        """The same memory in a new shape, read in `order`. It never copies."""
        if not self.flags.forc:
            raise RuntimeError("only a contiguous array can be reshaped: copy() it first")
        sizes = list(shape_of(shape[0] if len(shape) == 1 else shape))
        if sizes.count(-1) == 1 and 0 not in sizes:
            sizes[sizes.index(-1)] = self.size // -math.prod(sizes)
        if math.prod(sizes) != self.size or min(sizes, default=0) < 0:
            raise ValueError(f"cannot give {self.size} elements the shape {shape}")
        strides = strides_in(order, tuple(sizes), self.dtype.itemsize)
        if (tuple(sizes), strides) == (self.shape, self.strides):
            return self
        return self._view(sizes, strides)

    def ravel(self, order: str = "C") -> GPUArray:
        return self.reshape(self.size, order=order)

    def view(self, dtype: Any = None) -> GPUArray:
        """The same bytes as another dtype. The innermost axis takes up a change of size."""
        dtype = np.dtype(self.dtype if dtype is None else dtype)
        shape, strides = list(self.shape), list(self.strides)
        if dtype.itemsize != self.dtype.itemsize:
            inner = [axis for axis, step in enumerate(strides) if step == self.dtype.itemsize]
            if not inner or shape[inner[-1]] * self.dtype.itemsize % dtype.itemsize:
                raise ValueError(f"no contiguous axis of the array divides into {dtype}")
            shape[inner[-1]] = shape[inner[-1]] * self.dtype.itemsize // dtype.itemsize
            strides[inner[-1]] = dtype.itemsize
        return self._view(shape, strides, dtype)

    def _with_axes(self, axes: Sequence[int]) -> GPUArray:
        return self._view([self.shape[a] for a in axes], [self.strides[a] for a in axes])

    def squeeze(self) -> GPUArray:
        return self._with_axes([axis for axis, size in enumerate(self.shape) if size != 1])

    def transpose(self, axes: Sequence[int] | None = None) -> GPUArray:
        every = list(range(self.ndim))
        axes = every[::-1] if axes is None else [a + self.ndim * (a < 0) for a in shape_of(axes)]
        if sorted(axes) != every:
            raise ValueError(f"axes must name each of the array's {self.ndim} axes once")
        return self._with_axes(axes)

    @property
    def T(self) -> GPUArray:
        return self.transpose()

    def __getitem__(self, index: Any) -> GPUArray:
        """A view, even of one element."""
        items = index if isinstance(index, tuple) else (index,)
        if not all(map(_is_basic_index, items)):
            raise IndexError("a GPUArray takes integers, slices, ... and None: see gpuarray.take")
        items = items if Ellipsis in items else (*items, ...)
        with running_on(None) as queue:
            part = view_of(self, queue)[items]
        strides = list(part.strides)
        axes = [item for item in items if not isinstance(item, (int, np.integer))]
        for axis, item in enumerate(axes):
            if item is None:  # NumPy's stride, where hotkiln has another
                strides[axis if Ellipsis in axes[axis:] else axis - len(axes)] = 0
        return self._view(part.shape, strides, offset=part.address - self.ptr)

    def __setitem__(self, index: Any, value: Any) -> None:
        target = self[index]
        if not isinstance(value, (Storage, np.ndarray, list)) or getattr(value, "shape", 1) == ():
            target.fill(value)
            return
        source: Any = np.array(value, self.dtype) if isinstance(value, list) else value
        if source.shape != target.shape:
            raise ValueError(f"cannot assign the shape {source.shape} to {target.shape}")
        target._require_match(source, TypeError)
        if not isinstance(source, GPUArray):
            target.set(source)
        elif abs(source.ptr - target.ptr) >= target.nbytes:
            transfer(target, source)
        elif (source.ptr, source.strides) != (target.ptr, target.strides):  # `x[key] += y` is done
            transfer(target, source.copy())


quick(GPUArray)


def to_gpu_async(ary: Any, allocator: Allocator | None = mem_alloc, stream: Any = None) -> GPUArray:
    ary = _as_array(ary)
    result = GPUArray._result(ary.shape, ary.dtype, allocator, strides_like(ary, ary.itemsize))
    transfer(result, ary, stream)
    return result


def to_gpu(ary: Any, allocator: Allocator | None = mem_alloc) -> GPUArray:
    """A copy on the device, with the axes in the same order in memory."""
    ary = _as_array(ary)
    result = GPUArray._result(ary.shape, ary.dtype, allocator, strides_like(ary, ary.itemsize))
    result.set(ary)
    return result


# Pickles name these, so they show the module that is public.
GPUArray.__module__ = to_gpu.__module__ = f"{__package__}.gpuarray"


def reduced(
    function: Callable[..., Any],
    dtype: Any,
    arrays: Sequence[Storage],
    stream: Any,
    allocator: Allocator | None = None,
    subset: Storage | None = None,
) -> GPUArray:
    """A reduction of hotkiln over the flat arrays, or over their elements at `subset`."""
    result = GPUArray._result((), dtype, allocator or arrays[0].allocator)
    with running_on(stream) as queue:
        terms = [flat_view(array, queue) for array in arrays]
        if subset is not None:
            terms = [hk.take(each, flat_view(subset, queue)) for each in terms]
        function(*terms, out=view_of(result, queue))
    return result
