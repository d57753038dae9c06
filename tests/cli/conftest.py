import os
from pathlib import Path

import numpy as np
import pytest

pytest.register_assert_rewrite("support")

from support import field, run  # noqa: E402


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    """Every test works in a folder of its own, which is emptied afterwards: some files are large."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    yield
    for path in tmp_path.iterdir():
        if not path.is_dir():
            path.unlink()


@pytest.fixture
def sample():
    """A field in `in.npy`, and its frame under an absolute bound of 0.01 in `in.bfz`."""
    array = field((9, 40, 70))
    np.save("in.npy", array)
    run("compress", "in.npy", "in.bfz", "--abs-error", "0.01")
    return array


@pytest.fixture
def corpus():
    if not os.environ.get("BITFOLD_SHARED"):
        pytest.skip("BITFOLD_SHARED does not name the folder that holds the corpus")
    return Path(os.environ["BITFOLD_SHARED"]) / "corpus"
