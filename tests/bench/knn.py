"""k-NN beside PyTorch, FlashLib and a PyCUDA program, each result checked against float64.

Its parts are the names in SHAPES and USERS_SHAPES; `users` for all of the latter; `index`; and
`classify`. With `alone`, no peer is timed.
"""

from __future__ import annotations

import contextlib
import io
import runpy
import time
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from floors import floor_ms
from harness import Context, Row, median_ms, peer, require
from learning_data import FASHION_MNIST, Kind, Maker, fashion_mnist

import hotkiln as hk

QUERIES_AT_ONCE = 1000
CHECKED_WITHOUT_PYTORCH = 20


class Shape(NamedTuple):
    queries: int | None  # None for a self-join
    rows: int
    features: int
    k: int = 10
    kind: Kind = Kind()
    metric: Literal["l2", "cosine"] = "l2"

    def __str__(self) -> str:
        queries = "self-join of" if self.queries is None else f"{self.queries:,} x"
        metric = "" if self.metric == "l2" else f", {self.metric}"
        return f"{self.kind}: {queries} {self.rows:,} x {self.features:,}, k={self.k}{metric}"


SHAPES = {
    "fashion": Shape(10_000, 60_000, 784, 5, Kind(FASHION_MNIST)),
    "ten": Shape(10_000, 2**20, 128),
    "hundred": Shape(10_000, 2**20, 128, 100),
}
USERS_SHAPES = {
    "d2": Shape(10_000, 2**20, 2),
    "d3": Shape(10_000, 2**20, 3),
    "d100": Shape(9_001, 1_000_003, 100),
    "d768": Shape(4_000, 500_000, 768, metric="cosine"),
    "d1536": Shape(4_000, 250_000, 1536, metric="cosine"),
    "one": Shape(1, 2**20, 128),
    "few": Shape(32, 2**20, 128),
    "join": Shape(None, 200_000, 64),
    "copies": Shape(10_000, 2**20, 128, kind=Kind(None, points=100)),
    "far": Shape(10_000, 2**20, 128, kind=Kind(offset=1000)),
}
FOR_THE_CPU_DEVICE = Shape(200, 10_000, 64)


