"""What a backend computes. The C++ headers give the reasons; both backends keep this contract."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Doubles: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]

UNSURE = -1
LOG_FIELDS = 4
SQUARED, ABSOLUTE, SPARSE = range(3)  # What a distance sums: see ``KernelSet``.
_NO_MATRIX: Singles = np.empty((0, 0), np.float32)


class Points(NamedTuple):
    """Rows as kernels read them: dense columns, and perhaps sparse ones as a CSR array."""

    dense: Doubles
    sparse: Any = None

    @property
    def size(self) -> int:
        return len(self.dense)

    def take(self, rows: Indices | slice) -> "Points":
        return Points(self.dense[rows], None if self.sparse is None else self.sparse[rows])


class KernelSet(NamedTuple):
    """Kernels that share their work: ``factors @ exp(-gammas @ distances)``.

    A distance is the weighted sum of the squared or absolute differences of some dense columns,
    or of the squared differences of some sparse ones.
    """

    spans: Indices  # For each distance: its first column, its end, and what it sums.
    weights: Doubles  # Of each distance's columns, one distance after the other.
    gammas: Doubles  # Terms x distances.
    factors: Doubles  # Kernels x terms.


OWN_SHARE = 0.3  # Of a smoothed row. The rest is its neighbours'.


class Forms(NamedTuple):
    """What follows a row's plain form, in this order. ``cpp/albl/forms.hpp`` has the formulas."""

    knots: Doubles = np.empty((0, 0))
    ranks: Doubles = np.empty((0, 0))
    whitening: Doubles = np.empty((0, 0))
    radius: Doubles = np.empty(0)
    projection: Doubles = np.empty((0, 0))
    anchors: Doubles = np.empty((0, 0))
    means: Singles = _NO_MATRIX
    neighbours: int = 0
    flattening: float = 0.0

    def columns(self, plain: int) -> dict[str, range]:
        """Return where each form lies, given the plain one's width. One left out is empty."""
        widths = plain, len(self.knots), len(self.whitening), len(self.radius) // 2
        ends = np.cumsum([0, *widths, self.means.shape[1]]).tolist()
        names = "plain", "ranks", "whitened", "remoteness", "smoothed"
        return dict(zip(names, map(range, ends, ends[1:]), strict=True))


class Choices(NamedTuple):
    """The rows from which doubt picks a batch. ``cpp/albl/doubt.hpp`` explains the fields."""

    covariance: Doubles
    noise: float
    doubt: Doubles
    available: Mask
    distinct: Mask
    alike: Mask
    order: NDArray[np.uint64]
    shares: Doubles
    counts: Doubles
    evenness: float


class SvmTerms(NamedTuple):
    """The SVM's part in a sweep: its weights in, what is sure about each row out."""

    weights: Singles  # A line per column of the block.
    intercepts: Singles
    own_class: NDArray[np.int32]  # Of each column, for one-vs-one; else empty.
    error: float  # Of a decision value.
    bounds: Singles  # Out: at most the row's margin.
    predicted: NDArray[np.int32]  # Out: the row's class, or UNSURE.
    mix: Singles = _NO_MATRIX  # Decision functions x sums, if the sums are to update the totals.
    totals: Singles = _NO_MATRIX  # In and out, if wanted: decision functions x rows.

    @classmethod
    def absent(cls, columns: int) -> Self:
        none, no_classes = np.empty(0, np.float32), np.empty(0, np.int32)
        return cls(np.empty((columns, 0), np.float32), none, no_classes, 0.0, none, no_classes)

    def cut(self, rows: slice) -> Self:
        return self._replace(
            bounds=self.bounds[rows], predicted=self.predicted[rows], totals=self.totals[:, rows]
        )


class QuireTerms(NamedTuple):
    """QUIRE's part in a sweep."""

    weights: Singles  # A line per column: weights of the means, then new lines of the factor.
    targets: int  # The number of means.
    regularization: float
    mean_error: float
    variance_error: float
    explained: Singles  # In and out: the part of the row's variance that the labels explain.
    bounds: Singles  # Out: at most the row's score.

    @classmethod
    def absent(cls, columns: int) -> Self:
        none = np.empty(0, np.float32)
        return cls(np.empty((columns, 0), np.float32), 0, 1.0, 0.0, 0.0, none, none)

    def cut(self, rows: slice) -> Self:
        return self._replace(explained=self.explained[rows], bounds=self.bounds[rows])


class Bandit(NamedTuple):
    """The constants of EXP4.P's loop."""

    p_min: float
    confidence: float
    reward: float  # Before the first redraw.
    gain: float  # What W / n adds to the reward, when the model has the redrawn row right.


