"""Running a Python function of arrays as one kernel."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar

from ._array import Array
from ._ffi import CData, create, fetch, ffi, lib
from ._operand import ScalarOperation, is_scalar
from ._operation import axis_list, dtype_code
from ._tracing import CAST, STORE, Reduced, Trace, Traced

P = ParamSpec("P")
R = TypeVar("R")


def fuse(function: Callable[P, R]) -> Callable[P, R]:
    """Makes the pointwise operations of `function`, and a final reduction, run as one kernel.

    Each call runs the function with stand-ins for its array arguments, and then the kernel for
    what it did, which is compiled only once. The results are those of the plain function.
    """
    if not callable(function):
        raise TypeError(f"fuse takes a function, not {type(function).__name__}")

    @functools.wraps(function)
    def fused(*args: Any, **kwargs: Any) -> Any:
        if any(type(value) is Traced for value in (*args, *kwargs.values())):
            return function(*args, **kwargs)  # as a part of the caller's kernel
        trace = Trace()
        try:
            named = {name: _stand_in(trace, value) for name, value in kwargs.items()}
            return _run(trace, function(*[_stand_in(trace, value) for value in args], **named))
        finally:
            trace.close()

    return fused


def _stand_in(trace: Trace, value: Any) -> Any:
    if type(value) is Array:
        return trace.take(value)
    is_array = hasattr(value, "__dlpack__") or hasattr(value, "__cuda_array_interface__")
    return trace.take(value) if is_array and not is_scalar(value) else value


def _leaves(returned: Any) -> Iterator[Any]:
    if isinstance(returned, (tuple, list, dict)):
        for item in returned.values() if isinstance(returned, dict) else returned:
            yield from _leaves(item)
    else:
        yield returned


def _filled_in(returned: Any, results: dict[int, Any]) -> Any:
    if isinstance(returned, dict):
        return {key: _filled_in(item, results) for key, item in returned.items()}
    if isinstance(returned, (tuple, list)):
        items = [_filled_in(item, results) for item in returned]
        return getattr(returned, "_make", type(returned))(items)
    return results.get(id(returned), returned)


def _run(trace: Trace, returned: Any) -> Any:
    leaves = {id(leaf): leaf for leaf in _leaves(returned)}.values()
    reductions = [leaf for leaf in leaves if type(leaf) is Reduced]
    results = {id(argument): argument._source for argument in trace.arguments}
    outputs = [leaf for leaf in leaves if type(leaf) is Traced and id(leaf) not in results]
    outputs += [argument for argument in trace.arguments if argument._value >= 0]
    first = len(trace.inputs)
    fusion = _fusion(first, tuple(trace.nodes))
    with ScalarOperation(trace.inputs, outs=[output._source for output in outputs]) as op:
        call = fusion, op.operands, first
        for each in reductions:  # before the arguments are written to
            dtype = dtype_code(each.dtype)
            request = each.code, *axis_list(each.axis), each.keepdims, dtype
            terms = first + trace.value_of(each.terms)
            results[id(each)] = op.result(lib.hk_fusion_reduce, *call, terms, *request)
        if outputs:
            values = [first + trace.value_of(output) for output in outputs]
            arrays = op.listed_results(
                len(values), lib.hk_fusion_run, *call, values, len(values), op.outs
            )
            results = dict(zip(map(id, outputs), arrays, strict=True)) | results
    return _filled_in(returned, results)


@functools.lru_cache(maxsize=1024)
def _fusion(input_count: int, nodes: tuple[tuple[Any, ...], ...]) -> CData:
    def number(value: int) -> int:
        return ~value if value < 0 else input_count + value

    fusion = create("fusion", lib.hk_fusion_create, input_count)
    for what, *arguments in nodes:
        if what == CAST:
            fetch(
                "hk_fusion_value", lib.hk_fusion_astype, fusion, number(arguments[0]), arguments[1]
            )
        elif what == STORE:
            fetch("hk_fusion_value", lib.hk_fusion_store, fusion, *map(number, arguments))
        else:
            operator, values = ffi.cast("hk_operator *", what), [*map(number, arguments)]
            fetch("hk_fusion_value", lib.hk_fusion_pointwise, fusion, operator, values, len(values))
    return fusion
