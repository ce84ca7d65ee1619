"""The active learner: ask, tell, predict."""

import copy
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

import numpy as np
import pandas as pd

from albl import _answers, _checks, _saving
from albl._data.encoding import Encoding
from albl._labels.labeled import Label
from albl._state.accuracy import Accuracy
from albl._state.learner_state import LearnerState
from albl._state.setup import Resources, Setup
from albl._state.stopping import StoppingAdvice
from albl.backends.interface import Array, Doubles, Indices

__all__ = ["ActiveLearner"]


class ActiveLearner:
    """Chooses which rows of a pool to label, and learns from the answers.

    A call that fails, or is interrupted, leaves the learner as it was.

    Parameters
    ----------
    X
        The pool: an array, memmap, SciPy sparse matrix or DataFrame. It is never modified, and
        must not change while the learner lives. Rows are positions in it, whatever its index.
    y
        Labels that are known already, one entry per row; None, NaN or "" is "unlabelled".
    task
        "classes" for one class a row; "tags" for any collection of names a row; or "number".
    strategy
        "auto", "albl", "albl-train", "comb", "uncertain", "quire", "psds", "doubt",
        "coverage" or "random"; or an object such as ``ALBL([Uncertain(), Quire(), Mine()])``.
    estimator
        None for the default model, "svm" for the library's own SVM, or any scikit-learn
        classifier or regressor, which is cloned.
    budget
        The number of labels that the bandit plans for. Asking goes on past it.
    classes
        The only classes or tags to accept. By default, they appear as they are told. With embedded
        text, their names give a model before any label; so does ``{label: description}``.
    embed
        True, or a pretrained model's name or folder: texts, and cells that are ``pathlib.Path``s
        to images, are embedded. It needs the extra "embed".
    backend
        "native", or "numpy" for the pure-Python version.
    n_jobs
        Threads. None or -1 is all that this process may use.
    memory_limit
        Bytes for the learner's caches; by default half of the memory that is available.
    random_state
        A seed, or a NumPy generator from which to draw one.
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        *,
        task: str = "classes",
        strategy: Any = "auto",
        estimator: Any = None,
        budget: int = 100,
        classes: Iterable[Label] | Mapping[Any, str | None] | None = None,
        embed: bool | str | os.PathLike[str] | None = None,
        backend: str = "native",
        n_jobs: int | None = None,
        memory_limit: float | None = None,
        random_state: int | np.random.Generator | np.random.RandomState | None = None,
    ) -> None:
        descriptions = classes if isinstance(classes, Mapping) else {}
        labels = list(classes) if isinstance(classes, Mapping) else classes
        setup = Setup.checked(strategy, estimator, budget, labels, random_state, task)
        _answers.check_not_blank(setup.classes or (), "classes")
        described = {label: descriptions.get(label) for label in setup.classes or ()}
        setup = replace(setup, encoding=_encoding(X, embed, described))
        self._state = LearnerState(X, setup, Resources(backend, n_jobs, memory_limit))
        if y is not None:
            _checks.check_paired(y, X)
            self._state.tell(self._state.known_labels(y, self._size))

    def ask(self, n: int = 1, *, candidates: Any = None) -> Indices:
        """Return up to ``n`` distinct rows to label, which become pending.

        None is labelled, pending or skipped, and all are among ``candidates``, if given.
        """
        count = _checks.as_count(n, "n", least=0)
        among = None if candidates is None else self._rows(candidates, "candidates")
        return np.array(self._state.ask(count, among), np.int64)

    def search(self, text: str, n: int = 20) -> Indices:
        """Return up to ``n`` unlabelled rows that match the text, best first.

        It goes by words, and by meaning too if the text is embedded. No row becomes pending.
        """
        return self._state.search(text, _checks.as_count(n, "n", least=0))

    def tell(self, rows: Any, labels: Any) -> None:
        """Give labels for any rows, asked for or not. Telling a row again corrects it."""
        self._state.tell(self._paired(rows, labels, _answers.as_answers))

    def suggest(self, rows: Any, labels: Any, *, source: str = "suggested") -> None:
        """Give cheap labels of unknown worth, which the answers will judge. None withdraws one.

        They are no answers: the rows stay open.
        """
        if not (isinstance(source, str) and source.strip()):
            raise ValueError(f"source must be a name, such as 'rules', not {source!r}")
        self._state.suggest(source, self._paired(rows, labels, _answers.as_suggestions))

    def skip(self, rows: Any) -> None:
        """Answer "can't tell": the rows are not asked again, and use no budget."""
        self._state.skip(self._rows(rows).tolist())

    def forget(self, rows: Any) -> None:
        """Withdraw the rows' labels, skips or pending questions."""
        self._state.forget(self._rows(rows).tolist())

    def add(self, X: Any, y: Any = None) -> Indices:
        """Append rows to the pool, with any labels that are known, and return their positions.

        Labels, questions, audits and history stay. ``load`` then takes all the rows as one X.
        """
        first = self._size
        _checks.check_paired(y, X)
        self._state.add(X, y)
        return np.arange(first, self._size, dtype=np.int64)

    def rename(self, mapping: Mapping[Label, Label]) -> None:
        """Rename classes or tags everywhere, audits included. Two that get one name are merged."""
        if self._state.setup.task == "number":
            raise TypeError("numbers have no names to change; to correct one, tell its row again")
        if not isinstance(mapping, Mapping):
            raise TypeError(f"rename takes a mapping from old names to new ones, not {mapping!r}")
        old, new = (_answers.as_labels(list(x), "mapping") for x in (mapping, mapping.values()))
        _answers.check_not_blank(new, "mapping")
        known = self._state.known_classes
        if unknown := [name for name in old if name not in known]:
            raise ValueError(f"there is no class {unknown[0]!r}; the classes are {sorted(known)}")
        self._state.rename(dict(zip(old, new, strict=True)))

    @property
    def labels(self) -> Mapping[int, Any]:
        """The label of each labelled row, in the order of telling."""
        return MappingProxyType(dict(self._state.status.labels))

    @property
    def sources(self) -> pd.DataFrame:
        """A line for each source of suggestions: its rows, its agreement, and the trust in it."""
        return self._state.sources()

    @property
    def pending(self) -> Indices:
        """The rows that were asked for and have no answer yet."""
        return _checks.read_only(np.fromiter(self._state.status.pending, np.int64))

    @property
    def skipped(self) -> Indices:
        """The rows that were answered with "can't tell"."""
        return _checks.read_only(np.fromiter(self._state.status.skipped, np.int64))

    @property
    def history(self) -> pd.DataFrame:
        """One line per draw, redraws included, with each expert's probability at the time."""
        return self._state.policy.history(self._state.status.labels)

    @property
    def model(self) -> Any:
        """A fitted scikit-learn estimator that takes raw rows and needs no learner."""
        return self._state.engine.fitted.standalone

    @property
    def classes_(self) -> Array:
        """The classes or tags that the model knows, sorted."""
        if self._state.setup.task == "number":
            raise AttributeError("numbers have no classes_")
        return _checks.read_only(self._state.engine.fitted.labeled.classes)

    def predict(self, X: Any = None) -> Array:
        """Return the model's labels for new rows, or for the whole pool."""
        engine = self._state.engine
        margins = engine.fitted.margins
        with engine.working():
            codes = engine.predictions() if X is None else margins.predict(engine.pool.new_rows(X))
        return engine.fitted.labeled.task.labels(codes)

    def predict_proba(self, X: Any = None) -> Doubles:
        """Return the probabilities of new rows, or of the pool: a column for each of classes_."""
        engine = self._state.engine
        model = engine.fitted
        with engine.working():
            return model.probabilities(engine.pool.whole if X is None else engine.pool.new_rows(X))

    def predict_interval(self, X: Any = None, level: float = 0.9) -> tuple[Doubles, Doubles]:
        """Return the bounds between which this share of the rows' numbers should lie."""
        engine = self._state.engine
        model = engine.fitted
        with engine.working():
            return model.interval(
                engine.pool.whole if X is None else engine.pool.new_rows(X), level
            )

    def margins(self, X: Any = None) -> Doubles:
        """Return how sure the model is of new rows, or of the whole pool. The lowest is least."""
        engine = self._state.engine
        margins = engine.fitted.margins
        with engine.working():
            return engine.margins().copy() if X is None else margins.scores(engine.pool.new_rows(X))

    def suspects(self, n: int = 10) -> Indices:
        """Return up to ``n`` labelled rows whose labels are likeliest to be wrong, worst first.

        A row that was told the same label twice is confirmed, and is left out.
        """
        return self._state.suspects(_checks.as_count(n, "n", least=0))

    def audit(self, n: int) -> Indices:
        """Return up to ``n`` rows drawn uniformly from the unlabelled ones, which become pending.

        Pending and skipped rows are drawn too, since they are predicted like the rest. The
        predictions are frozen now. Answer the rows with ``tell``, then read ``accuracy()``.
        """
        return self._state.audit(_checks.as_count(n, "n", least=1))

    def cancel_audit(self) -> None:
        """Give up the open audit, if any. Its labels stay, and its other rows are as they were."""
        self._state.cancel_audit()

    def accuracy(self) -> Accuracy | None:
        """Return the result of the latest audit that has all its answers, or None."""
        return self._state.audits.accuracy()

    def stopping_advice(self) -> StoppingAdvice:
        """Say whether predictions have settled or, under ``Find`` and ``Best``, enough is found.

        It never keeps you from asking.
        """
        return self._state.stopping_advice()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything but X, and any estimator or strategy of your own, atomically."""
        _saving.save(self._state, Path(path))

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        X: Any,
        *,
        estimator: Any = None,
        strategy: Any = None,
        backend: str = "native",
        n_jobs: int | None = None,
        memory_limit: float | None = None,
    ) -> Self:
        """Resume a saved learner on the same X. Pass an estimator or strategy of your own again."""
        data, resources = Path(path).read_bytes(), Resources(backend, n_jobs, memory_limit)
        return cls._around(
            _saving.from_bytes(data, X, estimator, strategy, resources, saved_encoding)
        )

    def __getstate__(self) -> tuple[Any, ...]:
        return _saving.to_pickle(self._state)

    def __setstate__(self, pickled: tuple[Any, ...]) -> None:
        self._state = _saving.from_pickle(pickled, saved_encoding)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        data, X, *settings = self.__getstate__()  # X never changes, and may be a memmap.
        pickled = data, X, *copy.deepcopy(settings, memo)
        return self._around(_saving.from_pickle(pickled, saved_encoding))

    def __repr__(self) -> str:
        status, strategy = self._state.status, _saving.outline_of(self._state.setup.strategy)
        return (
            f"<ActiveLearner {strategy}: {len(status.labels):,} of {self._size:,} rows "
            f"labelled, {len(status.pending)} pending, {len(status.skipped)} skipped>"
        )

    @classmethod
    def _around(cls, state: LearnerState) -> Self:
        learner: Self = cls.__new__(cls)
        learner._state = state
        return learner

    @property
    def _size(self) -> int:
        return self._state.pool.size

    def _paired(
        self, rows: Any, labels: Any, read: Callable[..., dict[int, Any]]
    ) -> dict[int, Any]:
        positions, setup = self._rows(_checks.in_order(rows)), self._state.setup
        pairs = read(positions, labels, setup.task, setup.classes, isinstance(rows, Integral))
        # Two columns of one table of answers have that table's index.
        if not (isinstance(rows, pd.Series) and rows.index.equals(getattr(labels, "index", None))):
            _checks.check_paired(labels, self._state.pool.given, positions)
        return pairs

    def _rows(self, rows: Any, name: str = "rows") -> Indices:
        return _checks.as_rows(rows, name, self._size)


def _encoding(X: Any, embed: Any, described: Mapping[Any, Any]) -> Encoding:
    """What reads tables, texts and images is imported only for a pool that may need it."""
    if embed is None and _is_array(X):
        return Encoding()
    from albl._embedding.setup import Embedding

    return Embedding.of(embed, X, described)


def saved_encoding(X: Any, saved: Any) -> Encoding:
    if _is_array(X):
        return Encoding()
    from albl._embedding.setup import Embedding

    return Embedding.from_state(saved)


def _is_array(X: Any) -> bool:
    return getattr(getattr(X, "dtype", None), "kind", "O") in "biuf"
