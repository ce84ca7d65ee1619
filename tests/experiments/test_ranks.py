"""Statistics across data sets, and the sentence that a report opens with."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from albl import experiments
from albl.experiments._diagram import spans
from albl.experiments._statistics import holm
from albl.experiments._tables import rank_table
from albl.experiments._verdict import verdict

NOISE = np.random.default_rng(0).normal(0, 0.01, (12, 3))


def curves_of(scores, over="dataset", names="abc", metric="accuracy"):
    """Build flat curves from a line of scores for each data set, or for each seed."""
    return pd.DataFrame(
        {"dataset": 0, "seed": 0, over: line, "strategy": name, "queries": 1, metric: score}
        for line, of_line in enumerate(scores)
        for name, score in zip(names, of_line, strict=False)
    )


def test_ranks_share_ties_and_follow_the_metrics_direction():
    scores = [[0.9, 0.8, 0.7], [0.6, 0.6, 0.7]]
    ranks = experiments.average_ranks(curves_of(scores))
    assert list(zip(ranks["strategy"], ranks["rank"], strict=True)) == [
        ("a", 1.75),
        ("c", 2),
        ("b", 2.25),
    ]
    losses = experiments.average_ranks(curves_of(scores, metric="log_loss"), "log_loss")
    assert list(losses["strategy"]) == ["b", "c", "a"]


def test_a_seed_that_one_strategy_lacks_counts_for_none():
    curves = curves_of([[0.6, 0.7], [0.99]], over="seed")
    assert list(experiments.average_ranks(curves)["strategy"]) == ["b", "a"]


def test_the_tests_are_scipys():
    scores = np.array([0.7, 0.705, 0.72]) + NOISE
    friedman = experiments.friedman_test(curves_of(scores)).iloc[0]
    assert list(friedman) == pytest.approx([12, 3, *stats.friedmanchisquare(*scores.T)])
    tests = experiments.wilcoxon_tests(curves_of(scores))
    expected = [stats.wilcoxon(*scores.T[[i, j]]).pvalue for i, j in ((0, 1), (0, 2), (1, 2))]
    assert list(tests["p_value"]) == pytest.approx(expected)
    assert tests["p_holm"].min() == pytest.approx(3 * min(expected))


def test_holm_by_hand():
    assert list(holm([0.04, 0.01, 0.03, 0.6, 0.7])) == pytest.approx([0.12, 0.05, 0.12, 1, 1])


def test_equal_strategies_do_not_differ():
    curves = curves_of([[0.7] * 3] * 4)
    assert experiments.friedman_test(curves)["p_value"].item() == 1
    assert set(experiments.wilcoxon_tests(curves)["p_holm"]) == {1}


@pytest.mark.parametrize(
    ("apart", "bars"),
    [
        ([], [(0, 3)]),
        (["ac", "ad"], [(0, 1), (1, 3)]),
        (["bc"], [(0, 1), (2, 3)]),
        (["ab", "bc", "cd"], []),
    ],
)
def test_no_bar_joins_two_that_differ(apart, bars):
    assert spans("abcd", set(map(frozenset, apart))) == bars


@pytest.mark.parametrize("over", ["seed", "dataset"])
def test_the_answer(over):
    def answer(*levels, lines=12):
        return verdict(curves_of((levels + NOISE)[:lines], over), "accuracy", "c")

    assert answer(0.7, 0.8, 0.6).startswith("Use b: ")
    assert answer(0.7, 0.7, 0.6).startswith("No strategy is clearly ahead: ")
    assert answer(0.7, 0.7, 0.6).endswith("It is clearly ahead of c.")
    assert "clearly ahead of" not in answer(0.7, 0.7, 0.7)
    assert "cannot show a difference" in answer(0.7, 0.8, 0.6, lines=1 if over == "seed" else 5)


@pytest.mark.parametrize(("over", "more"), [("seed", "runs"), ("dataset", "data sets")])
def test_an_open_answer_says_what_to_do_next(over, more):
    def answer(names):
        scores = np.array([0.7, 0.7, 0.6]) + NOISE
        scores[:, 1] = scores[:, 0] + np.resize([-0.02, -0.02, 0.03], 12)  # An unsteady lead.
        return verdict(curves_of(scores, over, names), "accuracy", None)

    assert f"More {more} may tell them apart; until then, a is" in answer(["a", "b", "random"])
    assert f"does not pay to choose the rows; try more {more}" in answer(["random", "b", "c"])


def test_latex_marks_the_best_and_escapes_names():
    first = curves_of([[0.7, 0.8], [0.72, 0.84]], "seed", ["a_1", "b&c"]).assign(dataset="50%")
    table = experiments.latex_table(pd.concat([first, first.assign(dataset="[x]")])).splitlines()
    assert r"data set & b\&c & a\_1 \\" in table
    assert r"50\% & $\mathbf{82.0} \pm 2.0$ & $71.0 \pm 1.0$ \\" in table
    assert r"average rank & $1.00$ & $2.00$ \\" in table


def test_the_diagram_takes_the_format_of_its_suffix(tmp_path):
    experiments.write_diagram(curves_of(0.7 + NOISE), tmp_path / "ranks.pdf")
    assert (tmp_path / "ranks.pdf").read_bytes().startswith(b"%PDF")


def test_many_small_wins_do_not_outweigh_large_losses():
    gains = np.r_[np.linspace(0.001, 0.002, 17), np.linspace(-0.05, -0.1, 15)]
    curves = curves_of(np.c_[0.8 + gains, np.full(32, 0.8)])
    assert experiments.average_ranks(curves)["strategy"][0] == "a"
    assert "a has the best average rank on 32 data sets, but it loses to b" in verdict(
        curves, "accuracy", None
    )
    assert rank_table(curves, "accuracy", None)["clearly behind"].tolist() == ["b", ""]


def test_copies_of_one_run_show_no_difference():
    curves = curves_of([[0.8, 0.7]] * 5, over="seed")
    assert "count as one" in verdict(curves, "accuracy", "b")
    assert experiments.win_tie_loss(curves, "a")["ties"].tolist() == [1]


def test_runs_of_unequal_budgets_are_left_out_of_the_answer():
    curves = curves_of(0.7 + NOISE[:3, :2])
    curves.loc[0, "queries"] = 5
    assert "on 2 data sets" in (answer := verdict(curves, "accuracy", None))
    assert answer.endswith("That leaves out 0, where some strategy lacks an equal run.")
