"""Bare streams, through --format."""

import re
from pathlib import Path

import numpy as np
import pytest
from support import assert_identical, errors, fails, field, npy_bytes, run

SPEC = ("--dtype", "f32", "--shape", "9,40,68")


def test_a_golden_cuszp_stream_is_written_and_read(corpus):
    golden = corpus.parent / "golden/cuszp"
    options = ("--format", "cuszp:3d:outlier", "--abs-error", "0.125")
    run("compress", golden / "input.npy", "out.cuszp", *options)
    assert Path("out.cuszp").read_bytes() == (golden / "3D_outlier_f32.cuszp").read_bytes()
    run("decompress", "out.cuszp", "out.npy", *options, "--dtype", "f32", "--shape", "18,62,68")
    assert_identical(np.load("out.npy"), np.load(golden / "decoded.npy"))


def test_the_largest_error_and_a_resolved_range_are_printed():
    array = field((9, 40, 68))
    np.save("in.npy", array)
    said = run(
        "compress", "in.npy", "out", "--format", "cuszp:2d:plain", "--range-error", "1e-3"
    ).stdout.decode()
    bound, largest = re.findall(r"\d\.\d{5,}", said)[-2:]
    run("decompress", "out", "out.npy", "--format", "cuszp:2d:plain", "--abs-error", bound, *SPEC)
    assert errors(np.load("out.npy"), array).max() == pytest.approx(float(largest), rel=1e-6)


@pytest.mark.parametrize("name", ["bp32", "bp32:delta", "bp32-prefixed", "bp32-prefixed:delta"])
def test_bp32_knows_its_own_length_in_a_pipe(name):
    ids = np.cumsum(np.random.default_rng(1).integers(0, 50, 70_001)).astype(np.uint32)
    stream = run("compress", "-", "-", "--format", name, input=npy_bytes(ids)).stdout
    assert len(stream) < ids.nbytes * (0.25 if "delta" in name else 0.7)
    assert run("decompress", "-", "-", "--format", name, input=stream).stdout == npy_bytes(ids)


def test_planes_take_stages_and_integers():
    array = (field((9, 40, 68)) * 100).astype(np.int16)
    np.save("in.npy", array)
    options = ("--format", "planes:48:outlier", "--pipeline", "tiled_lorenzo(tile=2x3x8)")
    run("compress", "in.npy", "out", *options)
    run("decompress", "out", "out.npy", *options, "--dtype", "i16", "--shape", "9,40,68")
    assert_identical(np.load("out.npy"), array)


def test_mistakes_are_named():
    array = field((9, 40, 68))
    np.save("in.npy", array)
    options = ("--format", "cuszp:1d:plain", "--abs-error", "0.01")
    run("compress", "in.npy", "out", *options)
    assert "--dtype and --shape" in fails("decompress", "out", "out.npy", *options)
    assert "is not cuszp:1d:plain of this type and shape" in fails(
        "decompress", "out", "out.npy", *options, "--dtype", "f32", "--shape", "9,40,60"
    )
    assert "needs an error bound" in fails(
        "decompress", "out", "out.npy", "--format", "cuszp:1d:plain", *SPEC
    )
    assert "1d, 2d or 3d" in fails("compress", "in.npy", "bad", "--format", "cuszp:4d:plain")
    array[1, 2, 3] = np.nan
    np.save("in.npy", array)
    assert f"value {(40 + 2) * 68 + 3} is NaN" in fails("compress", "in.npy", "bad", *options)
