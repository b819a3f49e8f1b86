"""Array operations, beside PyTorch and CuPy.

The parts are `table` (the operations that have targets), `small` (the host's cost of a call),
`first` (the first use of an operator), and `more`: other shapes and operations, to find cliffs.
`more` runs only when it is named. On the CPU device all sizes are small.
"""

from __future__ import annotations

import functools
import os
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import numpy as np
from array_operations import Case, Inputs, more_cases, table_cases
from harness import Context, Row, median_ms, peer, require

import hotkiln as hk

Peers = dict[str, ModuleType]

DEFAULT_PARTS = ("table", "small", "first")
BATCH_MS = 2.0  # calls are queued for about so long between two waits
MAX_BATCH = 20
SMALL_SIZE = 256
SMALL_BATCH = 500  # fits in the driver's queue, so the host never waits for the device
SMALL_ROUNDS = 41

USUAL_USES = [f"{name}:float32" for name in ("multiply", "add", "tanh", "less", "exp", "pow")]
USUAL_USES += [
    "sin:float32",
    "remainder:float32",
    "lgamma:float32",
    "exp:float64",
    "multiply:complex64",
]
LONGEST_USES = [
    "pow:float64",
    "remainder:float64",
    "lgamma:float64",
    "exp:complex64",
    "asin:complex128",
]

FIRST_USES = """
import math
import sys
import time
import numpy as np
import hotkiln as hk
from hotkiln._ffi import ffi, lib

def compiles():
    stats = ffi.new("hk_cache_stats *", [ffi.sizeof("hk_cache_stats")])
    lib.hk_cache_get_stats(stats)
    return stats.compiles

REFERENCES = {"pow": np.power, "asin": np.arcsin, "lgamma": np.vectorize(math.lgamma)}
for use in sys.argv[1:]:
    name, dtype = use.split(":")
    reference = REFERENCES.get(name) or getattr(np, name)
    operands = getattr(reference, "nin", 1)
    host = np.linspace(0.25, 0.75, 1 << 16).astype(dtype)
    x = hk.asarray(host)
    hk.synchronize()
    before, start = compiles(), time.perf_counter()
    result = getattr(hk, name)(*[x] * operands)
    hk.synchronize()
    seconds = time.perf_counter() - start
    is_right = np.allclose(result.numpy(), reference(*[host] * operands))
    print(use, 1e3 * seconds, compiles() - before, is_right)
"""


def share(library: ModuleType, array: hk.Array) -> Any:
    return library.from_dlpack(array)


def time_calls(call: Callable[[], object]) -> float:
    """Milliseconds for a call that allocates its result. The device's wait serves all libraries."""

    def batch(count: int) -> None:
        for _ in range(count):
            call()
        hk.synchronize()

    batch(1)
    start = time.perf_counter()
    batch(1)
    count = int(min(max(BATCH_MS / (1e3 * (time.perf_counter() - start)), 1), MAX_BATCH))
    return median_ms(functools.partial(batch, count), repeats=9, budget=0.05) / count


def check(case: Case, ours: hk.Array, theirs: Any, torch: Any) -> None:
    """Compares every element, in PyTorch, so that no code of hotkiln judges itself."""
    hk.synchronize()
    found = share(torch, ours)
    require(found.shape == theirs.shape, f"the shape is {ours.shape}, not {tuple(theirs.shape)}")
    require(found.dtype == theirs.dtype, f"the dtype is {found.dtype}, not {theirs.dtype}")
    if case.summary:
        found, theirs = case.summary(found), case.summary(theirs)
    if not case.tolerance:
        require(torch.equal(found, theirs), "the result differs from PyTorch's")
        return
    error = float((found - theirs).abs().max()) / float(theirs.abs().max())
    require(error <= case.tolerance, f"the result differs from PyTorch's by {error:.3g}")


def measure(case: Case, inputs: Inputs, peers: Peers) -> Row:
    arrays = case.inputs(inputs)
    hk.synchronize()
    calls = {
        name: functools.partial(function, library, *(share(library, x) for x in arrays))
        for name, function in (("PyTorch", case.torch or case.run), ("CuPy", case.cupy))
        if function and (library := peers.get(name))
    }
    ours = functools.partial(case.run, hk, *arrays)
    check(case, ours(), calls["PyTorch"](), peers["PyTorch"])
    row = Row(case.name, "ms", time_calls(ours), target=case.target, note=case.note)
    for name, call in calls.items():
        try:
            row.peers[name] = time_calls(call)
        except Exception as error:  # such as a CuPy that finds no cuBLAS
            row.note += f" {name} failed: {type(error).__name__}"
    return row


