"""Compresses numeric arrays at the speed of GPU memory, and gives the same bytes on a CPU.

`bitfold.zarr`, `bitfold.numcodecs` and `bitfold.hdf5` need those packages, and load when first used.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from . import _native
from ._arrow_export import ArrowArray
from ._conditions import Condition
from ._files import hdf5_plugin_path
from ._frames import Info, compress, decompress, info
from ._lazy import Array, open
from ._lists import Lists, compress_lists
from ._native import FrameError, cuda_unavailable_reason
from ._plan import Pending, Plan
from ._range import resolve_range_error
from ._report import Report, Trial, report

if TYPE_CHECKING:
    from . import hdf5 as hdf5
    from . import numcodecs as numcodecs
    from . import zarr as zarr

__version__ = _native.version()
__all__ = [
    "Array",
    "ArrowArray",
    "Condition",
    "FrameError",
    "Info",
    "Lists",
    "Pending",
    "Plan",
    "Report",
    "Trial",
    "compress",
    "compress_lists",
    "cuda_unavailable_reason",
    "decompress",
    "hdf5_plugin_path",
    "info",
    "open",
    "report",
    "resolve_range_error",
]


def __getattr__(name: str) -> ModuleType:
    if name in ("hdf5", "numcodecs", "zarr"):
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module 'bitfold' has no attribute {name!r}")
