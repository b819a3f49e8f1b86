"""Sums up the CSV that Nsight Compute writes for counters.py."""

from __future__ import annotations

import csv
from collections import defaultdict
from collections.abc import Iterable

DURATION = "gpu__time_duration.sum"
BUSY = {  # few enough for one pass, so that no launch is replayed
    "tensor": "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed",
    "issue": "sm__issue_active.avg.pct_of_peak_sustained_elapsed",
    "L2": "lts__t_sectors.avg.pct_of_peak_sustained_elapsed",
    "memory": "dram__bytes.sum.pct_of_peak_sustained_elapsed",
}
MARK = "next_row"  # the kernel whose launches part the rows
KERNELS_SHOWN = 3

Launch = dict[str, str]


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


def summary(launches: list[Launch]) -> tuple[float, str]:
    """Milliseconds in kernels; and of the longest, their share and how busy each unit was."""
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
    return total / 1e6, "; ".join(notes[:KERNELS_SHOWN]) or "no kernel"


def summaries(log: Iterable[str]) -> list[tuple[float, str]]:
    return [summary(launches) for launches in launches_by_row(log)]
