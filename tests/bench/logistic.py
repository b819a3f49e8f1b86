"""Logistic regression beside PyTorch and scikit-learn, each result checked against float64.

Its parts are the names in SHAPES, which time the loss and gradient, then fit. With `alone`,
scikit-learn is not timed.
"""

from __future__ import annotations

import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from floors import floor_ms
from harness import Context, Row, median_ms, peer, require
from learning_data import fashion_mnist

import hotkiln as hk
from hotkiln._array import adopt
from hotkiln._ffi import check, create, lib
from hotkiln._logistic import new_options

VALUES_AT_ONCE = 2**26
ITERATIONS = 100


class Shape(NamedTuple):
    rows: int
    features: int
    classes: int
    dtype: str = "float32"
    target: float | None = None
    kind: str = "normal"

    def __str__(self) -> str:
        return f"{self.kind} {self.rows:,} x {self.features}, {self.classes} classes, {self.dtype}"


SHAPES = {
    "fashion": Shape(60_000, 784, 10, target=4, kind="Fashion-MNIST / 255"),
    "normal": Shape(2**22, 256, 10, target=4),
    "binary": Shape(2**21, 101, 2),
    "narrow": Shape(2**24, 4, 3),
    "double": Shape(2**20, 256, 10, "float64"),
    "wide-binary": Shape(50_000, 5000, 2),
    "wide": Shape(50_000, 5000, 10),
    "many": Shape(100_000, 256, 1000),
}


class Problem:
    """A shape's data and a model: PyTorch tensors, or else NumPy arrays."""

    def __init__(self, shape: Shape, images: list[np.ndarray], torch: Any, place: str) -> None:
        self.shape, self.torch, self.place = shape, torch, place
        rng = np.random.default_rng(0)
        size = shape.rows, shape.features
        self.data: Any
        if shape.kind != "normal":
            self.data = self.native(images[0][: shape.rows])
            self.labels = self.native(images[1][: shape.rows].astype("int64"))
        else:
            self.labels = self.native(rng.integers(shape.classes, size=shape.rows))
            if torch:
                torch.manual_seed(0)
                self.data = torch.randn(size, dtype=getattr(torch, shape.dtype), device=place)
            else:
                self.data = rng.standard_normal(size, np.dtype(shape.dtype))
        outputs = 1 if shape.classes == 2 else shape.classes
        point = rng.standard_normal((outputs, shape.features + 1)) / np.sqrt(shape.features)
        self.point = point.astype(shape.dtype).astype(float)

    def native(self, array: np.ndarray) -> Any:
        return self.torch.as_tensor(array, device=self.place) if self.torch else array

    def exact_sums(self) -> np.ndarray:
        """The gradient and then the loss, in float64."""
        xp, point = self.torch or np, self.native(self.point)
        gradient, loss = xp.zeros_like(point), 0.0
        classes = self.native(np.arange(self.shape.classes))
        step = VALUES_AT_ONCE // max(self.shape.features, self.shape.classes)
        for first in range(0, self.shape.rows, step):
            part = xp.asarray(self.data[first : first + step], dtype=xp.float64)
            scores = part @ point[:, :-1].T + point[:, -1]
            if len(point) == 1:
                scores = xp.hstack([xp.zeros_like(scores), scores])
            chances = xp.exp(scores) / xp.exp(scores).sum(1)[:, None]
            is_own = self.labels[first : first + step, None] == classes
            loss -= float(xp.log(chances[is_own]).sum())
            residuals = xp.where(is_own, chances - 1, chances)[:, -len(point) :]
            gradient[:, :-1] += residuals.T @ part
            gradient[:, -1] += residuals.sum(0)
        return np.append(gradient.cpu().numpy() if self.torch else gradient, loss)

    def evaluator(self) -> Callable[[], Any]:
        """One evaluation and its wait."""
        stream = hk.Device().current_stream._handle
        data, labels, point = map(hk.asarray, (self.data, self.labels, self.point))
        args = stream, data._handle, labels._handle, new_options(self.shape.classes)
        shard = create("logistic_shard", lib.hk_logistic_shard_create, *args)

        def work() -> Any:
            sums = create("array", lib.hk_logistic_shard_evaluate, shard, stream, point._handle)
            check(lib.hk_stream_synchronize(stream))
            return sums

        return work

    def pytorch_ms(self) -> float:
        functional = self.torch.nn.functional
        point = self.point.astype(self.shape.dtype)
        model = [
            self.native(part.copy()).requires_grad_() for part in (point[:, :-1], point[:, -1])
        ]
        is_binary = self.shape.classes == 2
        targets = self.labels.to(self.data.dtype)[:, None] if is_binary else self.labels
        lose = (
            functional.binary_cross_entropy_with_logits if is_binary else functional.cross_entropy
        )

        def work() -> None:
            loss = lose(functional.linear(self.data, *model), targets)
            self.torch.autograd.grad(loss, model)
            loss.item()

        return median_ms(work, budget=0.2)


