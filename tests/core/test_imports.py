import subprocess
import sys

SCRIPT = """
import pickle, sys
import numpy as np
from albl import ActiveLearner

X = np.random.default_rng(0).normal(size=(50, 3))
learner = ActiveLearner(X, [0, 1] + [None] * 48)
learner.tell(learner.ask(), [1])
pickle.loads(pickle.dumps(learner)).model.predict(X)
print(*sys.modules)
"""


def test_an_array_learner_loads_no_reader_embedding_or_application():
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True
    )
    outside = ("PIL", "albl.tables", "albl._embedding", "albl.labeling", "albl.experiments")
    assert [name for name in result.stdout.split() if name.startswith(outside)] == []
