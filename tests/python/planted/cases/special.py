"""Kernels that stop themselves, and instructions that work for many threads at once."""

import numpy as np

from ..corpus import fault, planted_in, ramp, read, write

case = planted_in("stops.cu")


@case(fault("assert", thread=5, block=1, count=2))
def failed_assert(s):
    """An assert fails on labels that are out of range."""
    labels = np.arange(16, dtype="i4") % 3
    one_hot = s.output(np.eye(3)[labels], "i4", initial=0)
    if s.bug:
        labels[[13, 15]] = 3
    s.call(s.input(labels), 3, one_hot, grid=2, block=8)


@case(fault("trap", thread=40, count=1))
def trap(s):
    """One thread traps while the others wait at a barrier."""
    variances = ramp(64)
    deviations = s.output(np.sqrt(variances)[::-1])
    if s.bug:
        variances[40] = -1
    s.call(s.input(variances), deviations, block=64)


case = planted_in("grid_sync.cu")


@case(
    write(4, "global", "staged", 1, extent=400, offset=400, thread=36, block=1, count=28),
    spared=True,
    least_sm=60,
)
def before_grid_sync(s):
    """A cooperative kernel overruns before grid.sync()."""
    staged = 3 * np.arange(100, dtype="i4")
    s.call(s.output(staged), 100, s.output(staged[::-1]), grid=2, block=64, cooperative=True)


case = planted_in("tiles.cu")


@case(read(16, "global", "x", 1, extent=480, offset=480, thread=30, count=2), least_sm=80)
def async_source(s):
    """A cp.async reads past its source."""
    x = ramp(30, 4)
    s.call(s.input(x), 30, s.output(np.pad(x, [(0, 2), (0, 0)])), block=32)


@case(write(16, "shared", "stages", extent=1024, offset=1024, count=32), least_sm=80)
def async_target(s):
    """A cp.async writes a third stage of two."""
    x = ramp(32, 4)
    s.call(s.input(x), 2, s.output(x), block=32)


@case(read(16, "shared", "rows", extent=128, offset=128, thread=7, count=1), least_sm=75)
def matrix_rows(s):
    """An ldmatrix starts one row late."""
    x = ramp(32, dtype="u4")
    s.call(s.input(x), 7, s.output(x), block=32)


case = planted_in("wmma.cu")


def multiply(s, rows_of_a, rows_of_c):
    a = ramp(16, 16, dtype="f2") % 5
    c = a.astype("f4") @ a.T.astype("f4")
    s.call(s.input(a[:rows_of_a]), s.input(a.T), s.output(c[:rows_of_c]), block=32)


@case(read(..., "global", "a", 1, extent=384, thread=...), kernel="product", least_sm=70)
def wmma_load(s):
    """A wmma tile is loaded from a matrix with too few rows."""
    multiply(s, 12 if s.bug else 16, 16)


@case(write(..., "global", "c", 3, extent=768, thread=...), kernel="product", least_sm=70)
def wmma_store(s):
    """A wmma tile is stored to a matrix with too few rows."""
    multiply(s, 16, 12 if s.bug else 16)
