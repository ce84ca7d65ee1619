"""What Find's model learns from a set of labelled rows. Each part is fitted when first needed."""

import copy
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, special

from albl._data.features import Matrix
from albl._data.segment import Segment
from albl._models.finder.basis import Basis
from albl._models.finder.calibration import log_odds_line
from albl._models.finder.ridge import ridge
from albl._models.finder.students import Students
from albl._scan.scanner import Criterion
from albl.backends.interface import Doubles, Indices, Mask

# For text or vectors, and for a table: a sought row's weight, and the others' total against theirs.
_SOUGHT_WEIGHT, _OTHERS_SHARE = (1.0, 3.3), (0.1, 1.0)
_FOLDS = 5
_LEAST_UNLABELLED = 30
_REST_WEIGHT, _USUAL_SHARPNESS = 3.0, 6.0


class Linear(Criterion):
    """As a criterion, it puts first the rows of highest value."""

    def __init__(self, basis: Basis, rows: Matrix, targets: Doubles, weights: Doubles) -> None:
        super().__init__()
        self._basis = basis
        self._weights, self._intercepts = ridge(rows, targets, weights)

    def values(self, segment: Segment) -> Doubles:
        return self._basis.product(segment, self._weights) + self._intercepts

    def scores(self, segment: Segment) -> Doubles:
        return -self.values(segment)[:, 0]


class Hinted(Linear):
    """It takes as much of the sources' guesses as makes the labels likeliest, and fits the rest."""

    def __init__(self, basis: Basis, rows: Segment, is_sought: Mask, hints: Students) -> None:
        expanded, weights = _expanded(basis, rows), _balanced(basis, is_sought)[:, None]
        guesses = hints.guesses(rows, expanded @ hints.weights)
        self.hints, self.factors = hints, hints.beliefs.first_factors
        if 0 < is_sought.sum() < len(is_sought):
            columns = np.column_stack([_signs(is_sought), guesses])
            slopes, intercepts = ridge(expanded, columns, weights)
            duals = weights * (columns - expanded @ slopes - intercepts)
            self.factors = hints.factors(columns, duals)
        self.factors = self.factors * hints.merits(rows.positions, is_sought)
        left = _signs(is_sought) - guesses @ self.factors[:, None]
        super().__init__(basis, expanded, left, weights)

    def values(self, segment: Segment) -> Doubles:
        both = self._basis.product(segment, np.hstack([self._weights, self.hints.weights]))
        prior = self.hints.guesses(segment, both[:, 1:]) @ self.factors[:, None]
        return np.asarray(both[:, :1] + self._intercepts + prior)

    def prior(self, segment: Segment) -> Doubles:
        return self.values(segment) - super().values(segment)


def ranking(basis: Basis, rows: Matrix, is_sought: Mask) -> Linear:
    """Return the model whose value is highest for the likeliest rows."""
    weights = _balanced(basis, is_sought)
    return Linear(basis, basis.expand(rows), _signs(is_sought), weights[:, None])


class Hinting(NamedTuple):
    """The sources, and a fit's rows as parts of the pool, by which suggestions know them."""

    hints: Students
    labelled: Segment
    unlabelled: Segment


class _Calibration(NamedTuple):
    """From the ranking's values to log odds."""

    slope: float
    shift: float
    held_out: Doubles  # Each labelled row's log odds, by a model that lacked it.


class _Choice(NamedTuple):
    """Among the classes that are not sought."""

    model: Linear
    sharpness: float
    held_out: Doubles  # The log chance of each such row's label, by a model that lacked it.


