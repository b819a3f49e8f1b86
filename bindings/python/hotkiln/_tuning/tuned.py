"""What tuning gives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._benchmark import format_ms
from .._display import table
from .._kernel import Extents, Kernel
from .._module import Module
from .._record import Record
from .variants import TuningVariant


class TuningTrial(Record):
    """A variant's median time, or why it was rejected."""

    variant: TuningVariant
    time_ms: float | None = None
    rejection: str | None = None


class TunedKernel:
    """The fastest variant that is right. Call it with a launch's arguments."""

    module: Module
    kernel: Kernel
    variant: TuningVariant
    time_ms: float
    trials: tuple[TuningTrial, ...]
    remembered: bool  # from an earlier tuning, so nothing was run
    _shapes: list[tuple[int, ...]]

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("get a TunedKernel from hotkiln.autotune")

    @classmethod
    def _of(
        cls,
        module: Module,
        name: str,
        args: Sequence[Any],
        best: TuningTrial,
        trials: Sequence[TuningTrial],
        *,
        remembered: bool,
    ) -> TunedKernel:
        assert best.time_ms is not None
        tuned = cls.__new__(cls)
        tuned.module, tuned.kernel = module, module[name]
        tuned.variant, tuned.time_ms, tuned.trials = best.variant, best.time_ms, tuple(trials)
        tuned.remembered, tuned._shapes = remembered, _shapes_of(args)
        return tuned

    def __call__(self, *args: Any, grid: Extents | None = None, stream: object = None) -> None:
        """Arrays of other shapes than it was tuned for need their `grid`."""
        if grid is None and len(args) == len(self._shapes) and _shapes_of(args) != self._shapes:
            raise ValueError(
                f"{self.kernel.name} was tuned for arrays of other shapes, with {self.variant}: "
                "pass the grid= for these"
            )
        self.variant._launch(self.kernel, args, grid, stream)

    def __repr__(self) -> str:
        outcome = f"{self.variant}, {format_ms(self.time_ms)}"
        return f"<hotkiln.TunedKernel {self.kernel.name} on {self.kernel.device}: {outcome}>"

    def _repr_html_(self) -> str:
        ranked = sorted(self.trials, key=lambda trial: (trial.time_ms is None, trial.time_ms))
        origin = "as remembered for" if self.remembered else "tuned on"
        rows = [(trial.variant, _outcome(trial)) for trial in ranked]
        return table(f"{self.kernel.name}, {origin} {self.kernel.device.name}", rows)


def _outcome(trial: TuningTrial) -> str:
    if trial.time_ms is not None:
        return format_ms(trial.time_ms)
    return "rejected: " + str(trial.rejection).partition("\n")[0]


def _shapes_of(args: Sequence[Any]) -> list[tuple[int, ...]]:
    return [tuple(getattr(arg, "shape", ())) for arg in args]
