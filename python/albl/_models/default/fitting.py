"""The members that last from one checkpoint to the next, and their fit to any labels."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from albl._labels.labeled import Labeled
from albl._models.default.members import Member, kernel_set
from albl._models.default.priors import Priors
from albl._models.guesses import Products
from albl._rbf.points import PointsOf
from albl._rbf.ridges import Fit, Ridges
from albl.backends.interface import Doubles

CONSTANT = 0.3  # Added to every kernel: the prior variance of an intercept.
_HINGE_STEPS = 12


class Solution(NamedTuple):
    fit: Fit  # Of the targets, less as much of the guesses as makes them likeliest.
    targets: Doubles
    factors: Doubles  # Members x guesses.


class Stage:
    evidence_per_label = 0.225  # Under the 1/2 of a likelihood, as the errors are not independent.

    def __init__(
        self,
        members: Sequence[Member],
        points_of: PointsOf,
        priors: Priors,
        emphasis: tuple[float, ...] = (),
    ) -> None:
        self.members, self.emphasis, self.token = members, emphasis, os.urandom(16)
        self.names, self._priors = [member.name for member in members], priors
        self.kernels = kernel_set([member.terms for member in members])
        ridges = [member.ridge for member in members]
        self.ridges = Ridges(self.kernels, ridges, CONSTANT, points_of, priors.space.backend)
        self._log_prior = np.log([member.prior for member in members])

    def taking(self, labeled: Labeled) -> Labeled:
        """Return the labels as this stage fits them."""
        return labeled

    def log_trust(self, errors: Doubles, labels: int) -> Doubles:
        """Return it up to a constant, from the members' sums of squared held-out errors."""
        evidence = self.evidence_per_label * labels
        return np.asarray(self._log_prior - evidence * np.log(errors + 1e-200))

    def trust(self, errors: Doubles, labels: int) -> Doubles:
        logs = self.log_trust(errors, labels)
        shares = np.exp(logs - logs.max())
        return np.asarray(shares / shares.sum())

    def judged(self, labeled: Labeled) -> Doubles:
        """Return the logarithm of each member's trust, up to a constant."""
        if not labeled.varies:
            return np.asarray(self._log_prior)
        if self._priors.taught:  # What is left to learn depends much on the suggestions.
            fit = self.fit(labeled).fit
        else:
            fit = self.ridges.fit(labeled.rows, labeled.targets)
        return self.log_trust(fit.errors, len(labeled)).round(6)  # The last bits must not decide.

    def fit(self, labeled: Labeled) -> Solution:
        is_hinged = len(self.members) == 1 and self.members[0].is_hinged
        return self._solved(labeled, self._hinged(labeled) if is_hinged else labeled.targets)

    def guesses(self, labeled: Labeled) -> Doubles:
        centres = self.ridges.follow(labeled.rows)[0]
        return self._priors.guesses(centres, self._priors.maps(labeled.task))

    def _solved(self, labeled: Labeled, targets: Doubles) -> Solution:
        if not self._priors:
            fit = self.ridges.fit(labeled.rows, targets)
            return Solution(fit, targets, np.zeros((len(self.members), 0)))
        columns = np.concatenate([targets[None], self.guesses(labeled)]).transpose(1, 0, 2)
        (labels, count, outputs), members = columns.shape, len(self.members)
        both = self.ridges.fit(labeled.rows, columns.reshape(labels, count * outputs))
        apart = both.coefficients.reshape(members, labels, count, outputs).transpose(0, 2, 1, 3)
        each = apart.reshape(members, count, labels * outputs)
        products = each @ columns.transpose(0, 2, 1).reshape(labels * outputs, count)
        terms = products[:, 0, 0], products[:, 1:, 0], products[:, 1:, 1:], labels, outputs
        factors = self._priors.beliefs.factors(Products(*terms), labeled.varies)
        coefficients = each[:, 0] - (factors[:, None] @ each[:, 1:])[:, 0]
        coefficients = coefficients.reshape(members, labels, outputs)
        errors = (np.vecdot(coefficients, coefficients) / both.diagonals**2).sum(axis=1)
        return Solution(Fit(both.token, coefficients, both.diagonals, errors), targets, factors)

    def _hinged(self, labeled: Labeled) -> Doubles:
        """Move each target out to a fit that overshoots it, again and again, with momentum.

        That leads to an SVM with the squared hinge loss.
        """
        (member,), targets, prior = self.members, labeled.targets, np.zeros(1)
        if self._priors:
            (factors,) = self._solved(labeled, targets).factors
            prior = np.tensordot(factors, self.guesses(labeled), 1)
        moved, ahead, signs = targets, targets, labeled.task.signs(labeled.codes)
        for step in range(_HINGE_STEPS):
            (coefficients,) = self.ridges.fit(labeled.rows, ahead - prior).coefficients
            fit = ahead - member.ridge * coefficients
            before, moved = moved, signs * np.maximum(signs * fit, signs * targets)
            ahead = moved + step / (step + 3) * (moved - before)
        return moved
