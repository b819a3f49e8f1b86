"""What the tests of reductions and scans share."""

import warnings

import numpy as np
from array_cases import COMPLEX, FLOATS, random_values, strided_pair
from hypothesis import strategies as st

KINDS = st.sampled_from(["plain", "ties", "special"])

# A shape, the axis, and how strided_pair lays it out. Together they reach each kind of team, with
# and without whole chunks, in one part and in several.
LAYOUTS = {
    "one long row": ((150_003,), 0, {}),
    "one misaligned row": ((70_001,), 0, {"margins": [1]}),
    "one reversed row": ((20_000,), 0, {"steps": [-1]}),
    "a few long rows": ((3, 40_000), 1, {}),
    "rows with a rest": ((50, 1003), 1, {"margins": [0, 0]}),
    "rows of a block": ((5, 16_384), 1, {}),
    "rows of a warp": ((301, 200), 1, {}),
    "rows of a few lanes": ((1001, 24), 1, {}),
    "tiny rows": ((5001, 3), 1, {}),
    "rows of one": ((9000, 1), 1, {}),
    "columns": ((700, 136), 0, {}),
    "odd columns": ((9001, 33), 0, {}),
    "tall columns": ((20_001, 3), 0, {}),
    "short columns": ((3, 5000), 0, {}),
    "a middle axis": ((7, 300, 12), 1, {}),
    "transposed rows": ((120, 600), 1, {"order": [1, 0]}),
    "transposed columns": ((600, 120), 0, {"order": [1, 0]}),
    "a repeated row": ((100, 256), 0, {"repeated": [0]}),
}


def laid_out(name, dtype="float32", kind="plain"):
    """A Pair and its axis."""
    shape, axis, layout = LAYOUTS[name]
    values = random_values(np.random.default_rng(len(name)), shape, dtype, kind)
    return strided_pair(values, dtype, **layout), axis


def quietly(function, *args, **kwargs):
    """NumPy warns of empty slices, NaNs and overflow."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        return np.asarray(function(*args, **kwargs))


def widened(host):
    """For a reference that is more exact than the device."""
    return host.astype(np.promote_types(host.dtype, np.float64))


def inexact_name(dtype):
    return dtype if dtype in FLOATS + COMPLEX else "float64"


def real_name(dtype):
    return {"complex64": "float32", "complex128": "float64"}.get(dtype, inexact_name(dtype))


def total_name(dtype):
    return dtype if dtype in FLOATS + COMPLEX else np.sum(np.zeros(1, dtype)).dtype.name


def each(table):
    """The parameters for a table of names and their dtypes."""
    return [(name, dtype) for name, dtypes in table.items() for dtype in dtypes]
