"""Twins of the kernels in ``cpp/albl/ridge.hpp``."""

import numpy as np

from albl.backends.interface import Doubles, Indices


def extend_factors(
    values: Doubles, constant: float, ridges: Doubles, factors: Doubles, threads: int
) -> None:
    count, known = len(values), values.shape[2] - len(values)
    values, before = values.transpose(1, 0, 2) + constant, factors[:, :known, :known]
    projections = values[:, :, :known] @ before.mT
    left = values[:, :, known:] - projections @ projections.mT
    if count == 1:
        corners = 1 / np.sqrt(np.maximum(left, 0) + ridges[:, None, None])
    else:
        left += ridges[:, None, None] * np.eye(count)
        corners = np.tril(np.linalg.inv(np.linalg.cholesky(left)))
    factors[:, known:, :known] = -corners @ (projections @ before)
    factors[:, known:, known:] = corners


def solve_ridges(
    lines: Doubles,
    targets: Doubles,
    innovations: Doubles,
    coefficients: Doubles,
    diagonals: Doubles,
    threads: int,
) -> Doubles:
    np.matmul(lines, targets, out=innovations)
    coefficients += lines.mT * innovations if lines.shape[1] == 1 else lines.mT @ innovations
    diagonals += np.einsum("mkl,mkl->ml", lines, lines)
    return np.asarray((np.vecdot(coefficients, coefficients) / np.square(diagonals)).sum(axis=1))


def update_totals(
    values: Doubles,
    weights: Doubles,
    innovations: Doubles | None,
    trust: Doubles,
    totals: Doubles,
    out: Doubles,
    threads: int,
) -> None:
    sums = np.matmul(weights.mT, values.transpose(1, 0, 2), totals if innovations is None else None)
    for own, new, summed in zip(totals, () if innovations is None else innovations, sums):  # noqa: B905
        own += new.T * summed if len(new) == 1 else new.T @ summed
    out[:] = np.tensordot(trust, totals, 1)


def leaders(values: Doubles) -> tuple[Indices, Doubles]:
    lines, columns, others = values.argmax(axis=0), np.arange(values.shape[1]), values.copy()
    others[lines, columns] = -np.inf
    return lines, values[lines, columns] - others.max(axis=0)
