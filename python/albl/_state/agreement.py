"""How each source of suggestions has done, as a table."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from albl._labels.labeled import TASKS, Answer
from albl._labels.sources import ABSENT, Source, Sources

_COLUMNS = {
    "rows": int,
    "labelled": int,
    "agreement": float,
    "audited": int,
    "audit_agreement": float,
    "trust": float,
}


def table(
    sources: Sources,
    task: str,
    labels: Mapping[int, Answer],
    audited: Collection[int],
    trust: Sequence[float],
) -> pd.DataFrame:
    of_audits = {row: labels[row] for row in audited if row in labels}
    lines = [
        (len(source.rows), *_judged(source, task, labels), *_judged(source, task, of_audits), own)
        for source, own in zip(sources.values(), trust, strict=True)
    ]
    names = pd.Index(list(sources), dtype=str, name="source")
    return pd.DataFrame(lines, names, list(_COLUMNS)).astype(_COLUMNS)


def _judged(source: Source, task: str, labels: Mapping[int, Answer]) -> tuple[int, float]:
    """Return how many of the rows have a suggestion, and its mean score on those."""
    places = source.at(np.fromiter(labels, np.int64)).tolist()
    pairs = zip(places, labels.values(), strict=True)
    both = [one for at, label in pairs if at != ABSENT for one in (source.labels[at], label)]
    if not both:
        return 0, np.nan
    coded, codes = TASKS[task].coding(both)
    return len(both) // 2, float(coded.scores(codes[::2], codes[1::2]).mean())
