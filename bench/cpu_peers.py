"""Times SZ3 and ZFP on one core, on the inputs that bitfold_bench left, and adds them to its results.

Both run through hdf5plugin, on one chunk of a file in memory.
"""

import argparse
import json
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numpy as np
from numpy.typing import NDArray
from peer_report import Figures, measure, print_figures, print_row

PEERS: dict[str, Callable[[float], Mapping[str, Any]]] = {
    "SZ3": lambda error: hdf5plugin.SZ3(absolute=error),
    "ZFP": lambda error: hdf5plugin.Zfp(accuracy=error),
}
HEADINGS = ["ratio", "enc GB/s", "dec GB/s", "outside", "bitfold enc x", "bitfold dec x"]


def round_trip(array: NDArray[Any], compression: Mapping[str, Any], error: float) -> Figures:
    decoded = np.full_like(array, np.nan)
    # Without a chunk cache, every write encodes and every read decodes.
    with h5py.File("peer", "w", driver="core", backing_store=False, rdcc_nbytes=0) as file:
        dataset = file.create_dataset("field", array.shape, array.dtype, chunks=array.shape, **compression)
        start = time.perf_counter()
        dataset.write_direct(array)
        file.flush()
        encoded = time.perf_counter()
        dataset.read_direct(decoded)
        end = time.perf_counter()
        stored_bytes = dataset.id.get_storage_size()
    within_count = np.count_nonzero(np.abs(np.subtract(array, decoded, dtype=np.float64)) <= error)
    return {
        "ratio": array.nbytes / stored_bytes,
        "enc GB/s": array.nbytes / (encoded - start) / 1e9,
        "dec GB/s": array.nbytes / (end - encoded) / 1e9,
        "outside": float(array.size - within_count),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="what bitfold_bench wrote with --json")
    parser.add_argument("inputs", type=Path, help="the folder that it was given as --peer-inputs")
    parser.add_argument("--repeats", type=int, default=3, choices=range(1, 100), metavar="N")
    arguments = parser.parse_args()

    results = json.loads(arguments.results.read_text())
    paths = {name: arguments.inputs / f"{name}.npy" for name in results["cases"]}
    cases = {
        name: case for name, case in results["cases"].items() if "figures" in case and paths[name].exists()
    }
    if not cases:
        return

    results["hdf5plugin"] = hdf5plugin.version
    print(f"\nOne core, beside peers through hdf5plugin {hdf5plugin.version}")
    print_row("", "", HEADINGS)
    for name, case in cases.items():
        print_figures(name, "bitfold", case["figures"], HEADINGS)
        error = case["figures"]["error bound"]
        array = np.load(paths[name])
        for peer in PEERS:
            figures = measure(
                partial(round_trip, array, PEERS[peer](error), error), case["figures"], arguments.repeats
            )
            case.setdefault("peers", {})[peer] = figures
            print_figures("", peer, figures, HEADINGS)
    arguments.results.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
