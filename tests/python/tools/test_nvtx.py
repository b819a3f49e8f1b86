"""A profiler sees each algorithm as a range. This one is built on NVTX's header, if there."""

import os
import subprocess
from pathlib import Path

import pytest

from hotkiln._ffi import decode, fetch, lib

# Without the header, the same numbers and layout are spelled out.
PROFILER = r"""
#include <stdio.h>
#if __has_include(<nvtx3/nvToolsExt.h>)
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#else
enum { NVTX_ETID_CALLBACKS = 1, NVTX_CB_MODULE_CORE = 1 };
enum { NVTX_CBID_CORE_RangePushA = 9, NVTX_CBID_CORE_RangePop = 11 };
typedef void (*NvtxFunctionPointer)(void);
typedef struct {
    size_t size;
    int (*GetModuleFunctionTable)(int, NvtxFunctionPointer ***, unsigned *);
} NvtxExportTableCallbacks;
#endif

static int begin(const char *name) { return fprintf(stderr, "%s(", name); }
static int end(void) { return fputs(")", stderr); }

int InitializeInjectionNvtx2(const void *(*exported)(unsigned)) {
    const NvtxExportTableCallbacks *client = exported(NVTX_ETID_CALLBACKS);
    NvtxFunctionPointer **slots;
    unsigned count;
    if (!client->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &slots, &count)) return 0;
    if (count <= NVTX_CBID_CORE_RangePop) return 0;
    *slots[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)begin;
    *slots[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)end;
    return ATTACHES;
}
"""
JOB = """
import numpy as np, hotkiln as hk
data = np.random.default_rng(0).random((20, 4), "float32")
hk.knn(data, k=1)
for fit in lambda: hk.kmeans(data, 0), lambda: hk.logistic_regression(data, [0, 1] * 10, C=-1):
    try:
        fit()
    except ValueError:
        pass
"""


@pytest.mark.parametrize(
    ("attaches", "seen"), [(1, "hk_knn()hk_kmeans()hk_logistic_regression()"), (0, "")]
)
def test_ranges_end_after_failures_too(device, run_python, tmp_path, attaches, seen):
    target = lib.hk_device_target(device._handle)
    folder = Path(decode(fetch("hk_compiler_info *", lib.hk_compiler_find, target).path)).parent
    flags = ["-shared", "-fPIC", f"-DATTACHES={attaches}", f"-I{folder}/../include", "-xc", "-"]
    command = [os.environ.get("CC", "cc"), *flags, "-o", tmp_path / "profiler.so"]
    subprocess.run(command, input=PROFILER, text=True, check=True)
    assert run_python(JOB, {"NVTX_INJECTION64_PATH": tmp_path / "profiler.so"}).stderr == seen


def test_a_missing_profiler_is_harmless(run_python):
    assert run_python(JOB, {"NVTX_INJECTION64_PATH": "/no/such/file"}).stderr == ""
