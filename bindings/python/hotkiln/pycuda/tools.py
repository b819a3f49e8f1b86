"""Choosing a device, memoising by context, pools, C type names and helpers for tests."""

from __future__ import annotations

import functools
import os
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ._context import Context, Device, default_device
from ._occupancy import DeviceData, OccupancyRecord
from ._pools import (
    DeviceMemoryPool,
    PageLockedAllocator,
    PageLockedMemoryPool,
    PooledDeviceAllocation,
    PooledHostAllocation,
    bitlog2,
)
from .compyte.dtypes import (
    DTYPE_TO_NAME,
    NAME_TO_DTYPE,
    Argument,
    ScalarArg,
    VectorArg,
    dtype_to_ctype,
    get_arg_type,
    get_or_register_dtype,
    parse_c_arg,
    register_dtype,
)

__all__ = [
    "DTYPE_TO_NAME",
    "NAME_TO_DTYPE",
    "Argument",
    "DeviceData",
    "DeviceMemoryPool",
    "OccupancyRecord",
    "PageLockedAllocator",
    "PageLockedMemoryPool",
    "PooledDeviceAllocation",
    "PooledHostAllocation",
    "ScalarArg",
    "VectorArg",
    "bitlog2",
    "clear_context_caches",
    "context_dependent_memoize",
    "dtype_to_ctype",
    "get_arg_type",
    "get_default_device",
    "get_or_register_dtype",
    "init_cuda_context_fixture",
    "make_default_context",
    "mark_cuda_test",
    "parse_c_arg",
    "register_dtype",
]

_memos: weakref.WeakKeyDictionary[Context, dict[object, Any]] = weakref.WeakKeyDictionary()


def get_default_device(default: int | None = 0) -> Device:
    """The one that CUDA_DEVICE or ~/.cuda-device names, else `default`; None is hotkiln's."""
    choice = os.environ.get("CUDA_DEVICE")
    if choice is None and os.path.isfile(path := os.path.expanduser("~/.cuda-device")):
        with open(path) as file:
            choice = file.read()
    if choice is None:
        return Device(default_device().ordinal if default is None else default)
    if not choice.strip().isdecimal():
        raise TypeError(f"CUDA_DEVICE or ~/.cuda-device must be a device's number, not {choice!r}")
    return Device(int(choice))


def make_default_context(ctx_maker: Callable[[Device], Context] | None = None) -> Context:
    """A context on the default device. It becomes current."""
    return (ctx_maker or Device.make_context)(get_default_device(None))


def context_dependent_memoize(func: Callable[..., Any]) -> Callable[..., Any]:
    """Remembers results by the arguments and the current context."""

    @functools.wraps(func)
    def memoized(*args: Any, **kwargs: Any) -> Any:
        context = Context.get_current()
        if context is None:
            return func(*args, **kwargs)
        memo = _memos.setdefault(context, {})
        key = func, args, frozenset(kwargs.items())
        if key not in memo:
            memo[key] = func(*args, **kwargs)
        return memo[key]

    return memoized


def clear_context_caches() -> None:
    _memos.clear()


def init_cuda_context_fixture() -> Iterator[None]:
    """The body of a pytest fixture that gives a test a context of its own."""
    context = make_default_context()
    try:
        yield
    finally:
        while Context.get_current() not in (context, None):
            Context.pop()
        if Context.get_current() is context:
            context.pop()
        clear_context_caches()


def mark_cuda_test(func: Callable[..., Any]) -> Any:
    """Gives a test a context of its own, and pytest's mark `cuda`."""
    test = contextmanager(init_cuda_context_fixture)()(func)
    try:
        import pytest
    except ImportError:
        return test
    return pytest.mark.cuda(test)
