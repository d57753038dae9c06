"""The codec for Zarr 3. Give it as `serializer`, with `compressors=None`."""

import asyncio
from dataclasses import dataclass
from typing import Any

import numpy as np
from zarr.abc.codec import ArrayBytesCodec
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import Buffer, NDBuffer
from zarr.core.common import JSON, parse_named_configuration

from ._chunks import ChunkSettings, threads_for
from ._elements import element_of, is_float
from ._frames import decompress
from ._homes import locate
from ._memory import Source

NAME = "bitfold.frame"


@dataclass(frozen=True, kw_only=True)
class Codec(ChunkSettings, ArrayBytesCodec):
    """Stores each chunk as one frame, on the device where it lies. The array's fill value returns exactly.

    Args:
        fill_value: For an array whose own fill value is 0 or NaN, another value to keep exactly.
    """

    is_fixed_size = False

    @classmethod
    def from_dict(cls, data: dict[str, JSON]) -> "Codec":
        configuration: Any = parse_named_configuration(data, NAME, require_configuration=False)[1]
        return cls(**(configuration or {}))

    def to_dict(self) -> dict[str, JSON]:
        return {"name": NAME, "configuration": self.configuration()}

    def evolve_from_array_spec(self, array_spec: ArraySpec) -> "Codec":
        """Zarr calls this when an array is made, also inside shards, and so it is the place to refuse."""
        fill = _fill_of(array_spec)
        if self.fill_value is not None and fill is not None and np.isfinite(fill) and fill != 0:
            dtype = array_spec.dtype.to_native_dtype()
            if dtype.type(self.fill_value) != fill:
                raise ValueError(f"the codec's fill value is {self.fill_value}, and the array's is {fill}")
        return self

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError("the size of a frame depends on its values")

    def _encode_sync(self, chunk_array: NDBuffer, chunk_spec: ArraySpec) -> Buffer:
        home, chunk = locate(chunk_array.as_ndarray_like())
        chunk = home.cast(chunk, element_of(chunk_spec.dtype.to_native_dtype()))
        frame = self.compress_chunk(Source.of(chunk), _fill_of(chunk_spec))
        return chunk_spec.prototype.buffer.from_array_like(
            np.frombuffer(frame, "B") if home.gpu is None else frame
        )

    def _decode_sync(self, chunk_bytes: Buffer, chunk_spec: ArraySpec) -> NDBuffer:
        dtype = chunk_spec.dtype.to_native_dtype().newbyteorder("=")
        chunk = chunk_spec.prototype.nd_buffer.empty(chunk_spec.shape, dtype)
        out: Any = chunk.as_ndarray_like()
        decompress(chunk_bytes.as_array_like(), out=out, threads=threads_for(out.nbytes))
        return chunk

    async def _encode_single(self, chunk_data: NDBuffer, chunk_spec: ArraySpec) -> Buffer:
        return await asyncio.to_thread(self._encode_sync, chunk_data, chunk_spec)

    async def _decode_single(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> NDBuffer:
        return await asyncio.to_thread(self._decode_sync, chunk_data, chunk_spec)


def _fill_of(spec: ArraySpec) -> float | None:
    has_fill = is_float(element_of(spec.dtype.to_native_dtype())) and spec.fill_value is not None
    return float(spec.fill_value) if has_fill else None
