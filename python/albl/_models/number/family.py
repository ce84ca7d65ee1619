"""The family for numbers. Its stages know a scale, and keep typos out of the fit."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from albl._data.features import spread_out
from albl._labels.labeled import Labeled
from albl._models.default import plan
from albl._models.default.family import Family, Trained
from albl._models.default.fitting import CONSTANT, Solution, Stage
from albl._models.default.members import Member, kernel_set
from albl._models.default.priors import Priors
from albl._models.number import members, typos
from albl._rbf.points import PointsOf
from albl._rbf.process import Posterior, Process
from albl._rbf.ridges import Ridges
from albl._tasks import Task
from albl._tasks.number import Number, Warp
from albl.backends.interface import Doubles, Indices
from albl.backends.threads import blas_threads

_SAMPLE_ROWS = 200
_LABELS_FOR_OWN_SCALE, _SHARE_LEFT = 8, 0.2  # The second is what suggestions may leave open.
_MOST_SLIPS, _SURPRISING = 5, 3.0  # The second is in standard deviations.


class NumberStage(Stage):
    """Its first member is the most trusted, and gives the variances."""

    evidence_per_label = 0.05  # The kernels were fitted to the labels that now judge them.

    def __init__(
        self, members: Sequence[Member], warp: Warp, points_of: PointsOf, priors: Priors
    ) -> None:
        super().__init__(members, points_of, priors)
        self.warp, lead, backend = warp, members[0], priors.space.backend
        self.process = Process(kernel_set([lead.terms]), CONSTANT, lead.ridge, points_of, backend)

    def taking(self, labeled: Labeled) -> Labeled:
        labeled = replace(labeled, task=Number(self.warp))
        if len(labeled) <= plan.MOST_CENTRES:
            return labeled
        is_far = typos.far(labeled.codes)
        return replace(labeled, codes=np.where(is_far, np.median(labeled.codes), labeled.codes))

    def fit(self, labeled: Labeled) -> Solution:
        """A typo's target becomes what the other labels expect, which is as if it had none."""
        numbers, targets = labeled.codes, labeled.targets
        if not len(labeled):
            return self._solved(labeled, targets)
        if len(wrong := np.flatnonzero(typos.far(numbers))):
            targets = self._filled_in(labeled, targets, wrong)
        for _ in range(_MOST_SLIPS):
            fit = (solution := self._solved(labeled, targets)).fit
            residuals = fit.coefficients[0, :, 0] / fit.diagonals[0]
            expected = self.warp.inverse(targets[:, 0] - residuals)
            surprises = np.abs(residuals) * np.sqrt(fit.diagonals[0])
            if (slip := typos.worst_slip(numbers, expected, surprises, _SURPRISING)) is None:
                break
            targets = self._filled_in(labeled, targets, wrong := np.union1d(wrong, slip))
        return solution

    def posterior(self, rows: Indices) -> Posterior:
        return Posterior.of(self.process, self._own_ridges, rows)

    @cached_property
    def _own_ridges(self) -> Ridges:
        return self.process.ridges()

    def _filled_in(self, labeled: Labeled, targets: Doubles, wrong: Indices) -> Doubles:
        targets = np.where(np.isin(np.arange(len(labeled)), wrong)[:, None], 0, targets)
        coefficients = self._solved(labeled, targets).fit.coefficients[0, wrong]
        columns = self.ridges.follow(labeled.rows)[1][0][:, wrong]
        targets[wrong] = -np.linalg.solve(columns.T @ columns, coefficients)
        return targets


def _is_too_early(labeled: Labeled, suggested: Task) -> bool:
    assert isinstance(suggested, Number)
    is_few = len(labeled) < _LABELS_FOR_OWN_SCALE
    return not labeled.varies or (is_few and suggested.warp.suits(labeled.codes))


class NumberFamily(Family):
    def train(self, labeled: Labeled, settled: int) -> Trained:
        is_enough = labeled.only(slice(settled)).varies
        return super().train(labeled, settled if is_enough else len(labeled))

    def _early(self, labeled: Labeled, settled: int) -> Labeled:
        """Unlike a boundary's, these labels are no harder for being late."""
        early = labeled.only(spread_out(settled, plan.LABELS_TO_WEIGH_BY))
        return early if early.varies else labeled.only(slice(plan.LABELS_TO_WEIGH_BY))

    def new_stage(self, early: Labeled, settled: int, count: int) -> Stage:
        priors, rows = self.priors, self.sample.positions
        if priors.taught and _is_too_early(early, priors.taught.task):
            # Until the labels can tell, the suggestions' scale and kernel serve.
            task, (member, *_) = priors.taught.task, priors.taught.stages[0].members
            assert isinstance(task, Number)
            terms = {term: factor * _SHARE_LEFT for term, factor in member.terms.items()}
            member = member._replace(terms=terms, ridge=max(member.ridge, _SHARE_LEFT))
            return NumberStage([member], task.warp, self.points, priors)
        sample = self.points(rows[spread_out(len(rows), _SAMPLE_ROWS)])
        with blas_threads(1):  # The search would amplify the last bits, in which threads differ.
            points = self.points(early.rows)
            warp, found = members.chosen(early, points, sample, self.geometry, priors)
        trial = NumberStage(found, warp, self.points, priors)
        errors = trial.fit(trial.taking(early)).fit.errors
        best = np.argsort(-trial.log_trust(errors, len(early)).round(3), kind="stable")[:count]
        return NumberStage([found[at] for at in best], warp, self.points, priors)