class Problem:
    def __init__(self, shape: Shape, maker: Maker) -> None:
        self.shape, self.maker, self.torch = shape, maker, maker.torch
        values = maker.rows(shape.kind, shape.rows + (shape.queries or 0), shape.features)
        self.data = values[: shape.rows]
        self.queries = values[shape.rows :] if shape.queries else self.data
        self.skipped = 0 if shape.queries else 1  # a self-join's own row, which the others find
        maker.wait()
        self.ours = hk.asarray(self.data), hk.asarray(self.queries) if shape.queries else None

    def search(self) -> Any:
        return hk.knn(*self.ours, self.shape.k, metric=self.shape.metric)[1]

    def scaled(self, values: Any) -> Any:
        """Between unit rows, the cosine's order is the distance's."""
        if self.shape.metric != "cosine":
            return values
        return values / (values * values).sum(1)[:, None] ** 0.5

    def true_neighbours(self) -> np.ndarray:
        """Of every query if there is PyTorch, else of the first few."""
        torch, k = self.torch, self.shape.k + self.skipped
        if not torch:
            exact = self.scaled(self.data.astype(float))
            queries = self.scaled(self.queries[:CHECKED_WITHOUT_PYTORCH].astype(float))
            keys = (((exact - query) ** 2).sum(axis=1) for query in queries)
            return np.array([np.argsort(key, kind="stable")[self.skipped : k] for key in keys])
        kept = self.first_copies(k)
        exact, found = self.scaled(self.data[kept].double()), []
        middle = exact.mean(0)
        centred = exact - middle
        squares = (centred * centred).sum(1)
        for part in self.scaled(self.queries.double()).split(QUERIES_AT_ONCE // 2):
            # A float64 product picks more than enough rows; direct differences order them.
            scores = torch.addmm(squares, part - middle, centred.T, alpha=-2)
            near = scores.topk(2 * k + 20, largest=False).indices.sort().values
            order = ((exact[near] - part[:, None]) ** 2).sum(2).argsort(stable=True)
            found.append(kept[near.gather(1, order[:, self.skipped : k])])
        return np.asarray(torch.cat(found).cpu())

    def first_copies(self, count: int) -> Any:
        """The rows that can win a tie."""
        kind = self.shape.kind
        if kind.noise:
            return self.torch.arange(self.shape.rows, device=self.data.device)
        points = self.data[:, 0].unique()
        require(len(points) == kind.points, "the first feature does not tell the rows apart")
        copies = [(self.data[:, 0] == point).nonzero()[:count, 0] for point in points]
        return self.torch.cat(copies).sort().values

    def wrong_share(self, found: Any, truth: np.ndarray) -> float:
        """The share of queries with another set of neighbours. Equal rows count as one."""
        found = found[:, self.skipped :].long().clamp(0, self.shape.rows - 1)
        truth = self.maker.native(truth)
        if not self.shape.kind.noise:
            found, truth = self.data[found, 0], self.data[truth, 0]
        return float((found.sort().values != truth.sort().values).any(1).double().mean())


def peers(torch: Any) -> dict[str, Callable[[Any, Any, int], Any]]:
    def by_pytorch(data: Any, queries: Any, k: int) -> Any:
        squares = (data * data).sum(1)
        scores = (torch.addmm(squares, q, data.T, alpha=-2) for q in queries.split(QUERIES_AT_ONCE))
        return torch.cat([score.topk(k, largest=False).indices for score in scores])

    found: dict[str, Callable[[Any, Any, int], Any]] = {"PyTorch": by_pytorch}
    if flashlib := peer("flashlib"):
        found["FlashLib"] = lambda data, queries, k: flashlib.flash_knn(queries, data, k)[1]
    return found


def time_peers(row: Row, problem: Problem, truth: np.ndarray, dtype: str) -> None:
    """A peer gets its rows converted and normalised for nothing."""
    torch, k = problem.torch, problem.shape.k + problem.skipped
    given = [problem.scaled(x).to(getattr(torch, dtype)) for x in (problem.data, problem.queries)]
    for name, search in peers(torch).items():

        def wait_for(search: Any = search) -> Any:
            result = search(*given, k)
            problem.maker.wait()
            return result

        try:
            share = problem.wrong_share(wait_for(), truth)
            row.peers[name] = median_ms(wait_for, budget=0.2)
            row.note += f", {name} {share:.1%}"
        except Exception as error:  # a peer's limits are no reason to lose the row
            row.note += f", {name} failed with {type(error).__name__}"


def on_device(problem: Problem, targets: dict[str, float], with_peers: bool) -> Iterator[Row]:
    """The whole of hk.knn, set-up included, from and to device memory."""
    shape, truth = problem.shape, problem.true_neighbours()
    found = problem.search().numpy()
    require(np.array_equal(found[: len(truth)], truth), f"{shape}: a wrong neighbour")
    ms, values = median_ms(problem.search), shape.rows * shape.features
    floor = floor_ms(problem.torch, len(found) * values, 4 * values)
    for dtype, target in targets.items():
        name = f"k-NN, {shape}" + (", beside float16" if dtype == "float16" else "")
        row = Row(name, "ms", ms, {}, target, floor=floor, note=f"wrong: hotkiln 0 of {len(truth)}")
        if with_peers:
            time_peers(row, problem, truth, dtype)
        if with_peers or dtype == "float32":
            yield row


def from_an_index(problem: Problem) -> Row:
    index, query = hk.Index(problem.ours[0]), problem.ours[1]
    found = index.search(query, problem.shape.k)[1].numpy()
    require(np.array_equal(found, problem.true_neighbours()), "a wrong neighbour")
    ms = median_ms(lambda: index.search(query, problem.shape.k))
    return Row(f"k-NN from an Index, {problem.shape}", "ms", ms)


def from_numpy(context: Context, dataset: list[np.ndarray]) -> Row:
    train, labels, test, answers = dataset

    def classify() -> np.ndarray:
        votes = labels[hk.knn(train, test, 5)[1]]
        counts = np.bincount(
            (10 * np.arange(len(test))[:, None] + votes).ravel(), minlength=10 * len(test)
        )
        return np.asarray(counts.reshape(-1, 10).argmax(axis=1))

    accuracy = (classify() == answers).mean()
    require(round(accuracy, 4) == 0.8554, f"Fashion-MNIST's accuracy is {accuracy}")
    row = Row(
        "classify Fashion-MNIST from NumPy uint8", "ms", median_ms(classify), target=200, limit=25
    )
    row.note = f"accuracy: hotkiln {accuracy}"
    if context.pycuda_knn and peer("pycuda"):
        search = runpy.run_path(str(context.pycuda_knn))["parallel_neighbor_search"]
        labelled = np.column_stack([labels, train])
        start = time.perf_counter()
        with contextlib.redirect_stdout(io.StringIO()):
            predicted = search(labelled, test, len(test), len(train), 5)
        row.peers["PyCUDA program"] = 1e3 * (time.perf_counter() - start)
        row.note += f", PyCUDA program {(np.array(predicted) == answers).mean()}"
    return row


def rows(context: Context) -> Iterator[Row]:
    maker = Maker(context)
    parts = context.chosen("k-NN", [*SHAPES, "users", "index", "classify"], [*USERS_SHAPES])
    with_peers = bool(maker.torch) and context.on_gpu and "alone" not in context.parts
    if not context.on_gpu:
        yield from on_device(Problem(FOR_THE_CPU_DEVICE, maker), {"float32": 1}, with_peers)
        return
    for name, shape in {**SHAPES, **USERS_SHAPES}.items():
        if name in parts or (name in USERS_SHAPES and "users" in parts):
            targets = {"float32": 4.0, "float16": 2.0} if name in SHAPES else {"float32": 1.0}
            if maker.can_make(shape.kind):
                yield from on_device(Problem(shape, maker), targets, with_peers)
    if "index" in parts:
        yield from_an_index(Problem(USERS_SHAPES["one"], maker))
    if "classify" in parts and context.fashion_mnist:
        yield from_numpy(context, fashion_mnist(context.fashion_mnist))
