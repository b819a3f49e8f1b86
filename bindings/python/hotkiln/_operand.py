"""Calls whose operands may be scalars, which go to the kernel by value."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ._array import Array
from ._dtypes import CODES
from ._ffi import CData, ffi, native
from ._interop import unwrap
from ._operation import Operation, handle_of

_PYTHON_NUMBERS = (bool, int, float, complex)
_OPERANDS = ffi.typeof("hk_operand[]")


def is_scalar(value: Any) -> bool:
    if isinstance(value, np.generic) or type(value) is np.ndarray:
        return value.ndim == 0 and value.dtype.kind != "V" and value.dtype in CODES
    return isinstance(value, _PYTHON_NUMBERS)


def operands_of(values: Iterable[Any]) -> CData:
    """An hk_operand for each Array or scalar. Python's numbers are weak, and NumPy's are typed.

    The caller keeps the arrays alive.
    """
    plain = []
    codes = {}
    for place, value in enumerate(values):
        if type(value) is Array or type(value) in _PYTHON_NUMBERS or not is_scalar(value):
            plain.append(value)
        elif hasattr(value, "dtype"):
            plain.append(value.item())
            codes[place] = CODES[value.dtype]
        else:  # such as a member of an IntEnum
            plain.append(next(kind(value) for kind in _PYTHON_NUMBERS if isinstance(value, kind)))
    operands = ffi.from_buffer(_OPERANDS, native.pack_operands(*plain))
    for place, code in codes.items():
        operands[place].dtype = code
    return operands


class ScalarOperation(Operation):
    """An Operation that leaves scalars as they are, and has `operands` for C.

    It takes `out`, or `outs` for a function with several.
    """

    __slots__ = ("operands", "outs")

    def __init__(self, values: Sequence[Any], *, out: Any = None, outs: Sequence[Any] = ()) -> None:
        if any(value is None for value in values):
            raise TypeError("an operand must be an array or a number, not None")
        for target in outs:
            if not (target is None or isinstance(unwrap(target), Array)):
                raise TypeError(f"out must be a device array, not {type(target).__name__}")
        arrays = (None if type(x) is not Array and is_scalar(x) else x for x in values)
        super().__init__(*arrays, *outs, out=out)
        given = zip(values, self.arrays, strict=False)
        self.operands = operands_of(value if array is None else array for value, array in given)
        self.outs = [handle_of(array) for array in self.arrays[len(values) :]]

    def listed_results(
        self, count: int, function: Callable[..., int], *args: object
    ) -> list[Array]:
        """Calls a function whose last parameter is a list of `count` output arrays."""

        def call(stream: CData, first: CData, *others: CData) -> int:
            return function(stream, *args, first)

        return self.results(count, call)
