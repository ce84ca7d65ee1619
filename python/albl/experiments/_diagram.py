"""The critical-difference diagram: average ranks, with bars over those that are level."""

import os
from collections.abc import Sequence
from functools import partial
from itertools import combinations
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes

from albl.experiments import _figures
from albl.experiments._conditions import describe_condition
from albl.experiments._curves import by_condition, default_metric
from albl.experiments._ranks import average_ranks, clear_leads, mean_areas, ranks_of


def write_diagram(
    curves: pd.DataFrame, path: str | os.PathLike[str], metric: str | None = None
) -> None:
    """Write a critical-difference diagram, in the format of the suffix: .png, .pdf or .svg.

    A bar joins strategies of which no two differ at 5%, by Wilcoxon's test with Holm's correction.
    Each estimator and protocol gets a panel.
    """
    metric = metric or default_metric(curves)
    average_ranks(curves, metric)  # Names what is missing.
    Path(path).write_bytes(diagram(curves, metric, Path(path).suffix[1:].lower() or "png"))


def diagram(curves: pd.DataFrame, metric: str, file_format: str = "png") -> bytes:
    panels, most_lines = [], 0.0
    for condition, runs in by_condition(curves):
        areas = mean_areas(runs, metric)
        ranks = ranks_of(areas, metric).set_index("strategy")["rank"]
        bars = spans(list(ranks.index), set(map(frozenset, clear_leads(areas, metric))))
        title = ", ".join(filter(None, [describe_condition(condition), f"{len(areas)} data sets"]))
        panels.append(partial(_draw, ranks=ranks, bars=bars, title=title))
        most_lines = max(most_lines, len(ranks) + 3)
    return _figures.grid(
        panels, across=2, size=(6.0, 0.27 * most_lines + 0.4), file_format=file_format
    )


def spans(ranked: Sequence[str], apart: set[frozenset[str]]) -> list[tuple[int, int]]:
    """Return the first and last place of each longest stretch in which no two differ."""
    found: list[tuple[int, int]] = []
    for first in range(len(ranked)):
        last = max(
            end
            for end in range(first, len(ranked))
            if apart.isdisjoint(map(frozenset, combinations(ranked[first : end + 1], 2)))
        )
        if last > (found[-1][1] if found else first) and last > first:
            found.append((first, last))
    return found


def _draw(axes: Axes, ranks: pd.Series, bars: list[tuple[int, int]], title: str) -> None:
    count, left = len(ranks), (len(ranks) + 1) // 2
    for line, (first, last) in enumerate(bars, start=1):
        ends = ranks.iloc[first] - 0.006 * count, ranks.iloc[last] + 0.006 * count
        axes.plot(ends, [0.45 * line] * 2, color="black", linewidth=3.5, zorder=3, clip_on=False)
    top = 0.45 * len(bars) + 0.8
    for place, (name, rank) in enumerate(ranks.items()):
        depth = top + (place if place < left else count - 1.3 - place)  # Lines must not meet.
        edge, side = (1 - 0.03 * count, -1) if place < left else (1.03 * count, 1)
        axes.plot([rank, rank, edge], [0, depth, depth], color="#666", linewidth=1, clip_on=False)
        axes.annotate(
            f"{name}  {rank:.2f}" if side < 0 else f"{rank:.2f}  {name}",
            (edge, depth),
            (3 * side, 0),
            textcoords="offset points",
            horizontalalignment="right" if side < 0 else "left",
            verticalalignment="center",
            annotation_clip=False,
        )
    axes.set(xlim=(1, max(count, 2)), ylim=(top + left - 0.5, 0), yticks=[])
    axes.set_xticks(range(1, count + 1, 1 + count // 16))
    axes.set_title(title, fontsize=11)
    axes.set_xlabel("average rank; 1 is best", fontsize=9)
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.grid(False)
