"""Learners to bytes, files and pickles, and back. ``docs/formats.md`` describes the fields."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from albl._data.encoding import Encoding
from albl._files import replacing
from albl._labels.sources import Source, Sources
from albl._saving import document, strategies
from albl._saving.fingerprint import OF_A_SAMPLE, fingerprint, of_rows, sample_fingerprint
from albl._state.learner_state import LearnerState
from albl._state.setup import Resources, Setup

EncodingOf = Callable[[Any, Any], Encoding]  # Of X, and of what was saved of its encoding.


def save(state: LearnerState, path: Path) -> None:
    data = to_bytes(state)
    with replacing(path) as partial:
        partial.write_bytes(data)


def to_bytes(state: LearnerState, *, is_whole: bool = True) -> bytes:
    setup, snapshot, pool = state.setup, state.snapshot(), state.pool
    digest = _fingerprint(state) if is_whole else ""
    sources = setup.sources if is_whole else {}
    asked = of_rows(pool, _asked(snapshot)) if digest.startswith(OF_A_SAMPLE) else None
    return document.encode(
        {
            "pool": {"rows": pool.size, "fingerprint": digest, "asked": asked},
            "task": setup.task,
            "strategy": strategies.describe(setup.strategy),
            "estimator": _name_of(setup.estimator),
            "budget": setup.budget,
            "classes": setup.classes,
            "seed": setup.seed,
            "embedding": setup.encoding.state(),
            "sources": [[name, source.state()] for name, source in sources.items()],
            **snapshot,
        }
    )


def from_bytes(
    data: bytes,
    X: Any,
    estimator: Any,
    strategy: Any,
    resources: Resources,
    encoding_of: EncodingOf,
    *,
    check_pool: bool = True,
    sources: Sources | None = None,
) -> LearnerState:
    saved = document.decode(data)
    setup = Setup.checked(
        estimator=_estimator(saved["estimator"], estimator),
        strategy=strategies.rebuild(saved["strategy"], strategy),
        budget=saved["budget"],
        classes=saved["classes"],
        seed=saved["seed"],
        task=saved.get("task", "classes"),
    )
    setup = replace(setup, encoding=encoding_of(X, saved.get("embedding")))
    state, pool = LearnerState(X, setup, resources), saved["pool"]
    added = state.pool.size - pool["rows"]
    if added < 0 or (check_pool and (added or not _has_fingerprint(state, saved))):
        raise ValueError(
            f"X is not the pool that the learner was saved with, which had {pool['rows']:,} rows: "
            "its fingerprint differs, in the values, their order or the kinds of the columns"
        )
    own = {name: Source.from_state(source) for name, source in saved.get("sources", ())}
    state.resume(saved, sources or own)
    return state


def to_pickle(state: LearnerState) -> tuple[Any, ...]:
    setup, X = state.setup, state.pool.given
    return to_bytes(state), X, setup.estimator, setup.strategy, state.resources._asdict()


def from_pickle(pickled: tuple[Any, ...], encoding_of: EncodingOf) -> LearnerState:
    data, X, estimator, strategy, resources = pickled
    return from_bytes(data, X, estimator, strategy, Resources(**resources), encoding_of)


def outline_of(strategy: Any) -> str:
    return strategies.outline(strategies.describe(strategy))


def _fingerprint(state: LearnerState) -> str:
    pool, encoding = state.pool, state.setup.encoding
    if fingerprint not in (kept := pool.whole.cache):
        is_remote = pool.features.is_remote
        kept[fingerprint] = sample_fingerprint(pool) if is_remote else fingerprint(pool, encoding)
    return str(kept[fingerprint])


def _has_fingerprint(state: LearnerState, saved: dict[str, Any]) -> bool:
    pool, encoding = state.pool, state.setup.encoding
    digest, asked = saved["pool"]["fingerprint"], saved["pool"]["asked"]
    if asked and asked != of_rows(pool, _asked(saved)):
        return False
    if digest.startswith(OF_A_SAMPLE):
        return bool(digest == sample_fingerprint(pool))
    return bool(
        digest == _fingerprint(state) or digest == fingerprint(pool, encoding, spelled=True)
    )


def _asked(snapshot: dict[str, Any]) -> list[int]:
    """Return the rows that people have seen, which a sample would miss."""
    return [row for kind in ("rows", "pending", "skipped") for row in snapshot["ledger"][kind]]


def _name_of(estimator: Any) -> str | None:
    return estimator if isinstance(estimator, str | None) else type(estimator).__name__


def _estimator(saved: str | None, given: Any) -> Any:
    """The library's own models need not be passed again."""
    if saved == "svm" and given is None:
        return saved
    if saved != _name_of(given):
        raise ValueError(
            f"the learner was saved with the estimator {saved}, and not with "
            f"{_name_of(given)}; pass it again, as estimator=..."
        )
    return given
