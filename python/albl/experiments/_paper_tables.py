"""The paper's Table 1, and the numbers behind its figures."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from albl.experiments._figures import expert_columns
from albl.experiments._metrics import scale_of
from albl.experiments._scores import ESTIMATES
from albl.experiments._statistics import LEVEL, summary, t_test
from albl.experiments._tables import differences

EXPERTS = ("random", "uncertain", "psds", "quire")
SIBLINGS = ("comb", "albl-train")
PAIRS = {"breast": ("uncertain", "quire"), "diabetes": ("psds", "uncertain")}
PAIR_BLEND = "albl-pair"
RATIOS = {f"fixed {a}:{10 - a}": [a / 10, (10 - a) / 10] for a in (10, 8, 6, 5, 4, 2, 0)}
ESTIMATED = ("diabetes", "heart")

_PERCENTS = (5, 10, 15, 20, 30, 40, 50)
_RANKS = ("1st", "2nd", "3rd", "4th")
_OUTCOMES = ("win", "tie", "loss")
PUBLISHED = pd.DataFrame(
    [
        ["1st", "1/5/0", "1/5/0", "1/4/1", "0/5/1", "0/6/0", "0/6/0", "0/6/0", "3/37/2"],
        ["2nd", "2/4/0", "1/5/0", "1/5/0", "0/5/1", "1/5/0", "1/5/0", "0/6/0", "6/35/1"],
        ["3rd", "2/4/0", "1/5/0", "1/5/0", "1/5/0", "2/4/0", "1/5/0", "2/4/0", "10/32/0"],
        ["4th", "4/2/0", "4/2/0", "3/3/0", "2/4/0", "4/2/0", "4/2/0", "4/2/0", "25/17/0"],
        ["total", "9/15/0", "7/17/0", "6/17/1", "3/19/2", "7/17/0", "6/18/0", "6/18/0", "44/121/3"],
    ],
    columns=["rank", *(f"{percent}%" for percent in _PERCENTS), "total"],
)


def comparisons(
    curves: pd.DataFrame, contender: str = "albl", *, paired: bool = False
) -> pd.DataFrame:
    """Test a strategy against each expert, on each data set, at each of Table 1's percentages.

    The contender may also be a rank, such as "1st": whichever expert holds it at that point.
    """
    lines = []
    for dataset, percent, scores in _checkpoints(curves):
        ranked = scores[list(EXPERTS)].mean().sort_values(ascending=False, kind="stable")
        by_rank = dict(zip(_RANKS, ranked.index, strict=True))
        ours = scores[by_rank.get(contender, contender)]
        for rank, expert in by_rank.items():
            p_value = t_test(ours, scores[expert], paired)
            outcome = "win" if ours.mean() > ranked[expert] else "loss"
            lines.append(
                {"dataset": dataset, "percent": percent, "rank": rank, "expert": expert}
                | {"accuracy": ours.mean(), "expert_accuracy": ranked[expert], "p_value": p_value}
                | {"outcome": outcome if p_value < 1 - LEVEL else "tie"}
            )
    return pd.DataFrame(lines)


def _checkpoints(curves: pd.DataFrame) -> Iterator[tuple[str, int, pd.DataFrame]]:
    """Yield the accuracies, seeds by strategies, at the step nearest to each percentage."""
    for dataset, runs in curves.groupby("dataset", sort=False):
        steps = np.unique(runs["percent"])
        for percent in _PERCENTS:
            there = runs[runs["percent"] == steps[np.abs(steps - percent).argmin()]]
            yield dataset, percent, there.pivot(index="seed", columns="strategy", values="accuracy")


def tally(tests: pd.DataFrame) -> str:
    return "/".join(str((tests["outcome"] == outcome).sum()) for outcome in _OUTCOMES)


def table_1(tests: pd.DataFrame) -> pd.DataFrame:
    """Count wins, ties and losses by rank and percentage, laid out as in the paper."""
    lines = [
        [rank, *(tally(part) for _, part in line.groupby("percent")), tally(line)]
        for rank, line in [*tests.groupby("rank"), ("total", tests)]
    ]
    return pd.DataFrame(lines, columns=PUBLISHED.columns)


def other_contenders(curves: pd.DataFrame) -> pd.DataFrame:
    """Give Table 1's total for others in ALBL's place, and under a paired test."""
    names = {name: name for name in ("albl", *SIBLINGS, *EXPERTS)}
    names["1st"] = "the best expert at each point, in hindsight"
    lines = [
        [name, *(tally(comparisons(curves, key, paired=paired)) for paired in (False, True))]
        for key, name in names.items()
    ]
    return pd.DataFrame(lines, columns=["in ALBL's place", "two-sample test", "paired test"])


def mean_accuracies(curves: pd.DataFrame) -> pd.DataFrame:
    scores = summary(curves)
    return _by_dataset(scores.assign(cell=(100 * scores["mean"]).map("{:.1f}".format)))


def gains_over(curves: pd.DataFrame, blend: str) -> pd.DataFrame:
    """Give each other strategy's mean accuracy less the blend's, with its paired interval."""
    scores = summary(curves, baseline=blend)
    scores = scores[scores["strategy"] != blend]
    return _by_dataset(scores.assign(cell=differences(scores, scale_of("accuracy"))))


def _by_dataset(scores: pd.DataFrame) -> pd.DataFrame:
    cells = scores.pivot(index="dataset", columns="strategy", values="cell")
    ordered = cells.loc[scores["dataset"].unique(), scores["strategy"].unique()]
    return ordered.rename_axis(columns=None).reset_index()


def last_probabilities(curves: pd.DataFrame) -> pd.DataFrame:
    """Give each expert's probability at the last question: the mean of the runs, and the range."""
    last = curves.groupby(["dataset", "seed"], sort=False)[expert_columns(curves)].last()
    cells = last.groupby("dataset", sort=False).agg(
        lambda p: f"{p.mean():.2f} ({p.min():.2f} to {p.max():.2f})"
    )
    return cells.rename(columns=lambda name: name.removeprefix("p_")).reset_index()


def estimate_errors(curves: pd.DataFrame) -> pd.DataFrame:
    """Give each estimate less the test accuracy, over all steps of all runs, in points."""
    asked = curves[curves["queries"] > 0]
    errors = 100 * asked[list(ESTIMATES)].sub(asked["accuracy"], axis="index")
    cells = errors.groupby(asked["dataset"], sort=False).agg(_mean_and_spread)
    return cells.rename(columns=ESTIMATES).reset_index()


def _mean_and_spread(errors: Any) -> str:
    return f"{errors.mean():+.1f} (s.d. {errors.std():.1f})"


def select(curves: pd.DataFrame, strategies: Sequence[str]) -> pd.DataFrame:
    return curves[curves["strategy"].isin(strategies)]
