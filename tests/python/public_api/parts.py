"""The parts of the interface. Each has a file under recorded/, with a line for each name."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from hotkiln import _command
from hotkiln._notebook import cells

from . import c_headers, python_modules, settings

ROOT = Path(__file__).parents[3]
RECORDED = Path(__file__).parent / "recorded"
ADAPTERS = ("hotkiln.dask", "hotkiln.estimators", "hotkiln.pycuda")


def _headers(*folders: str) -> dict[str, str]:
    paths = [ROOT / folder / "include" for folder in folders]
    return c_headers.declared(sorted(h for path in paths for h in path.rglob("*.h")), paths)


def _package(name: str) -> dict[str, str]:
    others = tuple(adapter for adapter in ADAPTERS if adapter != name)
    modules = python_modules.public_modules(name)
    return python_modules.exported([each for each in modules if not each.startswith(others)])


def variables() -> set[str]:
    return settings.variables([ROOT / folder for folder in ("runtime", "host", "bindings")])


def _settings() -> dict[str, str]:
    found = dict(settings.flags("hotkiln", _command.make_parser()))
    found.update(settings.flags("%%cuda", cells.make_parser()))
    return found | {f"${name}": "environment variable" for name in variables()}


PARTS: dict[str, Callable[[], dict[str, str]]] = {
    "hotkiln.h": partial(_headers, "runtime", "host"),
    "kmcuda.h": partial(_headers, "bindings/kmcuda"),
    **{name: partial(_package, name) for name in ("hotkiln", *ADAPTERS, "libKMCUDA")},
    "settings": _settings,
}


def read(part: str) -> dict[str, str]:
    path = RECORDED / f"{part}.txt"
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return dict(line.split(": ", 1) for line in lines)


def write(part: str, facts: dict[str, str]) -> None:
    def place(key: str) -> tuple[list[str], int]:
        """The members of a struct or an enum keep their order, and other names go by alphabet."""
        if key.startswith(("struct ", "enum ")):
            return key.split(".")[:1], list(facts).index(key)
        return re.split(r"[.(]", key), 0

    lines = [f"{key}: {facts[key]}\n" for key in sorted(facts, key=place)]
    (RECORDED / f"{part}.txt").write_text("".join(lines), encoding="utf-8")
