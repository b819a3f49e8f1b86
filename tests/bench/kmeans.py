"""k-means beside PyTorch and FlashLib, each result checked against float64.

Its parts are the names in SHAPES and USERS_SHAPES; `users` for all of the latter; `seeding`,
`scaling` and `capped`. With `alone`, no peer is timed.
"""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from floors import floor_ms
from harness import Context, Row, median_ms, peer, require
from learning_data import FASHION_MNIST, Kind, Maker

import hotkiln as hk

ITERATIONS = 20
PYTORCH_ITERATIONS = 2  # it has no set-up, and all its iterations cost the same
SCORES_AT_ONCE = 2**27
CHECKED_WITHOUT_PYTORCH = 100
CARD_BYTES = 15_000_000_000  # what a 16 GB card leaves free


class Shape(NamedTuple):
    kind: Kind
    rows: int
    features: int
    k: int
    metric: str = "l2"

    def __str__(self) -> str:
        metric = "" if self.metric == "l2" else f", {self.metric}"
        return f"{self.kind}: {self.rows:,} x {self.features:,}, k={self.k:,}{metric}"


SHAPES = {
    "uniform": Shape(Kind("uniform"), 100_000, 256, 1024),
    "normal": Shape(Kind(), 2**20, 128, 1024),
    "many": Shape(Kind(points=2000), 2**20, 128, 8192),
    "large": Shape(Kind(points=500), 8_000_000, 256, 1024),
    "narrow": Shape(Kind(points=40), 10_000_000, 16, 64),
    "fashion": Shape(Kind(FASHION_MNIST), 60_000, 784, 256),
}
USERS_SHAPES = {
    "d2": Shape(Kind(), 4_000_000, 2, 256),
    "d3": Shape(Kind("uniform"), 4_000_000, 3, 256),
    "d100": Shape(Kind(points=300), 1_000_003, 100, 1000),
    "d768": Shape(Kind(points=300), 500_000, 768, 1000, "cosine"),
    "d1536": Shape(Kind(points=300), 250_000, 1536, 1000, "cosine"),
    "centres": Shape(Kind(), 500_000, 64, 65_536),
    "copies": Shape(Kind(None, points=5000), 2**20, 128, 1024),
    "far": Shape(Kind(offset=1000), 2**20, 128, 1024),
}
CAPPED = Shape(Kind(points=10_000), 4_000_000, 480, 40_000)
FOR_THE_CPU_DEVICE = Shape(Kind(points=20), 2000, 32, 32)


class Problem:
    def __init__(self, shape: Shape, maker: Maker) -> None:
        self.shape, self.torch = shape, maker.torch
        self.native, self.wait = maker.native, maker.wait
        self.values = maker.rows(shape.kind, shape.rows, shape.features)
        if shape.metric == "cosine":  # which is l2 for the peers and the check
            self.values /= (self.values * self.values).sum(1)[:, None] ** 0.5
        chosen = np.random.default_rng(0).choice(shape.rows, shape.k, replace=False)
        self.start = self.values[self.native(chosen)]
        self.wait()
        self.data, self.init = hk.asarray(self.values), hk.asarray(self.start)

    def lloyd(self, iterations: int = ITERATIONS) -> hk.KMeansFit:
        options: dict[str, Any] = {"init": self.init, "metric": self.shape.metric, "tol": None}
        return hk.kmeans(self.data, self.shape.k, max_iter=iterations, progress=False, **options)

    def wrong_counts(self, centres: np.ndarray, labelings: list[Any], checked: int) -> list[int]:
        """For each labeling, how many of the first `checked` rows have a nearer centre."""
        centres = centres.astype(float)
        if self.shape.metric == "cosine":
            centres /= np.linalg.norm(centres, axis=1, keepdims=True)
        middle = self.native(centres.mean(0))
        exact = self.native(centres) - middle
        squares, wrong = (exact * exact).sum(1), [0] * len(labelings)
        step = SCORES_AT_ONCE // max(centres.shape)
        for first in range(0, checked, step):
            chunk = slice(first, min(checked, first + step))
            # A float64 product picks the nearest; direct differences compare it with the label.
            if self.torch:
                part = self.values[chunk].double() - middle
                nearest = self.torch.addmm(squares, part, exact.T, alpha=-2).argmin(1)
            else:
                part = self.values[chunk].astype(float) - middle
                nearest = (squares - 2 * part @ exact.T).argmin(1)
            least = ((part - exact[nearest]) ** 2).sum(1) * (1 + 1e-12)
            for i, labels in enumerate(labelings):
                wrong[i] += int((((part - exact[labels[chunk]]) ** 2).sum(1) > least).sum())
        return wrong

    def check(self, fit: hk.KMeansFit, others: dict[str, Any], most: int | None = None) -> str:
        """Fails on any wrong label. `others` are the peers' labels for the same centres."""
        checked = (
            min(self.shape.rows, most or self.shape.rows) if self.torch else CHECKED_WITHOUT_PYTORCH
        )
        ours = self.native(fit.labels.numpy().astype("int64"))
        wrong = self.wrong_counts(fit.centers.numpy(), [ours, *others.values()], checked)
        require(wrong[0] == 0, f"{self.shape}: {wrong[0]} wrong labels")
        counts = (
            f"{name} {count}" for name, count in zip(["hotkiln", *others], wrong, strict=True)
        )
        return f"wrong of {checked:,}: {', '.join(counts)}"


