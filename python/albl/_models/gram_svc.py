"""An SVC for the Gram matrices that the library makes, without the checks of a user's input."""

import numpy as np
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_class_weight

from albl.backends.interface import Array, Doubles


class GramSvc(SVC):  # type: ignore[misc]
    """On a few hundred labels, scikit-learn's checks take several times as long as LIBSVM.

    With a callable kernel it leaves X alone, and the method below spares it the checks of y.
    """

    def _validate_targets(self, y: Array) -> Doubles:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.class_weight_ = np.ones(len(self.classes_))
        if self.class_weight is not None:
            self.class_weight_ = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        return codes.astype(np.float64)


# LIBSVM needs a seed only for probabilities, and seeding a generator costs as much as a small fit.
ON_GRAM = {"kernel": lambda gram, _: gram, "random_state": np.random.RandomState(0)}
