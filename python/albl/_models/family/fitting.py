"""Labels in, a mixture out. The learner and ``Classifier`` both train through this."""

import numpy as np

from albl._data.features import spread_out
from albl._labels.labeled import Labeled
from albl._models.family.kernels import Kernels, Member
from albl._models.family.members import Geometry
from albl._models.family.mixture import Guess, Mixture
from albl._models.family.prior import Likeness
from albl._models.family.projection import MOST_CENTRES, Projection
from albl._models.family.ridges import CONSTANT, Ridges, class_scores, targets_of, trust_by
from albl._rbf.decision import DecisionFunction
from albl.backends import Backend
from albl.backends.interface import Doubles, Indices

_MOST_LABELS_TO_CHOOSE_BY = 500
_LABELS_FOR_FEW_MEMBERS, _FEW_MEMBERS = 200, 3
_LABELS_FOR_ONE_KERNEL = 1500
_TIE_BREAK = 1e-10  # A row right on a boundary gets the same class whatever the last bits.


def is_one_kernel(geometry: Geometry, labels: int) -> bool:
    """Whether a family chosen by this many labels is a single RBF kernel ridge regression."""
    is_costly = not geometry.has_many_forms or labels >= _LABELS_FOR_ONE_KERNEL
    return is_costly and geometry.may_be_one_kernel


def has_too_many(labeled: Labeled) -> bool:
    """Whether only some of the labelled rows can be centres."""
    return len(labeled) > MOST_CENTRES


def choosing_labels(labeled: Labeled) -> tuple[Indices, Indices]:
    """Return the rows and classes by which the members are chosen."""
    some = labeled.by_row[spread_out(len(labeled), _MOST_LABELS_TO_CHOOSE_BY)]
    return labeled.rows[some], labeled.codes[some]


def chosen_members(geometry: Geometry, labeled: Labeled, backend: Backend) -> list[Member]:
    """Weigh the features by these labels. Where members cost too much, keep only the best."""
    rows, codes = choosing_labels(labeled)
    relevance = geometry.relevance(rows, codes)
    if is_one_kernel(geometry, len(labeled)):
        members, count = geometry.single_kernels(relevance, len(labeled)), 1
    else:
        members, count = geometry.members(relevance), _FEW_MEMBERS
        if len(labeled) < _LABELS_FOR_FEW_MEMBERS:
            return members
    if len(labeled.classes) < 2 or len(members) <= count:
        return members[:count]
    targets = targets_of(codes, len(labeled.classes))
    trust = Ridges(Kernels(members), backend).solve(rows, geometry.rows(rows), targets).trust
    best = np.argsort(-np.log(trust + 1e-300).round(6), kind="stable")[:count]
    return [members[at] for at in sorted(best)]


def fitted(
    geometry: Geometry, ridges: Ridges, labeled: Labeled, likeness: Likeness | None = None
) -> tuple[Mixture, Doubles]:
    """Return the mixture, and its values for the labelled rows, targets x rows."""
    kernels, targets = ridges.kernels, targets_of(labeled.codes, len(labeled.classes))
    rows, guess = geometry.rows(labeled.rows), None
    centres = rows.copy(kernels.forms)
    if likeness is None:
        weights, residuals, trust, _, targets = ridges.solve(labeled.rows, centres, targets)
    else:
        to_targets = likeness.to_targets(labeled.classes)
        guessed = rows[likeness] @ to_targets
        weights, residuals, trust, heed, _ = ridges.solve(labeled.rows, centres, targets, guessed)
        guess = Guess(likeness, heed * to_targets)
    weights *= trust[:, None, None]
    held_out = _held_out(targets, residuals, trust)
    mixture = Mixture(kernels, centres, labeled.codes, _decision(weights), trust, held_out, guess)
    # A ridge regression misses each of its own targets by the ridge times that row's weight.
    misses = np.einsum("m,mlt->lt", [member.ridge for member in kernels.members], weights)
    return mixture, (targets - misses).T


def projected(
    geometry: Geometry, projection: Projection, labeled: Labeled, *, holds_out_all: bool = False
) -> Mixture:
    """Return the mixture of too many labels. Only some are held out, unless all are wanted."""
    weights, residuals = projection.weights(labeled, geometry.rows)
    kernels, codes = projection.kernels, projection.checked_codes(labeled)
    trust = trust_by(residuals, kernels)
    if holds_out_all:
        codes, residuals = labeled.codes, projection.residuals(labeled, geometry.rows)
    held_out = _held_out(targets_of(codes, len(labeled.classes)), residuals, trust)
    decision = _decision(weights * trust[:, None, None])
    return Mixture(kernels, projection.centres, codes, decision, trust, held_out)


def _decision(weights: Doubles) -> DecisionFunction:
    """``weights`` is members x centres x targets, with the trust in it."""
    count = weights.shape[2]
    intercepts = CONSTANT * weights.sum(axis=(0, 1)) - _TIE_BREAK * np.arange(1, 1 + count)
    by_centre = weights.transpose(1, 0, 2).reshape(-1, count)
    return DecisionFunction(by_centre, intercepts, np.empty(0, np.int32))


def _held_out(targets: Doubles, residuals: Doubles, trust: Doubles) -> Doubles:
    return class_scores((targets - np.einsum("m,mlt->lt", trust, residuals)).T)
