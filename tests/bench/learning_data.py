"""The rows that the learning algorithms are timed on: PyTorch tensors, or else NumPy arrays."""

from __future__ import annotations

import gzip
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from harness import Context, peer

FASHION_MNIST = "Fashion-MNIST / 255"
VALUES_AT_ONCE = 2**27


def read_idx(path: Path) -> np.ndarray:
    raw = gzip.decompress(path.read_bytes())
    shape = np.frombuffer(raw, ">u4", raw[3], offset=4)
    values = np.frombuffer(raw, "uint8", offset=4 + shape.nbytes)
    return values.reshape(shape[0], -1).squeeze().copy()


def fashion_mnist(folder: Path) -> list[np.ndarray]:
    """The training images and labels, then the test ones."""
    parts = "images-idx3", "labels-idx1"
    return [read_idx(folder / f"{s}-{part}-ubyte.gz") for s in ("train", "t10k") for part in parts]


class Kind(NamedTuple):
    """Rows are unit normal or uniform noise, or copies of `points` unit normal rows, or both."""

    noise: str | None = "normal"
    points: int = 0
    offset: float = 0

    def __str__(self) -> str:
        if self.points:
            return f"{self.points:,} {'blobs' if self.noise else 'distinct rows'}"
        return f"{self.noise} + {self.offset:,}" if self.offset else f"{self.noise}"


class Maker:
    def __init__(self, context: Context) -> None:
        self.folder, self.place = context.fashion_mnist, "cuda" if context.on_gpu else "cpu"
        self.torch: Any = peer("torch")
        if self.torch and context.on_gpu and not self.torch.cuda.is_available():
            self.torch = None

    def native(self, array: np.ndarray) -> Any:
        return self.torch.as_tensor(array, device=self.place) if self.torch else array

    def wait(self) -> None:
        if self.torch and self.place == "cuda":
            self.torch.cuda.synchronize()

    def rows(self, kind: Kind, count: int, features: int) -> Any:
        """Fashion-MNIST's test images follow its training images."""
        if self.torch and self.place == "cuda":
            self.torch.cuda.empty_cache()
        if kind.noise == FASHION_MNIST and self.folder:
            images = np.concatenate(fashion_mnist(self.folder)[::2])
            return self.native(images[:count] / np.float32(255))
        rng, is_uniform = np.random.default_rng(1), kind.noise == "uniform"
        if self.torch:
            self.torch.manual_seed(0)
            draw = self.torch.rand if is_uniform else self.torch.randn
            values = draw(count, features, device=self.place)
        else:
            values = (rng.random if is_uniform else rng.standard_normal)(
                (count, features), "float32"
            )
        if not kind.noise:
            values[:] = 0
        if kind.points:
            points = self.native(rng.standard_normal((kind.points, features), "float32"))
            members = self.native(rng.integers(kind.points, size=count))
            step = VALUES_AT_ONCE // features
            for first in range(0, count, step):
                values[first : first + step] += points[members[first : first + step]]
        values += kind.offset
        return values

    def can_make(self, kind: Kind) -> bool:
        return kind.noise != FASHION_MNIST or self.folder is not None
