"""NumPy's methods of an array. Most call the function of the same name."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any, SupportsIndex

import hotkiln as hk

if TYPE_CHECKING:
    from ._array import Array

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


def _calls(name: str) -> Callable[..., Array]:
    def method(self: Array, /, *args: Any, **kwargs: Any) -> Any:
        return getattr(hk, name)(self, *args, **kwargs)

    method.__name__, method.__qualname__ = name, f"Array.{name}"
    method.__doc__ = f"As hotkiln.{name}."
    return method


def _one_or_many(args: tuple[Any, ...]) -> Any:
    return args[0] if len(args) == 1 else args


class Methods:
    """A base class of Array. The functions need Array, so they are looked up when called."""

    __slots__ = ()

    all = _calls("all")
    any = _calls("any")
    argmax = _calls("argmax")
    argmin = _calls("argmin")
    argpartition = _calls("argpartition")
    argsort = _calls("argsort")
    clip = _calls("clip")
    conj = conjugate = _calls("conj")
    cumprod = _calls("cumprod")
    cumsum = _calls("cumsum")
    diagonal = _calls("diagonal")
    dot = _calls("dot")
    max = _calls("max")
    mean = _calls("mean")
    min = _calls("min")
    prod = _calls("prod")
    ravel = _calls("ravel")
    repeat = _calls("repeat")
    round = _calls("round")
    searchsorted = _calls("searchsorted")
    squeeze = _calls("squeeze")
    std = _calls("std")
    sum = _calls("sum")
    swapaxes = _calls("swapaxes")
    take = _calls("take")
    trace = _calls("trace")
    var = _calls("var")

    def nonzero(self) -> tuple[Array, ...]:
        """As hotkiln.nonzero."""
        return hk.nonzero(self)

    def put(self, *args: Any, **kwargs: Any) -> None:
        """As hotkiln.put."""
        hk.put(self, *args, **kwargs)

    @property
    def T(self) -> Array:
        """A view with the axes reversed."""
        return hk.permute_dims(self)

    @property
    def mT(self) -> Array:
        """A view with the last two axes swapped."""
        return hk.matrix_transpose(self)

    @property
    def real(self) -> Array:
        return hk.real(self)

    @real.setter
    def real(self, values: Any) -> None:
        hk.real(self)[...] = values

    @property
    def imag(self) -> Array:
        return hk.imag(self)

    @imag.setter
    def imag(self, values: Any) -> None:
        hk.imag(self)[...] = values

    def reshape(self, *shape: Any, order: str = "C", copy: bool | None = None) -> Array:
        """As hotkiln.reshape. The extents may be separate arguments."""
        if not shape:
            raise TypeError("reshape needs a shape")
        return hk.reshape(self, _one_or_many(shape), order, copy=copy)

    def transpose(self, *axes: Any) -> Array:
        """As hotkiln.permute_dims. The axes may be separate arguments."""
        return hk.permute_dims(self, _one_or_many(axes) if axes else None)

    def flatten(self, order: str = "C") -> Array:
        """A copy of the elements as a vector."""
        return hk.reshape(self, -1, order, copy=True)

    def view(self: Any, dtype: Any = None) -> Array:
        """The same bytes as another dtype. One of another size changes the last extent."""
        return hk._views.view_as(self, self.dtype if dtype is None else dtype)

    def compress(self, condition: Any, axis: SupportsIndex | None = None, out: Any = None) -> Array:
        """As hotkiln.compress."""
        return hk.compress(condition, self, axis, out)

    def fill(self, value: Any) -> None:
        """Sets every element to one value."""
        if isinstance(value, (list, range)) or getattr(value, "size", 1) != 1:
            raise ValueError("fill takes one value: assign others to array[...]")
        self[...] = value

    def sort(self, axis: SupportsIndex = -1, *args: Any, **kwargs: Any) -> None:
        """As hotkiln.sort, in place."""
        self[...] = hk.sort(self, operator.index(axis), *args, **kwargs)

    def partition(self, kth: Any, axis: SupportsIndex = -1) -> None:
        """As hotkiln.partition, in place."""
        self[...] = hk.partition(self, kth, operator.index(axis))

    def to_device(self, device: Any, /, *, stream: Any = None) -> Array:
        """The array itself if it is on that device, or else a copy there, made on `stream`."""
        if stream is None:
            return hk.asarray(self, device=device)
        with stream:
            return hk.asarray(self, device=device)

    def __getitem__(self: Any, key: Any) -> Array:
        return hk._subscripts.get_item(self, key)

    def __setitem__(self: Any, key: Any, values: Any) -> None:
        hk._subscripts.set_item(self, key, values)

    def __iter__(self: Any) -> Iterator[Array]:
        if not self.ndim:
            raise TypeError("a 0-dimensional array cannot be iterated over")
        return (self[index] for index in range(len(self)))

    def __contains__(self: Any, value: Any) -> bool:
        return bool(hk.any(self == value))

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"api_version must be one of {API_VERSIONS}, not {api_version!r}")
        return hk
