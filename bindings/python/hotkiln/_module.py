"""Compiling, linking and loading device code."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from . import _dtypes
from ._array import Array, describe, make_array
from ._creation import Shape, dimensions
from ._device import Device, DeviceLike
from ._ffi import CData, ProcessLocal, T, create, decode, encode, ffi, lib, prepare_library
from ._kernel import Kernel

Path: TypeAlias = "str | os.PathLike[str]"

_IMAGE_SUFFIXES = (".cubin", ".ptx")


class Module(ProcessLocal):
    """CUDA C++, compiled for a device and loaded on it. `module[name]` gives a kernel.

    `options` are as for nvcc. `headers` maps names that the source can #include to their text.
    `instantiate` lists the template kernels to compile, such as "scale<float>". With `checked`,
    a launch waits for its kernel, and raises KernelFault in place of a stray access.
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
        device: DeviceLike = None,
    ) -> None:
        if isinstance(source, os.PathLike):
            raise TypeError("source must be the text itself: Module.from_file takes a path")
        device = Device(device)
        settings = _Settings(options, headers, include_dirs, instantiate, checked=checked)
        self._load(device, [settings.compile(source, device)])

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
        settings = _Settings(options, headers, include_dirs, instantiate, checked=checked)
        return cls.__new__(cls)._load(device, [settings.compile_file(path, device)])

    @classmethod
    def from_image(
        cls, image: bytes | str, *, checked: bool = False, device: DeviceLike = None
    ) -> Module:
        """Loads a cubin or PTX that was made elsewhere. Its arguments are checked by size alone."""
        settings = _Settings((), None, (), (), checked=checked)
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
        settings = _Settings(options, headers, include_dirs, (), checked=checked, relocatable=True)
        programs = [settings.compile_part(part, device) for part in _listed(parts, "parts")]
        return cls.__new__(cls)._load(device, programs, link=True)

    def _load(self, device: Device, programs: list[CData], *, link: bool = False) -> Module:
        if link:
            handle = create("module", lib.hk_module_link, device._handle, programs, len(programs))
        else:
            handle = create("module", lib.hk_module_load, device._handle, *programs)
        self._handle, self._device = handle, device
        self._kernels: dict[str, Kernel] = {}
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
        size = ffi.new("size_t *")
        data = lib.hk_program_image(programs[0], size)
        return bytes(ffi.buffer(data, size[0]))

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


class _Settings:
    """An hk_compile_options, and the memory that it points to."""

    def __init__(
        self,
        options: Iterable[str],
        headers: Mapping[str, str] | None,
        include_dirs: Iterable[Path],
        instantiate: Iterable[str],
        *,
        checked: bool,
        relocatable: bool = False,
    ) -> None:
        if not isinstance(headers, Mapping | None):
            raise TypeError("headers must be a dict from each header's name to its text")
        prepare_library()
        self._memory: list[CData] = []
        self._c = c = ffi.new("hk_compile_options *")
        lib.hk_compile_options_init_sized(c, ffi.sizeof("hk_compile_options"))
        c.relocatable, c.checked = relocatable, bool(checked)
        c.options, c.option_count = self._strings(_listed(options, "options"), "an option")
        folders = map(os.fsencode, _listed(include_dirs, "include_dirs"))
        c.include_dirs, c.include_dir_count = self._strings(folders, "an include folder")
        templates = _listed(instantiate, "instantiate")
        c.instantiate, c.instantiate_count = self._strings(templates, "a template's name")
        pairs = [
            (self._string(name, "a header's name"), self._string(text, f"the header {name}"))
            for name, text in (headers or {}).items()
        ]
        c.headers, c.header_count = self._new("hk_header[]", pairs), len(pairs)

    def compile(self, source: str, device: Device) -> CData:
        target = lib.hk_device_target(device._handle)
        return create("program", lib.hk_program_compile, encode(source, "source"), self._c, target)

    def compile_file(self, path: Path, device: Device) -> CData:
        name = encode(os.fsencode(path), "a path")
        with open(path, "rb") as file:  # also for a source, to get Python's own kinds of OSError
            if os.fsdecode(name).endswith(_IMAGE_SUFFIXES):
                return self.take_image(file.read())
        target = lib.hk_device_target(device._handle)
        return create("program", lib.hk_program_compile_file, name, self._c, target)

    def compile_part(self, part: str | os.PathLike[str] | bytes, device: Device) -> CData:
        if isinstance(part, os.PathLike):
            return self.compile_file(part, device)
        return self.take_image(part) if isinstance(part, bytes) else self.compile(part, device)

    def take_image(self, image: bytes | str) -> CData:
        if isinstance(image, str):
            image = encode(image, "PTX")
        elif not isinstance(image, (bytes, bytearray, memoryview)):
            raise TypeError(f"an image must be bytes or PTX text, not {type(image).__name__}")
        data = bytes(image)
        return create("program", lib.hk_program_from_image, data, len(data), self._c)

    def _new(self, ctype: str, content: object) -> CData:
        self._memory.append(ffi.new(ctype, content))
        return self._memory[-1]

    def _string(self, text: str | bytes, what: str) -> CData:
        return self._new("char[]", encode(text, what))

    def _strings(self, texts: Iterable[str | bytes], what: str) -> tuple[CData, int]:
        strings = [self._string(text, what) for text in texts]
        return self._new("char *[]", strings), len(strings)


def _listed(items: Iterable[T], what: str) -> list[T]:
    if isinstance(items, (str, bytes)) or not isinstance(items, Iterable):
        raise TypeError(f"{what} must be a list, not {type(items).__name__}")
    return list(items)
