"""The rows within a radius, by searches for ever more neighbours."""

from __future__ import annotations

from typing import Any

import numpy as np

import hotkiln as hk

from .._array import Array

_FIRST_COUNT = 32
_GROWTH = 8
_MOST_PAIRS = 1 << 24  # in one search's results


def search_within(
    index: hk.Index, queries: Array, radius: Any, *, is_self_join: bool
) -> tuple[Any, Any]:
    """For each query, NumPy arrays of the distances and indices of the rows within its radius."""
    radii = _radii(radius, len(queries))
    all_distances, all_indices = (np.empty(len(queries), object) for _ in range(2))
    pending, count = np.arange(len(queries)), _FIRST_COUNT
    while len(pending):
        count = min(count, len(index))
        batch = max(1, _MOST_PAIRS // count)
        unfinished = []
        for numbers in np.split(pending, range(batch, len(pending), batch)):
            found = index.search(hk.take(queries, numbers, axis=0), count)
            distances, indices = (result.numpy() for result in found)
            inside = distances <= radii[numbers, None]
            may_have_more = inside[:, -1] & (count < len(index))
            unfinished.append(numbers[may_have_more])
            if is_self_join:
                inside &= indices != numbers[:, None]
            for row in np.flatnonzero(~may_have_more):
                all_distances[numbers[row]] = distances[row][inside[row]]
                all_indices[numbers[row]] = indices[row][inside[row]]
        pending, count = np.concatenate(unfinished), count * _GROWTH
    return all_distances, all_indices


def _radii(radius: Any, count: int) -> Any:
    radii = np.asarray(radius)
    if radii.dtype.kind not in "iuf" or radii.shape not in ((), (count,)) or not (radii >= 0).all():
        raise ValueError(f"radius must be a number from 0 up, or one for each query, not {radius}")
    return np.broadcast_to(radii, count)
