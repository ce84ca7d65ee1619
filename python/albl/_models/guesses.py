"""How much of each guess a regression should take as its prior mean. See ``docs/method.md``.

Descriptions give one guess. A source gives two: its own suggestions, and its student's.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from albl.backends.interface import Doubles, Mask

_BELIEF = 0.5  # A guess starts at its first factor, on about the evidence of one label.
_LARGEST_FACTOR, _CLEARLY = 2.0, 3.0
_SWEEPS = 12
_EVIDENCE, _MOST_OUTPUTS = 0.5, 2
_LOG_ODDS, _REGULAR = (-1.5, 1.5), 0.03


class Products(NamedTuple):
    """Under each kernel's inverse, among the targets Y and the guesses M."""

    own: Doubles  # Y with Y.
    agreements: Doubles  # Kernels x guesses.
    sizes: Doubles  # Kernels x guesses x guesses.
    labels: int
    outputs: int


class Beliefs(NamedTuple):
    """What is expected of the guesses before any label."""

    is_described: bool = False
    is_vague: bool = False
    regularities: Doubles = np.empty(0)  # Of each source: what the features explain of it.

    @property
    def first_factors(self) -> Doubles:
        voices = self.is_described + len(self.regularities)
        return np.divide([1.0] * self.is_described + [0.5] * 2 * len(self.regularities), voices)

    @property
    def log_odds(self) -> Doubles:
        """That each source is of use. One that the features cannot explain may well be noise."""
        return np.interp(self.regularities, (0, _REGULAR), _LOG_ODDS)

    @property
    def are_promising(self) -> Mask:
        """Whether each guess may guide the questions before the labels have judged it."""
        own = [not self.is_vague] * self.is_described
        return np.array([*own, *(self.log_odds > 0).repeat(2)], bool)

    def factors(self, products: Products, varies: bool) -> Doubles:
        """Return kernels x guesses: the likeliest factors, of which none is negative."""
        own, agreements, sizes, labels, outputs = products
        first, pulls = self.first_factors, agreements + _BELIEF * self.first_factors
        if self.is_vague and labels:  # They must do clearly better than chance would.
            chance = np.sqrt(sizes[:, 0, 0] * own / (labels * outputs))
            pulls[:, 0] = (agreements[:, 0] - _CLEARLY * chance) * varies - (not varies)
        system, factors = sizes + _BELIEF * np.eye(len(first)), np.tile(first, (len(own), 1))
        for at in list(range(len(first))) * (_SWEEPS if len(first) > 1 else 1):
            factors[:, at] = 0
            rest = pulls[:, at] - np.vecdot(system[:, at], factors)
            factors[:, at] = (rest / system[:, at, at]).clip(0, _LARGEST_FACTOR)
        if varies and len(self.regularities):
            factors[:, int(self.is_described) :] *= self._chances(products).repeat(2, axis=1)
        return factors

    def _chances(self, products: Products) -> Doubles:
        """Return kernels x sources: the chance that it is of any use.

        Without this, the factors of a useless source would scatter around zero for long.
        """
        (own, agreements, sizes, labels, outputs), first = products, int(self.is_described)
        count = len(self.regularities)
        agreement = agreements[:, first:].reshape(-1, count, 2).mean(axis=2)
        size = np.einsum("msisj->ms", sizes[:, first:, first:].reshape(-1, count, 2, count, 2)) / 4
        gain = np.maximum(agreement + _BELIEF, 0) ** 2 / (size + _BELIEF) - _BELIEF
        evidence = -_EVIDENCE * labels * min(outputs, _MOST_OUTPUTS)
        logs = evidence * np.log(np.maximum(1 - gain / own[:, None], 1e-9))
        return np.asarray(expit(self.log_odds + logs - np.log1p(size / _BELIEF) / 2))


def source_trust(factors: Doubles) -> Doubles:
    """Return how much of each source's say a model takes, from 0 to 1."""
    return np.asarray(np.minimum(factors.reshape(-1, 2).sum(axis=1), 1))
