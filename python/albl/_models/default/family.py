"""Labels in, a mixture out. The learner and the estimators all train through this."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from albl._data.features import scattered
from albl._data.segment import Segment
from albl._labels.labeled import Label, Labeled
from albl._labels.sources import Source
from albl._memory import Room
from albl._models.default import plan, students
from albl._models.default.fitting import CONSTANT, Stage
from albl._models.default.members import Geometry
from albl._models.default.mixture import Mixture
from albl._models.default.priors import Priors
from albl._models.default.projection import Projection, centres_among
from albl._rbf.ridges import Fit
from albl._recent import Recent
from albl.backends.interface import Doubles, Indices, Points

_STAGES_KEPT = 2  # The advice on stopping goes back to earlier labels.
_TIE_BREAK = 1e-10  # A row right on a boundary gets the same class whatever the last bits.
_TRUST_FOR_HINGE = 0.8


class Trained(NamedTuple):
    mixture: Mixture
    stage: Stage
    rows: Indices  # The centres.
    fit: Fit
    # Given positions among the labels, their values when each is held out: outputs x labels.
    held_out: Callable[[Indices], Doubles]
    own_values: Callable[[], Doubles] | None  # Those of all labelled rows, if they are at hand.
    labeled: Labeled  # Its task reads the mixture's values.
    factors: Doubles  # On each guess.
    targets: Doubles  # As they were fitted.


class Family:
    """``described`` holds the label of each description whose place the geometry knows."""

    def __init__(
        self,
        whole: Segment,
        geometry: Geometry,
        room: Room,
        described: Sequence[Label] = (),
        is_vague: bool = False,
        sources: Sequence[Source] = (),
    ) -> None:
        self._whole, self.geometry, self.room = whole, geometry, room
        self._described, self._is_vague, self._sources = described, is_vague, sources
        self._stages, self._projections = Recent[Stage](_STAGES_KEPT), Recent[Projection](2)

    @cached_property
    def priors(self) -> Priors:
        space = self.geometry.space
        if not self._sources:
            return Priors(space, self._described, self._is_vague)
        plain = type(self)(self._whole, self.geometry, self.room)
        terms = self._whole, plain.points, lambda some: plain.new_stage(some, len(some), 1)
        taught = students.taught(self._sources, self.geometry.plan.task, *terms, space.backend)
        space = replace(space, hints=taught.hints, token=os.urandom(16))
        return Priors(space, self._described, self._is_vague, taught)

    @cached_property
    def sample(self) -> Segment:
        return self._whole.take(scattered(self._whole.size, plan.SAMPLE_ROWS // 2))

    def points(self, rows: Indices) -> Points:
        return self.priors.space.points_of(self._whole, self.room, rows)

    def held_out_as_new(self, trained: Trained, some: Indices) -> Doubles:
        """Return ``held_out`` as it would be if those rows had no suggestions of their own."""
        held_out, mixture = trained.held_out(some), trained.mixture
        if not self._sources:
            return held_out
        rows = trained.labeled.rows[some]
        bare = mixture.values_of(Segment.of(self._whole.features.take(rows)))
        return held_out + bare - mixture.values(self.points(rows))[0]

    def train(self, labeled: Labeled, settled: int) -> Trained:
        """The members are chosen by the first ``settled`` labels."""
        count = self.geometry.plan.members(settled, len(labeled))
        early = self._early(labeled, settled)
        key = count, settled, early.key
        stage = self._stages.get(key, lambda: self.new_stage(early.first(settled), settled, count))
        labeled = stage.taking(labeled)
        if len(labeled) <= plan.MOST_CENTRES:
            trained = self._exact(stage, labeled)
        else:
            trained = self._projected(stage, labeled, settled)
        task = labeled.task.fitted(labeled.codes, trained.held_out)
        if task is labeled.task:
            return trained
        return trained._replace(labeled=replace(labeled, task=task))

    def _early(self, labeled: Labeled, settled: int) -> Labeled:
        return labeled.only(slice(settled)).earliest(plan.LABELS_TO_CHOOSE_BY)

    def _exact(self, stage: Stage, labeled: Labeled) -> Trained:
        priors, centres = self.priors, stage.ridges.follow(labeled.rows)[0]
        self._claim(stage, stage.ridges.nbytes)
        fit, targets, each = stage.fit(labeled)
        trust = stage.trust(fit.errors, len(labeled))
        factors, shift = trust @ each, priors.first_shift(labeled) if not len(labeled) else 0.0
        if priors and len(labeled) and not labeled.varies:
            # With one class, the kernels would only say that whatever is unfamiliar has another.
            left = targets - np.tensordot(factors, stage.guesses(labeled), 1)
            shift = left.sum(axis=0) / (len(labeled) + 1 / CONSTANT)
            fit = fit._replace(token=os.urandom(16), coefficients=0 * fit.coefficients, step=None)

        def less(shares: Doubles, some: Indices | slice = slice(None)) -> Doubles:
            return np.asarray(targets - np.einsum("ml,mlc->lc", shares, fit.coefficients))[some].T

        return Trained(
            self._mixture(stage, centres, fit, trust, priors.guess(labeled.task, factors), shift),
            stage,
            labeled.rows,
            fit,
            lambda some: less(trust[:, None] / fit.diagonals, some),
            # A ridge regression misses its own targets by the ridge times the coefficients.
            partial(less, (trust * stage.ridges.ridges)[:, None]),
            labeled,
            factors,
            targets,
        )

    def _projected(self, stage: Stage, labeled: Labeled, settled: int) -> Trained:
        rows, priors = centres_among(labeled, settled), self.priors

        def started() -> Projection:
            factors = stage.fit(self._early(labeled, settled)).factors[0] if priors else np.empty(0)
            return Projection(stage, rows, self.points, priors, factors)

        projection = self._projections.get((stage.token, rows.tobytes()), started)
        self._claim(projection, projection.nbytes)
        nothing, factors = np.empty((0, 0)), projection.factors
        fit = Fit(os.urandom(16), projection.coefficients(labeled)[None], nothing, nothing)
        guess = priors.guess(labeled.task, factors)
        mixture = self._mixture(stage, projection.centres, fit, np.ones(1), guess)
        held_out = partial(projection.held_out, labeled)
        return Trained(mixture, stage, rows, fit, held_out, None, labeled, factors, labeled.targets)

    def _claim(self, cache: object, size: int) -> None:
        """A step needs this one. Those of earlier labels stay only if there is room."""
        if not self.room.claim(cache, size):
            self._stages.keep_latest()
            self._projections.keep_latest()
            self.room.claim(cache, size, is_needed=True)

    def _mixture(
        self,
        stage: Stage,
        centres: Points,
        fit: Fit,
        trust: Doubles,
        guess: Doubles,
        shift: Doubles | float = 0.0,
    ) -> Mixture:
        sums = trust @ (np.ones(centres.size) @ fit.coefficients)
        intercepts = CONSTANT * sums - _TIE_BREAK * np.arange(1, 1 + len(sums)) + shift
        space, names, kernels = self.priors.space, stage.names, stage.kernels
        return Mixture(space, names, kernels, centres, fit.coefficients, trust, intercepts, guess)

    def new_stage(self, early: Labeled, settled: int, count: int) -> Stage:
        """Weigh the features by these labels. Where members cost too much, keep only the best."""
        geometry, priors = self.geometry, self.priors
        members = geometry.members(early.earliest(plan.LABELS_TO_WEIGH_BY), settled)
        members, count = priors.with_confusions(members), 1 if geometry.is_one_kernel else count
        may_hinge = bool(self._sources) and members[0].is_hinged and early.varies
        if len(members) == 1 or not (len(members) > count or geometry.weighs_columns or may_hinge):
            return Stage(members, self.points, priors)
        logs = Stage(members, self.points, priors).judged(early.including(priors.names))
        trust, best = softmax(logs), np.argsort(-logs, kind="stable")[:count]
        # The hinge serves words better than a mixture does, but it needs a member to itself.
        if trust @ [member.is_hinged for member in members] > _TRUST_FOR_HINGE:
            best = best[:1]
        kept = [members[at] for at in np.sort(best)]
        return Stage(kept, self.points, priors, geometry.emphasis(kept, trust[np.sort(best)]))
