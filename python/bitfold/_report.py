"""`bitfold.report`: what each bound would give, as a table and a picture."""

import io
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._frames import compress, decompress
from ._homes import locate
from ._options import Level
from ._range import resolve_range_error

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_USUAL_FRACTIONS = (1e-2, 1e-3, 1e-4, 1e-5)
_LEAST_MARK = 2.0**60
_VALUES_AT_ONCE = 1 << 20
# A picture has no more points along an axis.
_MOST_SHOWN = 2048


@dataclass(frozen=True)
class Trial:
    abs_error: float
    ratio: float
    largest_error: float
    rms_error: float


@dataclass(frozen=True)
class Report:
    """It prints as a table, and a notebook shows its figure."""

    trials: tuple[Trial, ...]
    figure: "Figure"

    def save(self, path: str | os.PathLike[str]) -> None:
        self.figure.savefig(path)

    def __str__(self) -> str:
        rows = [("abs_error", "ratio", "largest error", "RMS error")]
        rows += [tuple(f"{value:.4g}" for value in vars(trial).values()) for trial in self.trials]  # type: ignore[misc]
        return "\n".join("".join(f"{cell:>15}" for cell in row) for row in rows)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.figure.savefig(picture, format="png")
        return picture.getvalue()


def report(
    array: Any,
    bounds: Sequence[float] | None = None,
    *,
    show: float | None = None,
    fill_value: float | None = None,
    level: Level = "fast",
) -> Report:
    """Compresses a float array under each bound, and draws ratio against error and a slice beside its error.

    Args:
        bounds: Absolute errors. By default, 1e-2 to 1e-5 of the array's range.
        show: The bound whose error is drawn, which joins the others. By default the loosest.
    """
    from ._report_figure import draw

    home, array = locate(array)
    original = home.to_numpy(array)
    if bounds is None:
        width = resolve_range_error(array, 1, fill_value=fill_value) or 1
        bounds = [fraction * width for fraction in _USUAL_FRACTIONS]
    errors = sorted({*map(float, bounds), *([] if show is None else [float(show)])}, reverse=True)
    if not errors or errors[-1] <= 0 or original.size == 0:
        raise ValueError("a report needs an array with values, and one or more bounds above 0")
    show = errors[0] if show is None else float(show)

    trials = []
    for error in errors:
        frame = compress(array, abs_error=error, fill_value=fill_value, level=level)
        decoded = decompress(frame, like=np.empty(0))
        trials.append(Trial(error, original.nbytes / len(frame), *_errors(original, decoded, fill_value)))
        if error == show:
            values, where = _slice_of(original, fill_value)
            difference = _slice_of(decoded, fill_value)[0] - values
    return Report(tuple(trials), draw(trials, show, values, difference, where))


def _counted(values: NDArray[Any], fill_value: float | None) -> NDArray[np.float64]:
    """With NaN for all that is missing, and for undeclared marks such as 1e20, which return exactly."""
    wide = values.astype(np.float64)
    fill = math.nan if fill_value is None else float(values.dtype.type(fill_value))
    return np.where((np.abs(wide) < _LEAST_MARK) & (wide != fill), wide, np.nan)


def _errors(original: NDArray[Any], decoded: NDArray[Any], fill_value: float | None) -> tuple[float, float]:
    largest, squares, count = 0.0, 0.0, 0
    for start in range(0, original.size, _VALUES_AT_ONCE):
        part = slice(start, start + _VALUES_AT_ONCE)
        errors = np.abs(_counted(original.flat[part], fill_value) - decoded.flat[part].astype(np.float64))
        errors = errors[~np.isnan(errors)]
        largest, squares, count = (
            max(largest, errors.max(initial=0)),
            squares + errors @ errors,
            count + errors.size,
        )
    return float(largest), math.sqrt(squares / max(count, 1))


def _slice_of(array: NDArray[Any], fill_value: float | None) -> tuple[NDArray[np.float64], str]:
    """The middle one across the two longest axes, and its index as text."""
    longest = [axis for axis in np.argsort(array.shape, kind="stable")[-2:] if array.shape[axis] > 1]
    steps = [-(-extent // _MOST_SHOWN) for extent in array.shape]
    key = [
        slice(None, None, steps[axis]) if axis in longest else extent // 2
        for axis, extent in enumerate(array.shape)
    ]
    words = [
        str(entry) if isinstance(entry, int) else ":" if entry.step == 1 else f"::{entry.step}"
        for entry in key
    ]
    return _counted(np.atleast_1d(array[tuple(key)]), fill_value), f"[{', '.join(words)}]"
