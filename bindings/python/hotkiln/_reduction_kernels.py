"""Reductions and scans from the user's own C expressions."""

from __future__ import annotations

from typing import Any, SupportsIndex

from ._array import Array
from ._ffi import CData, ProcessLocal, create, encode, ffi, integer, lib, new_struct
from ._operand import ScalarOperation
from ._operation import Axes, axis_list, axis_number


def _c_text(text: str | None, what: str) -> CData:
    return ffi.NULL if text is None else ffi.new("char[]", encode(text, what))


def _count(size: int | None) -> int:
    return -1 if size is None else integer(size, "size", signed=False)


class _Folding(ProcessLocal):
    __slots__ = ("_handle", "_signature")

    def _create(
        self, kind: str, texts: dict[str, str | None], options: dict[str, str | None], **flags: bool
    ) -> None:
        kept = {what: _c_text(text, what) for what, text in options.items()}
        chosen = new_struct(f"hk_{kind}_options", **kept, **flags)
        given = [_c_text(text, what) for what, text in texts.items()]
        self._handle = create(kind, getattr(lib, f"hk_{kind}_create"), *given, chosen)
        self._signature = f"{options['name']}({texts['inputs']}) -> {texts['output']}"

    def __repr__(self) -> str:
        return f"<hotkiln.{type(self).__name__} {self._signature}>"


class Reduction(_Folding):
    """Reduces arrays that broadcast together, by C expressions.

    `inputs` and `output` are declared as for `Elementwise`; the output needs no name. `map` makes
    a state of one element's inputs and `i`, its flat index. `combine` joins the states `a` and `b`,
    and must be associative and commutative. `identity` is the state that it ignores; without one,
    no line may be empty. `finish` makes the result of the state `a` and the line's `count`.

    `state` is one type, or the fields of a struct called State, as in "T total, int64 count". By
    default it is the output's type.
    """

    __slots__ = ()

    def __init__(
        self,
        inputs: str,
        output: str,
        map: str,
        combine: str,
        identity: str | None = None,
        *,
        finish: str | None = None,
        state: str | None = None,
        name: str = "reduction",
        preamble: str = "",
    ) -> None:
        self._create(
            "reduction",
            {
                "inputs": inputs,
                "output": output,
                "map": map,
                "combine": combine,
                "identity": identity,
            },
            {"name": name, "preamble": preamble, "state": state, "finish": finish},
        )

    def __call__(
        self,
        *inputs: Any,
        axis: Axes = None,
        keepdims: bool = False,
        out: Any = None,
        size: int | None = None,
    ) -> Array:
        """`size` is the count of elements, for a kernel whose arrays are all raw."""
        with ScalarOperation(inputs, out=out) as op:
            terms = self._handle, op.operands, len(inputs), _count(size)
            return op.result(
                lib.hk_reduction_apply, *terms, *axis_list(axis), bool(keepdims), op.out
            )


class Scan(_Folding):
    """Gives the running state along one axis, by C expressions as for `Reduction`.

    `combine` need only be associative: `a` always comes before `b`. An `exclusive` scan leaves each
    element out of its own result, and so starts with the identity.
    """

    __slots__ = ()

    def __init__(
        self,
        inputs: str,
        output: str,
        map: str,
        combine: str,
        identity: str | None = None,
        *,
        exclusive: bool = False,
        finish: str | None = None,
        state: str | None = None,
        name: str = "scan",
        preamble: str = "",
    ) -> None:
        self._create(
            "scan",
            {
                "inputs": inputs,
                "output": output,
                "map": map,
                "combine": combine,
                "identity": identity,
            },
            {"name": name, "preamble": preamble, "state": state, "finish": finish},
            exclusive=bool(exclusive),
        )

    def __call__(
        self, *inputs: Any, axis: SupportsIndex = -1, out: Any = None, size: int | None = None
    ) -> Array:
        """`size` is the count of elements, for a kernel whose arrays are all raw."""
        with ScalarOperation(inputs, out=out) as op:
            terms = self._handle, op.operands, len(inputs), _count(size)
            return op.result(lib.hk_scan_apply, *terms, axis_number(axis), op.out)
