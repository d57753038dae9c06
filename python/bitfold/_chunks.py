"""What the codecs for chunked stores have in common."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from . import _native
from ._frames import compress_source
from ._memory import Source
from ._options import Level, bound_of, options_of


def threads_for(chunk_bytes: int) -> int:
    """Zarr and Dask code many chunks at once, and so only a large one gets more threads of its own."""
    return 1 + chunk_bytes // (16 << 20)


@dataclass(frozen=True, kw_only=True)
class ChunkSettings:
    """Arrays that are not floats are stored losslessly, whatever the bound."""

    abs_error: float | None = None
    pointwise_error: float | None = None
    range_error: None = None
    fill_value: float | None = None
    level: Level = "fast"

    def __post_init__(self) -> None:
        if self.range_error is not None:
            raise ValueError(
                "each chunk has its own range: give abs_error=bitfold.resolve_range_error(array, ...)"
            )
        for name in ("abs_error", "pointwise_error", "fill_value"):
            # NumPy's numbers would not go into JSON.
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, float(value))
        # JSON has no word for these, and they return exactly in any case.
        if self.fill_value is not None and not math.isfinite(self.fill_value):
            object.__setattr__(self, "fill_value", None)
        compress_source(Source.of(memoryview(b"").cast("d")), self._options(None))

    def configuration(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def bound(self) -> tuple[int, float]:
        return bound_of(self.abs_error, None, self.pointwise_error)

    def _options(self, store_fill: float | None) -> _native.Options:
        fill_value = store_fill if self.fill_value is None else self.fill_value
        return options_of(self.abs_error, None, self.pointwise_error, fill_value, self.level)

    def compress_chunk(self, chunk: Source, store_fill: float | None = None) -> Any:
        threads = threads_for(chunk.values.nbytes)
        options = _native.chunk_options(
            chunk.view(), self._options(store_fill), chunk.home.execution(threads)
        )
        return compress_source(chunk, options, threads)
