"""The CPU device on one core, beside plain C loops."""

from __future__ import annotations

import ctypes
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import Context, Row, median_ms, require

import hotkiln as hk

SOURCES = Path(__file__).with_name("cpu_device_sources")
ELEMENTS = 2**20
SIDE = 512
TILE = 64
GIGAFLOP = 2 * SIDE**3 / 1e9
LOOP_FLAGS = ["-O3", "-shared", "-fPIC", "-fno-semantic-interposition"]


def pointer(array: np.ndarray) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def time_saxpy(module: hk.Module, loops: ctypes.CDLL) -> tuple[float, float]:
    x, y = np.random.default_rng(1).random((2, ELEMENTS), np.float32)
    expected = 2.0 * x.astype(np.float64) + y
    device_x, device_y = hk.asarray(x), hk.asarray(y)

    def on_device() -> None:
        module["saxpy"](2.0, device_x, device_y, ELEMENTS, grid=ELEMENTS // 256, block=256)
        hk.synchronize()

    def in_c() -> None:
        loops.saxpy(ctypes.c_float(2), pointer(x), pointer(y), ctypes.c_size_t(ELEMENTS))

    on_device()
    in_c()
    for result in (device_y.numpy(), y):
        require(np.allclose(result, expected, rtol=2**-23, atol=0), "saxpy is wrong")
    return median_ms(on_device), median_ms(in_c)


def time_matmul(module: hk.Module, loops: ctypes.CDLL) -> tuple[float, float]:
    a, b = np.random.default_rng(2).random((2, SIDE, SIDE)).astype(np.float16)
    expected = a.astype(np.float64) @ b.astype(np.float64).T
    arrays = hk.asarray(a), hk.asarray(b), hk.empty((SIDE, SIDE), "float32")
    plain = a.astype(np.float32), b.T.astype(np.float32, order="C"), np.empty(a.shape, np.float32)

    def on_device() -> None:
        module["matmul"](*arrays, SIDE, grid=(SIDE // TILE, SIDE // TILE), block=128)
        hk.synchronize()

    def in_c() -> None:
        loops.matmul(*map(pointer, plain), ctypes.c_size_t(SIDE))

    times = median_ms(on_device), median_ms(in_c)
    for result in (arrays[2].numpy(), plain[2]):
        require(np.allclose(result, expected, rtol=SIDE * 2**-23, atol=0), "matmul is wrong")
    return times


def measure(library: str) -> None:
    module, loops = hk.Module.from_file(SOURCES / "kernels.cu"), ctypes.CDLL(library)
    print(json.dumps([time_saxpy(module, loops), time_matmul(module, loops)]))


def rows(context: Context) -> Iterator[Row]:
    library = context.build.resolve() / "cpu_device_loops.so"
    compiler = shlex.split(os.environ.get("CC", "cc"))
    subprocess.run([*compiler, *LOOP_FLAGS, SOURCES / "loops.c", "-o", library], check=True)
    # The device reads its settings once, so one core takes a process of its own.
    settings = {"HOTKILN_DEVICE": "cpu", "HOTKILN_CPU_THREADS": "1", "HOTKILN_ARCH": "80"}
    output = subprocess.check_output([sys.executable, __file__, library], env=os.environ | settings)
    (saxpy, plain_saxpy), (matmul, plain_matmul) = json.loads(output)
    yield Row("CPU device, one core: saxpy, 1M", "ms", saxpy, {"C loop": plain_saxpy}, limit=12)
    yield Row(
        f"CPU device, one core: mma.sync matmul, {SIDE}^3",
        "ms",
        matmul,
        {"C loop": plain_matmul},
        limit=1e3 * GIGAFLOP / 10,
        note=f"{1e3 * GIGAFLOP / matmul:.1f} GFLOP/s; the limit is 10 GFLOP/s",
    )


if __name__ == "__main__":
    measure(sys.argv[1])
