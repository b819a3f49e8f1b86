"""`hotkiln compile`."""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path
from typing import Any

from .._device import Device
from .._ffi import CData, decode, ffi, lib, new_struct, prepare_library
from .._program import KernelResources, Settings, image_of, read_resources

_SM_WITHOUT_GPU = 75
_NVCC_OUTPUT_OPTIONS = {
    **dict.fromkeys(["-o", "--output-file", "-ptx", "-cubin"], "--ptx OUTPUT or --cubin OUTPUT"),
    **dict.fromkeys(["-gencode", "--generate-code", "-code"], "--sm"),
}


def target_for(sm: int, *, ptx: bool = False) -> CData:
    """One that no driver limits."""
    return new_struct("hk_target", sm=sm, ptx=ptx)


def _architecture(text: str) -> str:
    found = re.fullmatch(r"(?:sm_|compute_)?(\d{1,2})\.?(\d)([af]?)", text)
    if not found:
        raise argparse.ArgumentTypeError(f"{text!r} is no architecture: write it as 80 or sm_90a")
    return "".join(found.groups())


def add_to(commands: Any) -> None:
    about = "compile a file for any GPU, with none present, and show what its kernels use"
    parser = commands.add_parser(
        "compile",
        help=about,
        description=about,
        epilog="Other options are nvcc's, each as one word: -DN=4 -Iinclude --use_fast_math",
        allow_abbrev=False,
    )
    parser.add_argument("file", type=Path)
    parser.add_argument(
        "--sm",
        "-arch",
        "--gpu-architecture",
        type=_architecture,
        help=f"such as 80 or sm_90a; by default the first GPU's, else {_SM_WITHOUT_GPU}",
    )
    parser.add_argument("--ptx", metavar="OUTPUT", help="write PTX; - is the standard output")
    parser.add_argument("--cubin", metavar="OUTPUT", type=Path, help="write a cubin")
    parser.add_argument(
        "--instantiate", metavar="TEMPLATE", action="append", default=[], help="as scale<float>"
    )
    parser.set_defaults(run=run, options=[])


def _local_sm() -> int:
    prepare_library()
    count = ffi.new("int32_t *")
    has_gpu = lib.hk_device_count(lib.HK_DEVICE_GPU, count) == lib.HK_OK and count[0]
    return Device("gpu").sm if has_gpu else _SM_WITHOUT_GPU


def _report(name: str, used: KernelResources) -> str:
    return (
        f"{name}: {used.registers} registers, {used.static_shared} bytes shared, "
        f"{used.stack} bytes stack, {used.spill_stores} bytes spill stores, "
        f"{used.spill_loads} bytes spill loads"
    )


def run(settings: argparse.Namespace) -> int:
    for option in settings.options:
        if cure := _NVCC_OUTPUT_OPTIONS.get(option.partition("=")[0]):
            raise ValueError(f"{option} is not an option here: use {cure}")
    arch = settings.sm or str(_local_sm())
    sm = int(arch.rstrip("af"))
    for output in filter(None, (settings.ptx, settings.cubin)):
        if Path(output).resolve() == settings.file.resolve():
            raise ValueError(f"{output} is the source: name another file for the output")
    options = [*settings.options, f"-arch=sm_{arch}"]
    compiler = Settings(options, None, (), settings.instantiate, checked=False)
    program = compiler.compile_file(settings.file, target_for(sm))
    print(decode(lib.hk_program_log(program)), end="", file=sys.stderr)

    count = lib.hk_program_kernel_count(program)
    used = [read_resources(lib.hk_program_get_resources, program, i) for i in range(count)]
    if lib.hk_program_is_ptx(program) and (settings.cubin or used):
        raise ValueError(f"this NVRTC does not know sm_{sm}: `hotkiln doctor` shows which it is")
    screen = sys.stderr if settings.ptx == "-" else sys.stdout
    kernels = f"{count} kernel{'s' * (count != 1)}"
    print(f"{settings.file}: {kernels} for sm_{used[0].sm if used else sm}", file=screen)
    for index, resources in enumerate(used):
        print(_report(decode(lib.hk_program_kernel_name(program, index)), resources), file=screen)

    if settings.cubin:
        settings.cubin.write_bytes(image_of(program))
    if settings.ptx:
        ptx = image_of(compiler.compile_file(settings.file, target_for(sm, ptx=True)))
        if settings.ptx == "-":
            sys.stdout.buffer.write(ptx)
        else:
            Path(settings.ptx).write_bytes(ptx)
    return 0
