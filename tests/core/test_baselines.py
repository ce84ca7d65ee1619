"""The baselines against scikit-activeml's, and against their papers' definitions."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from skactiveml import pool as theirs
from skactiveml.classifier import SklearnClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import albl
from albl import ActiveLearner
from support import blobs, one_per_class, run

X, Y = blobs(90, classes=3)
CLF = {"clf": SklearnClassifier(LogisticRegression(), classes=[0, 1, 2])}
KNOWN = np.where(np.arange(90) < 3, Y, np.nan)
WITHOUT_MODEL = ["coreset", "typiclust", "probcover"]


def learner(strategy, pool=X, known=KNOWN, seed=0, **options):
    options = {"estimator": LogisticRegression(), "random_state": seed} | options
    return ActiveLearner(pool, known, strategy=strategy, **options)


def in_their_loop(strategy, steps, batch, **arguments):
    y, asked = KNOWN.copy(), []
    for _ in range(steps):
        rows = strategy.query(X, y, batch_size=batch, **arguments)
        y[rows] = Y[rows]
        asked += list(rows)
    return asked


@pytest.mark.parametrize(
    ("name", "strategy", "arguments", "batch"),
    [
        *(("entropy", theirs.UncertaintySampling("entropy"), CLF, n) for n in (1, 4)),
        *(("least-confident", theirs.UncertaintySampling(), CLF, n) for n in (1, 4)),
        *(("coreset", theirs.CoreSet(), {}, n) for n in (1, 4)),
        ("badge", theirs.Badge(), CLF, 1),
    ],
)
def test_the_rows_are_scikit_activemls(name, strategy, arguments, batch):
    assert run(learner(name), Y, 6, batch) == in_their_loop(strategy, 6, batch, **arguments)


def test_probcover_takes_a_row_of_their_highest_utility():
    ours, y = learner(albl.ProbCover(radius=1.5)), KNOWN.copy()
    for _ in range(4):
        for row in (rows := ours.ask(3)):
            _, (gains,) = theirs.ProbCover(deltas=[1.5, 1.5], alpha=0.01).query(
                X, y, return_utilities=True
            )
            assert gains[row] == np.nanmax(gains)
            y[row] = Y[row]
        ours.tell(rows, Y[rows])


def test_probcovers_radius_is_the_largest_with_95_percent_pure_balls():
    clusters = KMeans(3, n_init=3, random_state=0).fit_predict(X)
    apart = cdist(X, X)[..., None] <= (radii := np.arange(0.1, 3, 0.005))
    impure = (apart & (clusters[:, None] != clusters)[..., None]).any(axis=1).mean(axis=0)
    given = albl.ProbCover(radius=radii[impure <= 0.05].max())
    assert run(learner("probcover"), Y, 3, 4) == run(learner(given), Y, 3, 4)


def test_typiclust_takes_their_rows_where_the_clusters_are_plain():
    sizes = [30, 25, 20, 15]
    apart = X + 50 * np.repeat(np.eye(4), sizes, axis=0)
    known = np.where(np.arange(90) == 40, 0, np.nan)
    expected = theirs.TypiClust(k=20, random_state=0).query(apart, known, batch_size=3)
    assert learner("typiclust", apart, known).ask(3).tolist() == expected.tolist()


def test_badges_second_row_is_drawn_by_the_squared_distance_of_the_gradients():
    ours, seconds = learner("badge", X[:9], KNOWN[:9]), []
    chances = ours.model.predict_proba(X[3:9])
    residuals = chances - np.eye(3)[chances.argmax(axis=1)]
    gradients = np.einsum("ic,if->icf", residuals, X[3:9]).reshape(6, -1)
    first = np.linalg.norm(gradients, axis=1).argmax()
    weights = np.square(gradients - gradients[first]).sum(axis=1)
    for _ in range(600):
        rows = ours.ask(2)
        assert rows[0] == 3 + first
        seconds.append(rows[1] - 3)
        ours.forget(rows)
    shares = np.bincount(seconds, minlength=6) / 600
    assert shares == pytest.approx(weights / weights.sum(), abs=0.06)


def test_the_committee_asks_where_the_labels_leave_the_boundary_open():
    line = np.linspace(0, 1, 201)[:, None]
    known = np.full(201, np.nan)
    known[[0, 20, 40, 60]], known[[140, 160, 180, 200]] = 0, 1
    rows = learner("committee", line, known, estimator=SVC(kernel="linear", C=1e4)).ask(5)
    assert (abs(rows - 100) < 15).all()


@pytest.mark.parametrize("name", WITHOUT_MODEL)
def test_from_no_labels_each_cluster_gets_one_question(name):
    groups = np.arange(90) // 30
    strategy = albl.ProbCover(radius=10) if name == "probcover" else name
    cold = learner(strategy, X + 50 * np.eye(4)[groups], None)
    rows = [*cold.ask(2), *cold.ask(1)]  # The first two are pending.
    assert sorted(groups[rows]) == [0, 1, 2]
    assert set(cold.history["expert"]) == {name}


@pytest.mark.parametrize("name", ["coreset", "probcover"])
def test_a_withdrawn_label_covers_nothing(name):
    used = learner(albl.ProbCover(radius=2.2) if name == "probcover" else name)
    first = run(used, Y, 3)
    used.forget(first)
    assert run(used, Y, 1) == first[:1]


@pytest.mark.parametrize("strategy", [albl.TypiClust(max_rows=20), albl.ProbCover(max_rows=20)])
def test_a_sample_does_not_keep_other_rows_from_being_asked(strategy):
    assert sorted(run(learner(strategy), Y, 3, batch=30)) == list(range(3, 90))


def test_ties_are_not_broken_by_position():
    firsts = {learner("entropy", np.ones((90, 2)), seed=seed).ask().item() for seed in range(5)}
    assert len(firsts) > 2


@pytest.mark.parametrize("name", [*WITHOUT_MODEL, "committee"])
def test_a_table_with_text(name):
    table = pd.DataFrame(
        {"size": X[:, 0], "note": [f"this is about topic{c} again {i}" for i, c in enumerate(Y)]}
    )
    assert len(set(run(learner(name, table, estimator=None), Y, 2, batch=3))) == 6


def test_all_are_experts_and_are_saved_by_name(tmp_path):
    experts = ["entropy", "least-confident", "coreset", "badge", "typiclust"]
    blend = albl.ALBL([*experts, albl.ProbCover(n_classes=4), albl.Committee(3)])
    first = learner(blend, known=one_per_class(Y))
    run(first, Y, 1, batch=3)
    first.save(tmp_path / "learner")
    second = ActiveLearner.load(tmp_path / "learner", X, estimator=LogisticRegression())
    assert run(first, Y, 2, batch=2) == run(second, Y, 2, batch=2)
    assert "p_least-confident" in first.history


def test_a_model_without_probabilities_is_named():
    with pytest.raises(TypeError, match="gives no probabilities"):
        learner("entropy", estimator=SVC()).ask()


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (albl.Committee, "members", 1),
        (albl.TypiClust, "neighbors", 0),
        (albl.ProbCover, "radius", 0),
        (albl.ProbCover, "n_classes", 1),
        (albl.ALBL, "p_min", 0.3),
        (albl.ALBL, "delta", 1),
    ],
)
def test_bad_settings_are_named(kind, name, value):
    with pytest.raises(ValueError, match=name):
        kind(**{name: value})


def test_a_committee_resamples_all_labels_together():
    # Half of the samples hold one class and need no fit. By class, all members would be alike.
    samples = []

    class Noting(LogisticRegression):
        def fit(self, X, y):
            samples.append(len(y))
            return super().fit(X, y)

    known = np.full(len(X), np.nan)
    known[[0, 1]] = 0, 1
    asking = learner(albl.Committee(200), known=known, estimator=Noting())
    asking.ask()
    assert len(samples) == pytest.approx(100, abs=25)


@pytest.mark.parametrize(
    "estimator", [LinearDiscriminantAnalysis(), CalibratedClassifierCV(SVC(), cv=2)]
)
def test_a_committee_draws_again_where_a_sample_cannot_be_fitted(estimator):
    known = np.full(len(X), np.nan)
    known[:4] = 0, 0, 1, 1
    asking = learner("committee", known=known, estimator=estimator)
    asking.ask()
    assert asking.history["expert"].tolist() == ["committee"]
