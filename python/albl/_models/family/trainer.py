"""The family as the learner's trainer and model."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from albl._data.pool import Pool
from albl._data.segment import Segment
from albl._embedding.setup import Description
from albl._labels.labeled import Labeled
from albl._models.base import Model, Verdict
from albl._models.family.classifier import estimator_of
from albl._models.family.embedded import geometry_of
from albl._models.family.fitting import (
    choosing_labels,
    chosen_members,
    fitted,
    has_too_many,
    is_one_kernel,
    projected,
)
from albl._models.family.kernels import Kernels
from albl._models.family.layout import layout_of
from albl._models.family.margins import MixtureMargins
from albl._models.family.mixture import Mixture
from albl._models.family.prior import Likeness
from albl._models.family.projection import Projection, centres_among
from albl._models.family.ridges import Ridges, class_scores
from albl._models.relevance import last_checkpoint
from albl._rbf.centres import Centres
from albl._rbf.decision import leaders
from albl._rbf.gram import Gram
from albl._rbf.kernel import Rbf
from albl._recent import Recent
from albl._scan.rbf_margins import RbfMargins
from albl.backends import Backend
from albl.backends.interface import Doubles, Mask

_STAGES_KEPT = 3  # The advice on stopping goes back to earlier labels.


class FamilyModel(Model):
    margins: MixtureMargins | RbfMargins

    def __init__(
        self,
        labeled: Labeled,
        mixture: Mixture,
        margins: MixtureMargins | RbfMargins,
        gram: Gram | None,
        correct: Mask | None,
        as_estimator: Callable[[], Any],
    ) -> None:
        self.labeled, self.mixture, self.margins, self.gram = labeled, mixture, margins, gram
        self.correct, self._make_estimator = correct, as_estimator
        self.leans_on_descriptions = bool(mixture.guess and mixture.guess.weights.max() > 0.5)

    def probabilities(self, segment: Segment) -> Doubles:
        return self.mixture.probabilities(self.margins.values(segment))

    def verdict(self, sample: Segment) -> Verdict:
        return Verdict(*leaders(self.margins.values_on(sample)))

    def class_scores(self, sample: Segment) -> Doubles:
        return class_scores(self.margins.values_on(sample))

    def objections(self) -> Doubles | None:
        return None if has_too_many(self.labeled) else self.mixture.objections

    def _as_estimator(self) -> Any:
        return self._make_estimator()


class FamilyTrainer:
    needs_blas_threads = False

    def __init__(
        self,
        pool: Pool,
        backend: Backend,
        memory_limit: int,
        descriptions: Sequence[Description] = (),
    ) -> None:
        self._pool, self._backend, self._memory_limit = pool, backend, memory_limit
        self._geometry = geometry_of(pool.whole, layout_of(pool.encoder))
        self._likeness = (
            Likeness(descriptions, pool.encoder, self._geometry) if descriptions else None
        )
        scales, is_sparse = self._geometry.scales, pool.features.is_sparse
        origin = np.zeros(pool.width) if is_sparse else scales.mean
        self.metric = Rbf(scales.weights, origin, is_sparse, backend, scales.cleaning)
        self.nearness_weights = self._geometry.nearness_weights
        self._stages = Recent[tuple[Ridges, Gram | None]](_STAGES_KEPT)
        self._projections = Recent[Projection](2)

    def train(self, labeled: Labeled, current: Model | None) -> FamilyModel:
        pool, (ridges, gram) = self._pool, self._stage_of(labeled)
        if has_too_many(labeled):
            projection = self._projection(ridges.kernels, labeled)
            mixture = projected(self._geometry, projection, labeled)
            rows, correct = projection.rows, None
        else:
            mixture, own_values = fitted(self._geometry, ridges, labeled, self._likeness)
            rows, correct = labeled.rows, np.equal(leaders(own_values)[0], labeled.codes)
        margins: MixtureMargins | RbfMargins
        if gram is None:
            margins = MixtureMargins(mixture, rows, self._memory_limit, self._geometry.most_rows)
        else:
            centres = Centres(gram.kernel, rows, pool.features.take(rows))
            margins = RbfMargins(centres, mixture.decision)
        names = None if pool.encoder else getattr(pool.raw, "columns", None)
        estimator = partial(estimator_of, mixture, labeled.classes, pool.width, names, pool.encoder)
        return FamilyModel(labeled, mixture, margins, gram, correct, estimator)

    def objections(self, labeled: Labeled) -> Doubles:
        """Return a model's ``objections``, at the cost of holding out each of very many labels."""
        if not has_too_many(labeled):
            return self.train(labeled, None).mixture.objections
        projection = self._projection(self._stage_of(labeled)[0].kernels, labeled)
        return projected(self._geometry, projection, labeled, holds_out_all=True).objections

    def _projection(self, kernels: Kernels, labeled: Labeled) -> Projection:
        spread, further = centres_among(labeled, last_checkpoint(len(labeled)))
        return self._projections.get(
            (kernels, spread.tobytes(), further.tobytes()),
            lambda: Projection(kernels, spread, further, self._geometry.rows),
        )

    def _stage_of(self, labeled: Labeled) -> tuple[Ridges, Gram | None]:
        early = labeled.first(last_checkpoint(len(labeled)))
        key = len(early), len(early.classes), np.concatenate(choosing_labels(early)).tobytes()
        return self._stages.get(key, lambda: self._stage(early))

    def _stage(self, early: Labeled) -> tuple[Ridges, Gram | None]:
        """Return what lasts until the next checkpoint. A single kernel gets the scanner's block."""
        members = chosen_members(self._geometry, early, self._backend)
        ridges = Ridges(Kernels(members), self._backend)
        if not is_one_kernel(self._geometry, len(early)):
            return ridges, None
        ((distance, gamma),) = members[0].terms
        factors = gamma * (1 if distance.weights is None else distance.weights)
        return ridges, Gram(self.metric.with_weights(self.metric.weights * factors))
