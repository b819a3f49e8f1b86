"""An array's pickle: a format number, its dtype and shape as plain data, and its bytes."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import _dtypes
from ._array import Array
from ._creation import asarray
from ._dtypes import DType, bfloat16

_FORMAT = 1


def _description(dtype: DType) -> Any:
    """What np.dtype takes, made of strings, numbers and containers alone."""
    if dtype.subdtype:
        return _description(dtype.base), dtype.shape
    if _dtypes.is_foreign_bfloat16(dtype):
        return _description(bfloat16)
    if dtype.names is None or dtype.fields is None:
        return dtype.str
    members = [dtype.fields[name] for name in dtype.names]
    return {
        "names": list(dtype.names),
        "formats": [_description(member[0]) for member in members],
        "offsets": [member[1] for member in members],
        "itemsize": dtype.itemsize,
    }


def reduce_array(x: Array) -> tuple[Any, ...]:
    data = bytearray(x.nbytes)
    x.numpy(out=np.ndarray(x.shape, x.dtype, data))
    return unpickle_array, (_FORMAT, _description(x.dtype), x.shape, data)


def unpickle_array(format_number: int, /, *state: Any) -> Array:
    """What an array's pickle calls. The array goes to the current device."""
    if format_number > _FORMAT:
        raise ValueError("this array was pickled by a newer hotkiln: upgrade to load it")
    description, shape, data = state
    return asarray(np.frombuffer(data, np.dtype(description)).reshape(shape))
