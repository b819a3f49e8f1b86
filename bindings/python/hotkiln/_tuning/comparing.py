"""Whether a variant's output is right."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._dtypes import DType, HostArray, bfloat16

# By a real number's bytes: room for another order of summation.
_TOLERANCES = {2: 4e-3, 4: 1e-4, 8: 1e-10}
_BFLOAT_TOLERANCE = 2**-5
_BFLOAT_EPSILON = 2**-7


class Tolerance(NamedTuple):
    rtol: float | None
    atol: float | None

    def differences(
        self, dtype: DType, found: HostArray, right: HostArray, before: HostArray
    ) -> HostArray:
        """`dtype` is that on the device: the arrays have bfloat16 as float32."""
        if found.dtype.names:
            fields = [
                self.differences(found[name].dtype, found[name], right[name], before[name])
                for name in found.dtype.names
            ]
            return np.asarray(np.any([f.reshape(*found.shape, -1).any(-1) for f in fields], axis=0))
        if found.dtype.kind not in "fc":
            return np.asarray(found != right)
        rtol = self.rtol
        if rtol is None:
            rtol = _BFLOAT_TOLERANCE if dtype == bfloat16 else _TOLERANCES[found.real.itemsize]
        atol = rtol * _typical_size(right[right != before]) if self.atol is None else self.atol
        with np.errstate(all="ignore"):
            wrong = ~np.isclose(found, right, rtol=rtol, atol=atol, equal_nan=True)
            if self == (None, None):  # a small update in place that was left out
                epsilon = _BFLOAT_EPSILON if dtype == bfloat16 else np.finfo(found.dtype).eps
                is_moved = abs(right - before) > 2 * epsilon * abs(before)
                wrong |= is_moved & (found == before) & (before != 0)
        return np.asarray(wrong)


def _typical_size(values: HostArray) -> float:
    """A sum that cancels keeps the rounding error of a typical one. Padding counts only once."""
    sizes = np.unique(np.abs(values[np.isfinite(values) & (values != 0)]))
    return float(sizes[(len(sizes) - 1) // 2]) if len(sizes) else 0.0


def describe_differences(wrong: HostArray, found: HostArray, right: HostArray) -> str:
    first = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
    return (
        f"wrong in {wrong.sum()} of {wrong.size} elements, first at {list(first)}: "
        f"{found[first]!s} in place of {right[first]!s}"
    )
