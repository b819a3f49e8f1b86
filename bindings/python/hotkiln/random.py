"""Random arrays. A seed gives the same bits on every device, and in every later release."""

from ._publishing import publish as _publish
from ._random import Generator, default_rng

__all__ = ["Generator", "default_rng"]

_publish(globals())
