"""decompress --region against NumPy's own indexing."""

from pathlib import Path

import numpy as np
import pytest
from numpy import s_
from support import assert_identical, attempt, decode, fails, frame_of, random_bits, run


@pytest.mark.parametrize(
    ("text", "index"),
    [
        ("0:4,:,10:20", s_[0:4, :, 10:20]),
        (":", s_[:]),
        ("3:", s_[3:]),
        ("-2:,:-30,-70:-69", s_[-2:, :-30, -70:-69]),
        ("-1", s_[-1]),
        (":,7", s_[:, 7]),
        ("8,39,69", s_[8, 39, 69, ...]),
        ("...,5:9", s_[..., 5:9]),
        ("1,...,2", s_[1, ..., 2]),
        ("[ 1 : 9 : 1, ::, ]", s_[1:9, :]),
        ("4:4", s_[4:4]),
    ],
)
def test_slices(sample, text, index):
    frame = Path("in.bfz").read_bytes()
    expected = decode(frame)[index]
    run("decompress", "in.bfz", "out.npy", "--region", text)
    assert_identical(np.load("out.npy"), expected)
    assert_identical(decode(frame, "--region", text), expected)


def test_random_boxes():
    rng = np.random.default_rng(4)
    array = random_bits((6, 17, 33, 50), "m8[us]")
    frame = frame_of(array)
    for _ in range(20):
        edges = [sorted(rng.integers(0, extent + 1, 2)) for extent in array.shape]
        text = ",".join(f"{begin}:{end}" for begin, end in edges)
        assert_identical(decode(frame, "--region", text), array[tuple(slice(*e) for e in edges)])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0:10", "axis 0 is out of range: the axis has length 9"),
        ("9", "axis 0 is out of range"),
        (":,-41:", "axis 1 is out of range"),
        (f"...,{-(2**63)}", "axis 2 is out of range"),
        (":,:,::2", "axis 2 has a step"),
        ("::-1", "axis 0 has a step"),
        (":,5:3", "axis 1 ends before it begins"),
        (":,:,:,:", "no axis 3"),
        ("1:x", "'x' is not a whole number"),
        ("1,,2", "not an index or a slice"),
        ("1:2:1:4", "not an index or a slice"),
        ("...,...", "only once"),
        ("", "empty"),
    ],
)
def test_bad_regions(sample, text, cause):
    message = fails("decompress", "in.bfz", "out.npy", "--region", text)
    assert "--region" in message and cause in message


def test_damage_elsewhere_does_not_matter():
    array = random_bits(2_000_000, "u2")
    frame = bytearray(frame_of(array))
    frame[len(frame) // 2] ^= 1
    Path("in.bfz").write_bytes(frame)
    assert attempt("verify", "in.bfz").returncode == 1
    run("decompress", "in.bfz", "out.npy", "--region", "100:5000")
    assert_identical(np.load("out.npy"), array[100:5000])
