"""What the random number generators share, and the pseudorandom ones."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

import hotkiln as hk

from ._context import current_device
from ._gpuarray import GPUArray, to_gpu
from ._layout import multiprocessors_of
from ._loops import ElementwiseKernel
from ._memory import DeviceAllocation
from ._storage import flat_view, running_on

# A binomial of so many trials differs from a Poisson variate with a chance of its mean in 2^48.
_TRIALS = 2**48
_MEANS_AT_ONCE = 2**24


class Generator:
    """`block_count * generators_per_block` generators, which take turns to fill an array."""

    generators_per_block = 1024
    state_type: str

    def __init__(self) -> None:
        self.block_count = multiprocessors_of(current_device().ordinal)
        self._count = self.block_count * self.generators_per_block
        self._states: GPUArray | None = None

    def _draw(self, kind: str, out: hk.Array, *parameters: Any) -> None:
        raise NotImplementedError

    def _start_states(self) -> None:
        raise NotImplementedError

    def _skip(self, function: str, counts: Any, stream: Any) -> None:
        raise NotImplementedError

    @property
    def state(self) -> DeviceAllocation:
        """An array of cuRAND's `state_type`, for a program's own kernels."""
        if self._states is None:
            self._start_states()
        return self._states.gpudata  # type: ignore[no-any-return, union-attr]

    def _update_states(self, arguments: str, call: str, *args: Any, stream: Any = None) -> None:
        kernel = _state_kernel(self.state_type, arguments, call)
        if self._states is None:
            module = kernel.generate_stride_kernel_and_types(True)[0]
            self._states = GPUArray(self._count * module.get_global("one_state")[1], np.uint8)
        kernel(self._states, *args, range=slice(self._count), stream=stream)

    def _one_each(self, values: Any, what: str, width: int = 1) -> GPUArray:
        if not isinstance(values, GPUArray) or values.dtype.kind not in "iu":
            raise TypeError(f"{what} must be a GPUArray of integers")
        if values.size < self._count * width:
            raise ValueError(f"{what} has {values.size} elements, not {self._count * width}")
        return values.ravel()[: self._count * width]

    def _fill(self, kind: str, letters: str, data: GPUArray, stream: Any, *parameters: Any) -> Any:
        if data.dtype.kind not in letters or data.dtype.itemsize not in (4, 8):
            raise NotImplementedError(f"there are no {kind} variates of {data.dtype}")
        if not data.flags.forc:
            raise RuntimeError("a generator fills only contiguous arrays")
        if data.size:
            with running_on(stream) as queue:
                self._draw(kind, flat_view(data, queue), *parameters)
        return data

    def fill_uniform(self, data: GPUArray, stream: Any = None) -> None:
        """Floats in (0, 1], or integers with every bit random."""
        self._fill("uniform" if data.dtype.kind == "f" else "integer", "fiu", data, stream)

    def fill_normal(self, data: GPUArray, stream: Any = None) -> None:
        self._fill("normal", "f", data, stream)

    def fill_log_normal(self, data: GPUArray, mean: Any, stddev: Any, stream: Any = None) -> None:
        self._fill("lognormal", "f", data, stream, float(mean), float(stddev))

    def fill_poisson(self, data: GPUArray, lambda_value: Any = None, stream: Any = None) -> None:
        """With no `lambda_value`, each element holds its own mean."""
        if lambda_value is not None and not 0 <= lambda_value < 2**32:
            raise ValueError(f"lambda_value must be from 0 to 2**32, not {lambda_value}")
        mean = None if lambda_value is None else float(lambda_value)
        self._fill("poisson", "fiu", data, stream, mean)

    def gen_uniform(self, shape: Any, dtype: Any, stream: Any = None) -> GPUArray:
        self.fill_uniform(result := GPUArray._result(shape, dtype), stream)
        return result

    def gen_normal(self, shape: Any, dtype: Any, stream: Any = None) -> GPUArray:
        self.fill_normal(result := GPUArray._result(shape, dtype), stream)
        return result

    def gen_log_normal(
        self, shape: Any, dtype: Any, mean: Any, stddev: Any, stream: Any = None
    ) -> GPUArray:
        self.fill_log_normal(result := GPUArray._result(shape, dtype), mean, stddev, stream)
        return result

    def gen_poisson(
        self, shape: Any, dtype: Any, lambda_value: Any, stream: Any = None
    ) -> GPUArray:
        self.fill_poisson(result := GPUArray._result(shape, dtype), float(lambda_value), stream)
        return result

    def _skip_all(self, function: str, i: int, stream: Any) -> None:
        if not 0 <= operator.index(i) < 2**64:
            raise ValueError(f"the count to skip must be from 0 to 2**64 - 1, not {i}")
        self._skip(function, int(i), stream)

    def _skip_each(self, function: str, i: GPUArray, stream: Any) -> None:
        self._skip(function, self._one_each(i, "i").astype(np.uint64), stream)

    def _skip_states(self, function: str, counts: Any, stream: Any = None) -> None:
        if isinstance(counts, GPUArray):
            arguments, count = "unsigned long long *counts", "counts[i]"
        else:
            arguments, count, counts = "unsigned long long count", "count", np.uint64(counts)
        self._update_states(arguments, f"{function}({count}, state)", counts, stream=stream)

    def call_skip_ahead(self, i: int, stream: Any = None) -> None:
        """Each generator skips `i` values."""
        self._skip_all("skipahead", i, stream)

    def call_skip_ahead_array(self, i: GPUArray, stream: Any = None) -> None:
        self._skip_each("skipahead", i, stream)


@functools.cache
def _state_kernel(state_type: str, arguments: str, call: str) -> ElementwiseKernel:
    operation = f"{state_type} *state = ({state_type} *)states + i; {call}"
    arguments = f"unsigned char *states, {arguments}"
    preamble = f"#include <curand_kernel.h>\n__device__ char one_state[sizeof({state_type})];"
    return ElementwiseKernel(arguments, operation, "update_states", preamble=preamble)


def seed_getter_unique(n: int) -> GPUArray:
    """`n` seeds from NumPy's global generator."""
    return to_gpu(np.random.randint(0, 2**31 - 1, n, np.int32))


