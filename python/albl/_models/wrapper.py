"""What the library's wrappers around a user's estimator share."""

from typing import Any, Self

from sklearn.base import BaseEstimator

from albl._models.fitting import cloned


class Wrapper(BaseEstimator):  # type: ignore[misc]
    """It passes on the attributes and steps of its fitted ``estimator_``.

    So a user's code for their own estimator need not know whether that had to be wrapped.
    """

    estimator: Any

    def __getattr__(self, name: str) -> Any:
        # Its further ways to fit and predict would bypass the wrapper.
        is_barred = any(word in name for word in ("fit", "predict", "decision"))
        if name.startswith("_") or is_barred or "estimator_" not in vars(self):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.estimator_, name)

    def __getitem__(self, step: Any) -> Any:
        return self.estimator_[step]

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params(deep=False) | {"estimator": cloned(self.estimator)})


def name_of(estimator: Any) -> str:
    """Return the class of the estimator that the user knows."""
    if isinstance(estimator, Wrapper):
        return name_of(estimator.estimator)
    return type(estimator).__name__
