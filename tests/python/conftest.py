import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("frameworks")

from frameworks import GPU_NAMES, NAMES, framework  # noqa: E402


@pytest.fixture(params=NAMES)
def side(request):
    return framework(request.param)


@pytest.fixture(params=GPU_NAMES)
def gpu(request):
    return framework(request.param)


@pytest.fixture
def corpus():
    if not os.environ.get("BITFOLD_SHARED"):
        pytest.skip("BITFOLD_SHARED does not name the folder that holds the corpus")
    return Path(os.environ["BITFOLD_SHARED"]) / "corpus"
