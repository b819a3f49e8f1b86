"""Calls whose operands may be scalars, which go to the kernel by value."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ._array import Array
from ._dtypes import CODES
from ._ffi import CData, ffi, native
from ._interop import Borrowed, unwrap
from ._operation import Operation, handle_of, refuse_none

_PYTHON_NUMBERS: tuple[type, ...] = (bool, int, float, complex)
_OPERANDS = ffi.typeof("hk_operand[]")


def is_scalar(value: Any) -> bool:
    if isinstance(value, np.generic) or type(value) is np.ndarray:
        return value.ndim == 0 and value.dtype.kind != "V" and value.dtype in CODES
    return isinstance(value, _PYTHON_NUMBERS)


def operands_of(values: Iterable[Any]) -> CData:
    """An hk_operand for each Array or scalar. Python's numbers are weak, and NumPy's are typed.

    The caller keeps the arrays alive.
    """
    packed = native.pack_operands(*map(_usual_form, values))
    if packed is None:
        raise TypeError("an operand must be an array of numbers, or a number")
    return ffi.from_buffer(_OPERANDS, packed)


def _usual_form(value: Any) -> Any:
    if type(value) is Array or isinstance(value, np.generic):
        return value
    if isinstance(value, np.ndarray):
        return value[()]
    # A subclass, such as an IntEnum, becomes the plain number.
    return next((kind(value) for kind in _PYTHON_NUMBERS if isinstance(value, kind)), value)


class ScalarOperation(Operation):
    """An Operation that leaves scalars as they are, and has `operands` for C.

    It takes `out`, or `outs` for a function with several.
    """

    __slots__ = ("operands", "outs")

    def __init__(self, values: Sequence[Any], *, out: Any = None, outs: Sequence[Any] = ()) -> None:
        if out is None and self._begin_quickly(values, outs):
            return
        refuse_none(values)
        for target in outs:
            if not (target is None or isinstance(unwrap(target), Array)):
                raise TypeError(f"out must be a device array, not {type(target).__name__}")
        arrays = (None if type(x) is not Array and is_scalar(x) else x for x in values)
        super().__init__(optional=(*arrays, *outs), out=out)
        given = zip(values, self.arrays, strict=False)
        self.operands = operands_of(value if array is None else array for value, array in given)
        self.outs = [handle_of(array) for array in self.arrays[len(values) :]]

    def __enter__(self) -> ScalarOperation:
        return self

    def _begin_quickly(self, values: Sequence[Any], outs: Sequence[Any]) -> bool:
        """For the usual call, where nothing is borrowed or uploaded."""
        packed = native.pack_operands(*values)
        arrays = [value if type(value) is Array else None for value in values]
        first = next((array for array in arrays if array is not None), None)
        if packed is None or first is None or any(target is not None for target in outs):
            return False
        Borrowed.__init__(self)
        self.arrays, self.stream = arrays, first._device._current.stream
        self._given_out, self.out, self.outs = None, ffi.NULL, [ffi.NULL] * len(outs)
        self.operands = ffi.from_buffer(_OPERANDS, packed)
        return True

    def listed_results(
        self, count: int, function: Callable[..., int], *args: object
    ) -> list[Array]:
        """Calls a function whose last parameter is a list of `count` output arrays."""

        def call(stream: CData, first: CData, *others: CData) -> int:
            return function(stream, *args, first)

        return self.results(count, call)
