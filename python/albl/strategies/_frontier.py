"""Looks for classes that have no label yet. Doubt cannot: it knows only the model's boundaries."""

import numpy as np

from albl._models.base import Model
from albl._scan import select
from albl._tasks.classes import Classes
from albl.strategies._advice import Advice
from albl.strategies._inner_view import InnerView
from albl.strategies._samples import Sampler

_RARE, _RARE_AMONG_CLASSES = 0.01, 0.2  # Of the pool, and of an even share.
_FOR_A_FIND, _MEMORY = 0.5, 150  # The second is the labels after which a find counts for 1/e.
_FOR_DECLARED, _LABELS_FOR_HALF = 0.25, 200
_MOST_SHARE, _EARLY = 0.9, 10
_CHOICES, _BY_SCORE = 300, 2.0


def advice(view: InnerView) -> Advice | None:
    """Return a row for some of the questions, while classes are likely to be missing."""
    model = view.fitted
    assert model is not None
    share = view.during_ask(_share, lambda: _share(view, model))
    if not share or view.rng.random() >= share:
        return None
    return view.during_ask(_Choices, lambda: _Choices(view, model)).best(view)


def _share(view: InnerView, model: Model) -> float:
    labeled, share = model.labeled, 0.0
    known = (labeled if model.leans_on_guesses else view.known).classes.tolist()
    if len(labeled) >= 2 * len(view.declared_classes) and {*view.declared_classes} - {*known}:
        share = _FOR_DECLARED / (1 + len(labeled) / _LABELS_FOR_HALF)
    if (count := len(known)) > 2 and isinstance(labeled.task, Classes):
        # Where rare classes have just come up, more are left. The first labels meet the usual ones.
        codes, firsts = np.unique(labeled.codes, return_index=True)
        if (is_late := firsts > 2 * firsts.argsort().argsort() + _EARLY).any():
            sample = Sampler.of(view).after(len(labeled)).segment
            sizes = np.bincount(model.verdict(sample).predictions, minlength=codes[-1] + 1)[codes]
            is_rare = sizes < sample.size * min(_RARE, _RARE_AMONG_CLASSES / count)
            ages = len(labeled) - firsts[is_late & is_rare]
            share += _FOR_A_FIND * np.exp(-ages / _MEMORY).sum()
    return float(min(share, _MOST_SHARE))


class _Choices:
    """The rows farthest from the labels. Those that no class claims count as farther."""

    def __init__(self, view: InnerView, model: Model) -> None:
        sampler = Sampler.of(view)
        large, seed = sampler.large, view.facts.seed
        logs, allowed = np.log(large.covered(view.labeled) + 1e-200), view.available[large.rows]
        rows = np.sort(select.among_best(large.rows[allowed], logs[allowed], _CHOICES, seed))
        self._sample, self._logs = sampler.sample(rows), logs[large.rows.searchsorted(rows)]
        self._seen, self._factors = 0, np.ones(len(rows))
        if len(rows) and (scores := model.class_scores(self._sample.segment)) is not None:
            usual = model.class_scores(sampler.after(len(view.labeled)).segment)
            assert usual is not None
            claims = scores.max(axis=0) / (np.abs(usual.max(axis=0)).mean() + 1e-9)
            self._factors = np.exp(-_BY_SCORE * claims.clip(-3, 3))

    def best(self, view: InnerView) -> Advice | None:
        rows, new = self._sample.rows, view.unanswered[self._seen :]
        if not (allowed := view.available[rows]).any():
            return None
        self._logs = np.maximum(self._logs, np.log(self._sample.nearest(new) + 1e-200))
        self._seen += len(new)
        scores = (self._logs * self._factors)[allowed]
        return Advice(select.best(rows[allowed], scores, 1, view.facts.seed)[0])