class Kernels(Protocol):
    def kernel_columns(
        self,
        tile: Array,
        directions: Array,
        offsets: Doubles,
        norms: Doubles,
        out: Array,
        threads: int,
        limits: Array | None = None,
    ) -> None:
        """Set ``out[j, i] = exp(min(0, tile[i] @ directions[j] + offsets[j] - norms[i]))``.

        The tile is first clipped to the two lines of ``limits``. As uint16, it holds float16.
        """

    def scaled_rows(
        self, rows: Doubles, limits: Doubles, origin: Doubles, factors: Doubles
    ) -> Doubles:
        """Return ``(rows.clip(*limits) - origin) * factors``, the same to the last bit."""

    def sweep(
        self, panels: Sequence[Array], rows: int, svm: SvmTerms, quire: QuireTerms, threads: int
    ) -> None:
        """Fill the terms' outputs in one pass over the panels, each of them columns x rows."""

    def kernel_values(
        self, kernels: KernelSet, centres: Points, rows: Points, out: Doubles, threads: int
    ) -> None:
        """Fill ``out``, which is centres x kernels x rows."""

    def mixture_values(
        self,
        kernels: KernelSet,
        centres: Points,
        coefficients: Doubles,
        trust: Doubles,
        rows: Points,
        is_rough: bool,
        threads: int,
    ) -> tuple[Doubles, Doubles]:
        """Return outputs x rows, from coefficients of kernels x centres x outputs.

        If ``is_rough``, it works in low precision, and also bounds a term's error for each row.
        """

    def squared_distances(self, centres: Any, rows: Any, threads: int) -> Doubles:
        """Return centres x rows, each to about 1e-12 of itself. Both are CSR arrays, or dense.

        Dense centres are float64. The rows may also be float32, or as uint16 hold float16.
        """

    def rough_rows(self, rows: Doubles) -> Any:
        """Return anchors in the low precision in which ``derive_forms`` searches them."""

    def derive_forms(
        self, forms: Forms, rough_anchors: Any, plain: int, points: Doubles, threads: int
    ) -> None:
        """Fill in the columns of ``points`` that follow the first ``plain``."""

    def extend_factors(
        self, values: Doubles, constant: float, ridges: Doubles, factors: Doubles, threads: int
    ) -> None:
        """Fill the last lines of each kernel's F, from new centres x kernels x all centres.

        F is lower triangular, and F'F is the inverse of the kernel matrix + constant + ridge I.
        """

    def solve_ridges(
        self,
        lines: Doubles,
        targets: Doubles,
        innovations: Doubles,
        coefficients: Doubles,
        diagonals: Doubles,
        threads: int,
    ) -> Doubles:
        """Add the terms of F's last lines to F'F targets and F'F's diagonal; fill in F targets.

        Return each kernel's sum of squared leave-one-out residuals.
        """

    def update_totals(
        self,
        values: Doubles,
        weights: Doubles,
        innovations: Doubles | None,
        trust: Doubles,
        totals: Doubles,
        out: Doubles,
        threads: int,
    ) -> None:
        """Set each kernel's totals to weights' values, or add innovations' weights' values.

        ``out`` gets their mean under ``trust``.
        """

    def leaders(self, values: Doubles) -> tuple[Indices, Doubles]:
        """Return the line of each column's highest value, and its lead over the next."""

    def vote(
        self,
        kernel_values: Doubles,
        weights: Doubles,
        own_class: Array,
        intercepts: Doubles,
        threads: int,
    ) -> tuple[Indices, Doubles]:
        """Rank the classes of a one-vs-one SVM as LIBSVM does. Return the first, and its margin."""

    def condition(
        self,
        factor: Doubles,
        values: Doubles,
        constant: float,
        heeded: int,
        fresh: Indices,
        prior: Doubles,
        covariance: Doubles,
        threads: int,
    ) -> None:
        """Condition a covariance on the known rows from ``heeded`` on, and fill in fresh rows."""

    def doubt_batch(self, choices: Choices, count: int, threads: int) -> list[int]:
        """Return the rows whose labels would remove most doubt, each given the ones before."""

    def shortlist(self, bounds: Singles, available: Mask, limit: float, count: int) -> Indices:
        """Return, in order, the ``count`` available rows of lowest bound, up to ``limit``."""

    def path_lengths(self, edges: Doubles, threads: int) -> Doubles:
        """Return all shortest paths of a complete, undirected graph."""

    def paths_from(self, edges: Doubles, lengths: Doubles) -> Doubles:
        """Return the shortest paths from an outside point that has these edges to the nodes.

        Several points may come at once, with a line for each.
        """

    def neighbours(self, distances: Doubles, count: int, threads: int) -> Indices:
        """Return each point's nearest others, nearest first; ties go to the earlier point."""

    def logistic_gaps(self, examples: Doubles, codes: Indices, points: Doubles) -> Doubles:
        """Fit a logistic regression, and return each point's gap between its top two classes."""

    def best_pair(
        self, distances: Doubles, points: Indices, a: Doubles, b: Doubles, tolerance: float
    ) -> tuple[int, int]:
        """Return the first positions in ``points`` whose PSDS score is near enough the best."""

    def coverage_gains(
        self, nearness: Doubles, covered: Doubles, weights: Doubles, threads: int
    ) -> Doubles:
        """Return ``maximum(nearness - covered, 0) @ weights``."""

    def redraw(
        self,
        bandit: Bandit,
        is_random: Mask,
        scores: Doubles,
        support: int,
        uniforms: Doubles,
        log_weights: Doubles,
        log: Doubles,
    ) -> int:
        """Run EXP4.P until a draw needs a new label, and return the number of redraws.

        A line of ``log`` is the expert, the labelled row's position, q, the reward, then p.
        """
