"""The frameworks and devices that the tests run on, and their data."""

import os
import subprocess
import sys
from collections import namedtuple

import bitfold
import numpy as np
import pytest

GPU_NAMES = ["cupy", "torch-cuda", "jax-gpu"]
NAMES = ["numpy", "torch-cpu", "jax-cpu", *GPU_NAMES]

# JAX would otherwise take most of the GPU's memory.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

Side = namedtuple("Side", "name put get is_gpu is_mutable")


def needs_gpu():
    if reason := bitfold.cuda_unavailable_reason():
        pytest.skip(reason)


def framework(name):
    is_gpu = name in GPU_NAMES
    if is_gpu:
        needs_gpu()
    module, _, device = name.partition("-")
    xp = pytest.importorskip(module)
    if module == "torch":
        return Side(
            name, lambda a: xp.from_numpy(np.array(a)).to(device), lambda a: a.cpu().numpy(), is_gpu, True
        )
    if module == "jax":
        xp.config.update("jax_enable_x64", True)
        try:
            place = xp.devices(device)[0]
        except RuntimeError as error:
            pytest.skip(str(error))
        return Side(name, lambda a: xp.device_put(a, place), np.asarray, is_gpu, False)
    return Side(name, xp.array, xp.ndarray.get if is_gpu else np.asarray, is_gpu, True)


def frame_bytes(frame, side):
    return side.get(frame).tobytes() if side.is_gpu else frame


def field(shape, dtype=np.float32, seed=0):
    """Smooth along every axis, with a little noise."""
    waves = sum(np.sin(axis / (7 + 3 * i) + seed) for i, axis in enumerate(np.indices(shape, sparse=True)))
    return (10 * waves + np.random.default_rng(seed).normal(0, 0.01, shape)).astype(dtype)


def largest_error(original, decoded):
    assert (original.shape, original.dtype.name) == (decoded.shape, decoded.dtype.name)
    return np.abs(original.astype(np.float64) - decoded.astype(np.float64)).max(initial=0)


def assert_same(found, expected):
    """Bit for bit."""
    found, expected = np.asarray(found), np.asarray(expected)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert found.tobytes() == expected.tobytes()


def run_python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout
