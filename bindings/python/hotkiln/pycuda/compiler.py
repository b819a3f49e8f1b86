"""Compiling with NVRTC, behind the interface that PyCUDA has for nvcc."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Iterable
from typing import Any

import hotkiln as hk

from .._ffi import CData, create, decode, encode, ffi, lib
from .._program import Settings, image_of
from . import driver
from ._constants import jit_input_type
from ._context import current_device, likely_device
from ._errors import CompileError, LogicError, UnsupportedError, attempt, translate, warn
from ._module import MessageHandler, Module, read_file, reporting_to
from ._unsupported import TEXTURES

__all__ = ["DEFAULT_NVCC_FLAGS", "DynamicModule", "DynamicSourceModule", "SourceModule", "compile"]

DEFAULT_NVCC_FLAGS: list[str] = shlex.split(os.environ.get("PYCUDA_DEFAULT_NVCC_FLAGS", ""))

_TEXTURE_REFERENCE = r"\b(texture|surface)\s*<"

# Programs ask for these as the least that they need, and CUDA 13's C++ headers refuse them.
_OLD_DIALECT = r"c\+\+(03|11|14)\b"
_NEEDS_NEWER_DIALECT = "requires at least C++"


def _with_c_linkage(source: str) -> str:
    """Keeps the line numbers, unless the first line is a directive."""
    gap = "\n" if re.match(r"[ \t]*(/\*.*\*/)?[ \t]*#", source) else " "
    return f'extern "C" {{{gap}{source}\n}}\n'


def _suits_minimal_nvrtc(source: str, flags: list[str]) -> bool:
    """With --minimal, NVRTC takes a fifth less time and lacks textures and the runtime's names."""
    code = re.sub(r"(?m)^[ \t]*//.*", "", source)
    code = re.sub(
        r"#\s*include\s*<(c?(std\w+|math|float|limits|assert)(\.h)?|pycuda-.*)>", "", code
    )
    beyond_minimal = r"include|<<<|-rdc|relocatable|\b_*(cuda|CU|tex|surf)"
    return not re.search(beyond_minimal, " ".join([code, *flags]))


def _compile_program(
    source: str | bytes,
    target: CData,
    options: Iterable[str] | None,
    keep: bool,
    no_extern_c: bool,
    arch: str | None,
    cache_dir: object,
    include_dirs: Iterable[Any] | None,
    relocatable: bool = False,
) -> CData:
    if isinstance(source, bytes):
        source = source.decode("utf-8", "surrogateescape")
    flags = [flag.strip() for flag in (DEFAULT_NVCC_FLAGS if options is None else options)]
    flags = [*filter(None, flags), *([f"-arch={arch}"] if arch else [])]
    if driver.CUDA_DEBUGGING:
        flags, keep = [*flags, "-G"], True
    if not relocatable and _suits_minimal_nvrtc(source, flags):
        flags.append("--minimal")
    folders = filter(None, include_dirs or ())
    settings = Settings(flags, None, folders, (), checked=False, relocatable=relocatable)
    settings._c.disk_cache = cache_dir is not False and "PYCUDA_DISABLE_CACHE" not in os.environ

    def run(text: str) -> CData:
        folder = _keep_source(text) if keep else None
        program = create(
            "program", lib.hk_program_compile, encode(text, "source"), settings._c, target
        )
        if folder:
            name = "kernel.ptx" if lib.hk_program_is_ptx(program) else "kernel.cubin"
            _write(folder, name, image_of(program))
        return program

    try:
        program = run(source) if no_extern_c else _run_with_c_linkage(run, source)
    except (hk.CompileError, ValueError) as error:
        newer = re.sub(_OLD_DIALECT, "c++17", "\0".join(flags)).split("\0")
        if newer != flags and _NEEDS_NEWER_DIALECT in str(error):
            rest = keep, no_extern_c, None, cache_dir, include_dirs, relocatable
            return _compile_program(source, target, newer, *rest)
        message = "compilation of kernel.cu failed"
        if re.search(_TEXTURE_REFERENCE, source):
            message += f": {TEXTURES}"
        elif "device-side kernel launch" in str(error):
            message += ": a kernel that launches kernels needs DynamicSourceModule"
        elif "/thrust/" in str(error):
            message += ": NVRTC cannot compile Thrust's algorithms: use CUB's, or hotkiln's arrays"
        raise CompileError(message, ["nvrtc", *flags], "", str(error)) from None
    except hk.Error as error:
        raise translate(error) from None
    if log := decode(lib.hk_program_log(program)).strip():
        warn(f"The CUDA compiler succeeded, with these messages:\n{log}", UserWarning)
    return program


def _run_with_c_linkage(run: Callable[[str], CData], source: str) -> CData:
    """Templates and CUDA's C++ headers cannot have C linkage. Kernels are found without it too."""
    try:
        return run(_with_c_linkage(source))
    except hk.CompileError as error:
        if "linkage" not in str(error):
            raise
    return run(source)


def _keep_source(source: str) -> str:
    import tempfile  # slow to import

    folder = tempfile.mkdtemp(prefix="hotkiln-")
    _write(folder, "kernel.cu", encode(source, "source"))
    print(f"*** compiler output in {folder}")
    return folder


