"""The runtime's own costs, beside the bare driver and CuPy: launching, starting and copying."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from harness import Context, Row, median_ms, peer, require

import hotkiln as hk

AXPY = """
extern "C" __global__ void axpy(float a, const float *x, float *y, int n) {
    if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
}
"""
COUNT = 32
BATCH = 500  # fits in the driver's queue, so the host never waits for the device
ROUNDS = 41
GRAPH_STEPS = 100
STARTS = 3
CACHE_VARIABLES = ("HOTKILN_CACHE_DIR", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH")

# Making a context varies by more than either library takes. So each process first lays the floor
# of NumPy and a context itself, and times what comes after.
FLOOR = """
import ctypes, os, sys, time
import numpy as np
kind, ordinal = os.environ["HOTKILN_DEVICE"].split(":")
if kind == "gpu":
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert driver.cuInit(0) == 0
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), int(ordinal)) == 0
source, ones = sys.argv[1], np.ones(32, "float32")
start = time.perf_counter()
"""
FIRST_RESULT = {
    "hotkiln": """
import hotkiln as hk
x, y = hk.asarray(ones), hk.asarray(ones)
hk.Module(source)["axpy"](2.0, x, y, 32, grid=1, block=32)
result = y.numpy()
""",
    "CuPy": """
