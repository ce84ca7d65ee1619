"""A blend with the user's own rule or reward."""

import copy
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

from albl import ALBL, ActiveLearner, Auto, Blend, experiments
from support import LastRow, LastRows, blobs, margin_of_row, one_per_class, only, run, thompson

X, y = blobs(80, classes=3)
KNOWN = one_per_class(y)
EXPERTS = ["uncertain", "random"]
LABELS = {
    "classes": y,
    "tags": np.array([frozenset(np.flatnonzero(row > 0).tolist()) for row in X]),
    "number": X[:, 0] + np.sin(X[:, 1]),
}


def even(past, rng):
    return np.full(past.n_experts, 1 / past.n_experts)


def training_accuracy(pool, row):
    return np.mean(pool.model.predict(pool.X[pool.labeled]) == pool.labels)


def test_the_rule_sees_the_answered_draws_and_its_probabilities_are_the_historys():
    seen = []

    def rule(past, rng):
        seen.append(past)
        return [0.25, 0.75] if len(past.reward) % 2 else [0.6, 0.4]

    strategy = Blend(EXPERTS, rule, reward=lambda pool, row: row / 100)
    learner = ActiveLearner(X, KNOWN, strategy=strategy, random_state=0)
    run(learner, y, 9)
    skipped, _, last = learner.ask(3)
    learner.skip(skipped)
    learner.tell(last, y[last])
    learner.ask()

    history, past = learner.history, seen[-1]
    assert [len(one.reward) for one in seen] == [*range(10), 9, 9, 10]
    assert history["p_uncertain"].tolist() == [*[0.6, 0.25] * 5, 0.25, 0.25, 0.6]
    answered = history.dropna(subset="reward")
    assert answered.index.tolist() == [*range(9), 11]
    assert past.n_experts == 2
    assert past.expert.tolist() == [EXPERTS.index(name) for name in answered["expert"]]
    assert set(past.expert) == {0, 1}
    assert past.probability.tolist() == [
        line[f"p_{line['expert']}"] for _, line in answered.iterrows()
    ]
    assert past.reward.tolist() == answered["reward"].tolist() == (answered["row"] / 100).tolist()
    assert not any(one.flags.writeable for one in (past.expert, past.probability, past.reward))


def test_each_row_of_a_batch_is_a_draw_of_the_rule_and_only_that_expert_is_consulted():
    class Never:
        def advise(self, pool):
            pytest.fail("it has no chance")

    def rule(past, rng):
        return np.eye(3)[rng.integers(2)]

    strategy = Blend([LastRow(), "random", Never()], rule)
    learner = ActiveLearner(X, KNOWN, strategy=strategy, random_state=0)
    learner.ask(20)
    history = learner.history.dropna(subset="probability")
    assert set(history["expert"]) == {"lastrow", "random"}
    assert ((history["expert"] == "lastrow") == (history["p_lastrow"] == 1)).all()


def test_before_there_is_a_model_the_rule_chooses_among_the_experts_that_need_none():
    learner = ActiveLearner(X, strategy=Blend(["uncertain", LastRows()], even))
    assert learner.ask(3).tolist() == [79, 78, 77]


def test_auto_is_a_blend_with_the_rule_of_the_manual():
    prior = np.array([3, 2, 1])

    def rule(past, rng):
        rewards, ranks = past.reward, []
        for at, reward in enumerate(rewards):
            ranks.append(np.sign(reward - rewards[max(at - 8, 0) : at + 9]).mean() / 2)
        weights = 0.98 ** np.arange(len(rewards))[::-1]
        totals = np.bincount(past.expert, weights, 3) + 2
        trust = prior * np.exp(30 * np.bincount(past.expert, weights * ranks, 3) / totals)
        return 0.98 * trust / trust.sum() + 0.02 / 3

    experts = ["doubt", "coverage", "uncertain"]
    own, auto = (
        ActiveLearner(X, strategy=strategy, random_state=0)
        for strategy in (Blend(experts, rule), Auto(experts, prior=prior))
    )
    assert run(own, y, 12, batch=3) == run(auto, y, 12, batch=3)
    pd.testing.assert_frame_equal(own.history, auto.history)


