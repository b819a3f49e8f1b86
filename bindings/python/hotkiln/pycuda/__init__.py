"""PyCUDA's interface on hotkiln. After `install()`, `import pycuda` gives this package."""

from ._install import install

# The release of PyCUDA whose interface this is.
VERSION = (2025, 1, 2)
VERSION_STATUS = ""
VERSION_TEXT = ".".join(map(str, VERSION)) + VERSION_STATUS

__all__ = ["VERSION", "VERSION_STATUS", "VERSION_TEXT", "install"]
