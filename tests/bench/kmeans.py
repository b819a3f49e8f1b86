"""k-means beside PyTorch and FlashLib, each result checked against float64.

Its parts are the names in SHAPES, then seeding, scaling and capped. With `alone`, no peer is timed.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from harness import Context, Row, median_ms, peer, require

import hotkiln as hk
from knn import read_idx

ITERATIONS = 20
PYTORCH_ITERATIONS = 2  # it has no set-up, and all its iterations cost the same
SCORES_AT_ONCE = 2**27
CHECKED_WITHOUT_PYTORCH = 100
CARD_BYTES = 15_000_000_000  # what a 16 GB card leaves free


class Shape(NamedTuple):
    kind: str
    rows: int
    features: int
    k: int
    blobs: int = 0  # unit normal noise around so many unit normal centres

    def __str__(self) -> str:
        kind = f"{self.kind} ({self.blobs})" if self.blobs else self.kind
        return f"{kind} {self.rows:,} x {self.features}, k={self.k}"


SHAPES = {
    "uniform": Shape("uniform", 100_000, 256, 1024),
    "normal": Shape("normal", 2**20, 128, 1024),
    "narrow": Shape("blobs", 10_000_000, 16, 64, 40),
    "fashion": Shape("Fashion-MNIST / 255", 60_000, 784, 256),
    "many": Shape("blobs", 2**20, 128, 8192, 2000),
    "large": Shape("blobs", 8_000_000, 256, 1024, 500),
}
CAPPED = Shape("blobs", 4_000_000, 480, 40_000, 10_000)
FOR_THE_CPU_DEVICE = Shape("blobs", 2000, 32, 32, 20)


class Problem:
    """A shape's data: a PyTorch tensor beside hotkiln's view of it, or else a NumPy array."""

    def __init__(self, shape: Shape, context: Context, torch: Any) -> None:
        self.shape, self.torch = shape, torch
        self.place = "cuda" if context.on_gpu else "cpu"
        self.values: Any
        if shape is SHAPES["fashion"] and context.fashion_mnist:
            images = read_idx(context.fashion_mnist / "train-images-idx3-ubyte.gz")
            self.values = self.native(images / np.float32(255))
        else:
            self.values = self.generate()
        chosen = np.random.default_rng(0).choice(shape.rows, shape.k, replace=False)
        self.start = self.values[self.native(chosen)]
        self.wait()
        self.data, self.init = hk.asarray(self.values), hk.asarray(self.start)

    def native(self, array: np.ndarray) -> Any:
        return self.torch.as_tensor(array, device=self.place) if self.torch else array

    def wait(self) -> None:
        if self.torch and self.place == "cuda":
            self.torch.cuda.synchronize()

    def generate(self) -> Any:
        _, rows, features, _, blobs = self.shape
        rng, is_uniform = np.random.default_rng(1), self.shape.kind == "uniform"
        if self.torch:
            self.torch.manual_seed(0)
            draw = self.torch.rand if is_uniform else self.torch.randn
            values = draw(rows, features, device=self.place)
        else:
            values = (rng.random if is_uniform else rng.standard_normal)(
                (rows, features), "float32"
            )
        if blobs:
            centres = self.native(rng.standard_normal((blobs, features), "float32"))
            members, step = self.native(rng.integers(blobs, size=rows)), SCORES_AT_ONCE // features
            for first in range(0, rows, step):
                values[first : first + step] += centres[members[first : first + step]]
        return values

    def lloyd(self) -> hk.KMeansFit:
        return hk.kmeans(
            self.data, self.shape.k, init=self.init, max_iter=ITERATIONS, tol=None, progress=False
        )

    def wrong_counts(self, centres: np.ndarray, labelings: list[Any], checked: int) -> list[int]:
        """For each labeling, how many of the first `checked` rows have a nearer centre."""
        exact = self.native(centres.astype(float))
        squares, wrong = (exact * exact).sum(1), [0] * len(labelings)
        step = SCORES_AT_ONCE // max(centres.shape)
        for first in range(0, checked, step):
            chunk = slice(first, min(checked, first + step))
            # A float64 product picks the nearest; direct differences compare it with the label.
            if self.torch:
                part = self.values[chunk].double()
                nearest = self.torch.addmm(squares, part, exact.T, alpha=-2).argmin(1)
            else:
                part = self.values[chunk].astype(float)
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


def float32_peers(torch: Any) -> dict[str, tuple[Peer, int]]:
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
        return labels

    def by_flashlib(data: Any, centres: Any, iterations: int) -> Any:
        start = centres.clone()  # it writes to its starting centres
        return flashlib.flash_kmeans(data, len(start), max_iters=iterations, init_centroids=start)[
            0
        ]

    peers: dict[str, tuple[Peer, int]] = {"PyTorch": (by_pytorch, PYTORCH_ITERATIONS)}
    flashlib: Any = peer("flashlib")
    return {**peers, "FlashLib": (by_flashlib, ITERATIONS)} if flashlib else peers


def brief_ms(work: Callable[[], object]) -> float:
    return median_ms(work, repeats=7, budget=0.2)


def iteration(problem: Problem, with_peers: bool) -> Row:
    """From the same random rows, set-up and the last assignment included."""
    fit = problem.lloyd()
    each = brief_ms(problem.lloyd) / fit.n_iter
    row = Row(f"k-means iteration, {problem.shape}", "ms", each, target=1.5)
    labelings, notes = {}, []
    for name, (run, count) in (float32_peers(problem.torch) if with_peers else {}).items():

        def wait_for(run: Peer = run, count: int = count) -> None:
            run(problem.values, problem.start, count)
            problem.wait()

        try:
            row.peers[name] = brief_ms(wait_for) / count
            labelings[name] = run(problem.values, problem.native(fit.centers.numpy()), 1).long()
        except Exception as error:  # a peer's limits are no reason to lose the row
            notes.append(f"{name} failed with {type(error).__name__}")
    row.note = "; ".join([problem.check(fit, labelings), *notes])
    return row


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
    known = [*SHAPES, "seeding", "scaling", "capped"]
    unknown = set(context.parts) - {*known, "alone"}
    require(not unknown, f"k-means has no part {sorted(unknown)}: choose from {known}")
    parts = [part for part in context.parts if part != "alone"] or known
    torch: Any = peer("torch")
    if torch and context.on_gpu and not torch.cuda.is_available():
        torch = None

    def problem_of(shape: Shape) -> Problem:
        if torch and context.on_gpu:
            torch.cuda.empty_cache()
        return Problem(shape, context, torch)

    def shapes(names: list[str]) -> list[Shape]:
        names = [name for name in names if name != "fashion" or context.fashion_mnist]
        return (
            [SHAPES[name] for name in names]
            if context.on_gpu
            else [FOR_THE_CPU_DEVICE][: len(names)]
        )

    chosen = [part for part in parts if part in SHAPES]
    for shape in shapes(chosen):
        yield iteration(problem_of(shape), bool(torch) and "alone" not in context.parts)
    if "seeding" in parts:
        yield from (seeding(problem_of(shape)) for shape in shapes(chosen or list(SHAPES)))
    if "scaling" in parts:
        (shape,) = shapes(["normal"])
        yield from scaling(problem_of(shape), problem_of(shape._replace(rows=10 * shape.rows)))
    if "capped" in parts:
        yield capped(problem_of(CAPPED if context.on_gpu else FOR_THE_CPU_DEVICE))
