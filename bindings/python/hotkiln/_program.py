"""Compiling, which needs a target and no device."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from ._device import Device
from ._ffi import CData, T, check, create, encode, entries, ffi, lib, new_struct, prepare_library
from ._record import Record

Path: TypeAlias = "str | os.PathLike[str]"

_IMAGE_SUFFIXES = (".cubin", ".ptx")
_LARGEST_IMAGE = 1 << 30


class KernelResources(Record):
    """What the compiler says that a kernel uses on a GPU of that `sm`. Sizes are in bytes."""

    sm: int
    registers: int
    static_shared: int
    stack: int
    spill_stores: int
    spill_loads: int


def read_resources(function: Callable[..., int], *args: object) -> KernelResources:
    report = new_struct("hk_kernel_resources")
    check(function(*args, report))
    return KernelResources._from_struct(report)


def target_of(device: Device) -> CData:
    return lib.hk_device_target(device._handle)


def image_of(program: CData) -> bytes:
    size = ffi.new("size_t *")
    data = lib.hk_program_image(program, size)
    return bytes(ffi.buffer(data, size[0]))


class Settings:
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
        self._c = c = new_struct("hk_compile_options")
        c.relocatable, c.checked = relocatable, bool(checked)
        c.options, c.option_count = self._strings(listed(options, "options"), "an option")
        folders = map(os.fsencode, listed(include_dirs, "include_dirs"))
        c.include_dirs, c.include_dir_count = self._strings(folders, "an include folder")
        templates = listed(instantiate, "instantiate")
        c.instantiate, c.instantiate_count = self._strings(templates, "a template's name")
        pairs = [
            (self._string(name, "a header's name"), self._string(text, f"the header {name}"))
            for name, text in (headers or {}).items()
        ]
        c.headers, c.header_count = self._new("hk_header[]", pairs), len(pairs)

    def compile(self, source: str, target: CData, file_name: str | None = None) -> CData:
        if file_name is not None:
            self._c.file_name = self._string(file_name, "file_name")
        return create("program", lib.hk_program_compile, encode(source, "source"), self._c, target)

    def compile_file(self, path: Path, target: CData) -> CData:
        name = encode(os.fsencode(path), "a path")
        with open(path, "rb") as file:  # also for a source, to get Python's own kinds of OSError
            if os.fsdecode(name).endswith(_IMAGE_SUFFIXES):
                if os.fstat(file.fileno()).st_size > _LARGEST_IMAGE:
                    raise ValueError(f"{path} is larger than the limit of {_LARGEST_IMAGE} bytes")
                return self.take_image(file.read())
        return create("program", lib.hk_program_compile_file, name, self._c, target)

    def compile_part(self, part: str | os.PathLike[str] | bytes, target: CData) -> CData:
        if isinstance(part, os.PathLike):
            return self.compile_file(part, target)
        return self.take_image(part) if isinstance(part, bytes) else self.compile(part, target)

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


def listed(items: Iterable[T], what: str) -> list[T]:
    if isinstance(items, (str, bytes)) or not isinstance(items, Iterable):
        raise TypeError(f"{what} must be a list, not {type(items).__name__}")
    return entries(items, what)
