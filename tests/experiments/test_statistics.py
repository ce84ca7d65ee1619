import html
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from albl.experiments import area_under_curve, labels_to_reach, summary, win_tie_loss, write_report


def curves_of(scores, queries=(0, 1, 2), dataset="set"):
    """Build curves from {strategy: a list of scores for each seed}."""
    return pd.DataFrame(
        {"dataset": dataset, "strategy": name, "backend": "native", "seed": seed}
        | {"queries": step, "accuracy": score, "seconds": step / 100}
        for name, runs in scores.items()
        for seed, points in enumerate(runs)
        for step, score in zip(queries, np.broadcast_to(points, len(queries)), strict=True)
    )


def test_area_weighs_each_batch_by_its_labels():
    curves = curves_of({"a": [[0.1, 0.5, 0.8]]}, queries=(0, 4, 6))
    assert area_under_curve(curves[::-1])["area"].item() == pytest.approx((4 * 0.5 + 2 * 0.8) / 6)


def test_intervals_are_scipys():
    a, b = [0.70, 0.81, 0.66, 0.90], [0.68, 0.80, 0.61, 0.88]
    line = summary(curves_of({"a": a, "b": b}), baseline="b").iloc[0]
    assert [line["low"], line["high"]] == pytest.approx(
        list(stats.ttest_1samp(a, 0).confidence_interval())
    )
    assert [line["difference_low"], line["difference_high"]] == pytest.approx(
        list(stats.ttest_rel(a, b).confidence_interval())
    )


def test_one_run_has_no_interval():
    line = summary(curves_of({"a": [0.7]})).iloc[0]
    assert line["mean"] == pytest.approx(0.7)
    assert np.isnan(line["low"])


def test_labels_to_reach_a_score_or_a_strategy():
    curves = curves_of({"fast": [[0.5, 0.7, 0.9], [0.5, 0.9, 0.9]], "slow": [[0.5, 0.6, 0.8]] * 2})
    assert list(labels_to_reach(curves, "slow")["queries"]) == [1, 2]
    assert labels_to_reach(curves, 0.85)["queries"].tolist() == pytest.approx(
        [2, np.nan], nan_ok=True
    )


def test_win_tie_loss_counts_data_sets():
    ours = np.array([0.6, 0.7, 0.8])
    shifts = [[-0.1, -0.11, -0.1], [-0.2, -0.2, -0.21], [0.1, -0.1, 0], [0.1, 0.11, 0.1]]
    curves = pd.concat(
        curves_of({"ours": ours, "theirs": ours + shift}, dataset=str(shift)) for shift in shifts
    )
    assert win_tie_loss(curves, "ours").to_dict("records") == [
        {"rival": "theirs", "wins": 2, "ties": 1, "losses": 1}
    ]


def test_mistakes_are_named():
    curves = curves_of({"a": [0.5, 0.6]})
    with pytest.raises(ValueError, match="unknown metric 'auc'"):
        summary(curves, "auc")
    with pytest.raises(ValueError, match="no curves of 'b'"):
        win_tie_loss(curves, "b")
    with pytest.raises(ValueError, match="a on set with seed 0 appears more than once"):
        summary(pd.concat([curves, curves]))


def test_report_stands_alone_and_keeps_names_as_text(tmp_path):
    scores = {"<i>$\\nope$": [0.7, 0.8], "_base": [0.6, 0.7]}
    curves = pd.concat(curves_of(scores, dataset=name) for name in ("<script>", "心臓"))
    write_report(curves, tmp_path / "report.html", baseline="_base")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count('src="data:image/png') == page.count("src=") == 2
    assert "<script>" not in page
    assert "<i>" not in page
    assert "<h2>心臓</h2>" in page
    assert "+10.0 [+10.0, +10.0]" in page


def test_a_curve_that_falls_back_has_not_reached_the_mark():
    scores = {"lucky": [[0.9, 0.6, 0.8, 0.9]], "fading": [[0.9, 0.9, 0.9, 0.7]]}
    needed = labels_to_reach(curves_of(scores, queries=range(4)), 0.8)["queries"]
    assert needed.tolist() == pytest.approx([2, np.nan], nan_ok=True)


def test_between_its_steps_a_run_with_costs_keeps_its_score():
    curves = curves_of({"a": [[0.5, 0.7, 0.9], [0.5, 0.5, 0.9]]}).assign(cost=[0, 1, 9, 0, 2, 4])
    assert labels_to_reach(curves, 0.6)["cost"].item() == 1
    assert labels_to_reach(curves, 0.8)["cost"].item() == 4


def test_the_report_explains_its_tests_and_describes_each_figure(tmp_path):
    scores = {"blend": [0.7, 0.8], "b": [0.6, 0.65], "random": [0.5, 0.7]}
    curves = pd.concat(
        curves_of(scores, dataset=name).assign(label_noise=noise)
        for name in ("one", "two")
        for noise in (0, 0.1)
    )
    curves["p_quire"] = np.where(curves["strategy"] == "blend", 0.25, np.nan)
    write_report(curves, tmp_path / "report.html", baseline="random")
    page = html.unescape((tmp_path / "report.html").read_text(encoding="utf-8"))
    texts = re.findall('alt="(.*?)"', page)
    assert len(set(texts)) == len(texts) == 2 + 2 * 2 * 2
    assert "two, with 10% wrong answers. At the end: blend 75.0%, b 62.5%," in texts[-2]
    assert texts[-1].endswith("quire 25%.")
    assert "clear if a paired t-test" in page
    assert "this far apart in 13.5% of such comparisons" in page  # exp(-4 / 2)
    assert "called its experts" in page
    assert "<dt>quire</dt>" in page
