"""Labels in, a mixture out. The learner and ``Classifier`` both train through this."""

import numpy as np

from albl._data.features import spread_out
from albl._labels.labeled import Labeled
from albl._models.family.kernels import Kernels, Member
from albl._models.family.members import Geometry
from albl._models.family.mixture import Guess, Mixture
from albl._models.family.prior import Likeness
from albl._models.family.ridges import CONSTANT, Ridges, class_scores, targets_of
from albl._rbf.decision import DecisionFunction
from albl.backends import Backend
from albl.backends.interface import Doubles

_MOST_LABELS_TO_CHOOSE_BY = 500
_LABELS_FOR_FEW_MEMBERS, _FEW_MEMBERS = 200, 3
_LABELS_FOR_ONE_KERNEL = 1500
_TIE_BREAK = 1e-10  # A row right on a boundary gets the same class whatever the last bits.


def is_one_kernel(geometry: Geometry, labels: int) -> bool:
    """Whether a family chosen by this many labels is a single RBF kernel ridge regression."""
    is_costly = not geometry.has_many_forms or labels >= _LABELS_FOR_ONE_KERNEL
    return is_costly and geometry.may_be_one_kernel


def chosen_members(geometry: Geometry, labeled: Labeled, backend: Backend) -> list[Member]:
    """Weigh the features by these labels. Where members cost too much, keep only the best."""
    some = labeled.by_row[spread_out(len(labeled), _MOST_LABELS_TO_CHOOSE_BY)]
    rows, codes = labeled.rows[some], labeled.codes[some]
    relevance = geometry.relevance(rows, codes)
    if is_one_kernel(geometry, len(labeled)):
        members, count = geometry.single_kernels(relevance), 1
    else:
        members, count = geometry.members(relevance), _FEW_MEMBERS
        if len(labeled) < _LABELS_FOR_FEW_MEMBERS:
            return members
    if len(labeled.classes) < 2:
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
        weights, residuals, trust, _ = ridges.solve(labeled.rows, centres, targets)
    else:
        to_targets = likeness.to_targets(labeled.classes)
        guessed = rows[likeness] @ to_targets
        weights, residuals, trust, heed = ridges.solve(labeled.rows, centres, targets, guessed)
        guess = Guess(likeness, heed * to_targets)
    weights *= trust[:, None, None]
    tie_breaks = _TIE_BREAK * np.arange(1, 1 + targets.shape[1])
    intercepts = CONSTANT * weights.sum(axis=(0, 1)) - tie_breaks
    lines = weights.transpose(1, 0, 2).reshape(-1, targets.shape[1])
    decision = DecisionFunction(lines, intercepts, np.empty(0, np.int32))
    held_out = class_scores((targets - np.einsum("m,mlt->lt", trust, residuals)).T)
    # A ridge regression misses each of its own targets by the ridge times that row's weight.
    misses = np.einsum("m,mlt->lt", [member.ridge for member in kernels.members], weights)
    mixture = Mixture(kernels, centres, labeled.codes, decision, trust, held_out, guess)
    return mixture, (targets - misses).T
