"""Figures as bytes. No pyplot, so that no window opens and no global state changes."""

import io
import math
import textwrap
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

from albl.experiments._conditions import describe_condition
from albl.experiments._curves import axis_of, by_condition, by_step, conditions, drawn_axis
from albl.experiments._metrics import scale_of
from albl.experiments._ranks import paired_areas
from albl.experiments._scores import BEST_SHARE, ESTIMATES

Panel = Callable[[Axes], None]

AXES = {
    "queries": "labels asked for",
    "cost": "cost of the labels",
    "measured": "share of the pool measured",
    "percent": "% of the unlabelled pool asked for",
}
_TITLE_WIDTH = 60
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLORS = {
    "albl": "#D55E00",
    "uncertain": "#009E73",
    "quire": "#CC79A7",
    "psds": "#0072B2",
    "random": "#8C8C8C",
    "auto": "#000000",
    "best": "#0072B2",
    "coverage": "#E69F00",
    "comb": "#56B4E9",
    "albl-train": "#5D3A9B",
}
_SPARE = ("#882255", "#999933", "#332288", "#EE7733", "#AA4499", "#663300", "#88CCEE", "#EE3377")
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
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "legend.edgecolor": "none",
}


def grid(
    panels: Sequence[Panel],
    across: int = 3,
    size: tuple[float, float] | None = None,
    file_format: str = "png",
) -> bytes:
    """Draw panels of one size in inches, ``across`` to a line."""
    columns, lines = min(across, len(panels)), math.ceil(len(panels) / across)
    width, height = size or ((5, 3.8) if columns == 3 else (7, 4.8))
    places = np.arange(lines * columns).reshape(lines, columns).tolist()
    return _render(panels, places, width * columns, height * lines, file_format)


def _render(
    panels: Sequence[Panel], places: Any, width: float, height: float, file_format: str = "png"
) -> bytes:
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
        picture = io.BytesIO()
        figure.savefig(picture, format=file_format, dpi=120)
    return picture.getvalue()


def colors_of(names: Sequence[str]) -> dict[str, Any]:
    spare = cycle(_SPARE)
    return {name: _COLORS.get(name) or next(spare) for name in dict.fromkeys(names)}


def expert_columns(curves: pd.DataFrame) -> list[str]:
    return list(curves.filter(regex="^p_").dropna(axis="columns", how="all").columns)


def experts_of(curves: pd.DataFrame) -> list[str]:
    return [column.removeprefix("p_") for column in expert_columns(curves)]


