"""Has Vortex encode columns, and writes them to a folder as cases for tests/vortex_test.cpp.

python tests/vortex/cases.py FOLDER [COLUMN.npy ...]
BITFOLD_VORTEX_CASES=FOLDER build/tests/bitfold_tests --gtest_filter='Vortex*'
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import vortex
from describe import describe, save
from numpy.typing import NDArray

Column = NDArray[Any]

LENGTH = 20_000
SLICES = [(1, LENGTH), (1000, 9000), (1023, 1025), (1023, 5120), (LENGTH - 1, LENGTH)]
# The first and last value of each slice and of some chunks, and their neighbours outside.
EDGES = [0, 1, 999, 1000, 1022, 1023, 1024, 1025, 2047, 2048, 5119, 5120, 8999, 9000, LENGTH - 1]


def generated_columns() -> dict[str, Column]:
    random = np.random.default_rng(1)

    def below(limit: int, dtype: Any, count: int = LENGTH) -> Column:
        return random.integers(0, limit, count, dtype=dtype)

    def with_outliers(column: Column, outliers: Column) -> Column:
        places = np.union1d(EDGES, random.integers(0, LENGTH, LENGTH // 200))
        column[places] = random.choice(outliers, len(places))
        return column

    def in_runs(values: Column, mean: int) -> Column:
        return np.repeat(values, random.integers(1, 2 * mean, len(values)))[:LENGTH]

    columns = {}
    for bits in (8, 16, 32, 64):
        unsigned, signed = np.dtype(f"u{bits // 8}"), np.dtype(f"i{bits // 8}")
        limit, largest = 2 ** (bits * 3 // 8), 2 ** (bits - 1) - 1
        outliers = largest - below(limit, signed, 50)
        columns[f"packed_u{bits}"] = below(limit, unsigned)
        columns[f"patched_u{bits}"] = with_outliers(below(limit, unsigned), outliers)
        columns[f"reference_i{bits}"] = below(limit, signed) - largest
        columns[f"zigzag_i{bits}"] = with_outliers(below(limit, signed) - limit // 2, -outliers)
        columns[f"dictionary_i{bits}"] = random.choice(below(largest, signed, bits**2 // 8), LENGTH)
        columns[f"short_runs_u{bits}"] = in_runs(below(largest, unsigned), 6)
        columns[f"long_runs_i{bits}"] = in_runs(below(largest, signed, 40), 1000)
    for name, real in (("f32", np.float32), ("f64", np.float64)):
        prices = (below(100_000, np.int32) / 100 - 300).astype(real)
        wild = np.array([np.nan, -0.0, np.inf, np.pi * 1e-20, np.e * 1e25], real)
        columns[f"decimals_{name}"] = prices
        columns[f"patched_decimals_{name}"] = with_outliers(prices.copy(), wild)
        columns[f"reals_{name}"] = with_outliers((random.normal(size=LENGTH) * 1e-12).astype(real), wild)
        columns[f"dictionary_{name}"] = random.choice(prices[:700], LENGTH)
        columns[f"runs_{name}"] = in_runs(prices, 20)
        columns[f"constant_{name}"] = np.full(LENGTH, -7.5, real)
    columns["whole_numbers_past_2^52_f64"] = (2**60 + below(100_000, np.int64) * 256).astype(np.float64)
    columns["dictionary_f16"] = random.choice(random.normal(size=9).astype(np.float16), LENGTH)
    columns["dictionary_in_runs_i64"] = in_runs(random.choice(below(2**62, np.int64, 20), LENGTH), 10)
    columns["sequence_i64"] = 7 - 3 * np.arange(LENGTH, dtype=np.int64)
    columns["sequence_u16"] = 3 * np.arange(LENGTH, dtype=np.uint16)
    columns["constant_i16"] = np.full(LENGTH, -5, np.int16)
    columns["sparse_i64"] = with_outliers(np.full(LENGTH, 12345, np.int64), below(2**62, np.int64, 50))
    return columns


def write_cases(folder: Path, columns: dict[str, Column]) -> list[str]:
    """Each line of cases.txt is a name, a file of values, the index there of the first one, and a tree."""
    lines = []
    for name, column in columns.items():
        values = save(folder, column.tobytes())
        array = vortex.compress(vortex.array(pa.array(column)))
        whole = describe(array, folder)
        lines.append(f"{name} {values} 0 {whole}")
        for begin, end in SLICES:
            if end > len(column):
                continue
            lines.append(f"{name}[{begin}:{end}] {values} {begin} slice {begin} {end} {whole}")
            # Vortex cuts the buffers of some encodings. For the others it only notes the range, as above.
            part = array.slice(begin, end)
            if "vortex.slice" not in part.display_tree():
                lines.append(f"{name}[{begin}:{end}]_by_vortex {values} {begin} {describe(part, folder)}")
    (folder / "cases.txt").write_text("".join(line + "\n" for line in lines))
    return lines


def read_columns(paths: list[Path]) -> dict[str, Column]:
    return {path.stem: np.load(path).ravel() for path in paths}


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    target, *files = map(Path, sys.argv[1:])
    target.mkdir(parents=True, exist_ok=True)
    print(len(write_cases(target, generated_columns() | read_columns(files))), "cases")
