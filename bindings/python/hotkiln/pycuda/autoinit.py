"""Importing this gives the thread a context on the default device."""

from .tools import make_default_context

__all__ = ["context", "device"]

context = make_default_context()
device = context.get_device()
