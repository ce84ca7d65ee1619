"""A trained family as a function of rows. It needs neither a pool nor a backend."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from albl._data.features import TILE_CELLS, Features
from albl._models.family.forms import Form, Rows
from albl._models.family.kernels import Kernels
from albl._models.family.ridges import class_scores
from albl._rbf.decision import DecisionFunction
from albl.backends.interface import Doubles, Indices

_USUAL_SHARPNESS, _PULL_TO_USUAL = 3.5, 4.0
_CLEAN_SHARPNESS, _CAUTION, _LABELS_FOR_HALF_CAUTION = 11.0, 0.27, 1000


class Guess(NamedTuple):
    """The part of the values that comes from the classes' descriptions."""

    form: Form
    weights: Doubles  # The form's columns x targets.


@dataclass(frozen=True, eq=False)
class Mixture:
    kernels: Kernels
    centres: Rows  # The labelled rows, or some of very many.
    codes: Indices  # The classes of the rows in ``held_out``.
    decision: DecisionFunction  # A line for each centre and member, in which the trust is included.
    trust: Doubles
    held_out: Doubles  # Classes x labelled rows: the scores of each, had it not been labelled.
    guess: Guess | None = None

    def guessed(self, rows: Rows) -> Doubles | float:
        """Return targets x rows."""
        return 0.0 if self.guess is None else (rows[self.guess.form] @ self.guess.weights).T

    def values(self, kernel_values: Doubles) -> Doubles:
        """Return targets x rows, from centres x members x rows."""
        return self.decision.values(kernel_values.reshape(-1, kernel_values.shape[2]))

    def tiles(self, features: Features) -> Iterator[Doubles]:
        """Yield the values of any number of rows, a few at a time."""
        step = TILE_CELLS // (self.centres.size * self.kernels.cells_per_pair + 1) + 1
        for part in features.parts(step):
            rows = Rows.of(features.tile(part))
            yield self.values(self.kernels.between(self.centres, rows)) + self.guessed(rows)

    def values_of(self, features: Features) -> Doubles:
        return np.hstack([np.empty((len(self.decision.intercepts), 0)), *self.tiles(features)])

    def probabilities(self, values: Doubles) -> Doubles:
        """Return rows x classes."""
        return np.asarray(softmax(self.sharpness * class_scores(values), axis=0).T)

    @cached_property
    def sharpness(self) -> float:
        """The factor on the scores under which the held-out labels are likeliest, with a prior."""
        scores = self.held_out
        given = scores[self.codes, np.arange(len(self.codes))].sum()
        usual = np.log(_USUAL_SHARPNESS + 2 * np.log(len(scores) / 2))

        def slope(log: float) -> float:
            expected = (softmax(np.exp(log) * scores, axis=0) * scores).sum()
            return float(np.exp(log) * (given - expected) - _PULL_TO_USUAL * (log - usual))

        best = float(np.exp(brentq(slope, usual - 30, usual + 30)))
        # Few held-out labels flatter the model that they chose, the more so if they are noisy.
        caution = _CAUTION / (1 + len(self.codes) / _LABELS_FOR_HALF_CAUTION)
        clean = _CLEAN_SHARPNESS * np.sqrt(max(len(scores) / 10, 1))
        return float(best * min(best / clean, 1) ** caution)

    @property
    def objections(self) -> Doubles:
        """By how much the best other class leads each row's own, when it is held out."""
        is_given = np.arange(len(self.held_out))[:, None] == self.codes
        given = self.held_out[self.codes, np.arange(len(self.codes))]
        return np.asarray(np.where(is_given, -np.inf, self.held_out).max(axis=0) - given)
