"""Twins of the kernels in ``cpp/albl/doubt.hpp``."""

import numpy as np

from albl.backends.interface import Choices, Doubles, Indices

_TIE, _TIE_AT_ZERO, _LEAST_BALANCE = 1e-9, 1e-12, 1e-3
_LINES_IN_CACHE = 128


def condition(
    factor: Doubles,
    values: Doubles,
    constant: float,
    heeded: int,
    fresh: Indices,
    prior: Doubles,
    covariance: Doubles,
    threads: int,
) -> None:
    if is_anew := len(fresh) == len(covariance):
        heeded, covariance[:] = 0, prior + constant
    if len(lines := factor[heeded:]):
        explained = lines @ values + constant * lines.sum(axis=1, keepdims=True)
        for first in range(0, len(covariance), _LINES_IN_CACHE):
            some = explained[:, first : first + _LINES_IN_CACHE].T
            covariance[first : first + len(some)] -= np.dot(some, explained)
    if len(fresh) and not is_anew:
        weights = (factor @ (values[:, fresh] + constant)).T @ factor
        lines = prior + constant * (1 - weights.sum(axis=1, keepdims=True)) - weights @ values
        covariance[:, fresh], covariance[fresh] = lines.T, lines


def doubt_batch(choices: Choices, count: int, threads: int) -> list[int]:
    covariance, noise, doubt, available, distinct, alike, order, shares, counts, evenness = choices
    squares, variances = np.square(covariance) @ doubt, covariance.diagonal() + noise
    available, doubt, chosen = available.copy(), doubt.copy(), list[int]()
    explained = np.empty((min(count, int(available.sum())), len(doubt)))
    for k in range(len(explained)):
        if chosen:
            last, earlier = chosen[-1], explained[: k - 1]
            line = (covariance[last] - earlier[:, last] @ earlier) / np.sqrt(variances[last])
            squares -= doubt[last] * variances[last] * np.square(line)
            doubt[last] = 0
            explained[k - 1], weighted = line, line * doubt
            across = covariance @ weighted - (earlier @ weighted) @ earlier
            squares += line * (line * (line @ weighted) - 2 * across)
            variances -= np.square(line)
        scores = doubt * squares / variances
        if evenness:
            commonness = np.log(counts) @ shares
            balance = np.exp(-evenness * (commonness - commonness.min()))
            scores *= np.sqrt(np.maximum(balance, _LEAST_BALANCE))
        distinct = distinct & available
        allowed = distinct if distinct.any() else available
        least = scores[allowed].max() * (1 - _TIE) - _TIE_AT_ZERO
        tied = np.flatnonzero(allowed & (scores >= least))
        chosen.append(best := int(tied[order[tied].argmin()]))
        available[best] = False
        distinct, counts = distinct & ~alike[best], counts + shares[:, best]
    return chosen
