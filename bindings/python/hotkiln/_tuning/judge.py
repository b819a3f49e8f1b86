"""Running a variant: whether it is right, and how long it takes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial

from .._benchmark import benchmark
from .._dtypes import HostArray
from .._errors import Error
from .._host_values import values_of
from .._kernel import Kernel
from .comparing import Tolerance, describe_differences
from .memory import digest
from .scratch import Scratch
from .variants import TuningVariant

GIVE_EXPECTED = "give the outputs' right content in expected="


class Judge:
    """With nothing `expected`, the first variant that runs tells what is right."""

    def __init__(
        self, scratch: Scratch, expected: Mapping[int, HostArray], tolerance: Tolerance
    ) -> None:
        for position, right in expected.items():
            if position not in scratch.originals:
                raise ValueError(f"expected names args[{position!r}], which is no array")
            if right.shape != (shape := scratch.args[position].shape):
                raise ValueError(f"expected[{position}] has the shape {right.shape}, not {shape}")
        self._scratch, self._right, self._tolerance = scratch, dict(expected), tolerance
        self._before = {p: values_of(scratch.originals[p]) for p in expected or scratch.outputs}
        self._model: TuningVariant | None = None
        self._agreeing = 0
        self._dissenting: Counter[str] = Counter()  # by their output

    def objection(self, kernels: Iterable[Kernel], variant: TuningVariant) -> str | None:
        """Runs each build of the variant, and judges the last one's output."""
        for kernel in kernels:
            self._scratch.restore(self._scratch.originals)
            try:
                variant._launch(kernel, self._scratch.args)
                kernel.device.current_stream.synchronize()
            except (TypeError, ValueError, Error) as error:
                kernel.device.synchronize()  # raises if that has cost the GPU
                return str(error)
        found = {position: self._scratch.read(position) for position in self._before}
        if not self._right:
            self._take_as_model(variant, found)
        for position, right in self._right.items():
            dtype, before = self._scratch.args[position].dtype, self._before[position]
            wrong = self._tolerance.differences(dtype, found[position], right, before)
            if wrong.any():
                self._dissenting[digest(b"".join(a.tobytes() for a in found.values()))] += 1
                return f"args[{position}] is {describe_differences(wrong, found[position], right)}"
        self._agreeing += 1
        return None

    def _take_as_model(self, variant: TuningVariant, found: dict[int, HostArray]) -> None:
        if all(found[place].tobytes() == self._before[place].tobytes() for place in found):
            raise ValueError(
                f"the variant {variant} changes no array, so a wrong one could not be told from "
                f"it: clear the outputs first, or {GIVE_EXPECTED}"
            )
        self._model, self._right = variant, found

    def refuse_an_outvoted_model(self) -> None:
        most = max(self._dissenting.values(), default=0)
        if self._model and most > self._agreeing:
            raise ValueError(
                f"{most} variants agree on another output than that of the first, {self._model}, "
                f"which may be the wrong one: {GIVE_EXPECTED}"
            )

    def time_ms(
        self, kernel: Kernel, variant: TuningVariant, repeat: int | None, cold_l2: bool
    ) -> float:
        launch = partial(variant._launch, kernel, self._scratch.args)
        restore = partial(self._scratch.restore, self._scratch.outputs)
        return benchmark(launch, setup=restore, warmup=1, repeat=repeat, cold_l2=cold_l2).median_ms
