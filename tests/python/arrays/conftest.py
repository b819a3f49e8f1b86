"""Keeps parallel tests of huge arrays from filling the GPU together."""

import fcntl
import gc
import os
from pathlib import Path

import pytest

BYTES_FOR_A_LARGE_TEST = 24 << 30


@pytest.fixture(autouse=True)
def room_on_the_gpu(request, device):
    if not (request.path.stem.endswith("_large") and request.node.get_closest_marker("gpu")):
        yield
        return
    seats = device.total_memory // BYTES_FOR_A_LARGE_TEST
    if not seats:
        pytest.skip(f"needs a GPU with {BYTES_FOR_A_LARGE_TEST >> 30} GiB")
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    with Path(os.environ["HOTKILN_CACHE_DIR"], f"seat{worker % seats}").open("w") as seat:
        fcntl.flock(seat, fcntl.LOCK_EX)
        yield
        gc.collect()
        device.trim_pool()
