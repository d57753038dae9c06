"""One range bound for an array that is compressed in chunks."""

from typing import Any

import numpy as np

from . import _native
from ._elements import element_of, numpy_dtype
from ._frames import compress, info
from ._homes import locate
from ._memory import Source


def _witnesses(part: Any, fill_value: float | None) -> list[float]:
    source = Source.of(part)
    return _native.range_witnesses(source.view(), fill_value, source.home.execution())


def resolve_range_error(array: Any, range_error: float, *, fill_value: float | None = None) -> float:
    """The `abs_error` that `range_error` stands for on this array. A Dask array is read chunk by chunk.

    For another array that does not fit in memory, give `dask.array.from_array` of it.
    """
    fill_value = None if fill_value is None else float(fill_value)
    if hasattr(array, "__dask_graph__"):
        import dask.array

        # An xarray DataArray holds its Dask array.
        array = array if isinstance(array, dask.array.Array) else array.data
        scan = dask.delayed(_witnesses)
        parts = dask.compute(*(scan(chunk, fill_value) for chunk in array.to_delayed().flat))
    else:
        array = locate(array)[1]
        parts = (_witnesses(array, fill_value),)
    values = np.array([value for part in parts for value in part]).astype(
        numpy_dtype(element_of(array.dtype))
    )
    return info(compress(values, range_error=range_error)).abs_error or 0.0
