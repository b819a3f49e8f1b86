"""The generator of random arrays."""

from __future__ import annotations

import math
from typing import Any, SupportsIndex

import numpy as np

from ._array import Array
from ._creation import Shape, dimensions
from ._ffi import CData, check, create, ffi, integer, lib
from ._indexing import take
from ._operand import ScalarOperation
from ._operation import Operation, dtype_code, handle_of, one_axis
from ._views import moveaxis, reshape

_ALGORITHM = "Philox4x32-10"
_PICKLE_FORMAT = 1


def default_rng(seed: Any = None) -> Generator:
    """A generator from a seed: a non-negative integer, a sequence of them, or None for entropy.

    A Generator is returned as it is.
    """
    return seed if isinstance(seed, Generator) else Generator(seed)


class Generator:
    """As NumPy's Generator, with another stream. Threads may share one.

    Parameters broadcast. A result is on the device of its array parameters or of `out`, or else on
    the current one. Without `size` it has the shape of `out`, or else that of the parameters.
    """

    __slots__ = ("__weakref__", "_handle")
    _handle: CData

    def __init__(self, seed: Any = None) -> None:
        if seed is None:
            self._handle = create("generator", lib.hk_generator_from_entropy)
        else:
            self._handle = create("generator", lib.hk_generator_create, _key(seed))

    @property
    def state(self) -> dict[str, Any]:
        """The seed and the count of calls so far. Assign it to go on from there."""
        state = ffi.new("hk_random_state *")
        check(lib.hk_generator_get_state(self._handle, state))
        return {"bit_generator": _ALGORITHM, "seed": state.seed, "calls": state.calls}

    @state.setter
    def state(self, state: dict[str, Any]) -> None:
        if not isinstance(state, dict) or state.get("bit_generator") != _ALGORITHM:
            raise ValueError("state must be what the state of a hotkiln Generator gave")
        words = [state.get("seed"), state.get("calls")]
        if not all(isinstance(word, int) and 0 <= word < 2**64 for word in words):
            raise ValueError("a state's seed and calls must be integers from 0 to 2**64 - 1")
        check(lib.hk_generator_set_state(self._handle, words))

    @property
    def bit_generator(self) -> Generator:
        """The generator itself, so that `rng.bit_generator.state` works as in NumPy."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {**self.state, "format": _PICKLE_FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format"] > _PICKLE_FORMAT:
            raise ValueError("this generator was pickled by a newer hotkiln: upgrade to load it")
        self._handle = create("generator", lib.hk_generator_create, 0)
        self.state = state

    def __repr__(self) -> str:
        return "Generator({bit_generator}, seed={seed}, calls={calls})".format(**self.state)

    def random(self, size: Shape | None = None, dtype: Any = None, out: Any = None) -> Array:
        """Uniform in [0, 1)."""
        return self._draw(lib.HK_RANDOM_UNIFORM, (0, 1), size, dtype, out)

    def uniform(
        self,
        low: Any = 0.0,
        high: Any = 1.0,
        size: Shape | None = None,
        *,
        dtype: Any = None,
        out: Any = None,
    ) -> Array:
        """Uniform in [low, high)."""
        return self._draw(lib.HK_RANDOM_UNIFORM, (low, high), size, dtype, out)

    def standard_normal(
        self, size: Shape | None = None, dtype: Any = None, out: Any = None
    ) -> Array:
        return self._draw(lib.HK_RANDOM_NORMAL, (0, 1), size, dtype, out)

    def normal(
        self,
        loc: Any = 0.0,
        scale: Any = 1.0,
        size: Shape | None = None,
        *,
        dtype: Any = None,
        out: Any = None,
    ) -> Array:
        return self._draw(lib.HK_RANDOM_NORMAL, (loc, scale), size, dtype, out)

    def lognormal(
        self,
        mean: Any = 0.0,
        sigma: Any = 1.0,
        size: Shape | None = None,
        *,
        dtype: Any = None,
        out: Any = None,
    ) -> Array:
        """`mean` and `sigma` are those of the logarithm."""
        return self._draw(lib.HK_RANDOM_LOGNORMAL, (mean, sigma), size, dtype, out)

    def standard_exponential(
        self, size: Shape | None = None, dtype: Any = None, *, out: Any = None
    ) -> Array:
        return self._draw(lib.HK_RANDOM_EXPONENTIAL, (1,), size, dtype, out)

    def exponential(
        self, scale: Any = 1.0, size: Shape | None = None, *, dtype: Any = None, out: Any = None
    ) -> Array:
        """`scale` is the mean: one over the rate."""
        return self._draw(lib.HK_RANDOM_EXPONENTIAL, (scale,), size, dtype, out)

    def standard_cauchy(
        self, size: Shape | None = None, *, dtype: Any = None, out: Any = None
    ) -> Array:
        return self._draw(lib.HK_RANDOM_CAUCHY, (0, 1), size, dtype, out)

    def bernoulli(
        self, p: Any = 0.5, size: Shape | None = None, *, dtype: Any = None, out: Any = None
    ) -> Array:
        """True with the probability `p`. The default dtype is bool."""
        return self._draw(lib.HK_RANDOM_BERNOULLI, (p,), size, dtype, out)

    def geometric(
        self, p: Any, size: Shape | None = None, *, dtype: Any = None, out: Any = None
    ) -> Array:
        """The trials up to and including the first success."""
        return self._draw(lib.HK_RANDOM_GEOMETRIC, (p,), size, dtype, out)

    def binomial(
        self, n: Any, p: Any, size: Shape | None = None, *, dtype: Any = None, out: Any = None
    ) -> Array:
        """The successes in `n` trials."""
        return self._draw(lib.HK_RANDOM_BINOMIAL, (n, p), size, dtype, out)

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Shape | None = None,
        dtype: Any = None,
        endpoint: bool = False,
        *,
        out: Any = None,
    ) -> Array:
        """From `low` and below `high`, or up to it with `endpoint`. One bound alone is `high`."""
        if high is None:
            low, high = 0, low
        if isinstance(high, int) and high == 2**64 and not endpoint:  # no C integer holds it
            high, endpoint = high - 1, True
        distribution = lib.HK_RANDOM_INTEGERS_THROUGH if endpoint else lib.HK_RANDOM_INTEGERS
        return self._draw(distribution, (low, high), size, dtype, out)

    def choice(
        self,
        a: Any,
        size: Shape | None = None,
        replace: bool = True,
        p: Any = None,
        axis: SupportsIndex = 0,
        shuffle: bool = True,
    ) -> Array:
        """Draws slices of `a` along `axis`, or integers below `a`.

        `p` may have leading axes. Each of its rows then gives `size` draws. Draws are always in a
        random order, whatever `shuffle` is.
        """
        shape = [] if size is None else dimensions(size)
        if min(shape, default=0) < 0:
            raise ValueError(f"size must not be negative, and is {size}")
        with Operation(optional=(None if _is_count(a) else a, p)) as op:
            source, chances = op.arrays
            population = integer(a, "a") if source is None else _extent(source, axis)
            count = integer(math.prod(shape), "size")
            arguments = population, handle_of(chances), count, bool(replace)
            indices = op.result(lib.hk_random_choice, self._handle, *arguments)
            indices = reshape(indices, (*indices.shape[:-1], *shape))
            return indices if source is None else take(source, indices, axis=axis)

    def permutation(self, x: Any, axis: SupportsIndex = 0) -> Array:
        """The integers below `x`, or the slices of `x` along `axis`, in a random order."""
        if _is_count(x):
            return self.choice(x, x, replace=False)
        return self._permute(x, axis, independently=False, out=None)

    def shuffle(self, x: Any, axis: SupportsIndex = 0) -> None:
        """Puts the slices of a device array along `axis` in a random order, in place."""
        self._permute(x, axis, independently=False, out=x)

    def permuted(self, x: Any, *, axis: SupportsIndex | None = None, out: Any = None) -> Array:
        """Gives each line along `axis` an order of its own. None mixes all elements."""
        return self._permute(x, axis, independently=True, out=out)

    def _permute(
        self, x: Any, axis: SupportsIndex | None, *, independently: bool, out: Any
    ) -> Array:
        with Operation(x, out=out) as op:
            arguments = op.arrays[0]._handle, one_axis(axis), independently, op.out
            return op.result(lib.hk_random_permute, self._handle, *arguments)

    def _draw(
        self,
        distribution: int,
        parameters: tuple[Any, ...],
        size: Shape | None,
        dtype: Any,
        out: Any,
    ) -> Array:
        shape = [] if size is None else dimensions(size)
        ndim = -1 if size is None else len(shape)
        with ScalarOperation(parameters, out=out) as op:
            arguments = op.operands, len(parameters), dtype_code(dtype), ndim, shape
            return op.result(lib.hk_random_draw, self._handle, distribution, *arguments, op.out)


def _key(seed: Any) -> int:
    """A seed that 64 bits do not hold is hashed by NumPy, whose hash is fixed for good."""
    if isinstance(seed, (int, np.integer)) and 0 <= seed < 2**64:
        return int(seed)
    if not isinstance(seed, np.random.SeedSequence):
        try:
            seed = np.random.SeedSequence(seed)
        except (TypeError, ValueError) as error:
            message = (
                f"seed must be a non-negative integer, a sequence of them or None, not {seed!r}"
            )
            raise type(error)(message) from None
    return int(seed.generate_state(1, np.uint64)[0])


def _is_count(x: Any) -> bool:
    return hasattr(x, "__index__") and getattr(x, "ndim", 0) == 0


def _extent(array: Array, axis: SupportsIndex) -> int:
    if not array.ndim:
        raise ValueError("a must be an integer, or have at least one dimension")
    return moveaxis(array, axis, 0).shape[0]
