import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import entr
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline

from albl._checks import as_count
from albl._data.frames import rows_of
from albl._models.fitting import cloned, fit_quietly
from albl.backends.interface import Indices
from albl.strategies._baselines.common import highest, in_parts
from albl.strategies._view import PoolView

_MOST_DRAWS = 20


@dataclass(frozen=True)
class Committee:
    """Query by bagging (Abe and Mamitsuka 1998): the rows with the highest entropy of votes.

    Parameters
    ----------
    members
        How many copies of the model vote. Each is trained on a bootstrap sample of the labels.
    """

    members: int = 10

    tasks: ClassVar[tuple[str, ...]] = ("classes",)
    needs_labels: ClassVar[bool] = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "members", as_count(self.members, "members", least=2))

    def advise_batch(self, pool: PoolView, n: int) -> Indices:
        model, X = pool.model, pool.X
        # A pipeline's encoding is shared, so that the pool is encoded once and not by each member.
        has_encoding = (
            isinstance(model, Pipeline) and len(model) > 1 and hasattr(model[:-1], "transform")
        )

        def examples(rows: Indices) -> Any:
            return model[:-1].transform(rows_of(X, rows)) if has_encoding else rows_of(X, rows)

        classifier = model[-1] if has_encoding else model
        labeled, labels = examples(pool.labeled), pool.labels
        committee = [_bagged(classifier, labeled, labels, pool.rng) for _ in range(self.members)]
        rows, classes, entropies = np.flatnonzero(pool.available), np.unique(labels), []
        for part in map(examples, in_parts(rows)):
            votes = sum(member.predict(part).reshape(-1, 1) == classes for member in committee)
            entropies.append(entr(votes / self.members).sum(axis=1))
        return rows[highest(np.concatenate(entropies), n, pool.rng)]


def _bagged(classifier: Any, examples: Any, labels: Any, rng: np.random.Generator) -> Any:
    """Draw again where a sample is too poor for this classifier, as few labels can be."""
    for _ in range(_MOST_DRAWS):
        with suppress(ValueError, IndexError):
            sample = rng.integers(len(labels), size=len(labels))
            return _trained(classifier, rows_of(examples, sample), labels[sample], rng)
    return _trained(classifier, examples, labels, rng)


def _trained(classifier: Any, examples: Any, labels: Any, rng: np.random.Generator) -> Any:
    # Most classifiers refuse a sample of one class, and any that took it would vote for that class.
    member = cloned(classifier) if len(np.unique(labels)) > 1 else DummyClassifier()
    seeds = [name for name in member.get_params() if name.rpartition("__")[2] == "random_state"]
    member.set_params(**{name: int(rng.integers(2**31)) for name in seeds})
    with warnings.catch_warnings(action="ignore"):  # The model's own fit has given any that matter.
        return fit_quietly(member, examples, labels)
