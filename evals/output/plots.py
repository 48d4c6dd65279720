"""The ablation as bars, like the paper's Figure 3, and each sweep as a line, like its Table 4."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .summary import EvalSummary, Rate

BASELINE, OTHER = "#1f5fa8", "#9db7d5"
SYMBOLS = {"delta": "δ", "tau": "τ"}


def write_plots(summary: EvalSummary, swept: set[str], folder: Path) -> list[str]:
    """Writes the plots, and returns their names. `swept` holds the arms that exist only as points of a sweep."""
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure
    except ImportError:
        return []
    arms = {name: arm for name, arm in summary.arms.items() if name not in swept}
    figures = {}
    # A dollar sign in an arm's name is no formula.
    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        if arms:
            figures["ablation.svg"] = figure = Figure(figsize=(7, 1.3 + 0.35 * len(arms)), layout="constrained")
            _bars(figure.subplots(), list(arms), list(arms.values()))
        if summary.sweeps:
            figures["sweeps.svg"] = figure = Figure(figsize=(3.6 * len(summary.sweeps), 3), layout="constrained")
            row = figure.subplots(1, len(summary.sweeps), squeeze=False)[0]
            for axes, (setting, points) in zip(row, summary.sweeps.items(), strict=True):
                _line(axes, setting, points)
        for name, figure in figures.items():
            figure.suptitle(summary.suite, fontsize=10)
            figure.savefig(folder / name, metadata={"Date": None})
    return list(figures)


def _heights(rates: Sequence[Rate]) -> tuple[list[float], list[list[float]]]:
    errors = [[100 * abs(rate.interval[end] - rate.rate) for rate in rates] for end in (0, 1)]
    return [100 * rate.rate for rate in rates], errors


def _bars(axes: Any, names: list[str], rates: Sequence[Rate]) -> None:
    heights, errors = _heights(rates)
    bars = axes.barh(names, heights, xerr=errors, color=[BASELINE, *[OTHER] * (len(names) - 1)], capsize=3)
    axes.bar_label(bars, [f"{rate.passed}/{rate.tasks}" for rate in rates], padding=4, fontsize=8)
    axes.invert_yaxis()
    axes.set(xlim=(0, 112), xticks=range(0, 101, 20), xlabel="success %, with 95% intervals")


def _line(axes: Any, setting: str, points: dict[str, Rate]) -> None:
    heights, errors = _heights(list(points.values()))
    axes.errorbar(list(points), heights, yerr=errors, color=BASELINE, marker="o", capsize=3)
    tasks = next(iter(points.values())).tasks
    axes.set(ylim=(-3, 103), xlabel=SYMBOLS.get(setting, setting), ylabel=f"success % of {tasks} tasks")
