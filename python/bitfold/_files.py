"""The native files that lie in the package."""

from pathlib import Path


def hdf5_plugin_path() -> str:
    """The folder to name in `HDF5_PLUGIN_PATH`, so that any program can read and write with bitfold."""
    return str(Path(__file__).parent / "hdf5_plugin")
