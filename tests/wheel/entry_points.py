"""Zarr and h5py find bitfold in a process that has not imported it. Arguments: PLUGIN_FOLDER ZARR_FORMAT."""

import os
import struct
import sys

os.environ["HDF5_PLUGIN_PATH"] = sys.argv[1]

import h5py
import numpy as np
import zarr

field = np.sin(np.arange(200_000) / 100).reshape(400, 500)


def check(array):
    array[:] = field
    assert 0 < np.abs(array[:] - field).max() <= 1e-3


with h5py.File("a.h5", "w", rdcc_nbytes=0) as file:
    values = (1, *struct.unpack("<2I", struct.pack("<d", 1e-3)))
    check(file.create_dataset("a", field.shape, "f8", compression=48897, compression_opts=values))

assert "bitfold" not in sys.modules
if sys.argv[2] == "3":
    codec = {
        "serializer": {"name": "bitfold.frame", "configuration": {"abs_error": 1e-3}},
        "compressors": None,
    }
else:
    codec = {"compressors": {"id": "bitfold", "abs_error": 1e-3}, "zarr_format": 2}
check(zarr.create_array({}, shape=field.shape, dtype="f8", **codec))
