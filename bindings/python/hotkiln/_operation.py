"""One call of an array function: its operands on one device, and its results."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, SupportsIndex, TypeAlias

from ._array import Array, adopt, host_data, make_array, upload
from ._device import Device, Stream
from ._dtypes import CODES, is_record, normalise
from ._ffi import CData, create_arrays, entries, ffi, integer, lib, one_or_more
from ._interop import Borrowed

Axes: TypeAlias = "SupportsIndex | Iterable[SupportsIndex] | None"


class Operation(Borrowed):
    """Turns what the user gave into `arrays`, for the length of a `with` block.

    Other libraries' device arrays are shared. Host data is copied to the device of the other
    operands, or to the current one. The `optional` ones come last, and may be None.
    """

    __slots__ = ("_given_out", "arrays", "out", "stream")
    arrays: list[Any]
    out: CData
    stream: Stream

    def __init__(
        self, *operands: Any, optional: Iterable[Any] = (), out: Any = None, records: bool = False
    ) -> None:
        super().__init__()
        refuse_none(operands)
        given = *operands, *optional, out
        *taken, target = (x if type(x) is Array else self.take(x) for x in given)
        if not (target is None or isinstance(target, Array)):
            raise TypeError(f"out must be a device array, not {type(out).__name__}")
        on_device = next((x for x in (*taken, target) if isinstance(x, Array)), None)
        self.stream = (Device() if on_device is None else on_device.device).current_stream
        self.arrays = [
            x if x is None or isinstance(x, Array) else upload(self.stream, host_data(x))
            for x in taken
        ]
        if not records and any(is_record(x.dtype) for x in (*self.arrays, target) if x is not None):
            raise TypeError("this operation needs numbers, not records")
        self._given_out = out
        self.out = handle_of(target)

    def __enter__(self) -> Operation:
        return self

    def result(
        self, function: Callable[..., int], *args: object, like: Array | None = None
    ) -> Array:
        """Calls `function(stream, *args, &result)`. If `out` was given, that is the result.

        If `like` holds records, so does the result.
        """
        if like is not None and is_record(like.dtype):
            if self._given_out is not None:
                raise TypeError("out= needs numbers, not records: assign the result to it")
            return make_array(like.dtype, function, self.stream._handle, *args)
        (array,) = self.results(1, function, *args)
        return array if self._given_out is None else self._given_out

    def results(self, count: int, function: Callable[..., int], *args: object) -> list[Array]:
        """Calls a function that has `count` output arrays."""
        handles = create_arrays(count, function, self.stream._handle, *args)
        return [adopt(handle) for handle in handles]

    def chosen_results(
        self, wanted: Sequence[bool], function: Callable[..., int], *args: object
    ) -> list[Array]:
        """Likewise, with NULL for each output that is not `wanted`."""

        def call(*given: object) -> int:
            outputs = iter(given[1 + len(args) :])
            chosen = (next(outputs) if is_wanted else ffi.NULL for is_wanted in wanted)
            return function(given[0], *args, *chosen)

        return self.results(sum(wanted), call, *args)


def refuse_none(operands: Iterable[Any]) -> None:
    for operand in operands:
        if operand is None:
            raise TypeError("an operand must be an array or a number, not None")


def handle_of(array: Array | None) -> CData:
    return ffi.NULL if array is None else array._handle


def axis_number(axis: SupportsIndex) -> int:
    return integer(axis, "an axis", bits=32)


def axis_list(axes: Axes) -> tuple[CData, int]:
    """The `axes` and `axis_count` parameters of a C function. None gives NULL: all axes."""
    if axes is None:
        return ffi.NULL, 0
    numbers = [axis_number(axis) for axis in entries(one_or_more(axes), "axis")]
    return ffi.new("int32_t[]", [*numbers, 0]), len(numbers)


def one_axis(axis: SupportsIndex | None) -> CData:
    """The `axis` parameter of a C function. None gives NULL, which flattens."""
    return ffi.NULL if axis is None else ffi.new("int32_t *", axis_number(axis))


def dtype_code(dtype: Any) -> int:
    """For a `dtype` argument, where None means the default."""
    if dtype is None:
        return int(lib.HK_VOID)
    if is_record(known := normalise(dtype)):
        raise TypeError("dtype must be a type of number, not a record")
    return CODES[known]


def real_number(value: Any, what: str) -> float:
    if isinstance(value, complex) or not hasattr(value, "__float__"):
        raise TypeError(f"{what} must be a real number, not {type(value).__name__}")
    return float(value)
