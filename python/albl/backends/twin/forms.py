"""The twin of ``cpp/albl/forms.cpp``."""

import numpy as np
from scipy import sparse

from albl.backends.interface import OWN_SHARE, Doubles, Forms, Singles

_SOFT_EDGE, _LEAST_FADE = 0.02, 2e-6
_ROUGH_ERROR = 1e-5
_CELLS_AT_ONCE = 2**20


def rough_rows(rows: Doubles) -> Singles:
    """With a last column of norms, one product gives the distances less each row's own norm."""
    return np.column_stack([-2 * rows, np.square(rows).sum(axis=1)]).astype(np.float32)


def derive_forms(
    forms: Forms, rough_anchors: Singles, plain: int, points: Doubles, threads: int
) -> None:
    spans = forms.columns(plain).values()
    given, ranks, whitened, remoteness, smoothed = (points[:, s.start : s.stop] for s in spans)
    for at, knots in enumerate(forms.knots):
        ranks[:, at] = np.interp(given[:, at], knots, forms.ranks[at])
    if whitened.size:
        whitened[:] = given @ forms.whitening
    if remoteness.size:
        remoteness[:, 0] = (np.linalg.norm(given, axis=1) - forms.radius[0]) / forms.radius[1]
    step = _CELLS_AT_ONCE // (len(forms.anchors) + 1) + 1
    for begin in range(0, len(points) if smoothed.size else 0, step):
        rows, out = given[begin : begin + step], smoothed[begin : begin + step]
        places = rows @ forms.projection if forms.projection.size else rows
        out[:] = OWN_SHARE * rows + (1 - OWN_SHARE) * _means(forms, rough_anchors, places)
        if forms.flattening:
            out *= (np.square(out).sum(axis=1, keepdims=True) + 1e-12) ** (-forms.flattening / 2)


def _means(forms: Forms, rough_anchors: Singles, places: Doubles) -> Doubles:
    last, norms, count = forms.neighbours - 1, np.square(places).sum(axis=1), len(places)
    rough = np.column_stack([places, np.ones(count)]).astype(np.float32) @ rough_anchors.T
    slack = _ROUGH_ERROR * (norms + rough_anchors[:, -1].max())
    limits = _faded_at(np.partition(rough, last)[:, last] + norms + slack) - norms
    found = np.flatnonzero(rough <= limits.astype(np.float32)[:, None])
    rows, anchors = np.divmod(found, len(rough_anchors))
    apart = np.square(forms.anchors[anchors] - places[rows]).sum(axis=1)
    starts = rows.searchsorted(np.arange(count + 1))
    edges = apart[np.lexsort([apart, rows])[starts[:-1] + last]][rows]
    shares = np.clip((_faded_at(edges) - apart) / (_faded_at(edges) - edges), 0, 1)
    shares /= np.bincount(rows, shares)[rows]
    used, anchors = np.unique(anchors, return_inverse=True)
    return np.asarray(sparse.csr_array((shares, anchors, starts)) @ forms.means[used].astype(float))


def _faded_at(edge: Doubles) -> Doubles:
    return edge * (1 + _SOFT_EDGE) + _LEAST_FADE
