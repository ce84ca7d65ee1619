"""The scale and the kernels that some numbers call for."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls
from scipy.stats import rankdata

from albl._labels.labeled import Labeled
from albl._models.default.members import Distance, Geometry, Member, Term
from albl._models.default.priors import Priors
from albl._models.number import likelihood, typos
from albl._models.number.likelihood import ALONE_GAMMA, GAUSSIAN, MATERN, Fitted, Inputs, Shape
from albl._rbf.points import distances
from albl._tasks.number import Warp, spread_of
from albl.backends.interface import SPARSE, Doubles, Mask, Points

_USUAL_DISTANCE = 1 / 3  # The mean d² between rows, before the labels have a say.
_MOST_ADDITIVE = 32
_CLEARLY = 2.5  # In standard errors.
_DECIMALS = 7  # Backends differ in the last bits, which the search would amplify.
_BY_LIKELIHOOD = 0.1  # Its power in a member's prior.
_LEAST_SKEW, _WARP_BY_LIKELIHOOD, _AGAINST_WARPS = 0.5, 0.2, 4.0
_MOST_SLIPS, _SUSPICIOUS = 3, 1.5  # The second is in standard deviations.


class _Form(NamedTuple):
    """Inputs, and how they came from the points."""

    inputs: Inputs
    columns: range
    wholes: list[Distance]
    units: Doubles  # Of the columns, and then of the wholes.
    guesses: Doubles  # Rows x guesses.

    def fitted(self, kept: Mask, targets: Doubles, shape: Shape, is_additive: bool) -> Fitted:
        columns, wholes = self.inputs
        inputs = Inputs(columns[kept], wholes[:, kept][:, :, kept])
        if (guesses := self.guesses[kept]).size:  # The kernel is for what they leave.
            guesses = guesses - guesses.mean(axis=0)
            targets = targets - guesses @ nnls(guesses, targets)[0]
        return likelihood.fitted(inputs, targets, shape, is_additive)

    def terms(self, fit: Fitted, shape: Shape) -> dict[Term, float]:
        own, others = np.split(fit.weights * self.units, [len(self.columns)])
        parts = [(Distance(self.columns, own), 1.0)] * bool(self.columns)
        parts += zip(self.wholes, others.tolist(), strict=True)
        terms = {
            tuple(x for one, weight in parts for x in (one, gamma * weight)): fit.amplitude * share
            for gamma, share in zip(*shape, strict=True)
        }
        singles = [*(Distance(range(at, at + 1)) for at in self.columns), *self.wholes]
        for one, weight in zip(singles, [*own, *others], strict=True) if fit.alone else ():
            terms[one, ALONE_GAMMA * weight] = fit.alone
        return terms


def chosen(
    labeled: Labeled, points: Points, sample: Points, geometry: Geometry, priors: Priors
) -> tuple[Warp, list[Member]]:
    """``points`` are the labelled rows', and ``sample`` stands for the pool."""
    spans, numbers = geometry.space.columns, labeled.codes
    guesses = priors.space.read(points, "likeness").round(_DECIMALS)
    is_telling = np.array([_go_together(own, numbers) for own in guesses.T[::2]], bool)
    wholes = geometry.wholes() + [Distance(at) for at in compress(priors.blocks[::2], is_telling)]
    guesses = guesses[:, is_telling.repeat(2)]
    names = ["plain", *(name for name in ("ranks", "whitened") if spans[name])]
    plain, *others = (_form(spans[name], wholes, points, sample, guesses) for name in names)
    warp, fit, kept = _without_slips(plain, numbers)
    targets, is_additive = warp(numbers[kept]), 1 < len(plain.units) <= _MOST_ADDITIVE
    if is_additive:
        fit = plain.fitted(kept, targets, MATERN, True)
    fits = [("plain", plain, MATERN, fit)]
    fits += [("smooth", plain, GAUSSIAN, plain.fitted(kept, targets, GAUSSIAN, False))]
    for name, form in zip(names[1:], others, strict=True):
        fits.append((name, form, MATERN, form.fitted(kept, targets, MATERN, False)))
    least = min(fit.misfit for *_, fit in fits)
    shares = np.exp([_BY_LIKELIHOOD * max(least - fit.misfit, -1000) for *_, fit in fits])
    return warp, [
        Member(name, form.terms(fit, shape), fit.noise, prior)
        for (name, form, shape, fit), prior in zip(fits, shares, strict=True)
    ]


