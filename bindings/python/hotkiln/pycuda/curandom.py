"""Arrays of random numbers, and generators whose states a program's kernels can use."""

from __future__ import annotations

import random
from typing import Any

import numpy as np

import hotkiln as hk

from ._context import get_version
from ._generators import (
    MRG32k3aRandomNumberGenerator,
    XORWOWRandomNumberGenerator,
    draw_uniform,
    seed_getter_unique,
)
from ._gpuarray import GPUArray
from ._sobol import (
    ScrambledSobol32RandomNumberGenerator,
    ScrambledSobol64RandomNumberGenerator,
    Sobol32RandomNumberGenerator,
    Sobol64RandomNumberGenerator,
    direction_vector_set,
    generate_direction_vectors,
    generate_scramble_constants32,
    generate_scramble_constants64,
)
from ._storage import flat_view, running_on

__all__ = [
    "MRG32k3aRandomNumberGenerator",
    "ScrambledSobol32RandomNumberGenerator",
    "ScrambledSobol64RandomNumberGenerator",
    "Sobol32RandomNumberGenerator",
    "Sobol64RandomNumberGenerator",
    "XORWOWRandomNumberGenerator",
    "direction_vector_set",
    "generate_direction_vectors",
    "generate_scramble_constants32",
    "generate_scramble_constants64",
    "get_curand_version",
    "rand",
    "seed_getter_uniform",
    "seed_getter_unique",
]


def get_curand_version() -> tuple[int, int, int]:
    """The release of CUDA, which is what PyCUDA gives too."""
    return get_version()


def rand(shape: Any, dtype: Any = np.float32, stream: Any = None) -> GPUArray:
    """Floats in [0, 1), or integers with every bit random. np.random.seed makes it repeat."""
    result = GPUArray._result(shape, dtype)
    if result.dtype.kind not in "fiu":
        raise NotImplementedError(f"rand makes floats and integers, not {result.dtype}")
    rng = hk.random.default_rng(np.random.randint(2**31 - 1))
    with running_on(stream) as queue:
        draw_uniform(rng, flat_view(result, queue))
    return result


def seed_getter_uniform(n: int) -> GPUArray:
    """One seed from Python's global generator, `n` times."""
    return GPUArray._result(n, np.int32).fill(random.randrange(2**31))
