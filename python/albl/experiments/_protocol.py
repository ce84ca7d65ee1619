"""How a data set becomes a pool, a test set and first labels."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from albl.experiments._conditions import is_share
from albl.experiments._dataset import Dataset
from albl.experiments._keys import fingerprint
from albl.experiments._oracle import Oracle, check_oracle, oracle_name
from albl.experiments._split import Split


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """The rules of an experiment, the same for every strategy.

    Parameters
    ----------
    budget : int or float
        Labels to ask for or, with ``costs``, the cost to spend. A float up to 1.0 is a share of
        the unlabelled pool, or of its cost.
    batch_size : int or sequence of int
        Labels asked for between two fits of the model. A sequence's last entry repeats.
    label_noise : float
        The chance that an answer is another of the data set's different labels, drawn uniformly.
        First labels and the test set stay true.
    oracle : function of (rows, truth, rng)
        Returns the answers for these rows of the data set, with None for "can't tell". Such a row
        is skipped, and is paid for. First labels and the test set stay true.
    costs : array
        What each row of the data set costs to ask for. First labels are free.
    first_labels : int
        Random rows that are labelled at the start, of each class if the task has classes. 0 is a
        cold start.
    test_share : float
        The share of the rows that is held out.
    max_test, max_pool : int
        Upper limits on the rows of the test set and of the pool.
    standardize : bool
        Give each column of a dense array mean 0 and variance 1 on the pool.
    split : Split, or one for each seed
        The pool and the test set, in place of random ones. A list goes with the seeds in their
        order, and a dictionary has the seeds as its keys.
    """

    budget: int | float = 100
    batch_size: int | Sequence[int] = 1
    label_noise: float = 0.0
    oracle: Oracle | None = None
    costs: ArrayLike | None = None
    first_labels: int = 1
    test_share: float = 0.2
    max_test: int = 10_000
    max_pool: int | None = None
    standardize: bool = False
    split: Split | Sequence[Split] | Mapping[int, Split] | None = None

    def __post_init__(self) -> None:
        if self.costs is not None:
            object.__setattr__(self, "costs", _as_costs(self.costs))
            object.__setattr__(self, "budget", _as_amount(self.budget))
        elif not is_share(self.budget):
            require_count("budget", self.budget)
        object.__setattr__(self, "batch_size", _as_sizes(self.batch_size))
        require_count("first_labels", self.first_labels, least=0)
        require_count("max_test", self.max_test)
        if self.max_pool is not None:
            require_count("max_pool", self.max_pool)
        if not 0 <= self.label_noise < 1:
            raise ValueError(f"label_noise must be at least 0 and below 1, not {self.label_noise}")
        if not 0 < self.test_share < 1:
            raise ValueError(f"test_share must be between 0 and 1, not {self.test_share}")
        if self.oracle is not None:
            check_oracle(self.oracle)
            if self.label_noise:
                raise ValueError("label_noise cannot go with oracle, which gives all the answers")
        if self.split is not None:
            self._check_split()

    def _check_split(self) -> None:
        for name in ("test_share", "max_test", "max_pool"):
            if getattr(self, name) != getattr(Protocol, name):
                raise ValueError(f"{name} cannot go with split, which names the rows itself")
        if isinstance(self.split, Iterable) and not isinstance(self.split, Mapping):
            object.__setattr__(self, "split", tuple(self.split))
        given = self.split.values() if isinstance(self.split, Mapping) else self.split
        splits = given if isinstance(given, Iterable) else [given]
        if not all(isinstance(one, Split) for one in splits):
            raise ValueError("split takes a Split(pool, test), or one for each seed")


def _as_sizes(given: Any) -> int | tuple[int, ...]:
    sizes = given.tolist() if isinstance(given, np.ndarray) else given
    sizes = sizes if isinstance(sizes, Sequence) and not isinstance(sizes, str) else [sizes]
    if not sizes:
        raise ValueError("batch_size needs at least one size")
    for size in sizes:
        require_count("batch_size", size)
    return tuple(map(int, sizes)) if len(set(sizes)) > 1 else int(sizes[0])


def _as_amount(budget: Any) -> int | float:
    if isinstance(budget, bool) or not isinstance(budget, Real) or not 0 < float(budget) < math.inf:
        raise ValueError(f"budget must be a number above 0, not {budget!r}")
    return int(budget) if isinstance(budget, Integral) else float(budget)


def _as_costs(given: ArrayLike) -> NDArray[np.float64]:
    try:
        costs = np.array(given, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"costs must be numbers, one for each row: {error}") from None
    if costs.ndim != 1:
        raise ValueError(f"costs must have one number for each row, not the shape {costs.shape}")
    for row in np.flatnonzero(~(np.isfinite(costs) & (costs > 0)))[:1]:
        raise ValueError(f"costs must be finite and above 0, but row {row} has {costs[row]}")
    costs.flags.writeable = False
    return costs


def as_record(protocol: Protocol) -> dict[str, Any]:
    """Return the keywords for a run's file, with a name for what JSON cannot hold."""
    return vars(protocol) | {
        "oracle": None if protocol.oracle is None else oracle_name(protocol.oracle),
        "costs": None if protocol.costs is None else fingerprint(protocol.costs)[:6],
        "split": protocol.split and fingerprint(protocol.split),
    }


