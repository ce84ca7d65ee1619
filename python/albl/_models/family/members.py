"""Which members a pool's family has, and with what prior."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from albl._data.features import spread_out
from albl._data.segment import Segment
from albl._models.family.forms import Plain, Ranks, Remoteness, Rows, Smoothed, Whitened, rows_of
from albl._models.family.kernels import AbsoluteDistance, Distance, Member, Term
from albl._models.family.layout import Layout
from albl._models.family.scales import NARROW, Scales, gamma_for
from albl._models.relevance import mean_square_slopes
from albl.backends.interface import Doubles, Indices

MOST_ROWS = 20_000  # Of a pool whose members may differ in more than width and ridge.
_MOST_FEATURES = 2048
_FADING_WIDTHS = (128, 256)  # Ranks and whitening cost too much beyond, and gain little.
_ONE_UNIT_WIDTHS = (16, 128)  # The more features, the likelier that they share a unit.
_SAMPLE_ROWS = 1000
_ANCHORS_PER_FEATURE, _MOST_ANCHORS, _MOST_ANCHOR_CELLS = 30, 12_000, 2**22
_SLOPE_ROWS, _MOST_SLOPES = 300, 3000
_LABELS_FOR_HALF_TRUST, _LABELS_FOR_HALF_SHARPNESS = 50, 20
_SHARPENINGS = 2


class Relevance(NamedTuple):
    """Factors on the features' weights, which leave the mean distance between rows as it is."""

    mild: Doubles | None = None
    sharp: Doubles | None = None


