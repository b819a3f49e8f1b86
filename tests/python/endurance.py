"""Repeats launches and fits in rounds, and fails if memory grows from round to round."""

import argparse
import contextlib
import ctypes
import functools
import gc
import resource
import statistics
import sys
import time
from pathlib import Path

import numpy as np

import hotkiln as hk

ROUNDS = 10

# What a typical round may add. A cache that fills once moves one round, and a leak moves them all.
ALLOWED = {
    "resident bytes": 512 << 10,
    "malloc's bytes": 64 << 10,
    "Python's blocks": 50,
    "pool's live bytes": 0,
    "pool's reserved bytes": 0,
    "device's bytes": 0,
}


class Heap(ctypes.Structure):
    """glibc's struct mallinfo2."""

    _fields_ = (("counts", ctypes.c_size_t * 10),)
    MAPPED, IN_USE = 4, 7


def measure(alone):
    """Only a process that has the device to itself can go by the device's free memory."""
    gc.collect()
    hk.synchronize()
    stats, pages = hk.Device().memory_stats(), Path("/proc/self/statm").read_text().split()[1]
    found = {
        "resident bytes": int(pages) * resource.getpagesize(),
        "Python's blocks": sys.getallocatedblocks(),
        "pool's live bytes": stats.pool_used,
        "pool's reserved bytes": stats.pool_reserved,
    }
    if read_heap := heap_reader():
        counts = read_heap().counts
        found["malloc's bytes"] = counts[Heap.MAPPED] + counts[Heap.IN_USE]
    if alone:
        found["device's bytes"] = stats.total - stats.free
    return found


@functools.cache
def heap_reader():
    reader = getattr(ctypes.CDLL(None), "mallinfo2", None)  # from glibc 2.33
    if reader:
        reader.restype = Heap
    return reader


def leaks(work, alone=False):
    """Prints how each measure moves over the rounds of `work`, and returns those that grow."""
    work()
    measure(alone)
    start, series = time.perf_counter(), [measure(alone)]
    for _ in range(ROUNDS):
        work()
        series.append(measure(alone))
    print(f"{work.__name__}: {time.perf_counter() - start:.1f} s")
    growing = []
    for name in series[0]:
        steps = np.diff([each[name] for each in series]).tolist()
        print(f"  {name}: {series[0][name]}, then {steps}")
        if statistics.median(steps) > ALLOWED[name]:
            growing.append(name)
    return growing


def launcher(count):
    """Most are plain. One in 16 is an operator, whose result is allocated and freed."""
    bump = hk.Module("__global__ void bump(int *total, int by) { *total += by; }")["bump"]

    def launches():
        total = hk.zeros(1, "int32")
        for number in range(count):
            if number % 16:
                bump(total, 1, grid=1, block=1)
            else:
                total = total + 1
        assert total.item() == count

    return launches


def fitter(count):
    """The three algorithms in turn, from host and device data, and at times on a new stream."""
    labels = np.arange(64, dtype="int32") % 2
    host = np.random.default_rng(0).random((64, 8), "float32")
    host[1::2] += 4
    sources = host, hk.asarray(host)

    def cluster(data):
        found = np.asarray(hk.kmeans(data, 2, max_iter=2, progress=False).labels)
        assert (found ^ found[0] == labels).all()

    def search(data):
        assert np.asarray(hk.Index(data).search(data[:2], 1)[1]).tolist() == [[0], [1]]

    def classify(data):
        fit = hk.logistic_regression(data, labels, max_iter=2, warn=False, progress=False)
        assert (np.asarray(fit.coef) > 0).all()

    def fits():
        for number in range(count):
            with hk.Stream() if number % 11 == 0 else contextlib.nullcontext():
                (cluster, search, classify)[number % 3](sources[number % 2])

    return fits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launches", type=int, default=1_000_000)
    parser.add_argument("--fits", type=int, default=10_000)
    parser.add_argument("--alone", action="store_true", help="nothing else uses the device")
    given = parser.parse_args()
    growing = [
        f"{name} over the {work.__name__}"
        for work in (launcher(given.launches // ROUNDS), fitter(given.fits // ROUNDS))
        for name in leaks(work, given.alone)
    ]
    if growing:
        sys.exit(f"these grow: {', '.join(growing)}")


if __name__ == "__main__":
    main()
