"""A Dask array's rows, shared out among the workers.

Every step is a task whose inputs Dask can make again, so a worker that dies loses only time.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from typing import Any

import distributed

from .._distributed import Share, merge
from .._placement import Placement
from ._arrays import block_futures, first_rows

_MERGED_AT_ONCE = 8


def current_client() -> Any:
    try:
        return distributed.Client.current()
    except ValueError:
        raise ValueError(
            "hotkiln.dask needs a cluster: start a distributed.Client first, or use "
            "hotkiln.estimators in one process"
        ) from None


def share_out(
    sizes: Sequence[int], holders: Sequence[Sequence[str]], workers: Sequence[str]
) -> Mapping[str, list[int]]:
    """Each worker's blocks. A block stays where it is, unless that worker has its part already."""
    loads = dict.fromkeys(workers, 0)
    fair = sum(sizes) / len(workers)
    owners: dict[int, str] = {}
    for block, size in enumerate(sizes):
        near = min((w for w in holders[block] if w in loads), key=loads.__getitem__, default=None)
        if near is not None and (not loads[near] or loads[near] + size / 2 <= fair):
            owners[block] = near
            loads[near] += size
    for block in sorted(set(range(len(sizes))) - set(owners), key=lambda block: -sizes[block]):
        owners[block] = min(loads, key=loads.__getitem__)
        loads[owners[block]] += sizes[block]
    blocks: dict[str, list[int]] = {}
    for block in sorted(owners):
        blocks.setdefault(owners[block], []).append(block)
    return blocks


def _check_sizes(sizes: Sequence[int], declared: Sequence[int]) -> None:
    """Rows are numbered by the declared sizes, which Dask itself never checks."""
    for block, (size, expected) in enumerate(zip(sizes, declared, strict=True)):
        if size != expected:
            raise ValueError(
                f"block {block} of X has {size} rows, but its chunks say {expected}: call "
                "X.compute_chunk_sizes() first"
            )


class Shares:
    """The workers hold their shares, on their devices, for as long as this object lives."""

    def __init__(
        self, rows: Any, labels: Any = None, weights: Any = None, *, memory_limit: int | None
    ) -> None:
        Placement(memory_limit=memory_limit)  # refuses a bad one before any work
        self.client = current_client()
        arrays = rows, labels, weights
        persisted = iter(self.client.persist([array for array in arrays if array is not None]))
        tables = [None if array is None else block_futures(next(persisted)) for array in arrays]
        data = tables[0] or []
        _check_sizes(self.client.gather(self.client.map(len, data, pure=False)), rows.chunks[0])
        holders = self.client.who_has(data)
        self.client.wait_for_workers(1)
        workers = sorted(self.client.nthreads())
        starts = first_rows(rows)
        owned = share_out(rows.chunks[0], [holders.get(f.key, ()) for f in data], workers)
        self._shares = [
            self._submit_near(
                [worker],
                Share,
                memory_limit,
                [starts[block] for block in blocks],
                *([table[block] if table else None for block in blocks] for table in tables),
            )
            for worker, blocks in owned.items()
        ]
        distributed.wait(self._shares)

    def _submit_near(self, workers: Sequence[str], *task: Any) -> Any:
        # A strict restriction would wait for ever for a worker that has died.
        near = {"workers": list(workers), "allow_other_workers": True} if workers else {}
        return self.client.submit(*task, pure=False, **near)

    def ask(self, requests: Sequence[Any]) -> list[Any]:
        """For the future of each request, that of its merged reply."""
        holders = self.client.who_has(self._shares)
        merged = []
        for request in requests:
            replies = [
                self._submit_near(holders.get(share.key, ()), Share.answer, share, request)
                for share in self._shares
            ]
            while len(replies) > 1:
                replies = [
                    self.client.submit(merge, *replies[i : i + _MERGED_AT_ONCE], pure=False)
                    for i in range(0, len(replies), _MERGED_AT_ONCE)
                ]
            merged += replies
        return merged

    def exchange(self, request: bytes) -> bytes:
        """The request leaves this process once, as a task whose result the workers pass on."""
        try:
            (reply,) = self.ask([self.client.submit(bytes, request, pure=False)])
            return bytes(reply.result())
        except CancelledError as error:
            raise RuntimeError(
                "Dask cancelled the fit's work, as it does when a worker dies with scattered "
                "blocks: load the rows in tasks, which Dask can run again, and fit again"
            ) from error

    def __enter__(self) -> Shares:
        return self

    def __exit__(self, *exception: object) -> None:
        self._shares.clear()