import cupy
x, y = cupy.asarray(ones), cupy.asarray(ones)
cupy.RawKernel(source, "axpy")((1,), (32,), (np.float32(2), x, y, np.int32(32)))
result = y.get()
""",
}
REPORT = """
print(time.perf_counter() - start, (result == 3).all())
"""


def launch_from_c(context: Context) -> Row:
    program = context.build / "tests" / "bench" / "runtime_launch"
    output = subprocess.run([program], stdout=subprocess.PIPE, text=True, check=True).stdout
    checked, bare = map(float, output.split())
    if not context.on_gpu:
        return Row("launch from C", "us", checked, note=f"the CPU device alone takes {bare:.3g}")
    note = f"{checked / bare:.3f}x the bare call"
    return Row("launch from C", "us", checked, {"cuLaunchKernel": bare}, 1 / 1.1, note=note)


def launch_from_python(cupy: Any) -> Row:
    ones, zeros = np.ones(COUNT, "float32"), np.zeros(COUNT, "float32")
    axpy, x, y = hk.Module(AXPY)["axpy"], hk.asarray(ones), hk.asarray(zeros)

    def by_hotkiln() -> None:
        for _ in range(BATCH):
            axpy(2.0, x, y, COUNT, grid=1, block=COUNT)

    contestants: dict[str, tuple[Callable[[], None], Callable[[], Any]]]
    contestants = {"hotkiln": (by_hotkiln, y.numpy)}
    if cupy:
        raw, their_x, their_y = cupy.RawKernel(AXPY, "axpy"), cupy.array(ones), cupy.array(zeros)
        a, n = np.float32(2), np.int32(COUNT)  # made once, which favours CuPy

        def by_cupy() -> None:
            for _ in range(BATCH):
                raw((1,), (COUNT,), (a, their_x, their_y, n))

        contestants["CuPy"] = by_cupy, their_y.get

    times: dict[str, list[float]] = {name: [] for name in contestants}
    for done in range(1, ROUNDS + 1):
        for name, (launch_batch, read) in contestants.items():
            start = time.perf_counter()
            launch_batch()
            times[name].append(1e6 * (time.perf_counter() - start) / BATCH)
            require((read() == 2 * BATCH * done).all(), f"{name} lost a launch")
    medians = {name: statistics.median(values) for name, values in times.items()}
    return Row("launch from Python", "us", medians.pop("hotkiln"), medians, target=1 / 0.8)


def graph_replay() -> Row:
    """Until the work is done, since a graph moves part of the cost to the device."""
    axpy, x, y = hk.Module(AXPY)["axpy"], hk.ones(COUNT, "float32"), hk.zeros(COUNT, "float32")

    def loop() -> None:
        for _ in range(GRAPH_STEPS):
            axpy(2.0, x, y, COUNT, grid=1, block=COUNT)

    with hk.Graph() as graph:
        loop()
    times: dict[Callable[[], None], list[float]] = {loop: [], graph.replay: []}
    for _ in range(ROUNDS):
        for queue, spans in times.items():
            start = time.perf_counter()
            queue()
            hk.synchronize()
            spans.append(1e6 * (time.perf_counter() - start))
    require((y.numpy() == 4 * GRAPH_STEPS * ROUNDS).all(), "a replay lost a launch")
    looped, replayed = map(statistics.median, times.values())
    return Row(f"{GRAPH_STEPS} launches as a graph", "us", replayed, {"the loop": looped}, target=3)


def start_once(library: str, cache: str) -> tuple[float, float]:
    """Milliseconds above the floor, and for the whole process."""
    caches = {name: f"{cache}/{name}" for name in CACHE_VARIABLES}
    environment = {**os.environ, **caches, "HOTKILN_DEVICE": hk.Device().id}
    code = FLOOR + FIRST_RESULT[library] + REPORT
    command = [sys.executable, "-c", code, AXPY]
    start = time.perf_counter()
    child = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    whole = time.perf_counter() - start
    above_floor, right = child.stdout.split()
    require(right == "True", f"{library}'s first result is wrong")
    return 1e3 * float(above_floor), 1e3 * whole


def first_result(libraries: list[str]) -> Iterator[Row]:
    runs: dict[str, dict[str, list[tuple[float, float]]]] = {"empty": {}, "warm": {}}
    for _ in range(STARTS):
        for library in libraries:
            with tempfile.TemporaryDirectory() as cache:
                for by_library in runs.values():
                    times = start_once(library, cache)
                    by_library.setdefault(library, []).append(times)
    for state, by_library in runs.items():
        medians = {library: np.median(times, axis=0) for library, times in by_library.items()}
        above = {library: float(median[0]) for library, median in medians.items()}
        whole = ", ".join(f"{library} {median[1]:.0f}" for library, median in medians.items())
        name = f"first result above NumPy and a context, {state} cache"
        yield Row(name, "ms", above.pop("hotkiln"), above, target=2, note=f"whole process: {whole}")


def transfers(name: str, size: int, cupy: Any, target: float | None = None) -> Iterator[Row]:
    host = np.arange(size // 4, dtype="uint32")
    ours = hk.asarray(host)
    require(np.array_equal(ours.numpy(), host), f"{name} changed on the way there and back")

    def upload(asarray: Callable[[np.ndarray], object]) -> None:
        asarray(host)
        hk.synchronize()

    up = Row(f"upload {name} from NumPy", "ms", median_ms(lambda: upload(hk.asarray)), {}, target)
    down = Row(f"download {name} to NumPy", "ms", median_ms(ours.numpy, budget=0.5))
    if cupy:
        up.peers["CuPy"] = median_ms(lambda: upload(cupy.asarray), budget=0.5)
        down.peers["CuPy"] = median_ms(cupy.asarray(host).get, budget=0.5)
        cupy.get_default_memory_pool().free_all_blocks()
        cupy.get_default_pinned_memory_pool().free_all_blocks()
    for row in up, down:
        row.note = f"{size / row.hotkiln / 1e6:.1f} GB/s"
        yield row


def rows(context: Context) -> Iterator[Row]:
    cupy = peer("cupy") if context.on_gpu else None
    yield launch_from_c(context)
    yield launch_from_python(cupy)
    yield graph_replay()
    yield from first_result(["hotkiln", "CuPy"] if cupy else ["hotkiln"])
    yield from transfers("8 MB", 8_000_000, cupy)
    yield from transfers("47 MB", 47_000_000, cupy)
    if context.on_gpu:
        yield from transfers("1 GiB", 2**30, cupy, target=4)
        hk.Device().trim_pool()
