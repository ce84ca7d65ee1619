import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from albl.experiments import Protocol, Split, load, queries, run, summary

X, Y = load_iris(return_X_y=True)
TEST, FIRST = np.arange(0, 150, 3), [1, 2, 52, 53, 103, 104]


def short(first=FIRST, strategies="uncertain", rows=slice(None), **options):
    test = TEST[len(Y[rows]) > TEST]
    split = Split(np.setdiff1d(range(len(Y[rows])), test), test, first)
    protocol = Protocol(budget=4, batch_size=2, split=split)
    return run(
        {"iris": (X[rows], Y[rows])}, strategies, seeds=1, protocol=protocol, n_jobs=1, **options
    )


def fitted(estimator, store):
    known = np.sort([*FIRST, *queries(store)["row"]])
    return estimator.fit(X[known], Y[known])


def test_metrics_are_scikit_learns(tmp_path):
    own = {"kappa": metrics.make_scorer(metrics.cohen_kappa_score), "mcc": "matthews_corrcoef"}
    asked_for = own | {"roc_auc": "roc_auc", "log_loss": "log_loss"}
    curves = short(estimator=LogisticRegression(), metrics=asked_for, store=tmp_path)
    model = fitted(LogisticRegression(), tmp_path)
    truth, predicted, chances = Y[TEST], model.predict(X[TEST]), model.predict_proba(X[TEST])
    assert list(curves.iloc[-1][list(asked_for)]) == pytest.approx(
        [
            metrics.cohen_kappa_score(truth, predicted),
            metrics.matthews_corrcoef(truth, predicted),
            metrics.roc_auc_score(truth, chances, multi_class="ovr"),
            metrics.log_loss(truth, chances),
        ]
    )
    assert summary(load(tmp_path), "kappa")["mean"].item() == pytest.approx(
        curves["kappa"][1:].mean()
    )


def test_roc_auc_takes_decision_values():
    curves = short(FIRST[:4], rows=slice(100), estimator=SVC(), metrics="roc_auc")
    assert set(curves["roc_auc"]) == {1}


def test_classes_without_a_label_count_as_never_predicted():
    options = {"estimator": LogisticRegression(), "metrics": ["roc_auc", "log_loss"]}
    one, two = (short(first, **options).iloc[0] for first in ([1], FIRST[:4]))
    assert one["roc_auc"] == 0.5
    assert one["log_loss"] == pytest.approx(-np.log(np.finfo(float).eps) * np.mean(Y[TEST] > 0))
    assert 0.5 < two["roc_auc"] <= (1 + 1 + 0.5) / 3


def test_one_model_asks_and_another_is_scored(tmp_path):
    short(estimator=SVC(), store=tmp_path / "alone")
    both = short(
        estimator=SVC(), scoring_estimator=GaussianNB(), metrics="log_loss", store=tmp_path
    )
    assert list(queries(tmp_path)["row"]) == list(queries(tmp_path / "alone")["row"])
    model = fitted(GaussianNB(), tmp_path)
    assert both["accuracy"].iloc[-1] == model.score(X[TEST], Y[TEST])
    assert both["log_loss"].iloc[-1] == pytest.approx(
        metrics.log_loss(Y[TEST], model.predict_proba(X[TEST]))
    )


def test_several_estimators_are_a_column_and_are_never_mixed():
    models = {"default": None, "SVC(C=9)": SVC(C=9)}
    curves = short(strategies=["uncertain", "random"], estimator=list(models.values()))
    table = summary(curves, baseline="random").set_index("estimator")
    for name, model in models.items():
        alone = summary(
            short(strategies=["uncertain", "random"], estimator=model), baseline="random"
        )
        assert table.loc[name].reset_index(drop=True).equals(alone)
    assert "estimator" not in short(estimator=RandomForestClassifier(2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": ["auc"]}, "unknown metric 'auc'"),
        ({"metrics": [metrics.roc_auc_score]}, "make_scorer"),
        ({"metrics": {"seed": "f1"}}, "cannot be called 'seed'"),
        ({"metrics": {"accuracy": "f1"}}, "cannot be called 'accuracy'"),
        ({"metrics": {"loss": "log_loss"}}, "would count as better"),
        ({"metrics": "log_loss", "estimator": SVC()}, "has no predict_proba"),
        ({"estimator": [SVC(), SVC()]}, "two estimators"),
    ],
)
def test_mistakes_are_refused_before_any_run(options, message):
    with pytest.raises(ValueError, match=message):
        short(**options)