def _go_together(suggested: Doubles, numbers: Doubles) -> bool:
    """The search would find some use even for a source of noise, so its ranks must agree first."""
    a, b = (rankdata(one) - (len(one) + 1) / 2 for one in (suggested, numbers))
    return bool(len(a) * (a @ b) ** 2 > _CLEARLY**2 * (a @ a) * (b @ b))


def _without_slips(form: _Form, numbers: Doubles) -> tuple[Warp, Fitted, Mask]:
    """A typo would pass for noise or for skew. So here a mere suspicion leaves a number out."""
    kept = ~(typos.far(numbers) | typos.out_of_scale(numbers))
    for _ in range(_MOST_SLIPS):
        warp, fit = _best_warp(form, numbers, kept)
        expected = warp.inverse(warp(numbers[kept]) - fit.residuals)
        surprises = np.abs(fit.residuals) / fit.spreads
        if (slip := typos.worst_slip(numbers[kept], expected, surprises, _SUSPICIOUS)) is None:
            return warp, fit, kept
        kept = kept & (np.arange(len(kept)) != np.flatnonzero(kept)[slip])
    return *_best_warp(form, numbers, kept), kept


def _best_warp(form: _Form, numbers: Doubles, kept: Mask) -> tuple[Warp, Fitted]:
    """The likelihood alone would favour any scale that spreads out a pile of equal numbers."""
    numbers, judged = numbers[kept], []
    for warp in _warps(numbers):
        targets = warp(numbers)
        fit = form.fitted(kept, targets, MATERN, False)
        error = np.abs(warp.inverse(targets - fit.residuals) - numbers).mean() / spread_of(numbers)
        misfit = fit.misfit - warp.log_slopes(numbers).sum()
        cost = len(numbers) * np.log(error + 1e-200) + _WARP_BY_LIKELIHOOD * misfit
        judged.append((cost + _AGAINST_WARPS * bool(warp.unit), warp, fit))
    return min(judged, key=lambda one: one[0])[1:]


def _warps(numbers: Doubles) -> Iterator[Warp]:
    """Yield the plain scale; for skewed numbers also a logarithm, and one from their near end."""
    yield (plain := Warp.standardising(numbers))
    if abs(skew := np.mean(plain(numbers) ** 3)) > _LEAST_SKEW:
        sizes = np.abs(numbers[numbers != 0])
        yield Warp.standardising(numbers, 0, float(np.quantile(sizes, 0.1)) / 3)
        near_end = numbers.min() if skew > 0 else numbers.max()
        yield Warp.standardising(numbers, near_end, plain.spread)


def _form(
    columns: range, wholes: list[Distance], points: Points, sample: Points, guesses: Doubles
) -> _Form:
    """The table and each whole start with an equal share of the distance."""
    own, theirs = (one.dense[:, columns.start : columns.stop] for one in (points, sample))
    sizes = [2 * theirs.var(axis=0).sum()] * len(columns)
    sizes += [_squares(whole, sample).mean() for whole in wholes]
    sizes = [float(f"{size:.6g}") if size > 1e-12 else 1.0 for size in sizes]
    units = _USUAL_DISTANCE / (bool(columns) + len(wholes)) / np.array(sizes)
    squares = np.array([_squares(whole, points) for whole in wholes])
    squares = squares.reshape(-1, points.size, points.size) * units[len(columns) :, None, None]
    inputs = Inputs((own * np.sqrt(units[: len(columns)])).round(_DECIMALS), squares)
    return _Form(inputs, columns, wholes, units, guesses)


def _squares(whole: Distance, points: Points) -> Doubles:
    at = slice(whole.columns.start, whole.columns.stop)
    if whole.metric == SPARSE:
        part = Points(np.empty((points.size, 0)), points.sparse[:, at])
    else:
        part = Points(points.dense[:, at])
    return distances(part, part).round(_DECIMALS)
