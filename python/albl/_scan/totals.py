"""Keeps each class's sums between sweeps, so that a sweep's cost does not grow with the classes.

A new label changes a ridge regression's weights by one column times that label's own weights. The
change is found, and checked, from the weights alone, so any other model just gets a full sweep.
"""

import math

import numpy as np

from albl._labels.labeled import common_prefix
from albl._rbf.decision import DecisionFunction
from albl._scan.block import error_of_adding
from albl._scan.columns import SINGLE_EPS
from albl.backends.interface import Doubles, Indices, Singles, SvmTerms

_LEAST_CLASSES = 5  # A sweep forms four sums for little more than one.
_MOST_DRIFT = 2.0  # Against the error of a full sweep.


class RunningTotals:
    def __init__(self) -> None:
        self._totals: Singles = np.empty((0, 0), np.float32)
        self._squared_drift = 0.0  # The roundings of the updates add like a random walk.
        self._held: tuple[Indices, Doubles] | None = None  # The centres and weights of the totals.
        self._coming: tuple[Indices, Doubles] | None = None

    def begin(
        self, terms: SvmTerms, decision: DecisionFunction, rows: Indices, spare_bytes: int
    ) -> SvmTerms:
        """Return the terms of a full sweep, or of an update that gives the same."""
        held, self._held, self._coming = self._held, None, None
        shape = len(terms.intercepts), len(terms.bounds)
        if decision.one_vs_one or shape[0] < _LEAST_CLASSES or 4 * math.prod(shape) > spare_bytes:
            self._totals = np.empty((0, 0), np.float32)
            return terms
        self._coming = rows, decision.weights
        if self._totals.shape != shape:
            self._totals = np.empty(shape, np.float32)
        elif held and (update := self._update(terms, *held, rows, decision.weights)):
            return update
        self._squared_drift = 0.0
        return terms._replace(totals=self._totals)

    def finish(self) -> None:
        self._held = self._coming

    def _update(
        self, terms: SvmTerms, old_rows: Indices, old: Doubles, rows: Indices, new: Doubles
    ) -> SvmTerms | None:
        known = len(old_rows)
        if common_prefix(rows, old_rows) < known or not 0 < len(rows) - known <= new.shape[1] // 2:
            return None
        change = new.copy()
        change[:known] -= old
        mix = np.linalg.svd(new[known:], full_matrices=False)[2]  # Orthonormal, sums x classes.
        weights = change @ mix.T
        unexplained = np.abs(change - weights @ mix).sum(axis=0).max()
        rounding = error_of_adding(len(rows), (np.abs(weights).sum(axis=0) @ np.abs(mix)).max())
        rounding += SINGLE_EPS * len(mix) ** 0.5 * np.abs(new).sum(axis=0).max() / 2
        self._squared_drift += (rounding + unexplained) ** 2
        drift = math.sqrt(self._squared_drift)
        if unexplained > rounding or drift > _MOST_DRIFT * terms.error:
            return None
        return terms._replace(
            weights=np.ascontiguousarray(weights, np.float32),
            mix=np.ascontiguousarray(mix.T, np.float32),
            totals=self._totals,
            error=terms.error + drift,
        )
