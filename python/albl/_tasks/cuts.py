"""Where a tag's value is high enough, and what chance it stands for. See ``docs/method.md``."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from albl.backends.interface import Doubles, Mask


class Rule(NamedTuple):
    cut: float
    lean: float

    def leads(self, values: Doubles) -> Doubles:
        return np.asarray(values - self.cut - self.lean * values.max(axis=0))


USUAL = Rule(0.2, 0.3)


def best(held_out: Doubles, has: Mask) -> Rule:
    return USUAL


def likeliest(leads: Doubles, has: Mask) -> Doubles:
    return np.array([10.0, -0.5])


def chances(leads: Doubles, calibration: Doubles) -> Doubles:
    return np.asarray(expit(calibration[0] * leads + calibration[1]))
