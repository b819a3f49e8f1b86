"""Importing this makes the default device's primary context current."""

from .tools import get_default_device

__all__ = ["context", "device"]

device = get_default_device(None)
context = device.retain_primary_context()
context.push()