class Geometry:
    """The ways to measure a pool. Each is fitted to an evenly spread sample, when first needed."""

    most_rows = MOST_ROWS  # Of a segment that keeps its forms and kernel values.
    may_be_one_kernel = True

    def __init__(self, whole: Segment, layout: Layout | None) -> None:
        self._whole, self.layout = whole, layout
        self.features = features = whole.features
        whole.cache.pop(Rows, None)  # An earlier learner of this pool left its own forms there.
        self.scales = Scales.of(features, layout)
        self.stays_sparse = features.is_sparse and features.width > NARROW
        self.plain = Plain(self.scales, features.is_sparse, self.stays_sparse)
        self._variances = self.scales.weights * self.scales.variance  # Of the plain form.
        is_cheap = not self.stays_sparse and features.width <= _MOST_FEATURES
        self.has_many_forms = is_cheap and features.size <= MOST_ROWS

    @property
    def nearness_weights(self) -> Doubles:
        return self.scales.weights

    def rows(self, rows: Indices) -> Rows:
        if self.has_many_forms:
            return rows_of(self._whole).take(rows)
        return Rows.of(self.features.take(rows))

    def members(self, relevance: Relevance) -> list[Member]:
        """Return the whole family. The first is the one to trust when the labels cannot tell."""
        mild, sharp = (Distance(self.plain, factors) for factors in relevance)
        plain, narrow, wide = Term(mild), Term(mild, 3), Term(mild, 1 / 4)
        drawn = Distance(self._smoothed)
        smoothed, remoteness = Term(drawn), Term(Distance(self._remote), 1 / 4)
        blend = {plain: 1.0, smoothed: 1.0}
        members = [
            Member("plain", {plain: 1}, 0.05, 0.7),
            Member("narrow", {narrow: 1}, 0.05, 1.5),
            Member("wide", {wide: 1.5, Term(drawn, 1 / 4): 1.5}, 0.25, 1),
            Member("smoothed", {smoothed: 2 / 3, narrow: 1 / 3}, 0.05, 1),
            Member("remoteness", {plain: 0.7, remoteness: 0.5}, 0.1, 1),
            *self._as_given(),
        ]
        if share := float(np.interp(self.features.width, _FADING_WIDTHS, (1, 0))):
            ranks, sharp_ranks = (
                Term(self._rank_distance(None)),
                self._rank_distance(relevance.sharp),
            )
            white = Distance(self._whitened)
            blend |= {ranks: share, Term(white, 1 / 2): share}
            members += [
                Member("ranks", {ranks: 1}, 0.04, share),
                Member("smoothed and ranks", {smoothed: 1, ranks: 1}, 0.3, 1.5 * share),
                Member("few features", {Term(sharp, 3): 0.5, Term(sharp_ranks): 0.5}, 0.05, share),
                Member("few ranks", {Term(sharp_ranks, 1 / 4): 3}, 0.04, share / 2),
                Member("whitened", {Term(white, 1 / 8): 3}, 0.04, share),
            ]
        total = sum(blend.values())
        return [Member("blend", {t: f / total for t, f in blend.items()}, 0.07, 3), *members]

    def single_kernels(self, relevance: Relevance, labels: int = 0) -> list[Member]:
        """Return members that are each one RBF kernel on the cleaned features, to choose among."""
        if self.stays_sparse:
            # On few labels, a large ridge would give unfamiliar texts the labels' commonest class.
            ridge = float(np.interp(labels, (100, 600), (0.05, 0.3)))
            return [Member("words", {Term(Distance(self.plain)): 1}, ridge, 1, is_hinged=True)]
        distances = {"": (Distance(self.plain, relevance.mild), 1.0)}
        if relevance.sharp is not None:
            distances[", few features"] = Distance(self.plain, relevance.sharp), 0.3
        widths = {"plain": (1, 0.1, 3), "narrow": (3, 0.1, 1), "wide": (1 / 4, 0.03, 1)}
        members = [
            Member(name + features + noise, {Term(distance, gamma): 1}, ridge * times, p * q * r)
            for features, (distance, p) in distances.items()
            for name, (gamma, ridge, q) in widths.items()
            for noise, times, r in (("", 1, 1), (", noisy", 4, 0.5))
        ]
        return [*members, *self._as_given()]

    def relevance(self, rows: Indices, codes: Indices) -> Relevance:
        """Shift weight to the features along which a fit of these labels is steep."""
        classes = len(np.unique(codes))
        if classes < 2 or self.stays_sparse or self.features.width > _MOST_FEATURES:
            return Relevance()
        centres, points = self.rows(rows)[self.plain], self._sample[self.plain]
        points = points[spread_out(len(points), min(_SLOPE_ROWS, _MOST_SLOPES // classes + 10))]

        def shifted(factors: Doubles, labels_for_half: int) -> Doubles:
            roots = np.sqrt(factors)
            steepness = factors * mean_square_slopes(centres * roots, codes, points * roots)
            typical = steepness @ self._variances / max(self._variances.sum(), 1e-200)
            trust = len(rows) / (len(rows) + labels_for_half)
            return factors if typical < 1e-12 else 1 - trust + trust * steepness / typical

        sharp = mild = shifted(np.ones(self.features.width), _LABELS_FOR_HALF_TRUST)
        for _ in range(_SHARPENINGS):
            sharp = shifted(sharp, _LABELS_FOR_HALF_SHARPNESS)
        return Relevance(mild, sharp)

    def _as_given(self) -> list[Member]:
        """Features in one unit, such as principal components, may say most in their own sizes."""
        prior = float(np.interp(self.features.width, _ONE_UNIT_WIDTHS, (0, 2)))
        weights, variance = self.scales.weights, self.scales.variance
        if not prior or self.layout is not None or self.stays_sparse:
            return []
        factors = np.divide(gamma_for(variance), weights, np.zeros(len(weights)), where=weights > 0)
        return [Member("as given", {Term(Distance(self.plain, factors)): 1}, 0.1, prior)]

    def _rank_distance(self, factors: Doubles | None) -> Distance:
        weights = np.ones(self.features.width) if factors is None else factors
        return AbsoluteDistance(
            self._ranks, weights / (weights @ self._ranks.mean_differences or 1)
        )

    def _some(self, count: int) -> Rows:
        if self.has_many_forms and count >= self.features.size:
            return rows_of(self._whole)
        return Rows.of(self.features.take(spread_out(self.features.size, count)))

    @cached_property
    def _sample(self) -> Rows:
        return self._some(_SAMPLE_ROWS)

    @cached_property
    def _ranks(self) -> Ranks:
        return Ranks(self.plain, self._sample)

    @cached_property
    def _whitened(self) -> Whitened:
        return Whitened(self.plain, self._sample)

    @cached_property
    def _remote(self) -> Remoteness:
        return Remoteness(self.plain, self._sample)

    @cached_property
    def _smoothed(self) -> Smoothed:
        width = self.features.width
        count = min(_ANCHORS_PER_FEATURE * width, _MOST_ANCHOR_CELLS // width, _MOST_ANCHORS)
        return Smoothed(self.plain, self._some(max(count, _SAMPLE_ROWS)))
