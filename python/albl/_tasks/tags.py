"""Any number of tags for each row. A code is a line of booleans, one for each tag."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from albl._tasks import Naming, Verdict, cuts
from albl.backends import Backend
from albl.backends.interface import Array, Doubles, Indices, Mask

_LABELS_FOR_THE_CUT = 600


@dataclass(frozen=True, eq=False)
class Tags(Naming):
    name, needs, fewest_names = "tags", "two rows with different tags", 1

    names: Array
    cut: float = cuts.USUAL  # A tag is predicted where its value is above it.

    @classmethod
    def coding(cls, labels: Collection[Any], others: Collection[Any] = ()) -> tuple[Self, Mask]:
        names = sorted(frozenset(others).union(*labels))
        column_of = {name: column for column, name in enumerate(names)}
        rows = np.repeat(np.arange(len(labels)), list(map(len, labels)))
        codes = np.zeros((len(labels), len(names)), bool)
        codes[rows, [column_of[name] for label in labels for name in label]] = True
        return cls(np.array(names)), codes

    def labels(self, codes: Mask) -> Array:
        # Rows with the same tags share one set, of which a large pool has few.
        packed = np.packbits(np.column_stack([codes, np.ones(len(codes), bool)]), axis=1)
        keys = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel()
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        sets = (frozenset(self.names[line].tolist()) for line in codes[firsts])
        return np.fromiter(sets, object, len(firsts))[places]

    def key(self, codes: Mask) -> bytes:
        rows, columns = codes.nonzero()
        return rows.tobytes() + self.names[columns].tobytes()

    def codes_of(self, names: Collection[Any]) -> Mask:
        return np.asarray(np.array(list(names))[:, None] == self.names)

    def within(self, codes: Mask) -> tuple[Self, Mask]:
        is_present = codes.any(axis=0)
        return type(self)(self.names[is_present]), codes[:, is_present]

    def strata(self, codes: Mask) -> Indices:
        """A row goes by the tag of its own that came up last. Further labels do not change that."""
        if not codes.size:
            return np.zeros(len(codes), np.int64)
        return np.asarray((codes * (codes.argmax(axis=0) + 1)).max(axis=1))

    def hints(self, codes: Mask) -> Mask:
        return codes

    def targets(self, codes: Mask) -> Doubles:
        return codes.astype(np.float64)

    def fitted(self, codes: Mask, held_out: Callable[[Indices], Doubles]) -> Self:
        some = np.arange(0, len(codes), len(codes) // _LABELS_FOR_THE_CUT + 1)
        return replace(self, cut=cuts.best(held_out(some), codes[some].T))

    def verdict(self, values: Doubles, backend: Backend) -> Verdict:
        leads = values - self.cut
        return Verdict((leads > 0).T, np.abs(leads).min(axis=0))

    def scores(self, predictions: Mask, codes: Mask) -> Doubles:
        """Return each row's F1."""
        both, sizes = (predictions & codes).sum(axis=1), predictions.sum(axis=1) + codes.sum(axis=1)
        return np.where(sizes > 0, 2 * both / np.maximum(sizes, 1), 1.0)

    def movement(self, now: Verdict, earlier: Self, then: Verdict) -> Doubles:
        """A margin moves across the boundary if the row's tags changed."""
        before = then.predictions
        if not np.array_equal(earlier.names, self.names):
            before = before @ (earlier.names[:, None] == self.names)
        is_same = (before == now.predictions).all(axis=1)
        return np.asarray(np.abs(now.margins - np.where(is_same, 1, -1) * then.margins))

    def calibration(
        self, held_out: Doubles, codes: Mask, is_random: Mask, of_pool: Doubles
    ) -> Doubles:
        return cuts.likeliest(held_out, codes.T)

    def probabilities(self, values: Doubles, calibration: Doubles) -> Doubles:
        return cuts.chances(values, calibration).T

    def objections(self, held_out: Doubles, codes: Mask) -> Doubles:
        return np.asarray(((held_out - self.cut) * np.where(codes.T, -1, 1)).max(axis=0))
