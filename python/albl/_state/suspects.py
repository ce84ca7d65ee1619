"""The labels that the other labels speak against."""

from collections.abc import Collection

import numpy as np

from albl._engine import Engine
from albl._memory import Room
from albl._models.default.trainer import FamilyTrainer
from albl._scan import select
from albl.backends.interface import Indices


def suspects(engine: Engine, confirmed: Collection[int], count: int) -> Indices:
    """The default model judges, whatever the estimator, since it can leave out each label."""
    labeled = engine.fitted.labeled
    objections = engine.fitted.objections()
    if objections is None:
        judge = engine.cache(suspects, lambda: FamilyTrainer(engine.pool, engine.backend, Room(0)))
        objections = judge.train(labeled, None).objections()
    is_open = ~np.isin(labeled.rows, list(confirmed))
    return select.best(labeled.rows[is_open], -objections[is_open], count, engine.seed)[0]