def for_each_seed(protocol: Protocol, seeds: Sequence[int]) -> dict[int, Protocol]:
    """Give each seed a protocol that holds no other seed's split."""
    splits = protocol.split
    if splits is None or isinstance(splits, Split):
        return dict.fromkeys(seeds, protocol)
    if not isinstance(splits, Mapping):
        if len(splits) != len(seeds):
            raise ValueError(
                f"there are {len(splits)} splits for {len(seeds)} seeds; give one for each seed"
            )
        splits = dict(zip(seeds, splits, strict=True))
    if missing := [seed for seed in seeds if seed not in splits]:
        raise ValueError(f"there is no split for seed {missing[0]}")
    return {seed: replace(protocol, split=splits[seed]) for seed in seeds}


def require_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")


@dataclass(frozen=True)
class Setup:
    """Rows of the data set, and the code of the label that each row is answered with."""

    test: NDArray[np.intp]
    pool: NDArray[np.intp]
    first: NDArray[np.intp]
    answers: NDArray[np.int32]
    budget: float


def split(data: Dataset, protocol: Protocol, seed: int, has_test: bool = True) -> Setup:
    """Draw what all strategies share for one seed."""
    # A stream apart from the learner's, which is seeded with the same number.
    rng = np.random.default_rng(seed).spawn(1)[0]
    n_rows, n_labels = len(data.codes), len(data.distinct)
    order = rng.permutation(n_rows)
    if isinstance(given := protocol.split, Split):
        if (last := max(given.pool.max(), given.test.max())) >= n_rows:
            raise ValueError(
                f"data set {data.name!r} has {n_rows} rows, and the Split names row {last}"
            )
        test = given.test if has_test else order[:0]
        pool, first = order[np.isin(order, given.pool)], given.first
    else:
        n_test = min(max(1, int(protocol.test_share * n_rows)), protocol.max_test) * has_test
        test, pool, first = order[:n_test], order[n_test:][: protocol.max_pool], None
    if first is None:
        count, has_classes = protocol.first_labels, data.task == "classes"
        first = _first_of_each_class(pool, data.codes, count) if has_classes else pool[:count]
    if len(pool) == len(first):
        raise ValueError(
            f"data set {data.name!r}: in a pool of {len(pool)} rows, "
            f"{len(first)} first labels leave no row to ask for"
        )

    wrong = rng.random(n_rows) < protocol.label_noise
    wrong[first] = False
    answers = data.codes.copy()
    answers[wrong] = (answers[wrong] + rng.integers(1, n_labels, wrong.sum())) % n_labels

    pool = given.pool if isinstance(given, Split) else np.sort(pool)
    budget = _budget(data, protocol, pool[~np.isin(pool, first)])
    return Setup(np.sort(test), pool, np.sort(first), answers, budget)


def _budget(data: Dataset, protocol: Protocol, unlabeled: NDArray[np.intp]) -> float:
    """Return the labels to ask for, or the cost to spend."""
    budget = protocol.budget
    if protocol.costs is None:
        count = max(1, round(budget * len(unlabeled))) if is_share(budget) else int(budget)
        return min(count, len(unlabeled))
    if len(costs := np.asarray(protocol.costs)) != len(data.codes):
        raise ValueError(
            f"data set {data.name!r} has {len(data.codes)} rows, and there are {len(costs)} costs"
        )
    total, cheapest = costs[unlabeled].sum(), costs[unlabeled].min()
    if is_share(budget):
        return float(max(budget * total, cheapest))
    if budget < cheapest:
        raise ValueError(
            f"data set {data.name!r}: a budget of {budget} buys no row; the cheapest is {cheapest}"
        )
    return float(min(budget, total))


def _first_of_each_class(
    rows: NDArray[np.intp], codes: NDArray[np.int32], count: int
) -> NDArray[np.intp]:
    by_class = rows[np.argsort(codes[rows], kind="stable")]
    sorted_codes = codes[by_class]
    place_in_class = np.arange(len(rows)) - np.searchsorted(sorted_codes, sorted_codes)
    return by_class[place_in_class < count]
