"""Runs the benchmarks, prints a table and writes it as JSON."""

from __future__ import annotations

import argparse
import dataclasses
import importlib
import json
import sys
import traceback
from pathlib import Path

import chart
from harness import Context, Row

import hotkiln as hk

BENCHMARKS = (
    "runtime",
    "arrays",
    "knn",
    "kmeans",
    "logistic",
    "large_data",
    "kmcuda",
    "pycuda_adapter",
    "checked",
    "cpu_device",
)
ONLY_BY_NAME = ("counters",)
PEERS = ("numpy", "torch", "cupy", "pycuda", "flashlib", "triton", "numba", "sklearn")
DEBIAN_FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    known = *BENCHMARKS, *ONLY_BY_NAME
    parser.add_argument("names", nargs="*", metavar="NAME[:PART,...]", help=", ".join(known))
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--json", type=Path, help="default: bench.json in the build folder")
    parser.add_argument("--fashion-mnist", type=Path, default=DEBIAN_FASHION_MNIST, metavar="DIR")
    parser.add_argument("--pycuda-knn", type=Path, metavar="FILE", help="see docs/performance.md")
    arguments = parser.parse_args()
    for name in {name.partition(":")[0] for name in arguments.names} - set(known):
        parser.error(f"there is no benchmark {name!r}: choose from {', '.join(known)}")
    return arguments


def table_line(row: Row) -> str:
    peers = ", ".join(f"{name} {value:.4g}" for name, value in row.peers.items())
    ratio = "" if row.ratio is None else f"{row.ratio:.3g}x"
    goal = ""
    if row.met is not None:
        by_ratio = row.target is not None and row.peers
        wanted = f"{row.target:.3g}x" if by_ratio else f"{row.limit:.4g} {row.unit}"
        goal = f"{wanted}: {'met' if row.met else 'MISSED'}"
    share = f"{row.floor / row.hotkiln:.0%}" if row.floor else ""
    cells = f"{row.name}, {row.unit}", f"{row.hotkiln:.4g}", peers, ratio, goal, share, row.note
    return f"| {' | '.join(cells)} |"


def peer_versions() -> dict[str, str]:
    return {
        name: getattr(sys.modules[name], "__version__", "") for name in PEERS if name in sys.modules
    }


def main() -> int:
    arguments = parse_arguments()
    device = hk.Device()
    context = Context(
        build=arguments.build,
        on_gpu=device.kind == "gpu",
        fashion_mnist=arguments.fashion_mnist if arguments.fashion_mnist.is_dir() else None,
        pycuda_knn=arguments.pycuda_knn,
    )
    print(f"{device.name}\n\n| | hotkiln | peers | ratio | target | of the floor | note |")
    print("|---" * 7 + "|")
    rows: list[Row] = []
    failed: list[str] = []
    for name in arguments.names or BENCHMARKS:
        module, _, parts = name.partition(":")
        chosen = dataclasses.replace(context, parts=tuple(parts.split(",")) if parts else ())
        try:
            for row in importlib.import_module(module).rows(chosen):
                rows.append(row)
                print(table_line(row), flush=True)
        except Exception:  # the other benchmarks still have something to say
            traceback.print_exc()
            failed.append(name)

    report = {
        "device": device.name,
        "versions": {"hotkiln": hk.__version__, **peer_versions()},
        "rows": [{**dataclasses.asdict(row), "ratio": row.ratio, "met": row.met} for row in rows],
        "failed": failed,
    }
    path = arguments.json or arguments.build / "bench.json"
    path.write_text(json.dumps(report, indent=1) + "\n")
    if drawing := chart.draw(report):
        path.with_suffix(".svg").write_text(drawing)
    print(f"\nWrote {path}" + (f"; failed: {', '.join(failed)}" if failed else ""))
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
