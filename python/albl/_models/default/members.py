"""Which members a pool's family has, and with what prior."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from albl._data.features import Features, scattered, spread_out
from albl._labels.labeled import Labeled
from albl._models.default.layout import Layout
from albl._models.default.plan import LABELS_TO_CHOOSE_BY, SAMPLE_ROWS, Plan
from albl._models.default.scales import Scales, gamma_for
from albl._models.default.space import Space, fitted_forms
from albl._models.relevance import mean_square_slopes
from albl._rbf.kernel import Rbf
from albl._rbf.points import PointsOf
from albl.backends import Backend
from albl.backends.interface import ABSOLUTE, SPARSE, SQUARED, Doubles, Indices, KernelSet, Points

_SLOPE_ROWS, _MOST_SLOPES = 300, 3000
_LABELS_FOR_HALF_TRUST, _LABELS_FOR_HALF_SHARPNESS = 50, 20
_SHARPENINGS = 2
_PLAIN_RIDGE = 0.05
_MOST_SPARSE_NUMBERS = 30


@dataclass(frozen=True, eq=False)
class Distance:
    columns: range
    weights: Doubles | float = 1.0
    metric: int = SQUARED


Term = tuple[Any, ...]  # exp(-sum of gamma x distance): each Distance, followed by its gamma.


class Member(NamedTuple):
    name: str
    terms: dict[Term, float]  # The kernel is their sum, with these factors.
    ridge: float
    prior: float
    is_hinged: bool = False  # If it is alone, a score beyond its target is no error, as for an SVM.
    sees: tuple[Any, ...] = ()  # The parts, if the features have several.


def kernel_set(kernels: Sequence[dict[Term, float]]) -> KernelSet:
    terms = list(dict.fromkeys(term for kernel in kernels for term in kernel))
    distances = list(dict.fromkeys(distance for term in terms for distance in term[::2]))
    gammas = [dict(zip(term[::2], term[1::2], strict=True)) for term in terms]
    return KernelSet(
        np.array([[one.columns.start, one.columns.stop, one.metric] for one in distances]),
        np.concatenate([np.ones(len(one.columns)) * one.weights for one in distances]),
        np.array([[own.get(one, 0) for one in distances] for own in gammas], float),
        np.array([[kernel.get(term, 0) for term in terms] for kernel in kernels], float),
    )


def widened(terms: dict[Term, float], times: float) -> dict[Term, float]:
    """Return a kernel that is nearer to a linear one, with the same slope between near rows."""
    return {
        tuple(x / times if at % 2 else x for at, x in enumerate(term)): factor * times
        for term, factor in terms.items()
    }


def unsmoothed(members: list[Member], plain: Mapping[Term, Term], share: float) -> list[Member]:
    """Move this share of each smoothed term to its ``plain`` one, and lower the ridge with it."""
    never_smoothed = [one.terms.keys() for one in members if one.terms.keys().isdisjoint(plain)]

    def moved(member: Member) -> Member | None:
        if not share or member.terms.keys() in never_smoothed:
            return member
        terms, ridge = defaultdict[Term, float](float), member.ridge
        for term, factor in member.terms.items():
            terms[term if share < 1 else plain.get(term, term)] += (1 - share) * factor
            terms[plain.get(term, term)] += share * factor
        if member.terms.keys() <= plain.keys():
            ridge += share * (_PLAIN_RIDGE - ridge)
        is_repeated = terms.keys() in never_smoothed
        return None if is_repeated else member._replace(terms=dict(terms), ridge=ridge)

    return list(filter(None, map(moved, members)))


def share_unsmoothed(labels: int) -> float:
    """Smoothing stands in for labels. Once they are many, it only blurs an embedding's classes."""
    return float(np.interp(labels, (LABELS_TO_CHOOSE_BY, 2000), (0, 1)))


def words_ridge(labels: int) -> float:
    """On few labels, a large ridge would give unfamiliar texts the labels' commonest class."""
    return float(np.interp(labels, (100, 600), (0.05, 0.3)))


