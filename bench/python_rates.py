"""Times the Python package: beside the C++ library, and in Zarr and HDF5 beside ZFP and SZ3.

It needs $BITFOLD_SHARED, and $BITFOLD_CLI for the C++ rates on the CPU.
"""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import bitfold
import numpy as np
from numpy.typing import NDArray
from peer_report import print_figures, print_row

FIELD = "turb_vorticity_3d"
STORE_FIELDS = {
    FIELD: (256, 256, 256),
    "ccsm_surface_temp_3d": (256, 256, 256),
    "cordex_air_temp_2d": (4096, 4096),
}
CHUNKS = {2: (1024, 1024), 3: (64, 128, 128)}
HEADINGS = ["enc GB/s", "dec GB/s", "enc % of C++", "dec % of C++", "enc added us", "dec added us"]
STORE_HEADINGS = ["ratio", "enc GB/s", "dec GB/s", "enc x peers", "dec x peers"]

Rates = tuple[float, float]


def load(name: str, shape: tuple[int, ...]) -> tuple[NDArray[Any], float]:
    """The field mirrored as bitfold_bench has it, and 1e-3 of its range."""
    field = np.load(Path(os.environ["BITFOLD_SHARED"], "corpus", "fields", f"{name}.npy"))
    padding = [(0, max(wanted - extent, 0)) for wanted, extent in zip(shape, field.shape, strict=True)]
    mirrored = np.pad(field, padding, "symmetric")[tuple(map(slice, shape))]
    return np.ascontiguousarray(mirrored), 1e-3 * (float(field.max()) - float(field.min()))


def seconds(call: Callable[[], object], repeats: int) -> float:
    """The median, after one call that warms up. Every call returns only when its work is done."""
    call()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def verify(original: Any, decoded: Any, error: float) -> None:
    if not float(abs(original - decoded).max()) <= error:
        raise SystemExit("a result is outside its bound")


def print_beside_cpp(name: str, way: str, size: int, times: Rates, cpp: Rates) -> None:
    figures = {}
    for side, taken, rate in zip(("enc", "dec"), times, cpp, strict=True):
        figures[f"{side} GB/s"] = size / taken / 1e9
        figures[f"{side} % of C++"] = 100 * size / taken / 1e9 / rate
        figures[f"{side} added us"] = 1e6 * (taken - size / rate / 1e9)
    print_figures(name, way, figures, HEADINGS)


