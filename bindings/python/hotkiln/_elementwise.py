"""A kernel from the user's own C expression."""

from __future__ import annotations

from typing import Any

from ._ffi import ProcessLocal, create, encode, ffi, integer, lib, new_struct
from ._operand import ScalarOperation


class Elementwise(ProcessLocal):
    """Runs C code once for each element of arrays that broadcast together.

    `inputs` and `outputs` declare names, as in "T x, float32 scale". A type is a dtype's name, a C
    type, or one capital letter for whatever dtype its inputs promote to. After `raw`, the name is
    a pointer to a whole contiguous array.

    `operation` assigns to the outputs, or is an expression for the only one. In it, `i` is the
    element's flat index and `n` the count of elements. `preamble` goes before it, at file scope.
    """

    __slots__ = ("_handle", "_output_count", "_texts")

    def __init__(
        self,
        inputs: str,
        outputs: str,
        operation: str,
        *,
        name: str = "elementwise",
        preamble: str = "",
    ) -> None:
        self._texts = inputs, outputs, operation, name, preamble
        kept = {
            "name": ffi.new("char[]", encode(name, "name")),
            "preamble": ffi.new("char[]", encode(preamble, "preamble")),
        }
        options = new_struct("hk_elementwise_options", **kept)
        texts = encode(inputs, "inputs"), encode(outputs, "outputs"), encode(operation, "operation")
        self._handle = create("elementwise", lib.hk_elementwise_create, *texts, options)
        self._output_count: int = lib.hk_elementwise_output_count(self._handle)

    def __repr__(self) -> str:
        inputs, outputs, _, name, _ = self._texts
        return f"<hotkiln.Elementwise {name}({inputs}) -> {outputs}>"

    def __call__(self, *inputs: Any, out: Any = None, size: int | None = None) -> Any:
        """Gives the output, or a tuple of them. `out` is likewise an array or a tuple.

        The operation can read what `out` holds. `size` is the count of elements, for a kernel
        whose arrays are all raw.
        """
        count = self._output_count
        outs = (None,) * count if out is None else out if isinstance(out, tuple) else (out,)
        if len(outs) != count:
            raise TypeError(f"the kernel has {count} outputs, and out has {len(outs)}")
        elements = -1 if size is None else integer(size, "size", signed=False)
        with ScalarOperation(inputs, outs=outs) as op:
            arguments = self._handle, op.operands, len(inputs), elements, op.outs
            made = op.listed_results(count, lib.hk_elementwise_apply, *arguments)
        results = tuple(
            new if given is None else given for new, given in zip(made, outs, strict=True)
        )
        return results[0] if count == 1 else results
