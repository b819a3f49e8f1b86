"""Kernels: the call, prepared calls and attributes."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import hotkiln as hk

from .._arguments import pack_options
from .._dtypes import DType
from .._ffi import fetch, lib, messages, native
from .._native import Launcher
from ._arguments import PACKERS, Binding, as_prepared, parameters_of, prepared_types
from ._constants import func_cache, function_attribute
from ._errors import LogicError, attempt, check
from ._streams import Event, Stream, stream_of
from ._unsupported import refuse_textures

_quickly = native.launch_quickly

# Nothing was launched, and the general path may yet take the arguments.
_REFUSALS = (lib.HK_ERROR_TYPE, lib.HK_ERROR_VALUE, lib.HK_ERROR_OVERFLOW)

# The percentage of the cache to give to shared memory.
_CARVEOUTS = {
    func_cache.PREFER_NONE: -1,
    func_cache.PREFER_SHARED: 100,
    func_cache.PREFER_L1: 0,
    func_cache.PREFER_EQUAL: 50,
}
_OLD_NAMES = {"registers": "num_regs", "smem": "shared_size_bytes", "lmem": "local_size_bytes"}


class _Attribute:
    """A descriptor, since a class with __getattr__ is slower at finding all else."""

    def __init__(self, number: int) -> None:
        self._number = number

    def __get__(self, function: Function | None, owner: type | None = None) -> Any:
        return self if function is None else function.get_attribute(self._number)


class Function(Launcher):
    """A __global__ function, from get_function."""

    def __init__(self, kernel: hk.Kernel) -> None:
        self._kernel, self._address = kernel, kernel._address
        self._parameters = parameters_of(kernel)
        self._default_stream = kernel.device.default_stream._address
        self._types: list[DType | None] | None = None
        self._shared = 0
        super().__init__(PACKERS, self._address, self._default_stream)

    def __repr__(self) -> str:
        return f"<pycuda.driver.Function {self._kernel.signature}>"

    def _call(
        self,
        *args: Any,
        block: Any = None,
        grid: Any = (1, 1),
        stream: Stream | None = None,
        shared: int = 0,
        texrefs: Sequence[object] = (),
        time_kernel: bool = False,
    ) -> float | None:
        """Launches it. With `time_kernel`, waits and gives the seconds that it took."""
        if texrefs:
            refuse_textures()
        if not time_kernel:
            queue = self._default_stream if stream is None else stream_of(stream)._address
            status = _quickly(PACKERS, self._address, queue, args, grid, block, shared, False)
            if (status == 0 and not messages) or self._is_settled(status):
                return None
        return self._launch(args, grid, block, shared, stream, time_kernel)

    def _is_settled(self, status: int | None) -> bool:
        """Whether the quick path launched. Its failures, but for refusals, are raised."""
        if status is None or status in _REFUSALS:
            return False
        check(status)
        return True

    def _launch(
        self, args: Sequence[Any], grid: Any, block: Any, shared: Any, stream: Any, timed: bool
    ) -> float | None:
        if block is None:
            raise ValueError("the call needs a block size: pass block=(x, y, z)")
        queue = stream_of(stream, self._kernel.device)
        options = attempt(pack_options, grid, block, shared or 0, False)
        binding = Binding(self._kernel, self._parameters, args)
        for handler in binding.handlers:
            handler.pre_call(stream)
        if timed:
            attempt(queue.device.synchronize)
        start = time.perf_counter()
        kernel, count = self._kernel._handle, len(self._parameters)
        check(lib.hk_python_launch(kernel, queue._handle, options, binding.packed, count))
        if timed:
            attempt(queue.synchronize)
        seconds = time.perf_counter() - start
        for handler in binding.handlers:
            handler.post_call(stream)
        if binding.handlers and stream is None:
            attempt(queue.synchronize)
        return seconds if timed else None

    def prepare(
        self,
        arg_types: Iterable[Any],
        shared: int | None = None,
        texrefs: Sequence[object] = (),
    ) -> Function:
        """Names the arguments' types, as characters of the struct module or as dtypes."""
        if texrefs:
            refuse_textures()
        self._types = prepared_types([arg_types] if isinstance(arg_types, str) else arg_types)
        self._shared = shared or 0
        return self

    def prepared_call(self, grid: Any, block: Any, *args: Any, shared_size: int = 0) -> None:
        if self._types is not None:
            queue, shared = self._default_stream, shared_size or self._shared
            status = _quickly(PACKERS, self._address, queue, args, grid, block, shared, False)
            if (status == 0 and not messages) or self._is_settled(status):
                return
        self._launch_prepared(args, grid, block, shared_size, None)

    def prepared_async_call(
        self, grid: Any, block: Any, stream: Stream | None, *args: Any, shared_size: int = 0
    ) -> None:
        if self._types is not None:
            queue = self._default_stream if stream is None else stream_of(stream)._address
            shared = shared_size or self._shared
            status = _quickly(PACKERS, self._address, queue, args, grid, block, shared, False)
            if (status == 0 and not messages) or self._is_settled(status):
                return
        self._launch_prepared(args, grid, block, shared_size, stream)

    def prepared_timed_call(
        self, grid: Any, block: Any, *args: Any, shared_size: int = 0
    ) -> Callable[[], float]:
        """Gives a function that waits for the kernel and returns its seconds."""
        start, end = Event(), Event()
        start.record()
        self.prepared_call(grid, block, *args, shared_size=shared_size)
        end.record()
        return lambda: start.time_till(end) / 1000

    def _launch_prepared(
        self, args: Sequence[Any], grid: Any, block: Any, shared: int, stream: Stream | None
    ) -> None:
        if self._types is None:
            raise LogicError(f"{self._kernel.name} is not prepared: call prepare first")
        if len(args) != len(self._types):
            raise TypeError(
                f"{self._kernel.name} was prepared for {len(self._types)} arguments, "
                f"and is given {len(args)}"
            )
        args = list(map(as_prepared, args, self._types))
        self._launch(args, grid, block, shared or self._shared, stream, False)

    def get_attribute(self, attr: int) -> int:
        return int(attempt(fetch, "int32_t", lib.hk_kernel_attribute, self._kernel._handle, attr))

    def set_attribute(self, attr: int, value: int) -> None:
        attempt(self._kernel.set_attribute, attr, value)

    def set_cache_config(self, fc: int) -> None:
        if fc not in _CARVEOUTS:
            raise LogicError(f"invalid argument: {fc!r} is no func_cache")
        self.set_attribute(function_attribute.PREFERRED_SHARED_MEMORY_CARVEOUT, _CARVEOUTS[fc])

    def set_shared_config(self, sc: int) -> None:
        """Has no effect: the banks of every supported GPU have four bytes."""

    param_set_texref = staticmethod(refuse_textures)


for _name, _number in function_attribute.names.items():
    if _name != "MAX":
        for _spelling in (_name, _name.lower()):
            setattr(Function, _spelling, _Attribute(_number))
for _old_name, _name in _OLD_NAMES.items():
    setattr(Function, _old_name, getattr(Function, _name))
