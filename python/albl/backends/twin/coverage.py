"""The twin of coverage.cpp."""

import numpy as np

from albl.backends.interface import Doubles


def coverage_gains(nearness: Doubles, covered: Doubles, weights: Doubles, threads: int) -> Doubles:
    gained = nearness - covered
    return np.asarray(np.maximum(gained, 0, out=gained) @ weights)
