from collections.abc import Sequence
from typing import Any

from albl.backends.interface import (
    Array,
    Bandit,
    Choices,
    Doubles,
    Forms,
    Indices,
    KernelSet,
    Mask,
    Points,
    QuireTerms,
    Singles,
    SvmTerms,
)

def supports_avx2() -> bool: ...
def supports_avx512() -> bool: ...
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
def kernel_values(
    kernels: KernelSet, centres: Points, rows: Points, out: Doubles, threads: int
) -> None: ...
def mixture_values(
    kernels: KernelSet,
    centres: Points,
    coefficients: Doubles,
    trust: Doubles,
    rows: Points,
    is_rough: bool,
    threads: int,
) -> tuple[Doubles, Doubles]: ...
def squared_distances(centres: Any, rows: Any, threads: int) -> Doubles: ...
def rough_rows(rows: Doubles) -> Any: ...
def derive_forms(
    forms: Forms, rough_anchors: Any, plain: int, points: Doubles, threads: int
) -> None: ...
def extend_factors(
    values: Doubles, constant: float, ridges: Doubles, factors: Doubles, threads: int
) -> None: ...
def solve_ridges(
    lines: Doubles,
    targets: Doubles,
    innovations: Doubles,
    coefficients: Doubles,
    diagonals: Doubles,
    threads: int,
) -> Doubles: ...
def update_totals(
    values: Doubles,
    weights: Doubles,
    innovations: Doubles | None,
    trust: Doubles,
    totals: Doubles,
    out: Doubles,
    threads: int,
) -> None: ...
def leaders(values: Doubles) -> tuple[Indices, Doubles]: ...
def vote(
    kernel_values: Doubles, weights: Doubles, own_class: Array, intercepts: Doubles, threads: int
) -> tuple[Indices, Doubles]: ...
def condition(
    factor: Doubles,
    values: Doubles,
    constant: float,
    heeded: int,
    fresh: Indices,
    prior: Doubles,
    covariance: Doubles,
    threads: int,
) -> None: ...
def doubt_batch(choices: Choices, count: int, threads: int) -> list[int]: ...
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
    scores: Doubles,
    support: int,
    uniforms: Doubles,
    log_weights: Doubles,
    log: Doubles,
) -> int: ...
