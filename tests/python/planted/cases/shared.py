import numpy as np

from ..corpus import atomic, planted_in, ramp, read, write

case = planted_in("shared.cu")


@case(read(4, "shared", "tile", extent=256, offset=256, count=1))
def reversed_tile(s):
    """A shared tile is reversed with n - i."""
    x = ramp(64, dtype="i4")
    s.call(s.input(x), s.output(x[::-1]), block=64)


@case(read(4, "shared", "window", extent=256, offset=-4, count=1))
def missing_halo(s):
    """A stencil reads before its shared window."""
    x = ramp(64)
    s.call(s.input(x), s.output(np.convolve(x, [1, 1])[:64], "f4"), block=64)


@case(write(4, "shared", "flags", extent=128, offset=128, thread=32, count=32), spared=True)
def shared_neighbor(s):
    """One shared array overruns into the next."""
    t = np.arange(64)
    s.call(s.output(101 * t + t // 2 % 2, "i4"), block=64)


@case(write(4, "shared", "staged", extent=64, offset=64, thread=16, count=96))
def dynamic_size(s):
    """Dynamic shared memory is sized in elements, not bytes."""
    x = ramp(64)
    s.call(s.input(x), s.output(np.roll(x, -1)), block=64, shared=x.size if s.bug else x.nbytes)


@case(atomic(4, "shared", "bins", extent=1024, offset=-92, thread=200, count=1))
def signed_byte_bins(s):
    """A signed char indexes shared bins."""
    text = ramp(256, dtype="i1")
    text[200] = -23
    s.call(s.input(text), s.output(np.bincount(text.view("u1"), minlength=256), "u4"), block=256)


@case(read(4, "global", "x", 1, extent=400, offset=400, thread=36, block=1, count=28))
def before_barrier(s):
    """A reduction reads past its input, before its barriers."""
    x = ramp(100)
    s.call(s.input(x), 100, s.output(np.add.reduceat(x, [0, 64])), grid=2, block=64)
