"""The default model of numbers, as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import validate_data

from albl._data.features import as_matrix
from albl._data.segment import Segment
from albl._labels.labeled import Labeled
from albl._memory import Room
from albl._models.default.estimator import NUMBERS, MixtureEstimator, without_copies
from albl._models.default.fitting import CONSTANT
from albl._models.default.layout import Layout
from albl._models.default.mixture import Mixture
from albl._models.default.parts import geometry_of
from albl._models.default.plan import Plan
from albl._models.number import intervals
from albl._models.number.family import NumberFamily
from albl._models.number.intervals import Uncertainty
from albl._rbf.points import points_from, state_of
from albl._rbf.process import Posterior, Process
from albl._tasks.number import Number, Warp
from albl.backends.interface import Doubles, KernelSet


class Regressor(RegressorMixin, MixtureEstimator):  # type: ignore[misc]
    """A family of Gaussian processes, each trusted as far as it predicts held-out labels.

    It has nothing to tune. The features need no scaling, and the numbers no logarithm or search
    for typos.

    Parameters
    ----------
    backend
        ``"native"``, or ``"numpy"``, which also stands in if the compiled module cannot load.

    Attributes
    ----------
    trust_
        Each member's share in the predictions, by its name, highest first.
    """

    _scale: dict[str, Any]
    _process: dict[str, Any]
    _surprises: Doubles

    def fit(self, X: Any, y: Any, *, _layout: Layout | None = None) -> Self:
        X, y = validate_data(self, X, y, y_numeric=True, **NUMBERS)
        whole, numbers = Segment.of(as_matrix(X)), y.astype(np.float64)
        rows, plan = without_copies(whole.features, numbers), Plan(whole.features, task="number")
        labeled = Labeled(rows, Number(), numbers[rows])
        family = NumberFamily(whole, geometry_of(plan, _layout, self._backend), Room(0))
        trained = family.train(labeled, len(labeled))
        fitted = Regressor.of(trained.mixture, Uncertainty(family, trained, labeled.codes))
        self.__dict__.update(vars(fitted), backend=self.backend)
        return self

    @classmethod
    def of(cls, mixture: Mixture, uncertainty: Uncertainty) -> Self:
        task, posterior = uncertainty.task, uncertainty.posterior
        fitted = cls(backend=mixture.space.backend.name)
        fitted.mixture_ = Mixture.of(mixture.state(), fitted._backend)
        fitted._surprises = np.sort(uncertainty.surprises_as_new)
        fitted._scale = {"warp": tuple(task.warp), "limits": task.limits, "reach": task.reach}
        fitted._process = posterior.kernels._asdict() | state_of(posterior.centres)
        fitted._process["noise"] = posterior.noise
        return fitted

    def predict(self, X: Any) -> Doubles:
        rows, mixture = self._rows(X), self.mixture_
        return self._task.verdict(mixture.values_of(rows), mixture.space.backend).predictions

    def predict_interval(self, X: Any, level: float = 0.9) -> tuple[Doubles, Doubles]:
        """Return the bounds between which this share of the rows' numbers should lie."""
        rows, saved = self._rows(X), self._process
        reach = intervals.reach(self._surprises, level)
        kernels, centres = KernelSet(*map(saved.__getitem__, KernelSet._fields)), points_from(saved)
        process = Process(kernels, CONSTANT, saved["noise"], centres.take, self._backend)
        posterior = Posterior.of(process, process.ridges(), np.arange(centres.size))
        spreads = intervals.spreads(posterior, self.mixture_.space, rows)
        return intervals.around(self.predict(X), reach * spreads, self._task)

    @property
    def _task(self) -> Number:
        return Number(Warp(*self._scale["warp"]), self._scale["limits"], self._scale["reach"])
