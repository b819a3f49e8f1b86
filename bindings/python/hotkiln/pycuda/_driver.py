"""PyCUDA's extension module, which programs import for the names that `driver` has too."""

from ._pools import *  # noqa: F403
from .driver import *  # noqa: F403
