"""Figures as PNG bytes. No pyplot, so that no window opens and no global state changes."""

import io
import math
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from albl.experiments._scores import ESTIMATES, METRICS

Panel = Callable[[Axes], None]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLORS = {
    "albl": "#D55E00",
    "uncertain": "#009E73",
    "quire": "#CC79A7",
    "psds": "#0072B2",
    "random": "#8C8C8C",
    "auto": "#000000",
    "coverage": "#E69F00",
    "comb": "#56B4E9",
    "albl-train": "#5D3A9B",
}
_SPARE = ("#882255", "#999933", "#332288", "#44AA99", "#AA4499", "#663300", "#88CCEE")
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.xmargin": 0,
    "grid.color": "#E8E8E8",
    "legend.fontsize": 9,
    "legend.edgecolor": "none",
}


def grid(panels: Sequence[Panel]) -> bytes:
    """Draw panels of one size, three to a line."""
    columns, lines = min(3, len(panels)), math.ceil(len(panels) / 3)
    width, height = (5, 3.8) if columns == 3 else (7, 4.8)
    places = np.arange(lines * columns).reshape(lines, columns).tolist()
    return _render(panels, places, width * columns, height * lines)


def _render(panels: Sequence[Panel], places: Any, width: float, height: float) -> bytes:
    """Draw each panel over the cells of ``places`` that hold its position."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(width, height))
        figure.set_layout_engine("constrained", hspace=0.06, wspace=0.04)
        for position, axes in figure.subplot_mosaic(places).items():
            if position < len(panels):
                panels[position](axes)
            else:
                axes.set_axis_off()
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=120)
    return png.getvalue()


def colors_of(names: Sequence[str]) -> dict[str, Any]:
    spare = cycle(_SPARE)
    return {name: _COLORS.get(name) or next(spare) for name in dict.fromkeys(names)}


def expert_columns(curves: pd.DataFrame) -> list[str]:
    return list(curves.filter(regex="^p_").dropna(axis="columns", how="all").columns)


def comparison(curves: pd.DataFrame, metric: str) -> bytes:
    """Draw one data set's learning curves and, beside them, whom each blend trusted."""
    experts = [column.removeprefix("p_") for column in expert_columns(curves)]
    colors = colors_of([*curves["strategy"].unique(), *experts])
    panels: list[Panel] = [partial(learning_curves, curves=curves, metric=metric, colors=colors)]
    for name, runs in curves.groupby("strategy", sort=False):
        if expert_columns(runs):
            title = f"{name}: probability of each expert"
            panels.append(partial(probabilities, curves=runs, title=title, colors=colors))
    places = [[0, 0, blend] for blend in range(1, len(panels))] or [[0]]
    return _render(panels, places, 13 if len(panels) > 1 else 9, max(5.5, 3 * len(places)))


def learning_curves(
    axes: Axes,
    curves: pd.DataFrame,
    metric: str = "accuracy",
    colors: dict[str, Any] | None = None,
    x: str = "queries",
    titles: dict[str, str] | None = None,
    bands: bool = True,
) -> None:
    """Plot each strategy's mean, with a band of one standard error."""
    colors = colors or colors_of(list(curves["strategy"].unique()))
    for name, runs in curves.groupby("strategy", sort=False):
        bold = name in ("albl", "auto")
        _mean_line(axes, runs.groupby(x)[metric], name, colors[name], bold, bands or bold)
    dataset = curves["dataset"].iloc[0]
    _finish(axes, titles[dataset] if titles else dataset, x, f"test {METRICS[metric]}")


def probabilities(
    axes: Axes, curves: pd.DataFrame, colors: dict[str, Any], title: str = "", x: str = "queries"
) -> None:
    columns = expert_columns(curves)
    for column in columns:
        name = column.removeprefix("p_")
        _mean_line(axes, curves.groupby(x)[column], name, colors[name])
    axes.set_ylim(0, min(1.02, max(2 / len(columns), 1.3 * axes.get_ylim()[1])))
    _finish(axes, title or curves["dataset"].iloc[0], x, "probability")


def estimates(axes: Axes, curves: pd.DataFrame, x: str) -> None:
    """Plot the three rewards beside the test accuracy that they stand in for."""
    _mean_line(axes, curves.groupby(x)["accuracy"], "test accuracy", "black", bold=True)
    for (column, name), blend in zip(
        ESTIMATES.items(), ("albl", "comb", "albl-train"), strict=True
    ):
        _mean_line(axes, curves.groupby(x)[column], name, _COLORS[blend])
    _finish(axes, curves["dataset"].iloc[0], x, "accuracy or its estimate")


def zoom_past(axes: Axes, start: float) -> None:
    """Fit the vertical axis to the lines from ``start`` on, past the first steep rise."""
    points = np.concatenate([line.get_xydata() for line in axes.get_lines()])
    shown = points[points[:, 0] >= start, 1]
    low, high = np.nanmin(shown), np.nanmax(shown)
    room = max(high - low, 0.01)
    axes.set_ylim(low - 0.3 * room, high + 0.12 * room)


def ramp(count: int) -> list[Any]:
    return list(matplotlib.colormaps["viridis"](np.linspace(0, 0.85, count)))


def _mean_line(
    axes: Axes, groups: Any, name: str, color: Any, bold: bool = False, band: bool = True
) -> None:
    mean, error = groups.mean(), groups.sem()
    if band:
        axes.fill_between(
            mean.index, mean - error, mean + error, color=color, alpha=0.1, linewidth=0
        )
    marker = "o" if mean.count() < 15 else None
    style: Any = {"linewidth": 2.2, "zorder": 3} if bold else {"linewidth": 1.3}
    axes.plot(mean.index, mean, color=color, label=name, marker=marker, markersize=3, **style)


def _finish(axes: Axes, title: str, x: str, y: str) -> None:
    names = {"queries": "labels asked for", "percent": "% of the unlabelled pool asked for"}
    axes.set(title=title, xlabel=names[x], ylabel=y)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:zg}%")
    # Named afterwards, because a legend drops a name that starts with "_".
    lines = axes.get_lines()
    legend = axes.legend(lines, ["?"] * len(lines), loc="best", ncols=2)
    for entry, line in zip(legend.get_texts(), lines, strict=True):
        entry.set_text(str(line.get_label()))
