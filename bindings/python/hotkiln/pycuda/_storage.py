"""What a GPUArray is made of, and how hotkiln's operations reach it."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

import hotkiln as hk

from .._arguments import pack_pointer
from .._array import describe, make_array
from .._dtypes import CODES, DType
from .._ffi import ffi, lib
from ._errors import translate, warn
from ._layout import ArrayFlags, flags_of, shape_of, splay, strides_in
from ._memory import DeviceAllocation, address_of, allocate, mem_alloc
from ._streams import stream_of

Allocator = Callable[[int], Any]
Stored = TypeVar("Stored", bound="Storage")


def _unzeroed(size: int) -> DeviceAllocation:
    allocation = DeviceAllocation.__new__(DeviceAllocation)
    allocation._hold(allocate(size), size)
    return allocation


class Storage:
    """Plain attributes describe the memory, since programs assign to them."""

    def __init__(
        self,
        shape: Any,
        dtype: Any,
        allocator: Allocator | None = mem_alloc,
        base: Any = None,
        gpudata: Any = None,
        strides: Sequence[int] | None = None,
        order: str = "C",
    ) -> None:
        self.shape = shape_of(shape)
        self.dtype: DType = np.dtype(dtype)
        if min(self.shape, default=0) < 0:
            raise ValueError(f"negative dimensions are not allowed: the shape is {self.shape}")
        if self.dtype.hasobject:
            raise ValueError("a GPUArray cannot hold Python objects: convert them to numbers")
        self.itemsize = self.dtype.itemsize
        if strides is None:
            self.strides = strides_in(order, self.shape, self.itemsize)
        else:
            self.strides = shape_of(strides)
            if len(self.strides) != len(self.shape):
                raise ValueError(f"the strides {self.strides} do not fit the shape {self.shape}")
        self.size = self.mem_size = math.prod(self.shape)
        self.nbytes = self.size * self.itemsize
        self.allocator = allocator or mem_alloc
        self.base = base
        if gpudata is None and self.size:
            last = sum(map(operator.mul, self.shape, self.strides)) - sum(self.strides)
            gpudata = self.allocator(max(last + self.itemsize, self.nbytes))
        self.gpudata = gpudata

    @classmethod
    def _result(
        cls: type[Stored],
        shape: Any,
        dtype: Any,
        allocator: Allocator | None = None,
        strides: Sequence[int] | None = None,
        order: str = "C",
    ) -> Stored:
        """An array that is about to be overwritten, which mem_alloc need not zero."""
        allocator = allocator or mem_alloc
        first = _unzeroed if allocator is mem_alloc else allocator
        array = cls(shape, dtype, allocator=first, strides=strides, order=order)
        array.allocator = allocator
        return array

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def flags(self) -> ArrayFlags:
        return flags_of(tuple(self.shape), tuple(self.strides), self.dtype.itemsize)

    @property
    def ptr(self) -> int:
        data = self.gpudata
        return address_of(data) if isinstance(data, DeviceAllocation) else int(data or 0)

    @property
    def _grid(self) -> tuple[int, int]:
        return splay(self.mem_size)[0]

    @property
    def _block(self) -> tuple[int, int, int]:
        return splay(self.mem_size)[1]

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "version": 3,
            "shape": self.shape,
            "strides": self.strides,
            "typestr": self.dtype.str,
            "descr": self.dtype.descr,
            "data": (self.ptr, False),
            "stream": None,
        }

    @property
    def _argument(self) -> bytes:
        """For a launch's quick path, which needs to know where the allocation ends."""
        owner = self.base if isinstance(self.base, Storage) else self
        memory = owner.gpudata
        if not isinstance(memory, DeviceAllocation) or memory._buffer is None:
            return b""
        offset = int(self.gpudata or 0) - memory._address
        if not 0 <= offset < memory._size:
            return b""
        code = CODES.get(self.dtype, lib.HK_VOID)
        return pack_pointer(memory._address + offset, memory._size - offset, code)


def device_dtype(dtype: DType) -> DType:
    """To hotkiln, what is no number is a record of bytes: it can be moved, whatever its fields."""
    return dtype if dtype in CODES else np.dtype([("bytes", np.uint8, (dtype.itemsize,))])


@functools.lru_cache(maxsize=256)  # the pool gives the same addresses again and again
def view_at(
    address: int, shape: tuple[int, ...], dtype: DType, queue: hk.Stream, strides: Any = None
) -> hk.Array:
    """It belongs to `queue` and owns nothing, so it orders no streams that PyCUDA leaves apart."""
    dtype = device_dtype(dtype)
    place = queue._handle, lib.HK_MEMORY_DEVICE, address
    layout = describe(dtype, shape, strides)
    return make_array(dtype, lib.hk_array_wrap, *place, *layout, False, ffi.NULL, ffi.NULL)


def view_of(array: Storage, queue: hk.Stream) -> hk.Array:
    return view_at(array.ptr, tuple(array.shape), array.dtype, queue, tuple(array.strides))


def flat_view(array: Storage, queue: hk.Stream) -> hk.Array:
    """The elements in their order in memory; if they have gaps, a copy in C order."""
    if array.flags.forc:
        return view_at(array.ptr, (array.size,), array.dtype, queue)
    return hk.ravel(view_of(array, queue))


class running_on:
    """Sends hotkiln's operations to that stream, and gives their failures PyCUDA's classes."""

    def __init__(self, stream: object) -> None:
        self._queue = stream_of(stream)

    def __enter__(self) -> hk.Stream:
        return self._queue.__enter__()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._queue.__exit__()
        if isinstance(error, hk.Error):
            raise translate(error) from None


def warn_of_mixed_orders(first: Any, *others: Any) -> None:
    for other in others:
        if other.shape == first.shape and other.flags.c_contiguous != first.flags.c_contiguous:
            warn(
                "arrays in C and in Fortran order are paired by their places in memory, as in "
                "PyCUDA, and not by their indices: give them one order"
            )
            return


def compute(
    function: Callable[..., Any], out: Stored, *operands: Any, stream: object = None
) -> Stored:
    """Runs a pointwise function of hotkiln, and converts its result to `out`'s dtype as C would."""
    arrays = [x for x in operands if isinstance(x, Storage) and x.shape]
    is_flat = out.flags.forc and all(x.size == out.size and x.flags.forc for x in arrays)
    if is_flat and out.ndim > 1:
        warn_of_mixed_orders(out, *arrays)
    view = flat_view if is_flat else view_of
    with running_on(stream) as queue:
        values = [view(x, queue) if isinstance(x, Storage) else x for x in operands]
        target = view(out, queue)
        try:
            function(*values, out=target)
        except TypeError:  # NumPy's rules refuse the conversion; any other cause comes again
            target.assign(hk.broadcast_to(function(*values), target.shape))
    return out


def convert(source: hk.Array, out: hk.Array) -> None:
    """astype, as a function for `compute`."""
    out.assign(source)
