"""The least time that this card could take, from PyTorch's best rates on it."""

from __future__ import annotations

import functools
from typing import Any

from harness import median_ms

SIDE, READ_BYTES, AT_ONCE = 8192, 2**32, 5


@functools.cache
def _rates(torch: Any) -> tuple[float, float]:
    """16-bit multiply-adds, and bytes read, in a millisecond."""
    a = torch.randn(SIDE, SIDE, dtype=torch.float16, device="cuda")
    values = torch.ones(READ_BYTES // 4, device="cuda")

    def each_ms(work: Any) -> float:
        def several() -> None:
            for _ in range(AT_ONCE):
                work()
            torch.cuda.synchronize()

        return median_ms(several, repeats=3) / AT_ONCE

    return SIDE**3 / each_ms(lambda: a @ a.T), READ_BYTES / each_ms(values.sum)


def floor_ms(torch: Any, products: float, read_bytes: float) -> float | None:
    """One 16-bit product or one read of the data, whichever is longer."""
    if not torch or not torch.cuda.is_available():
        return None
    product_rate, read_rate = _rates(torch)
    return max(products / product_rate, read_bytes / read_rate)
