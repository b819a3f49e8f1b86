"""GPUArray's operators, with PyCUDA's result dtypes."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import hotkiln as hk

from .._dtypes import DType
from .._operand import is_scalar
from ._layout import strides_like
from ._storage import Storage, compute
from ._streams import Event

Function = Callable[..., Any]


def common_dtype(obj1: Any, obj2: Any) -> DType:
    """NumPy's rule, in which Python's numbers widen nothing of their kind."""
    return np.result_type(getattr(obj1, "dtype", obj1), getattr(obj2, "dtype", obj2))


@functools.cache
def formula(inputs: str, output: str, operation: str) -> hk.Elementwise:
    return hk.Elementwise(inputs, output, operation)


def result_for(dtype: Any, *operands: Any, allocator: Any = None) -> Any:
    """An array of the operands' shape, in the order of the first one that has that shape."""
    arrays = [x for x in operands if isinstance(x, Storage)]
    if not arrays:
        raise TypeError(f"a GPUArray is needed, not {type(operands[0]).__name__}: see to_gpu")
    shape = arrays[0].shape
    if any(x.shape != shape for x in arrays):
        shape = np.broadcast_shapes(*(x.shape for x in arrays))
    model = next((x for x in arrays if x.shape == shape), None)
    dtype = np.dtype(arrays[0].dtype if dtype is None else dtype)
    strides = None if model is None else strides_like(model, dtype.itemsize)
    return arrays[0]._result(shape, dtype, allocator or arrays[0].allocator, strides)


def _divide(x: Any, y: Any, out: Any = None) -> Any:
    """Integers divide as in C."""
    if common_dtype(x, y).kind in "iu":
        return formula("T x, T y", "T z", "x / y")(x, y, out=out)
    return hk.divide(x, y, out=out)


def _operators(function: Function) -> tuple[Function, Function, Function]:
    """An operator's plain, reflected and in-place methods."""

    def plain(x: Any, y: Any) -> Any:
        if not (isinstance(y, Storage) or is_scalar(y)):
            return NotImplemented
        return compute(function, result_for(common_dtype(x, y), x, y), x, y)

    def reflected(y: Any, x: Any) -> Any:
        return plain(x, y) if is_scalar(x) else NotImplemented

    def in_place(x: Any, y: Any) -> Any:
        if not (isinstance(y, Storage) or is_scalar(y)):
            return NotImplemented
        return compute(function, x, x, y)

    return plain, reflected, in_place


def _comparison(function: Function) -> Function:
    """It gives ones and zeros of the arrays' dtype, not bools."""

    def compare(x: Any, y: Any) -> Any:
        if isinstance(y, Storage):
            return compute(function, result_for(common_dtype(x, y), x, y), x, y)
        return compute(function, result_for(None, x), x, y) if is_scalar(y) else NotImplemented

    return compare


class Arithmetic(Storage):
    """A base class of GPUArray."""

    __array_priority__ = 100  # NumPy's scalars then leave their operators to this class

    __add__, __radd__, __iadd__ = _operators(hk.add)
    __sub__, __rsub__, __isub__ = _operators(hk.subtract)
    __mul__, __rmul__, __imul__ = _operators(hk.multiply)
    __pow__, __rpow__, __ipow__ = _operators(hk.pow)
    __truediv__, __rtruediv__, __itruediv__ = __div__, __rdiv__, __idiv__ = _operators(_divide)

    __eq__, __ne__ = _comparison(hk.equal), _comparison(hk.not_equal)
    __lt__, __le__ = _comparison(hk.less), _comparison(hk.less_equal)
    __gt__, __ge__ = _comparison(hk.greater), _comparison(hk.greater_equal)
    __hash__ = None  # type: ignore[assignment]

    def __pos__(self) -> Any:
        return self

    def __neg__(self) -> Any:
        return compute(hk.negative, result_for(None, self), self)

    def __abs__(self) -> Any:
        return compute(hk.abs, result_for(self._real_dtype(), self), self)

    def _real_dtype(self) -> DType:
        return np.finfo(self.dtype).dtype if self.dtype.kind == "c" else self.dtype

    def mul_add(
        self,
        selffac: Any,
        other: Any,
        otherfac: Any,
        add_timer: Callable[[int, Callable[[], float]], object] | None = None,
        stream: Any = None,
        out: Any = None,
    ) -> Any:
        """selffac * self + otherfac * other. `add_timer` gets the count of operations, and a
        function that gives their seconds."""
        if out is None:
            out = result_for(common_dtype(self, other), self, other)
        function = formula("T a, T x, T b, T y", "T z", "a * x + b * y")
        start = Event().record(stream) if add_timer else None
        compute(function, out, selffac, self, otherfac, other, stream=stream)
        if add_timer and start:
            end = Event().record(stream)
            add_timer(3 * self.size, lambda: start.time_till(end) / 1000)
        return out

    # These are private in PyCUDA, yet programs call them to compute into an array of their own.

    def _new_like_me(self, dtype: Any = None, order: str = "C") -> Any:
        dtype = np.dtype(self.dtype if dtype is None else dtype)
        strides = strides_like(self, dtype.itemsize) if dtype == self.dtype else None
        return type(self)(self.shape, dtype, self.allocator, strides=strides, order=order)

    def _axpbyz(
        self,
        selffac: Any,
        other: Any,
        otherfac: Any,
        out: Any,
        add_timer: Any = None,
        stream: Any = None,
    ) -> Any:
        return self.mul_add(selffac, other, otherfac, add_timer, stream, out)

    def _axpbz(self, selffac: Any, other: Any, out: Any, stream: Any = None) -> Any:
        return self.mul_add(selffac, other, 1, None, stream, out)

    def _elwise_multiply(self, other: Any, out: Any, stream: Any = None) -> Any:
        return compute(hk.multiply, out, self, other, stream=stream)

    def _div(self, other: Any, out: Any, stream: Any = None) -> Any:
        return compute(_divide, out, self, other, stream=stream)

    def _rdiv_scalar(self, other: Any, out: Any, stream: Any = None) -> Any:
        return compute(_divide, out, other, self, stream=stream)
