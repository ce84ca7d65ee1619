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
_NO_MATRIX: Singles = np.empty((0, 0), np.float32)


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

    def extend_factor(
        self, gram: Doubles, regularization: float, first: int, factor: Doubles
    ) -> None:
        """Fill the inverse Cholesky factor of the regularised Gram matrix, from line ``first``."""

    def leave_one_out(
        self,
        factor: Doubles,
        constant: float,
        targets: Doubles,
        weights: Doubles,
        residuals: Doubles,
    ) -> None:
        """Fill in a ridge regression's weights, and each row's residual when it is held out.

        ``factor`` is from ``extend_factor``. The regression's kernel is ``constant`` higher.
        """

    def variance_removed(self, covariance: Doubles, weights: Doubles, noise: float) -> Doubles:
        """Return ``covariance**2 @ weights / (covariance.diagonal() + noise)``."""

    def shortlist(self, bounds: Singles, available: Mask, limit: float, count: int) -> Indices:
        """Return, in order, the ``count`` available rows of lowest bound, up to ``limit``."""

    def path_lengths(self, edges: Doubles, threads: int) -> Doubles:
        """Return all shortest paths of a complete, undirected graph."""

    def paths_from(self, edges: Doubles, lengths: Doubles) -> Doubles:
        """Return the shortest paths from an outside point that has these edges to the nodes."""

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
        correct: Mask,
        support: int,
        uniforms: Doubles,
        log_weights: Doubles,
        log: Doubles,
    ) -> int:
        """Run EXP4.P until a draw needs a new label, and return the number of redraws.

        A line of ``log`` is the expert, the labelled row's position, q, the reward, then p.
        """
