"""x[key] and x[key] = values: turning keys and values into the arguments of C."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

import hotkiln as hk

from ._array import Array, host_data, make_array, require_convertible, upload
from ._creation import holds_device_arrays
from ._device import Stream
from ._dtypes import DType, bfloat16, is_record
from ._ffi import check, ffi, lib
from ._interop import Borrowed, unwrap
from ._views import as_numbers, field_of

_LOWEST, _HIGHEST = -(1 << 63), (1 << 63) - 1
_WHOLE_AXIS = (lib.HK_SUBSCRIPT_SLICE, 0, _HIGHEST, 1)
_BAD_ITEM = (
    "only integers, slices, ellipsis, None, and arrays of integers or bools are valid indices, not "
)


def _bound(value: Any, default: int) -> int:
    if value is None:
        return default
    try:
        return max(_LOWEST, min(operator.index(value), _HIGHEST))
    except TypeError:
        raise TypeError(f"a slice takes integers or None, not {type(value).__name__}") from None


def _slice(item: slice) -> tuple[int, ...]:
    step = _bound(item.step, 1)
    first, beyond = (0, _HIGHEST) if step > 0 else (_HIGHEST, _LOWEST)
    return lib.HK_SUBSCRIPT_SLICE, _bound(item.start, first), _bound(item.stop, beyond), step


def _integer(item: Any) -> tuple[int, int]:
    index = operator.index(item)
    if not _LOWEST <= index <= _HIGHEST:
        raise IndexError(f"index {index} is out of bounds for any axis")
    return lib.HK_SUBSCRIPT_INTEGER, index


def index_data(indices: Any) -> Any:
    """A list as an array. NumPy would make floats of an empty one."""
    if not isinstance(indices, (list, tuple, range)):
        return indices
    if holds_device_arrays(indices):
        return hk.stack([index_data(part) for part in indices])
    host = np.asarray(indices)
    return host if host.size else host.astype(np.int64)


class Access(Borrowed):
    """The keys and values of one call on `x`, which lend their memory for a `with` block."""

    __slots__ = ("_held", "stream", "x")
    stream: Stream

    def __init__(self, target: Any) -> None:
        x = target if type(target) is Array else unwrap(target)
        if not isinstance(x, Array):
            raise TypeError(f"the target must be a device array, not {type(target).__name__}")
        self.x = x
        self.stream = x.device.current_stream
        self._held: list[Array] = []
        super().__init__(self.stream)
        self.add(target, x)

    def __enter__(self) -> Access:
        return self

    def subscripts(self, key: Any) -> tuple[Any, int]:
        items = [self._subscript(item) for item in (key if isinstance(key, tuple) else (key,))]
        if is_record(self.x.dtype):
            items += self._bytes_of_records(items)
        return ffi.new("hk_subscript[]", items), len(items)

    def _subscript(self, item: Any) -> tuple[Any, ...]:
        if type(item) is slice:
            return _slice(item)
        if type(item) is int:
            return _integer(item)
        if item is None or item is Ellipsis:
            return (lib.HK_SUBSCRIPT_NEW_AXIS if item is None else lib.HK_SUBSCRIPT_ELLIPSIS,)
        array = self.take(index_data(item))
        if not isinstance(array, Array):
            is_array = isinstance(array, (np.ndarray, bool, np.bool_))
            if not is_array and hasattr(array, "__index__"):
                return _integer(array)
            host = np.asarray(array)
            if host.dtype.kind not in "biu":
                raise IndexError(
                    _BAD_ITEM + (str(host.dtype) if host.ndim else type(item).__name__)
                )
        return lib.HK_SUBSCRIPT_ARRAY, 0, 0, 0, self.indices(array)._handle

    def _bytes_of_records(self, items: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
        """What keeps the last axis, of a record's bytes, out of the key's reach."""
        kinds = [item[0] for item in items]
        taken = kinds.count(lib.HK_SUBSCRIPT_SLICE) + kinds.count(lib.HK_SUBSCRIPT_INTEGER)
        taken += sum(array.ndim if array.dtype == bool else 1 for array in self._held)
        if taken > self.x.ndim:
            raise IndexError(
                f"too many indices: the array has {self.x.ndim} dimensions, and {taken} "
                "were indexed"
            )
        return [_WHOLE_AXIS]

    def values(self, source: Any, *, convert: bool = True) -> Array:
        """What is to be written. With `convert`, host data takes the dtype of `x`."""
        dtype: DType = self.x.dtype
        if holds_device_arrays(source):
            source = hk.asarray(source, device=self.x.device)
        array = self._hold(source, dtype if convert else None)
        require_convertible(array.dtype, dtype)
        return array

    def addends(self, source: Any) -> Array:
        """As values, but C sees a dtype that would lose its kind, and refuses it."""
        as_numbers(self.x)
        is_python = isinstance(source, (int, float, list, tuple)) and not holds_device_arrays(
            source
        )
        whole = is_python and np.asarray(source).dtype.kind in "iu"
        return self.values(source, convert=whole and self.x.dtype not in (bool, bfloat16))

    def call(self, function: Callable[..., int], *args: object) -> None:
        check(function(self.stream._handle, self.x._handle, *args))

    def indices(self, source: Any) -> Array:
        array = self._hold(index_data(source))
        if is_record(array.dtype):
            raise IndexError(_BAD_ITEM + "records")
        return array

    def _hold(self, source: Any, dtype: DType | None = None) -> Array:
        taken = self.take(source)
        array = taken if isinstance(taken, Array) else upload(self.stream, host_data(taken, dtype))
        self._held.append(array)
        return array


def get_item(x: Array, key: Any) -> Array:
    if isinstance(key, str) and is_record(x.dtype):
        return field_of(x, key)
    with Access(x) as access:
        subscripts = access.subscripts(key)
        return make_array(x.dtype, lib.hk_getitem, access.stream._handle, x._handle, *subscripts)


def set_item(x: Array, key: Any, values: Any) -> None:
    if isinstance(key, str) and is_record(x.dtype):
        x, key = field_of(x, key), ...
    with Access(x) as access:
        access.call(lib.hk_setitem, *access.subscripts(key), access.values(values)._handle)
