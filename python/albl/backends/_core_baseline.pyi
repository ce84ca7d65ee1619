from collections.abc import Sequence

from albl.backends.interface import (
    Array,
    Bandit,
    Doubles,
    Indices,
    Mask,
    QuireTerms,
    Singles,
    SvmTerms,
)

def supports_avx2() -> bool: ...
def kernel_columns(
    tile: Array,
    directions: Array,
    offsets: Doubles,
    norms: Doubles,
    out: Array,
    threads: int,
    limits: Array | None = None,
) -> None: ...
def scaled_rows(rows: Doubles, limits: Doubles, origin: Doubles, factors: Doubles) -> Doubles: ...
def sweep(
    panels: Sequence[Array], rows: int, svm: SvmTerms, quire: QuireTerms, threads: int
) -> None: ...
def extend_factor(gram: Doubles, regularization: float, first: int, factor: Doubles) -> None: ...
def leave_one_out(
    factor: Doubles, constant: float, targets: Doubles, weights: Doubles, residuals: Doubles
) -> None: ...
def variance_removed(covariance: Doubles, weights: Doubles, noise: float) -> Doubles: ...
def shortlist(bounds: Singles, available: Mask, limit: float, count: int) -> Indices: ...
def path_lengths(edges: Doubles, threads: int) -> Doubles: ...
def paths_from(edges: Doubles, lengths: Doubles) -> Doubles: ...
def neighbours(distances: Doubles, count: int, threads: int) -> Indices: ...
def logistic_gaps(examples: Doubles, codes: Indices, points: Doubles) -> Doubles: ...
def best_pair(
    distances: Doubles, points: Indices, a: Doubles, b: Doubles, tolerance: float
) -> tuple[int, int]: ...
def coverage_gains(
    nearness: Doubles, covered: Doubles, weights: Doubles, threads: int
) -> Doubles: ...
def redraw(
    bandit: Bandit,
    is_random: Mask,
    correct: Mask,
    support: int,
    uniforms: Doubles,
    log_weights: Doubles,
    log: Doubles,
) -> int: ...
