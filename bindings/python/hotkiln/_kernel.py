"""A compiled kernel, and the launch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from . import _display
from ._arguments import PACKERS, pack_any, pack_options
from ._device import CurrentStream, Device, Stream, stream_argument
from ._ffi import (
    CData,
    CField,
    ProcessLocal,
    address_of,
    check,
    decode,
    fetch,
    integer,
    lib,
    messages,
    native,
    new_struct,
)
from ._interop import Borrowed, is_torch
from ._program import KernelResources, read_resources

Extents: TypeAlias = "int | Sequence[int]"

_launch = lib.hk_python_launch
_launch_quickly = native.launch_quickly
_DETACH_HINT = "A tensor that requires grad is read-only: to write to it, pass tensor.detach()."


class Kernel(ProcessLocal):
    """A __global__ function, from `module[name]`. Call it to launch it."""

    __slots__ = ("_address", "_current", "_device", "_handle", "_properties")
    _address: int
    _current: CurrentStream
    _device: Device
    _handle: CData
    _properties: CData

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("get a Kernel from a Module: hotkiln.Module(source)[name]")

    @classmethod
    def _adopt(cls, handle: CData, device: Device) -> Kernel:
        kernel = cls.__new__(cls)
        kernel._handle, kernel._device, kernel._current = handle, device, device._current
        kernel._address = address_of(handle)
        kernel._properties = lib.hk_kernel_get_properties(handle)
        return kernel

    def __call__(
        self,
        *args: Any,
        grid: Extents,
        block: Extents,
        shared: int = 0,
        stream: object = None,
        cooperative: bool = False,
    ) -> None:
        """Queues `grid` blocks of `block` threads, after checking `args` against the signature.

        `shared` is dynamic shared memory in bytes. `cooperative` runs all blocks at once, so that
        the grid can synchronise. The call waits only if it has NumPy arrays to copy back.
        """
        if stream is None:
            stream = self._current.stream
        elif not isinstance(stream, Stream):
            stream = stream_argument(stream, self._device)
        status = _launch_quickly(
            PACKERS, self._address, stream._address, args, grid, block, shared, cooperative
        )
        if status is None:
            self._launch_any(stream, pack_options(grid, block, shared, cooperative), args)
        elif status or messages:
            check(status)

    def _launch_any(self, stream: Stream, options: bytes, args: Sequence[Any]) -> None:
        keep_alive: list[object] = []
        packed = b""
        with Borrowed(stream) as borrowed:
            for position, arg in enumerate(args, 1):
                try:
                    packed += pack_any(arg, borrowed, keep_alive)
                except (TypeError, ValueError) as error:
                    error.args = (f"argument {position} of {self.signature}: {error}",)
                    raise
            try:
                check(_launch(self._handle, stream._handle, options, packed, len(args)))
            except (TypeError, ValueError) as error:
                if "read-only" in str(error) and any(is_torch(a) and a.requires_grad for a in args):
                    error.args = (f"{error}\n{_DETACH_HINT}",)
                raise

    def _parameters(self) -> Iterator[CData]:
        """Each one's hk_kernel_parameter."""
        for index in range(self._properties.parameter_count):
            parameter = new_struct("hk_kernel_parameter")
            check(lib.hk_kernel_get_parameter(self._handle, index, parameter))
            yield parameter

    def __repr__(self) -> str:
        return f"<hotkiln.Kernel {self.signature} on {self._device}>"

    def _repr_html_(self) -> str:
        return _display.kernel_html(self)

    @property
    def name(self) -> str:
        return decode(self._properties.name)

    @property
    def signature(self) -> str:
        """Such as "axpy(float, const float *, float *, int)"."""
        return decode(self._properties.signature)

    @property
    def device(self) -> Device:
        return self._device

    registers = CField[int]()
    max_threads_per_block = CField[int]()
    static_shared = CField[int]()
    max_dynamic_shared = CField[int]()
    local_memory = CField[int]()
    constant_memory = CField[int]()
    checked = CField[bool]()

    @property
    def unchecked(self) -> tuple[str, ...]:
        """In checked mode, what the kernel does that cannot be checked."""
        return (
            tuple(map(decode, self._properties.unchecked[0 : self._properties.unchecked_count]))
            if self._properties.unchecked
            else ()
        )

    def resources(self) -> KernelResources:
        """The compiler's report, spills included. The first call compiles the source again."""
        return read_resources(lib.hk_kernel_get_resources, self._handle)

    def occupancy(self, block: int, *, shared: int = 0) -> int:
        """How many blocks of `block` threads one multiprocessor holds at a time."""
        sizes = integer(block, "block"), integer(shared, "shared", signed=False)
        return int(fetch("int32_t", lib.hk_kernel_occupancy, self._handle, *sizes))

    def best_block_size(self, *, shared: int = 0) -> int:
        """The block size that keeps the most threads on a multiprocessor."""
        shared = integer(shared, "shared", signed=False)
        return int(fetch("int32_t", lib.hk_kernel_best_block_size, self._handle, shared))

    def set_attribute(self, number: int, value: int) -> None:
        """Sets any attribute, by its number in CUDA's CUfunction_attribute."""
        number = integer(number, "an attribute's number", bits=32)
        value = integer(value, "an attribute's value", bits=32)
        check(lib.hk_kernel_set_attribute(self._handle, number, value))
