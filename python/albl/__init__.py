"""Pool-based active learning that blends strategies with a bandit."""

from albl.blending import ALBL, Auto, FixedComb
from albl.learner import ActiveLearner
from albl.strategies import PSDS, Advice, Coverage, PoolView, Quire, Random, Uncertain

__all__ = [
    "ALBL",
    "PSDS",
    "ActiveLearner",
    "Advice",
    "Auto",
    "Coverage",
    "FixedComb",
    "PoolView",
    "Quire",
    "Random",
    "Uncertain",
]
__version__ = "0.1.0"
