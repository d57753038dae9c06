"""Compresses an array of any size into sharded Zarr with Dask, under one range bound, and verifies it.

    python dask_to_zarr.py field.zarr compressed.zarr --range-error 1e-3 [--scheduler tcp://HOST:8786]

Each task holds one shard, so memory does not grow with the array. All workers must see both paths.
"""

import argparse
import base64
import math
import struct
from typing import Any

import bitfold
import dask.array
import distributed
import numpy as np
import zarr


def halve(shape: tuple[int, ...], most_values: int) -> tuple[int, ...]:
    """Powers of two that cover the shape, with the longest halved until few enough values are left."""
    sides = [1 << max(extent - 1, 0).bit_length() for extent in shape]
    while math.prod(sides) > most_values:
        sides[sides.index(max(sides))] //= 2
    return tuple(sides)


def mark_of(source: Any) -> float | None:
    """The value that stands for missing ones. xarray has it in an attribute, as base64 in Zarr 3."""
    mark = source.attrs.get("_FillValue", source.attrs.get("missing_value", source.fill_value))
    return (struct.unpack("<d", base64.b64decode(mark))[0] if isinstance(mark, str) else mark) or None


def largest_error(original: Any, decoded: Any) -> Any:
    """NaN and infinities must return as they were."""
    is_same = (original == decoded) | (np.isnan(original) & np.isnan(decoded))
    errors = np.abs(
        np.subtract(original, decoded, np.zeros(original.shape), where=~is_same, dtype=np.float64)
    )
    return np.max(errors, keepdims=True)


def compress(source: Any, path: str, range_error: float, shard_values: int = 1 << 24) -> tuple[float, float]:
    """`source` is a Zarr array. Returns the absolute bound, and the largest error in what was stored."""
    shards = halve(source.shape, shard_values)
    # One task writes one whole shard. So no two share a file, and a task that is run again does no harm.
    field = dask.array.from_array(source, chunks=shards)
    bound = bitfold.resolve_range_error(field, range_error, fill_value=mark_of(source))
    store = zarr.create_array(
        path,
        shape=source.shape,
        dtype=source.dtype,
        shards=shards,
        chunks=halve(shards, shard_values // 16),
        fill_value=source.fill_value,
        attributes=dict(source.attrs),
        dimension_names=getattr(source.metadata, "dimension_names", None),
        serializer=bitfold.zarr.Codec(abs_error=bound, fill_value=mark_of(source)),
        compressors=None,
    )
    dask.array.store(field, store, lock=False)

    stored = dask.array.from_array(store, chunks=shards)
    errors = dask.array.map_blocks(largest_error, field, stored, chunks=(1,) * field.ndim, dtype=np.float64)
    return bound, float(errors.max().compute())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("target")
    parser.add_argument("--range-error", type=float, default=1e-3)
    parser.add_argument("--scheduler", help="its address; by default, a cluster is started on this machine")
    arguments = parser.parse_args()
    with distributed.Client(arguments.scheduler):
        source = zarr.open_array(arguments.source, mode="r")
        bound, error = compress(source, arguments.target, arguments.range_error)
    print(f"bound {bound:g}, largest error {error:g}")
    if not error <= bound:
        raise SystemExit("what was stored is not within the bound")


if __name__ == "__main__":
    main()
