"""Makes each name under `pycuda` mean the module of that name in this package."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

_PACKAGE = __name__.rpartition(".")[0]

# Its pycuda.py calls install(), for processes that inherit only the search path.
REDIRECT_FOLDER = os.path.join(os.path.dirname(__file__), "_redirect")


def _own_name(name: str) -> str:
    return _PACKAGE + name.removeprefix("pycuda")


class _Aliases:
    """A finder and loader. A module is run once, whichever of its two names is imported."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] != "pycuda":
            return None
        own = importlib.util.find_spec(_own_name(name))
        if own is None:
            return None
        spec = ModuleSpec(name, self, origin=own.origin)  # type: ignore[arg-type]
        spec.submodule_search_locations = own.submodule_search_locations
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(_own_name(module.__name__))


_aliases = _Aliases()


def install() -> None:
    """Makes `import pycuda` give hotkiln's adapter, in this process and those that multiprocessing
    starts. No file changes, so an installed PyCUDA stays as it is."""
    if sys.modules.setdefault("pycuda", sys.modules[_PACKAGE]) is not sys.modules[_PACKAGE]:
        raise RuntimeError(
            "PyCUDA itself is imported already: call hotkiln.pycuda.install() first "
            "(in a notebook, restart the kernel)"
        )
    if _aliases not in sys.meta_path:
        sys.meta_path.insert(0, _aliases)
    if REDIRECT_FOLDER not in sys.path:
        sys.path.insert(1, REDIRECT_FOLDER)
