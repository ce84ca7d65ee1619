"""Opens the default models that were pickled in format 2, as graphs of objects.

Those pickles name classes in modules below this one. Each gets a stand-in that only holds its
fields, and the classifier turns them into today's state.
"""

import sys
from collections import namedtuple
from typing import Any

import numpy as np
from scipy import sparse

from albl._models.default import classifier, members
from albl._models.default.estimator import TablePipeline as TablePipeline
from albl._models.default.mixture import Mixture as NewMixture
from albl._models.default.space import Space
from albl._rbf.kernel import Rbf
from albl._tasks.classes import class_scores
from albl._tasks.slopes import likeliest
from albl.backends import Backend
from albl.backends.interface import ABSOLUTE, SPARSE, SQUARED, Forms, Points

_HOLDERS = "Mixture Kernels Distance AbsoluteDistance Rows Only Within Likeness"
_FORMS = "Plain Ranks Whitened Remoteness Smoothed"
globals().update({name: type(name, (), {}) for name in f"{_HOLDERS} {_FORMS}".split()})
Term = namedtuple("Term", "distance gamma")
Member = namedtuple("Member", "name terms ridge prior is_hinged")
Guess = namedtuple("Guess", "form weights")
for _name in ("classifier", "embedded", "forms", "kernels", "mixture", "prior"):
    sys.modules[f"{__name__}.{_name}"] = sys.modules[__name__]

_NEIGHBOURS, _ANCHORS_FOR_A_NEIGHBOUR, _LIKENESS = 8, 15, 8.0


class Classifier(classifier.Classifier):
    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__class__ = classifier.Classifier
        self.__dict__.update(state)
        self.__dict__.pop("_sklearn_version", None)
        if old := state.get("mixture_"):
            self.mixture_ = _mixture(old, state["n_features_in_"], self._backend)
            self.sharpness_ = _sharpness(class_scores(old.held_out), old.codes)


def _sharpness(held_out: Any, codes: Any) -> Any:
    """Format 2 worked out its one slope when it was first needed, in this way."""
    slope, clean = likeliest(held_out, codes), 11 * np.sqrt(max(len(held_out) / 10, 1))
    return np.full(len(held_out), slope * min(slope / clean, 1) ** (270 / (1000 + len(codes))))


def _mixture(old: Any, width: int, backend: Backend) -> NewMixture:
    space = _space(old, width, backend)
    dense, columns = np.zeros((old.centres.size, space.columns["likeness"].stop)), {}
    stays_sparse = bool(space.scaling and space.scaling.is_sparse)
    others = [sparse.csr_array((len(dense), len(space.table) * stays_sparse)), None]
    for form, values in old.centres.known.items():
        if _kind(form) == "only" and _range(form) == space.words:
            first, others[1] = len(space.table) * stays_sparse, values
        elif _kind(form) == "only":
            first = space.columns["vectors"].start + _range(form).start - space.vectors.start
        elif stays_sparse:
            first, others[0] = 0, values
        else:
            first = space.columns[_kind(vars(form).get("_form", form))].start
        columns[form] = range(first, first + values.shape[1])
        if not sparse.issparse(values):
            dense[:, first : columns[form].stop] = values

    distances = {}
    for one in vars(old.kernels)["_distances"]:
        metric = SPARSE if sparse.issparse(old.centres.known[one.form]) else SQUARED
        metric = ABSOLUTE if _kind(one) == "absolutedistance" else metric
        weights = 1.0 if one.weights is None else one.weights
        distances[one] = members.Distance(columns[one.form], weights, metric)
    kernels = [
        {(distances[one], gamma): factor for (one, gamma), factor in member.terms.items()}
        for member in old.kernels.members
    ]
    parts = [sparse.csr_array(part) for part in others if part is not None]
    centres = Points(dense, sparse.hstack(parts, "csr") if stays_sparse or space.words else None)
    outputs = len(old.decision.intercepts)
    weights = old.decision.weights.reshape(len(dense), len(kernels), outputs).transpose(1, 0, 2)
    return NewMixture(
        space,
        [member.name for member in old.kernels.members],
        members.kernel_set(kernels),
        centres,
        np.ascontiguousarray(weights / np.maximum(old.trust, 1e-300)[:, None, None]),
        old.trust,
        old.decision.intercepts,
        old.guess.weights if old.guess else np.empty((0, 0)),
    )


def _space(old: Any, width: int, backend: Backend) -> Space:
    table, words, own, vectors = range(0), range(0), dict[str, Any](), list[int]()
    described = vars(old.guess.form)["_places"] if old.guess else {}
    for form in (*old.kernels.forms, *described):
        if _kind(form) != "only":
            is_part, fields = _kind(form) == "within", vars(form)
            table = _range(fields["_part"]) if is_part else range(width)
            form = fields["_form"] if is_part else form
            own |= {"plain": vars(vars(form).get("_plain", form)), _kind(form): vars(form)}
        elif vars(form)["_part"].form == "words":
            words = _range(form)
        else:
            vectors += _range(form)
    span = range(min(vectors, default=0), max(vectors, default=-1) + 1)
    places = np.zeros((len(span), len(old.guess.weights) if old.guess else 0))
    for form, place in described.items():
        places[np.subtract(_range(form), span.start)] = _LIKENESS * place.T / len(described)
    scaling = None
    if plain := own.get("plain"):
        cleaning, is_sparse = plain["_cleaning"], plain["_stays_sparse"]
        # A narrow sparse pool was cleaned so that its zeros stayed zeros.
        origin = plain["_mean"] + plain["_is_sparse"] * cleaning(np.zeros((1, len(table))))[0]
        weights = plain["_roots"] ** 2
        scaling = Rbf(weights, origin * (not is_sparse), is_sparse, backend, cleaning)
    return Space(backend, table, scaling, _forms(own), span, words, places)


def _forms(own: dict[str, dict[str, Any]]) -> Forms:
    forms: dict[str, Any] = {}
    if ranks := own.get("ranks"):
        # All features' knots lay on one axis, each feature's between 2 j and 2 j + 1.
        axis, starts = ranks["_knots"], 2 * np.arange(len(ranks["_low"]) + 1)
        ends = axis.searchsorted(starts)
        at = np.minimum(ends[:-1, None] + np.arange(np.diff(ends).max()), ends[1:, None] - 1)
        stretch = np.where(np.isinf(ranks["_range"]), 0, ranks["_range"])[:, None]
        forms["knots"] = ranks["_low"][:, None] + stretch * (axis[at] - starts[:-1, None])
        forms["ranks"] = ranks["_ranks"][at]
    if whitened := own.get("whitened"):
        forms["whitening"] = whitened["_map"]
    if remoteness := own.get("remoteness"):
        forms["radius"] = np.array([remoteness["_mean"], remoteness["_unit"]])
    if smoothed := own.get("smoothed"):
        forms["anchors"], forms["means"] = smoothed["_anchors"], smoothed["_smoothed"]
        forms["neighbours"] = min(_NEIGHBOURS, len(forms["means"]) // _ANCHORS_FOR_A_NEIGHBOUR + 1)
    return Forms(**forms)


def _kind(holder: object) -> str:
    return type(holder).__name__.lower()


def _range(only: object) -> range:
    features = vars(only)["_part"].features
    return range(features.start, features.stop)
