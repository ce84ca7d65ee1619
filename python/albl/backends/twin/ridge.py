"""Twins of the kernels in ``cpp/albl/ridge.hpp``."""

import numpy as np

from albl.backends.interface import Doubles


def leave_one_out(
    factor: Doubles, constant: float, targets: Doubles, weights: Doubles, residuals: Doubles
) -> None:
    solved = factor.T @ (factor @ np.column_stack([targets, np.ones(len(targets))]))
    ones = solved[:, -1]
    shifts = ones * constant / (1 + constant * ones.sum())
    weights[:] = solved[:, :-1] - np.outer(shifts, ones @ targets)
    residuals[:] = weights / (np.einsum("ij,ij->j", factor, factor) - shifts * ones)[:, None]


def variance_removed(covariance: Doubles, weights: Doubles, noise: float) -> Doubles:
    return np.asarray(np.square(covariance) @ weights / (covariance.diagonal() + noise))
