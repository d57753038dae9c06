import bitfold
import numpy as np
import pytest
from frameworks import field, largest_error

pytest.importorskip("matplotlib")


def test_a_report_has_the_figures_of_real_frames(side, tmp_path):
    values = field((9, 60, 80))
    report = bitfold.report(side.put(values), bounds=[0.001, 0.1], show=0.01)
    assert [trial.abs_error for trial in report.trials] == [0.1, 0.01, 0.001]
    for trial in report.trials:
        frame = bitfold.compress(values, abs_error=trial.abs_error)
        assert trial.ratio == values.nbytes / len(frame)
        assert 0 < trial.rms_error < trial.largest_error == largest_error(values, bitfold.decompress(frame))
    original, error = (axes.images[0].get_array() for axes in report.figure.axes[1:3])
    assert np.array_equal(original, values[4])
    assert 0.009 < np.abs(error).max() <= 0.01
    assert len(str(report).splitlines()) == 4
    report.save(tmp_path / "report.png")
    assert (tmp_path / "report.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "values", [field((5000,)), np.ones((3, 3)), np.full((4, 1, 5), np.nan), np.float32(2)]
)
def test_any_float_array_gets_a_picture(values):
    report = bitfold.report(values)
    assert len(report.trials) == 4
    assert report._repr_png_().startswith(b"\x89PNG")