@pytest.mark.parametrize("make", [partial(Blend, rule=even), ALBL], ids=["blend", "albl"])
def test_a_reward_is_called_once_for_each_draw_with_its_label_in_the_model(make):
    rewarded = []

    def reward(pool, row):
        assert row in pool.labeled
        assert pool.model.shape_fit_[0] == len(pool.labeled)
        rewarded.append(row)
        return 0.5

    strategy = make(EXPERTS, reward=reward)
    learner = ActiveLearner(X, KNOWN, strategy=strategy, estimator=SVC(), random_state=0)
    learner.tell(3, y[3])
    run(learner, y, 8, batch=4)
    assert sorted(rewarded) == sorted(learner.history.dropna(subset="probability")["row"])
    assert len(rewarded) > 28


def test_albl_with_a_function_is_algorithm_1_redraws_included():
    own, published = (
        ActiveLearner(
            X,
            only(y, range(40)),
            strategy=ALBL(EXPERTS, reward=reward),
            estimator=SVC(),
            random_state=0,
        )
        for reward in (training_accuracy, "train")
    )
    assert run(own, y, 12, batch=2) == run(published, y, 12, batch=2)
    assert not own.history["new"].all()
    pd.testing.assert_frame_equal(own.history, published.history)


def test_the_built_in_rewards_serve_either_blend():
    options = {"y": only(y, range(40)), "estimator": SVC(), "random_state": 0}
    named, own = (
        ActiveLearner(X, strategy=Blend(EXPERTS, even, reward=reward), **options)
        for reward in ("train", training_accuracy)
    )
    assert run(named, y, 10) == run(own, y, 10)
    pd.testing.assert_frame_equal(named.history, own.history)

    learner = ActiveLearner(X, strategy=ALBL(EXPERTS, reward="movement"), **options)
    run(learner, y, 20)
    rewards = learner.history.groupby("new")["reward"].max()
    assert rewards[False] == 0 < rewards[True]


@pytest.mark.parametrize("task", LABELS)
@pytest.mark.parametrize(
    "strategy",
    [
        Blend(["doubt", "uncertain", "random"], thompson),
        Blend(EXPERTS, thompson, reward="iw-acc"),
        Blend(EXPERTS, thompson, reward=margin_of_row),
        ALBL(EXPERTS, reward=margin_of_row),
    ],
    ids=["movement", "iw-acc", "function", "albl"],
)
def test_it_goes_on_alike_after_saving_pickling_and_copying(strategy, task, tmp_path):
    labels = LABELS[task]
    steady, learner = (
        ActiveLearner(X, task=task, strategy=strategy, random_state=0) for _ in range(2)
    )
    expected, asked = run(steady, labels, 5, batch=3), []
    for _ in range(5):
        rows = learner.ask(3)
        learner.save(tmp_path / "learner")
        learner = ActiveLearner.load(tmp_path / "learner", X, strategy=strategy)
        learner.tell(rows, labels[rows])
        learner = copy.deepcopy(pickle.loads(pickle.dumps(learner)))
        asked += rows.tolist()
    assert asked == expected
    assert (learner.history["reward"] > 0).sum() > 3
    pd.testing.assert_frame_equal(learner.history, steady.history)


