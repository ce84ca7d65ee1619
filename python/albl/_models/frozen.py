"""A classifier that was trained beforehand. It is the model before any label, and ever after."""

import copy
from functools import cached_property
from typing import Any

from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from albl._data.pool import Pool
from albl._labels.labeled import Label, Labeled
from albl._models.given_estimator import EstimatorModel, GivenEstimator
from albl._models.outputs import classes_of
from albl.backends import Backend


class _FrozenModel(EstimatorModel):
    @cached_property
    def standalone(self) -> Any:
        """No fit changes what is frozen, and it may be large, so it is shared."""
        trained = self.own_margins.fitted.estimator
        return copy.deepcopy(self._as_estimator(), {id(trained): trained})


class GivenFrozen(GivenEstimator):
    _model_type = _FrozenModel
    needs_labels = False

    def __init__(
        self, frozen: Any, pool: Pool, declared: list[Label] | None, backend: Backend
    ) -> None:
        try:
            check_is_fitted(frozen)
        except NotFittedError as error:
            raise ValueError("the estimator is frozen, but was never trained") from error
        # A label of 1.0 is told as 1.
        own = [int(x) if isinstance(x, float) else x for x in classes_of(frozen, ()).tolist()]
        if len(own) < 2:
            raise ValueError(f"a frozen estimator needs two or more classes_, and has {own}")
        if declared and (unknown := [one for one in own if one not in declared]):
            raise ValueError(
                f"the frozen estimator predicts {unknown[0]!r}, which is not among the classes "
                f"{declared}"
            )
        super().__init__(frozen, pool, own, backend)
        self._own, self._has_declared = own, bool(declared)

    def _fitted(self, examples: Any, labeled: Labeled) -> Any:
        """The labels may name new classes. If they name only such, they are spelled otherwise."""
        told, own = labeled.classes.tolist(), self._own
        is_other_type = any(isinstance(label, str) != isinstance(own[0], str) for label in told)
        if is_other_type or (labeled.varies and not self._has_declared and not {*told} & {*own}):
            raise ValueError(
                f"the frozen estimator predicts {own[0]!r}, a class that no row has, and none of "
                f"the labels {told}; tell its own classes, or declare all with classes="
            )
        return self._estimator
