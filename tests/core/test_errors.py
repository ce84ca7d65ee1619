"""Bad input names its cause, and a call that fails or is interrupted changes nothing."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.svm import SVC

from albl import ALBL, PSDS, ActiveLearner, Advice, FixedComb, Quire, _saving
from albl import _memory as memory
from albl._rbf.centres import Centres
from albl.backends import twin
from support import blobs, one_per_class, only, run

X, y = blobs(40)
REFUSED = (TypeError, ValueError)


def with_cell(value):
    spoiled = X.copy()
    spoiled[7, 2] = value
    return spoiled


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"X": with_cell(np.nan)}, "NaN in row 7, column 2"),
        ({"X": with_cell(-np.inf).astype(np.float32)}, "infinity in row 7, column 2"),
        ({"X": sparse.csc_array(with_cell(np.nan))}, "NaN in row 7, column 2"),
        ({"X": pd.DataFrame(with_cell(np.inf))}, "infinity in row 7"),
        ({"X": with_cell(1e200)}, "too large"),
        ({"X": sparse.csr_array(([1.0], [99], [0, 1]), (1, 2))}, "ind.* must be < 2"),
        ({"X": X[:, 0]}, "two dimensions"),
        ({"X": X[:0]}, "no rows"),
        ({"X": X[:, :0]}, "no features"),
        ({"X": X.astype(complex)}, "real numbers"),
        ({"X": [["a", "b"]]}, "real numbers"),
        ({"X": [[1, 2], [3]]}, "not a matrix of numbers"),
        ({"y": y[:5]}, "length 5, but X has 40 rows"),
        ({"y": y + 0.5}, "0.5 of type float"),
        ({"y": [1, "a"] * 20}, "mixed types"),
        ({"y": [True, 2] * 20}, "mixed types"),
        ({"y": y, "classes": [1, 2]}, "0 is not among the classes"),
        ({"classes": ["a"]}, "at least two"),
        ({"strategy": "margin"}, "unknown strategy 'margin'; choose from .*uncertain"),
        ({"strategy": Quire}, r"write Quire\(\)"),
        ({"strategy": 3}, "advise"),
        ({"estimator": SVC}, r"write SVC\(\)"),
        ({"estimator": "tree"}, "scikit-learn classifier"),
        ({"estimator": LinearRegression()}, "scikit-learn classifier"),
        ({"estimator": SVC(C=-1)}, "'C' parameter"),
        ({"estimator": SVC(gamma="big")}, "'gamma' parameter"),
        ({"estimator": MultinomialNB(), "y": one_per_class(y)}, "Negative values"),
        ({"estimator": FrozenEstimator(SVC().fit(X, y + 5)), "y": y}, "class that no row has"),
        ({"budget": 0}, "budget must be at least 1"),
        ({"budget": 2.5}, "budget must be an integer"),
        ({"backend": "gpu"}, "unknown backend"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"memory_limit": "2GB"}, "number of bytes"),
        ({"memory_limit": -1}, "negative"),
        ({"random_state": -1}, "random_state"),
    ],
)
def test_a_bad_argument_is_named(arguments, cause):
    with pytest.raises(REFUSED, match=cause):
        ActiveLearner(**{"X": X, **arguments})


def test_an_estimator_that_cannot_read_a_table_gets_a_way_out():
    table = pd.DataFrame({"text": ["the parcel is late", "the bill is wrong"] * 20})
    with pytest.raises(ValueError, match="Pipeline that encodes it"):
        ActiveLearner(table, one_per_class(y), estimator=GaussianNB())


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ALBL([]), "at least one expert"),
        (lambda: ALBL("quire"), "list of strategies"),
        (lambda: ALBL(["albl"]), "unknown expert"),
        (lambda: ALBL(reward="luck"), "unknown reward"),
        (lambda: FixedComb(["quire"], weights=[1, 2]), "1 experts but 2 weights"),
        (lambda: FixedComb(["quire", "psds"], weights=[2, -1]), "not negative"),
        (lambda: Quire(0), "regularization"),
        (lambda: PSDS(1), "sample_size"),
        (lambda: Advice([]), "at least one row"),
        (lambda: Advice([1, 2], [1]), "2 rows but 1 probabilities"),
        (lambda: Advice([1, 2], [2, 2]), "sum to 1"),
        (lambda: Advice([1, 2], [np.nan, 1]), "NaN"),
    ],
)
def test_a_bad_strategy_setting_is_named(make, cause):
    with pytest.raises(REFUSED, match=cause):
        make()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda learner: learner.tell([10, 40], [0, 1]), "row 40 is out of range"),
        (lambda learner: learner.tell([-1], [0]), "row -1 is out of range"),
        (lambda learner: learner.tell([10**30], [0]), "out of range"),
        (lambda learner: learner.tell([10, 11], [0]), "length 2, but labels has length 1"),
        (lambda learner: learner.tell([10, 11], [0, None]), "missing label"),
        (lambda learner: learner.tell([10, 11], [0, "1"]), "mixed types"),
        (lambda learner: learner.tell([10, 11], [0, 2]), "not among the classes"),
        (lambda learner: learner.tell([10, 10], [0, 1]), "row 10 has two labels"),
        (lambda learner: learner.tell([1.5], [0]), "integer positions"),
        (lambda learner: learner.skip(y == 0), "not a mask"),
        (lambda learner: learner.ask(candidates=(y == 0).astype(object)), "not a mask"),
        (lambda learner: learner.tell({10, 11}, [0, 1]), "no order"),
        (lambda learner: learner.forget([0, 99]), "row 99"),
        (lambda learner: learner.ask(-1), "n must be at least 0"),
        (lambda learner: learner.ask(candidates=[99]), "row 99"),
        (lambda learner: learner.audit(0), "n must be at least 1"),
        (lambda learner: learner.predict(X[:, :3]), "3 features, but the pool has 4"),
        (lambda learner: learner.margins(with_cell(np.nan)), "NaN in row 7"),
    ],
)
def test_a_bad_call_changes_nothing(call, cause):
    learner = ActiveLearner(X, only(y, range(4)), classes=[0, 1], random_state=0)
    learner.ask(2)
    before = _saving.to_bytes(learner._state)
    with pytest.raises(REFUSED, match=cause):
        call(learner)
    assert _saving.to_bytes(learner._state) == before


@pytest.mark.parametrize(
    ("advice", "cause"),
    [
        (Advice([5]), "Stubborn advised row 5, which is not available"),
        (Advice([40]), "out of range"),
        ([5], "must return an Advice, not list"),
    ],
)
def test_bad_advice_undoes_the_whole_batch(advice, cause):
    class Stubborn:
        def advise(self, pool):
            return advice

    learner = ActiveLearner(X, one_per_class(y), strategy=Stubborn())
    before = _saving.to_bytes(learner._state)
    with pytest.raises(REFUSED, match=cause):
        learner.ask(2)
    assert _saving.to_bytes(learner._state) == before


@pytest.mark.parametrize("kernel", ["kernel_columns", "sweep", "extend_factors", "best_pair"])
def test_an_interrupted_query_leaves_no_trace(kernel, monkeypatch):
    monkeypatch.setattr(Centres, "is_small", lambda centres, segment: False)
    options = {"strategy": "albl", "estimator": SVC(), "backend": "numpy", "random_state": 0}
    expected = run(ActiveLearner(X, one_per_class(y), **options), y, 16)
    learner, original = ActiveLearner(X, one_per_class(y), **options), getattr(twin, kernel)

    def interrupted(*arguments):
        original(*arguments)
        raise KeyboardInterrupt

    asked = run(learner, y, 6)
    with monkeypatch.context() as patch:
        patch.setattr(twin, kernel, interrupted)
        with pytest.raises(KeyboardInterrupt):
            learner.ask()
    assert asked + run(learner, y, 10) == expected


@pytest.mark.parametrize(
    "kernel", ["kernel_values", "extend_factors", "mixture_values", "update_totals", "condition"]
)
def test_an_interrupted_default_step_leaves_no_trace(kernel, monkeypatch):
    X, y = blobs(2500, classes=4)
    options = {"backend": "numpy", "random_state": 0}
    expected = run(ActiveLearner(X, only(y, range(30)), **options), y, 3, batch=10)
    learner, original = ActiveLearner(X, only(y, range(30)), **options), getattr(twin, kernel)

    def interrupted(*arguments):
        original(*arguments)
        raise KeyboardInterrupt

    asked = run(learner, y, 1, batch=10)
    with monkeypatch.context() as patch:
        patch.setattr(twin, kernel, interrupted)
        with pytest.raises(KeyboardInterrupt):
            learner.tell([2000], y[[2000]]) if kernel == "extend_factors" else learner.ask(10)
    assert asked + run(learner, y, 2, batch=10) == expected


def test_work_that_cannot_fit_is_refused_with_its_size(monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 10**9)
    many, labels = blobs(20_000)
    learner = ActiveLearner(many, one_per_class(labels), strategy=PSDS(20_000), estimator=SVC())
    with pytest.raises(MemoryError, match=r"20,000 rows needs 19\.2 GB.*smaller sample_size"):
        learner.ask()
    with pytest.raises(MemoryError, match=r"20,000 labelled rows needs .* GB.*linear estimator"):
        learner.tell(range(20_000), labels)
    assert len(learner.labels) == 2