@pytest.mark.parametrize(
    ("saved", "given", "cause"),
    [
        (Blend(EXPERTS, even), None, "your own rule even; pass the same strategy"),
        (ALBL(reward=margin_of_row), None, "your own reward margin_of_row; pass the same"),
        (Blend(EXPERTS, even), Blend(["random"], even), r"blend\(uncertain, random\), not"),
        (Blend(EXPERTS, even), Blend(EXPERTS, even, reward="train"), "not .*reward=train"),
        (ALBL(reward=margin_of_row), "albl", "reward=<function>.*, not albl"),
    ],
)
def test_load_needs_the_functions_again(saved, given, cause, tmp_path):
    ActiveLearner(X, strategy=saved).save(tmp_path / "learner")
    with pytest.raises(ValueError, match=cause):
        ActiveLearner.load(tmp_path / "learner", X, strategy=given)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Blend(EXPERTS, "thompson"), r"rule must be a function of \(past, rng\)"),
        (lambda: Blend(EXPERTS, lambda past: [1, 0]), r"\(past, rng\), and <lambda> is not"),
        (lambda: Blend(EXPERTS, LastRow), r"write LastRow\(\)"),
        (lambda: Blend([], even), "at least one expert"),
        (lambda: Blend(EXPERTS, even, reward=3), "unknown reward 3; choose from movement"),
        (lambda: ALBL(reward=lambda row: 1), r"reward must be a function of \(pool, row\)"),
        (
            lambda: ActiveLearner(X, task="tags", strategy=Blend(EXPERTS, even, reward="cem")),
            "reward='cem' .* needs task='classes'",
        ),
    ],
)
def test_a_bad_setting_is_named(make, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        make()


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (None, "probabilities, one for each of the 2 experts, and not None"),
        (1, "one for each of the 2 experts, and not 1"),
        ([0.2, 0.3, 0.5], "one for each of the 2 experts"),
        ({"random": 1}, "must return probabilities"),
        ([2, 1], "sum to 1"),
        ([np.inf, 0], "sum to 1"),
        ([1.5, -0.5], "neither negative nor NaN"),
        ([np.nan, 1], "neither negative nor NaN"),
    ],
)
def test_a_wrong_result_of_the_rule_undoes_the_batch(result, cause):
    results = [result, [0.5, 0.5]]

    def mine(past, rng):
        return results.pop()

    learner = ActiveLearner(X, KNOWN, strategy=Blend(EXPERTS, mine))
    with pytest.raises((TypeError, ValueError), match=f"the rule mine .*{cause}"):
        learner.ask(2)
    assert (len(learner.pending), len(learner.history)) == (0, 0)


@pytest.mark.parametrize("make", [partial(Blend, rule=thompson), ALBL], ids=["blend", "albl"])
@pytest.mark.parametrize("result", [None, "1", np.nan, np.inf, np.ones(2), [0.5], 1j])
def test_a_wrong_reward_undoes_the_answer_which_can_then_be_given_again(make, result):
    wrong = []

    def mine(pool, row):
        noise = pool.rng.random()
        return wrong.pop() if wrong else noise

    steady, learner = (
        ActiveLearner(X, KNOWN, strategy=make(EXPERTS, reward=mine), random_state=0)
        for _ in range(2)
    )
    expected, (row,) = run(steady, y, 5), learner.ask()
    wrong.append(result)
    with pytest.raises((TypeError, ValueError), match=f"reward mine .* finite number.* row {row} "):
        learner.tell(row, y[row])
    assert learner.pending.tolist() == [row]
    learner.tell(row, y[row])
    assert [row, *run(learner, y, 4)] == expected
    pd.testing.assert_frame_equal(learner.history, steady.history)


@pytest.mark.parametrize("result", [True, np.True_, 1, np.float32(1), np.ones(1)])
def test_a_reward_may_be_any_kind_of_number(result):
    learner = ActiveLearner(X, KNOWN, strategy=Blend(EXPERTS, even, reward=lambda *_: result))
    run(learner, y, 1)
    assert learner.history["reward"].tolist() == [1.0]


def test_an_experiment_draws_its_experts_and_tells_an_edited_function(tmp_path):
    def run_with(share, worth):
        strategy = Blend(EXPERTS, lambda *_: [share, 1 - share], reward=lambda *_: worth)
        options = {"seeds": 2, "protocol": experiments.Protocol(budget=4), "n_jobs": 1}
        curves = experiments.run({"set": (X, y)}, [strategy, "random"], store=tmp_path, **options)
        return curves, len(list(tmp_path.glob("*.json")))

    settings = [(0.5, 1), (0.5, 1), (0.5, 0), (0.25, 1)]
    curves, stored = zip(*(run_with(*one) for one in settings), strict=True)
    assert stored == (4, 4, 6, 8)
    assert set(curves[-1]["p_uncertain"].dropna()) == {0.25}
    experiments.write_report(curves[-1], tmp_path / "report.html", baseline="random")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "chance to choose for blend on set. At the end: uncertain 25%, random 75%" in page
