"""The default model of classes and of tags, as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, is_multilabel
from sklearn.utils.validation import column_or_1d, validate_data

from albl._data.features import as_matrix, dense
from albl._data.segment import Segment
from albl._labels.labeled import Labeled
from albl._memory import Room
from albl._models.default.calibration import calibrated
from albl._models.default.estimator import NUMBERS, MixtureEstimator, without_copies
from albl._models.default.family import Family
from albl._models.default.layout import Layout
from albl._models.default.mixture import Mixture
from albl._models.default.parts import geometry_of
from albl._models.default.plan import Plan
from albl._tasks import Naming, Task
from albl._tasks.classes import Classes
from albl._tasks.tags import Tags
from albl.backends.interface import Array, Doubles


class Classifier(ClassifierMixin, MixtureEstimator):  # type: ignore[misc]
    """A family of kernel ridge regressions, each trusted as far as it predicts held-out labels.

    It has nothing to tune, and the features need no scaling or clipping.
    Fitted on an indicator matrix of tags, it predicts such a matrix.

    Parameters
    ----------
    backend
        ``"native"``, or ``"numpy"``, which also stands in if the compiled module cannot load.

    Attributes
    ----------
    classes_
        The classes, sorted; or what each column of tags stands for.
    trust_
        Each member's share in the scores, by its name, highest first.
    """

    classes_: Array
    sharpness_: Doubles
    _cut: float | None = None  # Only for tags.

    def fit(self, X: Any, y: Any, *, _layout: Layout | None = None) -> Self:
        X, y = validate_data(self, X, y, multi_output=True, **NUMBERS)
        check_classification_targets(y)
        task, codes = _coded(y)
        whole = Segment.of(as_matrix(X))
        rows = without_copies(whole.features, codes)
        labeled, plan = Labeled(rows, task, codes[rows]), Plan(whole.features, task=task.name)
        if not labeled.varies:
            raise ValueError(f"a classifier needs {task.needs}, and y has one class")
        family = Family(whole, geometry_of(plan, _layout, self._backend), Room(0))
        trained = family.train(labeled, len(labeled))
        values = trained.mixture.values_of(family.sample)
        sharpness = calibrated(trained, trained.held_out, family.sample.positions, values)
        fitted = Classifier.of(trained.mixture, trained.labeled.task, sharpness)
        self.__dict__.update(vars(fitted), backend=self.backend)
        return self

    @classmethod
    def of(cls, mixture: Mixture, task: Task, sharpness: Doubles) -> Self:
        fitted = cls(backend=mixture.space.backend.name)
        fitted.mixture_ = Mixture.of(mixture.state(), fitted._backend)
        fitted.classes_, fitted.sharpness_ = task.names, sharpness
        fitted._cut = getattr(task, "cut", None)
        return fitted

    def decision_function(self, X: Any) -> Doubles:
        """Return a score for each row and class; for two classes, the lead of the second.

        A tag is predicted where its score is positive.
        """
        values = self._values(X)
        if self._cut:
            return values.T - self._cut
        return np.asarray(values[0] if len(values) == 1 else values.T)

    def predict(self, X: Any) -> Array:
        values = self._values(X)
        codes = self._task.verdict(values, self.mixture_.space.backend).predictions
        return codes.astype(np.int64) if self._cut else self.classes_[codes]

    def predict_proba(self, X: Any) -> Doubles:
        values = self._values(X)
        return self._task.probabilities(values, self.sharpness_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    @property
    def _task(self) -> Naming:
        return Tags(self.classes_, self._cut) if self._cut else Classes(self.classes_)

    def _values(self, X: Any) -> Doubles:
        rows = self._rows(X)
        return self.mixture_.values_of(rows)


def _coded(y: Any) -> tuple[Naming, Array]:
    if not is_multilabel(y):
        classes, codes = np.unique(column_or_1d(y, warn=True), return_inverse=True)
        return Classes(classes), codes
    if not np.isin(y := dense(y), (0, 1)).all():
        raise ValueError(f"a matrix of tags holds only 0 and 1, and y has {np.unique(y).tolist()}")
    return Tags(np.arange(y.shape[1])), y.astype(bool)
