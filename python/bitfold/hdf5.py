"""The HDF5 filter for h5py: `file.create_dataset(..., **bitfold.hdf5.Filter(abs_error=...))`.

Importing this module lets h5py read such datasets.
"""

import os
import struct

import h5py

from ._chunks import ChunkSettings
from ._files import hdf5_plugin_path
from ._options import Level, level_number

#: From the range for private use.
FILTER_ID = 48897

h5py.h5pl.prepend(os.fsencode(hdf5_plugin_path()))


class Filter(h5py.filters.FilterRefBase):  # type: ignore[misc]
    """The dataset's fill value returns exactly, and datasets that are not floats are stored losslessly."""

    filter_id = FILTER_ID

    def __init__(
        self,
        abs_error: float | None = None,
        *,
        pointwise_error: float | None = None,
        range_error: None = None,
        level: Level = "fast",
    ) -> None:
        kind, error = ChunkSettings(
            abs_error=abs_error, pointwise_error=pointwise_error, range_error=range_error
        ).bound()
        self.filter_options = (kind, *struct.unpack("<2I", struct.pack("<d", error)), level_number(level))

    @property
    def repack_option(self) -> str:
        """What `h5repack --filter` takes for this filter."""
        return f"UD={FILTER_ID},0,{len(self.filter_options)},{','.join(map(str, self.filter_options))}"
