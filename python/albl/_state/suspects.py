"""The labels that the other labels speak against."""

from collections.abc import Collection

import numpy as np

from albl._engine import Engine
from albl._memory import Room
from albl._models.choice import default_trainer
from albl._scan import select
from albl.backends.interface import Indices


def suspects(engine: Engine, confirmed: Collection[int], count: int) -> Indices:
    """The default model judges, whatever the estimator, since it can leave out each label."""
    labeled = engine.fitted.labeled
    objections = engine.fitted.objections()
    if objections is None:
        terms = engine.pool, engine.backend, Room(0), labeled.task.name
        judge = engine.cache(suspects, lambda: default_trainer(*terms))
        objections = judge.train(labeled, None).objections()
    is_open = ~np.isin(labeled.rows, list(confirmed))
    return select.best(labeled.rows[is_open], -objections[is_open], count, engine.seed)[0]
