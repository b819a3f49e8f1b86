import numpy as np

from ..corpus import atomic, planted_in, ramp, read, write

case = planted_in("variables.cu")


@case(write(4, "local", None, extent=32, offset=32, count=2), spared=True)
def full_stack(s):
    """A stack in a local array overflows."""
    items = ramp(10, dtype="i4")
    s.call(s.input(items), 10, 7, s.output(items[7:8]), block=1)


@case(read(4, "local", None, extent=48, offset=-4, thread=2, count=1))
def local_underrun(s):
    """A local table is read at -1."""
    months = np.array([3, 11, 0, 1], "i4")
    s.call(s.input(months), s.output(30 * months), block=4)


@case(write(4, "local", None, extent=32, offset=36, count=8), spared=True)
def local_neighbor(s):
    """One local array overruns into the next."""
    s.call(9, s.output(101 * np.arange(8), "i4"), block=8)


@case(read(4, "constant", "taps", extent=20, offset=20, count=32))
def constant_taps(s):
    """A filter reads one tap too many from constant memory."""
    x = ramp(40)
    smoothed = 2 * np.convolve(x, [1, 4, 6, 4, 1], "valid")[:32]
    s.call(s.input(x), 2, s.output(smoothed, "f4"), block=32)


@case(write(4, "global", "visits", extent=64, offset=64, thread=16, count=16), spared=True)
def device_array(s):
    """One __device__ array overruns into the next."""
    s.call(s.output(np.arange(32) % 16 + 1, "i4"), block=32)


@case(read(4, "parameter", "shape", 2, extent=20, offset=20, count=1))
def struct_member(s):
    """An array in a by-value struct is read past its end."""
    shape = np.array((4, (2, 3, 5, 7)), [("rank", "i4"), ("sizes", "i4", 4)])
    s.call(s.output([7], "i4"), shape, block=1)


@case(write(4, "constant", kind="forbidden", count=4))
def constant_write(s):
    """Constant memory is written through a generic pointer."""
    s.call(s.output(np.full(4, 7, "i4")), True, block=4)


@case(atomic(4, "local", kind="forbidden", count=4))
def local_atomic(s):
    """An atomic is given a pointer to a local variable."""
    s.call(s.output([4], "i4", initial=0), True, block=4)
