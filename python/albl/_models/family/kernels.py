"""Members and their kernels: sums of terms, each of which decays with one distance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from albl._data.features import Matrix
from albl._models.family.forms import Form, Rows
from albl.backends.interface import Doubles


@dataclass(frozen=True, eq=False)
class Distance:
    """The weighted sum of the squared differences between two rows, in one form."""

    form: Form
    weights: Doubles | None = None

    def between(self, a: Matrix, b: Matrix) -> Doubles:
        weights = np.ones(a.shape[1]) if self.weights is None else self.weights
        if sparse.issparse(a):
            weighted = sparse.csr_array((a.data * weights[a.indices], a.indices, a.indptr), a.shape)
            squares = (b @ weighted.T).T.toarray()
        else:
            squares = (a * weights) @ b.T
        squares *= -2
        squares += (a * a @ weights)[:, None]
        squares += b * b @ weights
        return np.asarray(np.maximum(squares, 0, out=squares))


class AbsoluteDistance(Distance):
    """The same with absolute differences, under which features act more one by one."""

    def between(self, a: Matrix, b: Matrix) -> Doubles:
        return np.asarray(cdist(a, b, "cityblock", w=self.weights))


class Term(NamedTuple):
    """exp(-gamma x distance)."""

    distance: Distance
    gamma: float = 1.0


class Member(NamedTuple):
    name: str
    terms: dict[Term, float]  # The kernel is their sum, with these factors.
    ridge: float
    prior: float
    is_hinged: bool = False  # Whether a score beyond its target is no error, as for an SVM.


class Kernels:
    """The members' kernels, computed together because they share terms."""

    def __init__(self, members: Sequence[Member]) -> None:
        self.members = members
        self._terms = list(dict.fromkeys(term for member in members for term in member.terms))
        self._factors = np.array([[m.terms.get(t, 0.0) for t in self._terms] for m in members])
        self._distances = list(dict.fromkeys(term.distance for term in self._terms))
        self.forms = list(dict.fromkeys(distance.form for distance in self._distances))
        self.cells_per_pair = len(members) + len(self._terms) + len(self._distances)

    def between(self, a: Rows, b: Rows) -> Doubles:
        """Return a x members x b."""
        distances = {one: one.between(a[one.form], b[one.form]) for one in self._distances}
        values = np.empty((len(self._terms), a.size, b.size))
        for term, out in zip(self._terms, values, strict=True):
            np.multiply(distances[term.distance], -term.gamma, out=out)
        np.exp(np.maximum(values, -600, out=values), out=values)
        return np.asarray(self._factors @ values.transpose(1, 0, 2))
