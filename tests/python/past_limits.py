"""Tries sizes that overflow and input past each limit of docs/limits.md, with little memory and
time. It prints each case, how it ended and its seconds of CPU, as a line of JSON."""

import itertools
import json
import resource
import time
from pathlib import Path

import numpy as np

import hotkiln as hk

ROOM = 512 << 20
CPU_SECONDS = 60

TOO_LARGE = "ValueError: .*too large"
LONG_LIST = "ValueError: .*limit is 65536"
NO_ROOM = "OutOfMemoryError: .*cannot"

CASES = {
    "hk.empty((2**31, 2**31, 4))": TOO_LARGE,
    "hk.empty(2**64)": "ValueError: .*64 bits",
    "hk.empty(2**50)": NO_ROOM,
    "hk.empty(2**47, 'uint8', memory='pinned')": NO_ROOM,
    "hk.asarray(host(2**50))": NO_ROOM,
    "hk.empty((1,) * 33)": "ValueError: .*32 dimensions",
    "hk.empty(range(10**12))": "ValueError: .*32 dimensions",
    "hk.reshape(x, itertools.repeat(1))": "ValueError: .*32 dimensions",
    "hk.reshape(x, (2**62 + 1, 4))": "ValueError: cannot reshape",
    "hk.array_split(x, 2**40)": "ValueError: .*views, and the limit",
    "hk.unstack(hk.broadcast_to(hk.zeros(1), (2**40,)))": "ValueError: .*views, and the limit",
    "hk.array_split(x, range(2**40))": "ValueError: .*limit is 16777215",
    "hk.array_split(x, itertools.repeat(1))": "ValueError: .*limit is 16777215",
    "hk.sum(x, axis=range(2**40))": LONG_LIST,
    "hk.flip(x, axis=itertools.count())": LONG_LIST,
    "hk.roll(x, range(2**40))": LONG_LIST,
    "hk.roll(x, 1, axis=itertools.repeat(0))": LONG_LIST,
    "hk.tensordot(x, x, itertools.repeat(0))": "ValueError: .*two sequences",
    "hk.broadcast_to(x, (2**60, 4))": TOO_LARGE,
    "hk.sliding_window_view(view(2**40), 2**39)": TOO_LARGE,
    "hk.arange(-(2**63), 2**63 - 1)": "ValueError: .*too long",
    "hk.arange(0, 1e300, 1e-300)": "ValueError: .*no end",
    "hk.linspace(0, 1, 2**62)": TOO_LARGE,
    "hk.eye(2**32)": TOO_LARGE,
    "hk.diag(x, -(2**63))": TOO_LARGE,
    "hk.tile(x, 2**62)": TOO_LARGE,
    "hk.repeat(x, 2**62)": TOO_LARGE,
    "hk.concat([view(2**60, dtype='uint8')] * 16)": TOO_LARGE,
    "view(2**32, 1) + view(2**32)": TOO_LARGE,
    "view(2**32, 1) @ view(1, 2**32)": TOO_LARGE,
    "square[view(2**32, 1, dtype='int8'), view(2**32, dtype='int8')]": TOO_LARGE,
    "hk.sort(view(2**50))": NO_ROOM,
    "hk.cumsum(view(2**50))": NO_ROOM,
    "hk.bincount(hk.asarray([2**63 - 1]))": "ValueError: .*unique_counts",
    "hk.linalg.inv(view(2**30 + 1, 2**30 + 1, dtype='uint8'))": r"ValueError: .*2\^30 rows",
    "hk.conv2d(square, square, padding=2**30)": "ValueError: .*1073741824",
    "hk.conv2d(square, square, stride=2**24 + 1)": "ValueError: .*16777216",
    "rng.random((2**32, 2**32))": TOO_LARGE,
    "rng.permutation(2**62)": TOO_LARGE,
    "rng.binomial(2**52 + 1, 0.5)": r"ValueError: .*2\^52",
    "hk.empty(1, nested(33))": "ValueError: .*32 deep",
    "hk.empty(1, [('a', 'u1,i1', 2**28)])": "ValueError: .*65536 fields",
    "hk.fuse(endless_sum)(x)": "ValueError: .*512 operations",
    "hk.fuse(lambda *all: sum(all))(*[view(4) for _ in range(32)])": "ValueError: .*32 arrays",
    "hk.Elementwise(declared('T', 32), 'T z', '1')": "ValueError: .*32 inputs and outputs",
    "hk.Elementwise('T x', 'T z', 'x', name='k' * 64)": "ValueError: .*63 characters",
    "hk.Reduction('T x', 'T', 'x', 'a', state=declared('float64', 5), finish='0')(x)": "have 32",
    "hk.Module(' ' * (2**26 + 1))": "ValueError: .*limit of 67108864",
    "hk.Module.from_file(sparse('huge.cu'))": "OSError: .*limit of 67108864",
    "hk.Module.from_file(sparse('huge.cubin'))": "ValueError: .*limit of 1073741824",
    "hk.Module('', options=['-w'] * 65537)": "ValueError: .*limit is 65536",
    "hk.Module('', options=itertools.repeat('-w'))": LONG_LIST,
    "hk.Module.link(itertools.repeat(''))": LONG_LIST,
    "hk.autotune('', 'k', [], grid=1, block=1, instantiate=itertools.repeat('k'))": LONG_LIST,
    "including(16385)": "ValueError: .*16384 headers",
    "hk.Module('struct S { char c[32765]; }; __global__ void k(S) {}')": "CompileError: .*max",
    "hk.Module.from_image(PTX + '.global .b8 a[1073741825];')": "CompileError: .*array's length",
    "hk.Module.from_image(PTX + '.entry k() ' + '{' * 10**6 + '}' * 10**6)": "CompileError: .*64",
    "kernel(grid=2**32 + 1, block=1)": "ValueError: .*2147483647",
    "kernel(grid=(1, 65536), block=1)": "ValueError: .*65535",
    "kernel(grid=1, block=(2**32, 2**32))": "ValueError: .*1024",
    "kernel(grid=1, block=1, shared=2**32)": "ValueError: .*over the limit",
    "hk.benchmark(print, repeat=100_001)": "ValueError: .*100000",
    "hk.autotune('', 'k', [], grid=1, block=1, defines={'A': range(4097)})": "4096 variants",
    "hk.autotune('', 'k', [], grid=range(2**10), block=range(2**11))": "1048576 combinations",
    "hk.knn(view(2**31, 1), k=1)": "ValueError: .*limit is 2147483647",
    "hk.knn(view(2, 2**20 + 1), k=1)": "ValueError: .*1048576",
    "hk.knn(host(2**20, 2**20 + 1), k=1)": "ValueError: .*1048576",
    "hk.knn(host(2**46 + 1, 1), k=1)": r"ValueError: .*limit is 2\^46",
    "hk.knn(square, square, 2**62)": "ValueError: .*from 1 to 4",
    "hk.knn(host(4, 1), k=1, devices=['cpu'] * 257)": "ValueError: .*256",
    "hk.knn(host(4, 1), k=1, devices=itertools.repeat('cpu'))": "ValueError: .*256",
    "hk.kmeans(view(2**31, 1), 2)": "ValueError: .*limit is 2147483647",
    "hk.kmeans(view(2**25, 1), 2**24 + 1)": "ValueError: .*limit is 16777216",
    "hk.kmeans(host(2**25, 1), 2**24 + 1, memory_limit=10**8)": "ValueError: .*limit is 16777216",
    "hk.kmeans(square, 2, chain_length=2**20 + 1)": "ValueError: .*1048576",
    "hk.logistic_regression(view(2**31, 1), view(2**31))": "ValueError: .*limit is 2147483647",
    "hk.logistic_regression(square, x, n_classes=2**20 + 1)": "ValueError: .*1048576",
    "hk.logistic_regression(view(4, 2**20), x, n_classes=2**10)": r"ValueError: .*2\^30",
}

