"""Draws a report. It is the one module that needs matplotlib."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from numpy.typing import NDArray

if TYPE_CHECKING:
    from ._report import Trial


def draw(
    trials: Sequence["Trial"], shown: float, values: NDArray[Any], errors: NDArray[Any], where: str
) -> Figure:
    figure = Figure(figsize=(14, 4.2), dpi=100, layout="constrained")
    curve, left, right = figure.subplots(1, 3)
    _draw_ratios(curve, trials, shown)
    left.set_title(f"Original {where}")
    right.set_title(f"Decoded minus original, abs_error={shown:.3g}")
    if values.ndim == 1:
        left.plot(values, linewidth=0.7)
        right.plot(errors, ".", markersize=2)
        right.set_ylim(-1.1 * shown, 1.1 * shown)
        return figure
    for axes, image, style in (
        (left, values, {}),
        (right, errors, {"cmap": "RdBu_r", "vmin": -shown, "vmax": shown}),
    ):
        axes.set_facecolor("0.6")  # What is missing shows through.
        figure.colorbar(axes.imshow(image, aspect="auto", interpolation="nearest", **style), ax=axes)
    return figure


def _draw_ratios(axes: Axes, trials: Sequence["Trial"], shown: float) -> None:
    axes.loglog([trial.abs_error for trial in trials], [trial.ratio for trial in trials], "o-")
    for trial in trials:
        point = trial.abs_error, trial.ratio
        axes.annotate(f"{trial.ratio:.3g}", point, xytext=(-4, 7), textcoords="offset points", ha="right")
        if trial.abs_error == shown:
            axes.plot(*point, "o", markersize=12, fillstyle="none", color="C3")
    axes.set(title="Ratio against error", xlabel="abs_error", ylabel="Compression ratio")
    axes.margins(0.15)
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.tick_params(axis="y", which="minor", labelleft=False)
    axes.grid(which="both", alpha=0.25)
