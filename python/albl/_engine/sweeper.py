"""Keeps the bounds on margins and on QUIRE's scores current, with one pass for both."""

import numpy as np

from albl._engine.block import Block
from albl._engine.gram import Gram
from albl._engine.labeled import Labeled
from albl._engine.models import KernelModel, Model
from albl._engine.quire import QuireState
from albl.backends.interface import QuireTerms, SvmTerms

BYTES_PER_ROW = 32  # Norms, bounds, predictions, variances and masks.


class Sweeper:
    """Whatever was asked for once is taken to be wanted again, and joins every later sweep."""

    def __init__(self, gram: Gram, memory_limit: int) -> None:
        self.gram = gram
        self._size = gram.kernel.pool.size
        self._block = Block(gram.kernel, memory_limit - BYTES_PER_ROW * self._size)
        self._quires: dict[float, QuireState] = {}
        self._svm: SvmTerms | None = None
        self._svm_swept: Labeled | None = None

    def svm(self, model: KernelModel) -> SvmTerms:
        if self._svm is None:
            bounds, predicted = np.empty(self._size, np.float32), np.empty(self._size, np.int32)
            self._svm = SvmTerms.absent(0)._replace(bounds=bounds, predicted=predicted)
        if self._svm_swept is not model.labeled:
            self._sweep(model, next(iter(self._quires.values()), None))
        return self._svm

    def quire(self, model: Model, regularization: float) -> QuireState:
        if regularization not in self._quires:
            self._quires[regularization] = QuireState(self.gram, regularization)
        state = self._quires[regularization]
        if state.swept is not model.labeled:
            self._sweep(model, state)
        return state

    def _sweep(self, model: Model, state: QuireState | None) -> None:
        labeled, block = model.labeled, self._block
        block.aim(labeled.rows)
        svm, quire = SvmTerms.absent(len(labeled)), QuireTerms.absent(len(labeled))
        is_stale = self._svm_swept is not labeled
        if self._svm is not None and is_stale and isinstance(model, KernelModel):
            machine, self._svm_swept = model.machine, None
            groups = machine.own_class if machine.one_vs_one else None
            svm = self._svm._replace(
                weights=np.ascontiguousarray(machine.weights, np.float32),
                intercepts=machine.intercepts.astype(np.float32),
                own_class=machine.own_class,
                error=block.error_of_sums(machine.weights, groups),
            )
        if state and state.swept is not labeled:
            quire = state.terms(labeled, block)
        block.sweep(svm, quire)
        if len(svm.intercepts):
            self._svm_swept = labeled
        if state:
            state.swept = labeled
