"""Runs tests/vortex_test.cpp on columns that the real vortex-data package has encoded."""

import os
import re
import subprocess
from pathlib import Path

import pytest

pytest.importorskip("vortex.serde", reason="vortex-data is not installed: it needs Python 3.11")

from cases import generated_columns, read_columns, write_cases

BACK_ENDS = {
    "cpu": ("bitfold_tests", "Cpu"),
    "gpu": ("bitfold_tests", "Gpu"),
    "emulated_gpu": ("bitfold_emulated_tests", "Gpu"),
}


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    write_cases(folder, generated_columns())
    return folder


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    if not os.environ.get("BITFOLD_SHARED"):
        pytest.skip("BITFOLD_SHARED does not name the folder that holds the corpus")
    folder = tmp_path_factory.mktemp("corpus")
    write_cases(folder, read_columns(sorted(Path(os.environ["BITFOLD_SHARED"]).glob("corpus/columns/*.npy"))))
    return folder


@pytest.mark.parametrize(
    "pattern",
    [
        *(rf"patched 0 unpack u{bits} " for bits in (8, 16, 32, 64)),
        *(rf"frame_of_reference \d+ unpack i{bits} " for bits in (8, 16, 32, 64)),
        *(rf"patched 0 alp \d+ \d+ [^\n]*?unpack i{bits} " for bits in (32, 64)),
        *(rf"alp_rd \d+ patched 0 alp_rd_left .* unpack u{bits} " for bits in (32, 64)),
        r"zigzag patched 0 unpack",
        r"dictionary unpack ",
        r"dictionary run_end .* patched 0 alp ",
        r"run_end \d+ 0 load \S+ \S+ unpack",
        r"sequence i64",
        r"constant f32",
        *(rf"_by_vortex .* unpack \S+ \S+ \d+ \d+ {offset}\b" for offset in (1, 1000, 1023)),
    ],
)
def test_vortex_picks_each_encoding(generated, pattern):
    """Vortex chooses for itself, so another version might leave one untested."""
    assert re.search(pattern, (generated / "cases.txt").read_text())


@pytest.mark.parametrize("back_end", BACK_ENDS)
@pytest.mark.parametrize("columns", ["generated", "corpus"])
def test_its_buffers_decode_to_the_original_values(request, columns, back_end):
    name, suffix = BACK_ENDS[back_end]
    program = Path(os.environ.get("BITFOLD_CLI", "build/bitfold")).parent / "tests" / name
    if not program.exists():
        pytest.skip(f"{program} is not built")
    result = subprocess.run(
        [program, f"--gtest_filter=VortexBuffers.*/{suffix}"],
        env=os.environ | {"BITFOLD_VORTEX_CASES": str(request.getfixturevalue(columns))},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    if reason := re.search("no GPU: .*", result.stdout):
        pytest.skip(reason[0])
    assert "[  PASSED  ] 1 test." in result.stdout
