"""Python's operators, for arrays and for the values that a fused function works on."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

import hotkiln as hk

from ._ffi import address_of, lib, native

if TYPE_CHECKING:
    from ._array import Array

_quickly = native.apply_quickly
_OPERAND_TYPES = (int, float, complex, list, tuple, range, np.ndarray, np.generic)
_ARRAY_PROTOCOLS = ("__array__", "__dlpack__", "__cuda_array_interface__")


def operator_named(name: str) -> int:
    """The address of a row of the C table, or 0."""
    return address_of(lib.hk_operator_named(name.encode()))


def _is_operand(value: object) -> bool:
    if isinstance(value, (Operators, *_OPERAND_TYPES)):
        return not isinstance(value, str)
    return any(hasattr(value, name) for name in _ARRAY_PROTOCOLS)


def _unary(name: str) -> Callable[[Any], Array]:
    operator = operator_named(name)

    def method(self: Any) -> Any:
        result = _quickly(operator, None, self)
        return self._apply(operator, None, (self,)) if result is None else result

    return method


def _binary(
    name: str, *, reflected: bool = False, in_place: bool = False
) -> Callable[[Any, Any], Array]:
    operator = operator_named(name)

    def method(self: Any, other: Any) -> Any:
        out = self if in_place else None
        first, second = (other, self) if reflected else (self, other)
        result = _quickly(operator, out, first, second)
        if result is not None:
            return result
        return self._apply(operator, out, (first, second)) if _is_operand(other) else NotImplemented

    return method


def _forms(name: str) -> tuple[Callable[[Any, Any], Array], ...]:
    return _binary(name), _binary(name, reflected=True), _binary(name, in_place=True)


class Operators:
    __slots__ = ()

    __neg__ = _unary("negative")
    __pos__ = _unary("positive")
    __abs__ = _unary("abs")
    __invert__ = _unary("bitwise_invert")

    __add__, __radd__, __iadd__ = _forms("add")
    __sub__, __rsub__, __isub__ = _forms("subtract")
    __mul__, __rmul__, __imul__ = _forms("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _forms("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _forms("floor_divide")
    __mod__, __rmod__, __imod__ = _forms("remainder")
    __pow__, __rpow__, __ipow__ = _forms("pow")
    __and__, __rand__, __iand__ = _forms("bitwise_and")
    __or__, __ror__, __ior__ = _forms("bitwise_or")
    __xor__, __rxor__, __ixor__ = _forms("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = _forms("bitwise_left_shift")
    __rshift__, __rrshift__, __irshift__ = _forms("bitwise_right_shift")

    __lt__ = _binary("less")
    __le__ = _binary("less_equal")
    __gt__ = _binary("greater")
    __ge__ = _binary("greater_equal")
    __eq__ = _binary("equal")  # type: ignore[assignment]
    __ne__ = _binary("not_equal")  # type: ignore[assignment]
    __hash__ = None  # type: ignore[assignment]

    def _apply(self, operator: int, out: Any, operands: tuple[Any, ...]) -> Any:
        return hk._pointwise.apply(operator, out, *operands)

    def __divmod__(self, other: Any) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Array, Array]:
        return other // self, other % self

    def __matmul__(self, other: Any) -> Array:
        return hk.matmul(self, other) if _is_operand(other) else NotImplemented

    def __rmatmul__(self, other: Any) -> Array:
        return hk.matmul(other, self) if _is_operand(other) else NotImplemented

    def __imatmul__(self, other: Any) -> Array:
        return hk.matmul(self, other, out=self) if _is_operand(other) else NotImplemented

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        """Keeps `numpy_array + x` and `np.sin(x)` on the device. Other uses get host copies."""
        outs = options.get("out", (None,))
        is_plain = method == "__call__" and options.keys() <= {"out"}
        if is_plain and not isinstance(outs[0], np.ndarray):
            if ufunc is np.matmul:
                return hk.matmul(inputs[0], inputs[1], out=outs[0])
            # Other libraries' ufuncs may have the same names, and other meanings.
            name = ufunc.__name__
            if getattr(np, name, None) is ufunc and (op := operator_named(name)):
                return self._apply(op, outs[0], inputs)
        written = (*outs, inputs[0]) if method == "at" else outs
        if any(isinstance(array, Operators) for array in written):
            return NotImplemented
        if isinstance(options.get("where"), Operators):
            options["where"] = np.asarray(options["where"])
        on_host = (np.asarray(x) if isinstance(x, Operators) else x for x in inputs)
        return getattr(ufunc, method)(*on_host, **options)
