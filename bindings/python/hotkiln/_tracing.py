"""The stand-ins for arrays that a fused function is called with, and the record of their use."""

from __future__ import annotations

from typing import Any, NoReturn

import hotkiln as hk

from . import _dtypes
from ._ffi import lib
from ._operators import Operators, operator_named

CAST, STORE = "cast", "store"
_REAL, _IMAG = operator_named("real"), operator_named("imag")
_WRITE_THROUGH_VIEW = (
    "in a fused function, real, imag and conversions that may not copy do not share writes with "
    "their array: take a copy() of them, or write outside the fused function"
)


class Trace:
    """Input k is the value ~k, and node k the value k. `nodes` holds no sizes and no scalars, so
    it is the key of the compiled kernel."""

    __slots__ = ("_by_id", "_outdated", "_views", "arguments", "inputs", "is_open", "nodes")

    def __init__(self) -> None:
        self.inputs: list[Any] = []
        self.nodes: list[tuple[Any, ...]] = []
        self.arguments: list[Traced] = []
        self.is_open = True
        self._by_id: dict[int, Traced] = {}
        self._views: dict[int, list[Traced]] = {}  # by id: all that would share its memory unfused
        self._outdated: set[int] = set()

    def take(self, array: Any) -> Traced:
        """One array has one stand-in, so that all its uses see what is written to it."""
        traced = self._by_id.get(id(array))
        if traced is None:
            traced = self._by_id[id(array)] = Traced(self, ~len(self.inputs), array)
            self.inputs.append(array)
            self.arguments.append(traced)
        return traced

    def close(self) -> None:
        """Breaks the cycles that would keep the arrays alive."""
        self.is_open = False
        self.inputs, self.arguments, self._by_id, self._views = [], [], {}, {}

    def value_of(self, operand: Any) -> int:
        if type(operand) is Traced:
            if operand._trace is not self or not self.is_open:
                raise TypeError("a value from inside a fused function is used outside that call")
            if self._outdated and id(operand) in self._outdated:
                raise TypeError(_WRITE_THROUGH_VIEW)
            return operand._value
        if isinstance(operand, (int, float, complex)):
            self.inputs.append(operand)
            return -len(self.inputs)
        if isinstance(operand, Reduced):
            operand.refuse()
        return self.take(operand)._value

    def add(self, *node: Any) -> int:
        if len(self.nodes) == MAX_NODES:
            raise ValueError(f"a fused kernel may have {MAX_NODES} operations: split the work")
        self.nodes.append(node)
        return len(self.nodes) - 1

    def apply(self, operator: int, out: Any, operands: tuple[Any, ...]) -> Any:
        value = self.add(operator, *map(self.value_of, operands))
        if out is None:
            return Traced(self, value)
        target = out if type(out) is Traced else self.take(out)
        target._value = self.add(STORE, value, self.value_of(target))
        for other in self._views.get(id(target), ()):
            if other is not target:
                if other._source is not None:
                    raise TypeError(_WRITE_THROUGH_VIEW)
                self._outdated.add(id(other))
        return target

    def view_of(self, base: Traced, view: Traced) -> Traced:
        """Here a view is a copy, so after a write to one of the two the other is refused."""
        self._views[id(view)] = self._views.setdefault(id(base), [base])
        self._views[id(view)].append(view)
        return view


MAX_NODES = 512


def _refusal(message: str) -> Any:
    def method(*args: object, **kwargs: object) -> NoReturn:
        raise TypeError(message)

    return method


def _reduction(code: int) -> Any:
    def method(self: Traced, axis: Any = None, **options: Any) -> Reduced:
        return self._reduce(code, axis, **options)

    return method


class Traced(Operators):
    """An argument, or the result of an operation, inside a fused function."""

    __slots__ = ("_source", "_trace", "_value")

    def __init__(self, trace: Trace, value: int, source: Any = None) -> None:
        self._trace = trace
        self._value = value
        self._source = source

    def _apply(self, operator: int, out: Any, operands: tuple[Any, ...]) -> Any:
        return self._trace.apply(operator, out, operands)

    def _reduce(
        self, code: int, axis: Any, *, keepdims: bool = False, dtype: Any = None, out: Any = None
    ) -> Reduced:
        if out is not None:
            raise TypeError("a reduction in a fused function takes no out=: return its result")
        return Reduced(self.copy(), code, axis, bool(keepdims), dtype)

    sum = _reduction(lib.HK_REDUCE_SUM)
    prod = _reduction(lib.HK_REDUCE_PROD)
    mean = _reduction(lib.HK_REDUCE_MEAN)
    min = _reduction(lib.HK_REDUCE_MIN)
    max = _reduction(lib.HK_REDUCE_MAX)
    argmin = _reduction(lib.HK_REDUCE_ARGMIN)
    argmax = _reduction(lib.HK_REDUCE_ARGMAX)
    any = _reduction(lib.HK_REDUCE_ANY)
    all = _reduction(lib.HK_REDUCE_ALL)

    def astype(self, dtype: Any, *, copy: bool = True) -> Traced:
        dtype = _dtypes.normalise(dtype)
        if not copy and type(self._source) is hk.Array:
            return self if self._source.dtype == dtype else self.astype(dtype)
        code = _dtypes.CODES.get(dtype, lib.HK_VOID)
        converted = Traced(self._trace, self._trace.add(CAST, self._trace.value_of(self), code))
        return converted if copy else self._trace.view_of(self, converted)

    def copy(self) -> Traced:
        value = self._trace.value_of(self)
        return Traced(self._trace, value if value >= 0 else self._trace.add(STORE, value, value))

    @property
    def real(self) -> Any:
        return self._trace.view_of(self, self._apply(_REAL, None, (self,)))

    @property
    def imag(self) -> Any:
        return self._trace.view_of(self, self._apply(_IMAG, None, (self,)))

    def __getattr__(self, name: str) -> Any:
        if name in ("clip", "conj", "conjugate", "round"):
            from ._pointwise import FUNCTIONS

            return FUNCTIONS[name].__get__(self)
        if name not in ("device", "dtype", "ndim", "shape", "size"):
            raise AttributeError(f"`{name}` cannot be fused: use it outside the fused function")
        if self._source is None:
            raise AttributeError(f"in a fused function, only the arguments have a {name}")
        return getattr(self._source, name)

    __bool__ = __int__ = __float__ = __complex__ = __index__ = _refusal(
        "a fused function cannot branch on an array's values, or turn them into Python numbers: "
        "use hotkiln.where, and hotkiln's functions in place of math's"
    )
    __array__ = __getitem__ = __setitem__ = __iter__ = __len__ = _refusal(
        "only pointwise operations and a final reduction can be fused, and only hotkiln's: create, "
        "index, reshape, sort or multiply matrices outside the fused function"
    )


class Reduced(Operators):
    """The result of a reduction, which a fused function can only return."""

    __slots__ = ("axis", "code", "dtype", "keepdims", "terms")

    def __init__(self, terms: Traced, code: int, axis: Any, keepdims: bool, dtype: Any) -> None:
        self.terms = terms
        self.code = code
        self.axis = axis
        self.keepdims = keepdims
        self.dtype = dtype

    refuse = _apply = __bool__ = __float__ = __array__ = _refusal(
        "a reduction must be the last step of a fused function: return it, and go on outside"
    )
