"""The shapes in which a user's estimator may get its rows."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from sklearn.preprocessing import FunctionTransformer

from albl._data.given import form_of, in_form, reshaped
from albl._data.pool import Pool
from albl._data.segment import Segment
from albl._data.shapes import in_shape


@dataclass(frozen=True)
class Feed:
    """Gives the rows in a form of ``albl._data.given``, or else the library's features."""

    form: str | None = None
    is_encoded: bool = False

    def __call__(self, segment: Segment) -> Any:
        if self.is_encoded:
            return in_shape(segment.features.data, ())
        return in_form(segment.given, self.form)

    def first_step(self, pool: Pool) -> Any:
        """Return the transformer that feeds rows such as the user's, or None if they need none."""
        if self.is_encoded:
            return pool.transformer
        if self.form == form_of(pool.raw):
            return None
        shape = {"columns": list(pool.given.columns), "form": self.form}
        return FunctionTransformer(reshaped, kw_args=shape).set_output(transform="default")


def feeds_for(pool: Pool) -> list[Feed]:
    """Return what an estimator could mean to get from this pool, the likeliest first."""
    form = form_of(pool.raw)
    feeds = [Feed(form), Feed()]
    if pool.encoder and isinstance(pool.raw, pd.DataFrame) and pool.raw.shape[1] == 1:
        feeds.append(Feed("series"))  # As a vectorizer takes texts.
    if pool.transformer or form:
        # Whoever asks for embeddings wants the estimator to learn from them.
        is_embedded = getattr(pool.encoder, "models", None)
        feeds.insert(0 if is_embedded else len(feeds), Feed(is_encoded=True))
    return list(dict.fromkeys(feeds))
