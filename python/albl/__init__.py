"""Pool-based active learning that blends strategies with a bandit."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from albl._models.default.classifier import Classifier
    from albl._models.number.regressor import Regressor
    from albl.blending import ALBL, Auto, Blend, FixedComb
    from albl.labeling.opened import open_project
    from albl.learner import ActiveLearner
    from albl.strategies import (
        PSDS,
        Advice,
        Badge,
        Best,
        Committee,
        CoreSet,
        Coverage,
        Doubt,
        Entropy,
        Find,
        LeastConfident,
        PoolView,
        ProbCover,
        Quire,
        Random,
        TypiClust,
        Uncertain,
    )

__all__ = [
    "ALBL",
    "PSDS",
    "ActiveLearner",
    "Advice",
    "Auto",
    "Badge",
    "Best",
    "Blend",
    "Classifier",
    "Committee",
    "CoreSet",
    "Coverage",
    "Doubt",
    "Entropy",
    "Find",
    "FixedComb",
    "LeastConfident",
    "PoolView",
    "ProbCover",
    "Quire",
    "Random",
    "Regressor",
    "TypiClust",
    "Uncertain",
    "open_project",
]
__version__ = "0.3.0"

# Names are imported when first used, so that a command that needs no learner starts at once.
_HOMES = {
    **dict.fromkeys(__all__, "strategies"),
    **dict.fromkeys(["ALBL", "Auto", "Blend", "FixedComb"], "blending"),
    "ActiveLearner": "learner",
    "Classifier": "_models.default.classifier",
    "Regressor": "_models.number.regressor",
    "open_project": "labeling.opened",
}


def __getattr__(name: str) -> Any:
    if name in (*_HOMES.values(), "datasets", "experiments"):
        return importlib.import_module(f"albl.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'albl' has no attribute {name!r}")
    return getattr(importlib.import_module(f"albl.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
