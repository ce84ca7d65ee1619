"""The members' ridge regressions, whose inverse factors grow by a line with each label."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri
from scipy.special import softmax

from albl._data.features import TILE_CELLS, slices
from albl._labels.labeled import common_prefix
from albl._models.family.forms import Rows
from albl._models.family.kernels import Kernels
from albl._rbf.gram import extend, with_room
from albl.backends import Backend
from albl.backends.interface import Doubles, Indices

CONSTANT = 0.3  # Added to every kernel: the prior variance of an intercept.
_EVIDENCE_PER_LABEL = 0.225  # Less than the 1/2 of a likelihood, as the errors are not independent.
_FEW_LABELS = 200
_HINGE_STEPS = 12
_BELIEF = 0.5  # The guesses start with a factor of 1, on about the evidence of one label.
_MOST_HEED = 2.0


class Solution(NamedTuple):
    weights: Doubles  # Members x labelled rows x targets. Their sum, by CONSTANT, is the intercept.
    residuals: Doubles  # The same shape: each target less the fit of the other rows to it.
    trust: Doubles  # Of each member. It sums to 1.
    heed: float  # The factor on the guesses, if there are any.
    targets: Doubles  # Those that were fitted: a hinge moves some outwards.


class Ridges:
    def __init__(self, kernels: Kernels, backend: Backend) -> None:
        self.kernels, self._backend = kernels, backend
        self._rows = np.empty(0, np.int64)  # Those whose lines the factors hold.
        self._factors = [np.empty((0, 0)) for _ in kernels.members]

    def solve(
        self, rows: Indices, centres: Rows, targets: Doubles, guesses: Doubles | None = None
    ) -> Solution:
        """Fit the targets, less as much of ``guesses`` as makes them likeliest."""
        self._extend(rows, centres)
        if self.kernels.members[0].is_hinged:
            targets = self._hinged(targets)
        (weights, residuals), heeds = self._fit(targets), np.zeros(len(self._factors))
        if guesses is not None:
            their_weights, theirs = self._fit(guesses)
            agreement, size = np.einsum("mlt,klt->km", their_weights, [targets, guesses])
            heeds = np.clip((agreement + _BELIEF) / (size + _BELIEF), 0, _MOST_HEED)
            weights -= heeds[:, None, None] * their_weights
            residuals -= heeds[:, None, None] * theirs
        trust = trust_by(residuals, self.kernels)
        return Solution(weights, residuals, trust, float(trust @ heeds), targets)

    def _hinged(self, targets: Doubles) -> Doubles:
        """Move each target out to a fit that overshoots it, again and again, with momentum.

        That leads to an SVM with the squared hinge loss. A hinged member has no other beside it.
        """
        (member,), signs = self.kernels.members, np.sign(targets)
        moved = ahead = targets
        for step in range(_HINGE_STEPS):
            fit = ahead - member.ridge * self._fit(ahead)[0][0]
            before, moved = moved, signs * np.maximum(signs * fit, signs * targets)
            ahead = moved + step / (step + 3) * (moved - before)
        return moved

    def _fit(self, targets: Doubles) -> tuple[Doubles, Doubles]:
        size, leave_one_out = len(targets), self._backend.kernels.leave_one_out
        weights, residuals = np.empty((2, len(self._factors), *targets.shape))
        for member, factor in enumerate(self._factors if size else ()):
            leave_one_out(
                factor[:size, :size], CONSTANT, targets, weights[member], residuals[member]
            )
        return weights, residuals

    def _extend(self, rows: Indices, centres: Rows) -> None:
        known, size = common_prefix(rows, self._rows), len(rows)
        if known == size:
            return
        is_anew = size - known > max(_FEW_LABELS, size // 4)  # LAPACK is then the quicker.
        known = 0 if is_anew else known
        self._rows = rows[:known]
        self._factors = [with_room(factor, size) for factor in self._factors]
        new, lines = (
            centres.take(slice(known, size)),
            np.empty((size - known, len(self._factors), size)),
        )
        for part in slices(new.size, TILE_CELLS // (size * self.kernels.cells_per_pair) + 1):
            lines[part] = self.kernels.between(new.take(part), centres)
        gram = np.empty((size, size))  # Only the new lines are read.
        for at, (member, factor) in enumerate(
            zip(self.kernels.members, self._factors, strict=True)
        ):
            gram[known:] = lines[:, at]
            if is_anew:
                gram.flat[:: size + 1] += member.ridge
                upper = cholesky(gram.T, overwrite_a=True, check_finite=False)
                factor[:size, :size] = dtrtri(upper, overwrite_c=True)[0].T
            else:
                extend(factor, gram, member.ridge, known, self._backend.kernels)
        self._rows = rows


def trust_by(residuals: Doubles, kernels: Kernels) -> Doubles:
    """Return each member's share, from its held-out errors: members x rows x targets."""
    errors = np.einsum("mlt,mlt->m", residuals, residuals) + 1e-200
    prior = np.log([member.prior for member in kernels.members])
    return np.asarray(softmax(prior - _EVIDENCE_PER_LABEL * residuals.shape[1] * np.log(errors)))


def targets_of(codes: Indices, classes: int) -> Doubles:
    """Return one-hot rows less their mean; for two classes, only the second's lead."""
    if classes == 2:
        return 2.0 * codes[:, None] - 1
    return np.asarray((codes[:, None] == np.arange(classes)) - 1 / classes)


def class_scores(values: Doubles) -> Doubles:
    """Return classes x rows, from targets x rows."""
    return np.vstack([-values / 2, values / 2]) if len(values) == 1 else values
