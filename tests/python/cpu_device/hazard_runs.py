"""Runs the kernels in hazards/. As a script, it prints what they all report."""

import functools
import json
import re
from pathlib import Path

import numpy as np

import hotkiln as hk

FOLDER = Path(__file__).with_name("hazards")
KINDS = {"races": "race", "barriers": "barrier", "uninitialised": "uninitialized"}  # by file


def kernel_names(file):
    """Those that the CPU device has, also when HOTKILN_ARCH makes it an older one."""
    source = (FOLDER / f"{file}.cu").read_text()
    if hk.Device("cpu").sm < 80:
        source = re.sub(r"#if __CUDA_ARCH__ >= 800.*?#endif", "", source, flags=re.DOTALL)
    return re.findall(r"^KERNEL\((\w+)\)", source, re.MULTILINE)


def marked_lines(file, name):
    """The line of the hazard, then that of its other side if it is marked."""
    lines = (FOLDER / f"{file}.cu").read_text().splitlines()
    comments = [line.partition("// ")[2] for line in lines]
    return [comments.index(mark) + 1 for mark in (name, f"{name}: other") if mark in comments]


@functools.cache
def module(file, wrong, checked=True, debug=False):
    options = [f"-DWRONG={wrong:d}", *["-G"] * debug]
    return hk.Module.from_file(
        FOLDER / f"{file}.cu", options=options, checked=checked, device="cpu"
    )


def fault_in(file, name, wrong, checked=True, debug=False):
    """None if the kernel reports nothing."""
    kernel = module(file, wrong, checked, debug)[name]
    counting = hk.asarray(np.arange(1, 1025, dtype=np.int32))
    arrays = hk.zeros(1024, "int32"), counting, hk.empty(1024, "int32")
    try:
        kernel(*arrays, grid=3, block=128, shared=2048 if "dynamic" in name else 0)
        hk.synchronize()
    except hk.KernelFault as fault:
        return fault
    return None


def summary(file, name, wrong):
    """The kind and the marked lines of a fault. The sides of a race come in either order."""
    fault = fault_in(file, name, wrong)
    if fault is None:
        return None
    sides = [fault, fault.other][: len(marked_lines(file, name)) or 1]
    lines = [side.line for side in sides]
    return [fault.kind, lines if file == "uninitialised" else sorted(lines)]


def expected_summary(file, name, wrong):
    lines = marked_lines(file, name)
    if not wrong or not lines:
        return None
    return [KINDS[file], lines if file == "uninitialised" else sorted(lines)]


CASES = [
    (file, name, wrong) for file in KINDS for name in kernel_names(file) for wrong in (True, False)
]

if __name__ == "__main__":
    print(json.dumps([summary(*case) for case in CASES]))
