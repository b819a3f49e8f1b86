import numpy as np

import hotkiln as hk

from ..corpus import fault, planted_in, ramp, read

case = planted_in("hazards.cu")


def race(variable):
    return fault("race", space="shared", size=4, variable=variable, thread=...)


@case(race("tile"), tool="racecheck")
def read_after_write(s):
    """No barrier lies between a tile's writes and its reads."""
    x = ramp(64, dtype="i4")
    s.call(s.input(x), s.output(x[::-1]), block=64)


@case(race("tile"), tool="racecheck")
def write_after_read(s):
    """A loop refills a tile that is still being read."""
    x = ramp(3, 64, dtype="i4")
    s.call(s.input(x), 3, s.output(x.sum(axis=0)[::-1], "i4"), block=64)


@case(race("total"), tool="racecheck")
def plain_increment(s):
    """Two warps add to a shared total with no atomic."""
    s.call(s.input(np.array([3, 4], "i4")), s.output([7], "i4"), block=64)


@case(read(4, "shared", "values", kind="uninitialized", extent=256, offset=252), tool="initcheck")
def unset_shared(s):
    """The unfilled part of a shared tile is read."""
    x = ramp(50, dtype="i4")
    s.call(s.input(x), 50, s.output(np.pad(x, (0, 14))[::-1]), block=64)


@case(read(4, "global", "totals", 2, kind="uninitialized", extent=128, offset=0), tool="initcheck")
def unset_output(s):
    """A kernel adds to an array from hk.empty."""
    x, totals = ramp(32), hk.empty(32, "f4")
    s.expect(totals.numpy, x)
    s.call(s.input(x), totals, block=32)


@case(fault("barrier", thread=...), tool="synccheck")
def barrier_in_branch(s):
    """Half of each warp skips a __syncthreads()."""
    x = ramp(64, dtype="i4")
    s.call(s.input(x), s.output(np.roll(x, -1)), block=64)
