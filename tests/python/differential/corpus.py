"""The suites of the corpus, and running one on a device."""

import functools
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import hotkiln as hk

from . import conversion_forms, float_forms, integer_forms, library_forms, mma_forms, warp_forms
from .cases import BLOCK, Bound, Case, kernel_source

KERNELS = Path(__file__).with_name("kernels")
PRELUDE = '#include "corpus.cuh"\n'
HALF_HEADERS = "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n"
LIBRARY_USERS = ("wmma", "groups", "cub", "curand", "libcudacxx")

# What sets a kernel of a file apart from the rest.
PARTICULARS = {
    "special_registers": {"launch": {"grid": (1, 2), "block": (8, 4, 4), "shared": 96}},
    "dynamic_shared_memory": {"launch": {"shared": 60 * 1024}},
    "grid_barrier": {"launch": {"cooperative": True}},
    "normal_floats": {"results": ("f64",) * 2, "bound": Bound(absolute=2**-17)},
    "normal_doubles": {"results": ("f64",) * 2, "bound": Bound(absolute=2**-48)},
    **{name: {"sm": 80} for name in ("cp_async", "wmma_bf16", "wmma_tf32", "wmma_f64")},
}


@dataclass(frozen=True)
class Suite:
    """Cases that are compiled together."""

    cases: list[Case]
    source: str = PRELUDE
    needs_headers: bool = False

    def cases_for(self, device):
        return [case for case in self.cases if case.sm <= device.sm]

    def source_for(self, cases):
        """The source, and the name in it of each case's kernel."""
        symbols = [f"form_{i}" if case.body else case.name for i, case in enumerate(cases)]
        pairs = zip(symbols, cases, strict=True)
        return self.source + "".join(kernel_source(s, c) for s, c in pairs if c.body), symbols


def from_file(name, **options):
    source = (KERNELS / f"{name}.cu").read_text()
    usual = {"results": ("u64",) * 32, "operands": ("random",) * 8, "threads": 2 * BLOCK}
    names = re.findall(r"^CASE\((\w+)\)", source, re.MULTILINE)
    return Suite([Case(n, **usual | PARTICULARS.get(n, {})) for n in names], source, **options)


@functools.cache
def suites():
    return {
        "integer": Suite(integer_forms.cases()),
        "float": Suite(float_forms.cases()),
        "conversion": Suite(conversion_forms.cases()),
        "warp": Suite(warp_forms.cases()),
        "mma": Suite(mma_forms.cases()),
        "libdevice": Suite(library_forms.cases()),
        "half": Suite(library_forms.half_cases(), HALF_HEADERS + PRELUDE, needs_headers=True),
        **{name: from_file(name) for name in ("control", "memory", "divergence")},
        **{name: from_file(name, needs_headers=True) for name in LIBRARY_USERS},
    }


def launch(kernel, case):
    results = np.zeros((len(case.results), case.threads), np.uint64)
    kernel(case.inputs, results, **{"grid": case.threads // BLOCK, "block": BLOCK} | case.launch)
    return results


def run_cases(suite, cases):
    source, symbols = suite.source_for(cases)
    try:
        module = hk.Module(source, headers={"corpus.cuh": (KERNELS / "corpus.cuh").read_text()})
    except hk.CompileError as error:
        if len(cases) == 1 or not cases[0].body:
            return dict.fromkeys((case.name for case in cases), error)
        # One refused instruction must not hide what the others do.
        half = len(cases) // 2
        return run_cases(suite, cases[:half]) | run_cases(suite, cases[half:])
    outcomes = {}
    for symbol, case in zip(symbols, cases, strict=True):
        try:
            outcomes[case.name] = launch(module[symbol], case)
        except hk.Error as error:
            outcomes[case.name] = error
    return outcomes


def run(suite, device):
    """The table of results of each case that the device is new enough for, or its error."""
    with device:
        return run_cases(suite, suite.cases_for(device))