def time_calls(
    name: str, array: Any, room: Any, out: Any, error: float, cpp: tuple[Rates, Rates], repeats: int
) -> None:
    """`cpp` has the rates with a plan, and those of the simple call."""
    plan = bitfold.Plan(array, abs_error=error)
    planned, frame = plan.compress(array, out=room), bitfold.compress(array, abs_error=error)
    ways: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
        "plan, out": (lambda: plan.compress(array, out=room), lambda: plan.decompress(planned, out=out)),
        "one line, out": (
            lambda: bitfold.compress(array, abs_error=error),
            lambda: bitfold.decompress(frame, out=out),
        ),
        "one line": (lambda: bitfold.compress(array, abs_error=error), lambda: bitfold.decompress(frame)),
    }
    for (way, (encode, decode)), peer in zip(ways.items(), (*cpp, cpp[1]), strict=True):
        print_beside_cpp(name, way, array.nbytes, (seconds(encode, repeats), seconds(decode, repeats)), peer)
        verify(array, decode(), error)

    def back_to_back(enqueue: Callable[[], bitfold.Pending]) -> float:
        return seconds(lambda: [enqueue() for _ in range(10)][-1].result(), max(repeats // 10, 1)) / 10

    if not isinstance(frame, bytes):
        encoding = back_to_back(lambda: plan.enqueue_compress(array, room))
        decoding = back_to_back(lambda: plan.enqueue_decompress(planned, out))
        print_beside_cpp(name, "plan, enqueued", array.nbytes, (encoding, decoding), cpp[0])


def time_numpy(folder: Path) -> None:
    for shape, size in (((512, 256, 512), "256 MiB"), ((64, 64, 64), "1 MiB")):
        array, error = load(FIELD, shape)
        np.save(folder / "field.npy", array)
        command = [
            os.environ["BITFOLD_CLI"],
            "bench",
            str(folder / "field.npy"),
            "--abs-error",
            repr(error),
            "--json",
        ]
        result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        cpp = result["encode_gb_per_s"], result["decode_gb_per_s"]
        room, out = np.zeros(2 * array.nbytes, np.uint8), np.zeros_like(array)
        time_calls(f"NumPy, {size}", array, room, out, error, (cpp, cpp), 11)


def time_gpu(bench: str, folder: Path) -> None:
    large, small = f"gpu/f32/{FIELD}/1e-3", "gpu/small/1MiB-with-launch"
    command = [bench, "--only", f"^({large}|{small}|gpu/simple-call/.*)$", "--json", str(folder / "cpp.json")]
    subprocess.run(command, capture_output=True, check=True)
    cases = {
        name: case.get("figures")
        for name, case in json.loads((folder / "cpp.json").read_text())["cases"].items()
    }

    def rates(name: str) -> Rates:
        case = cases[name]
        encode, decode = (
            case.get(f"{way} GB/s") or 2**20 / case[f"{way} us"] / 1e3 for way in ("enc", "dec")
        )
        return encode, decode

    for shape, size, planned in (((1024, 512, 512), "1 GiB", large), ((64, 64, 64), "1 MiB", small)):
        cpp = rates(planned), rates(f"gpu/simple-call/{size.replace(' ', '')}")
        field, error = load(FIELD, shape)
        for name, options in (("torch", {"device": "cuda"}), ("cupy", {})):
            try:
                xp = importlib.import_module(name)
            except ImportError:
                print_row(f"{name}, {size}", "skipped", [])
                continue
            array, room = xp.asarray(field, **options), xp.zeros(2 * field.nbytes, dtype=xp.uint8, **options)
            time_calls(f"{name}, {size}", array, room, xp.zeros_like(array), error, cpp, 101)


def stores(
    array: NDArray[Any], error: float, folder: Path
) -> Iterator[tuple[str, str, Any, Callable[[], int]]]:
    """Each store and codec, peers first, with an empty array and a way to ask for its size."""
    import h5py
    import hdf5plugin
    import numcodecs
    import zarr
    from imagecodecs import numcodecs as peers

    layout: Any = {"shape": array.shape, "dtype": array.dtype, "chunks": CHUNKS[array.ndim]}
    filters = {
        "ZFP": hdf5plugin.Zfp(accuracy=error),
        "SZ3": hdf5plugin.SZ3(absolute=error),
        "bitfold": bitfold.hdf5.Filter(error),
    }
    for name, filter in filters.items():
        with h5py.File(folder / "store.h5", "w", rdcc_nbytes=0) as file:
            dataset = file.create_dataset("field", **layout, **filter)
            yield "h5py", name, dataset, dataset.id.get_storage_size
    chunk: Any = {"shape": layout["chunks"], "dtype": array.dtype.str}
    codecs: dict[str, Any] = {
        "ZFP": {"zarr_format": 2, "compressors": numcodecs.ZFPY(tolerance=error)},
        "SZ3": {"zarr_format": 2, "compressors": peers.Sz3(mode="abs", abs=error, **chunk)},
        "no codec": {"compressors": None},
        "bitfold, Zarr 2": {"zarr_format": 2, "compressors": bitfold.numcodecs.Codec(error)},
        "bitfold, Zarr 3": {"serializer": bitfold.zarr.Codec(abs_error=error), "compressors": None},
    }
    # By default Zarr first compares each chunk with the fill value, on one thread.
    for store, writes_all in (("Zarr", False), ("Zarr, all chunks", True)):
        for name, codec in codecs.items():
            stored = zarr.create_array(
                folder / "store.zarr",
                overwrite=True,
                config={"write_empty_chunks": writes_all},
                **layout,
                **codec,
            )
            yield store, name, stored, stored.nbytes_stored


def time_stores(folder: Path) -> None:
    for field, shape in STORE_FIELDS.items():
        array, error = load(field, shape)
        best: dict[tuple[str, str], float] = {}
        for store, codec, stored, size in stores(array, error, folder):
            is_ours = codec.startswith("bitfold")
            figures = {}
            calls = {"enc": partial(stored.__setitem__, ..., array), "dec": partial(stored.__getitem__, ...)}
            for way, call in calls.items():
                rate = figures[f"{way} GB/s"] = array.nbytes / seconds(call, 11 if is_ours else 3) / 1e9
                if is_ours:
                    figures[f"{way} x peers"] = rate / best[store, way]
                elif codec != "no codec":
                    best[store, way] = max(best.get((store, way), 0), rate)
            if is_ours:
                verify(array, stored[...], error)
            print_figures(
                f"{store}, {field}", codec, figures | {"ratio": array.nbytes / size()}, STORE_HEADINGS
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", help="the program bitfold_bench")
    parser.add_argument("--only", choices=["numpy", "gpu", "stores"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_row("", "", HEADINGS)
        if arguments.only in (None, "numpy"):
            time_numpy(Path(folder))
        if arguments.only in (None, "gpu"):
            if reason := bitfold.cuda_unavailable_reason():
                print(f"The GPU cases are skipped: {reason}")
            else:
                time_gpu(arguments.bench, Path(folder))
        if arguments.only in (None, "stores"):
            print_row("", "", STORE_HEADINGS)
            time_stores(Path(folder))


if __name__ == "__main__":
    main()
