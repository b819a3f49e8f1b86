"""The combinations of defines and launch shapes that the tuner tries."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._ffi import integer
from .._kernel import Kernel

MOST_VARIANTS = 4096
MOST_COMBINATIONS = 1 << 20

Extents: TypeAlias = "int | tuple[int, ...]"
Define: TypeAlias = "int | float | str"
Shapes: TypeAlias = "Extents | Sequence[Extents] | Callable[[TuningVariant], Extents]"
Sizes: TypeAlias = "int | Sequence[int] | Callable[[TuningVariant], int]"


class TuningVariant:
    """One choice of defines and launch shape. A define is also an attribute: `variant.TILE`."""

    _defines: dict[str, Define]
    _shape: dict[str, Any]
    _cooperative: bool

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("get a TuningVariant from hotkiln.autotune")

    @classmethod
    def _of(
        cls, defines: dict[str, Define], shape: dict[str, Any], cooperative: bool
    ) -> TuningVariant:
        variant = cls.__new__(cls)
        variant._defines, variant._shape, variant._cooperative = defines, shape, cooperative
        return variant

    @property
    def defines(self) -> dict[str, Define]:
        return dict(self._defines)

    @property
    def block(self) -> Any:
        return self._settled("block")

    @property
    def grid(self) -> Any:
        return self._settled("grid")

    @property
    def shared(self) -> Any:
        return self._settled("shared")

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_defines", ()):
            raise AttributeError(f"the variant has no define {name}")
        return self._defines[name]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TuningVariant) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __repr__(self) -> str:
        return f"<hotkiln.TuningVariant {self}>"

    def __str__(self) -> str:
        settings: list[tuple[str, object]] = [*self._defines.items()]
        settings += [("block", self.block), ("grid", self.grid)]
        extras = {"shared": self.shared, "cooperative": self._cooperative}
        settings += [(name, value) for name, value in extras.items() if value]
        return ", ".join(f"{name}={value}" for name, value in settings)

    def _settled(self, what: str) -> Extents:
        """A function runs when its value is first needed, so `where` can come before it."""
        given = self._shape[what]
        value = self._shape[what] = _extents(given(self) if callable(given) else given, what)
        return value

    @property
    def _options(self) -> tuple[str, ...]:
        return tuple(f"-D{name}={value}" for name, value in self._defines.items())

    def _launch(
        self, kernel: Kernel, args: Sequence[Any], grid: Any = None, stream: object = None
    ) -> None:
        shape = self._shape if grid is None else self._shape | {"grid": grid}
        kernel(*args, **shape, stream=stream, cooperative=self._cooperative)


def _define_value(name: str, value: object) -> Define:
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, (int, float, str)):
        raise TypeError(f"a value of {name} must be a number or text, not {type(value).__name__}")
    if isinstance(value, str) and re.search(r"[\r\n\0]|\\$", value):
        raise ValueError(f"a value of {name} must be one line of text")
    return int(value) if isinstance(value, bool) else value


def _choices(what: str, given: Any, single: tuple[type, ...]) -> list[Any]:
    if isinstance(given, single) or not isinstance(given, Iterable):
        return [given]
    choices = list(itertools.islice(given, MOST_COMBINATIONS + 1))
    if not choices:
        raise ValueError(f"{what} has no value to try")
    return choices


def _extents(value: Any, what: str) -> Extents:
    if isinstance(value, (tuple, list)):
        return tuple(integer(size, f"a size in {what}") for size in value)
    return integer(value, what)


def list_variants(
    defines: Mapping[str, Iterable[Define] | Define],
    shapes: Mapping[str, Any],
    cooperative: bool,
    where: Callable[[TuningVariant], object] | None,
) -> list[TuningVariant]:
    """`shapes` has the block, the grid and the shared memory."""
    if not isinstance(defines, Mapping):
        raise TypeError("defines must be a dict from each macro's name to the values to try")
    for name in defines:
        if not (isinstance(name, str) and name.isascii() and name.isidentifier()):
            raise ValueError(f"{name!r} is no name for a macro")
    axes: list[list[Any]] = [
        [_define_value(name, value) for value in _choices(name, values, (str,))]
        for name, values in defines.items()
    ]
    axes += [_choices(what, given, (tuple,)) for what, given in shapes.items()]
    if math.prod(map(len, axes)) > MOST_COMBINATIONS:
        raise ValueError(f"there are over {MOST_COMBINATIONS} combinations: try fewer values")

    variants = []
    for values in itertools.product(*axes):
        shape = dict(zip(shapes, values[len(defines) :], strict=True))
        variant = TuningVariant._of(dict(zip(defines, values, strict=False)), shape, cooperative)
        if where is None or where(variant):
            for what in shapes:
                variant._settled(what)
            variants.append(variant)
        if len(variants) > MOST_VARIANTS:
            raise ValueError(f"there are over {MOST_VARIANTS} variants: leave some out with where=")
    if not variants:
        raise ValueError("where= leaves no variant to try")
    return variants
