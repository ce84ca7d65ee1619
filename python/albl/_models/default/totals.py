"""Each member's values on a working set. A new label changes them by a matrix of rank one."""

import numpy as np

from albl._models.default.mixture import Mixture
from albl._rbf.points import PointsOf
from albl._rbf.ridges import Fit
from albl._rbf.store import Store
from albl.backends.interface import Doubles, Indices


class Totals:
    """A cache for the mixtures of one stage, which share their kernels."""

    def __init__(self, stage: bytes, mixture: Mixture, spare: float) -> None:
        self.stage, self._backend = stage, mixture.space.backend
        self._store = Store(mixture.kernels, self._backend, spare)
        self._totals, self._sums = np.empty((0, 0, 0)), np.empty((0, 0))
        self._fit: bytes | None = None  # The one that those two reflect.

    def follow(
        self, mixture: Mixture, fit: Fit, centres: Indices, rows: Indices, points_of: PointsOf
    ) -> Doubles:
        """Return the mixture's values, outputs x rows."""
        held, self._fit, backend = self._fit, None, self._backend
        slots, fresh, _, values = self._store.follow(centres, mixture.centres, rows, points_of)
        step = fit.step if fit.step and fit.step.parent == held else None
        if 2 * len(fresh) > values.shape[2] or not (step or held == fit.token):
            self._totals, self._sums = self._summed(values, mixture)
        else:
            if step:
                terms = values, step.lines, step.innovations, mixture.trust
                backend.kernels.update_totals(*terms, self._totals, self._sums, backend.threads)
            if len(fresh):
                summed = self._summed(values.take(fresh, axis=2), mixture)
                self._totals[:, :, fresh], self._sums[:, fresh] = summed
        self._fit = fit.token
        return mixture.completed(self._sums.copy(), self._store.points).take(slots, axis=1)

    def _summed(self, values: Doubles, mixture: Mixture) -> tuple[Doubles, Doubles]:
        (members, _, outputs), backend = mixture.coefficients.shape, self._backend
        totals = np.empty((members, outputs, values.shape[2]))
        sums, terms = np.empty(totals.shape[1:]), (values, mixture.coefficients, None)
        backend.kernels.update_totals(*terms, mixture.trust, totals, sums, backend.threads)
        return totals, sums
