"""From decision values, each known to within an error, to what is sure about each row."""

import numpy as np

from albl.backends.formulas import pairs_by_first
from albl.backends.interface import UNSURE, Singles, SvmTerms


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
