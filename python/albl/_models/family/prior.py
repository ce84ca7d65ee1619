"""What the classes' descriptions say of a row, before any label does.

The members fit what this guess leaves over, and the labels set its weight (see ``ridges``).
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from albl._embedding.encoder import EmbeddedFeatures
from albl._embedding.setup import Description
from albl._models.family.embedded import EmbeddedGeometry
from albl._models.family.forms import Form, Rows
from albl._models.family.members import Geometry
from albl.backends.interface import Array, Doubles

_SHARPNESS = 8.0


class Likeness(Form):
    """How like each description a row is, in shares that sum to 0. Pickled models name this."""

    def __init__(
        self, descriptions: Sequence[Description], encoder: EmbeddedFeatures, geometry: Geometry
    ) -> None:
        assert isinstance(geometry, EmbeddedGeometry)
        self.labels = [description.label for description in descriptions]
        vectors = np.array([description.vector for description in descriptions], np.float32)
        self._places = {
            geometry.forms["smoothed", name]: encoder.spaces_[name].places_of(vectors).astype(float)
            for name, column in encoder.columns.items()
            if column.kind == "text"
        }

    def of(self, rows: Rows) -> Doubles:
        cosines = np.mean([rows[form] @ places.T for form, places in self._places.items()], axis=0)
        return np.asarray(softmax(_SHARPNESS * cosines, axis=1) - 1 / len(self.labels))

    def to_targets(self, classes: Array) -> Doubles:
        """Return descriptions x targets: the matrix that turns this form into a guess."""
        is_of = np.equal(np.array(self.labels)[:, None], classes).astype(np.float64)
        return np.asarray(np.diff(is_of) if len(classes) == 2 else is_of)
