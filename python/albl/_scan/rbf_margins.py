"""Margins of a model that is a weighted sum over the kernel block."""

import numpy as np

from albl._data.segment import Segment
from albl._rbf.centres import Centres
from albl._rbf.decision import DecisionFunction
from albl._scan import select
from albl._scan.scanner import Margins, Scanner
from albl._scan.sweeper import Sweeper
from albl.backends.interface import UNSURE, Array, Doubles, Indices, Singles


class RbfMargins(Margins):
    def __init__(self, centres: Centres, decision: DecisionFunction) -> None:
        super().__init__()
        self.centres, self.decision = centres, decision

    def scores(self, segment: Segment) -> Doubles:
        return self._classify(segment)[1]

    def predict(self, segment: Segment) -> Array:
        return self._classify(segment)[0]

    def announce(self, scanner: Scanner) -> None:
        if sweeper := Sweeper.of(scanner, self.centres):
            sweeper.expect_margins(self)

    def bounds(self, scanner: Scanner) -> Singles | None:
        sweeper = Sweeper.of(scanner, self.centres)
        return sweeper.margins(self).bounds if sweeper else None

    def predictions(self, scanner: Scanner) -> Indices:
        if not (sweeper := Sweeper.of(scanner, self.centres)):
            return self.predict(scanner.segment)
        swept = sweeper.margins(self)
        classes = swept.predicted.astype(np.int64)
        unsure = np.flatnonzero(classes == UNSURE)
        classes[unsure] = select.in_batches(
            lambda rows: self.predict(scanner.segment.take(rows)), unsure
        )
        return classes

    def _classify(self, segment: Segment) -> tuple[Indices, Doubles]:
        tiles = self.centres.tiles(segment, outputs=3 * len(self.decision.intercepts))
        nothing = np.empty(0, np.int64), np.empty(0)
        verdicts = (self.decision.classify(tile, self.centres.kernel.backend) for tile in tiles)
        classes, margins = zip(nothing, *verdicts, strict=True)
        return np.concatenate(classes), np.concatenate(margins)
