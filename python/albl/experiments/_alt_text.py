"""What each figure of a report shows, for a reader who cannot see it."""

import pandas as pd

from albl.experiments._curves import drawn_axis
from albl.experiments._figures import AXES, blends_of, experts_of
from albl.experiments._metrics import scale_of


def of_panels(curves: pd.DataFrame, metric: str, subject: str) -> list[str]:
    """Describe one data set's learning curves, and then each blend's experts."""
    scale = scale_of(metric)
    ends = ", ".join(
        f"{name} {scale.text(_last(runs, metric))}{'%' * scale.is_share}"
        for name, runs in curves.groupby("strategy", sort=False)
    )
    texts = [
        f"Curves of {scale.title} by {AXES[drawn_axis(curves)]} on {subject}. At the end: {ends}."
    ]
    for name, runs in blends_of(curves).items():
        ends = ", ".join(f"{one} {_last(runs, f'p_{one}'):.0%}" for one in experts_of(runs))
        texts.append(f"Each expert's chance to choose for {name} on {subject}. At the end: {ends}.")
    return texts


def of_diagram(ranks: pd.DataFrame, subject: str) -> str:
    places = ", ".join(ranks["strategy"].astype(str) + " " + ranks["average rank"])
    return f"Diagram of the average ranks on {subject}, where 1 is best: {places}."


def _last(runs: pd.DataFrame, column: str) -> float:
    return float(runs.groupby("seed")[column].last().mean())