def attempt(name: str, work: Callable[[], list[Row]], failed: list[str]) -> list[Row]:
    try:
        return work()
    except Exception:
        print(f"{name}: {traceback.format_exc(limit=-2)}", file=sys.stderr, flush=True)
        failed.append(name)
        return []


def measure_all(
    cases: list[Case], inputs: Inputs, peers: Peers, failed: list[str]
) -> Iterator[Row]:
    def one(case: Case) -> list[Row]:
        return [measure(case, inputs, peers)]

    for case in cases:
        yield from attempt(case.name, functools.partial(one, case), failed)


def table(inputs: Inputs, peers: Peers, failed: list[str]) -> Iterator[Row]:
    cases = table_cases()
    averaged = {case.name for case in cases if not case.name.startswith("matmul")}
    counted = []
    for row in measure_all(cases, inputs, peers, failed):
        counted += [row] if row.name in averaged else []
        yield row
    if len(counted) == len(averaged):
        ours = statistics.geometric_mean(row.hotkiln for row in counted)
        best = statistics.geometric_mean(min(row.peers.values()) for row in counted)
        yield Row("geometric mean without matmul", "ms", ours, {"the faster": best}, target=1.25)


def small_add(peers: Peers) -> list[Row]:
    host = np.arange(SMALL_SIZE, dtype="float32")
    ours = hk.asarray(host), hk.asarray(2 * host)
    operands = {name: [share(library, x) for x in ours] for name, library in peers.items()}
    operands["hotkiln"] = list(ours)
    require(np.array_equal((ours[0] + ours[1]).numpy(), 3 * host), "x + y is wrong")
    times: dict[str, list[float]] = {name: [] for name in operands}
    for _ in range(SMALL_ROUNDS):
        for name, (x, y) in operands.items():
            start = time.perf_counter()
            for _ in range(SMALL_BATCH):
                _ = x + y
            hk.synchronize()
            times[name].append(1e6 * (time.perf_counter() - start) / SMALL_BATCH)
    medians = {name: statistics.median(values) for name, values in times.items()}
    return [Row(f"x + y on {SMALL_SIZE} elements", "us", medians.pop("hotkiln"), medians, target=1)]


def first_uses() -> list[Row]:
    with tempfile.TemporaryDirectory() as cache:
        caches = {name: f"{cache}/{name}" for name in ("HOTKILN_CACHE_DIR", "CUDA_CACHE_PATH")}
        environment = {**os.environ, **caches, "HOTKILN_DEVICE": hk.Device().id}
        command = [sys.executable, "-c", FIRST_USES, *USUAL_USES, *LONGEST_USES]
        output = subprocess.check_output(command, env=environment)
    uses = [line.split() for line in output.decode().splitlines()]
    for name, _, _, right in uses:
        require(right == "True", f"the first {name} is wrong")
    (_, very_first, _, _), *later = uses
    times = {name: float(ms) for name, ms, _, _ in later}

    def slowest(label: str, names: list[str]) -> Row:
        each = ", ".join(f"{name} {times[name]:.0f}" for name in names)
        return Row(label, "ms", max(times[name] for name in names), limit=100, note=each)

    return [
        Row("first operator of a process, empty cache", "ms", float(very_first), limit=100),
        slowest("slowest later operator, empty cache", USUAL_USES[1:]),
        slowest("slowest of the longest operators, empty cache", LONGEST_USES),
        Row("most for one first use", "compiles", max(int(use[2]) for use in uses), limit=1),
    ]


def find_peers(context: Context) -> Peers:
    torch = peer("torch")
    if not torch or (context.on_gpu and not torch.cuda.is_available()):
        return {}
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    cupy = peer("cupy") if context.on_gpu else None
    return {"PyTorch": torch, **({"CuPy": cupy} if cupy else {})}


def rows(context: Context) -> Iterator[Row]:
    parts = context.parts or DEFAULT_PARTS
    if unknown := set(parts) - {*DEFAULT_PARTS, "more"}:
        raise ValueError(f"arrays has no part {unknown.pop()!r}: see tests/bench/arrays.py")
    peers, failed = find_peers(context), list[str]()
    inputs = Inputs(large=context.on_gpu)
    if not peers and {"table", "more"} & set(parts):
        print("arrays: table and more are left out, as PyTorch checks them", file=sys.stderr)
    if peers and "table" in parts:
        yield from table(inputs, peers, failed)
    if "small" in parts:
        yield from attempt("small", functools.partial(small_add, peers), failed)
    if "first" in parts:
        yield from attempt("first", first_uses, failed)
    if peers and "more" in parts:
        yield from measure_all(more_cases(), inputs, peers, failed)
    require(not failed, f"these rows failed: {'; '.join(failed)}")
