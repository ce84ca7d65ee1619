"""Ways to choose a row, and what a strategy of your own needs."""

from albl.strategies._advice import Advice
from albl.strategies._baselines.badge import Badge
from albl.strategies._baselines.committee import Committee
from albl.strategies._baselines.coreset import CoreSet
from albl.strategies._baselines.entropy import Entropy
from albl.strategies._baselines.least_confident import LeastConfident
from albl.strategies._baselines.probcover import ProbCover
from albl.strategies._baselines.typiclust import TypiClust
from albl.strategies._best import Best
from albl.strategies._coverage import Coverage
from albl.strategies._doubt import Doubt
from albl.strategies._find import Find
from albl.strategies._psds import PSDS
from albl.strategies._quire import Quire
from albl.strategies._random import Random
from albl.strategies._uncertain import Uncertain
from albl.strategies._view import BatchStrategy, PoolView, Strategy

__all__ = [
    "PSDS",
    "Advice",
    "Badge",
    "BatchStrategy",
    "Best",
    "Committee",
    "CoreSet",
    "Coverage",
    "Doubt",
    "Entropy",
    "Find",
    "LeastConfident",
    "PoolView",
    "ProbCover",
    "Quire",
    "Random",
    "Strategy",
    "TypiClust",
    "Uncertain",
]
