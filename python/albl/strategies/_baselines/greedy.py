"""What the baselines that measure distances share: their setting, and the loop of a batch."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from albl._functions import check_function
from albl.backends.interface import Indices
from albl.strategies._baselines.vectors import FeaturesOf
from albl.strategies._inner_view import InnerView
from albl.strategies._view import PoolView


@dataclass(frozen=True)
class Greedy(ABC):
    features: FeaturesOf | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.features is not None:
            check_function(self.features, "features", "model", "X")

    @property
    def needs_model(self) -> bool:
        return self.features is not None

    def advise_batch(self, pool: PoolView, n: int) -> Indices:
        batch = np.fromiter(islice(self._in_turn(InnerView.of(pool), n), n), np.int64)
        if len(batch) == n:
            return batch
        others = np.setdiff1d(np.flatnonzero(pool.available), batch, assume_unique=True)
        return np.concatenate([batch, pool.rng.choice(others, n - len(batch), replace=False)])

    @abstractmethod
    def _in_turn(self, view: InnerView, n: int) -> Iterator[int]:
        """Yield the best row, given the earlier ones. Stop once all that are left are as good."""

    def _cache(self, view: InnerView) -> dict[Any, Any]:
        """A user's features change with the model, so nothing that rests on them is kept."""
        return view.cache if self.features is None else {}
