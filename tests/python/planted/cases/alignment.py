import numpy as np

from ..corpus import atomic, planted_in, ramp, read, write

case = planted_in("alignment.cu")
KIND = "misaligned"


@case(read(16, "global", "matrix", 1, kind=KIND, extent=192, offset=24, thread=1, count=4))
def odd_row_vectors(s):
    """A float4 is read from rows whose width is no multiple of four."""
    matrix = ramp(8, 6)
    s.call(s.input(matrix), 6, s.output(matrix[:, :4].sum(axis=1)), block=8)


@case(write(4, "global", "records", 1, kind=KIND, extent=40, offset=1, count=6))
def packed_field(s):
    """An int is written into packed records."""
    s.call(s.output(np.tile([0, 1, 2, 3, 4], 8), "u1", initial=0), 0x04030201, block=8)


@case(atomic(8, "global", "workspace", 1, kind=KIND, extent=24, offset=12, count=32))
def wide_counter(s):
    """A 64-bit atomic follows an odd number of words."""
    s.call(s.output([0, 0, 0, 0, 32, 0], "u4", initial=0), 3, block=32)


@case(write(8, "shared", "narrow", kind=KIND, extent=64, offset=20, count=10))
def doubles_after_floats(s):
    """Doubles follow an odd number of floats in dynamic shared memory."""
    x = ramp(5)
    s.call(s.input(x), 5, s.output((x + np.arange(5))[::-1]), block=5, shared=64)


@case(read(4, "local", None, kind=KIND, count=1))
def local_word(s):
    """A word is read from an odd place in a local byte array."""
    s.call(s.output([0x08070605], "u4"), 5, block=1)


@case(read(8, "constant", "knots", kind=KIND, extent=32, offset=4, thread=1, count=3))
def constant_pair(s):
    """A float2 is read at an odd index of constant memory."""
    s.call(s.output(np.diff(np.arange(8) ** 2), "f4"), block=7)
