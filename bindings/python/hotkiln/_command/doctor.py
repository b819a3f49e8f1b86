"""`hotkiln doctor`: what hotkiln finds on this machine, and the cure for what it lacks."""

from __future__ import annotations

import argparse
import os
import platform
import re
import tempfile
import textwrap
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .._device import Device
from .._display import format_bytes, format_version
from .._errors import Error
from .._ffi import VERSION, CData, decode, fetch, ffi, lib, new_struct, prepare_library
from .._module import Module
from .._program import target_of
from .cache import read_cache

_INDENT = 10
_HEADERS = ("cuda_fp16.h", "crt/mma.h", "cub/cub.cuh", "curand_kernel.h")
_TEST_KERNEL = "__global__ void square(int *x) { x[threadIdx.x] *= x[threadIdx.x]; }"


class _Report:
    def __init__(self) -> None:
        self.problems = 0

    def show(self, label: str, text: object) -> None:
        lines = textwrap.indent(str(text).rstrip(), " " * _INDENT)
        print(label.ljust(_INDENT) + lines[_INDENT:], flush=True)

    def problem(self, text: object) -> None:
        self.problems += 1
        self.show("PROBLEM", text)


def add_to(commands: Any) -> None:
    about = "show the driver, compiler, devices and cache, and run a test kernel"
    commands.add_parser("doctor", help=about, description=about).set_defaults(run=run)


def _driver_file() -> str:
    found = re.search(r"/.*/libcuda\.so.*", Path("/proc/self/maps").read_text(errors="replace"))
    return f", {found[0]}" if found else ""


def _devices_of(kind: str) -> list[Device]:
    count = fetch("int32_t", lib.hk_device_count, getattr(lib, f"HK_DEVICE_{kind.upper()}"))
    return [Device(f"{kind}:{ordinal}") for ordinal in range(count)]


def _check_devices(report: _Report) -> Device | None:
    """Gives the default device."""
    found: list[Device] = []
    try:
        found += _devices_of("gpu")
        if found:
            report.show("driver", f"CUDA {format_version(found[0].driver_version)}{_driver_file()}")
        else:
            cure = "If there should be one, run nvidia-smi; in Colab, change the runtime type."
            report.show("driver", f"no GPU was found. {cure}")
    except (Error, ValueError) as error:
        report.show("driver", "unusable")
        report.problem(error)
        if not os.environ.get("HOTKILN_DEVICE", "").startswith("cpu"):
            return None
    try:
        found += _devices_of("cpu")
        lines = [
            f"{d.id}: {d.name}, sm_{d.hardware_sm}, {format_bytes(d.total_memory)}" for d in found
        ]
        report.show("devices", "\n".join(lines))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)  # about the missing GPU
            return Device()
    except (Error, ValueError) as error:
        report.problem(error)
        return None


def _candidates(target: CData) -> Iterator[CData]:
    for index in range(1 << 16):
        candidate = new_struct("hk_compiler_candidate")
        if lib.hk_compiler_get_candidate(target, index, candidate) != lib.HK_OK:
            return
        yield candidate


def _show_compilers(report: _Report, target: CData) -> None:
    lines = []
    for found in sorted(_candidates(target), key=lambda found: not found.chosen):
        version = format_version(found.version) if found.version else "unknown version"
        verdict = "chosen" if found.chosen else "passed over"
        lines.append(f"{version}, {decode(found.path)}\n  {verdict}: {decode(found.reason)}")
    report.show("NVRTC", "\n".join(lines) or "none was found")


def _show_headers(report: _Report, compiler: CData) -> None:
    folders = [decode(compiler.include_dirs[i]) for i in range(compiler.include_dir_count)]
    missing = [name for name in _HEADERS if not any(Path(f, name).is_file() for f in folders)]
    if missing:
        cure = f"install hotkiln's extra cu{compiler.version // 1000}"
        folders.append(f"no {', '.join(missing)}. If your own kernels include one, {cure}.")
    report.show("headers", "\n".join(folders))


def _try_kernel(device: Device) -> str:
    start = time.perf_counter()
    values = np.arange(32, dtype=np.int32)
    # An include by macro keeps it from the caches, so that the compiler has to work.
    source = f"#define HEADER <stdint.h>\n#include HEADER\n{_TEST_KERNEL}"
    module = Module(source, device=device)
    module["square"](values, grid=1, block=len(values))
    if not np.array_equal(values, np.arange(32) ** 2):
        raise Error(f"the test kernel gave wrong results on {device}: suspect its driver")
    code = "a cubin" if module.image.startswith(b"\x7fELF") else "PTX"
    return f"compiled to {code} and ran right, in {1e3 * (time.perf_counter() - start):.0f} ms"


def _check_compiler(report: _Report, device: Device) -> None:
    target = target_of(device)
    report.show("target", f"{device}, sm_{device.sm}")
    outcome, failure = "", None
    try:
        outcome = _try_kernel(device)  # first, since it shows which NVRTCs do not load
    except (Error, ValueError) as error:
        failure = error
    _show_compilers(report, target)
    chosen = ffi.new("hk_compiler_info **")
    if lib.hk_compiler_find(target, chosen) == lib.HK_OK:
        _show_headers(report, chosen[0])
    report.show("kernel", outcome or "failed")
    if failure:
        report.problem(failure)


def _check_cache(report: _Report) -> None:
    cache = read_cache()
    report.show("cache", cache)
    if not cache.limit:
        return
    try:
        os.makedirs(cache.folder, mode=0o700, exist_ok=True)
        tempfile.TemporaryFile(dir=cache.folder).close()
    except OSError as error:
        report.problem(
            f"the cache cannot be written ({error.strerror}), so each process compiles anew: "
            "set HOTKILN_CACHE_DIR to a folder of your own"
        )


def run(_: argparse.Namespace) -> int:
    prepare_library()
    report = _Report()
    report.show("hotkiln", f"{VERSION}, Python {platform.python_version()}, NumPy {np.__version__}")
    variables = [f"{k}={v}" for k, v in sorted(os.environ.items()) if k.startswith("HOTKILN_")]
    if variables:
        report.show("settings", "\n".join(variables))
    if device := _check_devices(report):
        _check_compiler(report, device)
    _check_cache(report)
    count = report.problems
    print(f"\n{count} problem{'s' * (count != 1)} found." if count else "\nAll is well.")
    return 1 if count else 0
