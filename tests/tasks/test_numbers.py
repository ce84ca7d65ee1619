"""A number for each row, and the search for the best."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_normal
from sklearn.ensemble import RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor

from albl import ActiveLearner, Best, Regressor
from albl._models.number import likelihood
from albl._rbf.points import kernel_values
from albl._state.accuracy import MEASURES
from support import error, measured, only, run

X, y = measured(1000)


def learner_of(labels=None, rows=X, **options):
    return ActiveLearner(rows, labels, task="number", random_state=0, **options)


def fitted_error(rows, labels, truth=None, count=80):
    predicted = learner_of(only(labels, range(count)), rows).predict()
    return error(predicted[count:], (labels if truth is None else truth)[count:])


def test_a_label_is_a_finite_number():
    learner = learner_of()
    learner.tell([0, 1, 2], [3, np.float32(0.5), Decimal("2.25")])
    learner.tell(3, -1e9)
    assert list(map(repr, learner.labels.values())) == ["3.0", "0.5", "2.25", "-1000000000.0"]
    for label, message in [
        (np.inf, "finite"),
        (np.nan, "missing"),
        ("3", "not a number"),
        (True, "not a number"),
        (10**400, "finite"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            learner.tell([5], [label])
    assert list(learner_of(pd.Series([1.5, None, 2] + [None] * 997, dtype="Float64")).labels) == [
        0,
        2,
    ]


def test_what_is_for_classes_is_refused():
    learner = learner_of(only(y, range(9)))
    assert not hasattr(learner, "classes_")
    with pytest.raises(TypeError, match="predict_interval"):
        learner.predict_proba()
    with pytest.raises(TypeError, match="no names"):
        learner.rename({1: 2})
    with pytest.raises(ValueError, match="no classes"):
        learner_of(classes=[1, 2])
    with pytest.raises(ValueError, match="level must be between 0 and 1"):
        learner.predict_interval(level=90)
    with pytest.raises(TypeError, match="only numbers have intervals"):
        ActiveLearner(X, y > 10).predict_interval()


@pytest.mark.parametrize("is_additive", [False, True])
def test_the_kernel_is_fitted_by_its_likelihood(is_additive):
    columns, whole = X[:25, :3] / 3, np.square(X[:25, 3, None] - X[:25, 3])[None] / 9
    targets, shape = y[:25] - 10, likelihood.MATERN
    function = likelihood._Likelihood(
        likelihood.Inputs(columns, whole), targets, shape, is_additive
    )
    place = np.random.default_rng(0).normal(size=8) / 2
    (misfit, gradient), fit = function(place), function.fitted
    each = (
        np.concatenate([np.square(columns[:, None] - columns).T, whole])
        * fit.weights[:, None, None]
    )
    kernel = sum(
        fit.amplitude * s * np.exp(-g * each.sum(axis=0)) for g, s in zip(*shape, strict=True)
    )
    kernel += fit.alone * np.exp(-4 * each).sum(axis=0) + 0.3 + fit.noise * np.eye(25)
    expected = -multivariate_normal(cov=kernel).logpdf(targets) - 12.5 * np.log(2 * np.pi)
    assert misfit == pytest.approx(expected + place @ place / 2)
    np.testing.assert_allclose(
        gradient, approx_fprime(place, lambda at: function(at)[0]), atol=1e-3
    )


@pytest.mark.parametrize(("factor", "shift"), [(1e-200, 0), (1e90, 0), (-3, 1e9)])
def test_the_unit_of_the_numbers_does_not_matter(factor, shift):
    plain, other = (learner_of(only(one, range(40))).predict() for one in (y, y * factor + shift))
    np.testing.assert_allclose((other - shift) / factor, plain, atol=0.02)


@pytest.mark.parametrize("sign", [1, -1])
def test_skewed_numbers_need_no_logarithm(sign):
    logs = X[:, :3] @ [1, 0.7, -0.5]
    predicted = learner_of(only(sign * np.exp(logs), range(60))).predict()
    assert np.median(np.abs(sign * predicted / np.exp(logs) - 1)) < 0.05


@pytest.mark.parametrize("factor", [1000, 0.001, -1e6])
@pytest.mark.parametrize("row", [0, 79])  # The last came after the kernels were fitted.
def test_a_typo_is_left_out_and_suspected(factor, row):
    typed = y.copy()
    typed[row] *= factor
    assert fitted_error(X, typed, y) < 1.25 * fitted_error(X, y)
    learner = learner_of(only(typed, range(80)))
    assert learner.suspects(1).tolist() == [row]
    assert learner.labels[row] == typed[row]


def test_rare_large_numbers_are_no_typos():
    labels = np.where(X[:, 0] > 1.6, 5000 * X[:, 0], 0)
    predicted = learner_of(only(labels, range(150))).predict()
    assert error(predicted, labels) < 0.5
    assert predicted.min() == 0


def test_a_noiseless_function_of_collinear_features():
    rng = np.random.default_rng(0)
    rows = X[:, :1] * rng.uniform(1, 2, 8) + 0.003 * rng.normal(size=(1000, 8))
    hidden = np.linalg.svd(rows, full_matrices=False)[0][:, 3]
    assert fitted_error(rows, hidden) < 0.03


def test_useless_features_cost_little():
    wide = np.hstack([X, np.random.default_rng(1).normal(size=(1000, 40))])
    assert fitted_error(wide, y, count=150) < 2 * fitted_error(X, y, count=150)


def test_numbers_beside_a_category_of_very_many_values_keep_their_own_weights():
    rng = np.random.default_rng(0)
    codes = {name: rng.integers(190, size=1000).astype(str) for name in "pqr"}
    table = (
        pd.DataFrame(X).add_prefix("x").assign(**{k: np.char.add("v", v) for k, v in codes.items()})
    )
    assert fitted_error(table, y) < 2 * fitted_error(X, y)


@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
def test_intervals_hold_their_share(level):
    held = []
    for seed in range(4):
        rows, labels = measured(600, noise=0.3, seed=seed)
        run(learner := learner_of(rows=rows[:300]), labels, 10, batch=10)
        low, high = learner.predict_interval(rows[300:], level)
        held.append(np.mean((low <= labels[300:]) & (labels[300:] <= high)))
    assert abs(np.mean(held) - level) < 0.2 * (1 - level) + 0.02


def test_intervals_widen_away_from_the_labels():
    near = np.flatnonzero(X[:, 0] < 0)[:80]
    widths = np.diff(learner_of(only(y, near)).predict_interval(), axis=0)[0]
    assert widths[X[:, 0] > 1.5].mean() > 1.5 * widths[X[:, 0] < 0].mean()


def covariance_of(learner, known):
    process = learner._state.engine.model.process
    points = process.points_of(np.arange(len(learner.predict())))
    prior = kernel_values(process.kernels, points, points, process.backend)[:, 0] + 0.3

    def given(noise):
        system = prior[np.ix_(known, known)] + noise * np.eye(len(known))
        return prior - prior[:, known] @ np.linalg.solve(system, prior[known])

    return given, process.noise


def test_uncertain_asks_for_the_highest_variance_and_doubt_removes_most():
    for strategy in ("uncertain", "doubt"):
        learner = learner_of(only(y[:150], range(30)), X[:150], strategy=strategy)
        given, noise = covariance_of(learner, np.arange(30))
        scores = given(noise).diagonal()[30:]
        if strategy == "doubt":
            left = given(noise := max(noise, 0.02))[30:, 30:]
            scores = np.square(left).sum(axis=0) / (left.diagonal() + noise)
        assert learner.ask().tolist() == [30 + scores.argmax()]


def test_uncertain_goes_by_an_estimators_own_deviation():
    learner = learner_of(
        only(y, range(20)), estimator=GaussianProcessRegressor(), strategy="uncertain"
    )
    assert learner.ask().tolist() == [learner.model.predict(X, return_std=True)[1].argmax()]


def test_an_audit_gives_the_mean_error():
    learner = learner_of(only(y, range(30)))
    errors = np.abs(learner.predict() - y)
    learner.tell(rows := learner.audit(80), y[rows])
    found = learner.accuracy()
    assert (found.measure, found.estimate) == ("mean error", pytest.approx(errors[rows].mean()))
    assert found.low < errors[30:].mean() < found.high
    assert str(found).startswith(f"mean error {found.estimate:.3g} (95% interval")


@pytest.mark.parametrize("spread", [0.5, 1.3])
def test_the_interval_of_the_mean_error_holds_for_skewed_errors(spread):
    errors = np.random.default_rng(0).lognormal(0, spread, (800, 50))
    audits, truth = (MEASURES["number"][1](one, 0 * one) for one in errors), np.exp(spread**2 / 2)
    assert 0.92 < np.mean([low <= truth <= high for _, low, high in audits]) < 0.99


def test_the_regressor_predicts_a_constant():
    model = Regressor().fit(X[:9], np.full(9, 4.0))
    np.testing.assert_allclose([model.predict(X[9:12]), *model.predict_interval(X[9:12])], 4)


@pytest.mark.parametrize("estimator", [None, RandomForestRegressor(20)])
@pytest.mark.parametrize(("lowest", "batch"), [(False, 1), (True, 10)])
def test_best_finds_the_best_rows_in_a_small_share_of_the_pool(lowest, batch, estimator):
    learner = learner_of(strategy=Best(lowest=lowest), estimator=estimator)
    asked = run(learner, y, 70 // batch, batch)
    assert np.isin(np.argsort(y if lowest else -y)[:20], asked).mean() >= (
        0.8 if estimator is None else 0.35  # Random rows would have 0.07.
    )


def test_best_conditions_each_row_of_a_batch_on_the_earlier_ones():
    learner = learner_of(only(y[:150], range(15)), X[:150], strategy=Best())
    means = (learner.predict() - y[:15].mean()) / y[:15].std()
    known = list(range(15))
    for _ in range(6):
        given, noise = covariance_of(learner, known)
        bounds = means + np.sqrt(given(noise).diagonal().clip(0))
        bounds[known] = -np.inf
        known.append(bounds.argmax())
    assert [*learner.ask(4), *learner.ask(2)] == known[15:]


def test_a_batch_of_best_holds_no_copies():
    rows = np.tile(X[:100], (5, 1)) + 1e-3 * X[:500]
    batch = learner_of(only(np.tile(y[:100], 5), range(30)), rows, strategy=Best()).ask(12)
    assert len(set(batch % 100)) == 12


def test_best_reaches_every_row_of_a_large_pool():
    rows, labels = measured(60_000, noise=0)
    learner = learner_of(only(labels, range(150)), rows, strategy=Best())
    assert learner.predict().argmax() in learner.ask(10)


def test_best_advises_stopping_once_no_better_row_is_likely():
    rows, labels = measured(500, noise=0.02)
    learner = learner_of(only(labels, np.argsort(labels)[:200:5]), rows, strategy=Best())
    assert not learner.stopping_advice()
    while not (advice := learner.stopping_advice()):
        run(learner, labels, 1, batch=5)
    assert labels.argmax() in learner.labels
    assert len(learner.labels) < 120
    assert f"highest number so far is {labels.max():.6g}" in advice.reason
    learner.tell(row := next(iter(learner.labels)), 1000 * labels[row])
    advice = learner.stopping_advice()
    assert not advice
    assert f"in row {row}, looks mistyped" in advice.reason


def test_equal_labels_cap_no_interval_but_at_zero():
    counts = np.random.default_rng(0).poisson(np.exp(X[:, 0] / 2))
    low, high = learner_of(only(counts, np.flatnonzero(counts < 3)[:20])).predict_interval(
        level=0.99
    )
    assert low.min() == 0
    assert high.min() > 2
