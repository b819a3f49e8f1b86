"""Remembering a tuning in the disk cache."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .._array import Array
from .._device import Device
from .._ffi import fetch, ffi, lib
from .._program import target_of
from .scratch import WIDEST_ALIGNMENT
from .tuned import TuningTrial
from .variants import TuningVariant

_LONGEST_REJECTION = 400
_BYTES_FOR_A_TRIAL = 12 * _LONGEST_REJECTION + 64  # JSON escapes a character in 12 at most


def digest(data: bytes) -> str:
    import hashlib  # slow to import, as json is

    return hashlib.sha256(data).hexdigest()


def _described(arg: Any) -> object:
    if isinstance(arg, Array):
        return str(arg.dtype), arg.shape, arg.address % WIDEST_ALIGNMENT
    return (str(arg.dtype), arg.shape, 0) if isinstance(arg, np.ndarray) else repr(arg)


def key_for(device: Device, args: Iterable[Any], settings: object) -> bytes:
    compiler = fetch("hk_compiler_info *", lib.hk_compiler_find, target_of(device))
    tools = device.driver_version, compiler.version
    model = device.name, device.sm, device.multiprocessors, os.environ.get("HOTKILN_CHECKED")
    text = repr((model, tools, [_described(arg) for arg in args], settings))
    return f"autotune {digest(text.encode())}".encode()


def remember(key: bytes, trials: Sequence[TuningTrial]) -> None:
    import json

    outcomes = [(t.time_ms, t.rejection and t.rejection[:_LONGEST_REJECTION]) for t in trials]
    lib.hk_cache_put_note(key, json.dumps(outcomes).encode())


def recall(key: bytes, variants: Sequence[TuningVariant]) -> list[TuningTrial] | None:
    import json

    note = ffi.new("char[]", _BYTES_FOR_A_TRIAL * (len(variants) + 1))
    if not lib.hk_cache_get_note(key, len(note), note):
        return None
    pairs = zip(variants, json.loads(ffi.string(note)), strict=True)
    return [TuningTrial(variant=v, time_ms=ms, rejection=why) for v, (ms, why) in pairs]
