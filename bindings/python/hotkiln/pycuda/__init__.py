"""PyCUDA's interface on hotkiln. After `install()`, `import pycuda` gives this package."""

from importlib import import_module as _import_module
from types import ModuleType as _ModuleType

from ._install import install

# The release of PyCUDA whose interface this is.
VERSION = (2025, 1, 2)
VERSION_STATUS = ""
VERSION_TEXT = ".".join(map(str, VERSION)) + VERSION_STATUS

__all__ = ["VERSION", "VERSION_STATUS", "VERSION_TEXT", "install"]

# PyCUDA's modules import these, so programs use them with no import of their own.
_IMPLIED = ("_driver", "compiler", "driver", "elementwise", "gpuarray", "tools")


def __getattr__(name: str) -> _ModuleType:
    if name not in _IMPLIED:
        raise AttributeError(f"module 'pycuda' has no attribute {name!r}")
    return _import_module(f".{name}", __name__)
