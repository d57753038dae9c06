"""Real data, from the folder that BITFOLD_SHARED names."""

import numpy as np
import pytest
from support import assert_identical, assert_within, decode, frame_of, info, run


def arrays_in(folder):
    paths = sorted(folder.glob("*.npy"))
    assert paths
    return paths


@pytest.mark.parametrize("fraction", [1e-2, 1e-3, 1e-4])
def test_fields_keep_a_range_bound(corpus, fraction):
    for path in arrays_in(corpus / "fields"):
        original = np.load(path)
        masked = np.abs(original) > 1e30
        run("compress", path, "out.bfz", "--range-error", fraction, "--force")
        run("decompress", "out.bfz", "out.npy", "--force")
        run("verify", "out.bfz", path)

        stored = info("out.bfz")
        asked = np.longdouble(fraction) * np.ptp(original[~masked].astype(np.longdouble))
        assert 0.999 * asked <= stored["bound"]["value"] <= asked, path.name
        assert stored["ratio"] > 1.5, path.name
        decoded = np.load("out.npy")
        assert_within(decoded, original, stored["bound"]["value"])
        assert_identical(decoded[masked], original[masked])


@pytest.mark.parametrize("kind", ["fields", "columns", "postings"])
def test_lossless_returns_every_bit(corpus, kind):
    for path in arrays_in(corpus / kind):
        assert_identical(decode(frame_of(path.read_bytes())), np.load(path))
