"""Keeps a segment's bounds on margins and on QUIRE's scores current, with one pass for both."""

from typing import Protocol

import numpy as np

from albl._data.features import Features
from albl._labels.labeled import common_prefix
from albl._rbf.centres import Centres
from albl._rbf.decision import DecisionFunction
from albl._rbf.kernel import Rbf
from albl._scan.block import Block
from albl._scan.columns import SINGLE_EPS
from albl._scan.scanner import Scanner
from albl._scan.totals import RunningTotals
from albl.backends.interface import Doubles, QuireTerms, Singles, SvmTerms

BYTES_PER_ROW = 32  # Norms, bounds, predictions, variances and masks.
_MOST_LINES, _FEW_LABELS = 256, 32  # The lines are those of QUIRE's factor, in one sweep.


class MarginSums(Protocol):
    token: bytes
    centres: Centres
    decision: DecisionFunction


class QuireSums(Protocol):
    token: bytes
    centres: Centres
    regularization: float
    factor: Doubles  # The inverse Cholesky factor.
    mean_weights: Doubles


class Sweeper:
    def __init__(self, features: Features, kernel: Rbf, memory_limit: int) -> None:
        self._size, self.batch = features.size, 1
        self.block = Block(features, kernel, memory_limit - BYTES_PER_ROW * self._size)
        self._margins: SvmTerms | None = None
        self._swept_margins: bytes | None = None
        self._totals = RunningTotals()
        self._quires: dict[float, _QuireBounds] = {}
        self._expected_margins: MarginSums | None = None
        self._expected_quire: QuireSums | None = None

    @staticmethod
    def of(scanner: Scanner, centres: Centres) -> "Sweeper | None":
        """Return the scanner's sweeper. It has room for one block, so another kernel evicts it.

        A small segment gets none, and keeps its exact kernel values instead.
        """
        if centres.is_small(scanner.segment):
            scanner.segment.cache.setdefault(Centres, None)
            return None
        kernel = centres.kernel
        sweeper = scanner.cache(
            Sweeper,
            lambda: Sweeper(scanner.segment.features, kernel, scanner.memory_limit),
            lambda sweeper: sweeper.block.kernel.same_as(kernel),
        )
        sweeper.batch = scanner.batch
        return sweeper

    def expect_margins(self, margins: MarginSums) -> None:
        self._expected_margins = margins

    def expect_quire(self, quire: QuireSums) -> None:
        self._expected_quire = quire

    def margins(self, margins: MarginSums) -> SvmTerms:
        if self._margins is None or self._swept_margins != margins.token:
            self.expect_margins(margins)
            self._sweep(margins.centres)
        assert self._margins is not None
        return self._margins

    def quire(self, quire: QuireSums) -> Singles:
        if self._bounds_for(quire).token != quire.token:
            self.expect_quire(quire)
            self._sweep(quire.centres)
        return self._bounds_for(quire).bounds

    def _bounds_for(self, quire: QuireSums) -> "_QuireBounds":
        if quire.regularization not in self._quires:
            self._quires[quire.regularization] = _QuireBounds(self._size)
        return self._quires[quire.regularization]

    def _sweep(self, centres: Centres) -> None:
        """Serve whatever is expected of these centres and is out of date."""
        margins, quire = self._expected_margins, self._expected_quire
        self._expected_margins = self._expected_quire = None
        if quire and _begins_with(quire.centres, centres):
            centres = quire.centres  # Of very many labels, it heeds more than the model's centres.
        self.block.set_centres(centres, self.batch)
        count = len(centres.rows)
        svm_terms, quire_terms = SvmTerms.absent(count), QuireTerms.absent(count)
        is_stale = margins is not None and margins.token != self._swept_margins
        if margins and is_stale and _begins_with(centres, margins.centres):
            self._swept_margins = None  # An interrupted sweep leaves only some rows updated.
            svm_terms = self._margin_terms(margins.decision.padded(count), centres)
        is_stale = quire is not None and quire.token != self._bounds_for(quire).token
        if quire and is_stale and np.array_equal(quire.centres.rows, centres.rows):
            quire_terms = self._bounds_for(quire).begin(quire, self.block)
        self.block.sweep(svm_terms, quire_terms)
        if margins and len(svm_terms.intercepts):
            self._swept_margins = margins.token
            self._totals.finish()
        if quire and quire_terms.targets:
            self._bounds_for(quire).finish(quire)

    def _margin_terms(self, decision: DecisionFunction, centres: Centres) -> SvmTerms:
        if self._margins is None:
            bounds, predicted = np.empty(self._size, np.float32), np.empty(self._size, np.int32)
            self._margins = SvmTerms.absent(0)._replace(bounds=bounds, predicted=predicted)
        groups = decision.own_class if decision.one_vs_one else None
        terms = self._margins._replace(
            weights=np.ascontiguousarray(decision.weights, np.float32),
            intercepts=decision.intercepts.astype(np.float32),
            own_class=decision.own_class,
            error=self.block.error_of_sums(decision.weights, groups),
        )
        return self._totals.begin(terms, decision, centres.rows, self.block.spare_bytes)


def _begins_with(centres: Centres, first: Centres) -> bool:
    return common_prefix(centres.rows, first.rows) == len(first.rows)


class _QuireBounds:
    """Each row's explained variance, to which a new label adds one square, and its bound."""

    def __init__(self, size: int) -> None:
        self._explained = np.zeros(size, np.float32)
        self.bounds = np.empty_like(self._explained)
        self._rows = np.empty(0, np.int64)  # The centres that the variances reflect.
        self._labels = 0  # At the last sweep.
        self.token: bytes | None = None

    def begin(self, quire: QuireSums, block: Block) -> QuireTerms:
        done = len(self._rows)
        if self.token is None or common_prefix(quire.centres.rows, self._rows) < done:
            done = 0
            self._explained[:] = 0
        self.token = None  # An interrupted sweep leaves only some rows updated.
        # Fewer lines explain less of the variance, which only lowers the bounds. So the lines of
        # many new labels wait for a small step, after which tight bounds pay again and again.
        is_small, self._labels = len(quire.factor) - self._labels < _FEW_LABELS, len(quire.factor)
        lines = quire.factor[done : None if is_small else done + _MOST_LINES]
        self._rows = quire.centres.rows[: done + len(lines)]
        weights = np.hstack([quire.mean_weights, lines.T], dtype=np.float32)

        # An error e in the kernel values k changes |F k|^2 by 2 k'Ae + e'Ae. There |A k| is at most
        # 1 / sqrt(lambda), and the first term is allowed four times a random walk's length.
        (count, targets), lam = quire.mean_weights.shape, quire.regularization
        error = block.errors.max() + SINGLE_EPS * np.sqrt(count)
        mean_error = block.error_of_sums(quire.mean_weights) + 8 * SINGLE_EPS
        variance_error = (
            8 * error / np.sqrt(lam) + count * error**2 / lam + 8 * SINGLE_EPS * (1 + lam)
        )
        return QuireTerms(
            np.ascontiguousarray(weights),
            targets,
            lam,
            float(mean_error * np.sqrt(targets)),
            float(variance_error),
            self._explained,
            self.bounds,
        )

    def finish(self, quire: QuireSums) -> None:
        self.token = quire.token
