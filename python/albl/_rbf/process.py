"""A Gaussian process: a kernel, a constant and noise, and the variance that known rows leave."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from albl._rbf.points import PointsOf, kernel_values
from albl._rbf.ridges import Ridges
from albl.backends import Backend
from albl.backends.interface import Doubles, Indices, KernelSet, Points


@dataclass(frozen=True, eq=False)
class Process:
    """Caches know it by its identity."""

    kernels: KernelSet  # Of one kernel.
    constant: float
    noise: float
    points_of: PointsOf  # Of rows of the pool.
    backend: Backend

    def ridges(self) -> Ridges:
        return Ridges(self.kernels, [self.noise], self.constant, self.points_of, self.backend)


@dataclass(frozen=True, eq=False)
class Posterior:
    """A process given some centres. It holds no pool, since it may be sent to a worker."""

    kernels: KernelSet
    constant: float
    noise: float
    centres: Points
    factor: Doubles  # F, where F'F is the inverse of the centres' kernel matrix plus the noise.
    backend: Backend

    @classmethod
    def of(cls, process: Process, ridges: Ridges, rows: Indices) -> "Posterior":
        centres, (factor,) = ridges.follow(rows)
        terms = process.kernels, process.constant, process.noise
        return cls(*terms, centres, np.tril(factor), process.backend)

    def prior(self, a: Points, b: Points) -> Doubles:
        return kernel_values(self.kernels, a, b, self.backend)[:, 0] + self.constant

    def explained(self, points: Points) -> Doubles:
        """Return E, centres x rows. The rows' covariance is their prior less E'E."""
        return np.asarray(self.factor @ self.prior(self.centres, points))

    def variances(self, explained: Doubles) -> Doubles:
        """Return those of the rows' true values, without the noise."""
        prior = self.kernels.factors.sum() + self.constant
        return np.asarray(np.maximum(prior - np.einsum("lr,lr->r", explained, explained), 0))

    def spreads(self, points: Points) -> Doubles:
        """Return the standard deviations of the rows' labels."""
        return np.sqrt(self.variances(self.explained(points)) + self.noise)

    @cached_property
    def held_out_spreads(self) -> Doubles:
        """The same for each centre, given the others."""
        return np.asarray(np.einsum("kl,kl->l", self.factor, self.factor) ** -0.5)
