"""skorch and CatBoost themselves. Only the last step of .ci/run installs them."""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from albl import ActiveLearner, experiments
from support import blobs, only, run

torch, skorch, catboost = map(pytest.importorskip, ["torch", "skorch", "catboost"])
nn = torch.nn

X, CODES = blobs(120, classes=3, features=6)
X = (X + 3 * np.eye(6)[CODES]).astype(np.float32)
NUMBERS = X[:, 0].astype(float)
NAMES = [[0, 1, 2], [1, 2, 3], [-1, 2**40, 2**40 + 1], ["cat", "dog", "NA"], ["10", "2", "02"]]
QUICK = {"train_split": None, "verbose": 0, "max_epochs": 20, "lr": 0.05}
QUIET = {"iterations": 10, "depth": 3, "verbose": 0, "allow_writing_files": False}


class Linear(nn.Module):
    def __init__(self, outputs=3, is_flat=False):
        super().__init__()
        self.layer, self.is_flat = nn.Linear(6, outputs), is_flat

    def forward(self, X):
        values = self.layer(X.flatten(1))
        return values[:, 0] if self.is_flat else values


def network(**options):
    return skorch.NeuralNetClassifier(Linear, criterion=nn.CrossEntropyLoss, **QUICK | options)


def boosting(**options):
    return catboost.CatBoostClassifier(thread_count=1, **QUIET | options)


CLASSIFIERS = {
    "skorch": network(),
    "piped skorch": make_pipeline(StandardScaler(), network()),
    "catboost": boosting(ignored_features=[5]),
    "piped catboost": make_pipeline(StandardScaler(), boosting(ignored_features=[5])),
}


@pytest.mark.parametrize("declares", [False, True])
@pytest.mark.parametrize("names", [*NAMES, [False, True, True]], ids=str)
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_they_learn_any_labels_from_none(kind, names, declares):
    y, classes = np.array(names)[CODES], sorted({*names})
    options = {"estimator": CLASSIFIERS[kind], "classes": classes if declares else None}
    learner = ActiveLearner(X, random_state=0, **options)
    learner.tell([0, 2], y[[0, 2]])
    for _ in range(3):
        chances = learner.predict_proba()
        np.testing.assert_allclose(chances.sum(axis=1), 1)
        np.testing.assert_array_equal(learner.classes_[chances.argmax(axis=1)], learner.predict())
        run(learner, y, 1, batch=12)
    assert learner.classes_.tolist() == classes
    assert np.mean(learner.predict() == y) > 0.8


@pytest.mark.parametrize("strategy", ["albl", "badge", "committee"])
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_seed_repeats_the_run_on_images_also_after_pickling(kind, strategy):
    images, y = X.reshape(-1, 2, 3), np.array(["a", "b", "c"])[CODES]
    options = {"strategy": strategy, "estimator": CLASSIFIERS[kind], "random_state": 0}
    steady, learner = (ActiveLearner(images, only(y, range(6)), **options) for _ in range(2))
    expected, asked = run(steady, y, 2, batch=3), run(learner, y, 1, batch=3)
    assert asked + run(pickle.loads(pickle.dumps(learner)), y, 1, batch=3) == expected


def test_a_networks_first_weights_follow_the_learners_seed():
    def weights(seed):
        learner = ActiveLearner(X, CODES, estimator=network(), random_state=seed)
        return learner.model.module_.layer.weight.tolist()

    assert weights(0) == weights(0) != weights(1)


def test_a_module_need_not_be_picklable_and_refitting_the_model_harms_nothing():
    class Local(Linear):
        pass

    learner = ActiveLearner(X, CODES, estimator=network().set_params(module=Local))
    before = learner.predict_proba()
    learner.model.estimator_.partial_fit(X, (CODES + 1) % 3)
    np.testing.assert_array_equal(learner.predict_proba(), before)
    frozen = ActiveLearner(X, estimator=FrozenEstimator(learner.model.estimator_))
    np.testing.assert_array_equal(frozen.model.predict(X), learner.model.predict(X))


def test_a_network_with_skorchs_own_settings_waits_for_enough_labels():
    module = nn.Sequential(Linear(), nn.Softmax(dim=1))
    learner = ActiveLearner(X, estimator=skorch.NeuralNetClassifier(module, verbose=0))
    learner.tell([0, 1], ["a", "b"])
    assert len(learner.ask()) == 1
    learner.tell(range(30), np.array(["a", "b", "c"])[CODES[:30]])
    assert learner.predict_proba().shape == (120, 3)


def test_a_network_with_one_output_learns_two_classes():
    y = np.where(CODES == 0, "yes", "no")
    net = skorch.NeuralNetBinaryClassifier(Linear(1), **QUICK | {"lr": 0.5})
    assert np.mean(ActiveLearner(X, y, estimator=net).predict() == y) > 0.9