def draw_uniform(rng: hk.random.Generator, out: hk.Array) -> None:
    if out.dtype.kind == "f":
        rng.random(dtype=out.dtype, out=out)
    else:
        limits = np.iinfo(out.dtype)
        rng.integers(limits.min, limits.max, dtype=out.dtype, endpoint=True, out=out)


def _hashed(*arrays: Any) -> int:
    import hashlib  # slow to import

    data = b"".join(np.asarray(array, np.uint64).tobytes() for array in arrays)
    return int.from_bytes(hashlib.sha256(data).digest()[:8], "little")


class _Pseudorandom(Generator):
    """Arrays are filled by hotkiln.random, which needs no headers. `state` is cuRAND's."""

    def __init__(self, seed_getter: Callable[[int], GPUArray] | None = None, offset: int = 0):
        super().__init__()
        if not 0 <= operator.index(offset) < 2**64:
            raise ValueError(f"offset must be from 0 to 2**64 - 1, not {offset}")
        seeds = (seed_getter or seed_getter_unique)(self._count)
        self._seeds = self._one_each(seeds, "the result of seed_getter").get().astype(np.int64)
        self._offset = self._position = int(offset)
        self._key = _hashed(self._seeds, list(self.state_type.encode()))
        self._skips: list[tuple[str, Any]] = []  # that the states have yet to make

    def _start_states(self) -> None:
        arguments = "long long *seeds, unsigned long long offset"
        call = "curand_init(seeds[i], i, offset, state)"
        self._update_states(arguments, call, to_gpu(self._seeds), np.uint64(self._offset))
        for skip in self._skips:
            self._skip_states(*skip)

    def _skip(self, function: str, counts: Any, stream: Any) -> None:
        if function == "skipahead" and isinstance(counts, int):
            self._position += counts
        else:
            values = counts.get() if isinstance(counts, GPUArray) else counts
            if np.any(values):
                self._key = _hashed(self._key, values, list(function.encode()))
        if self._states is None:
            self._skips.append((function, counts))
        else:
            self._skip_states(function, counts, stream)

    def _advance(self, size: int) -> hk.random.Generator:
        """hotkiln's generator for the next `size` values, by how many each of these has given."""
        rng = hk.random.default_rng(self._key)
        rng.state = {**rng.state, "calls": self._position % 2**64}
        self._position += -(-size // self._count)
        return rng

    def _draw(self, kind: str, out: hk.Array, *parameters: Any) -> None:
        if kind == "poisson":
            self._draw_poisson(out, *parameters)
            return
        rng = self._advance(out.size)
        if kind in ("uniform", "integer"):
            draw_uniform(rng, out)
        else:
            getattr(rng, kind)(*parameters, dtype=out.dtype, out=out)
        if kind == "uniform":  # cuRAND never gives 0, so programs take logarithms
            hk.subtract(1, out, out=out)

    def _draw_poisson(self, out: hk.Array, mean: float | None) -> None:
        for start in range(0, out.size, _MEANS_AT_ONCE):
            part = out[start : start + _MEANS_AT_ONCE]
            chance = (part.astype(np.float64) if mean is None else mean) / _TRIALS
            part.assign(self._advance(part.size).binomial(_TRIALS, chance, part.size))

    def call_skip_ahead_sequence(self, i: int, stream: Any = None) -> None:
        self._skip_all("skipahead_sequence", i, stream)

    def call_skip_ahead_sequence_array(self, i: GPUArray, stream: Any = None) -> None:
        self._skip_each("skipahead_sequence", i, stream)


class XORWOWRandomNumberGenerator(_Pseudorandom):
    """`seed_getter` gives a GPUArray of as many int32 seeds as it is asked for."""

    state_type = "curandStateXORWOW"


class MRG32k3aRandomNumberGenerator(_Pseudorandom):
    """`seed_getter` gives a GPUArray of as many int32 seeds as it is asked for."""

    state_type = "curandStateMRG32k3a"

    def call_skip_ahead_subsequence(self, i: int, stream: Any = None) -> None:
        self._skip_all("skipahead_subsequence", i, stream)

    def call_skip_ahead_subsequence_array(self, i: GPUArray, stream: Any = None) -> None:
        self._skip_each("skipahead_subsequence", i, stream)
