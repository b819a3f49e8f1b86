"""Devices, and each thread's stack of contexts. All contexts of a device are its primary one."""

from __future__ import annotations

import atexit
import operator
import threading
from typing import Any

import hotkiln as hk

from .._ffi import fetch, integer, lib
from . import _constants
from ._constants import device_attribute
from ._errors import KernelFault, LogicError, attempt, check, warn
from ._unsupported import PEERS, refusing


class _Stack(threading.local):
    def __init__(self) -> None:
        self.contexts: list[Context] = []


_stack = _Stack()


def default_device() -> hk.Device:
    return attempt(hk.Device)


def current_device() -> hk.Device:
    """The device of this thread's context, which there must be."""
    context = Context.get_current()
    if context is None:
        raise LogicError(
            "invalid device context - no currently active context: import pycuda.autoinit, or in "
            "another thread call context.push() first"
        )
    return context._device


def likely_device() -> hk.Device:
    """For calls that CUDA also allows in another library's context."""
    return _stack.contexts[-1]._device if _stack.contexts else default_device()


def init(flags: int = 0) -> None:
    """Finds the devices: the GPUs, or the CPU device where that is hotkiln's default."""
    default_device()


def get_driver_version() -> int:
    return default_device().driver_version


def get_version() -> tuple[int, int, int]:
    """The release of NVRTC that compiles for the device."""
    target = lib.hk_device_target(likely_device()._handle)
    version = attempt(fetch, "hk_compiler_info *", lib.hk_compiler_find, target).version
    return version // 1000, version % 1000 // 10, 0


class Device:
    """A device, by its number or its PCI bus id."""

    def __init__(self, number: int | str) -> None:
        if isinstance(number, str):
            number = _number_at(number)
        elif not 0 <= operator.index(number) < Device.count():
            raise LogicError(f"invalid device ordinal {number}: there are {Device.count()} devices")
        self._device = attempt(hk.Device, f"{default_device().kind}:{int(number)}")

    @staticmethod
    def count() -> int:
        kind = lib.HK_DEVICE_GPU if default_device().kind == "gpu" else lib.HK_DEVICE_CPU
        return int(attempt(fetch, "int32_t", lib.hk_device_count, kind))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self._device is other._device

    def __hash__(self) -> int:
        return hash(self._device)

    def __repr__(self) -> str:
        return f"<pycuda.driver.Device {self._device}: {self.name()}>"

    def __getattr__(self, name: str) -> Any:
        if name.upper() not in device_attribute.names:
            raise AttributeError(f"a Device has no attribute {name!r}")
        return self.get_attribute(device_attribute.names[name.upper()])

    def name(self) -> str:
        return self._device.name

    def pci_bus_id(self) -> str:
        return f"{self.pci_domain_id:04X}:{self.PCI_BUS_ID:02X}:{self.pci_device_id:02X}.0"

    def compute_capability(self) -> tuple[int, int]:
        return divmod(self._device.sm, 10)

    def total_memory(self) -> int:
        return self._device.total_memory

    def get_attribute(self, attr: int) -> int:
        value = attempt(self._device.attribute, attr)
        if attr == device_attribute.COMPUTE_MODE:
            value = _constants.compute_mode.values.get(value, value)
        return value

    def get_attributes(self) -> dict[Any, int]:
        return {attr: self.get_attribute(attr) for attr in device_attribute.values.values()}

    def make_context(self, flags: int = 0) -> Context:
        """A new context, which becomes current."""
        context = Context._of(self._device)
        context.push()
        return context

    def retain_primary_context(self) -> Context:
        """The device's primary context, which does not become current."""
        context = _primary_contexts.get(self._device)
        if context is None or not context._references:
            context = _primary_contexts[self._device] = Context._of(self._device)
        else:
            context._references += 1
        return context

    def can_access_peer(self, dev: Device) -> bool:
        return False


def _number_at(bus_id: str) -> int:
    def place(text: str) -> list[int]:
        return [0, *(int(part, 16) for part in text.partition(".")[0].split(":"))][-3:]

    for number in range(Device.count()):
        if attempt(place, bus_id) == place(Device(number).pci_bus_id()):
            return number
    raise LogicError(f"no device has the PCI bus id {bus_id}")


