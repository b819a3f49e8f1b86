"""Quasirandom generators. Each of an object's generators walks one dimension of Sobol's points."""

from __future__ import annotations

import ctypes
import enum
import functools
import glob
import os
from typing import Any

import numpy as np

import hotkiln as hk

from .._ffi import decode, fetch, lib
from ._context import likely_device
from ._errors import RuntimeError, attempt
from ._generators import Generator
from ._gpuarray import GPUArray, to_gpu
from ._storage import flat_view, running_on

_TABLE_DIMENSIONS = 20000


class direction_vector_set(enum.IntEnum):
    VECTOR_32 = 101
    SCRAMBLED_VECTOR_32 = 102
    VECTOR_64 = 103
    SCRAMBLED_VECTOR_64 = 104


@functools.cache
def _curand() -> ctypes.CDLL:
    """The library lies beside NVRTC, or beside its own headers."""
    target = lib.hk_device_target(likely_device()._handle)
    compiler = attempt(fetch, "hk_compiler_info *", lib.hk_compiler_find, target)
    folders = [os.path.dirname(decode(compiler.path))]
    for k in range(compiler.include_dir_count):
        folders += [f"{decode(compiler.include_dirs[k])}/../{name}" for name in ("lib", "lib64")]
    found = [path for each in folders for path in glob.glob(f"{glob.escape(each)}/libcurand.so*")]
    for path in [*found, "libcurand.so.10"]:
        try:
            return ctypes.CDLL(path)
        except OSError:
            continue
    raise RuntimeError(
        "Sobol's direction vectors come from libcurand, which was not found: pip install "
        "'hotkiln[cu13]' or 'hotkiln[cu12]', or give the generator vectors of your own"
    )


def _table(function: str, count: int, bits: int, row: tuple[int, ...], *args: int) -> GPUArray:
    """Past the table's end, the dimensions repeat."""
    data = ctypes.POINTER(ctypes.c_uint32 if bits == 32 else ctypes.c_uint64)()
    if status := getattr(_curand(), f"{function}{bits}")(ctypes.byref(data), *args):
        raise RuntimeError(f"{function}{bits} failed with cuRAND's status {status}")
    table = np.ctypeslib.as_array(data, (_TABLE_DIMENSIONS, *row))
    return to_gpu(np.resize(table, (count, *row)))


def generate_direction_vectors(count: int, direction: int | None = None) -> GPUArray:
    chosen = direction_vector_set(direction or direction_vector_set.VECTOR_32)
    bits = int(chosen.name[-2:])
    return _table("curandGetDirectionVectors", count, bits, (bits,), chosen.value)


def generate_scramble_constants32(count: int) -> GPUArray:
    return _table("curandGetScrambleConstants", count, 32, ())


def generate_scramble_constants64(count: int) -> GPUArray:
    return _table("curandGetScrambleConstants", count, 64, ())


_PREAMBLE = """
// The middle of the point's cell, which is never 0 or 1.
template <class Word> __device__ double unit(Word x) {
    return sizeof x == 4 ? (x + 0.5) * 0x1p-32 : ((hk::u64(x) >> 12) + 0.5) * 0x1p-52;
}

// By inversion. For a large mean, by the normal quantile with its correction for skew.
__device__ double poisson(double u, double mean) {
    if (mean > 500) {
        const double z = normcdfinv(u);
        return floor(mean + sqrt(mean) * z + (z * z - 1) / 6 + 0.5);
    }
    double k = 0;
    for (double term = exp(-mean); u > term && term > 0; term *= mean / ++k) u -= term;
    return k;
}
"""

# Consecutive points differ by one direction vector, as their Gray codes do by one bit.
_WALK = """
constexpr int bits = 8 * sizeof(W);
const W *const own = vectors + i * bits;
W position = positions[i], x = scrambles[i];
for (int bit = 0; bit < bits; bit++)
    if ((position ^ position >> 1) >> bit & 1) x ^= own[bit];
for (hk::i64 k = i; k < size; k += n, position++) {{
    out[k] = {variate};
    x ^= own[W(~position) ? __ffsll(W(~position)) - 1 : bits - 1];
}}
positions[i] = position;
"""

