"""Compiling, checking and timing each variant."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from .._benchmark import benchmark, run_count
from .._device import Device, DeviceLike
from .._dtypes import HostArray
from .._errors import CompileError, KernelFault
from .._kernel import Kernel
from .._module import Module
from .._program import Path, listed
from . import memory
from .scratch import Scratch
from .tuned import Trial, TunedKernel
from .variants import Define, Shapes, Sizes, Variant, list_variants

_MOST_COMPILERS = 16
_FINALISTS = 3
_REJECTIONS_SHOWN = 5


class _Build(NamedTuple):
    plain: Module
    checked: Module | None


def _compile_all(
    compile_one: Callable[..., Module], variants: Sequence[Variant], checked: bool
) -> dict[tuple[str, ...], _Build | CompileError]:
    from concurrent.futures import ThreadPoolExecutor  # slow to import

    def build(defines: tuple[str, ...]) -> _Build | CompileError:
        try:
            plain = compile_one(defines)
            return _Build(plain, compile_one(defines, checked=True) if checked else None)
        except CompileError as error:
            return error

    distinct = list(dict.fromkeys(variant._options for variant in variants))
    pool = ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), _MOST_COMPILERS))
    try:
        return dict(zip(distinct, pool.map(build, distinct), strict=True))
    finally:
        pool.shutdown(cancel_futures=True)


class _Judge(NamedTuple):
    name: str
    scratch: Scratch
    wanted: dict[int, HostArray]  # empty until the first variant has run, if the user gave none
    rtol: float | None
    atol: float | None
    repeat: int | None
    cold_l2: bool

    def _launch(self, kernel: Kernel, variant: Variant) -> None:
        kernel(*self.scratch.args, grid=variant.grid, block=variant.block, shared=variant.shared)

    def _adopt_outputs(self, outputs: Sequence[int], variant: Variant) -> None:
        if not any(map(self.scratch.has_changed, outputs)):
            raise ValueError(
                f"the variant {variant} changes no array, so a wrong one could not be told from "
                "it: clear the outputs first, or give their right content in expected="
            )
        self.wanted.update({position: self.scratch.read(position) for position in outputs})

    def objection(self, build: _Build | CompileError, variant: Variant) -> str | None:
        if isinstance(build, CompileError):
            return str(build)
        outputs = self.scratch.outputs_of(build.plain[self.name])
        for module in filter(None, (build.checked, build.plain)):
            kernel = module[self.name]
            self.scratch.restore()
            try:
                self._launch(kernel, variant)
                module.device.current_stream.synchronize()
            except (TypeError, ValueError) as error:  # a limit, or a type that a define changes
                return str(error)
            except KernelFault as fault:
                module.device.synchronize()  # raises if the fault has cost the GPU
                return str(fault)
        if not self.wanted:
            self._adopt_outputs(outputs, variant)
        return self.scratch.mismatch(self.wanted, self.rtol, self.atol)

    def time_ms(self, kernel: Kernel, variant: Variant) -> float:
        return benchmark(
            partial(self._launch, kernel, variant),
            setup=partial(self.scratch.restore, self.scratch.outputs_of(kernel)),
            warmup=1,
            repeat=self.repeat,
            cold_l2=self.cold_l2,
        ).median_ms


def _run_trials(
    judge: _Judge,
    variants: Sequence[Variant],
    builds: Mapping[tuple[str, ...], _Build | CompileError],
) -> list[Trial]:
    def timed(variant: Variant) -> Trial:
        build = builds[variant._options]
        assert isinstance(build, _Build)
        return Trial(variant, judge.time_ms(build.plain[judge.name], variant))

    trials = []
    for variant in variants:
        rejection = judge.objection(builds[variant._options], variant)
        trials.append(Trial(variant, rejection=rejection) if rejection else timed(variant))
    # The first ones ran on a colder, slower clock, and the least of many times is partly luck.
    for place in _ranking(trials)[:_FINALISTS]:
        trials[place] = timed(variants[place])
    return trials


def _ranking(trials: Sequence[Trial]) -> list[int]:
    times = [(t.time_ms, place) for place, t in enumerate(trials) if t.time_ms is not None]
    return [place for _, place in sorted(times)]


def _refusal(name: str, trials: Sequence[Trial]) -> ValueError:
    shown = [f"\n{trial.variant}: {trial.rejection}" for trial in trials[:_REJECTIONS_SHOWN]]
    return ValueError(f"all {len(trials)} variants of {name} are rejected:{''.join(shown)}")


def autotune(
    source: str,
    name: str,
    args: Sequence[Any],
    *,
    grid: Shapes,
    block: Shapes,
    shared: Sizes = 0,
    defines: Mapping[str, Iterable[Define] | Define] | None = None,
    where: Callable[[Variant], object] | None = None,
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
    list of values to try, or a function of the Variant; `where` is one that can leave it out.
    Variants run on copies of the arrays, first in checked mode. They must leave what `expected`
    has for each place in `args`, or else what the first variant leaves.
    """
    if not isinstance(args, (tuple, list)):
        raise TypeError(
            f"args must be a tuple of the kernel's arguments, not {type(args).__name__}"
        )
    if repeat is not None:
        run_count(repeat, "repeat", 1)
    device = Device(device)
    variants = list_variants(defines or {}, {"block": block, "grid": grid, "shared": shared}, where)
    flags = listed(options, "options")
    common: dict[str, Any] = {
        "headers": headers,
        "include_dirs": listed(include_dirs, "include_dirs"),
        "instantiate": listed(instantiate, "instantiate"),
    }

    def compile_one(defines: tuple[str, ...], checked: bool = False) -> Module:
        return Module(source, options=[*flags, *defines], checked=checked, device=device, **common)

    def result(trials: list[Trial], remembered: bool) -> TunedKernel:
        best = trials[_ranking(trials)[0]]
        return TunedKernel(compile_one(best.variant._options), name, best, trials, remembered)

    with device:
        scratch = Scratch(args, device)
        wanted = {} if expected is None else scratch.as_expected(expected)
        answers = {place: memory.digest(a.tobytes()) for place, a in wanted.items()}
        problem = source, name, flags, common, variants, answers, rtol, atol, checked, cold_l2
        key = memory.key_for(device, scratch.args, problem)
        if remember and (recalled := memory.recall(key, variants)):
            tuned = result(recalled.trials, remembered=True)
            if memory.digest(tuned.module.image) == recalled.code:
                return tuned

        judge = _Judge(name, scratch, wanted, rtol, atol, repeat, cold_l2)
        trials = _run_trials(judge, variants, _compile_all(compile_one, variants, checked))
    if not _ranking(trials):
        raise _refusal(name, trials)
    tuned = result(trials, remembered=False)
    if remember:
        memory.remember(key, trials, tuned.module)
    return tuned
