"""What limits each row: its longest kernels, and how busy they keep the card, from Nsight Compute.

It runs only when it is named, and needs a GPU, PyTorch and `ncu`. The parts are the names in PARTS.
Every launch's counters are left in counters.csv, in the build folder.
"""

from __future__ import annotations

import contextlib
import functools
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from array_operations import Case, Inputs, more_cases, table_cases
from counter_log import BUSY, DURATION, MARK, summaries
from harness import Context, Row, peer, require
from learning_data import Maker

import checked
import hotkiln as hk
import kmeans
import knn
import logistic

ITERATIONS = 4  # of k-means: Nsight Compute takes far longer over a launch than the launch does

Works = Iterator[tuple[str, Callable[[], object]]]


def searches(maker: Maker) -> Works:
    for shape in (knn.SHAPES | knn.USERS_SHAPES).values():
        if maker.can_make(shape.kind):
            yield f"k-NN, {shape}", knn.Problem(shape, maker).search


def fits(maker: Maker) -> Works:
    for shape in (kmeans.SHAPES | kmeans.USERS_SHAPES).values():
        if maker.can_make(shape.kind):
            work = functools.partial(kmeans.Problem(shape, maker).lloyd, ITERATIONS)
            yield f"{ITERATIONS} k-means iterations, {shape}", work


def evaluations(maker: Maker) -> Works:
    images = logistic.scaled_images(maker.folder) if maker.folder else []
    for shape in logistic.SHAPES.values():
        if images or shape.kind == "normal":
            problem = logistic.Problem(shape, images, maker.torch, maker.place)
            yield f"logistic loss and gradient, {shape}", problem.evaluator()


def operations(cases: Callable[[], list[Case]], _: Maker) -> Works:
    inputs = Inputs(large=True)
    for case in cases():
        yield case.name, functools.partial(case.run, hk, *case.inputs(inputs))


def checked_launches(_: Maker) -> Works:
    module = hk.Module.from_file(checked.SOURCE, checked=True)
    for problem in checked.problems(on_gpu=True):
        name = problem.kernel
        problem.output.assign(hk.ones_like(problem.output))
        yield f"checked {name}", functools.partial(problem.launch_and_wait, module[name])


PARTS: dict[str, Callable[[Maker], Works]] = {
    "knn": searches,
    "kmeans": fits,
    "logistic": evaluations,
    "arrays": functools.partial(operations, table_cases),
    "checked": checked_launches,
    "more": functools.partial(operations, more_cases),
}


@contextlib.contextmanager
def profiled(torch: Any) -> Iterator[None]:
    hk.synchronize()
    with torch.cuda.profiler.profile():
        yield
        hk.synchronize()


def launch_rows(parts: list[str], fashion_mnist: Path | None) -> None:
    """What Nsight Compute runs. It prints the name of each row."""
    maker = Maker(Context(Path(), on_gpu=True, fashion_mnist=fashion_mnist, pycuda_knn=None))
    mark = hk.Module(f'extern "C" __global__ void {MARK}() {{}}')[MARK]
    for part in parts:
        for name, work in PARTS[part](maker):
            work()
            print(name, flush=True)
            with profiled(maker.torch):
                mark(grid=1, block=1)
                work()
        hk.Device().trim_pool()


def rows(context: Context) -> Iterator[Row]:
    parts = context.chosen("counters", [*PARTS], [])
    if not (context.on_gpu and peer("torch") and shutil.which("ncu")):
        raise RuntimeError("counters needs a GPU, PyTorch, and Nsight Compute's ncu on the PATH")
    log = context.build / "counters.csv"
    command = ["ncu", "--profile-from-start=off", "--clock-control=none", "--cache-control=none"]
    command += ["--csv", "--page=raw", "--print-units=base", f"--log-file={log}"]
    command += ["--metrics=" + ",".join([DURATION, *BUSY.values()])]
    command += [sys.executable, __file__, str(context.fashion_mnist or ""), *parts]
    child = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    require(child.returncode == 0, f"ncu failed: see {log}")
    with log.open() as file:
        for name, (ms, note) in zip(child.stdout.splitlines(), summaries(file), strict=True):
            yield Row(name, "ms in kernels", ms, note=note)


if __name__ == "__main__":
    launch_rows(sys.argv[2:], Path(sys.argv[1]) if sys.argv[1] else None)
