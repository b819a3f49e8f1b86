"""The combinations of defines and launch shapes that the tuner tries."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._ffi import integer

MOST_VARIANTS = 4096
MOST_COMBINATIONS = 1 << 20

Extents: TypeAlias = "int | tuple[int, ...]"
Define: TypeAlias = "int | float | str"
Shapes: TypeAlias = "Extents | Sequence[Extents] | Callable[[Variant], Extents]"
Sizes: TypeAlias = "int | Sequence[int] | Callable[[Variant], int]"


class Variant:
    """One choice of defines and launch shape. A define is also an attribute: `variant.TILE`."""

    def __init__(self, defines: dict[str, Define]) -> None:
        self.defines = defines
        self.block: Any = None
        self.grid: Any = None
        self.shared: Any = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Variant) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.block, self.grid, self.shared, *sorted(self.defines)))

    def __repr__(self) -> str:
        return f"<hotkiln.Variant {self}>"

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("defines", ()):
            raise AttributeError(f"the variant has no define {name}")
        return self.defines[name]

    def __str__(self) -> str:
        shape = {"block": self.block, "grid": self.grid, "shared": self.shared or None}
        settings = [*self.defines.items(), *shape.items()]
        return ", ".join(f"{name}={value}" for name, value in settings if value is not None)

    @property
    def _options(self) -> tuple[str, ...]:
        return tuple(f"-D{name}={value}" for name, value in self.defines.items())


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
    where: Callable[[Variant], object] | None,
) -> list[Variant]:
    """`shapes` has the block, the grid and the shared memory: their functions run in that order."""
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
        variant = Variant(dict(zip(defines, values, strict=False)))
        chosen = dict(zip(shapes, values[len(defines) :], strict=True))
        for what in sorted(chosen, key=lambda what: callable(chosen[what])):
            value = chosen[what](variant) if callable(chosen[what]) else chosen[what]
            setattr(variant, what, _extents(value, what))
        variant.shared = integer(variant.shared, "shared", signed=False)
        if where is None or where(variant):
            variants.append(variant)
        if len(variants) > MOST_VARIANTS:
            raise ValueError(f"there are over {MOST_VARIANTS} variants: leave some out with where=")
    if not variants:
        raise ValueError("where= leaves no variant to try")
    return variants
