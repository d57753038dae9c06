"""The main job, for a Python that has only bitfold and NumPy. It works in the current folder."""

import subprocess
import sys
from pathlib import Path

import bitfold
import numpy as np

assert Path(bitfold.__file__).is_relative_to(sys.prefix), bitfold.__file__
assert (Path(bitfold.__file__).parent / "py.typed").exists()
libraries = [line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines() if "/" in line]
assert all(
    Path(path).is_relative_to(sys.prefix) for path in libraries if "libhwy" in path or "libbitfold" in path
)

field = np.sin(np.arange(200_000, dtype=np.float32) / 100).reshape(400, 500)
frame = bitfold.compress(field, abs_error=1e-3)
assert len(frame) < field.nbytes / 4
assert np.abs(bitfold.decompress(frame).astype(float) - field).max() <= 1e-3

np.save("field.npy", field)
command = [Path(sys.prefix, "bin", "bitfold"), "compress", "field.npy", "-", "--abs-error", "1e-3"]
assert subprocess.run(command, capture_output=True, check=True).stdout == frame