@pytest.mark.parametrize(
    ("pool", "net", "cause"),
    [
        (X, skorch.NeuralNetClassifier(Linear, **QUICK), "from 0 to 1, .* lacks a softmax"),
        (X, network(module__outputs=2), "needs an output for each of 3 classes"),
        (X.astype(float), network(), r"need X.astype\(np.float32\)"),
    ],
)
def test_a_mistake_in_a_network_is_named(pool, net, cause):
    with pytest.raises((RuntimeError, ValueError), match=cause):
        ActiveLearner(pool, CODES, estimator=net, random_state=0)


def test_catboost_takes_a_tables_categories_and_waits_for_weighted_classes():
    table = pd.DataFrame({"size": X[:, 5], "colour": np.array(["red", "green", "blue"])[CODES]})
    for weights in ([1, 1, 2], {0: 1, 1: 1, 2: 2}):
        estimator = boosting(cat_features=["colour"], class_weights=weights)
        learner = ActiveLearner(table, only(CODES, [0, 1]), estimator=estimator, classes=[0, 1, 2])
        run(learner, CODES, 2, batch=15)
        assert learner.model.feature_names_ == ["size", "colour"]
        assert np.mean(learner.predict() == CODES) > 0.9


@pytest.mark.parametrize("make", [network, boosting])
def test_a_trained_one_chooses_the_first_rows(make):
    trained = make().fit(X[::2], CODES[::2])
    learner = ActiveLearner(X, strategy="uncertain", estimator=FrozenEstimator(trained))
    margins = np.diff(np.sort(trained.predict_proba(X))[:, -2:]).ravel()
    assert margins[learner.ask()] == pytest.approx(margins.min(), abs=1e-6)


@pytest.mark.parametrize(
    "estimator",
    [
        skorch.NeuralNetRegressor(Linear, module__outputs=1, **QUICK | {"lr": 0.03}),
        skorch.NeuralNetRegressor(Linear, module__is_flat=True, **QUICK | {"lr": 0.03}),
        catboost.CatBoostRegressor(thread_count=1, ignored_features=[5], **QUIET),
        make_pipeline(StandardScaler(), catboost.CatBoostRegressor(thread_count=1, **QUIET)),
    ],
    ids=["column", "flat", "catboost", "piped catboost"],
)
def test_their_regressors_learn_numbers(estimator):
    learner = ActiveLearner(X, task="number", estimator=estimator, random_state=0)
    run(learner, NUMBERS, 2)
    assert np.less(*learner.predict_interval()).all()
    run(learner, NUMBERS, 2, batch=20)
    assert np.std(learner.predict() - NUMBERS) < 0.5 * NUMBERS.std()
    low, high = learner.predict_interval()
    assert np.mean((low <= NUMBERS) & (high >= NUMBERS)) > 0.7


@pytest.mark.parametrize(
    "estimator",
    [
        network(module__outputs=2, lr=0.3),
        boosting(ignored_features=[5]),
        boosting(loss_function="MultiLogloss"),
    ],
    ids=["skorch", "catboost", "catboost for tags"],
)
def test_they_learn_tags(estimator):
    tags = np.array([frozenset({"a", "b"} if code else {"c"}) for code in CODES])
    learner = ActiveLearner(X, task="tags", estimator=estimator, random_state=0)
    run(learner, tags, 3, batch=10)
    assert np.mean(learner.predict() == tags) > 0.85


def test_the_manuals_network_learns_the_digits():
    page = (Path(__file__).parents[2] / "docs" / "networks.md").read_text(encoding="utf-8")
    example = {"__name__": "example"}
    exec("\n".join(re.findall(r"(?s)```python\n(.*?)```", page)), example)
    assert np.mean(example["learner"].predict() == example["y"]) > 0.85
    assert example["learner"].history["expert"].iloc[-1] == "badge"
    assert set(example["second"].history["expert"]) == {"badge"}


def test_an_experiment_takes_them(tmp_path):
    estimators = {"skorch": network(), "catboost": boosting()}
    options = {"seeds": 1, "protocol": experiments.Protocol(budget=20, batch_size=10), "n_jobs": 1}
    for _ in range(2):
        curves = experiments.run(
            {"set": (X.reshape(-1, 2, 3), CODES)},
            "uncertain",
            estimator=estimators,
            metrics=["log_loss"],
            store=tmp_path,
            **options,
        )
        assert len(list(tmp_path.glob("*.json"))) == 2
    assert (curves.groupby("estimator")["accuracy"].last() > 0.8).all()
