"""What a new user does first, with nothing but the installed package and one CUDA extra."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

import hotkiln as hk
import libKMCUDA

README = Path(__file__).parents[2] / "README.md"
WITH_HEADERS = """
#include <cuda_fp16.h>
#include <curand_kernel.h>
#include <mma.h>
#include <cub/warp/warp_reduce.cuh>
__global__ void total(const __half *x, float *sum) {
    __shared__ cub::WarpReduce<float>::TempStorage storage;
    float all = cub::WarpReduce<float>(storage).Sum(__half2float(x[threadIdx.x]));
    if (threadIdx.x == 0) *sum = all;
}"""


def check_that_only_the_environment_is_used(major):
    assert not any(map(shutil.which, ("cc", "gcc", "clang", "nvcc")))
    assert hk.__file__.startswith(sys.prefix)
    report = subprocess.run(["hotkiln", "doctor"], stdout=subprocess.PIPE, text=True, check=True)
    print(report.stdout)
    inside = re.escape(os.path.realpath(sys.prefix))
    assert re.search(rf"^NVRTC +{major}\.\d+, {inside}/", report.stdout, re.MULTILINE)
    headers = re.search(r"^headers +(.*?)^\w", report.stdout, re.MULTILINE | re.DOTALL)[1]
    assert all(folder.strip().startswith(sys.prefix) for folder in headers.splitlines())


def check_kernels():
    exec(re.search(r"```python\n(.*?)```", README.read_text(encoding="utf-8"), re.DOTALL)[1], {})
    total, result = hk.Module(WITH_HEADERS)["total"], np.zeros(1, "float32")
    total(np.arange(32, dtype="float16"), result, grid=1, block=32)
    assert result[0] == 496
    assert total.resources().registers > 0


def check_algorithms():
    data = np.random.default_rng(0).random((300, 8), "float32")
    exact = data.astype(float)
    distances = ((exact[:20, None] - exact) ** 2).sum(axis=2)
    assert (hk.knn(data, data[:20], 5)[1] == distances.argsort(axis=1)[:, :5]).all()
    fit = hk.kmeans(data, 4)
    for centers, labels in (fit.centers, fit.labels), libKMCUDA.kmeans_cuda(data, 4, seed=1):
        assert (((exact[:, None] - centers) ** 2).sum(axis=2).argmin(axis=1) == labels).all()


if __name__ == "__main__":
    check_that_only_the_environment_is_used(sys.argv[1].removeprefix("cu"))
    check_kernels()
    check_algorithms()
