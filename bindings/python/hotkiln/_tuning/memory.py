"""Remembering a tuning in the disk cache."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._array import Array
from .._device import Device
from .._ffi import ffi, lib
from .._module import Module
from .tuned import Trial
from .variants import Variant

_LONGEST_REJECTION = 400
_BYTES_FOR_A_TRIAL = 12 * _LONGEST_REJECTION + 64  # JSON escapes a character in 12 at most


class Recalled(NamedTuple):
    trials: list[Trial]
    code: str  # the winner's, which tells whether a header on disk has changed


def digest(data: bytes) -> str:
    import hashlib  # slow to import, as json is

    return hashlib.sha256(data).hexdigest()


def _described(arg: Any) -> object:
    """Integers are often sizes. Other values are taken not to change what is fastest."""
    if isinstance(arg, (Array, np.ndarray)):
        return str(arg.dtype), arg.shape
    return int(arg) if isinstance(arg, (int, np.integer)) else type(arg).__name__


def key_for(device: Device, args: Iterable[Any], settings: object) -> bytes:
    model = device.name, device.sm, device.multiprocessors, device.driver_version
    text = repr((model, [_described(arg) for arg in args], settings))
    return f"autotune {digest(text.encode())}".encode()


def remember(key: bytes, trials: Sequence[Trial], winner: Module) -> None:
    import json

    outcomes = [(t.time_ms, t.rejection and t.rejection[:_LONGEST_REJECTION]) for t in trials]
    lib.hk_cache_put_note(key, json.dumps([outcomes, digest(winner.image)]).encode())


def recall(key: bytes, variants: Sequence[Variant]) -> Recalled | None:
    import json

    note = ffi.new("char[]", _BYTES_FOR_A_TRIAL * (len(variants) + 1))
    if not lib.hk_cache_get_note(key, len(note), note):
        return None
    outcomes, code = json.loads(ffi.string(note))
    pairs = zip(variants, outcomes, strict=True)
    return Recalled([Trial(variant, *outcome) for variant, outcome in pairs], code)
