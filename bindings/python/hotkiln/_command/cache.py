"""`hotkiln cache`."""

from __future__ import annotations

import argparse
import os
from typing import Any, NamedTuple

from .._display import format_bytes
from .._ffi import check, ffi, lib, new_struct, prepare_library


class Cache(NamedTuple):
    folder: str
    entries: int
    size: int
    limit: int

    def __str__(self) -> str:
        if not self.folder:
            return "none: there is no home folder"
        room = f"of {format_bytes(self.limit)}" if self.limit else "and HOTKILN_CACHE_SIZE is 0"
        return f"{self.folder}: {self.entries} entries, {format_bytes(self.size)} {room}"


def read_cache() -> Cache:
    prepare_library()
    info = new_struct("hk_cache_info")
    lib.hk_cache_get_info(info)
    check(lib.HK_OK)  # passes on a warning about the limit
    return Cache(os.fsdecode(ffi.string(info.folder)), info.entries, info.size, info.limit)


def add_to(commands: Any) -> None:
    about = "show or clear the cache of compiled kernels and tunings"
    parser = commands.add_parser("cache", help=about, description=about)
    parser.add_argument("action", nargs="?", choices=["show", "clear"], default="show")
    parser.set_defaults(run=run)


def run(settings: argparse.Namespace) -> int:
    cache = read_cache()
    if settings.action == "clear" and cache.folder:
        check(lib.hk_cache_clear())
        print(f"removed {cache.entries} entries, {format_bytes(cache.size)}, from {cache.folder}")
    else:
        print(cache)
    return 0