class Fit:
    """A ranking for the sought class, and a choice among the other classes.

    ``codes`` are positions among the classes, and so is ``sought``, if any row has that class.
    ``unlabelled`` is a sample of the ``unlabelled_count`` other rows of the pool.
    """

    _hinting: Hinting | None = None

    def __init__(
        self,
        basis: Basis,
        rows: Matrix,
        codes: Indices,
        sought: int | None,
        unlabelled: Matrix,
        unlabelled_count: int,
        hinting: Hinting | None = None,
    ) -> None:
        self._hinting = hinting
        self._basis, self.rows, self._codes, self._sought = basis, rows, codes, sought
        self._unlabelled, self._unlabelled_count = unlabelled, unlabelled_count
        self._classes = int(codes.max()) + 1
        self._others = np.array([code for code in range(self._classes) if code != sought])

    def without_pool(self) -> "Fit":
        """Return a copy that has fitted what needs the unlabelled rows, and holds none of them."""
        fit, fitted = copy.copy(self), self._sought is not None and self._calibration
        vars(fit).update(_calibration=fitted, _unlabelled=self.rows[:0])
        if self._hinting and isinstance(self.ranking, Hinted):
            bare = copy.copy(self.ranking)
            bare.hints = replace(bare.hints, marks=None)
            vars(fit).update(ranking=bare, _hinting=None)
        return fit

    @cached_property
    def ranking(self) -> Linear:
        is_sought = self._codes == self._sought
        if self._hinting:
            return Hinted(self._basis, self._hinting.labelled, is_sought, self._hinting.hints)
        return ranking(self._basis, self.rows, is_sought)

    def probabilities(self, segment: Segment) -> Doubles:
        chances = np.zeros((segment.size, self._classes))
        chances[:, self._others] = 1
        if len(self._others) > 1:
            model, sharpness, _ = self._among_others
            chances[:, self._others] = special.softmax(sharpness * model.values(segment), axis=1)
        if self._sought is not None:
            slope, shift, _ = self._calibration
            log_odds = slope * self.ranking.values(segment) + shift
            chances *= special.expit(-log_odds)
            chances[:, self._sought] = special.expit(log_odds[:, 0])
        return chances

    def objections(self) -> Doubles:
        """Return how surprising each label is to models that lacked it."""
        is_sought, surprise = self._codes == self._sought, np.zeros(len(self._codes))
        if self._sought is not None:
            surprise -= special.log_expit(_signs(is_sought)[:, 0] * self._calibration.held_out)
        if len(self._others) > 1:
            surprise[~is_sought] -= self._among_others.held_out
        return surprise

    @cached_property
    def _calibration(self) -> _Calibration:
        is_sought, rows = self._codes == self._sought, self._basis.expand(self.rows)
        folds = _folds(self._codes)
        is_kept = folds[:, None] != np.arange(_FOLDS)
        weights = is_kept * _balanced(self._basis, is_sought)[:, None]
        is_ample = self._unlabelled.shape[0] >= _LEAST_UNLABELLED
        usual = Segment.of(self._unlabelled if is_ample else self.rows)
        own = theirs = np.zeros(1)  # What the sources add to the values.
        if self._hinting and isinstance(self.ranking, Hinted):
            usual = self._hinting.unlabelled if is_ample else self._hinting.labelled
            own, theirs = map(self.ranking.prior, (self._hinting.labelled, usual))
        slopes, _ = ridge(rows, _signs(is_sought) - own, weights)
        # Each fold's model has a scale of its own, which its values on the same rows reveal.
        means, spreads = _moments(_expanded(self._basis, usual) @ slopes + theirs)
        held_out = ((rows @ slopes + own - means) / spreads)[~is_kept]
        values = self.ranking.values(usual)[:, 0]
        mean, spread = _moments(values)
        unlabelled = (values - mean) / spread if is_ample else np.empty(0)
        slope, shift = log_odds_line(held_out, is_sought, unlabelled, self._unlabelled_count)
        return _Calibration(
            float(slope / spread), float(shift - slope * mean / spread), slope * held_out + shift
        )

    @cached_property
    def _among_others(self) -> _Choice:
        is_other = self._codes != self._sought
        rows, codes = self._basis.expand(self.rows[is_other]), self._codes[is_other]
        targets = (codes[:, None] == self._others) - 1 / len(self._others)
        weights, values = np.full((len(codes), 1), _REST_WEIGHT), np.empty(targets.shape)
        for is_held in _folds(codes) == np.arange(_FOLDS)[:, None]:
            slopes, intercepts = ridge(rows, targets, weights * ~is_held[:, None])
            values[is_held] = rows[is_held] @ slopes + intercepts

        def log_chances(sharpness: float) -> Doubles:
            return np.asarray(special.log_softmax(sharpness * values, axis=1)[targets > 0])

        def loss(sharpness: float) -> float:
            return float(np.log(sharpness / _USUAL_SHARPNESS) ** 2 - log_chances(sharpness).sum())

        best = float(optimize.minimize_scalar(loss, bounds=(1, 100)).x)
        return _Choice(Linear(self._basis, rows, targets, weights), best, log_chances(best))


def stacked(above: Matrix, below: Matrix) -> Matrix:
    if sparse.issparse(above) or sparse.issparse(below):
        return sparse.csr_array(sparse.vstack([above, below], "csr", np.float64))
    return np.vstack([above, below])


def _expanded(basis: Basis, rows: Segment) -> Matrix:
    return basis.expand(rows.features.take(np.arange(rows.size)))


def _signs(is_sought: Mask) -> Doubles:
    return np.where(is_sought, 1.0, -1.0)[:, None]


def _balanced(basis: Basis, is_sought: Mask) -> Doubles:
    """Return the rows' weights. However many the others become, their total stays the same."""
    mix = [1 - basis.table_share, basis.table_share]
    weight, share = np.exp(np.log([_SOUGHT_WEIGHT, _OTHERS_SHARE]) @ mix)
    found = int(is_sought.sum())
    of_other = share * min(1, found / max(len(is_sought) - found, 1)) if found else 1
    return np.asarray(weight * np.where(is_sought, 1, of_other))


def _folds(codes: Indices) -> Indices:
    """Deal each class's rows out evenly."""
    return np.argsort(np.argsort(codes, kind="stable")) % _FOLDS


def _moments(values: Doubles) -> tuple[Doubles, Doubles]:
    return values.mean(axis=0), np.maximum(values.std(axis=0), 1e-4)
