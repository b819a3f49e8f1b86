"""What the tests of sorting and of its uses share."""

import numpy as np
from array_cases import assert_same, name_of, random_values, to_host
from hypothesis import strategies as st

KINDS = st.sampled_from(["plain", "ties", "special"])


def stable_order(x, axis=-1, descending=False):
    """Reversing before and after an ascending sort keeps equals in order."""
    if axis is None:
        x, axis = x.ravel(), 0
    if not descending:
        return np.argsort(x, axis, kind="stable")
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)


def assert_taken(values, device, host, order, axis=-1):
    """Bit for bit, so the signs of zeros and NaNs count."""
    expected = np.take_along_axis(host, order, axis)
    assert_same(values, expected, name_of(device))
    assert to_host(values).tobytes() == expected.tobytes()


def awkward(shape, dtype, seed=0):
    """Special values and ties, with NaNs of both signs, and integers that fill every byte."""
    rng = np.random.default_rng(seed)
    values = random_values(rng, shape, dtype, "special")
    if values.dtype.kind in "iu":
        wide = np.frombuffer(rng.bytes(values.nbytes), dtype).reshape(shape)
        return np.where(rng.random(shape) < 0.5, wide, values)
    return values if dtype == "bool" else np.where(rng.random(shape) < 0.5, -values, values)
