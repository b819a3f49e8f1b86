"""What a benchmark is made of.

A benchmark is a module in this folder with a function `rows(context)` that yields a `Row` for each
thing that it measures. It checks each result before it reports a time: a wrong one raises.
"""

from __future__ import annotations

import importlib
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType


@dataclass(frozen=True)
class Context:
    build: Path  # the CMake build folder, with the C benchmarks in it
    on_gpu: bool
    fashion_mnist: Path | None
    pycuda_knn: Path | None
    parts: tuple[str, ...] = ()  # of a benchmark that has some; none for all

    def chosen(self, benchmark: str, usual: list[str], others: list[str]) -> list[str]:
        """The parts that were asked for, or else the usual ones. `alone` is no part."""
        unknown = set(self.parts) - {*usual, *others, "alone"}
        require(
            not unknown, f"{benchmark} has no part {sorted(unknown)}: choose from {usual + others}"
        )
        return [part for part in self.parts if part != "alone"] or usual


@dataclass
class Row:
    """Lower values are better. A ratio is a peer's value over hotkiln's."""

    name: str
    unit: str
    hotkiln: float
    peers: dict[str, float] = field(default_factory=dict)
    target: float | None = None  # the least ratio to the fastest peer
    limit: float | None = None  # the most that hotkiln's own value may be
    note: str = ""
    floor: float | None = None  # the least that the card allows

    @property
    def ratio(self) -> float | None:
        if not self.peers:
            return None
        return min(self.peers.values()) / self.hotkiln if self.hotkiln > 0 else float("inf")

    @property
    def met(self) -> bool | None:
        if self.target is not None and self.ratio is not None:
            return self.ratio >= self.target
        return None if self.limit is None else self.hotkiln <= self.limit


class WrongResultError(Exception):
    pass


def require(condition: bool, what: str) -> None:
    if not condition:
        raise WrongResultError(what)


def peer(name: str) -> ModuleType | None:
    """The module, or None if it is not installed."""
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def median_ms(work: Callable[[], object], *, repeats: int = 15, budget: float = 1.5) -> float:
    """Wall time after a warm-up. `work` waits for its device. Slow work is run only three times."""
    work()
    times: list[float] = []
    while len(times) < 3 or (len(times) < repeats and sum(times) < budget):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)
