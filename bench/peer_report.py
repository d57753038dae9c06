"""What the scripts that time peers have in common: the median of rounds, and the table."""

import statistics
from collections.abc import Callable, Sequence

Figures = dict[str, float]


def measure(round_trip: Callable[[], Figures], bitfold: Figures, repeats: int) -> Figures:
    """The medians, but the worst count of wrong values; and bitfold's rates as multiples of the peer's."""
    rounds = [round_trip() for _ in range(repeats)]
    figures = {name: statistics.median(one[name] for one in rounds) for name in rounds[0]}
    figures["outside"] = max(one["outside"] for one in rounds)
    for way in ("enc", "dec"):
        figures[f"bitfold {way} x"] = bitfold[f"{way} GB/s"] / figures[f"{way} GB/s"]
    return figures


def print_row(name: str, codec: str, cells: Sequence[str]) -> None:
    print((f"{name:46}{codec:16}" + "".join(f"{cell:>15}" for cell in cells)).rstrip(), flush=True)


def print_figures(name: str, codec: str, figures: Figures, headings: Sequence[str]) -> None:
    def digits(value: float) -> str:
        return f"{value:.0f}" if value >= 100 else f"{value:.3g}"

    print_row(name, codec, [digits(figures[heading]) if heading in figures else "" for heading in headings])
