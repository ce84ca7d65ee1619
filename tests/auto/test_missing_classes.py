"""Some questions look for classes that have no label yet."""

import numpy as np
import pytest

from albl import ActiveLearner, Auto
from support import only, run


def with_rare_classes(count, seed):
    """Four common classes overlap, which keeps doubt busy. Each rare one has three rows."""
    rng = np.random.default_rng(seed)
    y = np.r_[rng.integers(4, size=6000), np.repeat(np.arange(4, 4 + count), 3)]
    centres = rng.normal(size=(4 + count, 12)) * np.r_[[0.5] * 4, [1.1] * count][:, None]
    return centres[y] + rng.normal(size=(len(y), 12)), y


def found(X, y, **options):
    learner = ActiveLearner(X, random_state=0, **options)
    return len(set(y[run(learner, y, 30, batch=10)]) - {0, 1, 2, 3})


def test_rare_classes_that_came_up_lead_to_the_others():
    pools = [with_rare_classes(20, seed) for seed in range(3)]
    ours, farthest, doubt = (
        sum(found(*pool, strategy=strategy) for pool in pools)
        for strategy in ("auto", "coreset", Auto(["doubt"]))
    )
    assert ours - doubt > (farthest - doubt) / 2 > 5


@pytest.mark.parametrize("is_declared", [False, True])
def test_only_a_missing_class_takes_questions(is_declared):
    X, y = with_rare_classes(0, 0)
    first = np.r_[np.unique(y, return_index=True)[1], 100:110]
    learner = ActiveLearner(X, only(y, first), classes=range(4 + is_declared), random_state=0)
    run(learner, y, 6, batch=10)
    assert (learner.history["probability"].isna().sum() > 5) == is_declared
