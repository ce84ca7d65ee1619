"""The default blend: a bandit that trusts the experts whose rows change the model."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from albl._data.features import row_keys
from albl._labels.labeled import common_prefix
from albl.backends.formulas import pick
from albl.backends.interface import Doubles
from albl.blending._consulting import chance_of, row_from
from albl.blending._experts import Expert, as_experts, as_weights, expert_names, serves
from albl.blending._policy import Blend, Policy
from albl.blending._record import Draw, Question
from albl.blending._rewards import Movement
from albl.blending._rules import Standing
from albl.strategies import PSDS, Coverage, Doubt, Quire, Random, Uncertain, _frontier
from albl.strategies._inner_view import InnerView
from albl.strategies._samples import NEAR_DUPLICATE, Sampler

# PSDS is seldom drawn, so it gets a sample that is quick to set up.
_EXPERTS = (Coverage(), Uncertain(), Quire(), PSDS(sample_size=300), Random(), Doubt())
_PRIOR = (0.5, 1.0, 0.1, 0.1, 0.1, 98.2)


@dataclass(frozen=True, init=False)
class Auto(Blend):
    """A bandit whose reward is how far a label moved the model on the rows around it.

    For each question it draws one expert and consults that one only. ``Coverage`` steps in until
    there is a model, and wherever an expert picks a copy of a labelled row, or a near-duplicate of
    a pending or skipped one. Beside doubt, it also gets some questions to look for classes while
    any are likely to be missing.

    Parameters
    ----------
    experts
        Strategies, or their names; by default coverage, UNCERTAIN, QUIRE, PSDS, RANDOM and doubt.
        For tags and numbers, the default leaves out PSDS.
    prior
        The trust in each expert at the start, in any scale, such as ``[8, 1, 1]``. By default
        the experts that you list are trusted equally; of the default ones, doubt gets most.
    """

    experts: tuple[Expert, ...]
    prior: tuple[float, ...]

    def __init__(
        self, experts: Iterable[Expert | str] | None = None, *, prior: ArrayLike | None = None
    ) -> None:
        if experts is None:
            experts, prior = _EXPERTS, _PRIOR if prior is None else prior
        checked = as_experts(experts)
        object.__setattr__(self, "experts", checked)
        object.__setattr__(self, "prior", as_weights(prior, len(checked), "prior weights"))

    def new_policy(self, budget: int, task: str) -> Policy:
        kept = [serves(expert, task) or self.experts != _EXPERTS for expert in self.experts]
        experts, prior = list(compress(self.experts, kept)), list(compress(self.prior, kept))
        return _OneExpert(experts, Standing(expert_names(experts), prior), Movement())


class _OneExpert(Policy):
    """Only the expert who was drawn is consulted."""

    _p: Doubles  # No reward comes within a batch.

    def ask(self, view: InnerView, count: int) -> list[int]:
        self._p = self.probabilities()
        return super().ask(view.bounded(count), count)

    def _draw(self, view: InnerView) -> int:
        p, support = self._p, view.available_count
        if {"coverage", "doubt"} <= {*self.names} and (far := _frontier.advice(view)):
            return self._draw_outside_mix(view, "coverage", far)
        expert = pick(p, view.rng.random())
        advice = self._advice(expert, view)
        row = row_from(advice, view)
        is_careful = getattr(self.experts[expert], "avoids_duplicates", False)
        is_repeated = view.facts.shared(_Repeats, _Repeats).is_repeat(view, row)
        if is_repeated or (not is_careful and _is_near_duplicate(view, row)):
            return self._draw_by_stand_in(view)
        chance = float(p[expert]) * chance_of(row, advice, support)
        self.questions[row] = Question(row, len(self.draws), (), support)
        self.draws.append(Draw(row, True, self.names[expert], chance, None, p.tolist()))
        self._note_mix(row, np.ones(1), [advice])
        return row

    def _draw_by_stand_in(self, view: InnerView) -> int:
        return self._draw_outside_mix(view, "coverage", Coverage().advise(view))


class _Repeats:
    """A cache of the labelled rows' hashes."""

    def __init__(self) -> None:
        self._rows, self._keys = np.empty(0, np.int64), set[int]()

    def is_repeat(self, view: InnerView, row: int) -> bool:
        """Whether the row's features are those of a labelled row."""
        known, keys, self._rows = self._rows, self._keys, self._rows[:0]
        if not len(known) or common_prefix(view.labeled, known) < len(known):
            known, keys = known[:0], set()
        *new, own = row_keys(view.facts.features(np.append(view.labeled[len(known) :], row)))
        keys.update(new)
        self._rows, self._keys = view.labeled, keys
        return own in keys


def _is_near_duplicate(view: InnerView, row: int) -> bool:
    """Whether the row is all but the same as a question that is pending or was skipped."""
    sample = Sampler.of(view).sample(np.array([row]))
    return bool(sample.nearest(view.unanswered)[0] > NEAR_DUPLICATE)
