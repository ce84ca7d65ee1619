"""The family as the learner's trainer and model."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from albl._data.pool import Pool
from albl._data.segment import Segment
from albl._labels.labeled import Label, Labeled
from albl._labels.sources import Source
from albl._memory import Room
from albl._models.base import Model, Trainer
from albl._models.default import plan, untried
from albl._models.default.calibration import calibrated
from albl._models.default.classifier import Classifier
from albl._models.default.estimator import for_raw_rows
from albl._models.default.family import Family
from albl._models.default.layout import layout_of
from albl._models.default.margins import MixtureMargins
from albl._models.default.parts import geometry_of
from albl._rbf.centres import Centres
from albl._rbf.decision import DecisionFunction
from albl._rbf.kernel import Rbf
from albl._recent import Recent
from albl._scan.rbf_margins import RbfMargins
from albl._tasks import Naming, Verdict
from albl._tasks.classes import Classes, class_scores
from albl.backends import Backend
from albl.backends.interface import Array, Doubles, Indices, Points


class FamilyModel(Model):
    def __init__(self, labeled: Labeled, family: Family, pool: Pool) -> None:
        self.trained = trained = family.train(labeled, family.geometry.plan.settled(len(labeled)))
        self.labeled, self._family, self._pool = trained.labeled, family, pool
        self.mixture, factors = trained.mixture, trained.factors
        if len(factors):
            is_fair = labeled.varies | family.priors.beliefs.are_promising
            self.leans_on_guesses = bool(factors @ is_fair > 0.5)
        self.emphasis = trained.stage.emphasis
        self.margins = self.own_margins = MixtureMargins(trained, family)

    def probabilities(self, segment: Segment) -> Doubles:
        assert isinstance(self.labeled.task, Naming)
        task, values = self.labeled.task, self.own_margins.values(segment)
        if not (hints := self.mixture.space.hints):
            return task.probabilities(values, self._calibration)
        chances, rows = np.empty((segment.size, len(task.names))), segment.pool_rows
        is_covered = np.zeros(segment.size, bool) if rows is None else hints.cover(rows)
        if is_covered.any():
            chances[is_covered] = task.probabilities(values[:, is_covered], self._calibration)
        if (is_bare := ~is_covered).any():
            chances[is_bare] = task.probabilities(values[:, is_bare], self._calibration_as_new)
        return chances

    @np.errstate(over="ignore", invalid="ignore")  # What overflows float32 has no bound.
    def rough_probabilities(self, segment: Segment) -> tuple[Array, Doubles | float]:
        if self.mixture.space.hints:  # Its rows differ in their calibration.
            return super().rough_probabilities(segment)
        assert isinstance(self.labeled.task, Classes)
        points = self.mixture.space.points(segment.features.tile(slice(0, segment.size)))
        values, errors = self.mixture.values(points, is_rough=True)
        slopes: Array = self._calibration.astype(np.float32)
        singles: Array = values.astype(np.float32)
        chances = self.labeled.task.probabilities(singles, slopes)
        # A class's score and the best one may both be off, above and below the fraction's line.
        return chances, np.expm1(4 * slopes.max() * errors)

    def _verdict(self, sample: Segment) -> Verdict:
        return self.own_margins.verdict(sample, will_return=True)

    def leads(self, sample: Segment) -> Doubles:
        margins, share = self.verdict(sample).margins, self._untried
        return untried.evened(margins, sample.source()[1], share) if share else margins

    @cached_property
    def _untried(self) -> float:
        return untried.share(self.trained)

    def class_scores(self, sample: Segment) -> Doubles | None:
        if not isinstance(self.labeled.task, Classes):
            return None
        return class_scores(self.own_margins.values(sample, will_return=True))

    def heeded(self, most: int) -> Labeled:
        """Where QUIRE shares the block, other centres than the model's would evict those."""
        labeled, centres = self.labeled, self.trained.rows
        if not (self.kernel and plan.MOST_CENTRES <= most < len(labeled)):
            return super().heeded(most)
        own = labeled.by_row[labeled.rows.searchsorted(centres, sorter=labeled.by_row)]
        settled = max(self._family.geometry.plan.settled(len(labeled)), plan.MOST_CENTRES)
        # Up to the next stage, half as many labels may come again.
        later = np.arange(settled, len(labeled), settled // (2 * plan.LATER_FOR_QUIRE) + 1)
        return labeled.only(np.concatenate([own, later[~np.isin(later, own)]]))

    def objections(self) -> Doubles:
        held_out = self.trained.held_out(np.arange(len(self.labeled)))
        return self.labeled.task.objections(held_out, self.labeled.codes)

    def _own_predictions(self) -> Array:
        if not (own_values := self.trained.own_values):
            return self.margins.predict(self._pool.take(self.labeled.rows))
        return self.labeled.task.verdict(own_values(), self.mixture.space.backend).predictions

    @cached_property
    def _calibration(self) -> Doubles:
        of_pool = self.own_margins.values(self._family.sample)
        return calibrated(
            self.trained, self.trained.held_out, self._family.sample.positions, of_pool
        )

    @cached_property
    def _calibration_as_new(self) -> Doubles:
        """For rows that have no suggestion."""
        if not self.mixture.space.hints:
            return self._calibration
        of_pool = self.mixture.values_of(Segment.of(self._family.sample.features.data))
        held_out = partial(self._family.held_out_as_new, self.trained)
        return calibrated(self.trained, held_out, self._family.sample.positions, of_pool)

    def _as_estimator(self) -> Any:
        classifier = Classifier.of(self.mixture, self.labeled.task, self._calibration_as_new)
        return for_raw_rows(classifier, self._pool)


class FamilyTrainer(Trainer):
    least_shortlisted, most_labels = plan.LEAST_SHORTLISTED, plan.MOST_CENTRES
    _family_type = Family

    def __init__(
        self,
        pool: Pool,
        backend: Backend,
        room: Room,
        task: str,
        scans_pool: bool = False,
        descriptions: Sequence[tuple[Label, Array]] = (),
        sources: Sequence[Source] = (),
    ) -> None:
        super().__init__(pool, backend)
        layout = layout_of(pool.encoder, [vector for _, vector in descriptions])
        own = plan.Plan(pool.features, scans_pool, task, len(sources))
        self._geometry, self.can_scan = geometry_of(own, layout, backend), own.can_scan
        priors = [of for of, _ in descriptions], bool(layout and layout.is_vague), sources
        self._family = self._family_type(pool.whole, self._geometry, room, *priors)
        self._kernels = Recent[Rbf](2)

    @property
    def metric(self) -> Rbf:
        return self._geometry.metric

    def nearness(self, rows: Indices, emphasis: tuple[float, ...]) -> Points:
        return self._geometry.nearness(rows, self._family.points, emphasis)

    def fresh_rows(self, labels: int) -> int:
        return self._geometry.plan.fresh_rows(labels)

    def trust_in_sources(self, labeled: Labeled, model: Model | None) -> Doubles:
        priors = self._family.priors
        if isinstance(model, FamilyModel):
            return priors.trust(model.trained.factors)
        return priors.trust(priors.beliefs.first_factors)

    def train(self, labeled: Labeled, current: Model | None) -> FamilyModel:
        model = FamilyModel(labeled, self._family, self._pool)
        if self._geometry.is_one_kernel:  # The scanner's block then serves it, as it does an SVM.
            mixture, stage, rows, *_ = model.trained
            weights = self.metric.weights * stage.kernels.weights * stage.kernels.gammas[0, 0]
            model.kernel = self._kernels.get(stage.token, lambda: self.metric.with_weights(weights))
            centres = Centres(model.kernel, rows, self._pool.features.take(rows))
            no_pairs = np.empty(0, np.int32)
            decision = DecisionFunction(mixture.coefficients[0], mixture.intercepts, no_pairs)
            model.margins = RbfMargins(centres, decision)
        return model
