"""The search for the fastest variant that is right."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from .._benchmark import run_count
from .._creation import asarray
from .._device import Device, DeviceLike
from .._dtypes import HostArray, bfloat16
from .._host_values import values_of
from .._interop import Borrowed
from .._module import Module
from .._program import Path, listed
from . import memory
from .builds import Builds, compile_all, fingerprints, warn_of_idle_defines
from .comparing import Tolerance
from .judge import GIVE_EXPECTED, Judge
from .scratch import Scratch
from .tuned import TunedKernel, TuningTrial
from .variants import Define, Shapes, Sizes, TuningVariant, list_variants

_FINALISTS = 3
_REJECTIONS_SHOWN = 5


def _on_host(expected: Mapping[int, Any] | None) -> dict[int, HostArray]:
    if expected is not None and not (isinstance(expected, Mapping) and expected):
        raise TypeError("expected must be a dict from places in args to their right content")

    def values(given: Any) -> HostArray:
        is_plain = isinstance(given, np.ndarray) and given.dtype != bfloat16
        return given if is_plain else values_of(asarray(given))

    return {position: values(given) for position, given in (expected or {}).items()}


def _ranking(trials: Sequence[TuningTrial]) -> list[int]:
    times = [(t.time_ms, place) for place, t in enumerate(trials) if t.time_ms is not None]
    return [place for _, place in sorted(times)]


def _run_trials(
    name: str,
    variants: Sequence[TuningVariant],
    builds: Sequence[Builds],
    make_judge: Callable[[Module], Judge],
    **timing: Any,
) -> list[TuningTrial]:
    """The last of `builds` is the one that is timed."""
    judge: Judge | None = None
    trials, timers = [], {}
    for place, variant in enumerate(variants):
        built = [each[variant._options] for each in builds]
        modules = [module for module in built if isinstance(module, Module)]
        if len(modules) < len(built):
            error = next(each for each in built if not isinstance(each, Module))
            trials.append(TuningTrial(variant=variant, rejection=str(error)))
            continue
        judge = judge or make_judge(modules[-1])
        rejection = judge.objection([module[name] for module in modules], variant)
        timers[place] = partial(judge.time_ms, modules[-1][name], variant, **timing)
        time_ms = None if rejection else timers[place]()
        trials.append(TuningTrial(variant=variant, time_ms=time_ms, rejection=rejection))
    if judge:
        judge.refuse_an_outvoted_model()
    # The first ones ran on a colder, slower clock, and the least of many times is partly luck.
    for place in _ranking(trials)[:_FINALISTS]:
        trials[place] = TuningTrial(variant=variants[place], time_ms=timers[place]())
    if not _ranking(trials):
        shown = "".join(f"\n{t.variant}: {t.rejection}" for t in trials[:_REJECTIONS_SHOWN])
        raise ValueError(f"all {len(trials)} variants of {name} are rejected:{shown}")
    return trials


def _warn_of_disagreement(trials: Sequence[TuningTrial]) -> None:
    count = sum(str(trial.rejection).startswith("args[") for trial in trials)
    if count:
        warnings.warn(
            f"{count} of {len(trials)} variants are rejected for differing from the first that "
            f"ran, which is taken to be right: to be sure, {GIVE_EXPECTED}",
            RuntimeWarning,
            stacklevel=3,
        )


def autotune(
    source: str,
    name: str,
    args: Sequence[Any],
    *,
    grid: Shapes,
    block: Shapes,
    shared: Sizes = 0,
    cooperative: bool = False,
    defines: Mapping[str, Iterable[Define] | Define] | None = None,
    where: Callable[[TuningVariant], object] | None = None,
    prepare: Callable[[Module], object] | None = None,
    expected: Mapping[int, Any] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    checked: bool = True,
    repeat: int | None = None,
    cold_l2: bool = False,
    remember: bool = True,
    options: Iterable[str] = (),
    headers: Mapping[str, str] | None = None,
    include_dirs: Iterable[Path] = (),
    instantiate: Iterable[str] = (),
    device: DeviceLike = None,
) -> TunedKernel:
    """Finds the fastest variant of the kernel `name` that gives the right output for `args`.

    `defines` maps macros to the values to try. `block`, `grid` and `shared` are each a value, a
    list of values to try, or a function of the TuningVariant; `where` is one that can leave it out.
    Variants run on copies of the arrays, first in checked mode. They must leave what `expected`
    has for each place in `args`, or else what the first variant leaves.
    `prepare(module)` can set the globals of each variant.
    """
    if not isinstance(args, (tuple, list)):
        raise TypeError(
            f"args must be a tuple of the kernel's arguments, not {type(args).__name__}"
        )
    if repeat is not None:
        run_count(repeat, "repeat", 1)
    device = Device(device)
    shapes = {"block": block, "grid": grid, "shared": shared}
    variants = list_variants(defines or {}, shapes, bool(cooperative), where)
    flags = listed(options, "options")
    common: dict[str, Any] = {
        "headers": headers,
        "include_dirs": listed(include_dirs, "include_dirs"),
        "instantiate": listed(instantiate, "instantiate"),
    }

    def compile_one(defines: tuple[str, ...], checked: bool = False) -> Module:
        return Module(source, options=[*flags, *defines], checked=checked, device=device, **common)

    def prepared(module: Module) -> Module:
        if prepare:
            prepare(module)
        return module

    def make_judge(module: Module) -> Judge:
        return Judge(Scratch(arrays, module[name]), right, Tolerance(rtol, atol))

    with device, Borrowed(device.current_stream) as borrowed:
        arrays, right = [borrowed.take(arg) for arg in args], _on_host(expected)
        # Only compiling tells whether a header on disk has changed.
        plain = compile_all(compile_one, variants) if "include" in repr((source, flags)) else {}
        answers = {place: memory.digest(values.tobytes()) for place, values in right.items()}
        code = source, name, flags, common, variants, fingerprints(plain)
        key = memory.key_for(device, arrays, (code, answers, rtol, atol, checked, cold_l2))
        trials = recalled = memory.recall(key, variants) if remember else None
        if trials is None:
            plain = plain or compile_all(compile_one, variants)
            warn_of_idle_defines(plain, list(defines or ()))
            builds = [plain]
            if checked:
                builds.insert(0, compile_all(partial(compile_one, checked=True), variants))
            for module in (m for each in builds for m in each.values() if isinstance(m, Module)):
                prepared(module)
            trials = _run_trials(name, variants, builds, make_judge, repeat=repeat, cold_l2=cold_l2)
            if remember:
                memory.remember(key, trials)
        if not right:
            _warn_of_disagreement(trials)
        best = trials[_ranking(trials)[0]]
        winner = prepared(compile_one(best.variant._options))
        return TunedKernel._of(winner, name, args, best, trials, remembered=recalled is not None)
