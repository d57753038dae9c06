"""Runs the binary that BITFOLD_CLI names, and makes arrays for it."""

import io
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np

CLI = str(Path(os.environ["BITFOLD_CLI"]).resolve())
TIMEOUT_S = 120


def command(*arguments):
    return [CLI, *(a if isinstance(a, bytes) else str(a) for a in arguments)]


def attempt(*arguments, **options):
    """`input=` feeds standard input through a pipe."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    return subprocess.run(command(*arguments), stderr=subprocess.PIPE, timeout=TIMEOUT_S, **options)


def run(*arguments, **options):
    result = attempt(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result


def error_line(status, stderr):
    """Checks that a run ended as every failure must, and returns its message."""
    assert status in (1, 2), stderr
    message = stderr.decode()
    assert message.startswith("bitfold: ") and message.endswith("\n") and message[:-1].isprintable(), message
    return message


def fails(*arguments, **options):
    """Returns the message of a run that must fail and leave no new file."""
    before = set(os.listdir())
    result = attempt(*arguments, **options)
    assert set(os.listdir()) == before
    return error_line(result.returncode, result.stderr)


def info(path):
    return json.loads(run("info", path, "--json").stdout)


def rows(result):
    """A two-column report as a dictionary."""
    return dict(re.split(r"\s{2,}", line.strip(), maxsplit=1) for line in result.stdout.decode().splitlines())


def npy_bytes(array, version=None):
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, array, version)
    return buffer.getvalue()


def frame_of(content, *options):
    """The frame of an array, or of the bytes of a file."""
    Path("frame_of.in").write_bytes(content if isinstance(content, bytes) else npy_bytes(content))
    return run("compress", "frame_of.in", "-", *options).stdout


def decode(frame, *options):
    return np.load(io.BytesIO(run("decompress", "-", "-", *options, input=frame).stdout))


def round_trip(array, *options):
    return decode(frame_of(array, *options))


def field(shape, dtype=np.float32, seed=1):
    """Smooth, with a little noise."""
    waves = np.sin(np.arange(np.prod(shape, dtype=np.int64)) / 50) * 10
    return (waves + np.random.default_rng(seed).normal(0, 0.05, waves.size)).astype(dtype).reshape(shape)


def random_bits(shape, dtype, seed=1):
    dtype = np.dtype(dtype)
    size = int(np.prod(shape, dtype=np.int64)) * dtype.itemsize
    values = np.frombuffer(np.random.default_rng(seed).bytes(size), np.uint8)
    return (values & 1 if dtype.kind == "b" else values.copy()).view(dtype).reshape(shape)


def assert_identical(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    same_bits = actual.tobytes() == expected.tobytes()
    assert same_bits


def errors(decoded, original):
    return np.abs(decoded.astype(np.longdouble) - original.astype(np.longdouble))


def assert_within(decoded, original, bound):
    """`bound` is a number, or one for each value. NaN and infinities must keep their bits."""
    assert (decoded.dtype, decoded.shape) == (original.dtype, original.shape)
    finite = np.isfinite(original)
    assert_identical(decoded[~finite], original[~finite])
    limit = np.broadcast_to(np.asarray(bound, np.longdouble), original.shape)
    assert np.all(errors(decoded[finite], original[finite]) <= limit[finite])