class Geometry:
    """The ways to measure a table. Its forms are fitted when they are first needed."""

    def __init__(self, plan: Plan, layout: Layout | None, backend: Backend) -> None:
        self.plan, self._layout, self._backend = plan, layout, backend
        self.features: Features = plan.features
        self.scales = scales = Scales.of(plan, layout)
        origin = scales.mean * (not plan.stays_sparse)
        self._scaling = Rbf(scales.weights, origin, plan.stays_sparse, backend, scales.cleaning)

    @cached_property
    def metric(self) -> Rbf:
        """The plain kernel, for the pool as it is stored."""
        scales, is_sparse = self.scales, self.features.is_sparse
        origin = scales.mean * (not is_sparse)
        return Rbf(scales.weights, origin, is_sparse, self._backend, scales.cleaning)

    @property
    def is_one_kernel(self) -> bool:
        return self.plan.is_one_kernel

    @cached_property
    def space(self) -> Space:
        everything = range(self.features.width)
        if self.plan.stays_sparse or self.is_one_kernel:
            return Space(self._backend, everything, self._scaling)
        forms = fitted_forms(self._plain(self.plan.anchors), self.plan, self._backend)
        return Space(self._backend, everything, self._scaling, forms)

    def nearness(self, rows: Indices, points_of: PointsOf, emphasis: Collection[float]) -> Points:
        """Return the points by which the choice of questions says what is near."""
        return self._scaling.points(self.features.take(rows))

    @property
    def weighs_columns(self) -> bool:
        return False

    def emphasis(self, members: list[Member], trust: Doubles) -> tuple[float, ...]:
        """Return what each part of the features counts for in ``nearness``."""
        return ()

    def wholes(self) -> list[Distance]:
        """Return the runs of features that can be weighed only as a whole, unlike a dense table."""
        if not self.plan.stays_sparse:
            return []
        everything = range(self.features.width)
        numbers = everything[self._layout.numbers][:_MOST_SPARSE_NUMBERS] if self._layout else ()
        ends = sorted({0, *numbers, *(at + 1 for at in numbers), len(everything)})
        return [Distance(range(*span), metric=SPARSE) for span in pairwise(ends)]

    def members(self, labeled: Labeled, settled: int) -> list[Member]:
        """Return the whole family. The first is the one to trust when the labels cannot tell."""
        if self.plan.stays_sparse:
            words = Distance(range(self.features.width), metric=SPARSE)
            terms = widened({(words, 1): 1}, self.plan.widening)
            return [Member("words", terms, words_ridge(settled), 1, is_hinged=True)]
        columns, share = self.space.columns, self.plan.share_of_ranks
        mild, sharp = (Distance(columns["plain"], one) for one in self._relevance(labeled))
        plain, narrow, wide = (mild, 1), (mild, 3), (mild, 1 / 4)
        singles = [
            Member("plain", {plain: 1}, 0.05, 0.7),
            Member("narrow", {narrow: 1}, 0.05, 1.5),
            *self._as_given(),
        ]
        if self.is_one_kernel:
            few = Member("few features", {(sharp, 1): 1}, 0.1, 0.5)
            return [Member("plain", {plain: 1}, 0.1, 3), *singles[1:], few]
        drawn = Distance(columns["smoothed"])
        smoothed, remoteness = (drawn, 1), (Distance(columns["remoteness"]), 1 / 4)
        blend: dict[Term, float] = {plain: 1.0, smoothed: 1.0}
        members = [
            *singles,
            Member("wide", {wide: 1.5, (drawn, 1 / 4): 1.5}, 0.25, 1),
            Member("smoothed", {smoothed: 2 / 3, narrow: 1 / 3}, 0.05, 1),
            Member("remoteness", {plain: 0.7, remoteness: 0.5}, 0.1, 1),
        ]
        if prior := 3 * self.plan.share_of_directions:
            members.append(Member("smoothed vectors", {smoothed: 1}, 0.2, prior))
        if share:
            ranks, sharp_ranks = (self._rank_distance(1.0), 1), self._rank_distance(sharp.weights)
            white = Distance(columns["whitened"])
            blend |= {ranks: share, (white, 1 / 2): share}
            members += [
                Member("ranks", {ranks: 1}, 0.04, share),
                Member("smoothed and ranks", {smoothed: 1, ranks: 1}, 0.3, 1.5 * share),
                Member("few features", {(sharp, 3): 0.5, (sharp_ranks, 1): 0.5}, 0.05, share),
                Member("few ranks", {(sharp_ranks, 1 / 4): 3}, 0.04, share / 2),
                Member("whitened", {(white, 1 / 8): 3}, 0.04, share),
            ]
        total = sum(blend.values())
        members.insert(0, Member("blend", {t: f / total for t, f in blend.items()}, 0.07, 3))
        fading = self.plan.share_of_directions * share_unsmoothed(settled)
        return unsmoothed(members, {smoothed: plain, (drawn, 1 / 4): wide}, fading)

    def _relevance(self, labeled: Labeled) -> tuple[Doubles, Doubles]:
        """Shift weight to the features along which a fit is steep, mildly and sharply.

        The mean distance between rows stays as it is.
        """
        even, classes = np.ones(self.features.width), len(labeled.classes)
        if not (labeled.varies or classes > 1):
            return even, even
        centres = self._scaling.points(self.features.take(labeled.rows)).dense
        count = min(_SLOPE_ROWS, _MOST_SLOPES // classes + 10)
        points = self._sample[spread_out(len(self._sample), count)]
        variances = self.scales.weights * self.scales.variance

        def shifted(factors: Doubles, labels_for_half: int) -> Doubles:
            roots, backend = np.sqrt(factors), self._backend
            slopes = mean_square_slopes(centres * roots, labeled.targets, points * roots, backend)
            typical = (factors * slopes) @ variances / max(variances.sum(), 1e-200)
            trust = len(labeled) / (len(labeled) + labels_for_half)
            return factors if typical < 1e-12 else 1 - trust + trust * factors * slopes / typical

        sharp = mild = shifted(even, _LABELS_FOR_HALF_TRUST)
        for _ in range(_SHARPENINGS if self.plan.share_of_ranks else 0):
            sharp = shifted(sharp, _LABELS_FOR_HALF_SHARPNESS)
        return mild, sharp

    def _as_given(self) -> list[Member]:
        """Features in one unit, such as principal components, may say most in their own sizes."""
        prior, weights = 2 * self.plan.share_of_one_unit, self.scales.weights
        if not prior or self._layout is not None:
            return []
        gamma = gamma_for(self.scales.variance)
        factors = np.divide(gamma, weights, np.zeros(len(weights)), where=weights > 0)
        return [Member("as given", {(Distance(range(len(weights)), factors), 1): 1}, 0.1, prior)]

    def _rank_distance(self, factors: Doubles | float) -> Distance:
        weights = factors / (np.sum(factors * self._rank_differences) or 1)
        return Distance(self.space.columns["ranks"], weights, ABSOLUTE)

    @cached_property
    def _rank_differences(self) -> Doubles:
        """The mean absolute difference between two rows' ranks, in each feature."""
        forms, size = self.space.forms, len(self._sample)
        ranks = list(map(np.interp, np.sort(self._sample.T), forms.knots, forms.ranks))
        steps = (2 * np.arange(size) + 1) / size - 1
        return np.asarray(2 * (np.subtract(ranks, forms.ranks[:, :1]) @ steps) / size)

    @cached_property
    def _sample(self) -> Doubles:
        return self._plain(SAMPLE_ROWS)

    def _plain(self, count: int) -> Doubles:
        return self._scaling.points(self.features.take(scattered(self.features.size, count))).dense
