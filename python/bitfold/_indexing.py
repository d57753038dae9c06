"""NumPy's indexing, as a box to decode or as flat indices to take."""

import math
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._homes import Shape, locate

Indices = NDArray[np.int64]


def host_array(given: Any) -> NDArray[Any]:
    if isinstance(given, int | list | tuple | range):
        array = np.asarray(given)
        return array if array.size else array.astype(np.int64)
    home, array = locate(given)
    return np.asarray(home.to_numpy(array))


def check_range(least: int, greatest: int, extent: int, name: str) -> None:
    if least < -extent or greatest >= extent:
        raise IndexError(
            f"{name} {least if least < -extent else greatest} is out of range for a size of {extent}"
        )


def integers(given: Any, extent: int | None = None, name: str = "index") -> Indices:
    """On the host. With an extent they are checked against it, and negative ones count from its end."""
    array = host_array(given)
    if array.dtype.kind not in "iu":
        raise IndexError(f"each {name} must be an integer of at most 64 bits, and not {array.dtype}")
    if extent is None or array.size == 0:
        return array.astype(np.int64, copy=False)
    least = int(array.min())
    check_range(least, int(array.max()), extent, name)
    array = array.astype(np.int64, copy=False)
    return np.where(array < 0, array + extent, array) if least < 0 else array


@dataclass
class Selection:
    """A key with an int, a range or indices for each axis. None adds an axis, and `...` parts two."""

    shape: Shape
    entries: list[Any]

    @staticmethod
    def of(key: Any, shape: Shape) -> "Selection":
        items = [_item(item) for item in (key if isinstance(key, tuple) else (key,))]
        if sum(item is Ellipsis for item in items) > 1:
            raise IndexError("an index has at most one ellipsis")
        used = sum(map(_axes_used, items))
        if used > len(shape):
            raise IndexError(f"the array has {len(shape)} axes, and {used} are indexed")
        entries: list[Any] = []
        extents = iter(shape)
        for item in items:
            if item is Ellipsis:
                entries += [Ellipsis, *(range(next(extents)) for _ in range(len(shape) - used))]
            else:
                entries += _entries(item, [next(extents) for _ in range(_axes_used(item))])
        return Selection(shape, entries + [range(extent) for extent in extents])

    @property
    def by_axis(self) -> list[Any]:
        return [entry for entry in self.entries if entry is not None and entry is not Ellipsis]

    @property
    def is_basic(self) -> bool:
        return not any(isinstance(entry, np.ndarray) for entry in self.entries)

    @property
    def is_scalar(self) -> bool:
        return all(isinstance(entry, int) for entry in self.entries)

    def basic_shape(self) -> Shape:
        kept = [entry for entry in self.entries if entry is None or isinstance(entry, range)]
        return tuple(1 if entry is None else len(entry) for entry in kept)

    def ranges(self) -> list[range]:
        """Of a basic selection."""
        return [entry if isinstance(entry, range) else range(entry, entry + 1) for entry in self.by_axis]

    def flat_indices(self) -> Indices:
        """In the shape of the result."""
        has_arrays = not self.is_basic
        strides = iter(math.prod(self.shape[axis + 1 :]) for axis in range(len(self.shape)))
        picked: Any = np.zeros((), np.int64)
        picked_at: list[int] = []
        parts: list[Any] = []
        first = 0
        for position, entry in enumerate(self.entries):
            if entry is None:
                parts.append(np.zeros(1, np.int64))
            elif isinstance(entry, range):
                parts.append(np.arange(entry.start, entry.stop, entry.step, dtype=np.int64) * next(strides))
            elif entry is not Ellipsis:
                try:
                    picked = picked + entry * next(strides)
                except ValueError as error:
                    raise IndexError(f"the index arrays do not fit together: {error}") from None
                first = first if picked_at else len(parts)
                picked_at.append(position)
        # As in NumPy, the axes of index arrays stand in their place if those are neighbours, and else first.
        are_neighbours = has_arrays and picked_at[-1] - picked_at[0] < len(picked_at)
        parts.insert(first if are_neighbours else 0, picked)
        indices = np.zeros((), np.int64)
        for part in parts:
            indices = np.add.outer(indices, part)
        return np.asarray(indices, order="C")


def _item(item: Any) -> Any:
    if item is None or item is Ellipsis or isinstance(item, slice):
        return item
    try:
        array = host_array(item)
    except TypeError:
        raise IndexError(
            f"an index is an integer, a slice or an array, and not {type(item).__name__}"
        ) from None
    if array.dtype == bool and array.ndim == 0:
        raise IndexError("a single boolean is no index")
    return array


def _axes_used(item: Any) -> int:
    if item is None or item is Ellipsis:
        return 0
    return int(item.ndim) if isinstance(item, np.ndarray) and item.dtype == bool else 1


def _entries(item: Any, extents: list[int]) -> list[Any]:
    if item is None:
        return [None]
    if isinstance(item, slice):
        return [range(extents[0])[item]]
    if item.dtype != bool:
        indices = integers(item, extents[0])
        return [indices if indices.ndim else operator.index(indices)]
    if item.shape != tuple(extents):
        raise IndexError(f"a mask of shape {item.shape} does not fit axes of shape {tuple(extents)}")
    return list(np.nonzero(item))
