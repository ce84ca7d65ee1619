"""Each strategy asks for the rows that it asked for in release 0.1.0."""

import json
from pathlib import Path

import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

from albl import PSDS, ActiveLearner, Auto, datasets
from albl._rbf.centres import Centres
from support import one_per_class, run, scaled

RECORD = Path(__file__).parents[1] / "fixtures" / "rows-0.1.0.json"
ESTIMATORS = {"svm": "svm", "svc": SVC(), "forest": RandomForestClassifier(5)}
NAMES = ["albl", "albl-train", "comb", "uncertain", "quire", "psds", "coverage", "random"]
STRATEGIES = {
    "auto": Auto(
        ["coverage", "uncertain", "quire", PSDS(300), "random"], prior=[96, 3, 0.3, 0.3, 0.4]
    ),
    "even-auto": Auto(["coverage", "uncertain", "quire", PSDS(100), "random"]),
    **{name: name for name in NAMES},
}


def asked_rows(data, estimator):
    """Return each strategy's rows: in batches from no labels, then singly."""
    X, y = scaled(data)
    asked = {}
    for name, strategy in STRATEGIES.items():
        options = {"strategy": strategy, "estimator": ESTIMATORS[estimator], "random_state": 3}
        in_batches = run(ActiveLearner(X, **options), y, 4, batch=5)
        asked[name] = in_batches + run(ActiveLearner(X, one_per_class(y), **options), y, 12)
    return asked


def test_the_block_of_a_large_pool_gives_the_same_rows(monkeypatch):
    monkeypatch.setattr(Centres, "is_small", lambda centres, segment: False)
    assert asked_rows("vehicle", "svc") == json.loads(RECORD.read_text())["vehicle svc"]


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("data", datasets.NAMES)
def test_the_rows_are_those_of_the_first_release(data, estimator):
    assert asked_rows(data, estimator) == json.loads(RECORD.read_text())[f"{data} {estimator}"]
