"""Past a number of labels, only some are centres. Here that number is small."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

from albl import ALBL, PSDS, ActiveLearner, Auto, Classifier
from albl._models.default import plan
from albl._models.default.trainer import FamilyTrainer
from albl._rbf import ridges
from albl._rbf.centres import Centres
from albl._rbf.points import kernel_values
from albl._scan.columns import Columns
from support import blobs, only, run

X, y = blobs(900, classes=4)


@pytest.fixture(autouse=True)
def few_centres(monkeypatch):
    monkeypatch.setattr(plan, "MOST_CENTRES", 60)


def test_weights_and_held_out_errors_are_those_of_the_definition():
    learner = ActiveLearner(X, only(y, range(200)))
    run(learner, y, 1)
    learner.tell([3], [y[4]])
    learner.forget(list(learner.labels)[-1:])
    trained, rows = learner._state.engine.model.trained, list(learner.labels)
    mixture, (member,) = trained.mixture, trained.stage.members
    targets = np.eye(4)[list(learner.labels.values())] - 1 / 4
    values, among = (
        kernel_values(mixture.kernels, mixture.centres, points, mixture.space.backend)[:, 0] + 0.3
        for points in (mixture.space.points(X[rows]), mixture.centres)
    )

    def solved(kept):
        prior = member.ridge * (among + np.eye(len(among)) / 1000)
        system = values[:, kept] @ values[:, kept].T + prior
        return np.linalg.solve(system, values[:, kept] @ targets[kept])

    everyone = np.arange(len(rows))
    np.testing.assert_allclose(mixture.coefficients[0], solved(everyone), atol=1e-6)
    held_out = [values[:, at] @ solved(everyone != at) for at in range(9)]
    np.testing.assert_allclose(trained.held_out(np.arange(9)).T, held_out, atol=1e-6)


@pytest.mark.parametrize("strategy", ["auto", "albl", "uncertain"])
def test_a_loaded_learner_asks_the_same_rows(strategy, tmp_path):
    learner = ActiveLearner(X[:400], only(y[:400], range(58)), strategy=strategy, random_state=0)
    run(learner, y, 6)
    learner.stopping_advice()
    learner.save(tmp_path / "learner")
    loaded = ActiveLearner.load(tmp_path / "learner", X[:400], backend="numpy")
    assert run(loaded, y, 5) == run(learner, y, 5)


def test_every_label_counts_even_when_they_come_sorted_by_class():
    rows = np.argsort(y[:600], kind="stable")
    learner = ActiveLearner(X)
    learner.tell(rows, y[rows])
    best = np.mean(
        ActiveLearner(X, only(y, range(600)), estimator="svm").predict()[600:] == y[600:]
    )
    for model in (learner, learner.model, Classifier().fit(X[rows], y[rows])):
        assert np.mean(model.predict(X[600:]) == y[600:]) > best - 0.02
    assert learner._state.engine.model.mixture.centres.size <= 90
    # Each class is a unit normal around its mean, which gives the true chances.
    squares = cdist(X[600:], [X[y == label].mean(axis=0) for label in range(4)], "sqeuclidean")
    ours, true = learner.predict_proba(X[600:]), softmax(-squares / 2, axis=1)
    assert ours.max(axis=1).mean() == pytest.approx(true.max(axis=1).mean(), abs=0.04)


def test_suspects_are_found_among_all_labels():
    learner = ActiveLearner(X, only(y, range(600)))
    row = int(learner.margins()[:600].argmax())
    learner.tell([row], [(y[row] + 1) % 4])
    assert row in learner.suspects(3)


@pytest.mark.parametrize(
    ("strategy", "limit"),
    [
        (Auto(["quire", PSDS(50)]), "strategies._inner_view._MOST_LABELS_IF_BOUNDED"),
        ("quire", "_models.default.trainer.FamilyTrainer.most_labels"),
    ],
)
def test_quire_heeds_a_bounded_number_of_labels(monkeypatch, strategy, limit):
    sizes, follow = [], ridges.Ridges.follow

    def recording(self, rows):
        sizes.extend([len(rows)] * (self.ridges.tolist() == [1.0]))  # That is QUIRE's.
        return follow(self, rows)

    monkeypatch.setattr(ridges.Ridges, "follow", recording)
    monkeypatch.setattr(f"albl.{limit}", 50)
    learner = ActiveLearner(X, only(y, range(600)), strategy=strategy, random_state=0)
    run(learner, y, 6)
    assert 0 < max(sizes) <= 54


def test_beyond_the_centres_quire_and_the_model_share_one_block(monkeypatch):
    monkeypatch.setattr(plan.Plan, "is_one_kernel", True)
    monkeypatch.setattr(FamilyTrainer, "most_labels", 60)
    pool, truth = blobs(6000, classes=4)
    computed, start = [], Columns.__init__

    def counting(self, features, norms, kernel, centres):
        computed.append(len(centres))
        start(self, features, norms, kernel, centres)

    def learner():
        settled = plan.Plan(None).settled(200)
        given = only(truth, range(settled + 3))
        return ActiveLearner(pool, given, strategy=ALBL(["uncertain", "quire"]), random_state=0)

    monkeypatch.setattr(Columns, "__init__", counting)
    asked = run(swept := learner(), truth, 2)
    computed.clear()
    asked += run(swept, truth, 8)
    assert computed == [1] * 8
    monkeypatch.setattr(Centres, "is_small", lambda self, segment: True)
    assert run(learner(), truth, 10) == asked
