"""The members that last from one checkpoint to the next, and their fit to any labels."""

import os
from collections.abc import Sequence

import numpy as np

from albl._labels.labeled import Labeled
from albl._models.default.members import Member, kernel_set
from albl._rbf.points import PointsOf
from albl._rbf.ridges import Fit, Ridges
from albl.backends import Backend
from albl.backends.interface import Doubles

CONSTANT = 0.3  # Added to every kernel: the prior variance of an intercept.
_HINGE_STEPS = 12
_BELIEF = 0.5  # The guesses start with a factor of 1, on about the evidence of one label.
_LARGEST_FACTOR, _CLEARLY = 2.0, 3.0


class Stage:
    evidence_per_label = 0.225  # Under the 1/2 of a likelihood, as the errors are not independent.

    def __init__(
        self,
        members: Sequence[Member],
        points_of: PointsOf,
        backend: Backend,
        emphasis: tuple[float, ...] = (),
    ) -> None:
        self.members, self.emphasis, self.token = members, emphasis, os.urandom(16)
        self.names = [member.name for member in members]
        self.kernels = kernel_set([member.terms for member in members])
        ridges = [member.ridge for member in members]
        self.ridges = Ridges(self.kernels, ridges, CONSTANT, points_of, backend)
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
        errors = self.ridges.fit(labeled.rows, labeled.targets).errors
        return self.log_trust(errors, len(labeled)).round(6)  # The last bits must not decide.

    def fit(
        self, labeled: Labeled, guesses: Doubles | None, is_vague: bool
    ) -> tuple[Fit, Doubles, Doubles]:
        """Fit the targets, less as much of the guesses as makes them likeliest.

        Also return the targets that were fitted, and each member's factor on the guesses.
        """
        rows, targets = labeled.rows, labeled.targets
        if len(self.members) == 1 and self.members[0].is_hinged:
            targets = self._hinged(labeled)
        if guesses is None:
            return self.ridges.fit(rows, targets), targets, np.zeros(len(self.members))
        both = self.ridges.fit(rows, np.hstack([targets, guesses]))
        own, theirs = np.split(both.coefficients, 2, axis=2)
        agreement, size = (np.tensordot(theirs, one, 2) for one in (targets, guesses))
        belief: Doubles | float = _BELIEF
        if is_vague and len(rows):  # They must do clearly better than chance would.
            belief = -_CLEARLY * np.sqrt(size * np.tensordot(own, targets, 2) / targets.size)
        factors = np.clip((agreement + belief) / (size + _BELIEF), 0, _LARGEST_FACTOR)
        factors *= not (is_vague and len(np.unique(targets, axis=0)) == 1)
        coefficients = own - factors[:, None, None] * theirs
        errors = (np.vecdot(coefficients, coefficients) / both.diagonals**2).sum(axis=1)
        return Fit(both.token, coefficients, both.diagonals, errors), targets, factors

    def _hinged(self, labeled: Labeled) -> Doubles:
        """Move each target out to a fit that overshoots it, again and again, with momentum.

        That leads to an SVM with the squared hinge loss.
        """
        (member,), targets = self.members, labeled.targets
        moved, ahead, signs = targets, targets, labeled.task.signs(labeled.codes)
        for step in range(_HINGE_STEPS):
            fit = ahead - member.ridge * self.ridges.fit(labeled.rows, ahead).coefficients[0]
            before, moved = moved, signs * np.maximum(signs * fit, signs * targets)
            ahead = moved + step / (step + 3) * (moved - before)
        return moved
