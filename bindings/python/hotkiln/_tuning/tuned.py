"""What tuning gives."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from .._benchmark import format_ms
from .._display import table
from .._kernel import Extents
from .._module import Module
from .variants import Variant


class Trial(NamedTuple):
    """A variant's median time, or why it was rejected."""

    variant: Variant
    time_ms: float | None = None
    rejection: str | None = None


class TunedKernel:
    """The fastest variant that is right. Call it with a launch's arguments."""

    def __init__(
        self, module: Module, name: str, best: Trial, trials: Sequence[Trial], remembered: bool
    ) -> None:
        assert best.time_ms is not None
        self.module, self.kernel = module, module[name]
        self.variant, self.time_ms, self.trials = best.variant, best.time_ms, tuple(trials)
        self.remembered = remembered  # from an earlier tuning, so nothing was run

    def __call__(self, *args: Any, grid: Extents | None = None, stream: object = None) -> None:
        """`grid` replaces the variant's, for arrays of another size."""
        chosen = self.variant
        grid = chosen.grid if grid is None else grid
        self.kernel(*args, grid=grid, block=chosen.block, shared=chosen.shared, stream=stream)

    def __repr__(self) -> str:
        outcome = f"{self.variant}, {format_ms(self.time_ms)}"
        return f"<hotkiln.TunedKernel {self.kernel.name} on {self.kernel.device}: {outcome}>"

    def _repr_html_(self) -> str:
        ranked = sorted(self.trials, key=lambda trial: (trial.time_ms is None, trial.time_ms))
        origin = "as remembered for" if self.remembered else "tuned on"
        rows = [(trial.variant, _outcome(trial)) for trial in ranked]
        return table(f"{self.kernel.name}, {origin} {self.kernel.device.name}", rows)


def _outcome(trial: Trial) -> str:
    if trial.time_ms is not None:
        return format_ms(trial.time_ms)
    return "rejected: " + str(trial.rejection).partition("\n")[0]