_VARIATES = {
    "integer": "hk::u64(x) << (64 - bits) >> (64 - 8 * sizeof(T))",
    "uniform": "unit(x)",
    "normal": "normcdfinv(unit(x))",
    "lognormal": "exp(first + second * normcdfinv(unit(x)))",
    "poisson": "poisson(unit(x), first < 0 ? double(out[k]) : first)",
}


@functools.cache
def _walk(kind: str) -> hk.Elementwise:
    return hk.Elementwise(
        "raw W vectors, raw W scrambles, int64 size, double first, double second",
        "raw W positions, raw T out",
        _WALK.format(variate=_VARIATES[kind]),
        name="sobol",
        preamble=_PREAMBLE,
    )


class _Sobol(Generator):
    _bits: int
    _is_scrambled = False

    def __init__(self, dir_vector: GPUArray | None = None, offset: int = 0) -> None:
        super().__init__()
        self._word = word = np.dtype(f"uint{self._bits}")
        if dir_vector is None:
            name = f"{'SCRAMBLED_' * self._is_scrambled}VECTOR_{self._bits}"
            dir_vector = generate_direction_vectors(self._count, direction_vector_set[name])
        self._vectors = self._words(dir_vector, "dir_vector", self._bits)
        self._scrambles = to_gpu(np.zeros(self._count, word))
        self._positions = to_gpu(np.full(self._count, offset, word))

    def _words(self, values: GPUArray, what: str, width: int = 1) -> GPUArray:
        values = self._one_each(values, what, width)
        if values.dtype.itemsize != self._word.itemsize:
            raise TypeError(f"{what} must hold {self._word}, not {values.dtype}")
        return values.view(self._word)

    def _draw(self, kind: str, out: hk.Array, *parameters: Any) -> None:
        first, second, *_ = *(-1.0 if each is None else each for each in parameters), 0.0, 0.0
        held = self._vectors, self._scrambles, self._positions
        vectors, scrambles, positions = (flat_view(x, out.device.current_stream) for x in held)
        inputs = vectors, scrambles, out.size, first, second
        _walk(kind)(*inputs, out=(positions, out), size=self._count)

    def _start_states(self) -> None:
        word = "unsigned" if self._bits == 32 else "unsigned long long"
        arguments = f"{word} *vectors, {word} *scrambles, {word} *positions"
        scramble = "scrambles[i], " * self._is_scrambled
        call = f"curand_init(({word} *)vectors + i * {self._bits}, {scramble}positions[i], state)"
        self._update_states(arguments, call, self._vectors, self._scrambles, self._positions)

    def _skip(self, function: str, counts: Any, stream: Any) -> None:
        with running_on(stream) as queue:
            positions = flat_view(self._positions, queue)
            is_array = isinstance(counts, GPUArray)
            positions += flat_view(counts, queue) if is_array else counts % 2**self._bits
        if self._states is not None:
            self._skip_states(function, counts, stream)


class _ScrambledSobol(_Sobol):
    _is_scrambled = True

    def __init__(
        self,
        dir_vector: GPUArray | None = None,
        scramble_vector: GPUArray | None = None,
        offset: int = 0,
    ) -> None:
        super().__init__(dir_vector, offset)
        if scramble_vector is None:
            scramble_vector = _table("curandGetScrambleConstants", self._count, self._bits, ())
        self._scrambles = self._words(scramble_vector, "scramble_vector")


class Sobol32RandomNumberGenerator(_Sobol):
    state_type, _bits = "curandStateSobol32", 32


class Sobol64RandomNumberGenerator(_Sobol):
    state_type, _bits = "curandStateSobol64", 64


class ScrambledSobol32RandomNumberGenerator(_ScrambledSobol):
    state_type, _bits = "curandStateScrambledSobol32", 32


class ScrambledSobol64RandomNumberGenerator(_ScrambledSobol):
    state_type, _bits = "curandStateScrambledSobol64", 64
