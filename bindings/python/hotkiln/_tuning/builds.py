"""Compiling the variants."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Sequence
from typing import TypeAlias

from .._errors import CompileError
from .._module import Module
from .memory import digest
from .variants import TuningVariant

# By the variant's options.
Builds: TypeAlias = "dict[tuple[str, ...], Module | CompileError]"

_MOST_COMPILERS = 16


def compile_all(
    compile_one: Callable[[tuple[str, ...]], Module], variants: Sequence[TuningVariant]
) -> Builds:
    from concurrent.futures import ThreadPoolExecutor  # slow to import

    def build(defines: tuple[str, ...]) -> Module | CompileError:
        try:
            return compile_one(defines)
        except CompileError as error:
            return error

    distinct = list(dict.fromkeys(variant._options for variant in variants))
    pool = ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), _MOST_COMPILERS))
    try:
        return dict(zip(distinct, pool.map(build, distinct), strict=True))
    finally:
        pool.shutdown(cancel_futures=True)


def fingerprints(builds: Builds) -> dict[tuple[str, ...], str]:
    return {
        defines: digest(build.image) if isinstance(build, Module) else str(build)
        for defines, build in builds.items()
    }


def warn_of_idle_defines(builds: Builds, names: Sequence[str]) -> None:
    codes = fingerprints(builds)
    for place, name in enumerate(names):
        by_the_others: dict[tuple[str, ...], list[str]] = {}
        for defines, code in codes.items():
            by_the_others.setdefault(defines[:place] + defines[place + 1 :], []).append(code)
        groups = [group for group in by_the_others.values() if len(group) > 1]
        if groups and all(len(set(group)) == 1 for group in groups):
            warnings.warn(
                f"every value of {name} compiles to the same code: check its spelling, and that "
                "the source does not define it",
                RuntimeWarning,
                stacklevel=3,
            )
