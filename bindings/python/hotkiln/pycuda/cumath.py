"""The functions of the math module, for GPUArrays. A result has its argument's dtype."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import hotkiln as hk

from ._arithmetic import formula, result_for
from ._storage import Storage, compute

__all__ = [
    "acos",
    "asin",
    "atan",
    "ceil",
    "cos",
    "cosh",
    "exp",
    "fabs",
    "floor",
    "fmod",
    "frexp",
    "ldexp",
    "log",
    "log10",
    "modf",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
]


def _unary(name: str) -> Callable[..., Any]:
    function = getattr(hk, "abs" if name == "fabs" else name)

    def apply(array: Any, stream_or_out: Any = None, *, out: Any = None, stream: Any = None) -> Any:
        if isinstance(stream_or_out, Storage):
            out = stream_or_out
        elif stream_or_out is not None:
            stream = stream_or_out
        return compute(
            function, result_for(None, array) if out is None else out, array, stream=stream
        )

    apply.__name__ = apply.__qualname__ = name
    return apply


fabs, ceil, floor = map(_unary, ("fabs", "ceil", "floor"))
exp, log, log10, sqrt = map(_unary, ("exp", "log", "log10", "sqrt"))
sin, cos, tan, asin, acos, atan = map(_unary, ("sin", "cos", "tan", "asin", "acos", "atan"))
sinh, cosh, tanh = map(_unary, ("sinh", "cosh", "tanh"))


def _by_formula(inputs: str, operation: str, stream: Any, *arrays: Any) -> Any:
    function = formula(inputs, "T z", operation)
    return compute(function, result_for(None, *arrays), *arrays, stream=stream)


def fmod(arg: Any, mod: Any, stream: Any = None) -> Any:
    return compute(hk.fmod, result_for(None, arg, mod), arg, mod, stream=stream)


def frexp(arg: Any, stream: Any = None) -> tuple[Any, Any]:
    """The significands and the exponents."""
    split = "int exponent; const T significand = frexp(x, &exponent); z = "
    return (
        _by_formula("T x", f"{split} significand;", stream, arg),
        _by_formula("T x", f"{split} exponent;", stream, arg),
    )


def ldexp(significand: Any, exponent: Any, stream: Any = None) -> Any:
    return _by_formula("T x, E power", "ldexp(x, int(power))", stream, significand, exponent)


def modf(arg: Any, stream: Any = None) -> tuple[Any, Any]:
    """The fractional parts and the whole ones."""
    fraction = _by_formula("T x", "T whole; z = modf(x, &whole);", stream, arg)
    return fraction, compute(hk.trunc, result_for(None, arg), arg, stream=stream)
