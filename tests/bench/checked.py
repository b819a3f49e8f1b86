"""What checked mode costs, beside no checks and compute-sanitizer's memcheck."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from harness import Context, Row, median_ms, require

import hotkiln as hk

SOURCE = Path(__file__).with_name("checked_sources") / "kernels.cu"
BLOCK, TILE = 256, 16
MEMCHECK_SECONDS = 30


@dataclass(frozen=True)
class Problem:
    kernel: str
    size: str
    arguments: tuple[object, ...]
    output: hk.Array  # among the arguments
    expected: np.ndarray  # after one launch, from an output of ones
    grid: tuple[int, ...]
    block: tuple[int, ...]

    def launch_and_wait(self, kernel: hk.Kernel) -> None:
        kernel(*self.arguments, grid=self.grid, block=self.block)
        hk.synchronize()

    def time(self, module: hk.Module, repeats: int) -> float:
        launch_and_wait = partial(self.launch_and_wait, module[self.kernel])
        self.output.assign(hk.ones_like(self.output))
        launch_and_wait()
        require(np.array_equal(self.output.numpy(), self.expected), f"{self.kernel} is wrong")
        return median_ms(launch_and_wait, repeats=repeats, budget=0.3)


def problems(on_gpu: bool) -> Iterator[Problem]:
    """The values are whole and small, so float32 is exact and the references can use bytes."""
    height, width, side = (12288, 8192, 1536) if on_gpu else (384, 256, 96)
    n = height * width
    values = np.random.default_rng(0).integers(8, size=(height, width), dtype=np.uint8)
    x = hk.asarray(values).astype("float32")
    y = hk.empty_like(x)
    yield Problem("saxpy", f"{n:,}", (2.0, x, y, n), y, 2 * values + 1, (n // BLOCK,), (BLOCK,))

    sums = np.ones_like(values)
    sums[1:-1, 1:-1] = values[:-2, 1:-1] + values[2:, 1:-1]
    sums[1:-1, 1:-1] += values[1:-1, :-2] + values[1:-1, 1:-1] + values[1:-1, 2:]
    grid = (width // 32, height // 8)
    yield Problem("stencil", f"{height} x {width}", (x, y, height, width), y, sums, grid, (32, 8))

    sums = values.reshape(-1, BLOCK).sum(axis=1, dtype=np.uint16)
    y = hk.empty(sums.shape, "float32")
    yield Problem("reduce", f"{n:,}", (x, y, n), y, sums, (n // BLOCK,), (BLOCK,))

    a, b = values[:side, :side].astype("float32"), values[-side:, -side:].astype("float32")
    c = hk.empty(a.shape, "float32")
    arguments = (hk.asarray(a), hk.asarray(b), c, side)
    yield Problem("matmul", f"{side}^3", arguments, c, a @ b, (side // TILE,) * 2, (TILE, TILE))


def save_unchecked_times(path: Path) -> None:
    module, on_gpu = hk.Module.from_file(SOURCE), hk.Device().kind == "gpu"
    times = {problem.kernel: problem.time(module, repeats=5) for problem in problems(on_gpu)}
    path.write_text(json.dumps(times))


def times_under_memcheck() -> dict[str, float]:
    """Raises OSError, with the reason, if the tool gives none."""
    toolkit = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    program = shutil.which("compute-sanitizer") or f"{toolkit}/bin/compute-sanitizer"
    with tempfile.TemporaryDirectory() as folder:
        log, times = Path(folder, "log"), Path(folder, "times")
        command = [program, "--tool", "memcheck", "--report-api-errors", "no"]
        command += [sys.executable, __file__, str(times)]
        environment = os.environ | {"HOTKILN_DEVICE": hk.Device().id}
        with log.open("w") as file:
            child = subprocess.Popen(
                command, env=environment, stdout=file, stderr=file, start_new_session=True
            )
        try:
            child.wait(MEMCHECK_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            raise TimeoutError(f"it took over {MEMCHECK_SECONDS} s") from None
        if "ERROR SUMMARY: 0 errors" not in log.read_text() or not times.exists():
            raise ChildProcessError(" ".join(log.read_text().split())[-400:])
        return dict(json.loads(times.read_text()))


def rows(context: Context) -> Iterator[Row]:
    require(os.environ.get("HOTKILN_CHECKED", "") in ("", "0"), "unset HOTKILN_CHECKED")
    plain_module = hk.Module.from_file(SOURCE)
    checked_module = hk.Module.from_file(SOURCE, checked=True)
    sizes, plain, checked = {}, {}, {}
    for problem in problems(context.on_gpu):
        sizes[problem.kernel] = problem.size
        plain[problem.kernel] = problem.time(plain_module, repeats=31)
        checked[problem.kernel] = problem.time(checked_module, repeats=31)

    memcheck, why_not = {}, "needs a GPU"
    if context.on_gpu:
        try:
            memcheck = times_under_memcheck()
        except OSError as error:
            why_not = str(error)

    slowdowns = {kernel: checked[kernel] / plain[kernel] for kernel in checked}
    for kernel, time in checked.items():
        peers = {"memcheck": memcheck[kernel]} if memcheck else {}
        note = f"{slowdowns[kernel]:.2f}x the unchecked {plain[kernel]:.3g} ms"
        yield Row(f"checked {kernel}, {sizes[kernel]}", "ms", time, peers, note=note)
    slowdown = geometric_mean(slowdowns.values())
    limit = 3 if context.on_gpu else None
    yield Row("checked over unchecked, geometric mean", "times", slowdown, limit=limit)

    mean = Row("checked, geometric mean", "ms", geometric_mean(checked.values()), target=5)
    mean.note = f"no memcheck: {why_not}"
    if memcheck:
        mean.peers["memcheck"] = geometric_mean(memcheck.values())
        mean.note = ", ".join(f"{name} {memcheck[name] / checked[name]:.3g}x" for name in checked)
    yield mean


if __name__ == "__main__":
    save_unchecked_times(Path(sys.argv[1]))