Peer = Callable[[Any, Any, int], Any]  # the labels of the last of so many iterations


def peers(torch: Any, metric: str) -> dict[str, tuple[Peer, int]]:
    def by_pytorch(data: Any, centres: Any, iterations: int) -> Any:
        k = len(centres)
        for _ in range(iterations):
            squares = (centres * centres).sum(1)
            parts = data.split(SCORES_AT_ONCE // k)
            labels = torch.cat(
                [torch.addmm(squares, p, centres.T, alpha=-2).argmin(1) for p in parts]
            )
            counts = torch.bincount(labels, minlength=k)[:, None]
            sums = torch.zeros_like(centres).index_add_(0, labels, data)
            centres = torch.where(counts > 0, sums / counts.clamp(min=1), centres)
            if metric == "cosine":
                centres = torch.nn.functional.normalize(centres)
        return labels

    def by_flashlib(data: Any, centres: Any, iterations: int) -> Any:
        """Also for unit rows: its cosine path does the same work, after a long autotuning."""
        start = centres.clone()  # it writes to its starting centres
        return flashlib.flash_kmeans(data, len(start), max_iters=iterations, init_centroids=start)[
            0
        ]

    found: dict[str, tuple[Peer, int]] = {"PyTorch": (by_pytorch, PYTORCH_ITERATIONS)}
    flashlib: Any = peer("flashlib")
    return {**found, "FlashLib": (by_flashlib, ITERATIONS)} if flashlib else found


def brief_ms(work: Callable[[], object]) -> float:
    return median_ms(work, repeats=7, budget=0.2)


def iteration(problem: Problem, dtypes: list[str]) -> Iterator[Row]:
    """From the same random rows, set-up and the last assignment included.

    There is a row for the peers in each of `dtypes`. They get their rows converted for nothing.
    """
    shape, torch, fit = problem.shape, problem.torch, problem.lloyd()
    each, values = brief_ms(problem.lloyd) / fit.n_iter, shape.rows * shape.features
    floor = floor_ms(torch, values * shape.k, 4 * values)
    for dtype in dtypes or [""]:
        title = f"k-means iteration, {shape}" + (", beside float16" if dtype == "float16" else "")
        row = Row(title, "ms", each, target=1, floor=floor)
        labelings, notes = {}, []
        for name, (run, count) in (peers(torch, shape.metric) if dtype else {}).items():
            if dtype == "float16" and name == "PyTorch":  # its sums would be float16 too
                continue
            given = problem.values, problem.start, problem.native(fit.centers.numpy())
            data, start, final = (x.to(getattr(torch, dtype)) for x in given)

            def wait_for(run: Peer = run, arguments: Any = (data, start, count)) -> None:
                run(*arguments)
                problem.wait()

            try:
                row.peers[name] = brief_ms(wait_for) / count
                labelings[name] = run(data, final, 1).long().clamp(0, shape.k - 1)
            except Exception as error:  # a peer's limits are no reason to lose the row
                notes.append(f"{name} failed with {type(error).__name__}")
        row.note = "; ".join([problem.check(fit, labelings), *notes])
        yield row


def geometric_mean(measured: list[Row]) -> Row:
    ours = statistics.geometric_mean(row.hotkiln for row in measured)
    best = statistics.geometric_mean(min(row.peers.values()) for row in measured)
    return Row("k-means iteration, geometric mean", "ms", ours, {"the faster": best}, target=3)


def seeding(problem: Problem) -> Row:
    """What greedy k-means++ adds to a fit from the same seeds, as a share of the whole fit."""
    fit = partial(hk.kmeans, problem.data, problem.shape.k, progress=False)
    seeds = fit(max_iter=0).centers
    seeding_ms = brief_ms(partial(fit, max_iter=0)) - brief_ms(partial(fit, init=seeds, max_iter=0))
    fit(max_iter=1)
    start = time.perf_counter()
    whole = fit()
    whole_ms = 1e3 * (time.perf_counter() - start)
    note = f"{seeding_ms:.3g} of {whole_ms:.3g} ms, {whole.n_iter} iterations"
    return Row(
        f"seeding's share, {problem.shape}", "%", 100 * seeding_ms / whole_ms, limit=50, note=note
    )


def peak_bytes(work: Callable[[], object]) -> int:
    device = hk.Device()
    device.trim_pool()
    before = device.memory_stats().pool_used
    work()
    return device.memory_stats().pool_peak - before


def scaling(small: Problem, large: Problem) -> Iterator[Row]:
    note = large.check(large.lloyd(), {}, most=100_000)
    times = [brief_ms(each.lloyd) / each.lloyd().n_iter for each in (small, large)]
    name = f"ten times the rows of {small.shape}"
    yield Row(
        f"{name}: time",
        "x",
        times[1] / times[0],
        limit=11,
        note=f"{times[0]:.3g} to {times[1]:.3g} ms an iteration; {note}",
    )
    sizes = [peak_bytes(each.lloyd) / 1e6 for each in (small, large)]
    yield Row(
        f"{name}: memory",
        "x",
        sizes[1] / sizes[0],
        limit=10.1,
        note=f"{sizes[0]:.0f} to {sizes[1]:.0f} MB",
    )


def capped(problem: Problem) -> Row:
    """Seeding and two iterations, with the pool held to what the data leaves of a 16 GB card."""
    device, data_bytes = hk.Device(), 4 * problem.shape.rows * problem.shape.features
    device.trim_pool()
    before = device.memory_stats().pool_used
    times = [time.perf_counter()]
    device.set_pool_limit(before + CARD_BYTES - data_bytes)
    try:
        fit = hk.kmeans(
            problem.data,
            problem.shape.k,
            max_iter=2,
            tol=None,
            progress=lambda _: times.append(time.perf_counter()),
        )
    finally:
        device.set_pool_limit(None)
    used = (data_bytes + device.memory_stats().pool_peak - before) / 1e9
    first, second = np.diff(times)
    note = f"{first:.3g} s to the end of one iteration, with any compiling; the next {second:.3g} s"
    note += f"; {problem.check(fit, {}, most=20_000)}"
    return Row(f"data and fit, {problem.shape}", "GB", used, limit=CARD_BYTES / 1e9, note=note)


def rows(context: Context) -> Iterator[Row]:
    maker = Maker(context)
    parts = context.chosen(
        "k-means", [*SHAPES, "users", "seeding", "scaling", "capped"], [*USERS_SHAPES]
    )
    with_peers = bool(maker.torch) and context.on_gpu and "alone" not in context.parts

    def problems(shapes: list[Shape]) -> Iterator[Problem]:
        for shape in shapes if context.on_gpu else [FOR_THE_CPU_DEVICE][: len(shapes)]:
            if maker.can_make(shape.kind):
                yield Problem(shape, maker)

    chosen, in_float32 = [SHAPES[part] for part in parts if part in SHAPES], []
    for problem in problems(chosen):
        measured = list(iteration(problem, ["float32", "float16"] if with_peers else []))
        in_float32 += measured[:1] if measured[0].peers else []
        yield from measured
    if len(in_float32) == len(SHAPES):
        yield geometric_mean(in_float32)
    wanted = [shape for name, shape in USERS_SHAPES.items() if name in parts or "users" in parts]
    for problem in problems(wanted):
        yield from iteration(problem, ["float32"] if with_peers else [])
    if "seeding" in parts:
        yield from map(seeding, problems(chosen or list(SHAPES.values())))
    if "scaling" in parts:
        (small,) = problems([SHAPES["normal"]])
        yield from scaling(small, Problem(small.shape._replace(rows=10 * small.shape.rows), maker))
    if "capped" in parts:
        yield from map(capped, problems([CAPPED]))