class Context:
    """A claim on a device's primary context, so memory and modules work in any of them."""

    _device: hk.Device
    _references: int
    _cache_config: int
    _shared_config: int

    def __init__(self) -> None:
        raise TypeError("get a Context from Device.make_context or Device.retain_primary_context")

    @classmethod
    def _of(cls, device: hk.Device) -> Context:
        _used_devices.add(device)
        context = cls.__new__(cls)
        context._device, context._references = device, 1
        context._cache_config = _constants.func_cache.PREFER_NONE
        context._shared_config = _constants.shared_config.FOUR_BYTE_BANK_SIZE
        return context

    @staticmethod
    def attach(flags: int = 0) -> Context:
        """Joins the context that another library has made current."""
        context = Context._of(likely_device())
        context.push()
        return context

    @staticmethod
    def get_current() -> Context | None:
        contexts = _stack.contexts
        while contexts and not contexts[-1]._references:
            contexts.pop()
        return contexts[-1] if contexts else None

    @staticmethod
    def _current() -> Context:
        current_device()
        return _stack.contexts[-1]

    @staticmethod
    def _activate_top() -> None:
        """Libraries such as TensorRT use whichever context the driver has as current."""
        if context := Context.get_current():
            # A failure is one that ends the GPU's use, which the call that met it has reported.
            lib.hk_device_make_current(context._device._handle)

    @property
    def handle(self) -> int:
        """The CUcontext."""
        return int(attempt(fetch, "uintptr_t", lib.hk_device_native_context, self._device._handle))

    def push(self) -> None:
        if not self._references:
            raise LogicError("cannot push a context that has been detached")
        attempt(self._device.make_current)
        _stack.contexts.append(self)

    @staticmethod
    def pop() -> None:
        if Context.get_current() is None:
            raise LogicError("cannot pop a context: this thread has none")
        _stack.contexts.pop()
        Context._activate_top()

    def detach(self) -> None:
        """Gives up the claim. A context that is current stops being so."""
        if not self._references:
            raise LogicError("cannot detach from a context that has been detached")
        if Context.get_current() is self:
            Context.pop()
        self._references -= 1
        if not self._references and Context.get_current() is None:
            _clean_up(lib.hk_pool_trim(self._device._handle))

    @staticmethod
    def get_device() -> Device:
        return Device(likely_device().ordinal)

    @staticmethod
    def synchronize() -> None:
        check(lib.hk_device_synchronize(likely_device()._handle))

    @staticmethod
    def get_limit(limit: int) -> int:
        return int(attempt(fetch, "uint64_t", lib.hk_device_limit, likely_device()._handle, limit))

    @staticmethod
    def set_limit(limit: int, value: int) -> None:
        # Since CUDA 12 a kernel cannot wait for its children, and newer GPUs refuse this limit.
        if limit != _constants.limit.DEV_RUNTIME_SYNC_DEPTH:
            value = integer(value, "the limit", signed=False)
            check(lib.hk_device_set_limit(likely_device()._handle, limit, value))

    @staticmethod
    def get_cache_config() -> int:
        return Context._current()._cache_config

    @staticmethod
    def set_cache_config(cc: int) -> None:
        Context._current()._cache_config = cc

    @staticmethod
    def get_shared_config() -> int:
        return Context._current()._shared_config

    @staticmethod
    def set_shared_config(sc: int) -> None:
        Context._current()._shared_config = sc

    def get_api_version(self) -> int:
        return 3020  # that of every context since CUDA 3.2

    enable_peer_access = disable_peer_access = staticmethod(refusing(PEERS))


_primary_contexts: dict[hk.Device, Context] = {}
_used_devices: set[hk.Device] = set()


def _clean_up(status: int) -> None:
    """As in PyCUDA, a kernel's fault that turns up only now is no exception."""
    try:
        check(status if status == lib.HK_ERROR_KERNEL_FAULT else lib.HK_OK)
    except KernelFault as fault:
        warn(str(fault))


@atexit.register
def _finish() -> None:
    """Programs often end right after a launch, and expect what it prints."""
    for device in list(_used_devices):
        _clean_up(lib.hk_device_synchronize(device._handle))


def initialize_profiler(config_file: str, output_file: str, output_mode: int) -> None:
    """Has no effect, as in CUDA 12: the profiler that runs the program is set up by itself."""


def start_profiler() -> None:
    check(lib.hk_device_set_profiling(likely_device()._handle, True))


def stop_profiler() -> None:
    check(lib.hk_device_set_profiling(likely_device()._handle, False))
