"""What the default model may cost. Every limit that depends on a size stands here."""

import math
from dataclasses import dataclass

import numpy as np

from albl._data.features import Features
from albl._models.relevance import last_checkpoint

MOST_CENTRES = 3000  # Further labels count through a projection.
LABELS_TO_WEIGH_BY, LABELS_TO_CHOOSE_BY = 500, 700
LATEST_FOR_VARIANCE = 1000  # Of more labels than centres, a variance heeds these and a sample.
LATER_FOR_QUIRE = 500  # It heeds the centres, and these of the labels that came after them.
SUGGESTIONS_TO_LEARN_FROM, SUGGESTIONS_TO_CHOOSE_BY, CENTRES_OF_STUDENTS = 10_000, 300, 1000
SAMPLE_ROWS = 1000
SEARCHED_WIDTH = 96  # Neighbours are sought along this many principal axes.
LEAST_SHORTLISTED = 2000
ROWS_PER_ANCHOR, ROWS_IN_AN_ANCHOR = 2, 3

_WIDEST_DENSIFIED = 512
_LABELS_FOR_FEWER_STAGES = 150
_MEMBERS_BY_LABELS = 400  # The product of the labels and the members beside the best.
_MEMBERS_BY_CELLS, _FEWEST_MEMBERS = 3 * 10**7, 3
_ANCHORS_PER_FEATURE, _MOST_ANCHORS, _MOST_ANCHOR_CELLS = 30, 10_000, 2**23
_MOST_STORED_CELLS = 2**26
_WORK_PER_QUESTION, _QUESTIONS_PER_TOUR = 2**27, 32


@dataclass(frozen=True)
class Plan:
    features: Features
    scans_pool: bool = False  # Whether each question scores every row.
    task: str = "classes"
    sources: int = 0  # Of suggestions.

    @property
    def stays_sparse(self) -> bool:
        """A narrow sparse pool is treated exactly as the dense one would be."""
        return self.features.is_sparse and self.features.width > _WIDEST_DENSIFIED

    @property
    def fence(self) -> float:
        """A class is the same all along a feature's tail, but a number goes on growing."""
        return 10.0 if self.task == "number" else 3.0

    @property
    def widening(self) -> float:
        """Of the kernels on texts. Each part of a text may bring a tag, whatever the rest says."""
        return 4.0 if self.task == "tags" else 1.0

    @property
    def share_of_ranks(self) -> float:
        """Ranks and whitening gain less the more features there are, and cost more."""
        return self._between(256, 128)

    @property
    def share_of_one_unit(self) -> float:
        """The more features, the likelier that they share a unit."""
        return self._between(16, 128)

    @property
    def share_of_directions(self) -> float:
        """And the likelier that they are an embedding, in which only directions count."""
        return self._between(256, 384)

    @property
    def anchors(self) -> int:
        width = self.features.width
        most = min(_ANCHORS_PER_FEATURE * width, _MOST_ANCHOR_CELLS // width, _MOST_ANCHORS)
        return max(most, SAMPLE_ROWS)

    @property
    def is_one_kernel(self) -> bool:
        """Whether a scan can afford only an RBF kernel on the features, whose block it sweeps."""
        is_needed = self.stays_sparse or self._members_in_a_scan < _FEWEST_MEMBERS
        return self.scans_pool and is_needed and self._can_sweep

    @property
    def can_scan(self) -> bool:
        """If not, the strategy sees only the shortlist."""
        return self._can_sweep or self._members_in_a_scan >= _FEWEST_MEMBERS

    @property
    def most_stored_cells(self) -> float:
        """The kernel values that a segment may keep. Only a scan needs them in every step."""
        return math.inf if self.scans_pool and self.can_scan else _MOST_STORED_CELLS

    def members(self, settled: int, labels: int) -> int:
        """Return how many members to keep, if they were chosen at ``settled`` labels."""
        if labels > MOST_CENTRES:
            return 1
        by_labels = 1 + math.ceil(_MEMBERS_BY_LABELS / max(settled, 1))
        return int(max(min(by_labels, self._members_in_a_scan if self.can_scan else math.inf), 1))

    def settled(self, labels: int) -> int:
        """Return by how many of the labels the members are chosen."""
        if self.task != "number":
            return last_checkpoint(labels)
        # A regression gains far more from its length scales than a classifier does.
        reached, following = 0, 1
        while following <= labels:
            step = following // 4 if following < _LABELS_FOR_FEWER_STAGES else following // 2
            reached, following = following, following + max(step, 1)
        return reached

    def fresh_rows(self, labels: int) -> int:
        """Return how many rows the shortlist screens for a question."""
        centres = min(labels, MOST_CENTRES) + 100 + self.anchors // 20  # The search counts too.
        centres += self.sources * CENTRES_OF_STUDENTS
        work = centres * (self.features.cells_per_row + 100)
        return min(_WORK_PER_QUESTION // work, self.features.size // _QUESTIONS_PER_TOUR)

    @property
    def _can_sweep(self) -> bool:
        """The sweep bounds only the margins of classes, under one kernel on the features."""
        return self.task == "classes" and not self.sources

    @property
    def _members_in_a_scan(self) -> float:
        cells = self.features.size * (self.features.cells_per_row / 4 + 100)
        return _MEMBERS_BY_CELLS / cells if self.scans_pool else math.inf

    def _between(self, none: int, whole: int) -> float:
        return float(np.clip((self.features.width - none) / (whole - none), 0, 1))