def blends_of(curves: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {name: runs for name, runs in curves.groupby("strategy", sort=False) if experts_of(runs)}


def comparison(curves: pd.DataFrame, metric: str) -> bytes:
    """Draw each condition's learning curves or, if there is one, also whom each blend trusted."""
    if curves["dataset"].nunique() > 1 or conditions(curves):
        colors = colors_of(list(curves["strategy"].unique()))
        means = [one for of in by_condition(curves) for one in _to_draw(*of, metric)]
        draw = partial(learning_curves, metric=metric, colors=colors)
        return grid([partial(draw, curves=mean) for mean in means], across=2)
    panels = panels_of(curves, metric)
    places = [[0, 0, blend] for blend in range(1, len(panels))] or [[0]]
    return _render(panels, places, 13 if len(panels) > 1 else 9, max(5.5, 3 * len(places)))


def panels_of(curves: pd.DataFrame, metric: str) -> list[Panel]:
    """Return one data set's learning curves, and then whom each blend trusted."""
    colors = colors_of([*curves["strategy"].unique(), *experts_of(curves)])
    panels: list[Panel] = [partial(learning_curves, curves=curves, metric=metric, colors=colors)]
    for name, runs in blends_of(curves).items():
        title = f"{name}: {'which expert chooses the row' if len(name) < 15 else 'experts'}"
        panels.append(partial(probabilities, curves=runs, title=title, colors=colors))
    return panels


def _to_draw(condition: dict[str, Any], curves: pd.DataFrame, metric: str) -> list[pd.DataFrame]:
    """Return the mean of the data sets, or each of them if they do not share their axes."""
    if scale_of(metric).has_units or drawn_axis(curves) == "measured":
        parts = [runs for _, runs in curves.groupby("dataset", sort=False)]
    else:
        parts = [_mean_of_sets(curves, metric)]
    about = f", {describe_condition(condition)}" * bool(condition)
    return [part.assign(dataset=part["dataset"] + about) for part in parts]


def _mean_of_sets(curves: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Average each seed's curves over the data sets. One that ends early keeps its last score."""
    names = curves["dataset"].unique()
    if len(names) > 1 and len(paired := paired_areas(curves, metric)):  # Runs may have failed.
        curves = curves.merge(paired.index.to_frame(index=False))
        names = curves["dataset"].unique()
    wide = curves.pivot(
        index=axis_of(curves), columns=["strategy", "seed", "dataset"], values=metric
    )
    means = wide.ffill().T.groupby(["strategy", "seed"], sort=False).mean().stack().rename(metric)
    subject = names[0] if len(names) == 1 else f"mean of {len(names)} data sets"
    return means.reset_index().assign(dataset=subject)


def learning_curves(
    axes: Axes,
    curves: pd.DataFrame,
    metric: str = "accuracy",
    colors: dict[str, Any] | None = None,
    x: str | None = None,
    titles: dict[str, str] | None = None,
    bands: bool = True,
) -> None:
    """Plot each strategy's mean, with a band of one standard error."""
    colors, x = colors or colors_of(list(curves["strategy"].unique())), x or drawn_axis(curves)
    for name, runs in curves.groupby("strategy", sort=False):
        bold = name in ("albl", "auto")
        _mean_line(axes, by_step(runs, metric, x), name, colors[name], bold, bands or bold)
    dataset, scale = curves["dataset"].iloc[0], scale_of(metric)
    y = f"test {scale.title}" if scale.on_test_set else f"share of the best {BEST_SHARE:.0%} found"
    _finish(axes, titles[dataset] if titles else dataset, x, y, scale.is_share)


def probabilities(
    axes: Axes, curves: pd.DataFrame, colors: dict[str, Any], title: str = "", x: str | None = None
) -> None:
    columns, x = expert_columns(curves), x or drawn_axis(curves)
    for column in columns:
        name = column.removeprefix("p_")
        _mean_line(axes, by_step(curves, column, x), name, colors[name])
    axes.set_ylim(0, min(1.02, max(2 / len(columns), 1.3 * axes.get_ylim()[1])))
    _finish(axes, title or curves["dataset"].iloc[0], x, "probability")


def estimates(axes: Axes, curves: pd.DataFrame, x: str) -> None:
    """Plot the three rewards beside the test accuracy that they stand in for."""
    _mean_line(axes, by_step(curves, "accuracy", x), "test accuracy", "black", bold=True)
    for (column, name), blend in zip(
        ESTIMATES.items(), ("albl", "comb", "albl-train"), strict=True
    ):
        _mean_line(axes, by_step(curves, column, x), name, _COLORS[blend])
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
    axes: Axes, steps: pd.DataFrame, name: str, color: Any, bold: bool = False, band: bool = True
) -> None:
    mean, error = steps.mean(axis="columns"), steps.sem(axis="columns")
    if band:
        axes.fill_between(
            mean.index, mean - error, mean + error, color=color, alpha=0.1, linewidth=0
        )
    marker = "o" if mean.count() < 15 else None
    style: Any = {"linewidth": 2.2, "zorder": 3} if bold else {"linewidth": 1.3}
    axes.plot(mean.index, mean, color=color, label=name, marker=marker, markersize=3, **style)


def _as_percent(share: float, _: object) -> str:
    return f"{100 * share:zg}%"


def _finish(axes: Axes, title: str, x: str, y: str, is_share: bool = True) -> None:
    is_count = x in ("queries", "percent")
    axes.set(title=textwrap.fill(title, _TITLE_WIDTH), xlabel=AXES[x], ylabel=y)
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=is_count, steps=[1, 2, 5, 10]))
    if x == "measured":
        axes.xaxis.set_major_formatter(_as_percent)
    axes.yaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    if is_share:
        axes.yaxis.set_major_formatter(_as_percent)
    # Named afterwards, because a legend drops a name that starts with "_".
    lines = axes.get_lines()
    legend = axes.legend(lines, ["?"] * len(lines), loc="best", ncols=2)
    for entry, line in zip(legend.get_texts(), lines, strict=True):
        entry.set_text(str(line.get_label()))
