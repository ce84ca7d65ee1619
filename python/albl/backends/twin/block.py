"""The kernel block: filling it, sweeping it, and picking from what a sweep wrote."""

from collections.abc import Sequence

import numpy as np

from albl.backends.interface import Array, Doubles, Indices, Mask, QuireTerms, Singles, SvmTerms
from albl.backends.twin.margins import bound_margins, pair_values

_SUMS_AT_ONCE = 2**21
_ROWS_IN_CACHE = 2**14
_FEW_SUMS = 3


def kernel_columns(
    tile: Array,
    directions: Array,
    offsets: Doubles,
    norms: Doubles,
    out: Array,
    threads: int,
    limits: Array | None = None,
) -> None:
    if tile.dtype == np.uint16:
        tile = tile.view(np.float16).astype(np.float32)
    if limits is not None:
        tile = np.maximum(tile, limits[0])
        np.minimum(tile, limits[1], out=tile)
    exponents = directions @ tile.T
    exponents += offsets.astype(tile.dtype)[:, None]
    exponents -= norms.astype(tile.dtype, copy=False)
    # The lower limit keeps exp away from denormal numbers, which are slow.
    np.clip(exponents, -30, 0, out=exponents)
    np.exp(exponents, out=out, dtype=out.dtype, casting="same_kind")


def scaled_rows(rows: Doubles, limits: Doubles, origin: Doubles, factors: Doubles) -> Doubles:
    scaled: Doubles = np.maximum(rows, limits[0])
    np.minimum(scaled, limits[1], out=scaled)
    scaled -= origin
    scaled *= factors
    return scaled


def sweep(
    panels: Sequence[Array], rows: int, svm: SvmTerms, quire: QuireTerms, threads: int
) -> None:
    one_vs_one = len(svm.own_class) > 0
    weights = quire.weights if one_vs_one else np.hstack([svm.weights, quire.weights])
    own_lines = 0 if one_vs_one else svm.weights.shape[1]
    outputs = len(svm.intercepts) + quire.weights.shape[1]
    step = min(max(256, _SUMS_AT_ONCE // (outputs + 1)), _ROWS_IN_CACHE)
    for begin in range(0, rows, step):
        part = slice(begin, begin + step)
        cells = [panel[:, part] for panel in panels]
        sums = _weighted_sums(cells, weights)
        if len(svm.intercepts):
            values = (
                pair_values(np.vstack(cells), svm.weights, svm.own_class)
                if one_vs_one
                else sums[:own_lines]
            )
            if svm.mix.size:
                values = svm.mix @ values + svm.totals[:, part]
            if svm.totals.size:
                svm.totals[:, part] = values
            values += svm.intercepts[:, None]
            bound_margins(values, svm.cut(part))
        if quire.targets:
            _bound_quire(sums[own_lines:], quire.cut(part))


def _weighted_sums(panels: Sequence[Array], weights: Singles) -> Singles:
    sums = np.zeros((weights.shape[1], panels[0].shape[1]), np.float32)
    first = 0
    for panel in panels:
        lines = np.ascontiguousarray(weights[first : first + len(panel)].T)
        # A matrix product first copies the panel. A few vector products reread it from the cache.
        sums += (lines[:, None] @ panel)[:, 0] if len(lines) <= _FEW_SUMS else lines @ panel
        first += len(panel)
    return sums


def _bound_quire(sums: Singles, quire: QuireTerms) -> None:
    means, updates = sums[: quire.targets], sums[quire.targets :]
    quire.explained[:] += np.einsum("ji,ji->i", updates, updates)
    if quire.targets == 1:
        residual = 1 + np.abs(means[0])
    else:
        squares = np.square(1 + means).sum(axis=0) - 4 * means.min(axis=0)
        residual = np.sqrt(np.maximum(squares, 0))
    variance = np.maximum(1 - quire.explained, 0) + (quire.variance_error + quire.regularization)
    quire.bounds[:] = np.square(np.maximum(residual - quire.mean_error, 0)) / variance


def shortlist(bounds: Singles, available: Mask, limit: float, count: int) -> Indices:
    # A sample's lowest bounds are no lower than the pool's, and rule out most rows cheaply.
    sample = bounds[::64][available[::64]]
    if count < len(sample):
        limit = min(limit, float(np.partition(sample, count)[count]))
    rows = np.flatnonzero((bounds <= np.float32(limit)) & available)
    if len(rows) > count:
        rows = np.sort(rows[np.argsort(bounds[rows], kind="stable")[:count]])
    return rows
