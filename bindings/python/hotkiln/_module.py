"""Compiling, linking and loading device code."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from . import _display, _dtypes
from ._array import Array, describe, make_array
from ._creation import Shape, dimensions
from ._device import Device, DeviceLike
from ._ffi import CData, ProcessLocal, create, decode, encode, lib
from ._kernel import Kernel
from ._program import Path, Settings, image_of, listed, target_of


class _Printing:
    """The devices that have had a module which calls printf, for a notebook to wait for."""

    def __init__(self) -> None:
        self.devices: set[Device] = set()
        self.on_load: Callable[[], None] = lambda: None

    def note(self, module: Module) -> None:
        if any(b"vprintf" in image_of(program) for program in module._programs()):
            self.devices.add(module.device)
            self.on_load()


PRINTING = _Printing()


class Module(ProcessLocal):
    """CUDA C++, compiled for a device and loaded on it. `module[name]` gives a kernel.

    `options` are as for nvcc. `headers` maps names that the source can #include to their text.
    `instantiate` lists the template kernels to compile, such as "scale<float>". With `checked`,
    a launch waits for its kernel, and raises KernelFault in place of a stray access.
    `file_name` is what messages call the source.
    """

    __slots__ = ("_device", "_handle", "_kernels")
    _instead_of_pickling = "send the source, which the disk cache makes quick to compile again"

    def __init__(
        self,
        source: str,
        *,
        options: Iterable[str] = (),
        headers: Mapping[str, str] | None = None,
        include_dirs: Iterable[Path] = (),
        instantiate: Iterable[str] = (),
        checked: bool = False,
        file_name: str | None = None,
        device: DeviceLike = None,
    ) -> None:
        if isinstance(source, os.PathLike):
            raise TypeError("source must be the text itself: Module.from_file takes a path")
        device = Device(device)
        settings = Settings(options, headers, include_dirs, instantiate, checked=checked)
        self._load(device, [settings.compile(source, target_of(device), file_name)])

    @classmethod
    def from_file(
        cls,
        path: Path,
        *,
        options: Iterable[str] = (),
        headers: Mapping[str, str] | None = None,
        include_dirs: Iterable[Path] = (),
        instantiate: Iterable[str] = (),
        checked: bool = False,
        device: DeviceLike = None,
    ) -> Module:
        """Compiles a file, whose folder is searched for headers, or loads a .cubin or .ptx."""
        device = Device(device)
        settings = Settings(options, headers, include_dirs, instantiate, checked=checked)
        return cls.__new__(cls)._load(device, [settings.compile_file(path, target_of(device))])

    @classmethod
    def from_image(
        cls, image: bytes | str, *, checked: bool = False, device: DeviceLike = None
    ) -> Module:
        """Loads a cubin or PTX that was made elsewhere. Its arguments are checked by size alone."""
        settings = Settings((), None, (), (), checked=checked)
        return cls.__new__(cls)._load(Device(device), [settings.take_image(image)])

    @classmethod
    def link(
        cls,
        parts: Iterable[str | os.PathLike[str] | bytes],
        *,
        options: Iterable[str] = (),
        headers: Mapping[str, str] | None = None,
        include_dirs: Iterable[Path] = (),
        checked: bool = False,
        device: DeviceLike = None,
    ) -> Module:
        """Compiles each part as relocatable device code, and links them.

        A part is source text, a pathlib.Path, or the bytes of a relocatable cubin or PTX.
        """
        device = Device(device)
        settings = Settings(options, headers, include_dirs, (), checked=checked, relocatable=True)
        programs = [
            settings.compile_part(part, target_of(device)) for part in listed(parts, "parts")
        ]
        return cls.__new__(cls)._load(device, programs, link=True)

    def _load(self, device: Device, programs: list[CData], *, link: bool = False) -> Module:
        if link:
            handle = create("module", lib.hk_module_link, device._handle, programs, len(programs))
        else:
            handle = create("module", lib.hk_module_load, device._handle, *programs)
        self._handle, self._device = handle, device
        self._kernels: dict[str, Kernel] = {}
        PRINTING.note(self)
        return self

    def __getitem__(self, name: str) -> Kernel:
        """The kernel of that name, as the source spells it: "axpy", "ns::axpy", "scale<float>"."""
        if name not in self._kernels:
            encoded = encode(name, "a kernel's name")
            handle = create("kernel", lib.hk_module_kernel, self._handle, encoded)
            self._kernels.setdefault(name, Kernel._adopt(handle, self._device))
        return self._kernels[name]

    def __iter__(self) -> Iterator[str]:
        """The kernels' names."""
        for program in self._programs():
            for index in range(lib.hk_program_kernel_count(program)):
                yield decode(lib.hk_program_kernel_name(program, index))

    def __repr__(self) -> str:
        return f"<hotkiln.Module on {self._device}: {', '.join(self) or 'no kernels'}>"

    def _repr_html_(self) -> str:
        return _display.module_html(self)

    @property
    def device(self) -> Device:
        return self._device

    @property
    def log(self) -> str:
        """The compiler's warnings; empty if it had none."""
        return "".join(decode(lib.hk_program_log(program)) for program in self._programs())

    @property
    def image(self) -> bytes:
        """The cubin or PTX, which from_image can load."""
        programs = self._programs()
        if len(programs) != 1:
            raise ValueError("a module that was linked from several parts has no single image")
        return image_of(programs[0])

    def global_array(self, name: str, dtype: Any, shape: Shape | None = None) -> Array:
        """A __device__ or __constant__ variable as an array: by default all of it, flat."""
        dtype = _dtypes.normalise(dtype)
        encoded = encode(name, "a variable's name")
        buffer = create("buffer", lib.hk_module_global, self._handle, encoded)
        if shape is None:
            size = lib.hk_buffer_size(buffer)
            if size % dtype.itemsize:
                raise ValueError(f"{name} has {size} bytes, which is no whole number of {dtype}")
            shape = size // dtype.itemsize
        layout = describe(dtype, dimensions(shape))
        return make_array(dtype, lib.hk_array_from_buffer, buffer, 0, *layout, False)

    def _programs(self) -> list[CData]:
        count = lib.hk_module_program_count(self._handle)
        return [lib.hk_module_program(self._handle, index) for index in range(count)]
