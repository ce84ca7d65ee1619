"""Ways to choose a row, and what a strategy of your own needs."""

from albl.strategies._advice import Advice
from albl.strategies._coverage import Coverage
from albl.strategies._psds import PSDS
from albl.strategies._quire import Quire
from albl.strategies._random import Random
from albl.strategies._uncertain import Uncertain
from albl.strategies._view import BatchStrategy, PoolView, Strategy

__all__ = [
    "PSDS",
    "Advice",
    "BatchStrategy",
    "Coverage",
    "PoolView",
    "Quire",
    "Random",
    "Strategy",
    "Uncertain",
]