PTX = ".version 8.0\n.target sm_80\n.address_size 64\n"


def view(*shape, dtype="float32"):
    return hk.broadcast_to(hk.zeros((), dtype), shape)


def host(*shape):
    return np.broadcast_to(np.float32(0), shape)


def nested(depth):
    return np.dtype([("inner", nested(depth - 1))] if depth else "f4")


def endless_sum(x):
    return sum(itertools.repeat(x))


def declared(dtype, count):
    return ", ".join(f"{dtype} x{i}" for i in range(count))


def sparse(name):
    with open(name, "wb") as file:
        file.truncate(1 << 31)
    return name


def including(count):
    source = "".join(f'#include "{i}"\n' for i in range(count))
    return hk.Module(source, headers={str(i): "" for i in range(count)})


def outcome(case, names):
    try:
        eval(case, names)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return "no error"


def main():
    names = globals() | {
        "x": hk.zeros(4, "float32"),
        "square": hk.zeros((4, 4), "float32"),
        "rng": hk.random.default_rng(0),
        "kernel": hk.Module("__global__ void k() {}")["k"],
    }
    names["kernel"](grid=1024, block=1)  # so that NVRTC and the threads are in the first count
    hk.synchronize()
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + ROOM,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
    for case in CASES:
        start = time.process_time()
        ending = outcome(case, names)
        print(json.dumps([case, ending, time.process_time() - start]), flush=True)
    print(json.dumps(["the device", str(names["x"].numpy().tolist()), 0]))
