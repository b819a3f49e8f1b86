"""What limits each row: its longest kernels, and how busy they keep the card, from Nsight Compute.

It runs only when it is named, and needs a GPU, PyTorch and `ncu`. The parts are the names in PARTS.
Every launch's counters are left in counters.csv, in the build folder.
"""

from __future__ import annotations

import contextlib
import csv
import functools
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from array_operations import Case, Inputs, more_cases, table_cases
from harness import Context, Row, peer, require
from learning_data import Maker

import checked
import hotkiln as hk
import kmeans
import knn
import logistic

DURATION = "gpu__time_duration.sum"
BUSY = {  # few enough for one pass, so that no launch is replayed
    "tensor": "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed",
    "issue": "sm__issue_active.avg.pct_of_peak_sustained_elapsed",
    "L2": "lts__t_sectors.avg.pct_of_peak_sustained_elapsed",
    "memory": "dram__bytes.sum.pct_of_peak_sustained_elapsed",
}
MARK = "next_row"  # the kernel whose launches part the rows
KERNELS_SHOWN = 3

Works = Iterator[tuple[str, Callable[[], object]]]
Launch = dict[str, str]


def searches(maker: Maker) -> Works:
    for shape in (knn.SHAPES | knn.USERS_SHAPES).values():
        if maker.can_make(shape.kind):
            yield f"k-NN, {shape}", knn.Problem(shape, maker).search


def fits(maker: Maker) -> Works:
    for shape in (kmeans.SHAPES | kmeans.USERS_SHAPES).values():
        if maker.can_make(shape.kind):
            yield f"k-means fit, {shape}", kmeans.Problem(shape, maker).lloyd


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


def launches_by_row(log: Iterable[str]) -> list[list[Launch]]:
    _units, *launches = csv.DictReader(line for line in log if line.startswith('"'))
    found: list[list[Launch]] = []
    for launch in launches:
        if launch["Kernel Name"].startswith(MARK):
            found.append([])
        else:
            found[-1].append(launch)
    return found


def reading(launch: Launch, metric: str) -> float:
    return float(launch[metric].replace(",", ""))


def nanoseconds(launches: list[Launch]) -> float:
    return sum(reading(launch, DURATION) for launch in launches)


def summary(name: str, launches: list[Launch]) -> Row:
    """A kernel's share of the row's time on the card, then the share of each unit's peak."""
    by_kernel = defaultdict(list)
    for launch in launches:
        by_kernel[launch["Kernel Name"].partition("(")[0]].append(launch)
    total, notes = nanoseconds(launches), []
    for kernel in sorted(by_kernel, key=lambda kernel: -nanoseconds(by_kernel[kernel])):
        own, busy = nanoseconds(by_kernel[kernel]), []
        for unit, metric in BUSY.items():
            weighted = sum(reading(x, metric) * reading(x, DURATION) for x in by_kernel[kernel])
            busy.append(f"{unit} {weighted / own:.0f}%")
        notes.append(f"{own / total:.0%} in {kernel} ({', '.join(busy)})")
    return Row(name, "ms in kernels", total / 1e6, note="; ".join(notes[:KERNELS_SHOWN]))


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
        for name, launches in zip(child.stdout.splitlines(), launches_by_row(file), strict=True):
            yield summary(name, launches)


if __name__ == "__main__":
    launch_rows(sys.argv[2:], Path(sys.argv[1]) if sys.argv[1] else None)