def _write(folder: str, name: str, content: bytes) -> None:
    with open(os.path.join(folder, name), "wb") as file:
        file.write(content)


def _load(device: hk.Device, programs: list[CData], *, link: bool) -> hk.Module:
    return attempt(hk.Module.__new__(hk.Module)._load, device, programs, link=link)


def compile(
    source: str,
    nvcc: str = "nvcc",
    options: Iterable[str] | None = None,
    keep: bool = False,
    no_extern_c: bool = False,
    arch: str | None = None,
    code: str | None = None,
    cache_dir: object = None,
    include_dirs: Iterable[Any] | None = (),
    target: str = "cubin",
) -> bytes:
    """The code for module_from_buffer: a cubin, or PTX if `target` or the device asks for that."""
    if target not in ("cubin", "ptx", "fatbin"):
        raise ValueError(f"target must be 'cubin', 'ptx' or 'fatbin', not {target!r}")
    device = likely_device()
    wanted = ffi.new("hk_target *", lib.hk_device_target(device._handle)[0])
    if number := re.fullmatch(r"(?:sm|compute)_(\d{2,3})[af]?", arch or ""):
        # Code for a GPU that is older than the device must be PTX to run on it.
        wanted.sm, wanted.hardware_sm = int(number[1]), max(int(number[1]), device.hardware_sm)
    wanted.ptx |= target == "ptx"
    settings = options, keep, no_extern_c, arch, cache_dir, include_dirs
    return image_of(_compile_program(source, wanted, *settings))


class SourceModule(Module):
    """Source, compiled for the context's device and loaded. `nvcc` and `code` have no effect."""

    def __init__(
        self,
        source: str,
        nvcc: str = "nvcc",
        options: Iterable[str] | None = None,
        keep: bool = False,
        no_extern_c: bool = False,
        arch: str | None = None,
        code: str | None = None,
        cache_dir: object = None,
        include_dirs: Iterable[Any] | None = (),
    ) -> None:
        device = current_device()
        settings = options, keep, no_extern_c, arch, cache_dir, include_dirs
        program = _compile_program(source, lib.hk_device_target(device._handle), *settings)
        super().__init__(_load(device, [program], link=False))

    @property
    def module(self) -> Module:
        return self


class DynamicModule(Module):
    """Parts that are added one by one, and then linked."""

    def __init__(
        self,
        nvcc: str = "nvcc",
        link_options: object = None,
        keep: bool = False,
        no_extern_c: bool = False,
        arch: str | None = None,
        code: str | None = None,
        cache_dir: object = None,
        include_dirs: Iterable[Any] | None = (),
        message_handler: MessageHandler = None,
        log_verbose: bool = False,
        cuda_libdir: object = None,
    ) -> None:
        self._device = current_device()
        self._settings = keep, no_extern_c, arch, cache_dir, list(include_dirs or ())
        self._message_handler = message_handler
        self._programs: list[CData] = []

    def __getattr__(self, name: str) -> Any:
        if name in ("_module", "_functions"):
            raise LogicError("the module is not linked yet: call link first")
        raise AttributeError(f"a {type(self).__name__} has no attribute {name!r}")

    def add_source(
        self, source: str, nvcc_options: Iterable[str] | None = None, name: str = "kernel.ptx"
    ) -> DynamicModule:
        target = lib.hk_device_target(self._device._handle)
        self._programs.append(_compile_program(source, target, nvcc_options, *self._settings, True))
        return self

    def add_data(self, data: Any, input_type: int, name: str = "unknown") -> DynamicModule:
        if input_type not in (jit_input_type.CUBIN, jit_input_type.PTX):
            raise UnsupportedError(
                "hotkiln links source, PTX and cubins: add the library's code in one of those forms"
            )
        self._programs.append(attempt(Settings((), None, (), (), checked=False).take_image, data))
        return self

    def add_file(self, filename: str, input_type: int) -> DynamicModule:
        if os.path.basename(filename) == "libcudadevrt.a":
            return self.add_stdlib("cudadevrt")
        return self.add_data(read_file(filename), input_type)

    def add_stdlib(self, libname: str) -> DynamicModule:
        """The device runtime is linked in whenever the code needs it."""
        return self if libname == "cudadevrt" else self.add_data(b"", jit_input_type.LIBRARY)

    def link(self) -> DynamicModule:
        with reporting_to(self._message_handler):
            super().__init__(_load(self._device, self._programs, link=True))
        return self


class DynamicSourceModule(DynamicModule):
    """As SourceModule, for kernels that launch kernels."""

    def __init__(
        self,
        source: str,
        nvcc: str = "nvcc",
        options: Iterable[str] | None = None,
        keep: bool = False,
        no_extern_c: bool = False,
        arch: str | None = None,
        code: str | None = None,
        cache_dir: object = None,
        include_dirs: Iterable[Any] | None = (),
        cuda_libdir: object = None,
    ) -> None:
        super().__init__(nvcc, None, keep, no_extern_c, arch, code, cache_dir, include_dirs)
        self.add_source(source, options).link()
