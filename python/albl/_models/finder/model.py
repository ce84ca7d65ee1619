"""Find's trainer and its model, and that model as a scikit-learn estimator."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from albl._data import frames
from albl._data.features import Features, as_matrix, spread_out
from albl._data.given import as_frame
from albl._data.pool import Pool
from albl._data.segment import Segment
from albl._labels.labeled import Label, Labeled
from albl._labels.sources import Source
from albl._models.base import Model, Trainer
from albl._models.finder.basis import Basis
from albl._models.finder.fit import Fit, Hinted, Hinting, ranking, stacked
from albl._models.finder.students import Students
from albl._models.guesses import source_trust
from albl._scan.scanner import Criterion, Margins
from albl.backends import Backend
from albl.backends.interface import Array, Doubles, Indices

_UNLABELLED_SAMPLE = 300
_LEAST_FACTORS = 0.1  # Below it, the search goes on as without sources.


class Finder(Trainer):
    def __init__(
        self,
        label: Label,
        descriptions: Sequence[Any],
        sources: Sequence[Source],
        pool: Pool,
        backend: Backend,
    ) -> None:
        super().__init__(pool, backend)
        self._label, self._sources = label, sources
        self._descriptions = [vector for of, vector in descriptions if of == label]
        if self._descriptions and pool.encoder.vectors_.are_vague(self._descriptions):
            self._descriptions = []

    @cached_property
    def _basis(self) -> Basis:
        return Basis(self._pool.features, self._pool.encoder, self._backend.threads)

    @cached_property
    def _hints(self) -> Students:
        return Students.of(self._sources, self._label, self._pool, self._basis)

    def trust_in_sources(self, labeled: Labeled, model: Model | None) -> Doubles:
        return source_trust(self._hinted(labeled).factors)

    def train(self, labeled: Labeled, current: Model | None) -> "FinderModel":
        pool, order, others = self._pool, labeled.by_row, self._unlabelled(labeled)
        parts = pool.take(labeled.rows[order]), pool.take(others)
        fit = Fit(
            self._basis,
            pool.features.take(labeled.rows[order]),
            labeled.codes[order],
            _position(self._label, labeled.classes),
            pool.features.take(others),
            pool.size - len(labeled),
            Hinting(self._hints, *parts) if self._sources else None,
        )
        return FinderModel(labeled, fit, self._label, pool)

    def ranking(self, labeled: Labeled) -> Criterion | None:
        """Return what puts the likeliest rows first. Unlike a model, it needs no two classes."""
        if self._sources and (hinted := self._hinted(labeled)).factors.sum() > _LEAST_FACTORS:
            return hinted
        order, code = labeled.by_row, _position(self._label, labeled.classes)
        rows = self._pool.features.take(labeled.rows[order])
        if code is not None and len(labeled.classes) > 1:
            return ranking(self._basis, rows, labeled.codes[order] == code)
        if code is not None:
            # Nearly all of the unlabelled rows are others.
            sought, others = rows, self._pool.features.take(self._unlabelled(labeled))
        elif self._descriptions:
            encoder, width = self._pool.encoder, self._pool.width
            sought, others = encoder.described(np.mean(self._descriptions, axis=0), width), rows
        elif len(labeled) and self._basis.table_share > 0.5:
            sought, others = rows[:0], rows  # In a table, the rare rows tend to be the odd ones.
        else:
            return None
        both = stacked(sought, others)
        return ranking(self._basis, both, np.arange(both.shape[0]) < sought.shape[0])

    def _hinted(self, labeled: Labeled) -> Hinted:
        order, code = labeled.by_row, _position(self._label, labeled.classes)
        rows = self._pool.take(labeled.rows[order])
        return Hinted(self._basis, rows, labeled.codes[order] == code, self._hints)

    def _unlabelled(self, labeled: Labeled) -> Indices:
        is_unlabelled = np.ones(self._pool.size, bool)
        is_unlabelled[labeled.rows] = False
        rows = np.flatnonzero(is_unlabelled)
        return np.asarray(rows[spread_out(len(rows), _UNLABELLED_SAMPLE)])


class FinderModel(Model):
    def __init__(self, labeled: Labeled, fit: Fit, label: Label, pool: Pool) -> None:
        self.labeled, self.fit, self._label, self._pool = labeled, fit, label, pool
        self.margins = _Margins(fit)

    def _own_predictions(self) -> Array:
        return self.margins.predict(Segment.of(self.fit.rows))[self.labeled.by_row.argsort()]

    def probabilities(self, segment: Segment) -> Doubles:
        return self.fit.probabilities(segment)

    def objections(self) -> Doubles:
        return self.fit.objections()[self.labeled.by_row.argsort()]

    def _as_estimator(self) -> Any:
        classifier = FindClassifier(self._label, self._pool.encoder)
        return classifier.set_fit(self.fit.without_pool(), self.labeled.classes, self._pool.raw)


class _Margins(Margins):
    """The lead of the likeliest class, in probability."""

    def __init__(self, fit: Fit) -> None:
        super().__init__()
        self._fit = fit

    def scores(self, segment: Segment) -> Doubles:
        second, first = np.sort(self._fit.probabilities(segment), axis=1)[:, -2:].T
        return np.asarray(first - second)

    def predict(self, segment: Segment) -> Array:
        return np.asarray(self._fit.probabilities(segment).argmax(axis=1))


class FindClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The model that ``Find`` ranks by. It takes raw rows, and needs no compiled module.

    Parameters
    ----------
    label
        The sought class.
    encoder
        What makes features of a DataFrame that is more than numbers.
    """

    def __init__(self, label: Label, encoder: Any = None) -> None:
        self.label, self.encoder = label, encoder

    def fit(self, X: Any, y: Any) -> Self:
        X, (classes, codes) = as_frame(X), np.unique(y, return_inverse=True)
        encoder = self.encoder and clone(self.encoder)
        features = Features(as_matrix(encoder.fit_transform(X) if encoder else frames.numbers(X)))
        features.check_values("; fill it in")
        rows, sought = features.take(np.arange(len(codes))), _position(self.label, classes)
        self.set_fit(Fit(Basis(features, encoder), rows, codes, sought, rows[:0], 0), classes, X)
        self.encoder_ = encoder
        return self

    def set_fit(self, fit: Fit, classes: Array, X: Any) -> Self:
        self.fit_, self.classes_, self.encoder_ = fit, classes, self.encoder
        self.n_features_in_ = fit.rows.shape[1]
        self._no_rows = pd.DataFrame(columns=X.columns) if hasattr(X, "iloc") else None
        return self

    def predict_proba(self, X: Any) -> Doubles:
        check_is_fitted(self)
        encoder = self.encoder_
        X = as_frame(X, encoder.columns if encoder else ())
        rows = encoder.transform(X) if encoder else frames.numbers(frames.aligned(X, self._no_rows))
        segment = Segment.of(as_matrix(rows))
        if (width := segment.features.width) != self.n_features_in_:
            raise ValueError(f"X has {width} features, but the model has {self.n_features_in_}")
        segment.features.check_values("; fill it in")
        return self.fit_.probabilities(segment)

    def predict(self, X: Any) -> Array:
        return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])


def _position(label: Label, classes: Array) -> int | None:
    return next((code for code, one in enumerate(classes.tolist()) if one == label), None)