def scaled_images(folder: Path) -> list[np.ndarray]:
    images = fashion_mnist(folder)
    images[::2] = [pixels / np.float32(255) for pixels in images[::2]]
    return images


def evaluation(problem: Problem) -> Row:
    shape, exact, work = problem.shape, problem.exact_sums(), problem.evaluator()
    found = adopt(work()).numpy()[:-1]
    error = abs(found - exact)[:-1].max() / abs(exact[:-1]).max()
    require(abs(found[-1] / exact[-1] - 1) < 1e-6, f"the loss of {shape} is wrong")
    require(error < 3e-5, f"the gradient of {shape} is wrong by {error:.1e}")
    ms = median_ms(work, repeats=30, budget=0.2)
    size = shape.rows * shape.features * np.dtype(shape.dtype).itemsize
    return Row(
        f"logistic loss and gradient, {shape}",
        "ms",
        ms,
        {"PyTorch": problem.pytorch_ms()} if problem.torch else {},
        shape.target,
        note=f"{size / ms / 1e6:,.0f} GB/s of data; gradient within {error:.0e}",
        floor=floor_ms(problem.torch, 0, size),
    )


def whole_fit(images: list[np.ndarray], count: int, models: Any) -> Row:
    data, labels, test_data, test_labels = (array[:count] for array in images)
    fits: list[hk.LogisticFit] = []

    def work() -> None:
        options: dict[str, Any] = {"max_iter": ITERATIONS, "warn": False, "progress": False}
        fits.append(hk.logistic_regression(data, labels, **options))

    ms, fit = median_ms(work, budget=0.3), fits[0]
    require(all((other.coef == fit.coef).all() for other in fits), "two fits differ")
    accuracy = (fit.predict(test_data) == test_labels).mean()
    note = f"{fit.n_iter} iterations, {fit.evaluations} evaluations; test accuracy {accuracy:.4f}"
    peers = {}
    if models:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            start = time.perf_counter()
            model = models.LogisticRegression(max_iter=ITERATIONS).fit(data, labels)
            peers["scikit-learn"] = 1e3 * (time.perf_counter() - start)
        theirs = model.score(test_data, test_labels)
        note += f", scikit-learn's {theirs:.4f}"
        require(abs(accuracy - theirs) <= max(0.005, 2 / count), f"after {ms:.0f} ms, {note}")
    name = f"logistic fit from NumPy, Fashion-MNIST / 255 {len(data):,} x 784"
    return Row(name, "ms", ms, peers, 100, note=note)


def rows(context: Context) -> Iterator[Row]:
    parts = context.chosen("logistic regression", [*SHAPES, "fit"], [])
    torch: Any = peer("torch")
    if torch and context.on_gpu and not torch.cuda.is_available():
        torch = None
    images = []
    if context.fashion_mnist and {"fashion", "fit"} & set(parts):
        images = scaled_images(context.fashion_mnist)

    for part in parts:
        if part in ("fashion", "fit") and not images:
            continue
        if part == "fit":
            models = None if "alone" in context.parts else peer("sklearn.linear_model")
            yield whole_fit(images, 60_000 if context.on_gpu else 100, models)
        elif context.on_gpu:
            yield evaluation(Problem(SHAPES[part], images, torch, "cuda"))
            if torch:
                torch.cuda.empty_cache()
        else:
            yield evaluation(Problem(SHAPES[part]._replace(rows=50), images, torch, "cpu"))
