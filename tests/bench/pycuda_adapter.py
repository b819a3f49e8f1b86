"""PyCUDA programs under the adapter and under PyCUDA itself, each in a process of its own."""

from __future__ import annotations

import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import Context, Row, require

import hotkiln as hk

STARTS = 3

AXPY = """
__global__ void axpy(float a, const float *x, float *y, int n) {
    if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
}
"""

# A batch fits in the driver's queue, so the host never waits for the device.
CALLS = """
import json, statistics, sys, time
import numpy as np
import pycuda.autoinit
import pycuda.driver as cuda
from pycuda.compiler import SourceModule
BATCH, ROUNDS = 500, 21

start = time.perf_counter()
axpy = SourceModule(sys.argv[1]).get_function("axpy")
results = {"compile": 1e3 * (time.perf_counter() - start)}
axpy.prepare("fPPi")
x, y = cuda.to_device(np.ones(32, "float32")), cuda.to_device(np.zeros(32, "float32"))
a, n = np.float32(2), np.int32(32)

def call():
    for _ in range(BATCH):
        axpy(a, x, y, n, block=(32, 1, 1), grid=(1, 1))

def prepared():
    for _ in range(BATCH):
        axpy.prepared_call((1, 1), (32, 1, 1), 2.0, x, y, 32)

for batch in call, prepared:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        batch()
        times.append(1e6 * (time.perf_counter() - start) / BATCH)
        cuda.Context.synchronize()
    results[batch.__name__] = statistics.median(times)
assert (cuda.from_device(y, 32, "float32") == 4 * BATCH * ROUNDS).all(), "a launch was lost"
print(json.dumps(results))
"""

CLASSIFY = """
import gzip, json, runpy, sys, time
import numpy as np

def read(name, header):
    with gzip.open(f"{sys.argv[2]}/{name}-ubyte.gz") as file:
        return np.frombuffer(file.read(), np.uint8, offset=header)

train, test = (read(f"{part}-images-idx3", 16).reshape(-1, 784) for part in ("train", "t10k"))
labelled = np.column_stack([read("train-labels-idx1", 8), train])
search = runpy.run_path(sys.argv[1])["parallel_neighbor_search"]
start = time.perf_counter()
predicted = search(labelled, test, len(test), len(train), 5)
seconds = time.perf_counter() - start
accuracy = float((np.array(predicted) == read("t10k-labels-idx1", 8)).mean())
print("\\n" + json.dumps({"seconds": seconds, "accuracy": accuracy}))
"""


def run(library: str, program: str, *arguments: object) -> dict[str, float]:
    """With empty caches."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "program.py")
        script.write_text(program)
        caches = dict.fromkeys(("HOTKILN_CACHE_DIR", "PYCUDA_CACHE_DIR", "CUDA_CACHE_PATH"), folder)
        device = hk.Device()
        chosen = {"HOTKILN_DEVICE": device.id, "CUDA_DEVICE": str(device.ordinal)}
        runner = ["-m", "hotkiln.pycuda"] if library == "hotkiln" else []
        command = [sys.executable, *runner, str(script), *map(str, arguments)]
        output = subprocess.check_output(command, env=os.environ | caches | chosen, text=True)
    return dict(json.loads(output.splitlines()[-1]))


def nvcc_ms() -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "axpy.cu").write_text(AXPY)
        command = ["nvcc", "--cubin", f"-arch=sm_{hk.Device().sm}", "axpy.cu"]
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True)
        return 1e3 * (time.perf_counter() - start)


def calls(libraries: list[str]) -> Iterator[Row]:
    runs = {name: [run(name, CALLS, AXPY) for _ in range(STARTS)] for name in libraries}

    def row(name: str, unit: str, key: str, target: float | None) -> Row:
        medians = {who: statistics.median(each[key] for each in runs[who]) for who in runs}
        return Row(name, unit, medians.pop("hotkiln"), medians, target)

    yield row("a kernel call, as PyCUDA's", "us", "call", 1 / 0.6)
    yield row("a prepared call", "us", "prepared", None)
    compiling = row("a process's first SourceModule", "ms", "compile", 5)
    if shutil.which("nvcc"):
        compiling.peers["nvcc alone"] = statistics.median(nvcc_ms() for _ in range(STARTS))
    yield compiling


def classify(libraries: list[str], program: Path, dataset: Path) -> Row:
    results = {name: run(name, CLASSIFY, program, dataset) for name in libraries}
    accuracies = {name: result["accuracy"] for name, result in results.items()}
    require(len(set(accuracies.values())) == 1, f"the accuracies differ: {accuracies}")
    seconds = {name: result["seconds"] for name, result in results.items()}
    note = f"accuracy {accuracies['hotkiln']}"
    return Row("a PyCUDA k-NN program", "s", seconds.pop("hotkiln"), seconds, 1, note=note)


def rows(context: Context) -> Iterator[Row]:
    """The parts are `calls` and `knn`."""
    has_peer = context.on_gpu and importlib.util.find_spec("pycuda") and shutil.which("nvcc")
    libraries = ["hotkiln", "PyCUDA"] if has_peer else ["hotkiln"]
    parts = context.parts or ("calls", "knn")
    if "calls" in parts:
        yield from calls(libraries)
    if "knn" in parts and context.on_gpu and context.pycuda_knn and context.fashion_mnist:
        yield classify(libraries, context.pycuda_knn, context.fashion_mnist)
