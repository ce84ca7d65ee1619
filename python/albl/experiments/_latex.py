"""Results as a table for a paper."""

import pandas as pd

from albl.experiments._conditions import describe_condition
from albl.experiments._curves import by_condition, default_metric
from albl.experiments._metrics import scale_of
from albl.experiments._ranks import average_ranks, mean_areas, paired_areas, ranks_of

_SPECIAL = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\\": r"\textbackslash{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"[": "{[}", "*": "{*}", "\n": " "}  # After \\, the first two would be read as its options.
)


def latex_table(curves: pd.DataFrame, metric: str | None = None) -> str:
    """Return a ``tabular`` of data sets by strategies, for each estimator and protocol.

    A cell holds the mean area and its standard error; a line's best is bold. The last line holds
    the average ranks. It needs the package booktabs.
    """
    metric = metric or default_metric(curves)
    average_ranks(curves, metric)  # Names what is missing.
    tables = []
    for condition, runs in by_condition(curves):
        about = [f"Mean {scale_of(metric).title}", describe_condition(condition)]
        tables.append(f"% {_text(', '.join(filter(None, about)))}\n{_tabular(runs, metric)}")
    return "\n".join(tables)


def _tabular(curves: pd.DataFrame, metric: str) -> str:
    scale, means = scale_of(metric), mean_areas(curves, metric)
    errors = paired_areas(curves, metric).groupby("dataset").sem()
    ranks = ranks_of(means, metric).set_index("strategy")["rank"]
    lines = [_line("data set", [_text(name) for name in ranks.index]), r"\midrule"]
    for dataset, scores in means[ranks.index].iterrows():
        cells, best = [], scale.sign * (scale.sign * scores).max()
        for name, score in scores.items():
            mean, error = scale.text(score), errors.at[dataset, name]
            mean = rf"\mathbf{{{mean}}}" if score == best else mean
            cells.append(f"${mean}$" if pd.isna(error) else rf"${mean} \pm {scale.text(error)}$")
        lines.append(_line(dataset, cells))
    if len(means) > 1:
        lines += [r"\midrule", _line("average rank", [f"${rank:.2f}$" for rank in ranks])]
    begin = rf"\begin{{tabular}}{{l{'r' * len(ranks)}}}"
    return "\n".join([begin, r"\toprule", *lines, r"\bottomrule", r"\end{tabular}", ""])


def _line(title: object, cells: list[str]) -> str:
    return " & ".join([_text(title), *cells]) + r" \\"


def _text(name: object) -> str:
    return str(name).translate(_SPECIAL)
