"""How a data set becomes a pool, a test set and first labels."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from albl.experiments._dataset import Dataset


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """The rules of an experiment, the same for every strategy.

    Parameters
    ----------
    budget : int or float
        Labels to ask for. A float up to 1.0 is a share of the unlabelled pool.
    batch_size : int
        Labels asked for between two fits of the model.
    label_noise : float
        The chance that an answer names a wrong class. First labels and the test set stay true.
    first_labels : int
        Random rows of each class that are labelled at the start; 0 is a cold start.
    test_share : float
        The share of the rows that is held out.
    max_test, max_pool : int
        Upper limits on the rows of the test set and of the pool.
    standardize : bool
        Give each column of a dense array mean 0 and variance 1 on the pool.
    """

    budget: int | float = 100
    batch_size: int = 1
    label_noise: float = 0.0
    first_labels: int = 1
    test_share: float = 0.2
    max_test: int = 10_000
    max_pool: int | None = None
    standardize: bool = False

    def __post_init__(self) -> None:
        if not (isinstance(self.budget, float) and 0 < self.budget <= 1):
            require_count("budget", self.budget)
        require_count("batch_size", self.batch_size)
        require_count("first_labels", self.first_labels, least=0)
        require_count("max_test", self.max_test)
        if self.max_pool is not None:
            require_count("max_pool", self.max_pool)
        if not 0 <= self.label_noise < 1:
            raise ValueError(f"label_noise must be at least 0 and below 1, not {self.label_noise}")
        if not 0 < self.test_share < 1:
            raise ValueError(f"test_share must be between 0 and 1, not {self.test_share}")


def require_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")


@dataclass(frozen=True)
class Split:
    """Rows of the data set, in ascending order, and the class that each row is answered with."""

    test: NDArray[np.intp]
    pool: NDArray[np.intp]
    first: NDArray[np.intp]
    answers: NDArray[np.int32]
    budget: int


def split(data: Dataset, protocol: Protocol, seed: int) -> Split:
    """Draw what all strategies share for one seed."""
    # A stream apart from the learner's, which is seeded with the same number.
    rng = np.random.default_rng(seed).spawn(1)[0]
    n_rows, n_classes = len(data.codes), len(data.classes)
    order = rng.permutation(n_rows)
    n_test = min(max(1, int(protocol.test_share * n_rows)), protocol.max_test)
    test, pool = order[:n_test], order[n_test:][: protocol.max_pool]

    by_class = pool[np.argsort(data.codes[pool], kind="stable")]
    sorted_codes = data.codes[by_class]
    place_in_class = np.arange(len(pool)) - np.searchsorted(sorted_codes, sorted_codes)
    first = by_class[place_in_class < protocol.first_labels]
    unlabeled = len(pool) - len(first)
    if unlabeled == 0:
        raise ValueError(
            f"data set {data.name!r}: with {n_classes} classes in {n_rows} rows, "
            "the first labels leave no row to ask for"
        )

    wrong = rng.random(n_rows) < protocol.label_noise
    wrong[first] = False
    answers = data.codes.copy()
    answers[wrong] = (answers[wrong] + rng.integers(1, n_classes, wrong.sum())) % n_classes

    budget = protocol.budget
    if isinstance(budget, float):
        budget = max(1, round(budget * unlabeled))
    return Split(np.sort(test), np.sort(pool), np.sort(first), answers, min(int(budget), unlabeled))
