"""Giving public objects their public names."""

from __future__ import annotations

from typing import Any


def publish(namespace: dict[str, Any]) -> None:
    """Makes tracebacks, help() and pickles name what a module exports by that module.

    Stored pickles then hold no private path, so the files behind it are free to move.
    """
    for name in namespace["__all__"]:
        if callable(namespace[name]):
            namespace[name].__module__ = namespace["__name__"]
