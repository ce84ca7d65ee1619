"""From decision values, each known to within an error, to what is sure about each row."""

from collections.abc import Iterator

import numpy as np

from albl.backends.interface import UNSURE, Array, Doubles, Indices, Singles, SvmTerms


def bound_margins(values: Singles, svm: SvmTerms) -> None:
    if len(svm.own_class):
        _bound_one_vs_one(values, svm)
        return
    if len(values) == 1:
        svm.bounds[:] = np.abs(values[0]) - svm.error
        leader = values[0] > 0
    else:
        second, first = np.sort(values, axis=0)[-2:]
        svm.bounds[:] = first - second - 2 * svm.error
        leader = values.argmax(axis=0)
    svm.predicted[:] = np.where(svm.bounds > 0, leader, UNSURE)


def _bound_one_vs_one(values: Singles, svm: SvmTerms) -> None:
    classes = svm.weights.shape[1] + 1
    wins = np.zeros((classes, values.shape[1]), np.int32)
    losses = np.zeros_like(wins)
    for own, lines in pairs_by_first(classes):
        won, lost = values[lines] > svm.error, values[lines] < -svm.error
        wins[own] += won.sum(axis=0, dtype=np.int32)
        losses[own] += lost.sum(axis=0, dtype=np.int32)
        wins[own + 1 :] += lost
        losses[own + 1 :] += won

    tie_break = np.arange(classes, dtype=np.int32)[:, None]
    fewest = wins * classes - tie_break
    most = (classes - 1 - losses) * classes - tie_break
    second, first = np.sort(fewest, axis=0)[-2:]
    svm.predicted[:] = np.where((most >= first).sum(axis=0) == 1, fewest.argmax(axis=0), UNSURE)

    handicap = np.where(most >= second, np.float32(0), np.float32(np.inf))
    svm.bounds[:] = np.inf
    for own, lines in pairs_by_first(classes):
        nearest = (np.abs(values[lines]) + handicap[own + 1 :]).min(axis=0) + handicap[own]
        np.minimum(svm.bounds, nearest, out=svm.bounds)
    svm.bounds[:] -= svm.error


def vote(
    kernel_values: Doubles, weights: Doubles, own_class: Array, intercepts: Doubles, threads: int
) -> tuple[Indices, Doubles]:
    values = pair_values(kernel_values, weights, own_class) + intercepts[:, None]
    classes = weights.shape[1] + 1
    rows = np.arange(values.shape[1])
    votes = np.zeros((classes, len(rows)), np.int64)
    for own, pairs in pairs_by_first(classes):
        won = values[pairs] > 0
        votes[own] += won.sum(axis=0)
        votes[own + 1 :] += ~won
    leader = votes.argmax(axis=0)
    votes[leader, rows] = -1
    runner_up = votes.argmax(axis=0)
    low, high = np.minimum(leader, runner_up), np.maximum(leader, runner_up)
    return leader, np.abs(values[low * (2 * classes - low - 1) // 2 + high - low - 1, rows])


def pairs_by_first(classes: int) -> Iterator[tuple[int, slice]]:
    """Yield each class with the lines of its pairs with the later classes."""
    begin = 0
    for first in range(classes - 1):
        yield first, slice(begin, begin := begin + classes - 1 - first)


def pair_values(cells: Array, weights: Array, own_class: Array) -> Array:
    """Return the one-vs-one sums, a line per pair, from kernel values of columns x rows."""
    classes = weights.shape[1] + 1
    against = np.empty((classes, classes - 1, cells.shape[1]), cells.dtype)
    for own in range(classes):
        members = np.flatnonzero(own_class == own)
        np.matmul(weights[members].T, cells[members], out=against[own])
    first, second = np.triu_indices(classes, 1)
    values: Array = against[first, second - 1] + against[second, first]
    return values
