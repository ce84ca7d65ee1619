"""What a run may still ask for: so many labels, or labels of so much cost."""

from collections.abc import Sequence
from itertools import chain, repeat

import numpy as np

from albl.backends.interface import Doubles, Indices, Mask

_ROUNDING = 1 + 1e-9  # Three labels at 0.1 must fit into 0.3.


class Budget:
    """``is_open`` marks the learner's rows that can be asked for, and ``costs`` prices its rows."""

    def __init__(
        self, amount: float, sizes: int | Sequence[int], is_open: Mask, costs: Doubles | None
    ) -> None:
        sizes = sizes if isinstance(sizes, Sequence) else [sizes]
        self._sizes = chain(sizes, repeat(sizes[-1]))
        self._amount, self._is_open, self._costs = amount, is_open.copy(), costs
        self.queries, self._cost = 0, 0.0

    def expected_labels(self) -> int:
        """Return the number of labels that a bandit should plan for."""
        price = 1 if self._costs is None else self._costs[self._is_open].mean()
        return max(1, round(self._amount / price))

    def spent(self) -> dict[str, float]:
        return {"queries": self.queries} | ({} if self._costs is None else {"cost": self._cost})

    def next_batch(self) -> tuple[int, Indices | None]:
        """Return its size, which is 0 at the end, and its candidates if some rows cost too much."""
        if self._costs is None:
            return min(next(self._sizes), int(self._amount) - self.queries), None
        affordable = np.flatnonzero(self._is_open & (self._costs <= self._left()))
        if not len(affordable):
            return 0, None
        size = int(min(next(self._sizes), self._left() / self._costs[affordable].min()))
        return size, affordable if len(affordable) < self._is_open.sum() else None

    def pay(self, rows: Indices) -> Indices:
        """Pay for the batch's rows in their order, and return those for which that was possible."""
        if self._costs is not None:
            rows = rows[self._costs[rows].cumsum() <= self._left()]
            self._cost += float(self._costs[rows].sum())
        self._is_open[rows] = False
        self.queries += len(rows)
        return rows

    def _left(self) -> float:
        return self._amount * _ROUNDING - self._cost
