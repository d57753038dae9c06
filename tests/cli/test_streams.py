"""Pipes, FIFOs, devices and terminals."""

import os
import pty
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from support import TIMEOUT_S, assert_within, attempt, command, fails, frame_of, npy_bytes, run


def test_standard_streams_carry_data_only(sample):
    for output in ("-", "/dev/stdout"):
        result = run("compress", "-", output, "--abs-error", "0.01", input=npy_bytes(sample))
        assert result.stdout == Path("in.bfz").read_bytes()
        assert re.fullmatch(rb"standard input: .* ratio .*\n", result.stderr)
    with open("out.bfz", "wb") as redirected:
        run("compress", "in.npy", "/dev/stdout", "--abs-error", "0.01", stdout=redirected)
    assert Path("out.bfz").read_bytes() == Path("in.bfz").read_bytes()


def test_range_bound_needs_input_that_can_be_read_twice(sample):
    assert "pipe" in fails("compress", "-", "out.bfz", "--range-error", "1e-3", input=npy_bytes(sample))
    Path("prefixed").write_bytes(b"prefix" + npy_bytes(sample))
    with open("prefixed", "rb", buffering=0) as redirected:
        redirected.seek(len(b"prefix"))
        frame = run("compress", "-", "-", "--range-error", "1e-3", stdin=redirected).stdout
    assert frame == frame_of(sample, "--range-error", "1e-3")


def test_a_pipe_that_goes_on_gives_no_whole_frame(sample):
    result = attempt("compress", "-", "-", input=npy_bytes(sample) + b"\0")
    assert result.returncode == 1
    assert attempt("verify", "-", input=result.stdout).returncode == 1


def test_fifos(sample):
    os.mkfifo("array")
    os.mkfifo("frame")
    steps = [("compress", "array", "frame", "--abs-error", "0.01"), ("decompress", "frame", "out.npy")]
    processes = [subprocess.Popen(command(*step), stdout=subprocess.DEVNULL) for step in steps]
    Path("array").write_bytes(npy_bytes(sample))
    assert [process.wait(TIMEOUT_S) for process in processes] == [0, 0]
    assert Path("frame").is_fifo()
    assert_within(np.load("out.npy"), sample, 0.01)


def test_dev_null(sample):
    assert b"ratio" in run("compress", "in.npy", "/dev/null").stdout
    run("decompress", "in.bfz", "/dev/null", "--force")
    run("compress", "/dev/null", "/dev/null", "--dtype", "f32", "--shape", "0")
    assert "empty" in fails("compress", "/dev/null", "out.bfz")
    assert Path("/dev/null").is_char_device()


@pytest.fixture
def terminal():
    """The two ends of a pseudo-terminal: the screen, and what a program writes to."""
    screen, device = pty.openpty()
    os.set_blocking(screen, False)
    yield screen, device
    os.close(screen)
    os.close(device)


def test_data_does_not_go_to_or_come_from_a_terminal(sample, terminal):
    assert "standard output is a terminal" in fails("compress", "in.npy", "-", stdout=terminal[1])
    assert "standard input is a terminal" in fails("decompress", "-", "out.npy", stdin=terminal[1])


def compress_slowly(stderr, delay_s):
    line = command(
        "compress", "-", "out.bfz", "--dtype", "u8", "--shape", "4096", "--device", "cpu", "--force"
    )
    process = subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=stderr)
    process.stdin.write(bytes(4095))
    process.stdin.flush()
    time.sleep(delay_s)
    written = process.communicate(b"\0", TIMEOUT_S)[1]
    assert process.returncode == 0
    return written


def shown(screen):
    time.sleep(0.05)  # A terminal passes text on asynchronously.
    with suppress(BlockingIOError):
        return os.read(screen, 4096)
    return b""


def test_progress_shows_at_a_terminal_for_long_work_only(terminal):
    screen, device = terminal
    compress_slowly(device, 0)
    assert shown(screen) == b""
    compress_slowly(device, 1.5)
    assert re.fullmatch(rb"(\rcompressing \d+% *)+\r +\r", shown(screen))
    assert compress_slowly(subprocess.PIPE, 1.5) == b""
