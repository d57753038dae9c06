import os
import signal
import sys
from pathlib import Path

import bitfold
import numpy as np
import pytest
from frameworks import field, largest_error

distributed = pytest.importorskip("distributed")
zarr = pytest.importorskip("zarr")

EXAMPLES = str(Path(__file__).parents[2] / "examples")


class DieWhileWriting(distributed.WorkerPlugin):
    """The first worker to start on a shard once a few are written is killed with no warning."""

    def __init__(self, target, marker):
        self.target, self.marker = target, marker

    def transition(self, key, start, finish, **_):
        if finish == "executing" and "store" in str(key) and len(list(self.target.glob("c/*/*/*"))) >= 3:
            try:
                self.marker.touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


def test_the_result_is_whole_after_a_worker_is_killed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    import dask_to_zarr

    values = field((100, 120, 130)) * np.linspace(1, 50, 100, dtype="f4")[:, None, None]
    values[:40, :50], values[70, 3] = -9999, 1e30
    source = zarr.create_array(
        tmp_path / "source",
        data=values,
        chunks=(32, 32, 64),
        attributes={"_FillValue": -9999},
        dimension_names=list("zyx"),
    )
    target, marker = tmp_path / "target", tmp_path / "killed"
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(processes=True, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        client.register_plugin(DieWhileWriting(target, marker))
        bound, error = dask_to_zarr.compress(source, str(target), 1e-3, shard_values=1 << 16)
    assert marker.exists()
    assert bound == bitfold.info(bitfold.compress(values, range_error=1e-3, fill_value=-9999)).abs_error
    stored = zarr.open_array(target)
    assert 0 < largest_error(values, stored[:]) == error <= bound < 3
    assert np.array_equal(stored[:] == -9999, values == -9999)
    assert (stored.shards, stored.metadata.dimension_names) == ((32, 32, 64), ("z", "y", "x"))


def test_the_example_notices_a_value_that_is_lost(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    from dask_to_zarr import largest_error

    values = np.array([1, np.nan, np.inf])
    assert largest_error(values, values) == 0
    assert not largest_error(values, np.array([1, 0, np.inf])) <= 1e300
