"""The operations that arrays.py times. Each is a function of a library and of its operands."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import hotkiln as hk

Function = Callable[..., Any]


class Inputs:
    """Random arrays, made on the device. The libraries all read the same memory."""

    def __init__(self, *, large: bool) -> None:
        self.large = large
        self.rng = hk.random.default_rng(0)

    def side(self, extent: int) -> int:
        """On the CPU device an extent shrinks to about its square root, and stays odd if it was."""
        return extent if self.large or extent <= 16 else math.isqrt(extent) // 2 * 2 + extent % 2

    def normal(self, *shape: int, dtype: str = "float32") -> hk.Array:
        return self.rng.standard_normal([self.side(extent) for extent in shape], dtype)

    def uniform(self, *shape: int) -> hk.Array:
        return self.rng.random([self.side(extent) for extent in shape], "float32")

    def below(self, limit: int, count: int, dtype: str = "int64") -> hk.Array:
        return self.rng.integers(self.side(limit), size=self.side(count), dtype=dtype)


@dataclass
class Case:
    name: str
    inputs: Callable[[Inputs], tuple[hk.Array, ...]]
    run: Function  # hotkiln's, and PyTorch's too unless that has its own
    torch: Function | None = None
    cupy: Function | None = None
    tolerance: float = 0  # of the largest error, as a share of the largest value
    summary: Function | None = None  # what is compared, where the elements cannot be
    target: float | None = None
    note: str = ""


N, SIDE = 2**28, 2**14


def normal(*shapes: tuple[int, ...], dtype: str = "float32") -> Callable[[Inputs], Any]:
    return lambda inputs: tuple(inputs.normal(*shape, dtype=dtype) for shape in shapes)


def uniform(*shape: int) -> Callable[[Inputs], Any]:
    """For sums, which must not cancel if their errors are to be compared."""
    return lambda inputs: (inputs.uniform(*shape),)


def expression(xp: Any, x: Any, y: Any) -> Any:
    return xp.tanh(x * y + x) * 2


@functools.cache
def fused() -> Function:
    function: Function = hk.fuse(lambda x, y: expression(hk, x, y))
    return function


def plain_softmax(xp: Any, x: Any) -> Any:
    powers = xp.exp(x - x.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def table_cases() -> list[Case]:
    def row(name: str, inputs: Function, run: Function, **rest: Any) -> Case:
        return Case(name, inputs, run, **{"cupy": run, "target": 0.9, **rest})

    vector, vectors, matrix = normal((N,)), normal((N,), (N,)), normal((SIDE, SIDE))
    factors = (8192, 8192), (8192, 8192)
    return [
        row("copy", vector, lambda _, x: x.copy(), torch=lambda _, x: x.clone()),
        row("add", vectors, lambda _, x, y: x + y),
        row(
            "tanh(x*y+x)*2, fused",
            vectors,
            lambda _, x, y: fused()(x, y),
            torch=expression,
            cupy=expression,
            tolerance=1e-5,
            target=3,
            note="the peers run it as written",
        ),
        row("sum", uniform(N), lambda _, x: x.sum(), tolerance=1e-5),
        row("sum over axis 0", uniform(SIDE, SIDE), lambda _, x: x.sum(0), tolerance=1e-5),
        row(
            "transposed copy", matrix, lambda _, x: x.T.copy(), torch=lambda _, x: x.T.contiguous()
        ),
        row("cumulative sum", uniform(N), lambda xp, x: xp.cumsum(x, 0), tolerance=1e-3),
        row(
            "mask select",
            lambda inputs: (inputs.normal(N), inputs.rng.bernoulli(0.5, inputs.side(N))),
            lambda _, x, mask: x[mask],
        ),
        row(
            "sort, 2^26",
            normal((2**26,)),
            lambda xp, x: xp.sort(x),
            torch=lambda xp, x: xp.sort(x)[0],
            note="PyTorch makes indices too",
        ),
        row("top 32 of each row", matrix, lambda xp, x: xp.topk(x, 32)[0], cupy=None),
        row(
            "softmax of rows",
            matrix,
            lambda xp, x: xp.softmax(x, 1),
            cupy=plain_softmax,
            tolerance=1e-5,
        ),
        row("matmul 8192^3, float32", normal(*factors), matmul, tolerance=2e-5, target=0.9),
        row(
            "matmul 8192^3, float16",
            normal(*factors, dtype="float16"),
            matmul,
            tolerance=4e-3,
            target=0.9,
        ),
    ]


def matmul(_: Any, a: Any, b: Any) -> Any:
    return a @ b


def add(_: Any, x: Any, y: Any) -> Any:
    return x + y


def along(name: str, shape: tuple[int, ...], axis: int, tolerance: float = 1e-4) -> Case:
    return Case(
        f"{name} of {label(shape)}, axis {axis}",
        uniform(*shape),
        lambda xp, x: getattr(xp, name)(x, axis),
        tolerance=tolerance,
    )


def label(shape: tuple[int, ...]) -> str:
    return " x ".join(
        f"2^{n.bit_length() - 1}" if n > 2**14 and n.bit_count() == 1 else str(n) for n in shape
    )


def product(a: tuple[int, ...], b: tuple[int, ...], dtype: str = "float32") -> Case:
    name = f"{label(a)} @ {label(b)}, {dtype}"
    return Case(name, normal(a, b, dtype=dtype), matmul, tolerance=4e-3 if "16" in dtype else 1e-4)


def convolution(x: tuple[int, ...], w: tuple[int, ...], dtype: str = "float32") -> Case:
    def run(xp: Any, x: Any, w: Any) -> Any:
        return xp.conv2d(x, w, padding=w.shape[2] // 2, groups=x.shape[1] // w.shape[1])

    name = f"conv2d of {label(x)} with {label(w)}, {dtype}"
    return Case(name, normal(x, w, dtype=dtype), run, tolerance=1e-2 if "16" in dtype else 1e-3)


def scatter_add(_: Any, target: Any, indices: Any, values: Any) -> Any:
    result = target.copy()
    hk.add_at(result, indices, values)
    return result


def systems(batch: tuple[int, ...], order: int, columns: int) -> Case:
    def inputs(inputs: Inputs) -> tuple[hk.Array, ...]:
        a = inputs.normal(*batch, order, order)
        diagonal = hk.eye(a.shape[-1], dtype="float32") * (3 * math.sqrt(a.shape[-1]))
        return a + diagonal, inputs.normal(*batch, order, columns)

    name = f"solve {label((*batch, order, order))}, {columns} columns"
    return Case(name, inputs, lambda xp, a, b: xp.linalg.solve(a, b), tolerance=1e-3)


def more_cases() -> list[Case]:
    n, square, tall, wide, odd = 2**26, (8192, 8192), (2**24, 4), (4, 2**24), (67001, 1001)
    rng = hk.random.default_rng(1)
    return [
        Case("add, 2^26 float16", normal((n,), (n,), dtype="float16"), add),
        Case("sin of 2^26", normal((n,)), lambda xp, x: xp.sin(x), tolerance=1e-6),
        Case(
            "exp of 2^26 float64",
            normal((n,), dtype="float64"),
            lambda xp, x: xp.exp(x),
            tolerance=1e-14,
        ),
        Case(
            "remainder of 2^26",
            lambda inputs: (inputs.normal(n), inputs.uniform(n) + 0.5),  # never by 0
            lambda _, x, y: x % y,
            tolerance=1e-6,
        ),
        Case("8192 x 8192 + a row", normal(square, square[1:]), add),
        Case("2^24 x 3 + a row", normal((2**24, 3), (3,)), add),
        Case("x.T + y, 8192 x 8192", normal(square, square), lambda _, x, y: x.T + y),
        Case(
            "cast of 2^26 to float16",
            normal((n,)),
            lambda _, x: x.astype("float16"),
            lambda _, x: x.half(),
        ),
        *(along("sum", shape, axis) for shape in (tall, wide, odd) for axis in (0, 1)),
        along("cumsum", tall, 1),
        along("cumsum", (2**18, 64), 0, tolerance=1e-3),
        along("cumsum", odd, 0),
        along("cumsum", odd, 1),
        along("softmax", (2**22, 10), 1),
        along("softmax", odd, 1),
        along("softmax", square, 0),
        along("softmax", wide, 1),
        along("argmax", (n,), 0, tolerance=0),
        along("argmax", odd, 1, tolerance=0),
        Case(
            "var of 8192 x 8192, axis 1",
            normal(square),
            lambda xp, x: xp.var(x, 1, correction=1),
            tolerance=1e-4,
        ),
        Case("argsort, 2^24", normal((2**24,)), lambda xp, x: xp.argsort(x, stable=True)),
        *(
            Case(
                f"sort of the rows of {label(shape)}",
                normal(shape),
                lambda xp, x: xp.sort(x),
                lambda xp, x: xp.sort(x)[0],
            )
            for shape in ((2**20, 16), (16384, 1000), (256, 2**16))
        ),
        Case("top 100 of 2^26", normal((n,)), lambda xp, x: xp.topk(x, 100)[0]),
        Case(
            "gather of 2^20 rows of 64",
            lambda inputs: (inputs.normal(2**20, 64), inputs.below(2**20, 2**20)),
            lambda _, x, rows: x[rows],
        ),
        Case(
            "scatter-add of 2^24 into 2^16",
            lambda inputs: (inputs.normal(2**16), inputs.below(2**16, 2**24), inputs.normal(2**24)),
            scatter_add,
            lambda _, target, indices, values: target.index_add(0, indices, values),
            tolerance=1e-4,
        ),
        Case(
            "unique of 2^24 int32",
            lambda inputs: (inputs.below(2**20, 2**24, "int32"),),
            lambda xp, x: xp.unique(x),
        ),
        Case(
            "bincount of 2^26 in 1000",
            lambda inputs: (inputs.below(1000, n),),
            lambda xp, x: xp.bincount(x),
        ),
        Case(
            "2^28 normal variates",
            normal((N,)),
            lambda _, x: rng.standard_normal(x.shape, "float32"),
            lambda xp, x: xp.randn_like(x),
            tolerance=0.03,
            summary=lambda x: x.square().mean(),
        ),
        convolution((1, 1, 4096, 4096), (1, 1, 5, 5)),
        convolution((32, 3, 224, 224), (8, 3, 3, 3)),
        convolution((32, 128, 56, 56), (128, 1, 3, 3)),
        convolution((32, 128, 28, 28), (128, 128, 3, 3)),
        convolution((32, 128, 28, 28), (128, 128, 3, 3), "float16"),
        product(square, square[1:]),
        product(square[1:], square),
        product((2048, 2048), (2048, 2048)),
        product((2048, 2048), (2048, 2048), "float16"),
        product((2**16, 8, 8), (2**16, 8, 8)),
        product((1024, 64, 64), (1024, 64, 64)),
        product((64, 2**20), (2**20, 64)),
        product((4097, 4099), (4099, 4095)),
        product((4097, 4099), (4099, 4095), "float16"),
        systems((4096,), 16, 1),
        systems((), 2048, 16),
    ]
