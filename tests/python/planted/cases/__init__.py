"""The cases, in a module for each kind of bug."""

from ..corpus import CASES

# isort: off
from . import indexing, alignment, shared, variables, pointers, special, hazards  # noqa: F401

__all__ = ["CASES"]
