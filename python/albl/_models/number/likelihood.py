"""The weights, amplitudes and noise under which a Gaussian process makes the targets likeliest."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri
from scipy.optimize import minimize

from albl._models.default.fitting import CONSTANT
from albl.backends.interface import Doubles

ALONE_GAMMA = 4.0  # By itself, a feature gets a narrower kernel than among the others.
# The normal priors on the logarithms, as a mean and a spread.
_AMPLITUDE, _SHARE_ALONE, _NOISE = (0.5, 1.5), (-1.0, 2.0), (-3.0, 3.0)
_SPREAD_OF_ALL, _SPREAD_OF_EACH = 1.5, 1.5  # Of the weights.
_LEAST_NOISE = 1e-7  # Of the amplitude. It keeps the kernel matrix invertible.
_MOST_STEPS, _TOLERANCE, _MOST_SPREADS = 40, 1e-4, 7


class Shape(NamedTuple):
    """A kernel as a function of d²: the sum of share x exp(-gamma d²)."""

    gammas: tuple[float, ...]
    shares: tuple[float, ...]


MATERN = Shape((0.3, 1.25, 6.0), (0.42, 0.48, 0.10))  # Near the Matérn kernel of order 5/2.
GAUSSIAN = Shape((1.0,), (1.0,))


class Inputs(NamedTuple):
    """The labelled rows. Each column and each whole gets a weight, which starts at 1."""

    columns: Doubles  # Rows x columns.
    wholes: Doubles  # Wholes x rows x rows, of squared distances.


class Fitted(NamedTuple):
    """The kernel is amplitude x shape(weighted d²) + alone x the sum of a kernel on each input."""

    weights: Doubles
    amplitude: float
    alone: float
    noise: float
    misfit: float  # The negative logarithm of the posterior.
    residuals: Doubles  # Of each row, when it is held out.
    spreads: Doubles  # What the process expects of those.


def fitted(inputs: Inputs, targets: Doubles, shape: Shape, is_additive: bool) -> Fitted:
    likelihood = _Likelihood(inputs, targets, shape, is_additive)
    start = np.zeros(len(likelihood.means))
    result = minimize(
        likelihood,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=[(-_MOST_SPREADS, _MOST_SPREADS)] * len(start),
        options={"maxiter": _MOST_STEPS, "ftol": _TOLERANCE},
    )
    if not np.array_equal(likelihood.place, result.x):
        likelihood(result.x)
    return likelihood.fitted


class _Likelihood:
    """A function of the logarithms, in spreads from their priors' means. It keeps its last fit."""

    place: Doubles
    fitted: Fitted

    def __init__(self, inputs: Inputs, targets: Doubles, shape: Shape, is_additive: bool) -> None:
        columns, wholes = inputs
        if is_additive:
            columns, apart = columns[:, :0], columns.T[:, :, None] - columns.T[:, None]
            wholes = np.concatenate([np.square(apart), wholes])
        self._columns, self._wholes, self._is_additive = columns, wholes, is_additive
        self._targets, self._gammas, self._shares = targets, *map(np.array, shape)
        each = [(0, _SPREAD_OF_EACH)] * (columns.shape[1] + len(wholes))
        priors = [_AMPLITUDE, _SHARE_ALONE, _NOISE, (0, _SPREAD_OF_ALL), *each]
        self.means, self._spreads = np.array(priors).T

    def __call__(self, place: Doubles) -> tuple[float, Doubles]:
        """Return the misfit and its gradient."""
        settings, width = np.exp(self.means + self._spreads * place), self._columns.shape[1]
        (amplitude, share, own_noise, common), each = settings[:4], settings[4:]
        weights, alone = common * each, amplitude * share * self._is_additive
        least = _LEAST_NOISE * (amplitude + alone + CONSTANT)
        scaled = self._columns * np.sqrt(weights[:width])
        terms = np.exp(np.multiply.outer(-self._gammas, self._squares(scaled, weights[width:])))
        kernel = np.tensordot(amplitude * self._shares, terms, 1)
        if alone:
            singles = np.exp(self._wholes * (-ALONE_GAMMA * weights)[:, None, None])
            kernel += (alone := alone / len(weights)) * singles.sum(axis=0)
        inverse, half_log_determinant = _inverse(kernel + CONSTANT, own_noise + least)
        coefficients, diagonal = inverse @ self._targets, inverse.diagonal().copy()
        misfit = half_log_determinant + float(self._targets @ coefficients + place @ place) / 2
        self.place = place.copy()
        held_out = coefficients / diagonal, diagonal**-0.5
        self.fitted = Fitted(weights, amplitude, alone, own_noise + least, misfit, *held_out)

        slopes = (inverse - np.outer(coefficients, coefficients)) / 2  # By each kernel value.
        by_squares = slopes * np.tensordot(-amplitude * self._shares * self._gammas, terms, 1)
        by_columns = by_squares.sum(axis=1) @ scaled**2 - (scaled * (by_squares @ scaled)).sum(0)
        by_wholes, by_share = np.tensordot(self._wholes, by_squares, 2), 0.0
        if alone:
            by_wholes -= alone * ALONE_GAMMA * np.tensordot(singles * self._wholes, slopes, 2)
            by_share = alone * np.tensordot(singles, slopes, 2).sum()
        by_weights = np.concatenate([2 * by_columns, weights[width:] * by_wholes])
        by_least = _LEAST_NOISE * slopes.trace() * amplitude
        by_share += by_least * share * self._is_additive
        by_amplitude = np.vdot(kernel, slopes) + by_least * (1 + share * self._is_additive)
        by_logs = by_amplitude, by_share, own_noise * slopes.trace(), by_weights.sum(), *by_weights
        return misfit, self._spreads * by_logs + place

    def _squares(self, scaled: Doubles, weights: Doubles) -> Doubles:
        squares = np.tensordot(weights, self._wholes, 1)
        if scaled.size:
            products = scaled @ scaled.T
            norms = products.diagonal()
            squares += np.maximum(norms[:, None] + norms - 2 * products, 0)
        return np.minimum(squares, 100, out=squares)  # Beyond it lie slow, denormal numbers.


def _inverse(kernel: Doubles, noise: float) -> tuple[Doubles, float]:
    """Also return half the logarithm of the determinant."""
    kernel.flat[:: len(kernel) + 1] += noise
    root = dpotrf(kernel.T, lower=1, overwrite_a=1)[0]
    half_log_determinant = float(np.log(root.diagonal()).sum())
    lower = dpotri(root, lower=1, overwrite_c=1)[0]
    return lower + np.tril(lower, -1).T, half_log_determinant
