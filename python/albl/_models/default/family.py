"""Labels in, a mixture out. The learner and ``Classifier`` both train through this."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from albl._data.features import scattered, spread_out
from albl._data.segment import Segment
from albl._labels.labeled import Label, Labeled
from albl._memory import Room
from albl._models.default import plan
from albl._models.default.fitting import CONSTANT, Stage
from albl._models.default.members import Geometry
from albl._models.default.mixture import Mixture
from albl._models.default.projection import Projection, centres_among
from albl._rbf.ridges import Fit
from albl._recent import Recent
from albl._tasks import Naming
from albl.backends.interface import Doubles, Indices, Points

_STAGES_KEPT = 2  # The advice on stopping goes back to earlier labels.
_TIE_BREAK = 1e-10  # A row right on a boundary gets the same class whatever the last bits.
_ROWS_TO_CALIBRATE_BY = 1000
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
    factor: float = 0.0  # On what the descriptions say.

    def calibration(self, of_pool: Doubles) -> Doubles:
        labeled = self.labeled
        assert isinstance(labeled.task, Naming)
        most = len(labeled) if self.own_values else _ROWS_TO_CALIBRATE_BY
        is_random = labeled.is_random
        kinds = labeled.by_row, labeled.by_row[is_random[labeled.by_row]]
        some = np.union1d(*(at[spread_out(len(at), most)] for at in kinds))
        terms = self.held_out(some), labeled.codes[some], is_random[some], of_pool
        return labeled.task.calibration(*terms)


class Family:
    """``described`` holds the label of each description whose place the geometry knows."""

    def __init__(
        self,
        whole: Segment,
        geometry: Geometry,
        room: Room,
        described: Sequence[Label] = (),
        is_vague: bool = False,
    ) -> None:
        self._whole, self.geometry, self.room, self._described = whole, geometry, room, described
        self._is_vague = is_vague
        self._stages, self._projections = Recent[Stage](_STAGES_KEPT), Recent[Projection](2)

    @cached_property
    def sample(self) -> Segment:
        return self._whole.take(scattered(self._whole.size, plan.SAMPLE_ROWS // 2))

    def points(self, rows: Indices) -> Points:
        return self.geometry.space.points_of(self._whole, self.room, rows)

    def train(self, labeled: Labeled, settled: int) -> Trained:
        """The members are chosen by the first ``settled`` labels."""
        count, early = (
            self.geometry.plan.members(settled, len(labeled)),
            self._early(labeled, settled),
        )
        stage = self._stages.get(
            (count, settled, early.key), lambda: self._stage(early.first(settled), settled, count)
        )
        labeled, is_exact = stage.taking(labeled), len(labeled) <= plan.MOST_CENTRES
        trained = (
            self._exact(stage, labeled) if is_exact else self._projected(stage, labeled, settled)
        )
        task = labeled.task.fitted(labeled.codes, trained.held_out)
        if task is labeled.task:
            return trained
        return trained._replace(labeled=replace(labeled, task=task))

    def _early(self, labeled: Labeled, settled: int) -> Labeled:
        return labeled.only(slice(settled)).earliest(plan.LABELS_TO_CHOOSE_BY)

    def _exact(self, stage: Stage, labeled: Labeled) -> Trained:
        space, centres = self.geometry.space, stage.ridges.follow(labeled.rows)[0]
        self._claim(stage, stage.ridges.nbytes)
        guess, guesses = np.empty((0, 0)), None
        if self._described:
            assert isinstance(labeled.task, Naming)
            guess = labeled.task.targets(labeled.task.codes_of(self._described))
            guesses = space.read(centres, "likeness") @ guess
        fit, targets, factors = stage.fit(labeled, guesses, self._is_vague)
        trust = stage.trust(fit.errors, len(labeled))
        factor, shift = float(trust @ factors), 0.0
        if guesses is not None and len(labeled) and (targets == targets[0]).all():
            # With one class, the kernels would only say that whatever is unfamiliar has another.
            shift = (targets - factor * guesses).sum(axis=0) / (len(labeled) + 1 / CONSTANT)
            fit = fit._replace(token=os.urandom(16), coefficients=0 * fit.coefficients, step=None)

        def less(shares: Doubles, some: Indices | slice = slice(None)) -> Doubles:
            return np.asarray(targets - np.einsum("ml,mlc->lc", shares, fit.coefficients))[some].T

        return Trained(
            self._mixture(stage, centres, fit, trust, guess * factor, shift),
            stage,
            labeled.rows,
            fit,
            lambda some: less(trust[:, None] / fit.diagonals, some),
            # A ridge regression misses its own targets by the ridge times the coefficients.
            partial(less, (trust * stage.ridges.ridges)[:, None]),
            labeled,
            factor if len(labeled) or not self._is_vague else 0.0,
        )

    def _projected(self, stage: Stage, labeled: Labeled, settled: int) -> Trained:
        rows, backend = centres_among(labeled, settled), self.geometry.space.backend
        projection = self._projections.get(
            (stage.token, rows.tobytes()), lambda: Projection(stage, rows, self.points, backend)
        )
        self._claim(projection, projection.nbytes)
        nothing = np.empty((0, 0))
        fit = Fit(os.urandom(16), projection.coefficients(labeled)[None], nothing, nothing)
        mixture = self._mixture(stage, projection.centres, fit, np.ones(1), nothing)
        held_out = partial(projection.held_out, labeled)
        return Trained(mixture, stage, rows, fit, held_out, None, labeled)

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
        space, names, kernels = self.geometry.space, stage.names, stage.kernels
        return Mixture(space, names, kernels, centres, fit.coefficients, trust, intercepts, guess)

    def _stage(self, early: Labeled, settled: int, count: int) -> Stage:
        """Weigh the features by these labels. Where members cost too much, keep only the best."""
        geometry, backend = self.geometry, self.geometry.space.backend
        members = geometry.members(early.earliest(plan.LABELS_TO_WEIGH_BY), settled)
        count = 1 if geometry.is_one_kernel else count
        if len(members) == 1 or not (len(members) > count or geometry.weighs_columns):
            return Stage(members, self.points, backend)
        logs = Stage(members, self.points, backend).judged(early)
        trust, best = softmax(logs), np.argsort(-logs, kind="stable")[:count]
        # The hinge serves words better than a mixture does, but it needs a member to itself.
        if trust @ [member.is_hinged for member in members] > _TRUST_FOR_HINGE:
            best = best[:1]
        kept = [members[at] for at in np.sort(best)]
        return Stage(kept, self.points, backend, geometry.emphasis(kept, trust[np.sort(best)]))
